"""Reads a function's debug records at each step that matters to its variables."""

import enum
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.variables.blocks import BlockFacts, BlockReader, PieceRecord
from passexplorer.analysis.variables.catalogue import VariableCatalogue
from passexplorer.analysis.variables.instruction_numbers import (
    NO_NUMBERS,
    InstructionNumbers,
    numbers_with_locations,
)
from passexplorer.ir import parsing
from passexplorer.ir.debug_nodes import DebugNodes
from passexplorer.ir.listing import BlockText, Listing
from passexplorer.ir.names import NAME, defined_by
from passexplorer.store.recording import Recording
from passexplorer.store.rows import Rows

_PROPAGATOR, _REWRITER = "livedebugvalues", "virtregrewriter"
# It stands for the pass that writes DWARF, where that is not among the steps.
WRITING_DWARF = "(writing DWARF)"
_ARGUMENT_IN_MEMORY = re.compile(
    rf"(?:byval|inalloca|preallocated)\([^%]*(?:%{NAME}\)[^%]*)?(%{NAME})"
)
_COMPUTED_SIZE = re.compile(r", i\d+ %")
_BASE_ADDRESS = re.compile(rf"(?:ptr|\*) (%{NAME})")


class VariableMoment(NamedTuple):
    """A point of a run at which variables are looked at. `step` is None for the input."""

    version: int
    step: int | None
    name: str

    @property
    def order(self) -> tuple[int, int]:
        """A key that sorts moments as they happened."""
        return self.version, -1 if self.step is None else self.step


def may_reveal_earlier_loss(pass_name: str) -> bool:
    """Whether a pass works out where values really are, so that an earlier loss may show there."""
    return pass_name in (_PROPAGATOR, _REWRITER, WRITING_DWARF) or pass_name.endswith("asm-printer")


class RecordForm(enum.Enum):
    """What the records of a version mean."""

    # The function has no body.
    ABSENT = enum.auto()
    IR = enum.auto()
    # A record names a value, which LLVM will follow if it is copied or spilled.
    MACHINE = enum.auto()
    # The register allocator keeps the records to itself, so the last ones that were seen stand in.
    SET_ASIDE = enum.auto()
    # livedebugvalues has run, and a record names a register or a stack slot.
    PROPAGATED = enum.auto()


class FunctionStage(NamedTuple):
    """A function's records at one moment, with what its text does not show."""

    moment: VariableMoment
    form: RecordForm
    listing: Listing
    blocks: list[BlockFacts]
    # The records that hold throughout. In machine code, these are in the frame's table.
    homes: list[PieceRecord]
    numbers: InstructionNumbers

    def addresses_in_frame(self) -> frozenset[str]:
        """The values of the function's IR that are at a fixed place in its stack frame."""
        if self.form is not RecordForm.IR:
            return frozenset()
        return _addresses_in_frame(self.listing.header, self.listing.blocks[0])


def debug_nodes(run: Recording) -> DebugNodes:
    """The debug information of a whole run. Call it through `run.cached`."""
    return DebugNodes(run.history.metadata(run.data.last_version).get)


def listing_at(run: Recording, function: str, version: int) -> Listing:
    """A function's text at a version, even if it has been renamed. It is empty without a body."""
    states = run.history.states(reversed(run.history.entities_named(function)), version)
    state = next((state for state in states if state.is_defined), None)
    return run.history.listing(state) if state else Listing("", [])


def _string_numbers(run: Recording) -> dict[str, int]:
    """The number of each of a run's strings. Call it through `run.cached`."""
    return {text: number for number, text in enumerate(run.data.strings)}


def steps_on(run: Recording, function: str) -> Rows:
    """The numbers of the steps that were given just this function, or one of its loops."""
    name = run.cached(_string_numbers).get(function, -1)
    numbers: Rows = (run.data.steps["function"] == name).nonzero()[0]
    return numbers


def moments_of(run: Recording, function: str) -> list[VariableMoment]:
    """The input, and the end of each step that changed a function or propagated its records."""
    history, authors, data = run.history, run.cached(Authors), run.data
    lives = (history.life(entity)[0] for entity in history.entities_named(function))
    versions = {
        authors.end(state.version)
        for life in lives
        for state in life
        if state.version <= data.last_version
    }
    moments = {
        VariableMoment(version, authors.step(version), authors.name(version))
        for version in versions
    }
    numbers = steps_on(run, function)
    propagator = run.cached(_string_numbers).get(_PROPAGATOR, -1)
    for number in numbers[data.steps["name"][numbers] == propagator].tolist():
        step = data.step(number)
        if not step.skipped:
            moments.add(VariableMoment(step.after, number, step.name))
    return sorted(moments, key=lambda moment: moment.order)


@functools.lru_cache(8)
def _addresses_in_frame(header: str, entry: BlockText) -> frozenset[str]:
    """A function's arguments in memory and fixed allocas, and the addresses within those."""
    addresses = set(_ARGUMENT_IN_MEMORY.findall(header))
    for instruction in entry.instructions:
        text = instruction.own_text
        opcode = parsing.opcode_of(text)
        if opcode == "alloca" and not _COMPUTED_SIZE.search(text):
            addresses.add(defined_by(text))
        elif opcode in ("getelementptr", "bitcast"):
            base = _BASE_ADDRESS.search(text)
            if base and base[1] in addresses:
                addresses.add(defined_by(text))
    return frozenset(addresses)


class StageReader:
    """Reads the stages of one function, and numbers its variables as it goes."""

    def __init__(self, run: Recording, function: str) -> None:
        self._run, self._function = run, function
        self.catalogue = VariableCatalogue(run.cached(debug_nodes))
        self._blocks = BlockReader(self.catalogue)

    def stages(self, moments: list[VariableMoment]) -> Iterator[FunctionStage]:
        """Yield the stage at each moment. In machine code, each depends on those before it."""
        stage = None
        known_to_last: set[int] | None = None
        for moment in moments:
            listing = listing_at(self._run, self._function, moment.version)
            blocks = self._blocks.blocks_of(listing)
            if blocks and listing.is_machine_code:
                if known_to_last is None:
                    known_to_last = self._numbers_known_to_last(moments)
                stage = self._machine_stage(stage, moment, listing, blocks, known_to_last)
            else:
                form = RecordForm.IR if blocks else RecordForm.ABSENT
                homes = [home for block in blocks for home in block.homes]
                stage = FunctionStage(moment, form, listing, blocks, homes, NO_NUMBERS)
            yield stage

    def _numbers_known_to_last(self, moments: list[VariableMoment]) -> set[int]:
        """The numbers of the instructions whose values livedebugvalues will find."""
        for moment in moments:
            if moment.name == _PROPAGATOR:
                listing = listing_at(self._run, self._function, moment.version)
                return numbers_with_locations(self._blocks.blocks_of(listing))
        return set()

    def _machine_stage(
        self,
        earlier: FunctionStage | None,
        moment: VariableMoment,
        listing: Listing,
        blocks: list[BlockFacts],
        known_to_last: set[int],
    ) -> FunctionStage:
        """The stage of machine code that follows an earlier stage, if there is one."""
        properties = listing.header.partition("\n")[0]
        has_phis, is_allocated = "NoPHIs" not in properties, "NoVRegs" in properties
        numbers = (earlier.numbers if earlier else NO_NUMBERS).after(
            blocks, has_phis=has_phis, is_allocated=is_allocated, known_to_last=known_to_last
        )
        homes = earlier.homes if earlier else []
        if earlier and earlier.form is RecordForm.IR:
            homes = self._frame_table(earlier, blocks)
        form = RecordForm.MACHINE
        if moment.name == _PROPAGATOR or (earlier and earlier.form is RecordForm.PROPAGATED):
            form = RecordForm.PROPAGATED
        elif earlier and earlier.form is not RecordForm.IR:
            is_allocating = not has_phis and not is_allocated
            has_records = any(block.records for block in blocks)
            if is_allocating and not has_records and any(old.records for old in earlier.blocks):
                form, blocks = RecordForm.SET_ASIDE, earlier.blocks
        return FunctionStage(moment, form, listing, blocks, homes, numbers)

    def _frame_table(self, last_ir: FunctionStage, selected: list[BlockFacts]) -> list[PieceRecord]:
        """The variables that instruction selection put in the frame's table, which is not printed.

        They are those that were in the stack frame, and for which it made no DBG_ instruction.
        """
        described = {piece for block in selected for piece in block.pieces}
        addresses = last_ir.addresses_in_frame()
        return [
            home
            for home in last_ir.homes
            if home.record.operands[0] in addresses
            and described.isdisjoint(self.catalogue.overlapping[home.piece])
        ]
