"""Guesses which parts of the target stand for which of the source. Nothing here is trusted."""

import functools
from collections import Counter, defaultdict

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.search.body import FunctionBody
from passexplorer.validation.search.loops import Cycle


class PartnerGuesses:
    """The target's counterparts of the source's blocks, instructions and values."""

    def __init__(self, source: FunctionBody, target: FunctionBody) -> None:
        self._source, self._target = source, target
        indexes = {key: index for index, key in enumerate(target.block_keys)}
        self.blocks = {
            index: indexes[key] for index, key in enumerate(source.block_keys) if key in indexes
        }
        taken = set(self.blocks.values())
        for index, block in enumerate(source.blocks):
            namesake = target.index_of.get(block.label)
            if index not in self.blocks and namesake is not None and namesake not in taken:
                self.blocks[index] = namesake
        by_key = {key: instruction for instruction, key in target.keys.items()}
        # The same object on the other side, for each instruction that has survived.
        self.twins = {old: by_key[key] for old, key in source.keys.items() if key in by_key}
        # The instructions that may do the same work, and the constant that may have the same value.
        self.instructions: defaultdict[InstructionModel, list[InstructionModel]] = defaultdict(list)
        self.constants: dict[InstructionModel, Expression] = {}
        # Each condition of the source that the target has negated, with that negation.
        self.opposites: set[tuple[InstructionModel, InstructionModel]] = set()
        self._pending: list[tuple[InstructionModel, InstructionModel]] = []
        for old, new in self.twins.items():
            self._add(old, new)
        for name, old in source.function.definitions.items():
            if old not in self.twins and name in target.function.definitions:
                self._add(old, target.function.definitions[name])
        self._pair_unnamed_instructions()
        while self._pending:
            self._follow_operands(*self._pending.pop())

    def _add(self, old: InstructionModel, new: InstructionModel) -> None:
        if new not in self.instructions[old]:
            self.instructions[old].append(new)
            self._pending.append((old, new))

    def _pair_unnamed_instructions(self) -> None:
        """Pair the stores, calls and terminators that were deleted and made anew in one block."""
        taken = set(self.twins.values())
        for old_index, new_index in self.blocks.items():
            block = self._target.blocks[new_index]
            unpaired = [new for new in block.all_instructions if not new.name and new not in taken]
            for old in self._source.blocks[old_index].all_instructions if unpaired else ():
                if old.name or old in self.twins:
                    continue
                if new := next((new for new in unpaired if new.opcode == old.opcode), None):
                    unpaired.remove(new)
                    self._add(old, new)

    def _operand_pairs(
        self, old: InstructionModel, new: InstructionModel
    ) -> list[tuple[Expression, Expression]]:
        """The operands that have the same role in two instructions."""
        if old.opcode == "phi":
            labels = (self._target.index_of[label] for label in new.labels)
            incoming = dict(zip(labels, new.operands, strict=True))
            blocks = (self.blocks.get(self._source.index_of[label], -1) for label in old.labels)
            pairs = zip(old.operands, blocks, strict=True)
            return [(operand, incoming[block]) for operand, block in pairs if block in incoming]
        operands = new.all_operands
        texts = [[operand.text for operand in side.operands] for side in (old, new)]
        is_binary = len(texts[0]) == len(texts[1]) == 2 and old.opcode != "store"
        if is_binary and (texts[0][0] == texts[1][1] or texts[0][1] == texts[1][0]):
            operands = operands[::-1]
        return list(zip(old.all_operands, operands, strict=False))

    def are_swapped(self, old: InstructionModel, new: InstructionModel) -> bool:
        """Whether two conditional branches go to the same two blocks, the other way round."""
        if old.opcode != "br" or len(old.labels) != 2:
            return False
        before = [self.blocks.get(self._source.index_of[label]) for label in old.labels]
        return before[::-1] == [self._target.index_of[label] for label in new.labels]

    def _follow_operands(self, old: InstructionModel, new: InstructionModel) -> None:
        """Pair the instructions that give corresponding operands to two paired instructions."""
        if old.opcode != new.opcode:
            return
        for before, after in self._operand_pairs(old, new):
            definition = self._source.function.definitions.get(before.text)
            if definition is None or len(self.instructions[definition]) > 3:
                continue
            if replacement := self._target.function.definitions.get(after.text):
                self._add(definition, replacement)
                if self.are_swapped(old, new):
                    self.opposites.add((definition, replacement))
            elif before.type == after.type and after.form is not Form.OTHER:
                self.constants.setdefault(definition, after)

    def likeness(self, old: Cycle, new: Cycle) -> int:
        """How many blocks and instructions two loops have in common."""
        return sum(
            self._destinations[block][new_block]
            for block in old.blocks
            for new_block in self._destinations[block].keys() & new.blocks
        )

    @functools.cached_property
    def _destinations(self) -> defaultdict[int, Counter[int]]:
        """For each block of the source, how many of its parts each block of the target has."""
        destinations: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for old_block, new_block in self.blocks.items():
            destinations[old_block][new_block] += 1
        for old, new in self.twins.items():
            destinations[self._source.block_of(old)][self._target.block_of(new)] += 1
        return destinations

    @functools.cached_property
    def displaced(self) -> list[InstructionModel]:
        """The source's values, other than phis, that the target does not compute in their block."""
        return [
            old
            for old in self._source.function.definitions.values()
            if old.opcode != "phi"
            if old not in self.twins
            or self._target.block_of(self.twins[old]) != self.blocks.get(self._source.block_of(old))
        ]

    def is_untouched(self, old: Cycle, new: Cycle) -> bool:
        """Whether two loops have the same instructions, apart from their metadata's numbers."""
        before, after = self._source.instructions_in(old), self._target.instructions_in(new)
        texts = [[item.text.partition(", !")[0] for item in side] for side in (before, after)]
        return texts[0] == texts[1]


def stem_of(name: str) -> str:
    """A value's name without the digits that LLVM adds to tell a copy from its original."""
    return name.rstrip("0123456789.")
