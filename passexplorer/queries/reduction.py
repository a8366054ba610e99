"""Runs llvm-reduce on a program, judges each module that it offers, and keeps the smallest."""

import contextlib
import hashlib
import time
from collections.abc import Callable

from passexplorer.engine import file_access, reducer
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError, RunError
from passexplorer.programs.program import Program
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress

# A line of progress cannot change its words, so each new size takes a new line. This is the least
# time between two.
_SECONDS_PER_LINE = 8
_EMPTY_MODULE = b"; An empty module.\n"
LOST_IN_PRINT = (
    "The effect is lost when the program's IR is printed and run again, so it cannot be reduced. "
    "It may depend on the order of use-lists, or differ from run to run."
)


class ReductionProgress(contextlib.ExitStack):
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


def size_of(ir: str) -> tuple[int, int]:
    """The number of lines and then of characters, by which two modules are compared."""
    return ir.count("\n"), len(ir)


def program_with_ir(ir: bytes, like: Program, limits: Limits) -> Program:
    """A program with this IR, and the name and origin of another."""
    # With no globals left there is no text, and a program may not be empty.
    text = ir if ir.strip() else _EMPTY_MODULE
    origin = like.origin._replace(is_reduced=True)
    return Program(text, like.name, "llvm", None, limits, origin, will_be_run=True)


class Reduction:
    """Judges the modules that llvm-reduce offers, and keeps the smallest that has the effect."""

    def __init__(
        self,
        start: Program,
        has_effect: Callable[[Program], bool],
        limits: Limits,
        on_improvement: Callable[[Program], None],
        progress_line: ReductionProgress,
    ) -> None:
        self._has_effect = has_effect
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
        candidate = program_with_ir(ir, self.best, self._limits)
        has_effect = self._has_effect(candidate)
        self._verdicts[key] = has_effect
        if is_input and not has_effect:
            raise InputError(LOST_IN_PRINT)
        if is_input:
            self.best = candidate
        elif has_effect and size_of(candidate.ir) < size_of(self.best.ir):
            self.best = candidate
            self._on_improvement(candidate)
        return has_effect

    def _run_tool(self, tool: str, only: str | None = None) -> str:
        """Run llvm-reduce, or `only` one of its delta passes. Returns why it failed, if it did."""
        module = self.best.llvm_input
        with file_access.limited_if_received(self.best.origin.received, tool):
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
        while ways and size_before != size_of(self.best.ir):
            size_before = size_of(self.best.ir)
            ways = [way for way in ways if not self._run_tool(tool, way)]
        if not ways:
            raise RunError(problem)
