"""Recorded IR as lines for people to read, with or without its metadata."""

import re
from typing import NamedTuple

from passexplorer.engine.history import Block, Instruction, Listing

# A string, which stays as it is; an attachment; a node used as an operand; a list of predecessors.
_NOISE = re.compile(r'("[^"]*")|,? (?:![-\w.$\\]+|debug-location) !\d+|(!\d+)|  ; preds = .*')
# Debug records, named metadata, and what every machine function says of shrink-wrapping.
_HIDDEN = (
    "    #dbg_",
    "  DBG_",
    "!",
    "save/restore points:",
    "save points are",
    "restore points are",
)
_NODE = re.compile(r'"[^"]*"|!(\d+)')


class Line(NamedTuple):
    """A line of IR, and what it is part of."""

    text: str
    block: Block | None = None
    instruction: Instruction | None = None


def _quieten(match: re.Match[str]) -> str:
    return match[1] or ("!{...}" if match[2] else "")


def lines_of(text: str, *, metadata: bool) -> list[str]:
    """The lines of an instruction, a label, a header or the module's preamble."""
    if not metadata and ("!" in text or ";" in text or text.startswith(("#", "  DBG_"))):
        kept = (line for line in text.split("\n") if not line.startswith(_HIDDEN))
        return [_NOISE.sub(_quieten, line) for line in kept if line]
    return text.rstrip("\n").split("\n") if text else []


def instructions_of(block: Block, *, metadata: bool) -> list[str]:
    """The lines of a block, without its label."""
    return [line for each in block.instructions for line in lines_of(each.text, metadata=metadata)]


def global_lines(listing: Listing, *, metadata: bool) -> list[Line]:
    """The lines of a function or any other global."""
    is_machine = listing.header.startswith("#")
    lines = [Line(text) for text in lines_of(listing.header, metadata=metadata)]
    for position, block in enumerate(listing.blocks):
        if position or is_machine:
            lines.append(Line(""))
        lines += (Line(text, block) for text in lines_of(block.label, metadata=metadata))
        for each in block.instructions:
            lines += (Line(text, block, each) for text in lines_of(each.text, metadata=metadata))
    return [*lines, Line("}")] if listing.blocks and not is_machine else lines


def nodes_named(line: str) -> list[int]:
    """The numbers of the metadata nodes that a line refers to."""
    return [int(number) for number in _NODE.findall(line) if number]
