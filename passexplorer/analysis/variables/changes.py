"""Logs, for each variable of a function, how its lines change from one moment to the next."""

from collections import defaultdict
from typing import NamedTuple

from passexplorer.analysis.variables.catalogue import bits_in
from passexplorer.analysis.variables.coverage import (
    NO_COVERAGE,
    LineCoverage,
    assigned_on_lines,
    coverage_of,
)
from passexplorer.analysis.variables.emitted import emitted_coverage
from passexplorer.analysis.variables.stages import (
    WRITING_DWARF,
    FunctionStage,
    RecordForm,
    StageReader,
    VariableMoment,
    moments_of,
    steps_on,
)
from passexplorer.ir.debug_records import ALL_BYTES
from passexplorer.store.recording import Recording
from passexplorer.support.garbage import fewer_collections
from passexplorer.tasks.progress import tick


class VariableChange(NamedTuple):
    """What one moment changed for one variable."""

    moment: VariableMoment
    # For each line that changed, the bytes that can now be read there; None if it has no code left.
    lines: dict[int, int | None]
    # If the variable has left memory: for those lines, the bytes that have been given a value by
    # then. Only these count as lost, since the others held nothing.
    assigned: dict[int, int]


class ChangeLog:
    """The changes to one function's variables, at some moments."""

    def __init__(self, run: Recording, function: str, moments: list[VariableMoment]) -> None:
        reader = StageReader(run, function)
        self.function, self.catalogue = function, reader.catalogue
        self.stages: list[FunctionStage] = []
        # By the variable's number, in order.
        self.changes: defaultdict[int, list[VariableChange]] = defaultdict(list)
        # The moment at which the DWARF was read, if it was.
        self.emission: VariableMoment | None = None
        self._coverage = NO_COVERAGE
        for stage in reader.stages(moments):
            tick()
            self.stages.append(stage)
            self._add(stage.moment, coverage_of(self.catalogue, stage, self._coverage), stage)

    def add_emission(self, run: Recording) -> None:
        """Add the changes that writing the DWARF makes, if the run's assembly has that."""
        if not self.stages or self.stages[-1].form in (RecordForm.ABSENT, RecordForm.IR):
            return
        coverage = emitted_coverage(run, self.function, self.catalogue, self._coverage)
        if coverage is None:
            return
        last = self.stages[-1].moment
        moment = last._replace(name=WRITING_DWARF)
        for number in steps_on(run, self.function)[-4:].tolist():
            step = run.data.step(number)
            if step.name.endswith("asm-printer"):
                moment = VariableMoment(max(step.after, last.version), number, step.name)
        self.emission = moment
        self._add(moment, coverage, None)

    def _add(
        self, moment: VariableMoment, coverage: LineCoverage, stage: FunctionStage | None
    ) -> None:
        """Log how the coverage at a moment differs from the one before."""
        catalogue, earlier = self.catalogue, self._coverage
        pieces = catalogue.pieces
        left_memory: set[int] = set()
        assigned = {}
        if stage and stage.blocks and earlier.in_memory & ~coverage.in_memory:
            moved = bits_in(earlier.in_memory & ~coverage.in_memory)
            left_memory = {pieces[piece].variable for piece in moved}
            assigned = assigned_on_lines(catalogue, stage)
        changes: dict[int, VariableChange] = {}
        if coverage == earlier:
            return
        for place in coverage.in_scope.keys() | earlier.in_scope.keys():
            in_scope, readable = coverage.in_scope.get(place, 0), coverage.readable.get(place, 0)
            different = in_scope ^ earlier.in_scope.get(place, 0)
            different |= readable ^ earlier.readable.get(place, 0)
            for piece in bits_in(different):
                variable = pieces[piece].variable
                if variable not in changes:
                    changes[variable] = VariableChange(moment, {}, {})
                change, line = changes[variable], place[1]
                if not in_scope >> variable & 1:
                    change.lines[line] = None
                elif readable >> variable & 1:
                    change.lines[line] = ALL_BYTES
                else:
                    change.lines[line] = catalogue.bytes_in(readable, variable)
                if variable in left_memory:
                    change.assigned[line] = catalogue.bytes_in(assigned.get(place, 0), variable)
        for variable, change in changes.items():
            self.changes[variable].append(change)
        self._coverage = coverage


def whole_log(run: Recording, function: str) -> ChangeLog:
    """The log of a function through the whole run. Call it through `run.cached`."""
    with fewer_collections():
        log = ChangeLog(run, function, moments_of(run, function))
        log.add_emission(run)
    return log
