"""Validates the steps of Python passes once a run is on screen, and words a note on a wrong one."""

import contextlib
from collections.abc import Callable

from passexplorer.errors import Error
from passexplorer.probes.validation.known_verdicts import (
    StepVerdict,
    has_python_pass,
    validate_python_steps,
    wrong_step_in_words,
)
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import outside_any_task, run_in_background
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer


class WrongPassNote:
    """Keeps `text` up to date for the shown run, and calls `redraw` whenever it changes."""

    def __init__(self, session: Session, viewer: SessionViewer, redraw: Callable[[], None]) -> None:
        self._session = session
        self._viewer = viewer
        self._redraw = redraw
        self._latest_work = LatestTask()
        self._run: RecordedRun | None = None
        self._wrong_steps: dict[int, StepVerdict] = {}
        session.watch(lambda view: (view.trace, view.is_behind), self._start)

    @property
    def text(self) -> str:
        """What is wrong with the first wrong step of the shown run; "" if none is known to be."""
        trace = self._session.view.trace
        if trace is None or trace.recording is not self._run or not self._wrong_steps:
            return ""
        first, *others = self._wrong_steps.values()
        text = wrong_step_in_words(trace.recording, first)
        if others:
            text += f" The list marks {counted(len(others), 'more wrong step')}."
        return text

    def show_counterexample(self) -> None:
        """Select the step that `text` is about, and open its verdict."""
        with self._session.drawing():
            if self.text:
                wrong = next(iter(self._wrong_steps.values()))
                if self._viewer.function != wrong.verdict.function:
                    self._viewer.function = None
                self._viewer.reveal(wrong.number)
                self._viewer.open_view("validate")

    def _start(self, _: object) -> None:
        """Stop validating, and start again on the shown run, unless another run is on its way."""
        view = self._session.view
        task = self._latest_work.replace()
        run = None if view.trace is None else view.trace.recording
        if run is not self._run:
            had_note = bool(self._wrong_steps)
            self._run = run
            self._wrong_steps = {}
            if had_note:
                self._redraw()
        if run is not None and not view.is_behind and has_python_pass(run):
            run_in_background(task, lambda: self._validate(task, run))

    def _validate(self, task: Task, run: RecordedRun) -> None:
        """Wait until the browser has drawn the run. Then mark each step as it is decided."""
        self._viewer.wait_until_drawn()
        task.check()
        # The user did not ask for this, so an error is shown only when they validate the step.
        with contextlib.suppress(Error):
            for step_verdict in validate_python_steps(run):
                with self._session.drawing(), outside_any_task():
                    task.check()
                    self._viewer.send_verdict_marks()
                    if step_verdict.verdict.result == "wrong":
                        self._wrong_steps[step_verdict.number] = step_verdict
                        self._redraw()
