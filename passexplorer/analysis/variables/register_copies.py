"""The virtual registers that get a variable's value from a physical register.

An argument, or the result of a call, is often described only in the physical register in which it
arrives. That register holds other values at other times, so its name alone tells nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from passexplorer.analysis.variables.catalogue import VariableCatalogue
from passexplorer.analysis.variables.places import places_of
from passexplorer.analysis.variables.stages import FunctionStage
from passexplorer.ir.debug_records import RecordKind
from passexplorer.ir.listing import InstructionText
from passexplorer.ir.machine_registers import whole_register, writes_of

_COPY_FROM_PHYSICAL = re.compile(r"\s*(?:undef )?(%\w+)\S* = COPY (?:killed )?(\$\w+)")


def _copies_until_overwritten(
    register: str, instructions: Iterable[InstructionText]
) -> Iterator[str]:
    """The virtual registers that some instructions copy a register to, until one overwrites it."""
    for instruction in instructions:
        if writes_of(instruction.text).overwrites(register):
            return
        copy = _COPY_FROM_PHYSICAL.match(instruction.text)
        if copy and whole_register(copy[2]) == whole_register(register):
            yield copy[1]


def _copies_of_value(register: str, block: list[InstructionText], position: int) -> Iterator[str]:
    """The copies of the value that a register has just after the instruction at a position."""
    yield from _copies_until_overwritten(register, reversed(block[: position + 1]))
    yield from _copies_until_overwritten(register, block[position + 1 :])


def copies_by_variable(catalogue: VariableCatalogue, stage: FunctionStage) -> dict[int, list[str]]:
    """The virtual registers into which each variable is copied from a physical register."""
    locations: dict[int, tuple[list[InstructionText], int]] = {}
    for block in stage.blocks:
        instructions = list(block.text.instructions)
        for position, instruction in enumerate(instructions):
            locations[instruction.id] = instructions, position
    copies: defaultdict[int, list[str]] = defaultdict(list)
    for block in stage.blocks:
        for instruction, facts in zip(block.text.instructions, block.instructions, strict=True):
            for piece, record in facts.records:
                if len(record.operands) != 1:
                    continue
                ((kind, text),) = places_of(stage, [record], {})
                if kind != "register" or not text.startswith("$"):
                    continue
                # The register has the value at the record, or else where the record points to.
                holder: InstructionText | None = instruction
                if record.kind is RecordKind.INSTRUCTION:
                    holder, _ = stage.numbers.definition_of(record.operands[0])
                if holder and holder.id in locations:
                    # A piece of a variable has its bytes after the register.
                    register = text.partition(" (")[0]
                    variable = catalogue.pieces[piece].variable
                    copies[variable] += _copies_of_value(register, *locations[holder.id])
    return copies
