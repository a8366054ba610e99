"""A function's values by position, and the way back from native/record/PositionalNames.h."""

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
        """What a user calls it."""
        return self.spelling or self.text


@functools.lru_cache(64)
def arguments_of(header: str) -> tuple[Local, ...]:
    """Those in the first line of a function of IR. They come before its other values."""
    arguments = parse_header(header).arguments
    return tuple(Local("argument", 0, each.text, " ".join(each), "") for each in arguments)


def _of_block(listing: Listing, block: BlockText) -> Local:
    return Local("block", block.id, listing.reference_to(block), f"{block.name}:", block.name)


def _of_instruction(block: BlockText, instruction: InstructionText) -> Local:
    text = "\n".join(instruction.lines(metadata=False))
    return Local("instruction", instruction.id, defined_by(text), text.strip(), block.name)


def locals_of(listing: Listing) -> list[Local]:
    """Those of a function of IR, in the order in which they are printed."""
    if not listing.blocks:
        return []
    found = list(arguments_of(listing.header))
    for block in listing.blocks:
        found.append(_of_block(listing, block))
        found += [_of_instruction(block, each) for each in block.instructions]
    return found


def local_at(listing: Listing, position: int) -> Local:
    """One of `locals_of`, without making the others."""
    if position < len(arguments := arguments_of(listing.header)):
        return arguments[position]
    left = position - len(arguments)
    for block in listing.blocks:
        if not left:
            return _of_block(listing, block)
        if left <= len(block.instructions):
            return _of_instruction(block, block.instructions[left - 1])
        left -= 1 + len(block.instructions)
    raise IndexError(position)


def with_own_numbers(
    text: str, unnamed_global: Callable[[int], str], local: Callable[[int, int], Local]
) -> str:
    """`local` is given a function's position among those that were lent names, and a value's."""

    def own(match: re.Match[str]) -> str:
        if match[2] is None:
            return unnamed_global(int(match[1]))
        return local(int(match[1]), int(match[2])).spelling[1:]

    return _LENT.sub(own, text)
