"""What a smaller program has to keep: a failure, or a predicate that the pipeline makes true."""

import dataclasses
import re
import time
from typing import NamedTuple

from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, InputError, RunError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.queries.bisection import Predicate
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import execution_of
from passexplorer.runners.table import execute
from passexplorer.running.run import trace_of
from passexplorer.store.data import TraceData
from passexplorer.trace.snapshot import Snapshot

# An attempt is given up once it has taken this many times as long as the first run, which counts
# as at least a second.
_TIME_LIMIT_FACTOR = 10
# The first line of a fatal error, up to where it names a value, a node or a function.
_KIND_OF_ERROR = re.compile(r"LLVM ERROR: ((?:[^\n:'\"%@\d](?!n function ))*)")


class Failure(NamedTuple):
    """Where and how a run failed."""

    # As `place_of_failure` gives it.
    where: str
    # "time" or "memory" if the run went past that limit, or else "".
    limit: str
    exit_code: int | None
    kind_of_fatal_error: str
    # The function that crashed, and then its nearest callers.
    functions: list[tuple[str, ...]]

    def is_like_apart_from_stack(self, other: "Failure") -> bool:
        """Whether another run failed in the same pass and the same way, in whatever function."""
        return other._replace(functions=self.functions) == self

    def is_like(self, other: "Failure | None") -> bool:
        """Whether another run failed in the same pass, in the same way, in the same function.

        A function that reads a bad pointer may crash, or hand it to a callee that does, depending
        on how memory is laid out. So a crash a few calls further in counts as the same.
        """
        if other is None or not self.is_like_apart_from_stack(other):
            return False
        if not (self.functions and other.functions):
            return self.functions == other.functions
        return self.functions[0] in other.functions or other.functions[0] in self.functions


def kind_of_fatal_error(printed: str) -> str:
    """The words of an LLVM ERROR in some output that do not depend on the program; or ""."""
    match = _KIND_OF_ERROR.search(printed)
    return match[1].strip() if match else ""


def limit_passed_in(message: str) -> str:
    """Which limit a failure's message says that the run went past: "time", "memory" or ""."""
    match = re.search(r"ran past the (time|memory) limit", message)
    return match[1] if match else ""


def time_limit_after(first_run_seconds: float, limits: Limits) -> float:
    """The seconds after which an attempt is given up, given how long the first run took."""
    return min(limits.seconds, _TIME_LIMIT_FACTOR * max(first_run_seconds, 1))


def place_of_failure(data: TraceData) -> str:
    """The name of the pass that failed or, for a failure between passes, "after" the last one."""
    if data.failing_step:
        return data.failing_step.name
    if len(data.steps):
        return f"after {data.step(len(data.steps) - 1).name}"
    return "after the start"


def failure_in(run: Execution) -> Failure | None:
    """How a run failed, or None if it did not."""
    if run.data.is_complete:
        return None
    where, outcome = place_of_failure(run.data), run.outcome
    if outcome.limit_passed:
        return Failure(where, "time" if outcome.code is None else "memory", None, "", [])
    printed = outcome.output_tail.decode(errors="replace")
    is_crash = not _KIND_OF_ERROR.search(printed)
    functions = outcome.stack.innermost_functions if outcome.stack and is_crash else []
    return Failure(where, "", outcome.code, kind_of_fatal_error(printed), functions)


def is_false_of(predicate: Predicate, snapshot: Snapshot) -> bool:
    """Whether a predicate returns a false value. It was written for other IR, so it may raise."""
    try:
        return not predicate(snapshot)
    except Exception:
        return False


class EffectToKeep:
    """A program's failure or, given a predicate, that the predicate is true after the pipeline.

    If the predicate is false of the program's input, it must be false of a smaller program's too.
    Otherwise the smallest program that "has no multiplication at the end" would be one that never
    had any. Making one runs the program, and raises `InputError` if it does not have the effect.
    """

    def __init__(self, program: Program, settings: Settings, predicate: Predicate | None) -> None:
        self._predicate = predicate
        self._failure = None
        self._is_false_of_input = False
        start_time = time.monotonic()
        try:
            trace = trace_of(program, settings)
        except RunError as error:
            if predicate or error.trace is None:
                raise
            # This run has verify_each, if it took that to find the failing pass.
            self.first_run = execution_of(error.trace.recording)
            self._failure = failure_in(self.first_run)
        else:
            if predicate is None:
                raise InputError(
                    "The pipeline does not fail, and no predicate was given, so there is nothing "
                    "to reduce."
                )
            if not predicate(trace.final):
                raise InputError(
                    "The pipeline does not satisfy the predicate, so there is nothing to reduce."
                )
            self.first_run = execution_of(trace.recording)
            self._is_false_of_input = is_false_of(predicate, trace.initial)
        seconds = time_limit_after(time.monotonic() - start_time, settings.limits)
        limits = dataclasses.replace(settings.limits, seconds=seconds)
        self._settings = self.first_run.runner.settings.replace(limits=limits)

    def is_in(self, program: Program) -> bool:
        """Whether another program has the effect. Each call runs the pipeline."""
        try:
            if self._predicate is None:
                assert self._failure is not None
                return self._failure.is_like(failure_in(execute(program, self._settings)))
            trace = trace_of(program, self._settings)
            if not self._predicate(trace.final):
                return False
            return not self._is_false_of_input or is_false_of(self._predicate, trace.initial)
        except Error:
            # For example, the predicate asked for a function that this program no longer has.
            return False
