"""Looks for some text in recorded lines, as they are shown with their metadata and without."""

import re

from passexplorer.ir.listing import lines_of

# Hiding a line's metadata never joins two such words, and never makes a new one.
_WORD = re.compile(r"[-\w.$%@]*[-\w$%@][-\w.$%@]*", re.ASCII)
# A line's role is its indentation, and any heading such as "successors:" or "fi#0:".
_ROLE = re.compile(r"(?!    #dbg_)(?: +(?:[a-z][-\w#]*:)?)?")


def surest_part(text: str) -> str:
    """Returns the longest word of a search text, or "", as a quick filter of recorded lines.

    Any line that shows the text, with or without metadata, has this word in its recorded form.
    """
    return max(_WORD.findall(text), key=len, default="")


def lines_holding(text: str, recorded: str) -> list[str]:
    """Returns the lines that contain `text`, with their metadata only if the match needs it."""
    matches = []
    for line in lines_of(recorded, metadata=True):
        for shown in (*lines_of(line, metadata=False), line):
            if text in shown:
                matches.append(shown)
                break
    return matches


def role_of(line: str) -> str | None:
    """Returns the start of a line, which tells it from the other lines of the same record.

    That is its indentation and any heading. A debug record gives None: it is logged with the
    instruction below, but may pass to another.
    """
    match = _ROLE.match(line)
    return match[0] if match else None


def subject_of(preamble_line: str) -> str:
    """Returns what a line of a module's preamble sets, such as "target triple"."""
    return preamble_line.partition(" = ")[0]
