"""Runs a pipeline again, and makes sure that it takes the same course.

LLVM is deterministic, but a plugin need not be, and a profile or another file that a pass reads
may have changed.
"""

import contextlib
import functools
import json
from typing import Any

import numpy as np

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm
from passexplorer.engine.log import Log
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.engine.request import Request
from passexplorer.errors import RunError
from passexplorer.ir.locations import tidy_path
from passexplorer.ir.modules import ENTRY_COUNT
from passexplorer.running.execution import Execution, digests_of_files
from passexplorer.store.data import TraceData
from passexplorer.store.history import History
from passexplorer.store.replayer import START, Asked, Point, Remark, RemarkArgument
from passexplorer.store.rows import Rows, slices
from passexplorer.store.schema import (
    Cause,
    DeltaRow,
    Document,
    EndRow,
    Kind,
    RemarkArgumentRow,
    RemarkKind,
    RemarkRow,
)


def _another_course(difference: str) -> RunError:
    difference = in_words(difference)
    return RunError(
        f"Run again, the pipeline took another course than in this trace: {difference}. A pass is "
        "not deterministic, or a file that it reads has changed. The trace's own text, diffs and "
        "graphs are as they were recorded."
    )


def _check_steps(data: TraceData, signatures: Rows) -> None:
    count = min(len(data.steps), len(signatures))
    if len(unlike := np.flatnonzero(data.steps["signature"][:count] != signatures[:count])):
        step = data.step(number := int(unlike[0]))
        raise _another_course(f"step {number}, {step.name} on {step.where}, went otherwise")


def check_same_course(data: TraceData, again: TraceData) -> None:
    """Raise `RunError` unless a second recording has the steps and the changes of the first."""
    _check_steps(data, again.steps["signature"])
    if len(again.steps) < len(data.steps):
        raise _another_course(f"it ended after {len(again.steps):,} steps")
    ours, theirs = (
        each.deltas["fingerprint"][each.deltas["version"] <= data.last_version]
        for each in (data, again)
    )
    if not np.array_equal(ours, theirs):
        raise _another_course("the IR was different")


def answers_in(outcome: Outcome) -> list[Any]:
    """What a job found at each point where it stopped."""
    return [json.loads(text) for text in outcome.log.texts(Document.ANSWER)]


def remarks_in(log: Log) -> list[Remark]:
    """All that a job logged."""
    text, kinds = log.strings, [kind.name.lower() for kind in RemarkKind]
    rows, given = log[RemarkRow], log[RemarkArgumentRow]
    path = functools.cache(lambda file: tidy_path(text[file]))

    # A library has a hundred thousand, of which most are the same few words.
    @functools.cache
    def argument(key: int, value: int, file: int, line: int, column: int) -> RemarkArgument:
        return RemarkArgument(text[key], text[value], path(file), line, column)

    arguments = tuple(map(argument, *(given[each].tolist() for each in RemarkArgument._fields)))
    spans = slices(given["remark"].searchsorted(np.arange(len(rows)), side="right"))
    return [
        Remark(
            *(row.step, kinds[row.kind], text[row.function], row.line, text[row.message]),
            *(path(row.file), row.column, text[row.identifier]),
            *(row.hotness if row.has_hotness else None, arguments[span]),
        )
        for row, span in zip(map(RemarkRow._make, rows.tolist()), spans, strict=True)
    ]


class Replays:
    """Each method is one more run."""

    def __init__(self, run: Execution) -> None:
        self._run, self._data, self._limits = run, run.data, run.settings.limits
        self._history = History(run.data)

    def request(self) -> Request:
        """The run's own, if its plugins and the files that it names are still as they were."""
        if digests_of_files(self._run.plan) != self._run.file_digests:
            raise RunError(
                "A plugin has been rebuilt since this trace was made, or a file that a pass reads "
                "has changed. Run it again."
            )
        return self._run.request

    def _check_steps(self, outcome: Outcome) -> None:
        _check_steps(self._data, theirs := outcome.log[EndRow]["signature"])
        if outcome.failure == Cause.NOT_REACHED:
            raise _another_course(f"it ended after {len(theirs):,} steps")

    def _check_module(self, outcome: Outcome, stop: int, version: int) -> None:
        """The replay's globals at one of its stops must be those of a recorded version."""
        rows = outcome.log[DeltaRow]
        rows = np.sort(rows[rows["version"] == stop + 1], order="entity")
        recorded = self._history.globals(version)
        where = "in the input" if version == 1 else f"by step {self._data.step_that_made(version)}"
        if len(rows) != len(recorded):
            raise _another_course(f"{where}, the module had other globals")
        for own, (kind, fingerprint) in zip(
            recorded, rows[["kind", "fingerprint"]].tolist(), strict=True
        ):
            # Machine code is freed once it has been emitted.
            is_freed = own.kind == Kind.MACHINE != kind
            if own.fingerprint != fingerprint and not is_freed:
                raise _another_course(f"{where}, @{own.name} was different")

    def _checked(self, outcome: Outcome, purpose: str, points: list[Point]) -> Outcome:
        self._check_steps(outcome)
        outcome.value(f"Running the pipeline again, to {purpose},")
        for stop, point in enumerate(each for each in points if each != START):
            self._check_module(outcome, stop, self._version_at(point))
        return outcome

    def _version_at(self, point: Point) -> int:
        if point.is_after:
            return int(self._data.steps["version_after"][point.step])
        rows = np.concatenate([self._data.steps, self._data.unfinished])
        return int(rows["version_before"][rows["ordinal"] == point.step][0])

    def modules(self, points: list[Point]) -> list[str]:
        """The module at each of some points, which are in order and of one kind."""
        steps = [point.step for point in points]
        outcome = llvm.replay(self.request(), self._limits, steps, after=points[0].is_after)
        return self._checked(outcome, "print the module", points).log.texts(Document.MODULE)

    def saved_module(self, ordinal: int) -> bytes:
        """The module as a step begins, as bitcode from which the run could go on."""
        outcome = llvm.save(self.request(), self._limits, ordinal)
        return bytes(self._checked(outcome, "save the module", []).log.documents(Document.FILE)[-1])

    def facts(self, asked: list[Asked]) -> list[Any]:
        """See `Replayer.facts`. The points are of one kind."""
        points = [each.point or START for each in asked]
        _, functions, positions = map(list, zip(*asked, strict=True))
        where = [each.step for each in points], points[0].is_after, functions, positions
        outcome = llvm.facts(self.request(), self._limits, *where)
        return answers_in(self._checked(outcome, "analyse the function", points[-1:]))

    def alias(self, point: Point, function: int, a: str, b: str) -> str:
        """See `Replayer.alias`."""
        outcome = llvm.alias(self.request(), self._limits, *point, function, a, b)
        return str(answers_in(self._checked(outcome, "analyse the function", [point]))[0])

    def registers(self, step: int | None, function: str) -> Any:
        """See `Replayer.registers`."""
        outcome = llvm.registers(
            self.request(), self._limits, -1 if step is None else step, function
        )
        points = [] if step is None else [Point(step, is_after=True)]
        return answers_in(self._checked(outcome, "look at the registers", points))[0]

    def remarks(self, watcher: Watcher | None = None) -> list[Remark]:
        """Those of all the finished steps."""
        if not (count := len(self._data.steps)):
            return []

        def collect(*, hotness: bool) -> list[Remark]:
            outcome = llvm.remarks(self.request(), self._limits, count, hotness, watcher)
            end = [Point(count - 1, is_after=True)]
            return remarks_in(self._checked(outcome, "collect its remarks", end).log)

        # Hotness leaves block frequencies cached, on which a later pass may act.
        if ENTRY_COUNT in self._data.node_bytes.tobytes():
            with contextlib.suppress(RunError):
                return collect(hotness=True)
        return collect(hotness=False)
