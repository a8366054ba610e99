"""Where a variable lives at one stage: in words, and as the values and registers to mark."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.variables.blocks import BlockFacts, PieceRecord
from passexplorer.analysis.variables.catalogue import VariableCatalogue, bits_in
from passexplorer.analysis.variables.instruction_numbers import numbers_in
from passexplorer.analysis.variables.stages import FunctionStage, RecordForm
from passexplorer.ir.debug_expressions import formula_of
from passexplorer.ir.debug_records import ALL_BYTES, DebugRecord, RecordKind
from passexplorer.ir.machine_registers import may_address_stack, whole_register, writes_of

_PHYSICAL_REGISTER = re.compile(r"\$\w+")
# It stands for an instruction's id in the mark of a value that is the same throughout a function.
ANY_INSTRUCTION = 0
# An instruction's id, and how it spells a value or a register.
ValueMark = tuple[int, str]


class VariablePlace(NamedTuple):
    """One place where all or some of a variable is, for some of its scope."""

    # "value", "constant", "expression", "register", "stack slot", "memory" or "entry value".
    kind: str
    text: str


def bytes_in_words(byte_mask: int) -> str:
    """Some bytes of a variable, as in "bytes 0-3, 8-11"."""
    positions = sorted(bits_in(byte_mask))
    return f"{'byte' if len(positions) == 1 else 'bytes'} {ranges_in_words(positions)}"


def ranges_in_words(numbers: list[int] | tuple[int, ...]) -> str:
    """Some sorted numbers, as in "3, 6-8"."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)


def _has_location(stage: FunctionStage, record: DebugRecord) -> bool:
    """Whether a record gives a location, and is one that counts at this stage."""
    if record.kind is RecordKind.INSTRUCTION and stage.form is RecordForm.PROPAGATED:
        return False
    return bool(record.operands) and stage.numbers.gone.isdisjoint(numbers_in(record))


def _widest_homes(catalogue: VariableCatalogue, homes: list[PieceRecord]) -> list[PieceRecord]:
    """Some records of variables in memory, without those for a part of another's memory."""
    pieces = {piece for piece, _ in homes}

    def is_part_of_another(piece: int) -> bool:
        """Whether another of the pieces has all of this one's bytes."""
        byte_mask = catalogue.pieces[piece].byte_mask
        others = pieces.intersection(catalogue.overlapping[piece]) - {piece}
        return any(byte_mask & ~catalogue.pieces[other].byte_mask == 0 for other in others)

    return [home for home in homes if not is_part_of_another(home.piece)]


def records_by_variable(
    catalogue: VariableCatalogue, stage: FunctionStage, only: int | None = None
) -> dict[int, list[DebugRecord]]:
    """The records that give each variable a location at a stage, or `only` those of one."""
    wanted = None if only is None else set(catalogue.pieces_of[only])
    groups = [_widest_homes(catalogue, stage.homes)]
    groups += (b.records for b in stage.blocks if wanted is None or not wanted.isdisjoint(b.pieces))
    records = defaultdict(list)
    for group in groups:
        for piece, record in group:
            if (wanted is None or piece in wanted) and _has_location(stage, record):
                records[catalogue.pieces[piece].variable].append(record)
    return records


def _operands_of(stage: FunctionStage, record: DebugRecord) -> list[str]:
    """A record's operands, with the register of each instruction that it refers to by number."""
    if record.kind is not RecordKind.INSTRUCTION:
        return list(record.operands)
    return [
        (stage.numbers.definition_of(operand)[1] or f"value {operand}")
        if ":" in operand
        else operand
        for operand in record.operands
    ]


def _kind_of_place(stage: FunctionStage, record: DebugRecord, first: str, formula: str) -> str:
    """The kind of place that a record gives, from its first operand and its whole formula."""
    if "DW_OP_LLVM_entry_value" in record.expression:
        return "entry value"
    if formula.startswith("[") and formula.endswith("]"):
        is_on_stack = first.startswith(("%stack.", "%fixed-stack.")) or may_address_stack(first)
        return "stack slot" if is_on_stack or first in stage.addresses_in_frame() else "memory"
    if formula != first and record.operands != ("",):
        return "expression"
    if not first.startswith(("%", "$", "value ")):
        return "constant"
    return "value" if stage.form is RecordForm.IR or first.startswith("%stack.") else "register"


def places_of(
    stage: FunctionStage, records: list[DebugRecord], names: dict[str, str]
) -> list[VariablePlace]:
    """The distinct places that one variable's records give. `names` respells some values."""
    places: dict[VariablePlace, None] = {}
    for record in records:
        operands = _operands_of(stage, record)
        formula = formula_of(operands, record.expression)
        shown = formula_of([names.get(operand, operand) for operand in operands], record.expression)
        if record.kind is RecordKind.HOME and stage.form is not RecordForm.IR:
            kind, shown = "stack slot", f"the slot of {shown}"
        else:
            if record.kind in (RecordKind.HOME, RecordKind.INDIRECT):
                formula, shown = f"[{formula}]", f"[{shown}]"
            kind = _kind_of_place(stage, record, operands[0], formula)
        if record.byte_mask != ALL_BYTES:
            shown += f" ({bytes_in_words(record.byte_mask)})"
        places[VariablePlace(kind, shown)] = None
    return list(places)


def _mentions_of(register: str, block: BlockFacts, position: int) -> Iterator[ValueMark]:
    """The marks of a physical register, under any of its names, in one instruction."""
    instruction = block.text.instructions[position]
    for spelling in _PHYSICAL_REGISTER.findall(instruction.text.partition("<regmask")[0]):
        if whole_register(spelling) == whole_register(register):
            yield instruction.id, spelling


def _marks_around(
    register: str, block: BlockFacts, position: int, replaced: list[int]
) -> Iterator[ValueMark]:
    """The marks of the physical register of a block's record, for as long as it holds the value.

    That is from the instruction that wrote it, until it is overwritten or a record of one of the
    `replaced` pieces follows.
    """
    texts = block.text.instructions
    for earlier in reversed(range(position)):
        if writes_of(texts[earlier].text).overwrites(register):
            yield from _mentions_of(register, block, earlier)
            break
    for later in range(position + 1, len(texts)):
        if any(piece in replaced for piece, _ in block.instructions[later].records):
            return
        if writes_of(texts[later].text).overwrites(register):
            return
        if block.instructions[later].is_code:
            yield from _mentions_of(register, block, later)


def _marks_of_record(
    catalogue: VariableCatalogue,
    stage: FunctionStage,
    block: BlockFacts,
    position: int,
    piece_record: PieceRecord,
) -> Iterator[ValueMark]:
    """The marks of the operands of the record at a position in a block."""
    piece, record = piece_record
    for operand in record.operands:
        definition, value = None, operand
        if record.kind is RecordKind.INSTRUCTION and ":" in operand:
            definition, value = stage.numbers.definition_of(operand)
        if value.startswith("%"):
            yield ANY_INSTRUCTION, value
        elif definition and not definition.text.lstrip().startswith("DBG_"):
            yield definition.id, value
        if value.startswith("$") and (value == operand or stage.form is RecordForm.MACHINE):
            is_current = value == operand or (definition in block.text.instructions[:position])
            if is_current and "DW_OP_LLVM_entry_value" not in record.expression:
                yield from _marks_around(value, block, position, catalogue.overlapping[piece])


def marks_by_variable(
    catalogue: VariableCatalogue, stage: FunctionStage
) -> dict[int, set[ValueMark]]:
    """The values and registers that hold each variable at a stage, or that it is computed from."""
    marks = defaultdict(set)
    if stage.form is RecordForm.IR:
        for piece, record in stage.homes:
            marks[catalogue.pieces[piece].variable].add((ANY_INSTRUCTION, record.operands[0]))
    for block in stage.blocks:
        for position, facts in enumerate(block.instructions):
            for piece_record in facts.records:
                piece, record = piece_record
                if record.kind is not RecordKind.HOME and _has_location(stage, record):
                    marks[catalogue.pieces[piece].variable].update(
                        _marks_of_record(catalogue, stage, block, position, piece_record)
                    )
    return marks
