"""Gives the values of a repeated step the names, numbers and identities of the step's own trace.

The repeat numbers unnamed values afresh, and may give new values other suffixes. Its first version
is the module before the step and its last the module after it, so values are matched by position.
Those that come and go in between get names and numbers that are on neither side.
"""

import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from passexplorer.analysis.excerpt_metadata import is_debug_intrinsic
from passexplorer.ir.lent_names import Local, locals_of
from passexplorer.ir.listing import Listing
from passexplorer.ir.names import NAME, STRING, name_of, spelling_of
from passexplorer.ir.numbers import FRESH
from passexplorer.ir.parsing import opcode_of
from passexplorer.probes.inside.comparison import ModuleChange, StepComparison

# The entity under which the names of globals are kept. No function has it.
GLOBALS = 0
_LABEL_OR_OPERAND = re.compile(rf"\A({NAME})(?=:)|([%@]{NAME})|{STRING}")


def _pairs_of_locals(
    repeat: Listing, outer: Listing, left_out: Collection[int]
) -> Iterator[tuple[Local, Local]]:
    """Each argument, block and instruction of a function, with the same one in the outer trace."""
    repeat_locals = locals_of(repeat)
    debug_calls = {
        instruction.id
        for block in outer.blocks
        for instruction in block.instructions
        if is_debug_intrinsic(instruction.text)
    }
    outer_locals = [
        local
        for local in locals_of(outer)
        if local.key not in left_out and local.key not in debug_calls
    ]
    if len(repeat_locals) == len(outer_locals):
        yield from zip(repeat_locals, outer_locals, strict=True)
        return
    # As it reads an older LLVM's IR, ours drops some calls of intrinsics and expands others.
    outlines = (
        [opcode_of(local.text) if local.kind == "instruction" else local.kind for local in side]
        for side in (repeat_locals, outer_locals)
    )
    matcher = difflib.SequenceMatcher(None, *outlines, autojunk=False)
    for start, outer_start, size in matcher.get_matching_blocks():
        for offset in range(size):
            yield repeat_locals[start + offset], outer_locals[outer_start + offset]


class OuterNames:
    """Translates the text and the identities of a repeat that agrees with the recorded step."""

    def __init__(
        self,
        repeat: ModuleChange,
        outer: ModuleChange,
        comparison: StepComparison,
        left_out: Collection[int],
    ) -> None:
        # For each function's entity, and for GLOBALS: the outer spelling of each of its spellings.
        self._spellings: defaultdict[int, dict[str, str]] = defaultdict(dict)
        self._outer_spellings: defaultdict[int, set[str]] = defaultdict(set)
        self._spare_numbers: dict[int, Iterator[int]] = {}
        self._outer_keys: dict[int, int] = {}
        # The outer trace's text of each instruction, before the step and after it.
        self._outer_texts: tuple[dict[int, str], dict[int, str]] = {}, {}
        # The entities of the repeat's globals that the step was given or changed.
        self.entities: set[int] = set()
        for name, outer_name in comparison.recorded_names.items():
            self._pair(GLOBALS, spelling_of(name, "@"), spelling_of(outer_name, "@"))
        sides = (repeat.before, outer.before), (repeat.after, outer.after)
        for (side, outer_side), texts in zip(sides, self._outer_texts, strict=True):
            self._outer_spellings[GLOBALS] |= {f"@{name}" for name in outer_side.unnamed_globals}
            for state in side.globals:
                if state.name not in comparison.compared:
                    continue
                self.entities.add(state.entity)
                outer_name = comparison.recorded_names.get(state.name, state.name)
                if state.is_defined and outer_name in outer_side.definitions:
                    listings = side.history.listing(state), outer_side.listing(outer_name)
                    for local, outer_local in _pairs_of_locals(*listings, left_out):
                        self._outer_keys.setdefault(local.key, outer_local.key)
                        texts[local.key] = outer_local.text
                        self._pair(state.entity, local.spelling, outer_local.spelling)

    def _pair(self, entity: int, spelling: str, outer_spelling: str) -> None:
        """Note the outer trace's spelling of a value, unless it has one already."""
        if spelling and outer_spelling:
            self._spellings[entity].setdefault(spelling, outer_spelling)
            self._outer_spellings[entity].add(outer_spelling)

    def _unused_spelling(self, entity: int, spelling: str) -> str:
        """How to spell a value that is on neither side of the step, so that it is like no other."""
        taken, sigil = self._outer_spellings[entity], spelling[0]
        if FRESH.is_in(spelling):
            if entity not in self._spare_numbers:
                numbers = (int(other[1:]) for other in taken if other[1:].isdigit())
                self._spare_numbers[entity] = itertools.count(max(numbers, default=-1) + 1)
            return f"{sigil}{next(self._spare_numbers[entity])}"
        # What has a short number is an unnamed type.
        if spelling[1:].isdigit() or spelling not in taken:
            return spelling
        candidates = (spelling_of(f"{name_of(spelling)}.{n}", sigil) for n in itertools.count(1))
        return next(candidate for candidate in candidates if candidate not in taken)

    def _outer_spelling(self, entity: int, spelling: str) -> str:
        """The outer trace's spelling of a global, or of a value of the function with an entity."""
        if spelling[0] == "@":
            entity = GLOBALS
        known = self._spellings[entity]
        if spelling not in known:
            self._pair(entity, spelling, self._unused_spelling(entity, spelling))
        return known[spelling]

    def translate(self, text: str, entity: int) -> str:
        """A header, label or instruction of the global with an entity, with the outer names."""

        def replacement(match: re.Match[str]) -> str:
            label, operand = match.groups()
            if label:
                return self._outer_spelling(entity, f"%{label}")[1:]
            return self._outer_spelling(entity, operand) if operand else match[0]

        return _LABEL_OR_OPERAND.sub(replacement, text)

    def name_of_global(self, name: str) -> str:
        """The outer trace's name of a global."""
        return name_of(self._outer_spelling(GLOBALS, spelling_of(name, "@")))

    def name_of_block(self, name: str, entity: int) -> str:
        """The outer trace's name of a block of the function with an entity."""
        return name_of(self._outer_spelling(entity, spelling_of(name)))

    def key_of(self, key: int) -> int:
        """The outer trace's identity of an instruction; 0 if it is on neither side of the step."""
        return self._outer_keys.get(key, 0)

    def text_of(self, key: int, *, before_step: bool) -> str | None:
        """The outer trace's own line for an instruction on one side of the step, if it is there."""
        return self._outer_texts[0 if before_step else 1].get(key)
