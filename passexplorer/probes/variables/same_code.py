"""Tells whether two versions of a function are the same code, apart from debug information."""

import functools
import re
from typing import NamedTuple

from passexplorer.ir.debug_records import is_for_debugger
from passexplorer.ir.listing import BlockText, Listing, visible_text
from passexplorer.ir.names import NAME

_LOCAL_NAME = re.compile(rf"(%{NAME})")
# What debug information adds to machine code, or takes from it, without changing an instruction.
_ONLY_FOR_DEBUGGER = re.compile(r",? debug-instr-number \d+|\b(?:killed|renamable|dead) | :: .*")
_LOCATION = re.compile(r", (?:!dbg|debug-location) !\d+[^\n]*")
_NO_CODE = re.compile(r" +(?:[-a-z]+ )*CFI_INSTRUCTION ")
# The names of these globals depend on what else the compiler has made.
_MADE_UP_GLOBAL = re.compile(r"@(?:anon\.[\w.]+|\d+\b)")
_CALL_ATTRIBUTES = re.compile(
    rf"((?:call|invoke) [^\n]*?[@%]{NAME}\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\))[^\n]*"
)


class _BlockCode(NamedTuple):
    """A block's instructions without their local names, those names in order, and their ids."""

    shapes: tuple[str, ...]
    names: tuple[str, ...]
    ids: tuple[int, ...]


class CodeMatch(NamedTuple):
    """What each instruction's id and each local name of one function is in the other."""

    ids: dict[int, int]
    names: dict[str, str]


class CodeMatcher:
    """Compares the versions of a function in two runs. It reads each block only once."""

    def __init__(self, *, knows_call_attributes: bool) -> None:
        # A log that dumps single functions does not say what their groups of attributes hold.
        self._knows_call_attributes = knows_call_attributes
        self._blocks: dict[BlockText, _BlockCode] = {}
        self._instruction_code = functools.cache(self._read_instruction)

    def _read_instruction(self, text: str) -> tuple[str, list[str]] | None:
        """An instruction without its local names, and those names; None if it is no code."""
        if is_for_debugger(text) or _NO_CODE.match(text):
            return None
        plain = _MADE_UP_GLOBAL.sub("@", _ONLY_FOR_DEBUGGER.sub("", visible_text(text)))
        if not self._knows_call_attributes:
            plain = _CALL_ATTRIBUTES.sub(r"\1", plain)
        pieces = _LOCAL_NAME.split(plain)
        return "%".join(pieces[::2]), pieces[1::2]

    def _code_of(self, listing: Listing) -> list[_BlockCode]:
        """The code of each of a function's blocks."""
        for block in listing.blocks:
            if block not in self._blocks:
                shapes, names, ids = [], [listing.reference_to(block)], []
                for instruction in block.instructions:
                    # Without its location, the text is usually the same in both runs.
                    text = _LOCATION.sub("", instruction.own_text)
                    if code := self._instruction_code(text):
                        shapes.append(code[0])
                        names += code[1]
                        ids.append(instruction.id)
                self._blocks[block] = _BlockCode(tuple(shapes), tuple(names), tuple(ids))
        return [self._blocks[block] for block in listing.blocks]

    def is_same(self, one: Listing, other: Listing) -> bool:
        """Whether two functions have the same instructions, once their names are paired."""
        if len(one.blocks) != len(other.blocks):
            return False
        pairs = list(zip(self._code_of(one), self._code_of(other), strict=True))
        if any(a.shapes != b.shapes or len(a.names) != len(b.names) for a, b in pairs):
            return False
        if all(a.names == b.names for a, b in pairs):
            return True
        names = {pair for a, b in pairs for pair in zip(a.names, b.names, strict=True)}
        return len(names) == len(dict(names)) == len({name for _, name in names})

    def match(self, one: Listing, other: Listing) -> CodeMatch | None:
        """Pair the instructions and names of one function with the other's; None if they differ."""
        if not self.is_same(one, other):
            return None
        match = CodeMatch({}, {})
        for a, b in zip(self._code_of(one), self._code_of(other), strict=True):
            match.ids.update(zip(a.ids, b.ids, strict=True))
            match.names.update(zip(a.names, b.names, strict=True))
        return match
