"""An Explorer's state, its history for Undo and Redo, and the runs that follow each change.

watched_session.py says which locks may be held where.
"""

import dataclasses
import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from passexplorer.errors import Error, RunError
from passexplorer.hints.hint import HINTS_INCOMPLETE, Hint
from passexplorer.hints.hints import all_hints, quick_hints
from passexplorer.running.run import trace_of
from passexplorer.support.markup import counted
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import run_in_background
from passexplorer.tasks.progress import progress, seconds_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.widgets import skipped_steps
from passexplorer.widgets.baseline import is_of_same_program
from passexplorer.widgets.commands import open_command
from passexplorer.widgets.run_notes import have_files_changed, hints_on_lost_ir, hints_on_runner
from passexplorer.widgets.session_view import RunResult, SessionView, ShownRun, summary_of
from passexplorer.widgets.state import (
    NOTHING_OPEN,
    ChosenProgram,
    Selection,
    State,
    TraceWithoutProgram,
    compile_chosen,
    program_of_trace,
)
from passexplorer.widgets.undo_history import UndoHistory
from passexplorer.widgets.versions import SourceVersions
from passexplorer.widgets.watched_session import WatchedSession

if TYPE_CHECKING:
    from passexplorer.widgets.open_project import OpenProject

# Turns a state into the next one, or into a trace to show. It may run a compiler to do so.
SlowChange = Callable[[State], State | Trace]


def _failure_of(trace: Trace) -> RunError | None:
    """The error for a trace whose run failed, or None."""
    failure = trace.recording.data.failure
    return RunError(failure, trace) if failure else None


def _load_program_of(given: State | Trace) -> None:
    """Do the slow part of opening a trace, so that it is not done under the session's lock."""
    if isinstance(given, Trace):
        program_of_trace(given)


class Session(WatchedSession):
    """Every change to an Explorer goes through here, and its controls `watch` what comes of it."""

    def __init__(self, state: State) -> None:
        self.versions = SourceVersions()
        # The project whose files it opens, if the Explorer was given one.
        self.project: OpenProject | None = None
        # This lock guards everything from here to the next blank line.
        self._lock = threading.RLock()
        self._state = state
        self._result = RunResult()
        self._shown: ShownRun | None = None
        self._run_before: Trace | None = None
        # Whether the shown run is of half-typed text. No later run is compared with such a run.
        self._is_shown_run_replaced = False
        self._history = UndoHistory()
        self._programs: dict[ChosenProgram, None] = {state.program: None}
        # The traces that the user gave, each with its state. We may be unable to make them again.
        self._given_runs: list[ShownRun] = []
        self._latest_run = LatestTask()

        super().__init__()

    def _take_view(self) -> SessionView:
        """A consistent view of the session's state, result and programs, taken under the lock."""
        with self._lock:
            return SessionView(
                self._state,
                self._result,
                self._shown,
                self._run_before,
                tuple(self._programs),
                undo_count=len(self._history.earlier),
                redo_count=len(self._history.undone),
            )

    def _update_result(self, **changes: Any) -> None:
        self._result = dataclasses.replace(self._result, **changes)

    def _show_progress(self, task: Task, **changes: Any) -> None:
        """Change the result, and draw that only if the controls are free.

        Work reports its progress from inside `Recording.cached`, for which a control may be
        waiting. A later report, or the end of the work, draws whatever is left undrawn.
        """
        with self._watchers.changing(wait_seconds=0), self._lock:
            task.check()
            self._update_result(**changes)

    def _go_to(self, state: State) -> None:
        """Make a state the present one, as a step that Undo can take back."""
        if state == self._state:
            return
        if state.tried is self._state.tried:
            state = state.replace(tried=None)
        if self._state.program is not NOTHING_OPEN:
            self._history = self._history.after_leaving(self._state)
        elif state.program is not NOTHING_OPEN:
            del self._programs[NOTHING_OPEN]
        self._state = state
        self._programs.setdefault(state.program)

    def _run_if_inputs_differ(self, before: State) -> None:
        """If the state's inputs have changed, start a run, or go back to the one that is shown."""
        if self._state.inputs == before.inputs:
            return
        if self._shown and self._state.inputs == self._shown.state.inputs:
            trace = self._shown.trace
            self._finish(self._latest_run.replace(), trace, _failure_of(trace))
        else:
            self.run()

    def change(self, next_state: Callable[[State], State]) -> None:
        """Go to a new state. If it needs a run, that overtakes any other, in the background."""
        with self._changing():
            before = self._state
            self._go_to(next_state(before))
            if self._result.is_cancelled and self._state == before:
                self.run()
            else:
                self._run_if_inputs_differ(before)

    def replace_program(
        self, earlier: ChosenProgram, program: ChosenProgram, *, stays_in_menu: bool
    ) -> None:
        """Go to a program in place of the one that the last change went to, as one step for Undo.

        Its run is then compared with the one that `earlier`'s was compared with. If there has been
        another change since, this is a step of its own, and `earlier` stays.
        """
        with self._changing():
            before = self._state
            state = before.with_program(program)
            if self._history.has_just_opened(earlier, before):
                *others, self._state = self._history.earlier
                self._history = UndoHistory(tuple(others))
                if self._shown and self._shown.state.program == earlier:
                    self._is_shown_run_replaced = True
                if not stays_in_menu:
                    del self._programs[earlier]
            self._go_to(state)
            self._run_if_inputs_differ(before)

    def change_and_wait(self, next_state: Callable[[State], State]) -> None:
        """Go to a new state, and run it before returning. An interrupt takes the change back."""
        with self._lock:
            before = self._state
            history = self._history
            self._go_to(next_state(before))
            task = self._latest_run.replace()
        try:
            # A control may overtake this run, since a subshell answers the browser meanwhile.
            with task.running(), progress("Running passes", "step") as report_steps:
                self._run(task, report_steps)
        except KeyboardInterrupt:
            with self._changing():
                self._state = before
                self._history = history
                was_running = self._result.is_running
                self._update_result(status="", fraction_done=None, is_cancelled=was_running)
            raise

    def select(self, selection: Selection) -> None:
        """Note the user's selection. This adds no step to Undo, which restores it with a state."""
        with self._lock:
            self._state = self._state.replace(selection=selection)

    def undo(self) -> None:
        """Go back to the state before the last change, if there is one."""
        self._move_through_history(UndoHistory.undo)

    def redo(self) -> None:
        """Take the last `undo` back, if nothing has been changed since."""
        self._move_through_history(UndoHistory.redo)

    def _move_through_history(
        self, move: Callable[[UndoHistory, State], tuple[UndoHistory, State]]
    ) -> None:
        with self._changing():
            before = self._state
            self._history, self._state = move(self._history, before)
            self._run_if_inputs_differ(before)

    def cancel(self) -> None:
        """Stop the run that is under way. The state stays, for `run` or `undo`."""
        with self._changing():
            if self._result.is_running:
                self._latest_run.cancel()
                self._update_result(status="", fraction_done=None, is_cancelled=True)

    def show_error(self, problem: Error) -> None:
        """Show why a change was not made. The state and its run stay as they are."""
        with self._changing():
            self._update_result(error=problem)

    def open(self, chosen: ChosenProgram) -> None:
        """Go to a program; or, if the user gave it as part of a trace, to that trace."""

        def next_state(state: State) -> State:
            """The state with the chosen program, reusing the latest trace that was given for it."""
            for given in reversed(self._given_runs):
                if given.state.program == chosen:
                    return state.with_trace(given.trace)
            return state.with_program(chosen)

        self.change(next_state)

    def add_to_menu(self, chosen: ChosenProgram) -> None:
        """Put a program in the menu of programs, without opening it."""
        with self._changing():
            self._programs.setdefault(chosen)

    def show_trace(self, trace: Trace) -> None:
        """Go to a run that has been made already."""
        _load_program_of(trace)
        self.show_run(trace, lambda _: self._state_for(trace))

    def show_run(self, trace: Trace, next_state: Callable[[State], State], note: str = "") -> None:
        """Go to a new state, whose run this is. The trace is kept no longer than any other run."""
        with self._changing():
            self._go_to(next_state(self._state))
            self._finish(self._latest_run.replace(), trace, _failure_of(trace))
            self._update_result(note=note)

    def _state_for(self, given: State | Trace) -> State:
        """A state as it is; or the state of a trace, which is remembered as that state's run."""
        if not isinstance(given, Trace):
            return given
        state = self._state.with_trace(given)
        self._given_runs.append(ShownRun(given, state))
        return state

    def run(self, slow_change: SlowChange | None = None) -> None:
        """Run the state in the background, after making a slow change to it if one is given."""
        with self._changing():
            task = self._latest_run.replace()
            expected_steps = len(self._shown.trace) if self._shown else 0
            self._update_result(status="Running", fraction_done=0.0, is_cancelled=False)
            work = functools.partial(self._run_with_progress_bar, task, expected_steps, slow_change)
            run_in_background(task, work)

    def _run_with_progress_bar(
        self, task: Task, expected_steps: int, slow_change: SlowChange | None
    ) -> None:
        """Do a run's work in the background. Any fault of ours is shown as the run's error."""

        def report_steps(finished: int) -> None:
            """Show how many steps have finished, and an estimate of the fraction that is done."""
            status = f"Running: {counted(finished, 'step')}" if finished else "Running"
            fraction_done = finished / max(expected_steps, 1.2 * finished, 1)
            self._show_progress(task, status=status, fraction_done=fraction_done)

        try:
            self._run(task, report_steps, slow_change)
        except Exception as fault:
            # Nobody sees what a thread raises, and the progress bar would stay for ever.
            self._finish(task, None, Error(f"{type(fault).__name__}: {fault}"))

    def _run(
        self,
        task: Task,
        report_steps: Callable[[int], None],
        slow_change: SlowChange | None = None,
    ) -> None:
        """Do all that a run takes, on this thread, and show the trace or the error."""
        trace: Trace | None = None
        error: Error | None = None
        try:
            if slow_change:
                self._make_slow_change(task, slow_change)
            self._open_pending_command(task)
            state = self._state
            if (given := self._given_trace_for(state)) is not None:
                self._finish(task, given, _failure_of(given))
                return
            trace = self._record(task, state, report_steps)
        except RunError as problem:
            error = problem
            trace = problem.trace
        except Error as problem:
            error = problem
        if trace is not None:
            self._find_selection(task, trace)
        self._finish(task, trace, error)

    def _make_slow_change(self, task: Task, slow_change: SlowChange) -> None:
        """Work out a change outside the lock, and then go to its state."""
        before = self._state
        changed = slow_change(before)
        _load_program_of(changed)
        with self._changing(task):
            state = self._state_for(changed)
            # What the user has selected and pinned meanwhile stays, unless *Try it* selects a step.
            is_from_try_it = state.tried is not None and state.tried is not before.tried
            selection = state.selection if is_from_try_it else self._state.selection
            self._go_to(state.replace(selection=selection, pinned=self._state.pinned))

    def _open_pending_command(self, task: Task) -> None:
        """Compile a typed command, and put its program in the state. This adds no step to Undo."""
        state = self._state
        if state.command is None:
            return
        opened = open_command(state.command, state)
        _load_program_of(opened)
        with self._changing(task):
            self._state = self._state_for(opened).replace(
                command=None,
                selection=self._state.selection,
                pinned=self._state.pinned,
            )
            self._programs.setdefault(self._state.program)

    def _given_trace_for(self, state: State) -> Trace | None:
        """The trace that the user gave for a state, or None if the state has to be run."""
        if isinstance(state.program, TraceWithoutProgram):
            return state.program.trace
        for given in reversed(self._given_runs):
            if given.state.inputs == state.inputs:
                return given.trace
        return None

    def _record(self, task: Task, state: State, report_steps: Callable[[int], None]) -> Trace:
        """Compile a state's program, and run it without the steps that are switched off."""
        program = compile_chosen(state.program)
        with self._changing(task):
            self._update_result(program=program)
        run = functools.partial(trace_of, program, watcher=report_steps)
        if state.off:
            return skipped_steps.run_without(state.off, state.settings, run)
        return run(state.settings)

    def _find_selection(self, task: Task, trace: Trace) -> None:
        """Find the step that *Try it* wants selected, unless the user selects another meanwhile."""
        wanted = self._state.selection
        if wanted.find is None:
            return
        selection = wanted.find(trace.recording)
        with self._changing(task):
            if self._state.selection is wanted:
                self.select(selection)

    def _finish(self, task: Task, trace: Trace | None, error: Error | None) -> None:
        """End a run: show its trace if it has one, and its error. Slow hints follow later."""
        is_stale_on_disk = have_files_changed(self._state.program)
        hints = () if trace is None else tuple(quick_hints(trace.recording))
        with self._changing(task):
            self._result = RunResult(
                self._result.program, error, hints, has_changed_on_disk=is_stale_on_disk
            )
            if trace is not None:
                self._show_run(task, trace)

    def _show_run(self, task: Task, trace: Trace) -> None:
        """Make a trace the shown one, update the skipped steps, and start on its slow hints."""
        run = trace.recording
        previous = self._shown.trace if self._shown else None
        missing = skipped_steps.absent_from(trace, self._state.off)
        self._state = self._state.replace(
            settings=self._state.settings.replace(skip=frozenset(run.data.switched_off)),
            off=(*skipped_steps.finders_of(trace, run.data.switched_off), *missing),
        )
        shown = ShownRun(trace, self._state)
        if self._shown and previous is not trace:
            if not is_of_same_program(self._shown, shown):
                self._run_before = None
            elif not self._is_shown_run_replaced:
                self._run_before = previous
        self._is_shown_run_replaced = False
        self._shown = shown
        program = program_of_trace(trace)
        if isinstance(program, TraceWithoutProgram):
            self._update_result(program=None, status=summary_of(trace))
            return
        notes = [*hints_on_runner(previous, trace), *skipped_steps.hints_on_missing(missing)]
        if earlier := self._history.earlier:
            notes = [*hints_on_lost_ir(earlier[-1].program, self._state.program), *notes]
        hints = (*notes, *self._result.hints)
        self._update_result(program=program, status=summary_of(trace), hints=hints)
        run_in_background(task, lambda: self._add_slow_hints(task, trace, notes))

    def _add_slow_hints(self, task: Task, trace: Trace, notes: Sequence[Hint]) -> None:
        """Find the hints that take more runs, and show them after `notes`."""

        def show_seconds(seconds: int) -> None:
            self._show_progress(task, status=f"{summary_of(trace)}. Looking for hints: {seconds} s")

        with seconds_shown_by(show_seconds):
            try:
                hints = all_hints(trace.recording)
            except Error as problem:
                hints = [*quick_hints(trace.recording), Hint(f"{HINTS_INCOMPLETE} {problem}")]
        with self._changing(task):
            self._update_result(status=summary_of(trace), hints=(*notes, *hints))
