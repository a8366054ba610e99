"""A function's values by position, and the way back from native/record/PositionalNames.h."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from passexplorer.ir.listing import Listing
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


def locals_of(listing: Listing) -> list[Local]:
    """Those of a function of IR, in the order in which they are printed."""
    if not listing.blocks:
        return []
    arguments = parse_header(listing.header).arguments
    found = [Local("argument", 0, each.text, " ".join(each), "") for each in arguments]
    for block in listing.blocks:
        name = block.name
        found.append(Local("block", block.id, listing.reference_to(block), f"{name}:", name))
        for each in block.instructions:
            text = "\n".join(each.lines(metadata=False))
            found.append(Local("instruction", each.id, defined_by(text), text.strip(), name))
    return found


def with_own_numbers(
    text: str, unnamed_globals: list[str], locals_in: Callable[[int], list[Local]]
) -> str:
    """`locals_in` is given a function's position among those that were lent names."""

    def own(match: re.Match[str]) -> str:
        if match[2] is None:
            return unnamed_globals[int(match[1])]
        return locals_in(int(match[1]))[int(match[2])].spelling[1:]

    return _LENT.sub(own, text)
