"""Lists a function's values by position, and reads the names that say where a value is.

A replay lends such a name to each unnamed value. See native/record/PositionalNames.h.
"""

import functools
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from passexplorer.ir.listing import BlockText, InstructionText, Listing
from passexplorer.ir.names import defined_by
from passexplorer.ir.parsing import parse_header

PREFIX = "px.unnamed."
_LENT = re.compile(r"px\.unnamed\.(\d+)(?:\.(\d+))?")


class Local(NamedTuple):
    """An argument, a block or an instruction."""

    kind: Literal["argument", "block", "instruction"]
    key: int  # its identity; 0 for an argument
    spelling: str  # as in "%x"; "" if it has no result
    text: str  # without metadata
    block: str

    @property
    def label(self) -> str:
        """Its spelling or, for an instruction with no result, its text."""
        return self.spelling or self.text


@functools.lru_cache(64)
def arguments_of(header: str) -> tuple[Local, ...]:
    """The arguments in a function's first line. They come before its other values."""
    arguments = parse_header(header).arguments
    return tuple(Local("argument", 0, item.text, " ".join(item), "") for item in arguments)


def _local_for_block(listing: Listing, block: BlockText) -> Local:
    return Local("block", block.id, listing.reference_to(block), f"{block.name}:", block.name)


def _local_for_instruction(block: BlockText, instruction: InstructionText) -> Local:
    text = "\n".join(instruction.lines(metadata=False))
    return Local("instruction", instruction.id, defined_by(text), text.strip(), block.name)


def locals_of(listing: Listing) -> list[Local]:
    """The arguments, blocks and instructions of a function of IR, in the order of its text."""
    if not listing.blocks:
        return []
    values = list(arguments_of(listing.header))
    for block in listing.blocks:
        values.append(_local_for_block(listing, block))
        values += [_local_for_instruction(block, item) for item in block.instructions]
    return values


def local_at(listing: Listing, position: int) -> Local:
    """The value at a position of `locals_of`, which is found without making the others."""
    arguments = arguments_of(listing.header)
    if position < len(arguments):
        return arguments[position]
    remaining = position - len(arguments)
    for block in listing.blocks:
        if not remaining:
            return _local_for_block(listing, block)
        if remaining <= len(block.instructions):
            return _local_for_instruction(block, block.instructions[remaining - 1])
        remaining -= 1 + len(block.instructions)
    raise IndexError(position)


def with_own_numbers(
    text: str, unnamed_global: Callable[[int], str], local: Callable[[int, int], Local]
) -> str:
    """Some text with the recording's number in the place of each lent name.

    `unnamed_global` is given a position among the unnamed globals. `local` is given a function's
    position among those that were lent names, and a value's position in that function.
    """

    def recorded_number(match: re.Match[str]) -> str:
        """The recording's number for the global or local value that has a matched lent name."""
        if match[2] is None:
            return unnamed_global(int(match[1]))
        return local(int(match[1]), int(match[2])).spelling[1:]

    return _LENT.sub(recorded_number, text)
