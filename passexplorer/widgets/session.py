"""An Explorer's state, the states before and after it, and the run that follows it."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from passexplorer.errors import Error, InputError, RunError
from passexplorer.hints.hint import HINTS_INCOMPLETE, Hint
from passexplorer.hints.hints import all_hints, quick_hints
from passexplorer.programs.editing import changed_headers, has_changed_on_disk
from passexplorer.programs.program import Program
from passexplorer.runners.runner import Need
from passexplorer.running.run import trace_of
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import each_second, progress, progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.widgets.commands import open_command
from passexplorer.widgets.reruns import OvertakenError, Reruns, Turn, in_background
from passexplorer.widgets.state import Recorded, Selection, State, Subject, TypedCommand, program_of
from passexplorer.widgets.switching import (
    absent_from,
    consequences,
    lost,
    run_without,
    switched_off,
)
from passexplorer.widgets.versions import Versions

_Part = TypeVar("_Part")
# Makes a state of another, or a trace to show, and may take a compiler to do it.
SlowChange = Callable[[State], State | Trace]


@dataclass(frozen=True)
class Run:
    """A trace, and the state that it is the run of."""

    trace: Trace
    state: State

    def is_same_as(self, other: "Run | None") -> bool:
        """Whether what holds of one holds of the other, down to the numbers of the steps.

        The same inputs need not give that: a header, a plugin or a Python pass may have changed.
        """
        if other is None or other.trace is self.trace:
            return other is not None
        return self.state.inputs == other.state.inputs and self.outline == other.outline

    @functools.cached_property
    def outline(self) -> object:
        """The IR that went in, and what each step made of it."""
        run = self.trace.recording
        steps = run.data.steps[["name", "function", "changed", "instructions_after"]].tolist()
        strings = run.data.strings
        ir = self.trace.program.ir if run.runner.can(Need.NEW_RUN) else None
        return ir, [(strings[name], strings[function], *rest) for name, function, *rest in steps]


@dataclass(frozen=True)
class Result:
    """What has come of the state so far."""

    # The last that compiled, and the last run that got as far as its passes.
    program: Program | None = None
    trace: Trace | None = None
    error: Error | None = None
    hints: tuple[Hint, ...] = ()
    words: str = ""
    # While a run is under way: how much of it seems to be done, from 0 to 1.
    share: float | None = None
    is_cancelled: bool = False
    # Whether the program's file had other text when the run ended.
    is_outdated: bool = False


def _failure_of(trace: Trace) -> RunError | None:
    failure = trace.recording.data.failure
    return RunError(failure, trace) if failure else None


class Session:
    """Every change goes through here, and the controls are told of what they `watch`."""

    def __init__(self, state: State) -> None:
        self.state, self.result = state, Result()
        self.earlier: list[State] = []
        self.later: list[State] = []
        # Every program that has been opened, and every edit. Undo does not take one away.
        self.programs: dict[Subject, None] = {state.program: None}
        self.versions = Versions()
        # Traces that were given, each with its state's inputs. They may not be ours to make again.
        self._given: list[tuple[tuple[object, ...], Trace]] = []
        # The trace in the result. The state may have gone on since.
        self.shown: Run | None = None
        self._reruns = Reruns()
        self.lock = self._reruns.lock
        self._watchers: list[Callable[[], None]] = []

    @property
    def can_replay(self) -> bool:
        """Whether LLVM can make the trace that is shown again. A log's it cannot."""
        return self.result.trace is None or self.result.trace.recording.runner.can(Need.NEW_RUN)

    @property
    def is_behind(self) -> bool:
        """Whether the trace that is shown is the run of other inputs than the controls show."""
        return self.shown is not None and self.shown.state.inputs != self.state.inputs

    @property
    def status(self) -> str:
        """A line about the run. It never lets an earlier run pass for that of the controls."""
        if self.result.share is not None:
            return self.result.words
        sentences = ["Cancelled."] if self.result.is_cancelled else []
        if self.shown is not None and self.is_behind:
            run = self.shown.trace.recording
            sentences.append(f"What is shown is the run before: {run.title}.")
        elif self.shown is not None:
            run = self.shown.trace.recording
            sentences.append(self.result.words or f"On {run.data.program}: {run.summary}")
        return " ".join(sentences)

    def watch(self, part: Callable[[], _Part], show: Callable[[_Part], None]) -> None:
        """Call `show` now, and again whenever `part` gives something else."""
        shown = [part()]

        def look() -> None:
            if (now := part()) != shown[0]:
                shown[0] = now
                show(now)

        self._watchers.append(look)
        show(shown[0])

    def _update(self, **changes: Any) -> None:
        with self.lock:
            self.result = dataclasses.replace(self.result, **changes)
            for look in self._watchers:
                look()

    def _push(self, state: State) -> None:
        if state != self.state:
            if state.tried is self.state.tried:
                state = state.replace(tried=None)
            self.earlier.append(self.state)
            self.later.clear()
            self.state = state
            self.programs.setdefault(state.program)

    def _follow(self, before: State) -> None:
        if self.state.inputs == before.inputs:
            self._update()
        elif self.shown and self.state.inputs == self.shown.state.inputs:
            trace = self.shown.trace
            self._finish(self._reruns.next_turn(), trace, _failure_of(trace))
        else:
            self.run()

    def change(self, make: Callable[[State], State]) -> None:
        """Go to a new state. If it needs a run, that overtakes any other, in the background."""
        with self.lock:
            before = self.state
            self._push(make(before))
            if self.result.is_cancelled and self.state == before:
                self.run()
            else:
                self._follow(before)

    def change_and_wait(self, make: Callable[[State], State]) -> None:
        """As `change`, but the run is over on return. An interrupt takes the change back."""
        with self.lock:
            before, earlier, later = self.state, [*self.earlier], [*self.later]
            self._push(make(before))
            turn = self._reruns.next_turn()
        try:
            # A control may overtake this run, since a subshell answers the browser meanwhile.
            with contextlib.suppress(OvertakenError), progress("Running passes", "step") as watcher:
                self._run(turn, watcher)
        except KeyboardInterrupt:
            with self.lock:
                self.state, self.earlier, self.later = before, earlier, later
                self._update(words="", share=None, is_cancelled=self.result.share is not None)
            raise

    def select(self, selection: Selection) -> None:
        """Undo brings a state's selection back with it, but does not stop at each click."""
        with self.lock:
            self.state = self.state.replace(selection=selection)

    def _travel(self, source: list[State], destination: list[State]) -> None:
        with self.lock:
            if source:
                destination.append(self.state)
                self.state = source.pop()
                self._follow(destination[-1])

    def undo(self) -> None:
        """Go back to the state before."""
        self._travel(self.earlier, self.later)

    def redo(self) -> None:
        """Take an undo back."""
        self._travel(self.later, self.earlier)

    def cancel(self) -> None:
        """Stop the run. The state stays, for `run` or `undo`."""
        with self.lock:
            if self.result.share is not None:
                self._reruns.next_turn()
                self._update(words="", share=None, is_cancelled=True)

    def refuse(self, problem: Error) -> None:
        """Show why a change was not made. The state and its run stay as they are."""
        self._update(error=problem)

    def open(self, subject: Subject) -> None:
        """Go to a program, or to the trace that came with it."""
        given = [trace for (own, *_), trace in self._given if own == subject]
        self.change(
            lambda state: state.with_trace(given[-1]) if given else state.with_program(subject)
        )

    def keep(self, program: Subject) -> None:
        """Put a program among the others, without opening it."""
        with self.lock:
            self.programs.setdefault(program)
            self._update()

    def _take(self, trace: Trace) -> State:
        state = self.state.with_trace(trace)
        self._given.append((state.inputs, trace))
        return state

    def adopt(self, trace: Trace) -> None:
        """Show a run that has been made already."""
        with self.lock:
            self._push(self._take(trace))
            self._finish(self._reruns.next_turn(), trace, _failure_of(trace))

    def run(self, first: SlowChange | None = None) -> None:
        """Run in the background, after a slow change if one is given."""
        with self.lock:
            turn, expected = self._reruns.next_turn(), len(self.result.trace or ())
            self._update(words="Running", share=0.0, is_cancelled=False)

        def watcher(finished: int) -> None:
            with turn:
                words = f"Running: {counted(finished, 'step')}" if finished else "Running"
                self._update(words=words, share=finished / max(expected, 1.2 * finished, 1))

        def work() -> None:
            try:
                with progress_shown_by(lambda _: turn.check()):
                    self._run(turn, watcher, first)
            except Exception as fault:
                # Nobody sees what a thread raises, and the progress bar would stay for ever.
                self._finish(turn, None, Error(f"{type(fault).__name__}: {fault}"))

        in_background(work)

    def _run(
        self, turn: Turn, watcher: Callable[[int], None], first: SlowChange | None = None
    ) -> None:
        trace, error = None, None
        try:
            if first:
                made = first(before := self.state)
                with turn:
                    made = self._take(made) if isinstance(made, Trace) else made
                    now = self.state
                    is_tried = made.tried is not None and made.tried is not before.tried
                    selection = made.selection if is_tried else now.selection
                    self._push(made.replace(selection=selection, pinned=now.pinned))
                    self._update()
            self._open_pending_command(turn)
            state = self.state
            for inputs, given in reversed(self._given):
                if inputs == state.inputs or state.program == Recorded(given):
                    self._finish(turn, given, _failure_of(given))
                    return
            program = program_of(state.program)
            with turn:
                self._update(program=program)
            run = functools.partial(trace_of, program, watcher=watcher)
            trace = (
                run_without(state.off, state.settings, run) if state.off else run(state.settings)
            )
        except Error as problem:
            error, trace = problem, problem.trace if isinstance(problem, RunError) else None
        if trace is not None:
            self._find_selection(turn, trace)
        self._finish(turn, trace, error)

    def _open_pending_command(self, turn: Turn) -> None:
        """Give the state the program of its command. For Undo, that is part of typing it."""
        state = self.state
        if (command := state.pending_command) is None:
            return
        opened = open_command(command, state)
        with turn:
            opened = self._take(opened) if isinstance(opened, Trace) else opened
            self.state = opened.replace(
                command=TypedCommand(command, is_opened=True),
                selection=self.state.selection,
                pinned=self.state.pinned,
            )
            self.programs.setdefault(opened.program)
            self._update()

    def _find_selection(self, turn: Turn, trace: Trace) -> None:
        wanted = self.state.selection
        if wanted.find:
            found = wanted.find(trace.recording)
            with turn:
                if self.state.selection is wanted:
                    self.select(found)

    def _finish(self, turn: Turn, trace: Trace | None, error: Error | None) -> None:
        ending = {"error": error, "share": None, "is_cancelled": False, "is_outdated": False}
        with contextlib.suppress(InputError):
            chosen = self.state.program
            ending["is_outdated"] = isinstance(chosen, Program) and bool(
                has_changed_on_disk(chosen) or changed_headers(chosen)
            )
        with turn:
            if trace is None:
                self._update(words="", hints=(), **ending)
                return
            run, previous, wanted = trace.recording, self.result.trace, self.state.off
            off = switched_off(trace, run.data.switched_off)
            settings = self.state.settings.replace(skip=frozenset(run.data.switched_off))
            missing = absent_from(trace, wanted)
            self.state = self.state.replace(settings=settings, off=(*off, *missing))
            self.shown = Run(trace, self.state)
            notes, words = lost(missing), f"On {run.data.program}: {run.summary}"
            if not run.runner.can(Need.NEW_RUN):
                hints = tuple(quick_hints(run))
                self._update(program=None, trace=trace, words=words, hints=hints, **ending)
                return
            runner = trace.recording.runner
            hints = (*quick_hints(run), *notes)
            self._update(program=runner.program, trace=trace, words=words, hints=hints, **ending)
        in_background(lambda: self._add_hints(turn, previous, trace, words, notes))

    def _add_hints(
        self, turn: Turn, previous: Trace | None, trace: Trace, words: str, notes: list[Hint]
    ) -> None:
        def show_wait(seconds: int) -> None:
            with turn:
                self._update(words=f"{words}. Looking for hints: {seconds} s")

        keep_going = each_second(show_wait)

        def watcher(_: object) -> None:
            turn.check()
            keep_going()

        with progress_shown_by(watcher):
            try:
                found = all_hints(trace.recording)
            except Error as problem:
                found = [
                    *quick_hints(trace.recording),
                    Hint(f"{HINTS_INCOMPLETE} {problem}"),
                ]
            hints = (*found, *notes, *consequences(previous, trace))
        with turn:
            self._update(words=words, hints=hints)
