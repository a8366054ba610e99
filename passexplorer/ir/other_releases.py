"""Respells what other releases of LLVM write, and ours would refuse, with no change of meaning."""

import re

# Each is some text that a line must have, a pattern, and what to put in the place of its match.
_RESPELLINGS = (
    # An attribute group spells this otherwise than a function's own line does.
    (" alignstack=", r" alignstack=(\d+)", r" alignstack(\2)"),
    # LLVM 18 and older put this in a vtable's address. It only promises what the address may reach.
    (", inrange i", r"(?<=, )inrange (?=i\d)", ""),
    # LLVM 23 has one word for both kinds of a target's own memory.
    ("target_mem: ", r"\btarget_mem: (\w+)", r"target_mem0: \2, target_mem1: \2"),
)


def _replace_outside_strings(pattern: str, replacement: str, text: str) -> str:
    """The text with each match of `pattern` replaced, except within double quotes."""

    def replace(match: re.Match[str]) -> str:
        return match[1] or match.expand(replacement)

    return re.sub(rf'("[^"\n]*")|{pattern}', replace, text)


def in_our_spelling(text: str) -> str:
    """Some IR from a log, as our own LLVM would spell it."""
    for telltale, pattern, replacement in _RESPELLINGS:
        if telltale in text:
            text = _replace_outside_strings(pattern, replacement, text)
    return text
