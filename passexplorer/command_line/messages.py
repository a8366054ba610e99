"""Rewords the package's messages for someone who typed a command, and not Python."""

import re

_OPTION_FOR_ARGUMENT = {
    r"functions=\[\.\.\.\]": "--function",
    r"limits=px\.Limits\(\.\.\.\)": "--time-limit or --memory-limit",
    r'target=px\.Target\(triple="(\w+)"\)': r"--target=\1",
    r"""\b(args|flags)=\[['"](.*?)['"]\]""": r"--\1=\2",
    r"call \.report\(path\)": "add --report=OUT.ll",
    r'\brun="(.*?)"': r"--run='\1'",
    r", which \.step\.diff\(\) has": "",
    r"codegen=True": "--codegen",
    r"(?<![-\w])(target|link)=(?!px)": r"--\1=",
    r"(, or u|\. U)se trace\.save": "",
}


def with_option_names(message: object) -> str:
    """Rewrites a message to name this command's options in place of Python's arguments."""
    text = str(message)
    for pattern, option in _OPTION_FOR_ARGUMENT.items():
        text = re.sub(pattern, option, text)
    # A file's name may have bytes that are not text.
    return text.encode(errors="backslashreplace").decode()
