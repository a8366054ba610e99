"""Answers the viewer's `StepQuestions`. protocol.py says what each one asks."""

import bisect
import functools
from collections import defaultdict

import numpy as np

from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.sections import Differences
from passexplorer.engine import llvm
from passexplorer.pipeline.registry import summary_of
from passexplorer.store.data import StepData
from passexplorer.store.recording import Recording
from passexplorer.store.rows import Rows
from passexplorer.viewer.protocol import PAGE, Moment, Outline, StepDetails, StepRow

_CHART_POINTS = 300


class Timeline:
    """The steps, as the list and the chart show them."""

    def __init__(self, run: Recording) -> None:
        self._run, self._data = run, run.data
        self._deltas = run.history.between(0, run.data.last_version)
        self._versions = defaultdict(list)
        for delta in self._deltas:
            self._versions[delta.name].append(delta.version)
        names = list(dict.fromkeys(d.name for d in self._deltas if d.is_defined))
        # Each function that is ever defined, and its name as its source spells it.
        self.titles = dict(zip(names, llvm.demangle(names), strict=True))
        self.listed = functools.lru_cache(16)(self._listed)
        self._counts = functools.cache(self._count)

    def _changed(self, function: str | None) -> Rows:
        steps = self._data.steps
        if function is None:
            return steps["changed"]
        before, after = (
            np.searchsorted(self._versions[function], steps[side], side="right")
            for side in ("version_before", "version_after")
        )
        found: Rows = steps["changed"] & (after > before)
        return found

    def _numbers_of(self, text: str) -> list[int]:
        return [number for number, each in enumerate(self._data.strings) if each == text]

    def _given(self, function: str | None) -> Rows:
        """The steps that ran on a function, or on the whole module."""
        steps, members = self._data.steps, self._data.members
        if function is None:
            return np.ones(len(steps), bool)
        own = self._numbers_of(function)
        in_scc = np.isin(steps["ordinal"], members["ordinal"][np.isin(members["function"], own)])
        found: Rows = np.isin(steps["function"], own) | in_scc | (steps["unit"] == 0)
        return found

    def _listed(self, function: str | None, name: str | None, idle: bool) -> Rows:
        """The steps that pass the filters. One that printed, or was switched off, is not idle."""
        data = self._data
        notable = np.diff(data.steps["printed"].astype(np.int64), prepend=0) > 0
        notable &= not data.prints_at_every_step
        notable[[n for n in (*data.steps_with_files, *data.switched_off) if n < len(notable)]] = (
            True
        )
        kept = self._changed(function) | (self._given(function) & (notable | idle))
        if name is not None:
            kept &= np.isin(data.steps["name"], self._numbers_of(name))
        return kept.nonzero()[0]

    def outline(self, function: str | None, name: str | None, idle: bool) -> Outline:
        numbers = self.listed(function, name, idle)
        folded = len(self.listed(function, name, True)) - len(self.listed(function, name, False))
        return {"length": len(numbers), "firsts": numbers[::PAGE].tolist(), "idle": folded}

    def _row(self, step: StepData) -> StepRow:
        where = ", ".join(self.titles.get(name, name) for name in step.functions) or "module"
        return {
            "number": step.number,
            "name": step.name,
            "scope": step.scope,
            "where": f"{where}, loop {step.unit}" if step.scope == "loop" else where,
            "seconds": step.seconds,
            "changed": step.changed,
            "skipped": step.skipped,
        }

    def _page(self, function: str | None, name: str | None, idle: bool, page: int) -> list[int]:
        numbers: list[int] = self.listed(function, name, idle)[page * PAGE :][:PAGE].tolist()
        return numbers

    def rows(self, function: str | None, name: str | None, idle: bool, page: int) -> list[StepRow]:
        return [self._row(self._data.step(n)) for n in self._page(function, name, idle, page)]

    def _count(self, number: int, function: str | None) -> tuple[int, int]:
        if not self._changed(function)[number]:
            return 0, 0
        sides = ModuleState.before(self._run, number), ModuleState.after(self._run, number)
        if function is not None and not any(function in side.definitions for side in sides):
            return 0, 0
        change = changes_between(*sides, function)
        return len(change.tagged("+")), len(change.tagged("-"))

    def counts(
        self, function: str | None, name: str | None, idle: bool, page: int
    ) -> list[tuple[int, int]]:
        return [self._counts(n, function) for n in self._page(function, name, idle, page)]

    def _focus(self, first: StepData, last: StepData) -> str | None:
        """The function to show when the user has chosen none."""
        before, after = ModuleState(self._run, first.before), ModuleState(self._run, last.after)
        pairs = Differences(before, after, None).pairs
        touched = [s.name for pair in pairs for s in pair[::-1] if s and s.is_defined]
        likely = [*(name for name in last.functions if name in touched), *touched, *last.functions]
        return next(iter(likely or after.definitions), None)

    def _version_of(self, function: str | None, version: int) -> int:
        """The earliest version in which a function is as it is in this one."""
        versions = self._versions.get(function or "", [])
        count = bisect.bisect_right(versions, version)
        return int(versions[count - 1]) if count else 1

    def moment(self, first: int | None, last: int | None, function: str | None) -> Moment:
        step: StepDetails | None = None
        if first is None or last is None:
            before = after = self._data.final_version
            focus = function or next(iter(ModuleState(self._run, after).definitions), None)
        else:
            one, other = self._data.step(first), self._data.step(last)
            before, after = one.before, other.after
            focus = function or self._focus(one, other)
            step = {
                **self._row(other),
                "summary": summary_of(other.name),
                "optional": other.optional,
                "switchedOff": last in self._data.switched_off,
            }
        return {
            "first": first,
            "step": step,
            "before": before,
            "after": after,
            "focus": focus,
            "was": self._version_of(focus, before),
            "now": self._version_of(focus, after),
        }

    def chart(self, function: str | None) -> list[tuple[int, int]]:
        sizes: dict[int, int] = {}
        totals = np.zeros(self._data.last_version + 1, np.int64)
        for delta in self._deltas:
            if function in (None, delta.name):
                totals[delta.version] += delta.instructions - sizes.get(delta.entity, 0)
                sizes[delta.entity] = delta.instructions
        totals = totals.cumsum()
        numbers = self.listed(function, None, False)
        spread = np.linspace(0, len(numbers) - 1, min(len(numbers), _CHART_POINTS))
        chosen = numbers[spread.round().astype(int)]
        after = totals[self._data.steps["version_after"][chosen]]
        return [(-1, int(totals[1])), *zip(chosen.tolist(), after.tolist(), strict=True)]
