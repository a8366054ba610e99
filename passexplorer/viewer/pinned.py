"""Answers the viewer's questions about how a run differs from the one that is pinned."""

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import readable
from passexplorer.diffs.alignment import alignment_with
from passexplorer.diffs.diff import changes_between
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.store.data import WHOLE_MODULE
from passexplorer.viewer.diffs import diff_of
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import unlinked
from passexplorer.viewer.protocol import MINE, AlignedSteps, SectionedDiff, StepPair
from passexplorer.viewer.questions import question, slow_question


class PinnedComparison:
    """Compares the run that is shown with one that the user has pinned."""

    def __init__(self, run: RecordedRun, pinned: RecordedRun) -> None:
        self._run, self._pinned = run, pinned

    @slow_question
    def aligned(self, function: str | None) -> AlignedSteps:
        """The steps of both runs in pairs, without those in which neither changed the IR."""
        alignment = self._run.cached(alignment_with, self._pinned)
        runs = (self._pinned, self._run)
        names = {name for run in runs for name in run.cached(Functions).among(function) or ()}
        rows: list[StepPair] = []
        first_difference = -1
        versions = [1, 1]
        for pair, effect in zip(alignment.pairs, alignment.effects, strict=True):
            if effect == "neither":
                continue
            for side, number in enumerate(pair):
                if number is not None:
                    step = runs[side].data.step(number)
                    versions[side] = step.after
            is_wanted = function is None or not step.functions or names.intersection(step.functions)
            if pair == alignment.first_difference and (is_wanted or function == MINE):
                first_difference = len(rows)
            elif not is_wanted:
                continue
            where = ", ".join(step.functions) or WHOLE_MODULE
            ends = versions[0], versions[1]
            rows.append(StepPair(*pair, step.name, where, effect, alignment.growths(pair), ends))
        labels = readable(*(row.where for row in rows))
        return {
            "summary": alignment.account,
            "rows": [row._replace(where=label) for row, label in zip(rows, labels, strict=True)],
            "first": first_difference,
        }

    def _diff(self, a: ModuleOfRun, b: ModuleOfRun, function: str | None) -> SectionedDiff:
        """The diff between two modules, of either run, with the user's functions first."""
        if function is not None and function not in a.definitions | b.definitions:
            return {"sections": [], "note": ""}
        change = changes_between(a, b, function)
        functions = self._run.cached(Functions)
        ordered = sorted(change.sections, key=lambda section: functions.is_library(*section.states))
        labels = self._pinned.cached(Functions).labels | functions.labels
        return diff_of(change, ordered, lambda line: unlinked(line.text), labels)

    @question
    def pinned_diff(self, number: int, function: str | None) -> SectionedDiff:
        """What a step of the pinned run changed."""
        run = self._pinned
        return self._diff(ModuleState.before(run, number), ModuleState.after(run, number), function)

    @slow_question
    def between_runs(self, pinned: int, shown: int, function: str | None) -> SectionedDiff:
        """The diff from a version of the pinned run to a version of this one."""
        return self._diff(
            ModuleState(self._pinned, pinned), ModuleState(self._run, shown), function
        )
