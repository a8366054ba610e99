"""On which source lines each variable can be read, at one stage of a function."""

from collections import defaultdict
from typing import NamedTuple

from passexplorer.analysis.variables.catalogue import VariableCatalogue
from passexplorer.analysis.variables.flow import (
    SOME_VALUE,
    LocationFlow,
    RecordedValue,
    located_after_propagation,
)
from passexplorer.analysis.variables.instruction_numbers import numbers_in
from passexplorer.analysis.variables.stages import FunctionStage, RecordForm
from passexplorer.ir.debug_records import DebugRecord

# The number of a copy of a function, and one of that function's lines.
CopyLine = tuple[int, int]


class LineCoverage(NamedTuple):
    """Sets of pieces of variables, for each line that has code."""

    in_scope: dict[CopyLine, int]
    # Those that have a location at one or more of the line's instructions.
    readable: dict[CopyLine, int]
    # Those that are in memory throughout, even before the program has given them a value.
    in_memory: int


NO_COVERAGE = LineCoverage({}, {}, 0)


def _by_line(
    catalogue: VariableCatalogue, located_at: dict[int, int], in_memory: int
) -> LineCoverage:
    """Gather what is known of sites by line. Inlined code counts for the line of its call too."""
    sites = catalogue.sites
    for number in list(located_at):
        caller = sites[number].caller
        while caller is not None and caller not in located_at:
            located_at[caller] = 0
            caller = sites[caller].caller
    in_scope: defaultdict[CopyLine, int] = defaultdict(int)
    readable: defaultdict[CopyLine, int] = defaultdict(int)
    for number in sorted(located_at, reverse=True):
        site, located = sites[number], located_at[number]
        if site.caller is not None:
            located_at[site.caller] |= located
        if visible := catalogue.visible_at(site):
            in_scope[site.copy, site.line] |= visible
            readable[site.copy, site.line] |= (located | in_memory) & visible
    return LineCoverage(dict(in_scope), dict(readable), in_memory)


def _value_in_ir(record: DebugRecord) -> RecordedValue:
    """The value that a record of IR gives to its piece."""
    return (record.operands, record.expression) if record.operands else None


def coverage_of(
    catalogue: VariableCatalogue, stage: FunctionStage, earlier: LineCoverage
) -> LineCoverage:
    """The coverage of a stage, given that of the stage before it."""
    if stage.form is RecordForm.ABSENT:
        return NO_COVERAGE
    in_memory = sum({1 << piece for piece, _ in stage.homes})
    if stage.form is RecordForm.IR:
        flow = LocationFlow(catalogue, stage.blocks, _value_in_ir)
        return _by_line(catalogue, flow.located_at_sites(), in_memory)
    if stage.form is RecordForm.PROPAGATED:
        return _by_line(catalogue, located_after_propagation(catalogue, stage.blocks), in_memory)
    gone = stage.numbers.gone

    def value_in_machine_code(record: DebugRecord) -> RecordedValue:
        """Some value, unless the record has none, or refers to an instruction that is gone."""
        if not record.operands or (gone and not gone.isdisjoint(numbers_in(record))):
            return None
        return SOME_VALUE

    flow = LocationFlow(catalogue, stage.blocks, value_in_machine_code)
    coverage = _by_line(catalogue, flow.located_at_sites(), in_memory)
    # Only livedebugvalues settles whether paths agree. So far they have been assumed to, which
    # must not bring back what is known to be lost.
    for line, was_in_scope in earlier.in_scope.items():
        if line in coverage.readable:
            coverage.readable[line] &= earlier.readable[line] | ~was_in_scope | in_memory
    return coverage


def assigned_on_lines(catalogue: VariableCatalogue, stage: FunctionStage) -> dict[CopyLine, int]:
    """For each line, the pieces that have had a record on every path to some of its code."""
    flow = LocationFlow(catalogue, stage.blocks, lambda _: SOME_VALUE)
    return _by_line(catalogue, flow.located_at_sites(), 0).readable
