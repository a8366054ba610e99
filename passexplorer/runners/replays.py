"""Runs a pipeline again, and makes sure that it takes the same course.

LLVM is deterministic, but a plugin need not be, and a profile or another file that a pass reads
may have changed.
"""

import abc
import json
from typing import Any

import numpy as np

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, RunError
from passexplorer.runners.native import Execution, digests_of_files
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.saved import SavedRunner
from passexplorer.store.data import TraceData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.history import GlobalState, History
from passexplorer.store.points import START, Point
from passexplorer.store.rows import Rows
from passexplorer.store.schema import Cause, DeltaRow, Document, EndRow, Kind
from passexplorer.toolchains.installed import LLVM_MAJOR


def _divergence_error(difference: str) -> RunError:
    """The error for a replay that did not do what the trace recorded."""
    return RunError(
        "Run again, the pipeline took another course than in this trace: "
        f"{in_words(difference)}. A pass is not deterministic, or a file that it reads has "
        "changed. The trace's own text, diffs and graphs are as they were recorded."
    )


def _check_signatures(data: TraceData, signatures: Rows, first_step: int = 0) -> None:
    """Raise `RunError` unless the steps from `first_step` on begin with these signatures."""
    recorded = data.steps["signature"][first_step:]
    count = min(len(recorded), len(signatures))
    differing = np.flatnonzero(recorded[:count] != signatures[:count])
    if len(differing):
        step = data.step(first_step + int(differing[0]))
        raise _divergence_error(f"step {step.number}, {step.name} on {step.where}, went otherwise")


def check_same_course(data: TraceData, again: TraceData) -> None:
    """Raise `RunError` unless a second recording has the steps and the changes of the first."""
    _check_signatures(data, again.steps["signature"])
    if len(again.steps) < len(data.steps):
        raise _divergence_error(f"it ended after {len(again.steps):,} steps")

    def fingerprints(recording: TraceData) -> Rows:
        return recording.deltas["fingerprint"][recording.deltas["version"] <= data.last_version]

    if not np.array_equal(fingerprints(data), fingerprints(again)):
        raise _divergence_error("the IR was different")


def answers_in(outcome: Outcome) -> list[Any]:
    """What a job found at each point where it stopped."""
    return [json.loads(text) for text in outcome.log.texts(Document.ANSWER)]


def _execute_again(run: RecordedRun) -> Execution:
    """Record the run a second time, and raise `RunError` if it takes another course."""
    again = run.runner.record()
    assert isinstance(again, Execution)
    check_same_course(run.data, again.data)
    return again


def execution_of(run: RecordedRun) -> Execution:
    """The run as it was made in this process. One that came from elsewhere is made again, once."""
    run.runner.require(Need.SAME_RUN)
    return run if isinstance(run, Execution) else run.cached(_execute_again)


class CheckedJobs(abc.ABC):
    """Runs native jobs that repeat a run from `first_step` on, and holds each against the run."""

    def __init__(self, data: TraceData, limits: Limits, first_step: int = 0) -> None:
        self._data, self._history, self._limits = data, History(data), limits
        # A job counts its steps from this one. No earlier step is still running there.
        self.first_step = first_step

    @abc.abstractmethod
    def request(self) -> Request:
        """What to ask of a job, for it to take the recorded course."""

    def _may_differ(self, recorded: GlobalState, kind_now: int) -> bool:
        """Whether a global may read otherwise in a job that has taken the recorded course."""
        # Machine code is freed once it has been emitted.
        return recorded.kind == Kind.MACHINE and kind_now != Kind.MACHINE

    def _check_module(self, outcome: Outcome, stop: int, version: int) -> None:
        """Raise `RunError` unless the globals at one of a job's stops are those of a version."""
        rows = outcome.log[DeltaRow]
        rows = np.sort(rows[rows["version"] == stop + 1], order="entity")
        recorded = self._history.globals(version)
        where = "in the input" if version == 1 else f"by step {self._data.step_that_made(version)}"
        if len(rows) != len(recorded):
            raise _divergence_error(f"{where}, the module had other globals")
        replayed = rows[["kind", "fingerprint"]].tolist()
        for state, (kind, fingerprint) in zip(recorded, replayed, strict=True):
            if state.fingerprint != fingerprint and not self._may_differ(state, kind):
                raise _divergence_error(f"{where}, @{state.name} was different")

    def _version_at(self, point: Point) -> int:
        """The number of the module's recorded version at the start or the end of a step."""
        if point.is_after:
            return int(self._data.steps["version_after"][point.step])
        rows = np.concatenate([self._data.steps, self._data.unfinished])
        return int(rows["version_before"][rows["ordinal"] == point.step][0])

    def run_job(self, job: str, *arguments: object, purpose: str, stops: list[Point]) -> Outcome:
        """Run a native job on the same run, and check that LLVM takes the recorded course.

        `purpose` completes "Running the pipeline again, to". `stops` are the points of the
        recording at which the job logs the module's fingerprints.
        """
        outcome = llvm.run_job(
            job, self.request(), *arguments, limits=self._limits, doing="Running passes again"
        )
        signatures = outcome.log[EndRow]["signature"]
        _check_signatures(self._data, signatures, self.first_step)
        if outcome.failure == Cause.NOT_REACHED:
            raise _divergence_error(f"it ended after {self.first_step + len(signatures):,} steps")
        outcome.value(f"Running the pipeline again, to {purpose},")
        # No pass can have changed a job's input, so it logs no fingerprints there.
        job_start = START._replace(step=self.first_step)
        for index, point in enumerate(point for point in stops if point != job_start):
            self._check_module(outcome, index, self._version_at(point))
        return outcome

    def modules(self, points: list[Point]) -> list[str]:
        """The module at each of some points, which are in order, and all starts or all ends."""
        steps = [point.step - self.first_step for point in points]
        outcome = self.run_job(
            "replay", steps, points[0].is_after, purpose="print the module", stops=points
        )
        return outcome.log.texts(Document.MODULE)

    def saved_module(self, ordinal: int) -> bytes:
        """The module as a step begins, as bitcode from which the run could go on."""
        step = ordinal - self.first_step
        outcome = self.run_job("save", step, purpose="save the module", stops=[])
        return bytes(outcome.log.documents(Document.FILE)[-1])


class Replays(CheckedJobs):
    """Repeats a whole run with its own runner. Each call of a method is one more run."""

    def __init__(self, recorded: RecordedRun) -> None:
        self._run = execution_of(recorded)
        super().__init__(self._run.data, self._run.settings.limits)

    def request(self) -> Request:
        """The run's own request. Raises `RunError` if a plugin or a file of it has changed."""
        if digests_of_files(self._run.plan) != self._run.file_digests:
            raise RunError(
                "A plugin has been rebuilt since this trace was made, or a file that a pass reads "
                "has changed. Run it again."
            )
        return self._run.request


class _SavedBackEnd(CheckedJobs):
    """Repeats only the back end of a saved run, on our own LLVM."""

    def __init__(self, data: TraceData, runner: SavedRunner) -> None:
        super().__init__(data, runner.settings.limits, first_back_end_step(data))
        self._runner = runner

    def request(self) -> Request:
        """The saved module that the back end was given, and the settings for that."""
        return self._runner.back_end_request()

    def _may_differ(self, recorded: GlobalState, kind_now: int) -> bool:
        """Whether a global may differ from the recording. Here those named llvm.* may, too."""
        # Reading a module resets the attributes of its intrinsics.
        return recorded.name.startswith("llvm.") or super()._may_differ(recorded, kind_now)


def why_no_back_end(run: RecordedRun) -> str:
    """Why the back end of a run cannot be run again; "" if it can."""
    if is_from_log(run.data):
        return (
            "This needs the back end to run again, and this machine code comes from a log. To "
            f"have LLVM {LLVM_MAJOR}'s back end compile the same IR, use "
            "px.run(trace.final, '', codegen=True)."
        )
    if isinstance(run.runner, SavedRunner) and run.runner.has_back_end_input:
        return ""
    return run.runner.why_not(Need.SAME_RUN)


def back_end_replays(run: RecordedRun) -> CheckedJobs:
    """What repeats a run's back end. Raises `InputError`, with the reason, if nothing can."""
    if reason := why_no_back_end(run):
        raise InputError(reason)
    if isinstance(run.runner, SavedRunner) and run.runner.has_back_end_input:
        return _SavedBackEnd(run.data, run.runner)
    return Replays(run)
