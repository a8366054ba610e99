"""Runs a pipeline again, and makes sure that it takes the same course.

LLVM is deterministic, but a plugin need not be, and a profile or another file that a pass reads
may have changed.
"""

import json
from typing import Any

import numpy as np

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import Request
from passexplorer.errors import RunError
from passexplorer.runners.native import Execution, NativeRunner, digests_of_files
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.data import TraceData
from passexplorer.store.history import History
from passexplorer.store.points import START, Point
from passexplorer.store.rows import Rows
from passexplorer.store.schema import (
    Cause,
    DeltaRow,
    Document,
    EndRow,
    Kind,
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


def _execute_again(run: RecordedRun) -> Execution:
    again = run.runner.record()
    assert isinstance(again, Execution)
    check_same_course(run.data, again.data)
    return again


def execution_of(run: RecordedRun) -> Execution:
    """The run as it was made in this process. One that came from elsewhere is made again, once."""
    run.runner.require(Need.SAME_RUN)
    return run if isinstance(run, Execution) else run.cached(_execute_again)


def _execute_no_passes(run: RecordedRun) -> Execution:
    return execute(run.runner.program, run.runner.settings.for_snapshot(""))


def analysis_context(run: RecordedRun) -> Execution:
    """A run with the settings under which to analyse or call the IR of another."""
    run.runner.require(Need.IR)
    if isinstance(run.runner, NativeRunner):
        return execution_of(run)
    return run.cached(_execute_no_passes)


class Replays:
    """Each method is one more run."""

    def __init__(self, recorded: RecordedRun) -> None:
        run = execution_of(recorded)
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

    def run_job(self, job: str, *arguments: object, purpose: str, stops: list[Point]) -> Outcome:
        """Run a native job on the same run, and check that LLVM takes the recorded course.

        `purpose` completes "Running the pipeline again, to". `stops` are the points at which the
        job logs the module's fingerprints.
        """
        outcome = llvm.run_job(
            job, self.request(), *arguments, limits=self._limits, doing="Running passes again"
        )
        return self._checked(outcome, purpose, stops)

    def modules(self, points: list[Point]) -> list[str]:
        """The module at each of some points, which are in order and of one kind."""
        steps, is_after = [point.step for point in points], points[0].is_after
        outcome = self.run_job("replay", steps, is_after, purpose="print the module", stops=points)
        return outcome.log.texts(Document.MODULE)

    def saved_module(self, ordinal: int) -> bytes:
        """The module as a step begins, as bitcode from which the run could go on."""
        outcome = self.run_job("save", ordinal, purpose="save the module", stops=[])
        return bytes(outcome.log.documents(Document.FILE)[-1])
