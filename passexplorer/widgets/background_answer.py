"""Works out the answer to one question in the background, where it can be cancelled."""

import contextlib
import functools
from collections.abc import Callable

from passexplorer.errors import Error
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import outside_any_task, run_in_background
from passexplorer.tasks.progress import progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.widgets.replies import Replies, Reply
from passexplorer.widgets.session import Session

CANCELLED = "Cancelled."
# Answers a question about a trace: all at once, or in ever fuller replies.
PanelQuestion = Callable[[Trace], Reply | Replies]


def _replies_to(question: PanelQuestion, trace: Trace) -> Replies:
    """Yield each reply to a question. After an error, the last has it below what had been found."""
    reply = Reply()
    try:
        answer = question(trace)
        if isinstance(answer, Reply):
            yield answer
            return
        with contextlib.closing(answer):
            for reply in answer:
                yield reply
    except Exception as problem:
        message = str(problem) if isinstance(problem, Error) else repr(problem)
        yield reply._replace(notes=(*reply.notes, message), is_partial=False)


class BackgroundAnswer:
    """The latest `reply` to a question, and the `progress` of the work on it.

    `on_change` is called, with the controls' lock held, whenever either has changed.
    """

    def __init__(self, session: Session, on_change: Callable[[], None]) -> None:
        self._session = session
        self._on_change = on_change
        self._latest_question = LatestTask()
        self.reply = Reply()
        # How far the work has come, or "" if none is going on.
        self.progress = ""
        self.is_cancelled = False

    @property
    def is_working(self) -> bool:
        """Whether an answer is being worked out."""
        return bool(self.progress)

    def ask(self, question: PanelQuestion, trace: Trace) -> None:
        """Start on a question, in the place of any earlier one."""
        with self._session.drawing():
            task = self._latest_question.replace()
            self.reply = Reply(is_partial=True)
            self.progress = "Working on it"
            self.is_cancelled = False
            self._on_change()
            run_in_background(task, lambda: self._answer(task, question, trace))

    def cancel(self) -> None:
        """Stop the work, if any is going on. A partial reply stays."""
        with self._session.drawing():
            if self.is_working:
                self._latest_question.cancel()
                self.progress = ""
                self.is_cancelled = True
                self._on_change()

    def _answer(self, task: Task, question: PanelQuestion, trace: Trace) -> None:
        """Work out the replies on this thread, and hand each over as it comes."""
        replies = _replies_to(question, trace)
        show_progress = functools.partial(self._show_progress, task)
        with progress_shown_by(show_progress), contextlib.closing(replies):
            for reply in replies:
                with self._session.drawing(), outside_any_task():
                    task.check()
                    self.reply = reply
                    if not reply.is_partial:
                        self.progress = ""
                    self._on_change()

    def _show_progress(self, task: Task, text: str) -> None:
        """Show how far the work has come, unless the controls are busy.

        Work reports its progress from inside `Recording.cached`, for which a control may be
        waiting. So it must not wait for that control in turn.
        """
        lock = self._session.controls_lock
        if lock.acquire(blocking=False):
            try:
                task.check()
                if text and self.is_working:
                    self.progress = text
                    self._on_change()
            finally:
                lock.release()
