"""Works out the note that says what a change did, once the new run is on screen."""

from collections.abc import Callable
from typing import NamedTuple

from passexplorer.errors import Error
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import run_in_background
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.outcome import cause_in_words, function_to_report, outcome_in_words
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer


class ChangeText(NamedTuple):
    """What was changed, and what came of it. Both are "" if there is nothing to compare."""

    cause: str = ""
    outcome: str = ""


class ChangeNote:
    """Keeps `text` up to date for the shown run, and calls `redraw` whenever it changes."""

    def __init__(self, session: Session, viewer: SessionViewer, redraw: Callable[[], None]) -> None:
        self.text = ChangeText()
        self._session = session
        self._viewer = viewer
        self._redraw = redraw
        self._comparison: RunComparison | None = None
        self._latest_work = LatestTask()
        self._function: str | None = None
        viewer.watch_screen(self._start)

    def _show(self, text: ChangeText) -> None:
        self.text = text
        self._redraw()

    def _start(self) -> None:
        """If the run or the function on screen has changed, start to work out the new note."""
        _, function, _, comparison = self._viewer.on_screen
        is_new = comparison is not self._comparison
        if not is_new and function == self._function:
            return
        self._comparison = comparison
        self._function = function
        task = self._latest_work.replace()
        if comparison is None:
            self._show(ChangeText())
            return
        if is_new:
            self._show(ChangeText(outcome=f"Comparing with {comparison.earlier_name}…"))
        run_in_background(task, lambda: self._compare_and_show(task, comparison))

    def _compare_and_show(self, task: Task, comparison: RunComparison) -> None:
        """Wait until the browser has drawn the run. Then compare it, and show the words."""
        self._viewer.wait_until_drawn()
        with self._session.drawing():
            task.check()
            function = self._viewer.function
            shown_function = self._viewer.shown_function
        try:
            function = function or function_to_report(comparison, shown_function)
            cause = comparison.cached(cause_in_words)
            text = ChangeText(cause, outcome_in_words(comparison, function))
        except Error as problem:
            reason = f"This run could not be compared with {comparison.earlier_name}. {problem}"
            text = ChangeText(outcome=reason)
        with self._session.drawing():
            task.check()
            self._show(text)
