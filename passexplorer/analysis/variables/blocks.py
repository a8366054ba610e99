"""Reads from a block only what matters to its variables: the records, and the code between them."""

import functools
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.analysis.variables.catalogue import VariableCatalogue
from passexplorer.errors import InputError
from passexplorer.ir import machine, parsing
from passexplorer.ir.debug_nodes import attached_node
from passexplorer.ir.debug_records import DebugRecord, RecordKind, is_for_debugger, record_in
from passexplorer.ir.listing import BlockText, InstructionText, Listing
from passexplorer.ir.machine_registers import NumberedValue, numbered_value, virtual_results_of
from passexplorer.ir.names import NAME, defined_by

_INCOMING = re.compile(rf"\[ (%{NAME}|[^\[\]]+?), (%{NAME}) \]")
_VIRTUAL_REGISTER = re.compile(r"%\d+")
# These become no instruction of the processor, so a debugger cannot stop at them.
_NO_MACHINE_CODE = re.compile(
    r"G_PHI|PHI|CFI_INSTRUCTION|KILL|IMPLICIT_DEF|LIFETIME_\w+|\w+_LABEL|FAKE_USE|MEMBARRIER"
    r"|ADJCALLSTACK\w+|SUBREG_TO_REG|PSEUDO_PROBE|ARITH_FENCE|JUMP_TABLE_DEBUG_INFO"
)
_NO_IR_CODE = re.compile(r" @llvm\.(?:lifetime\.|assume\(|experimental\.noalias\.|fake\.use)")


class PieceRecord(NamedTuple):
    """A debug record, and the number of the piece of a variable that it is about."""

    piece: int
    record: DebugRecord


class PhiValue(NamedTuple):
    """A phi of IR: its name, and its value from each predecessor, by that block's spelling."""

    name: str
    incoming: dict[str, str]


class InstructionFacts(NamedTuple):
    """What one instruction, with the records above it, means for variables."""

    records: tuple[PieceRecord, ...]
    # Whether a debugger could stop at it, and the number of its site if it has one.
    is_code: bool
    site: int | None
    phi: PhiValue | None
    numbered: NumberedValue | None
    virtual_results: tuple[str, ...]


class CodeRun(NamedTuple):
    """Some records, and the sites of the code between them and the next record."""

    records: list[PieceRecord]
    sites: set[int]


@dataclass(slots=True, eq=False)
class BlockFacts:
    """What one version of a block means for variables."""

    text: BlockText
    instructions: list[InstructionFacts]
    runs: list[CodeRun] = field(default_factory=list)
    # The records that hold from where they stand, and those that hold throughout the function.
    records: list[PieceRecord] = field(default_factory=list)
    homes: list[PieceRecord] = field(default_factory=list)
    pieces: set[int] = field(default_factory=set)  # those that `records` are about
    phis: list[PhiValue] = field(default_factory=list)
    numbered: list[tuple[NumberedValue, InstructionText]] = field(default_factory=list)
    # The virtual registers that it defines.
    defined: set[str] = field(default_factory=set)
    # Each virtual register that a record names before the block defines it, with the record's
    # position. Only another block can give such a register its value.
    needed: list[tuple[int, str]] = field(default_factory=list)


def is_marker(machine_instruction: str) -> bool:
    """Whether a machine instruction only tells LLVM something, and becomes no code."""
    return _NO_MACHINE_CODE.fullmatch(machine.opcode_of(machine_instruction)) is not None


def is_code(instruction: str, *, is_machine_code: bool) -> bool:
    """Whether a debugger could stop at an instruction, as code of its source line."""
    if is_for_debugger(instruction):
        return False
    if is_machine_code:
        is_prologue = " frame-setup " in instruction
        return not (is_prologue or is_marker(instruction))
    opcode = parsing.opcode_of(instruction)
    return opcode not in ("phi", "alloca") and not _NO_IR_CODE.search(instruction)


class BlockReader:
    """Reads the blocks of one function's versions, each block and instruction only once."""

    def __init__(self, catalogue: VariableCatalogue) -> None:
        self._catalogue = catalogue
        self._blocks: dict[BlockText, BlockFacts] = {}
        self._instructions: dict[InstructionText, InstructionFacts] = {}
        self._records_in = functools.cache(self._read_records)
        self._block_without = functools.cache(self._read_block)

    def blocks_of(self, listing: Listing) -> list[BlockFacts]:
        """The facts of each of a function's blocks."""
        for block in listing.blocks:
            if block not in self._blocks:
                self._blocks[block] = self._read_block(block, listing.is_machine_code)
        blocks = [self._blocks[block] for block in listing.blocks]
        if any(block.needed for block in blocks):
            return self._without_undefined_registers(blocks)
        return blocks

    def _without_undefined_registers(self, blocks: list[BlockFacts]) -> list[BlockFacts]:
        """The blocks, with no location in a record whose virtual register has no value there.

        A pass that deletes or moves a definition may leave its DBG_VALUE behind. LLVM empties that
        only when it allocates registers, but the variable is lost at once.
        """
        definitions = Counter(register for block in blocks for register in block.defined)
        checked = []
        for block in blocks:
            undefined = frozenset(
                position
                for position, register in block.needed
                if definitions[register] == (1 if register in block.defined else 0)
            )
            checked.append(self._block_without(block.text, True, undefined) if undefined else block)
        return checked

    def _read_records(self, line: str) -> list[PieceRecord]:
        """The record of a line that is for a debugger, once for each piece that it may mean."""
        try:
            record = record_in(line)
        except ValueError:
            raise InputError(f"This debug record cannot be read: {line.strip()!r}") from None
        if record is None:
            return []
        return [PieceRecord(piece, record) for piece in self._catalogue.pieces_meant_by(record)]

    def _read_instruction(self, text: InstructionText, is_machine_code: bool) -> InstructionFacts:
        """Work out the facts of an instruction."""
        instruction = text.own_text
        lines = text.text[: -len(instruction)].splitlines()
        if is_for_debugger(instruction):
            lines.append(instruction)
        records = tuple(record for line in lines for record in self._records_in(line))
        can_stop = is_code(instruction, is_machine_code=is_machine_code)
        location = attached_node(instruction) if can_stop else None
        site = None if location is None else self._catalogue.site_of(location)
        phi = numbered = None
        virtual_results: tuple[str, ...] = ()
        if is_machine_code:
            numbered = numbered_value(instruction)
            virtual_results = virtual_results_of(instruction)
        elif not can_stop and parsing.opcode_of(instruction) == "phi":
            incoming = {block: value for value, block in _INCOMING.findall(instruction)}
            phi = PhiValue(defined_by(instruction), incoming)
        return InstructionFacts(records, can_stop, site, phi, numbered, virtual_results)

    def _read_block(
        self, text: BlockText, is_machine_code: bool, emptied: frozenset[int] = frozenset()
    ) -> BlockFacts:
        """Work out the facts of a block. Records at the `emptied` positions lose their values."""
        block = BlockFacts(text, [], [CodeRun([], set())])
        last_site = None
        for position, instruction in enumerate(text.instructions):
            facts = self._instructions.get(instruction)
            if facts is None:
                facts = self._read_instruction(instruction, is_machine_code)
                self._instructions[instruction] = facts
            if is_machine_code and facts.is_code and facts.site is None:
                # The line table gives it the line of the instruction before it.
                facts = facts._replace(site=last_site)
            if position in emptied:
                facts = facts._replace(records=tuple(map(_without_value, facts.records)))
            block.instructions.append(facts)
            if is_machine_code:
                _add_virtual_registers(block, position, facts)
            for record in facts.records:
                _add_record(block, record)
            if facts.site is not None:
                last_site = facts.site
                block.runs[-1].sites.add(facts.site)
            if facts.phi:
                block.phis.append(facts.phi)
            if facts.numbered:
                block.numbered.append((facts.numbered, instruction))
        return block


def _without_value(piece_record: PieceRecord) -> PieceRecord:
    """A record that says that the same piece has no location."""
    return piece_record._replace(record=piece_record.record._replace(operands=()))


def _add_virtual_registers(block: BlockFacts, position: int, facts: InstructionFacts) -> None:
    """Note the virtual registers of the last instruction of a block that is being read."""
    block.defined.update(facts.virtual_results)
    for _, record in facts.records:
        for operand in record.operands:
            if operand not in block.defined and _VIRTUAL_REGISTER.fullmatch(operand):
                block.needed.append((position, operand))


def _add_record(block: BlockFacts, record: PieceRecord) -> None:
    """Add a record at the end of a block that is being read."""
    if record.record.kind is RecordKind.HOME:
        if record.record.operands:
            block.homes.append(record)
        return
    if block.runs[-1].sites:
        block.runs.append(CodeRun([], set()))
    block.runs[-1].records.append(record)
    block.records.append(record)
    block.pieces.add(record.piece)
