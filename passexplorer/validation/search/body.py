"""A function as the search sees it: numbered blocks, the identity of each part, and live values."""

import functools
from collections.abc import Hashable, Mapping

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation.problem import Position
from passexplorer.validation.search.loops import Cycle, LoopTree


class FunctionBody:
    """One side's function. A part goes by its key, or by its name if `keys` has none for it."""

    def __init__(
        self, function: FunctionModel, keys: Mapping[InstructionModel | str, Hashable]
    ) -> None:
        self.function = function
        self.blocks = list(function.blocks.values())
        self.index_of = {block.label: index for index, block in enumerate(self.blocks)}
        self.successors = [
            [self.index_of[label] for label in block.successors] for block in self.blocks
        ]
        self.positions: dict[InstructionModel, Position] = {
            instruction: (index, place)
            for index, block in enumerate(self.blocks)
            for place, instruction in enumerate(block.all_instructions)
        }
        self.block_keys = [keys.get(block.label, block.label) for block in self.blocks]
        self.keys: dict[InstructionModel, Hashable] = {}
        self._name_instructions()
        self.keys |= {item: keys[item] for item in self.keys if item in keys}
        # The loops as LLVM has them, each cut at its header.
        self.natural = LoopTree(self.successors)
        self.natural.cut_at_headers(self.natural.outermost)

    def _name_instructions(self) -> None:
        """Key each instruction by its name, or else by its rank among like ones in its block."""
        for block in self.blocks:
            counts: dict[Hashable, int] = {}
            for instruction in block.all_instructions:
                kind = block.label, instruction.opcode, instruction.callee_name
                if not instruction.name:
                    counts[kind] = counts.get(kind, 0) + 1
                self.keys[instruction] = instruction.name or (*kind, counts[kind])

    def block_of(self, instruction: InstructionModel) -> int:
        """The index of an instruction's block."""
        return self.positions[instruction][0]

    def instructions_in(self, loop: Cycle) -> list[InstructionModel]:
        """All the instructions of a loop, in the order of the text."""
        blocks = (self.blocks[index] for index in sorted(loop.blocks))
        return [instruction for block in blocks for instruction in block.all_instructions]

    def is_defined_in(self, name: str, loop: Cycle) -> bool:
        """Whether a value is the result of one of a loop's instructions."""
        definition = self.function.definitions.get(name)
        return definition is not None and self.block_of(definition) in loop.blocks

    @functools.cached_property
    def live_values(self) -> list[list[str]]:
        """For each block, the values from loops that it or a later block uses, besides its phis.

        Any other value is computed once, so it need not be passed from block to block.
        """
        live: list[dict[str, None]] = [{} for _ in self.blocks]
        definitions, around = self.function.definitions, self.natural.around
        for instruction, (index, _) in self.positions.items():
            if index not in around:
                continue
            for position, operand in enumerate(instruction.all_operands):
                if operand.form is not Form.LOCAL or operand.text not in definitions:
                    continue
                defining_block = self.block_of(definitions[operand.text])
                if not around.get(defining_block):
                    continue
                is_phi = instruction.opcode == "phi"
                pending = [self.index_of[instruction.labels[position]] if is_phi else index]
                while pending:
                    block = pending.pop()
                    if block != defining_block and operand.text not in live[block]:
                        live[block][operand.text] = None
                        pending += self.natural.predecessors[block]
        return [list(names) for names in live]

    def carried_by(self, loop: Cycle) -> list[InstructionModel]:
        """The instructions whose values go from one turn of a loop to the next, at its cut."""
        names = (name for name in self.live_values[loop.cut] if self.is_defined_in(name, loop))
        return [*self.blocks[loop.cut].phis, *(self.function.definitions[name] for name in names)]

    @functools.cached_property
    def loops_that_must_progress(self) -> list[Cycle]:
        """The natural loops for which going on for ever, with no side effect, is undefined."""
        if self.function.signature.attributes.keys() & {"mustprogress", "willreturn"}:
            return self.natural.loops
        module = self.function.module
        return [
            loop
            for loop in self.natural.loops
            if all(
                "llvm.loop.mustprogress" in module.loop_properties(self.blocks[latch].terminator)
                for latch in loop.blocks.intersection(self.natural.predecessors[loop.header])
            )
        ]

    def may_need_progress(self, loop: Cycle) -> bool:
        """Whether a loop's cut lies in some natural loop that must make progress."""
        return any(loop.cut in natural.blocks for natural in self.loops_that_must_progress)

    def must_progress(self, loop: Cycle) -> bool:
        """Whether a whole loop lies within one natural loop that must make progress."""
        return any(loop.blocks <= natural.blocks for natural in self.loops_that_must_progress)
