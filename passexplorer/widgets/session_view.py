"""Immutable snapshots of an Explorer's session, which its controls draw."""

import functools
from dataclasses import dataclass

from passexplorer.errors import Error
from passexplorer.hints.hint import Hint
from passexplorer.programs.program import Program
from passexplorer.trace.trace import Trace
from passexplorer.widgets.state import ChosenProgram, State, program_of_trace


@dataclass(frozen=True)
class ShownRun:
    """The trace that an Explorer shows, and the state that it was run for."""

    trace: Trace
    state: State

    def is_same_as(self, other: "ShownRun | None") -> bool:
        """Whether an answer about one run holds for the other, down to the numbers of the steps.

        The same inputs need not give that: a header, a plugin or a Python pass may have changed.
        """
        if other is None:
            return False
        if other.trace is self.trace:
            return True
        return self.state.inputs == other.state.inputs and self.outline == other.outline

    @functools.cached_property
    def outline(self) -> object:
        """The input's IR, and each step's name, function and effect on the size."""
        run = self.trace.recording
        steps = run.data.steps[["name", "function", "changed", "instructions_after"]].tolist()
        strings = run.data.strings
        program = program_of_trace(self.trace)
        ir = program.ir if isinstance(program, Program) else None
        return ir, [(strings[name], strings[function], *rest) for name, function, *rest in steps]


@dataclass(frozen=True)
class RunResult:
    """What running a session's state has given so far."""

    # The last program that compiled.
    program: Program | None = None
    error: Error | None = None
    hints: tuple[Hint, ...] = ()
    # What is being done, or what the run did, for the status line.
    status: str = ""
    # While a run is under way: how much of it seems to be done, from 0 to 1.
    fraction_done: float | None = None
    is_cancelled: bool = False
    # Whether the program's file, or a header, had other text on disk when the run ended.
    has_changed_on_disk: bool = False
    # What the user asked to see in this run, and why it is not there.
    note: str = ""

    @property
    def is_running(self) -> bool:
        """Whether a run is under way in the background."""
        return self.fraction_done is not None


@dataclass(frozen=True, eq=False)
class SessionView:
    """A session as it was at one moment. The controls draw this, and act on it."""

    state: State
    result: RunResult
    # The last run that got as far as its passes. The state may have changed since.
    shown: ShownRun | None
    # The trace that was shown before that one, if it is of the same program.
    run_before: Trace | None
    # Every program that has been opened, and every edit. Undo does not take one away.
    programs: tuple[ChosenProgram, ...]
    undo_count: int
    redo_count: int

    @property
    def trace(self) -> Trace | None:
        """The trace that is shown, or None if no run has got as far as its passes."""
        return None if self.shown is None else self.shown.trace

    @property
    def baseline(self) -> Trace | None:
        """The run that the shown one is compared with: the pinned run, or else the run before."""
        baseline = self.run_before if self.state.pinned is None else self.state.pinned
        return None if baseline is self.trace else baseline

    @property
    def is_behind(self) -> bool:
        """Whether the trace that is shown was made from other inputs than the controls have."""
        return self.shown is not None and self.shown.state.inputs != self.state.inputs

    @property
    def status(self) -> str:
        """The status line, which never lets an earlier run pass for that of the controls."""
        if self.result.is_running:
            return self.result.status
        sentences = ["Cancelled."] if self.result.is_cancelled else []
        if self.trace is not None and self.is_behind:
            sentences.append(f"What is shown is the run before: {self.trace.recording.title}.")
        elif self.trace is not None:
            sentences.append(self.result.status or summary_of(self.trace))
        return " ".join(sentences)


def summary_of(trace: Trace) -> str:
    """A line that names a run's program, and counts its steps."""
    return f"On {trace.recording.data.program}: {trace.recording.summary}"
