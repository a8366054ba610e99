"""Looks for some text in recorded lines, as they are shown with their metadata and without."""

import re

from passexplorer.ir.listing import lines_of

# Hiding metadata never joins two of these, and makes none but the dots in "!{...}".
_WORD = re.compile(r"[-\w.$%@]*[-\w$%@][-\w.$%@]*", re.ASCII)
# Its indentation, and a heading such as "successors:" or "fi#0:".
_ROLE = re.compile(r"(?!    #dbg_)(?: +(?:[a-z][-\w#]*:)?)?")


def surest_part(text: str) -> str:
    """The longest part of some text that is in the recorded form of any line that shows it.

    It is "" if there is none.
    """
    return max(_WORD.findall(text), key=len, default="")


def lines_holding(text: str, recorded: str) -> list[str]:
    """The lines that hold some text. Each has its metadata only if it needs that to hold it."""
    found = []
    for line in lines_of(recorded, metadata=True):
        for shown in (*lines_of(line, metadata=False), line):
            if text in shown:
                found.append(shown)
                break
    return found


def role_of(line: str) -> str | None:
    """What tells a line from the others of its instruction, label or header.

    A debug record has none: it is logged with the instruction below, but may pass to another.
    """
    match = _ROLE.match(line)
    return match[0] if match else None


def subject_of(preamble_line: str) -> str:
    """What a line of the preamble sets, such as "target triple"."""
    return preamble_line.partition(" = ")[0]
