"""What is the least IR that does it?"""

import contextlib
import dataclasses
import hashlib
import re
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine import reducer
from passexplorer.errors import Error, InputError, PipelineError, RunError
from passexplorer.inputs import checking
from passexplorer.inputs.commands import LLVM_MAJOR, find_program
from passexplorer.inputs.program import NO_FILE, Origin, Program, input_of, origin_of
from passexplorer.markup import counted
from passexplorer.pipeline.settings import Settings
from passexplorer.progress import progress
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.measuring import require_ir
from passexplorer.running.execution import Execution, execute
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import prepared, trace_of

# An attempt that takes so many times as long as the first run, and so many seconds, is given up.
_PATIENCE = 10
# A line of progress keeps its words, so it is made afresh for a new size, but not more often.
_SECONDS_PER_LINE = 8
# What a fatal error's first line says, up to where it names a value, a node or a function.
_KIND_OF_ERROR = re.compile(r"LLVM ERROR: ((?:[^\n:'\"%@\d](?!n function ))*)")


class _Failure(NamedTuple):
    """Two runs with equal ones failed in the same pass, in the same way."""

    where: str
    limit: str
    code: int | None
    error: str
    function: tuple[str, ...]  # the one that crashed


def _failure_in(run: Execution) -> _Failure | None:
    data, outcome = run.data, run.outcome
    if data.is_complete:
        return None
    last = data.step(len(data.steps) - 1).name if len(data.steps) else "the start"
    where = data.failing_step.name if data.failing_step else f"after {last}"
    if outcome.limit_passed:
        return _Failure(where, "time" if outcome.code is None else "memory", None, "", ())
    error = _KIND_OF_ERROR.search(outcome.output_tail.decode(errors="replace"))
    site = outcome.stack.crash_site if outcome.stack and not error else ()
    return _Failure(where, "", outcome.code, error[1] if error else "", site)


class _Effect:
    """What a smaller program has to keep. Raises `InputError` if the program does not have it."""

    def __init__(self, program: Program, settings: Settings, predicate: Predicate | None) -> None:
        self._predicate, self._failure, start = predicate, None, time.monotonic()
        try:
            trace = trace_of(program, settings)
        except RunError as error:
            if predicate or error.trace is None:
                raise
            # This has verify_each, if it took that to find the pass.
            self.run = replayer_of(error.trace).run
            self._failure = _failure_in(self.run)
        else:
            if not (predicate and predicate(trace.final)):
                what = "satisfy the predicate" if predicate else "fail, and no predicate was given"
                raise InputError(f"The pipeline does not {what}, so there is nothing to reduce.")
            self.run = replayer_of(trace).run
        seconds = min(settings.limits.seconds, _PATIENCE * max(time.monotonic() - start, 1))
        limits = dataclasses.replace(settings.limits, seconds=seconds)
        self._settings = self.run.chosen.replace(limits=limits)

    def is_in(self, program: Program) -> bool:
        """Each call is a run."""
        try:
            if self._predicate:
                return bool(self._predicate(trace_of(program, self._settings).final))
            return _failure_in(execute(program, self._settings)) == self._failure
        except Error:
            # The predicate asked for a function that this attempt does not have, say.
            return False


class _Progress(contextlib.ExitStack):
    """A line with the attempts, and a size that has been reached."""

    def __init__(self) -> None:
        super().__init__()
        self._attempts, self._lines, self._since = 0, 0, -float("inf")

    def attempt(self, lines: int) -> None:
        """One more begins, and the best so far has so many lines."""
        if lines != self._lines and time.monotonic() > self._since + _SECONDS_PER_LINE:
            self.close()
            self._lines, self._since = lines, time.monotonic()
            doing = f"Reducing, down to {counted(lines, 'line')}"
            self._report = self.enter_context(progress(doing, "attempt"))
        self._attempts += 1
        self._report(self._attempts)


def _size(program: Program) -> tuple[int, int]:
    return program.ir.count("\n"), len(program.ir)


def _llvm_reduce() -> str:
    if found := find_program([f"llvm-reduce-{LLVM_MAJOR}", "llvm-reduce"]):
        return found
    raise InputError(
        f"Reducing needs LLVM {LLVM_MAJOR}'s llvm-reduce, which was not found. It is in Debian's "
        f"llvm-{LLVM_MAJOR} and in conda-forge's llvm-tools."
    )


def _origins(program: Program) -> Iterator[Origin]:
    """Plain IR is quicker and goes into a report. Failing that, the compiler runs the passes."""
    yield Origin()
    if build := origin_of(program).build:
        note = (
            f"This IR is still run as {build.command.compiler} would run it: opt loses the effect."
        )
        yield Origin(build=build.replace(saved=b"", is_edited=True), notes=(note,))


def reduce_program(
    program: Program,
    settings: Settings,
    predicate: Predicate | None,
    better: Callable[[Program], None],
) -> Program:
    """`reduce`, for a loaded program. `better` is given each improvement, which has been run.

    Whatever `better`, the predicate or the display of progress raises stops all the work.
    """
    if not (predicate is None or callable(predicate)):
        raise InputError("The predicate is a function that is given a Snapshot.")
    if settings.skip:
        raise PipelineError("reduce takes no skip: steps have other numbers in each attempt.")
    require_ir(program)
    tool, limits = _llvm_reduce(), settings.limits
    effect = _Effect(program, settings, predicate)
    given = effect.run.route.program
    name = NO_FILE if given.name == NO_FILE else f"{Path(given.name).stem}.reduced.ll"

    def program_of(ir: bytes, origin: Origin) -> Program:
        return Program(ir, name, "llvm", None, limits, origin, will_be_run=True)

    with _Progress() as shown:
        shown.attempt(_size(given)[0])
        forms = (program_of(input_of(given), origin) for origin in _origins(given))
        if not (best := next(filter(effect.is_in, forms), None)):
            raise InputError(
                "The effect is lost when the program's IR is printed and run again, so it cannot "
                "be reduced. It may depend on the order of use-lists, or differ from run to run."
            )
        origin, verdicts = origin_of(best), dict[bytes, bool]()

        def is_interesting(ir: bytes) -> bool:
            nonlocal best
            assert best
            # The first line has the name of a file of llvm-reduce's.
            ir = ir.partition(b"\n")[2] if ir.startswith(b"; ModuleID") else ir
            if (key := hashlib.sha256(ir).digest()) not in verdicts:
                shown.attempt(_size(best)[0])
                # With no globals left there is no text, and a program may not be empty.
                candidate = program_of(ir if ir.strip() else b"; An empty module.\n", origin)
                verdicts[key] = effect.is_in(candidate)
                if verdicts[key] and _size(candidate) < _size(best):
                    better(best := candidate)
            return verdicts[key]

        problem = reducer.reduce(tool, input_of(best), is_interesting, limits)
        if problem and not verdicts:
            raise RunError(problem)
        # As opt prints it, it has no orders of use-lists, which seldom matter.
        is_interesting(checking.check(input_of(best), name, limits, prints=True).encode())
        if not effect.is_in(best):
            raise RunError("The reduced program lost the effect when run again: it comes and goes.")
    if problem:
        warnings.warn(f"This is only the smallest program so far: {problem}", stacklevel=3)
    return best


def reduce(
    program: object,
    pipeline: str | Sequence[str] | None,
    predicate: Predicate | None = None,
    **settings: Any,
) -> Program:
    """A small program whose final Snapshot still satisfies a predicate, by `llvm-reduce`.

    With no predicate, one on which the pipeline still fails in the same pass, in the same way. The
    result has been run. `settings` are those of `run`. An interrupt returns the smallest so far,
    with a warning. Raises `InputError` if the pipeline does not have the effect to begin with.
    """
    arguments = Settings.of(**settings).arguments()
    loaded, chosen = prepared(arguments | {"program": program, "pipeline": pipeline})
    best = None

    def keep(smaller: Program) -> None:
        nonlocal best
        best = smaller

    try:
        return reduce_program(loaded, chosen, predicate, keep)
    except KeyboardInterrupt:
        what = "only the smallest program so far" if best else "the program as it was given"
        warnings.warn(f"Interrupted: this is {what}.", stacklevel=2)
        return best or loaded
