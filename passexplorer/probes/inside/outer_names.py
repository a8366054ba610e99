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
from passexplorer.ir.lent_names import arguments_of
from passexplorer.ir.listing import BlockText, InstructionText, Listing
from passexplorer.ir.names import NAME, STRING, defined_by, name_of, spelling_of
from passexplorer.ir.numbers import FRESH
from passexplorer.ir.parsing import opcode_of
from passexplorer.probes.inside.comparison import ModuleChange, StepComparison
from passexplorer.probes.inside.name_suffixes import RealSuffixes

# The entity under which the names of globals are kept. No function has it.
GLOBALS = 0
_LABEL_OR_OPERAND = re.compile(rf"\A({NAME})(?=:)|([%@]{NAME})|{STRING}")


def _parts_of(listing: Listing, left_out: Collection[int]) -> list[BlockText | InstructionText]:
    """A function's blocks and instructions in order, without those that our LLVM did not read."""
    parts: list[BlockText | InstructionText] = []
    for block in listing.blocks:
        parts.append(block)
        parts += [
            instruction
            for instruction in block.instructions
            if instruction.id not in left_out and not is_debug_intrinsic(instruction.text)
        ]
    return parts


def _spelling_of_part(part: BlockText | InstructionText) -> str:
    """How a block or an instruction is written as an operand; "" if it has no result."""
    return spelling_of(part.name) if isinstance(part, BlockText) else defined_by(part.own_text)


def _pairs_of_parts(
    repeat: Listing, outer: Listing, left_out: Collection[int]
) -> Iterator[tuple[BlockText | InstructionText, BlockText | InstructionText]]:
    """Each block and instruction of a function, with the same one in the outer trace."""
    parts, outer_parts = _parts_of(repeat, ()), _parts_of(outer, left_out)
    if len(parts) == len(outer_parts):
        yield from zip(parts, outer_parts, strict=True)
        return
    # As it reads an older LLVM's IR, ours drops some calls of intrinsics and expands others.
    outline, outer_outline = (
        ["label" if isinstance(part, BlockText) else opcode_of(part.own_text) for part in side]
        for side in (parts, outer_parts)
    )
    matcher = difflib.SequenceMatcher(None, outline, outer_outline, autojunk=False)
    for start, outer_start, size in matcher.get_matching_blocks():
        for offset in range(size):
            yield parts[start + offset], outer_parts[outer_start + offset]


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
        # The outer trace's form of each of the repeat's instructions, on the two sides of the step.
        self._outer_before: dict[int, InstructionText] = {}
        self._outer_after: dict[int, InstructionText] = {}
        # The entities of the repeat's globals that the step was given or changed.
        self.entities: set[int] = set()
        for name, outer_name in comparison.recorded_names.items():
            self._pair(GLOBALS, spelling_of(name, "@"), spelling_of(outer_name, "@"))
        for side, outer_side, instructions in (
            (repeat.before, outer.before, self._outer_before),
            (repeat.after, outer.after, self._outer_after),
        ):
            self._outer_spellings[GLOBALS] |= {f"@{name}" for name in outer_side.unnamed_globals}
            for state in side.globals:
                if state.name not in comparison.compared:
                    continue
                self.entities.add(state.entity)
                outer_name = comparison.recorded_names.get(state.name, state.name)
                if state.is_defined and outer_name in outer_side.definitions:
                    listings = side.history.listing(state), outer_side.listing(outer_name)
                    instructions |= self._pair_values(state.entity, *listings, left_out)
        self._suffixes = {entity: RealSuffixes(self._spellings[entity]) for entity in self.entities}

    def _pair_values(
        self, entity: int, listing: Listing, outer: Listing, left_out: Collection[int]
    ) -> dict[int, InstructionText]:
        """Pair the values of a function. Returns the outer form of each instruction, by its key."""
        arguments = arguments_of(listing.header), arguments_of(outer.header)
        for argument, outer_argument in zip(*arguments, strict=False):
            self._pair(entity, argument.spelling, outer_argument.spelling)
        instructions = {}
        for part, outer_part in _pairs_of_parts(listing, outer, left_out):
            self._pair(entity, _spelling_of_part(part), _spelling_of_part(outer_part))
            if isinstance(outer_part, InstructionText):
                instructions[part.id] = outer_part
        return instructions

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
        if spelling[1:].isdigit():
            return spelling
        if entity in self._suffixes:
            spelling = self._suffixes[entity].applied_to(spelling)
        if spelling not in taken:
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
            """A matched label or operand, as the outer run spells it. Other matches stay."""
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
        instruction = self._outer_before.get(key) or self._outer_after.get(key)
        return instruction.id if instruction else 0

    def text_of(self, key: int, *, before_step: bool) -> str | None:
        """The outer trace's own text of an instruction on one side of the step, if it is there."""
        instruction = (self._outer_before if before_step else self._outer_after).get(key)
        return instruction.text if instruction else None
