"""What is the least IR that does it?"""

import contextlib
import hashlib
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from passexplorer.engine import file_access, reducer
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import checking
from passexplorer.programs.program import NO_FILE, Origin, Program, inherited
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.effects import Effect
from passexplorer.queries.measuring import require_ir
from passexplorer.running.run import prepared
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.commands import LLVM_MAJOR, find_program

# A line of progress keeps its words, so it is made afresh for a new size, but not more often.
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


def _size(ir: str) -> tuple[int, int]:
    return ir.count("\n"), len(ir)


def _llvm_reduce() -> str:
    if found := find_program([f"llvm-reduce-{LLVM_MAJOR}", "llvm-reduce"]):
        return found
    raise InputError(
        f"Reducing needs LLVM {LLVM_MAJOR}'s llvm-reduce, which was not found. It is in Debian's "
        f"llvm-{LLVM_MAJOR} and in conda-forge's llvm-tools."
    )


def _origins(program: Program) -> Iterator[Origin]:
    """Plain IR is quicker and goes into a report. Failing that, the compiler runs the passes."""
    plain = inherited(program.origin)
    yield plain
    if build := program.origin.build:
        note = (
            f"This IR is still run as {build.command.compiler} would run it: opt loses the effect."
        )
        yield plain._replace(build=build.replace(saved=b"", is_edited=True), notes=(note,))


def _program_of(ir: bytes, like: Program, limits: Limits) -> Program:
    """A program with this IR, and the name and origin of another."""
    # With no globals left there is no text, and a program may not be empty.
    text = ir if ir.strip() else _EMPTY_MODULE
    return Program(text, like.name, "llvm", None, limits, like.origin, will_be_run=True)


class _Search:
    """Judges the modules that llvm-reduce offers, and keeps the smallest that has the effect."""

    def __init__(
        self,
        start: Program,
        effect: Effect,
        limits: Limits,
        better: Callable[[Program], None],
        shown: _Progress,
    ) -> None:
        self._effect, self._limits, self._better, self._shown = effect, limits, better, shown
        self._verdicts: dict[bytes, bool] = {}
        self.best = start

    def is_interesting(self, ir: bytes) -> bool:
        """Whether a module has the effect. The first that llvm-reduce offers is its input."""
        # The first line has the name of a file of llvm-reduce's.
        ir = ir.partition(b"\n")[2] if ir.startswith(b"; ModuleID") else ir
        key = hashlib.sha256(ir).digest()
        if key in self._verdicts:
            return self._verdicts[key]
        is_input = not self._verdicts
        self._shown.attempt(_size(self.best.ir)[0])
        candidate = _program_of(ir, self.best, self._limits)
        has_effect = self._verdicts[key] = self._effect.is_in(candidate)
        if is_input and not has_effect:
            raise InputError(_LOST_IN_PRINT)
        if is_input:
            self.best = candidate
        elif has_effect and _size(candidate.ir) < _size(self.best.ir):
            self.best = candidate
            self._better(candidate)
        return has_effect

    def _run_tool(self, tool: str, only: str | None = None) -> str:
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
        ways, size_before = reducer.ways_to_reduce(tool, self._limits), None
        while ways and size_before != _size(self.best.ir):
            size_before = _size(self.best.ir)
            ways = [way for way in ways if not self._run_tool(tool, way)]
        if not ways:
            raise RunError(problem)


def reduce_program(
    program: Program,
    settings: Settings,
    predicate: Predicate | None,
    better: Callable[[Program], None],
) -> Program | None:
    """`reduce`, for a loaded program. Returns None if nothing can be taken out of it.

    `better` is given each improvement, which has been run. Whatever `better`, the predicate or the
    display of progress raises stops all the work.
    """
    if not (predicate is None or callable(predicate)):
        raise InputError("The predicate is a function that is given a Snapshot.")
    if settings.skip:
        raise PipelineError("reduce takes no skip: steps have other numbers in each attempt.")
    require_ir(program)
    tool, limits = _llvm_reduce(), settings.limits
    effect = Effect(program, settings, predicate)
    given = effect.run.runner.input
    name = NO_FILE if given.name == NO_FILE else f"{Path(given.name).stem}.reduced.ll"
    with _Progress() as shown:
        shown.attempt(_size(given.ir)[0])
        forms = (
            Program(given.llvm_input, name, "llvm", None, limits, origin, will_be_run=True)
            for origin in _origins(given)
        )
        if not (start := next(filter(effect.is_in, forms), None)):
            raise InputError(_LOST_IN_PRINT)
        if predicate and effect.is_in(_program_of(b"", start, limits)):
            raise InputError(_TRUE_OF_NOTHING)
        search = _Search(start, effect, limits, better, shown)
        search.run(tool)
        # Sizes are compared in print, since IR that was typed may have fewer lines to begin with.
        before, after = (
            checking.check(version.llvm_input, name, limits, prints=True)
            for version in (start, search.best)
        )
        if _size(after) >= _size(before):
            return None
        # As opt prints it, it has no orders of use-lists, which seldom matter.
        search.is_interesting(after.encode())
        if not effect.is_in(search.best):
            raise RunError("The reduced program lost the effect when run again: it comes and goes.")
    return search.best


def reduce(
    program: object,
    pipeline: str | Sequence[str] | None,
    predicate: Predicate | None = None,
    **settings: Any,
) -> Program:
    """A small program whose final Snapshot still satisfies a predicate, by `llvm-reduce`.

    If the predicate is false before the passes, it is so for the result too. With no predicate,
    the result is one on which the pipeline still fails in the same pass, in the same way. It has
    been run. `settings` are those of `run`. An interrupt returns the smallest so far, with a
    warning. Raises `InputError` if the pipeline does not have the effect to begin with, or if
    nothing can be taken out of the program.
    """
    arguments = Settings.of(**settings).arguments()
    loaded, chosen = prepared(arguments | {"program": program, "pipeline": pipeline})
    best = None

    def keep(smaller: Program) -> None:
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
