"""What a smaller program has to keep: a failure, or a predicate that the pipeline makes true."""

import dataclasses
import re
import time
from typing import NamedTuple

from passexplorer.errors import Error, InputError, RunError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.queries.bisection import Predicate
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import execution_of
from passexplorer.runners.table import execute
from passexplorer.running.run import trace_of
from passexplorer.trace.snapshot import Snapshot

# An attempt that takes so many times as long as the first run, and so many seconds, is given up.
_PATIENCE = 10
# What a fatal error's first line says, up to where it names a value, a node or a function.
_KIND_OF_ERROR = re.compile(r"LLVM ERROR: ((?:[^\n:'\"%@\d](?!n function ))*)")


class Failure(NamedTuple):
    """Where and how a run failed."""

    where: str
    limit: str
    code: int | None
    error: str
    # The function that crashed, and then its nearest callers.
    functions: list[tuple[str, ...]]

    def is_like(self, other: "Failure | None") -> bool:
        """Whether another run failed in the same pass, in the same way, in the same function.

        A function that reads a bad pointer may crash, or hand it to a callee that does, as memory
        happens to lie. So a crash a few calls further in counts as the same.
        """
        if other is None or other._replace(functions=self.functions) != self:
            return False
        if not (self.functions and other.functions):
            return self.functions == other.functions
        return self.functions[0] in other.functions or other.functions[0] in self.functions


def failure_in(run: Execution) -> Failure | None:
    """How a run failed, or None if it did not."""
    data, outcome = run.data, run.outcome
    if data.is_complete:
        return None
    last = data.step(len(data.steps) - 1).name if len(data.steps) else "the start"
    where = data.failing_step.name if data.failing_step else f"after {last}"
    if outcome.limit_passed:
        return Failure(where, "time" if outcome.code is None else "memory", None, "", [])
    error = _KIND_OF_ERROR.search(outcome.output_tail.decode(errors="replace"))
    functions = outcome.stack.innermost_functions if outcome.stack and not error else []
    return Failure(where, "", outcome.code, error[1] if error else "", functions)


def _is_false_of(predicate: Predicate, ir: Snapshot) -> bool:
    """Whether a predicate gives a false value. It was written for other IR, so it may raise."""
    try:
        return not predicate(ir)
    except Exception:
        return False


class Effect:
    """A program's failure or, given a predicate, that this is true after the pipeline.

    If the predicate is false of the program's input, it must be false of a smaller program's too.
    Otherwise the smallest program that "has no multiplication at the end" would be one that never
    had any. Raises `InputError` if the program does not have the effect.
    """

    def __init__(self, program: Program, settings: Settings, predicate: Predicate | None) -> None:
        self._predicate, self._failure, start = predicate, None, time.monotonic()
        # Whether it is the pipeline that makes the predicate true.
        self._starts_false = False
        try:
            trace = trace_of(program, settings)
        except RunError as error:
            if predicate or error.trace is None:
                raise
            # This has verify_each, if it took that to find the pass.
            self.run = execution_of(error.trace.recording)
            self._failure = failure_in(self.run)
        else:
            if not (predicate and predicate(trace.final)):
                what = "satisfy the predicate" if predicate else "fail, and no predicate was given"
                raise InputError(f"The pipeline does not {what}, so there is nothing to reduce.")
            self.run = execution_of(trace.recording)
            self._starts_false = _is_false_of(predicate, trace.initial)
        seconds = min(settings.limits.seconds, _PATIENCE * max(time.monotonic() - start, 1))
        limits = dataclasses.replace(settings.limits, seconds=seconds)
        self._settings = self.run.runner.settings.replace(limits=limits)

    def is_in(self, program: Program) -> bool:
        """Whether another program has the effect. Each call is a run."""
        try:
            if self._predicate is None:
                assert self._failure is not None
                return self._failure.is_like(failure_in(execute(program, self._settings)))
            trace = trace_of(program, self._settings)
            if not self._predicate(trace.final):
                return False
            return not self._starts_false or _is_false_of(self._predicate, trace.initial)
        except Error:
            # The predicate asked for a function that this attempt does not have, say.
            return False
