"""Follows the numbers by which DBG_INSTR_REF refers to machine instructions.

A pass that replaces a numbered instruction notes the new number in a table that LLVM does not
print. So a number that disappears is taken to have passed to a new number of the same step, if that
is on the same source location or register. Otherwise its value is gone, unless livedebugvalues
later finds a location for it.
"""

import itertools
import re
from typing import NamedTuple

from passexplorer.analysis.variables.blocks import BlockFacts
from passexplorer.ir import machine
from passexplorer.ir.debug_nodes import attached_node
from passexplorer.ir.debug_records import DebugRecord, RecordKind
from passexplorer.ir.listing import InstructionText

_REFERENCE = re.compile(r"([0-9]{1,9}):([0-9]{1,9})")


class NumberedInstruction(NamedTuple):
    """An instruction that has a number, and the register that each of its operands is."""

    instruction: InstructionText
    registers: tuple[str, ...]


def numbers_in(record: DebugRecord) -> list[int]:
    """The numbers of the instructions that a record refers to."""
    if record.kind is not RecordKind.INSTRUCTION:
        return []
    references = map(_REFERENCE.fullmatch, record.operands)
    return [int(reference[1]) for reference in references if reference]


def numbers_with_locations(propagated: list[BlockFacts]) -> set[int]:
    """The numbers for which livedebugvalues found a location, given the blocks that it left."""
    numbers: set[int] = set()
    for block in propagated:
        for (piece, reference), (next_piece, result) in itertools.pairwise(block.records):
            is_result = piece == next_piece and result.kind is not RecordKind.INSTRUCTION
            if is_result and result.operands and "entry_value" not in result.expression:
                numbers.update(numbers_in(reference))
    return numbers


def _heir_of(old: NumberedInstruction, new: dict[int, NumberedInstruction]) -> int | None:
    """The new number that most likely took the place of an old one, or None."""
    location = attached_node(old.instruction.text)
    best_number, best_likeness = None, 0
    for number, candidate in new.items():
        likeness = 2 * (candidate.registers[:1] == old.registers[:1])
        likeness += attached_node(candidate.instruction.text) == location
        if likeness > best_likeness:
            best_number, best_likeness = number, likeness
    return best_number


class InstructionNumbers(NamedTuple):
    """What the numbers stand for, at one version of a machine function."""

    instructions: dict[int, NumberedInstruction]
    # The number that took the place of each that was replaced.
    heirs: dict[int, int]
    # The register of each phi that has been turned into copies, for as long as it has that name.
    former_phis: dict[int, str]
    gone: frozenset[int]

    def after(
        self,
        blocks: list[BlockFacts],
        *,
        has_phis: bool,
        is_allocated: bool,
        known_to_last: set[int],
    ) -> "InstructionNumbers":
        """What the numbers stand for in the next version, which has these blocks.

        Once registers are allocated, a former phi lasts only for as long as it has a DBG_PHI.
        """
        instructions = {
            value.number: NumberedInstruction(instruction, value.registers)
            for block in blocks
            for value, instruction in block.numbered
        }
        new = {number: instructions[number] for number in instructions.keys() - self.instructions}
        new = {number: new[number] for number in sorted(new) if number not in self.former_phis}
        heirs, former_phis, gone = dict(self.heirs), dict(self.former_phis), set(self.gone)
        for number in self.instructions.keys() - instructions:
            old = self.instructions[number]
            opcode = machine.opcode_of(old.instruction.text)
            if opcode == "DBG_PHI" or (opcode == "PHI" and not has_phis):
                former_phis[number] = old.registers[0]
            elif (heir := _heir_of(old, new)) is not None:
                heirs[number] = heir
            else:
                gone.add(number)
        if is_allocated:
            gone.update(former_phis)
        gone.update(number for number, heir in heirs.items() if heir in gone)
        lasting = known_to_last | instructions.keys()
        return InstructionNumbers(instructions, heirs, former_phis, frozenset(gone - lasting))

    def definition_of(self, operand: str) -> tuple[InstructionText | None, str]:
        """The instruction and the register of an operand such as "7:0", where they are known."""
        reference = _REFERENCE.fullmatch(operand)
        if not reference:
            return None, ""
        number, index = int(reference[1]), int(reference[2])
        for _ in range(len(self.heirs)):
            if number in self.instructions or number not in self.heirs:
                break
            number = self.heirs[number]
        if number not in self.instructions:
            return None, self.former_phis.get(number, "")
        instruction, registers = self.instructions[number]
        return instruction, registers[index] if index < len(registers) else ""


NO_NUMBERS = InstructionNumbers({}, {}, {}, frozenset())
