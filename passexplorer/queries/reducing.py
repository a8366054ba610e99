"""`reduce`: cuts a program down, with llvm-reduce, to the least IR that still has an effect."""

import contextlib
import hashlib
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from passexplorer.engine import file_access, reducer
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.pipeline.plugins import Pipeline
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import checking
from passexplorer.programs.program import NO_FILE, Origin, Program, inherited
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.effects import EffectToKeep
from passexplorer.queries.measuring import require_ir
from passexplorer.queries.subjects import note_on_stand_in, subject_of
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.commands import LLVM_MAJOR, find_program
from passexplorer.trace.trace import Trace

# A line of progress cannot change its words, so each new size takes a new line. This is the least
# time between two.
_SECONDS_PER_LINE = 8
_EMPTY_MODULE = b"; An empty module.\n"
_LOST_IN_PRINT = (
    "The effect is lost when the program's IR is printed and run again, so it cannot be reduced. "
    "It may depend on the order of use-lists, or differ from run to run."
)
_TRUE_OF_NOTHING = (
    "The predicate is true before any pass has run, and of an empty module too, so reducing would "
    "leave nothing. Have it also ask for something that must stay."
)


class _ReductionProgress(contextlib.ExitStack):
    """Shows a line with the number of attempts, and the size that has been reached."""

    def __init__(self) -> None:
        super().__init__()
        self._attempts = 0
        self._lines_shown = 0
        self._shown_since = -float("inf")

    def count_attempt(self, smallest: Program) -> None:
        """Show that one more attempt begins, given the smallest program so far."""
        lines, now = smallest.ir.count("\n"), time.monotonic()
        if lines != self._lines_shown and now > self._shown_since + _SECONDS_PER_LINE:
            self.close()
            self._lines_shown = lines
            self._shown_since = now
            doing = f"Reducing, down to {counted(lines, 'line')}"
            self._report = self.enter_context(progress(doing, "attempt"))
        self._attempts += 1
        self._report(self._attempts)


def _size(ir: str) -> tuple[int, int]:
    """The number of lines and then of characters, by which two modules are compared."""
    return ir.count("\n"), len(ir)


def _path_of_llvm_reduce() -> str:
    """The path of the llvm-reduce that matches our LLVM. Raises `InputError` if there is none."""
    if path := find_program([f"llvm-reduce-{LLVM_MAJOR}", "llvm-reduce"]):
        return path
    raise InputError(
        f"Reducing needs LLVM {LLVM_MAJOR}'s llvm-reduce, which was not found. It is in Debian's "
        f"llvm-{LLVM_MAJOR} and in conda-forge's llvm-tools."
    )


def _origins_to_try(program: Program) -> Iterator[Origin]:
    """The origins that a reduced program may have, which decide who runs its passes.

    Plain IR comes first, since it is quicker and can go into a report. Failing that, the program
    stays tied to its compiler.
    """
    plain = inherited(program.origin)
    yield plain
    if build := program.origin.build:
        note = (
            f"This IR is still run as {build.command.compiler} would run it: opt loses the effect."
        )
        yield plain._replace(build=build.replace(saved=b"", is_edited=True), notes=(note,))


def _program_with_ir(ir: bytes, like: Program, limits: Limits) -> Program:
    """A program with this IR, and the name and origin of another."""
    # With no globals left there is no text, and a program may not be empty.
    text = ir if ir.strip() else _EMPTY_MODULE
    return Program(text, like.name, "llvm", None, limits, like.origin, will_be_run=True)


class _Reduction:
    """Judges the modules that llvm-reduce offers, and keeps the smallest that has the effect."""

    def __init__(
        self,
        start: Program,
        effect: EffectToKeep,
        limits: Limits,
        on_improvement: Callable[[Program], None],
        progress_line: _ReductionProgress,
    ) -> None:
        self._effect = effect
        self._limits = limits
        self._on_improvement = on_improvement
        self._progress = progress_line
        # Whether each module that has been judged has the effect, by its digest.
        self._verdicts: dict[bytes, bool] = {}
        self.best = start

    def is_interesting(self, ir: bytes) -> bool:
        """Whether a module has the effect. The first that llvm-reduce offers is its input."""
        # The first line has the name of a file of llvm-reduce's.
        if ir.startswith(b"; ModuleID"):
            ir = ir.partition(b"\n")[2]
        key = hashlib.sha256(ir).digest()
        if key in self._verdicts:
            return self._verdicts[key]
        is_input = not self._verdicts
        self._progress.count_attempt(self.best)
        candidate = _program_with_ir(ir, self.best, self._limits)
        has_effect = self._effect.is_in(candidate)
        self._verdicts[key] = has_effect
        if is_input and not has_effect:
            raise InputError(_LOST_IN_PRINT)
        if is_input:
            self.best = candidate
        elif has_effect and _size(candidate.ir) < _size(self.best.ir):
            self.best = candidate
            self._on_improvement(candidate)
        return has_effect

    def _run_tool(self, tool: str, only: str | None = None) -> str:
        """Run llvm-reduce, or `only` one of its delta passes. Returns why it failed, if it did."""
        module = self.best.llvm_input
        with file_access.suited_to(self.best.origin.received, tool):
            return reducer.reduce(tool, module, self.is_interesting, self._limits, only)

    def run(self, tool: str) -> None:
        """Reduce as far as llvm-reduce can. Raises `RunError` if it does not work at all."""
        problem = self._run_tool(tool)
        if not problem:
            return
        if not self._verdicts:
            raise RunError(problem)
        # One of its ways to cut IR down crashed or hung. That is to be expected, since one runs
        # sroa, instcombine and gvn, which may have the very bug. So each now gets its own process.
        ways = reducer.ways_to_reduce(tool, self._limits)
        size_before = None
        while ways and size_before != _size(self.best.ir):
            size_before = _size(self.best.ir)
            ways = [way for way in ways if not self._run_tool(tool, way)]
        if not ways:
            raise RunError(problem)


def reduce_program(
    program: Program,
    settings: Settings,
    predicate: Predicate | None,
    on_improvement: Callable[[Program], None],
) -> Program | None:
    """The smallest form of a loaded program that keeps the effect; None if nothing can go.

    `on_improvement` is given each smaller program, which has been run. An exception from it, from
    the predicate or from the display of progress stops all the work.
    """
    if not (predicate is None or callable(predicate)):
        raise InputError("The predicate is a function that is given a Snapshot.")
    if settings.skip:
        raise PipelineError(
            "reduce takes no skip: steps have other numbers in each attempt. For a trace with "
            "steps switched off, pass skip=[]."
        )
    require_ir(program)
    tool = _path_of_llvm_reduce()
    limits = settings.limits
    effect = EffectToKeep(program, settings, predicate)
    given = effect.first_run.runner.input
    name = NO_FILE if given.name == NO_FILE else f"{Path(given.name).stem}.reduced.ll"
    with _ReductionProgress() as progress_line:
        progress_line.count_attempt(given)
        forms = (
            Program(given.llvm_input, name, "llvm", None, limits, origin, will_be_run=True)
            for origin in _origins_to_try(given)
        )
        start = next(filter(effect.is_in, forms), None)
        if start is None:
            raise InputError(_LOST_IN_PRINT)
        if predicate and effect.is_in(_program_with_ir(b"", start, limits)):
            raise InputError(_TRUE_OF_NOTHING)
        reduction = _Reduction(start, effect, limits, on_improvement, progress_line)
        reduction.run(tool)
        # Sizes are compared in print, since IR that was typed may have fewer lines to begin with.
        before, after = (
            checking.check(version.llvm_input, name, limits, prints=True)
            for version in (start, reduction.best)
        )
        if _size(after) >= _size(before):
            return None
        # Offer it as opt prints it, without the orders of use-lists, which seldom matter.
        reduction.is_interesting(after.encode())
        if not effect.is_in(reduction.best):
            raise RunError("The reduced program lost the effect when run again: it comes and goes.")
    return reduction.best


def reduce(
    program: object,
    pipeline: Pipeline | Predicate | None = None,
    predicate: Predicate | None = None,
    **settings: Any,
) -> Program:
    """A small program whose final Snapshot still satisfies a predicate, by `llvm-reduce`.

    If the predicate is false before the passes, it is so for the result too. With no predicate,
    the result is one on which the pipeline still fails in the same pass, in the same way. It has
    been run. `settings` are those of `run`. An interrupt returns the smallest so far, with a
    warning. Raises `InputError` if the pipeline does not have the effect to begin with, or if
    nothing can be taken out of the program.

    A Trace stands for its program, pipeline and settings: `reduce(error.trace)`, or
    `reduce(trace, predicate)`. A pipeline or settings that are given replace the trace's. If the
    trace's run cannot be made again, as a log's cannot, a warning says what stands in for it.
    """
    loaded, chosen, predicate = subject_of(program, pipeline, predicate, settings)
    if isinstance(program, Trace) and (note := note_on_stand_in(program.recording, chosen)):
        warnings.warn(note, stacklevel=2)
    best = None

    def keep(smaller: Program) -> None:
        """Remember the smallest program so far, to return it after an interrupt."""
        nonlocal best
        best = smaller

    try:
        smallest = reduce_program(loaded, chosen, predicate, keep)
    except KeyboardInterrupt:
        if best is None:
            raise
        warnings.warn("Interrupted: this is only the smallest program so far.", stacklevel=2)
        return best
    if smallest is None:
        raise InputError(
            "The program cannot be reduced: whatever llvm-reduce takes out, the effect is lost. "
            "Use it as it is, or have the predicate ask for less."
        )
    return smallest
