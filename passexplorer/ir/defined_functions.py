"""Lists the functions that a module defines, without having LLVM parse it."""

import re

from passexplorer.ir.names import NAME, name_of

# A pattern that starts with a literal is searched for much faster than one that starts with ^.
_DEFINITION = re.compile(rf"define\s[^@\n]*(@{NAME})")
_MACHINE_FUNCTION = re.compile(r"^name:[ \t]*['\"]?(.*?)['\"]?[ \t]*$", re.MULTILINE)


def defined_functions(module: str, *, is_mir: bool) -> list[str]:
    """Return the names of the functions that some IR or MIR defines. It may be written by hand."""
    if is_mir:
        return _MACHINE_FUNCTION.findall(module)
    names = []
    for match in _DEFINITION.finditer(module):
        line_start = module.rfind("\n", 0, match.start()) + 1
        before = module[line_start : match.start()]
        is_in_comment_or_string = ";" in before or before.count('"') % 2 == 1
        if not is_in_comment_or_string:
            names.append(name_of(match[1]))
    return names
