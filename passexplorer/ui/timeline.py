"""What the viewer asks about the steps of a trace. static/types.js gives the answers' shapes."""

import functools
from collections import defaultdict
from typing import Any

import numpy as np
import numpy.typing as npt

from passexplorer.engine import llvm
from passexplorer.pipeline.registry import summary_of
from passexplorer.trace.changes import Differences
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

Json = dict[str, Any]
Numbers = npt.NDArray[np.int64]
PAGE = 40
_CHART_POINTS = 300


class Timeline:
    """The steps, as the list and the chart show them. A `function` of None means all of them."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._run = run = trace._recording
        self._deltas = [d for d in run.history.of_globals if d.version <= run.last_version]
        self._versions = defaultdict(list)
        for delta in self._deltas:
            self._versions[delta.name].append(delta.version)
        names = list(dict.fromkeys(d.name for d in self._deltas if d.is_defined))
        self.titles = dict(zip(names, llvm.demangle(names), strict=True))
        self.listed = functools.lru_cache(16)(self._listed)
        self._counts = functools.cache(self._count)

    def _changed(self, function: str | None) -> npt.NDArray[np.bool_]:
        changed: npt.NDArray[np.bool_] = self._run.ends["changed"] != 0
        if function is None:
            return changed
        before, after = (
            np.searchsorted(self._versions[function], rows["version"], side="right")
            for rows in (self._run.begins, self._run.ends)
        )
        return changed & (after > before)

    def _given(self, function: str | None) -> npt.NDArray[np.bool_]:
        """The steps that ran on a function, or on the whole module."""
        run, units = self._run, self._run.begins["unit"]
        if function is None:
            return np.ones(len(units), bool)
        own = [n for n, text in enumerate(run.strings) if text == function]
        sccs = [n for n, text in enumerate(run.strings) if function in text.split(", ")]
        in_scc = (run.begins["function"] == 0) & np.isin(units, [0, *sccs])
        given: npt.NDArray[np.bool_] = np.isin(run.begins["function"], own) | in_scc
        return given

    def _listed(self, function: str | None, name: str | None, idle: bool) -> Numbers:
        """The steps that pass the filters. One that printed, or was switched off, is not idle."""
        run = self._run
        notable = np.diff(run.ends["printed"], prepend=0) > 0
        notable &= not run.plan.debug_logging
        notable[[n for n in (*run.files, *run.plan.skip) if n < len(notable)]] = True
        kept = self._changed(function) | (self._given(function) & (notable | idle))
        if name is not None:
            kept &= np.isin(
                run.begins["name"], [n for n, each in enumerate(run.names) if each == name]
            )
        return kept.nonzero()[0]

    def outline(self, function: str | None, name: str | None, idle: bool) -> Json:
        """How long the list is, and the step with which each page starts."""
        numbers = self.listed(function, name, idle)
        folded = len(self.listed(function, name, True)) - len(self.listed(function, name, False))
        return {"length": len(numbers), "firsts": numbers[::PAGE].tolist(), "idle": folded}

    def _where(self, step: Step) -> str:
        functions = ", ".join(self.titles.get(f, f) for f in self._run.functions_of(step.number))
        return f"{functions}, loop {step.unit}" if step.scope == "loop" else functions or "module"

    def _row(self, step: Step) -> Json:
        return {
            "number": step.number,
            "name": step.name,
            "scope": step.scope,
            "where": self._where(step),
            "seconds": step.seconds,
            "changed": step.changed,
            "skipped": step.skipped,
        }

    def _page(self, function: str | None, name: str | None, idle: bool, page: int) -> list[int]:
        numbers: list[int] = self.listed(function, name, idle)[page * PAGE :][:PAGE].tolist()
        return numbers

    def rows(self, function: str | None, name: str | None, idle: bool, page: int) -> list[Json]:
        """One page of the list."""
        return [self._row(self._trace[n]) for n in self._page(function, name, idle, page)]

    def _count(self, number: int, function: str | None) -> list[int]:
        step = self._trace[number]
        if not step.changed or not self._changed(function)[number]:
            return [0, 0]
        sides = (step.before, step.after)
        if function is not None and not any(function in side._definitions for side in sides):
            return [0, 0]
        change = step.diff(function)
        return [len(change.added), len(change.removed)]

    def counts(self, function: str | None, name: str | None, idle: bool, page: int) -> list[Any]:
        """The lines that each step of a page added and removed. They take a diff each."""
        return [self._counts(n, function) for n in self._page(function, name, idle, page)]

    def _focus(self, first: Step, last: Step) -> str | None:
        """The function to show when the user has chosen none."""
        pairs = Differences(first.before, last.after, None).pairs
        touched = [s.name for pair in pairs for s in pair[::-1] if s and s.is_defined]
        own = self._run.functions_of(last.number)
        likely = [*(name for name in own if name in touched), *touched, *own]
        return next(iter(likely or last.after.functions), None)

    def version_of(self, function: str | None, version: int) -> int:
        """The earliest version in which a function is as it is in this one."""
        versions = self._versions.get(function or "", [])
        count = int(np.searchsorted(versions, version, side="right"))
        return int(versions[count - 1]) if count else 1

    def moment(self, first: int | None, last: int | None, function: str | None) -> Json:
        """What the views need to know of a step, or of a range. With no step, of the end."""
        if first is None or last is None:
            before = after = self._run.final_version
            focus, step = function or next(iter(self._trace.final.functions), None), None
        else:
            one, other = self._trace[first], self._trace[last]
            before, after = one.before._version, other.after._version
            focus = function or self._focus(one, other)
            step = self._row(other) | {
                "summary": summary_of(other.name),
                "optional": bool(self._run.ends["optional"][last]),
                "switchedOff": last in self._run.plan.skip,
            }
        return {
            "first": first,
            "step": step,
            "before": before,
            "after": after,
            "focus": focus,
            "was": self.version_of(focus, before),
            "now": self.version_of(focus, after),
        }

    def chart(self, function: str | None) -> list[list[int]]:
        """Steps spread along the changes, each with the count of instructions after it."""
        sizes: dict[int, int] = {}
        totals = np.zeros(self._run.last_version + 1, np.int64)
        for delta in self._deltas:
            if function in (None, delta.name):
                totals[delta.version] += delta.instructions - sizes.get(delta.entity, 0)
                sizes[delta.entity] = delta.instructions
        totals = totals.cumsum()
        numbers = self.listed(function, None, False)
        spread = np.linspace(0, len(numbers) - 1, min(len(numbers), _CHART_POINTS))
        chosen = numbers[spread.round().astype(int)]
        after = totals[self._run.ends["version"][chosen]]
        return [[-1, int(totals[1])], *np.column_stack([chosen, after]).tolist()]
