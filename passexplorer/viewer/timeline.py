"""Answers the viewer's questions about the list of steps, its chart, and the selected step."""

import bisect
import contextlib
import functools
import math
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from passexplorer.analysis import inlining, tables
from passexplorer.analysis.dags.phases import PHASES
from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.main_function import main_function, outcome_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.step_effects import ALLOCATORS
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.sections import Differences
from passexplorer.errors import Error
from passexplorer.pipeline.registry import summary_of
from passexplorer.probes.inside.rewrites import is_inside_of_step
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import WHOLE_MODULE, StepData
from passexplorer.store.link_steps import first_link_step
from passexplorer.store.rows import Rows
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.probe_table import reasons_for
from passexplorer.viewer.protocol import (
    STEPS_PER_PAGE,
    Allocation,
    Listed,
    StepDetails,
    StepRange,
    StepRow,
)
from passexplorer.viewer.questions import question, slow_question
from passexplorer.viewer.remarks import remark_counts
from passexplorer.viewer.step_protocol import Fold, ListOutline

_CHART_POINTS = 300


class Timeline:
    """Answers the questions about a run's steps, as the list and the chart show them."""

    def __init__(self, run: RecordedRun, *, is_for_page: bool = False) -> None:
        self._run = run
        self._data = run.data
        self._is_for_page = is_for_page
        self._has_dags = has_dags(run.data)
        self._functions = run.cached(Functions)
        self._deltas = self._functions.deltas
        self._versions = defaultdict(list)
        for delta in self._deltas:
            self._versions[delta.name].append(delta.version)
        self.listed = functools.lru_cache(16)(self._listed)
        self._cached_changes = functools.lru_cache(16)(self._changes_to)
        self._cached_line_counts = functools.cache(self._line_counts)

    def _changing_any(self, names: Collection[str]) -> Rows:
        """For each step, whether it changed one of these globals."""
        steps = self._data.steps
        versions = sorted(version for name in names for version in self._versions.get(name, ()))
        before, after = (
            np.searchsorted(versions, steps[side], side="right")
            for side in ("version_before", "version_after")
        )
        has_changed: Rows = steps["changed"] & (after > before)
        return has_changed

    def _changes_to(self, function: str | None) -> Rows:
        """For each step, whether it changed what a question is about."""
        names = self._functions.among(function)
        return self._data.steps["changed"] if names is None else self._changing_any(names)

    def _listed(self, function: str | None, name: str | None, listed: Listed) -> Rows:
        """The numbers of the steps that pass the filters.

        A step that printed something, or was switched off, does not count as idle.
        """
        data, names = self._data, self._functions.among(function)
        notable = np.diff(data.steps["printed"].astype(np.int64), prepend=0) > 0
        notable &= not data.prints_at_every_step
        for number in (*data.steps_with_files, *data.switched_off):
            if number < len(notable):
                notable[number] = True
        if listed == "all":
            notable[:] = True
        if names is not None:
            notable &= tables.given_any(data, names)
        kept = self._cached_changes(function) | notable
        # If the remarks cannot be had, their own view says why.
        with contextlib.suppress(Error):
            if listed == "remarks":
                kept[[step for step, _ in remark_counts(self._run, function)]] = True
        if name is not None:
            name_numbers = [number for number, text in enumerate(data.strings) if text == name]
            kept &= np.isin(data.steps["name"], name_numbers)
        return kept.nonzero()[0]

    def first_step(self, function: str | None) -> int | None:
        """The step to start at: the first change to the code that the user came to see."""
        scope = function or self._functions.scope
        numbers = self.listed(scope, None, "changes")
        in_code = self._changing_any([function] if function else self._functions.shown_first)
        choices = numbers[in_code[numbers]], numbers, self.listed(scope, None, "all")
        return next((int(choice[0]) for choice in choices if len(choice)), None)

    def last_step(self, function: str | None) -> int | None:
        """The last step that ran on a function or, with None, on the user's code."""
        numbers = self.listed(function or self._functions.scope, None, "all")
        return int(numbers[-1]) if len(numbers) else None

    def step_about(self, function: str, number: int | None) -> int | None:
        """This step if it has to do with a function, or else that function's nearest change."""
        if number is None:
            return self.first_step(function)
        step = self._data.step(number)
        has_changed_others = step.changed and not step.functions
        if self._cached_changes(function)[number]:
            return number
        if number in self.listed(function, None, "all") and not has_changed_others:
            return number
        for listed in ("changes", "all"):
            numbers = self.listed(function, None, listed)
            if len(numbers):
                return int(numbers[min(int(numbers.searchsorted(number)), len(numbers) - 1)])
        return None

    @functools.cached_property
    def _main_function(self) -> str | None:
        """The function that the whole run is shown by, when the user has chosen none."""
        return main_function(self._run, self._functions.shown_first)

    def _allocation(self, function: str) -> Allocation | None:
        """The last step that allocated a function's registers, or None if none did."""
        data = self._data
        if not (data.generates_code or data.starts_from_mir):
            return None
        allocators = [number for number, text in enumerate(data.strings) if text in ALLOCATORS]
        is_wanted = np.isin(data.steps["name"], allocators) & tables.given_any(data, [function])
        if not is_wanted.any():
            return None
        step = data.step(int(is_wanted.nonzero()[0][-1]))
        return {"step": step.number, "version": self._version_of(function, step.after)}

    def _where(self, step: StepData) -> str:
        """What a step was given: its functions by their source names, the module, or a DAG."""
        if self._has_dags and step.unit not in step.functions:
            return step.unit
        labels = self._functions.labels
        return ", ".join(labels.get(name, name) for name in step.functions) or WHOLE_MODULE

    def _link_start(self, numbers: Rows) -> int | None:
        """How many of the listed steps come before the link, or None if the run has no link."""
        first = first_link_step(self._data)
        return None if first is None else int(numbers.searchsorted(first))

    def _folds(self, numbers: Rows) -> list[Fold]:
        """Each stretch of the listed steps that ran on one function, which the list can fold."""
        steps = self._data.steps[numbers]
        subjects = np.where(steps["function"], steps["function"], steps["unit"])
        if self._has_dags:
            subjects = steps["unit"]
        is_start = np.diff(subjects.astype(np.int64), prepend=-1) != 0
        link_start = self._link_start(numbers)
        if link_start is not None and link_start < len(numbers):
            is_start[link_start] = True
        starts = np.flatnonzero(is_start)
        lengths = np.diff(starts, append=len(numbers))
        folds = []
        for start, length in np.column_stack([starts, lengths])[lengths > 1].tolist():
            end = start + length - 1
            where = self._where(self._data.step(numbers[start]))
            fold = Fold(
                start,
                length,
                where,
                first=int(numbers[start]),
                last=int(numbers[end]),
                before=int(steps["instructions_before"][start]),
                after=int(steps["instructions_after"][end]),
            )
            folds.append(fold)
        return folds

    @question
    def outline(self, function: str | None, name: str | None, listed: Listed) -> ListOutline:
        """The length, pages and folds of the list of steps that these filters leave."""
        numbers = self.listed(function, name, listed)
        return {
            "length": len(numbers),
            "firsts": numbers[::STEPS_PER_PAGE].tolist(),
            "folds": self._folds(numbers),
            "idle": len(self.listed(function, name, "all")) - len(numbers),
            "linkStart": self._link_start(numbers),
        }

    def _row(self, step: StepData) -> StepRow:
        """The fields that the browser needs to draw one step in the list of steps."""
        where = self._where(step)
        if step.scope == "loop":
            where += f", loop {step.unit}"
        return {
            "number": step.number,
            "name": step.name,
            "scope": step.scope,
            "where": where,
            "seconds": None if math.isnan(step.seconds) else step.seconds,
            "changed": step.changed,
            "skipped": step.skipped,
        }

    def _page(self, function: str | None, name: str | None, listed: Listed, page: int) -> list[int]:
        """The numbers of the steps on one page of the list."""
        numbers: list[int] = self.listed(function, name, listed)[page * STEPS_PER_PAGE :][
            :STEPS_PER_PAGE
        ].tolist()
        return numbers

    @question
    def rows(
        self, function: str | None, name: str | None, listed: Listed, page: int
    ) -> list[StepRow]:
        """One page of the list of steps that these filters leave."""
        numbers = self._page(function, name, listed, page)
        return [self._row(self._data.step(number)) for number in numbers]

    def _line_counts(self, number: int, function: str | None) -> tuple[int, int]:
        """How many lines a step added and removed."""
        if not self._cached_changes(function)[number]:
            return 0, 0
        sides = ModuleState.before(self._run, number), ModuleState.after(self._run, number)
        if function is not None and not any(function in side.definitions for side in sides):
            return 0, 0
        change = changes_between(*sides, function)
        return len(change.tagged("+")), len(change.tagged("-"))

    @slow_question
    def counts(
        self, function: str | None, name: str | None, listed: Listed, page: int
    ) -> list[tuple[int, int]]:
        """How many lines each step of a page added and removed."""
        single_function = function if function in self._functions.labels else None
        numbers = self._page(function, name, listed, page)
        return [self._cached_line_counts(number, single_function) for number in numbers]

    def _best_of(self, names: Collection[str]) -> str | None:
        """The first of these functions that is the user's, or else the first."""
        return min(names, key=lambda name: name not in self._functions.mine, default=None)

    def _focus(self, first: StepData, last: StepData) -> str | None:
        """The function to show when the user has chosen none."""
        before, after = ModuleState(self._run, first.before), ModuleState(self._run, last.after)
        pairs = Differences(before, after, None).pairs
        touched = [
            state.name for old, new in pairs for state in (new, old) if state and state.is_defined
        ]
        if last.functions:
            given_and_touched = [name for name in last.functions if name in touched]
            return self._best_of(given_and_touched or touched or last.functions)
        return self._best_of(touched or after.definitions)

    def _version_of(self, function: str | None, version: int) -> int:
        """The earliest version in which a function is as it is in this one."""
        versions = self._versions.get(function or "", [])
        count = bisect.bisect_right(versions, version)
        return int(versions[count - 1]) if count else 1

    def _summary(self, step: StepData) -> str:
        """What the header says that a step does. For a single rewrite, that is its C++ function."""
        if self._has_dags and step.name in PHASES:
            return PHASES[step.name].summary
        return step.class_name if is_inside_of_step(self._data) else summary_of(step.name)

    def _reasons_at(self, number: int) -> dict[str, str]:
        """Why questions have no answer at a step, by question.

        An exported page holds the answers of no probe but the remarks, so the others' reasons,
        which are slow to work out for every step, are left out of it.
        """
        if not self._is_for_page:
            return reasons_for(self._run, number)
        reason = remarks_of.why_not(self._run, number)
        return {"remarks": reason} if reason else {}

    @question
    def moment(self, first: int | None, last: int | None, function: str | None) -> StepRange:
        """Describe the steps `first` to `last` for the viewer, with the function to show.

        The result has the module's and the function's versions before and after the range, and the
        last step's details. If `first` or `last` is None, it describes the whole run, from the
        input to the final module. If `function` is None, one is chosen.
        """
        step: StepDetails | None = None
        outcome, allocation = "", None
        if first is None or last is None:
            before, after = 1, self._data.final_version
            focus = function or self._main_function
            if focus is not None:
                outcome = in_words(" · ".join(outcome_of(self._run, focus)))
                allocation = self._allocation(focus)
        else:
            first_step, last_step = self._data.step(first), self._data.step(last)
            before, after = first_step.before, last_step.after
            focus = function or self._focus(first_step, last_step)
            is_on_users_code = not self._functions.mine.isdisjoint(last_step.functions)
            step = {
                **self._row(last_step),
                "summary": self._summary(last_step),
                "function": last_step.functions[0] if len(last_step.functions) == 1 else None,
                "mine": is_on_users_code or not last_step.functions,
                "optional": last_step.optional,
                "switchedOff": last in self._data.switched_off,
                "whyNot": self._reasons_at(last_step.number),
            }
        files = self._run.cached(SourceFiles)
        start = files.definition_of(focus or "")
        absence = inlining.absence(self._run, focus, after) if focus else None
        return {
            "first": first,
            "step": step,
            "before": before,
            "after": after,
            "focus": focus,
            # The graphs of the input and of the result have too little in common to be merged.
            "was": self._version_of(focus, before if step else after),
            "now": self._version_of(focus, after),
            "place": files.place_of(start.file, start.line) if start else 0,
            "absence": in_words(absence.text) if absence else "",
            "absentFrom": absence.step if absence else None,
            "outcome": outcome,
            "allocation": allocation,
        }

    @question
    def chart(
        self, function: str | None, name: str | None, listed: Listed
    ) -> list[tuple[int, int]]:
        """Steps spread along the list, each with the count of instructions after it."""
        names = self._functions.among(function)
        sizes: dict[int, int] = {}
        totals = np.zeros(self._data.last_version + 1, np.int64)
        for delta in self._deltas:
            if names is None or delta.name in names:
                totals[delta.version] += delta.instructions - sizes.get(delta.entity, 0)
                sizes[delta.entity] = delta.instructions
        totals = totals.cumsum()
        numbers = self.listed(function, name, listed)
        spread = np.linspace(0, len(numbers) - 1, min(len(numbers), _CHART_POINTS))
        chosen = numbers[spread.round().astype(int)]
        after = totals[self._data.steps["version_after"][chosen]]
        return [(-1, int(totals[1])), *zip(chosen.tolist(), after.tolist(), strict=True)]
