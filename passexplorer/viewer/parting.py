"""Answers the questions of the view "Where they part".

Each is about the shown `function`, and an `other` function in the run that `where` names. With None
for `other`, that is the same function in the earlier run.
"""

import functools

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.diffs.diff import Changes
from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.diffs.parting.listing import unshared_annotations
from passexplorer.diffs.parting.runs import RunParting
from passexplorer.diffs.parting.summary import (
    PartingSummary,
    SideNames,
    note_on_annotations,
    pass_at,
)
from passexplorer.diffs.parting.verdicts import verdicts_of_points
from passexplorer.diffs.results import section_of_pairing
from passexplorer.errors import InputError
from passexplorer.probes.stages.cause import StageTrials
from passexplorer.probes.stages.parting_remarks import remarks_where_parting
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.diffs import diff_of
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import linked
from passexplorer.viewer.parting_protocol import (
    DifferenceRow,
    OtherRun,
    PartingPoint,
    PartingRemark,
    PartingReport,
)
from passexplorer.viewer.protocol import SectionedDiff
from passexplorer.viewer.questions import slow_question


def _stage_trials(comparison: RunComparison) -> StageTrials:
    return StageTrials(comparison.earlier, comparison.later)


def _points(parting: FunctionParting) -> list[PartingPoint]:
    """Return each point at which two functions are compared, as the view needs it."""
    points = []
    for index, verdict in enumerate(verdicts_of_points(parting)):
        point = parting.points[index]
        step = point.steps[1]
        is_own_step = step is not None
        if step is None and point.reached[1] >= 0:
            step = point.reached[1]
        points.append(PartingPoint(step, is_own_step, pass_at(parting, index), verdict))
    return points


def _difference_rows(parting: FunctionParting) -> list[DifferenceRow]:
    return [
        DifferenceRow(
            difference.start,
            difference.kind,
            difference.fate,
            None if difference.end is None else pass_at(parting, difference.end),
            difference.size,
            "".join(difference.lines[0][:1]),
            "".join(difference.lines[1][:1]),
        )
        for difference in parting.differences
    ]


class PartingAnswers:
    """Compares a run's functions with each other, or with those of any earlier run."""

    def __init__(self, run: RecordedRun, comparison: RunComparison | None) -> None:
        self._run = run
        self._comparison_if_any = comparison

    @property
    def _comparison(self) -> RunComparison:
        if self._comparison_if_any is None:
            raise InputError("There is no earlier run to compare this one with.")
        return self._comparison_if_any

    @functools.cached_property
    def _within_run(self) -> RunParting:
        return RunParting(self._run, self._run)

    def _runs(self, where: OtherRun) -> RunParting:
        return self._within_run if where == "same" else self._comparison.alignment.parting

    def _parting(self, function: str, where: OtherRun, other: str | None) -> FunctionParting:
        runs = self._runs(where)
        if other is None:
            return runs.function(runs.symbols_for(function))
        return runs.function(runs.twin_symbols((other, function)))

    def _names(self, parting: FunctionParting) -> SideNames:
        """What to call the other side, and the shown one."""
        if not parting.readers.are_twins:
            return self._comparison.earlier_name, "this run"
        old, new = (
            run.cached(Functions).labels.get(symbol, symbol)
            for run, symbol in zip(parting.runs, parting.symbols, strict=True)
        )
        return old, new

    @slow_question
    def parting(self, function: str, where: OtherRun, other: str | None) -> PartingReport:
        """Where the functions part, and each difference between them."""
        parting = self._parting(function, where, other)
        names = self._names(parting)
        summary = PartingSummary(self._runs(where), parting, names)
        first = parting.first_lasting
        return {
            "headline": summary.headline(),
            "details": summary.details(),
            "names": names,
            "points": _points(parting),
            "firstPoint": first.start if first else len(parting.points) - 1,
            "differences": _difference_rows(parting),
        }

    @slow_question
    def parting_diff(
        self, function: str, where: OtherRun, other: str | None, point: int
    ) -> SectionedDiff:
        """The real differences between the functions at one of their points."""
        parting = self._parting(function, where, other)
        pairing = parting.pairing_at(point)
        section = section_of_pairing(pairing, parting.readers, parting.points[point].states)
        files = self._run.cached(SourceFiles)
        sections = [section] if section.rows else []
        changes = Changes(sections, is_all_hidden=False)
        labels = self._run.cached(Functions).labels
        diff = diff_of(changes, sections, lambda line: linked(files, line), labels)
        if not parting.readers.is_one_llvm:
            diff["note"] = note_on_annotations(unshared_annotations(pairing), self._names(parting))
        return diff

    @slow_question
    def parting_remarks(
        self, function: str, where: OtherRun, other: str | None
    ) -> list[PartingRemark]:
        """Both functions' remarks from the steps that make lasting differences."""
        parting = self._parting(function, where, other)
        other_run = self._run if where == "same" else self._comparison.earlier
        names = self._names(parting)
        return [
            PartingRemark(point, names[side], remark.kind, remark.message)
            for point, side, remark in remarks_where_parting((other_run, self._run), parting)
        ]

    @slow_question
    def parting_cause(self, function: str) -> str:
        """Which stage makes a function differ from the earlier run's. This runs a compiler."""
        parting = self._parting(function, "earlier", None)
        trials = self._comparison.cached(_stage_trials)
        return trials.cause_for(parting, self._names(parting)).reason
