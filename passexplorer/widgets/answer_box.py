"""A place in a panel for the answer to a question that may take a while."""

import contextlib
import functools
import html
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import NamedTuple

from passexplorer.errors import Error
from passexplorer.support import markup
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import outside_any_task, run_in_background
from passexplorer.tasks.progress import progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import Finding
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import ShownRun

_STALE = "This is about an earlier run."
_CANCELLED = "Cancelled."
# Says that a table goes on, where a browser hides its scroll bars. See controls.css.
_SCROLL_CUE = '<div class="px-scroll-cue"></div><div class="px-scroll-end"></div>'


class Reply(NamedTuple):
    """The answer to a question, or as much of it as has been found."""

    html: str
    # Called once when the reply is shown, if its run is still the one on screen.
    action: Callable[[], object] | None = None
    # What each of its *Try it* links tries, by the link's number.
    findings: Sequence[Finding] = ()
    # A short label for each of some passes, to be shown in the picker.
    marks: Mapping[str, str] = {}
    # Whether the work goes on, and another reply will take this one's place.
    is_partial: bool = False


Replies = Generator[Reply, None, None]
# Answers a question about a trace: all at once, or in ever fuller replies.
PanelQuestion = Callable[[Trace], Reply | Replies]


def _replies_to(question: PanelQuestion, trace: Trace) -> Replies:
    """Yield each reply to a question. After an error, the last has it below what had been found."""
    reply = Reply("")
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
        yield reply._replace(html=reply.html + markup.note(message), is_partial=False)


class AnswerBox(w.VBox):  # type: ignore[misc]
    """Answers one question at a time in the background, and dims an answer that is stale."""

    def __init__(self, session: Session, css_class: str, *, can_be_stale: bool = True) -> None:
        self._session = session
        self._can_be_stale = can_be_stale
        self._latest_question = LatestTask()
        self._question: PanelQuestion | None = None
        self._reply: Reply | None = None
        # The run that was asked about, and then any that the reply's action led to.
        self._runs_answered_for: list[ShownRun] = []
        # The program and the pipeline that the reply's action chose, until their run is shown.
        self._chosen_by_action: object = None
        self._is_working = False
        self._status = controls.plain_text("", "help")
        self._cancel = controls.button("Cancel", "Stop working on this question", self._stop)
        self._again = controls.button(
            "Ask again", "Ask about the run that is shown", lambda: self.ask(self._question)
        )
        self._line = controls.styled(w.HBox([self._status, self._cancel, self._again]), "row")
        self._body = controls.styled(w.HTML(), "answer-text", css_class)
        super().__init__([self._line, self._body])
        session.watch(lambda view: (view.trace, view.result.error), self._follow_run)

    @property
    def is_working(self) -> bool:
        """Whether an answer is being worked out, which another question would cancel."""
        return self._is_working

    @property
    def live_reply(self) -> Reply | None:
        """The reply, if it holds for the run that is shown; otherwise None."""
        view = self._session.view
        # The controls ask for a run that failed to start, so the one that is shown is not theirs.
        if view.result.error and view.is_behind:
            return None
        holds = any(run.is_same_as(view.shown) for run in self._runs_answered_for)
        return self._reply if holds else None

    def ask(self, question: PanelQuestion | None) -> None:
        """Ask about the shown run, in place of any earlier question. None clears the box."""
        with self._session.drawing():
            task = self._latest_question.replace()
            self._question = question
            self._body.value = ""
            self._reply = None
            self._runs_answered_for = []
            self._chosen_by_action = None
            self._show_idle()
            run = self._session.view.shown
            if question is not None and run is not None:
                self._show_status("Working on it", is_working=True)
                run_in_background(task, lambda: self._answer(task, question, run))

    def _answer(self, task: Task, question: PanelQuestion, run: ShownRun) -> None:
        """Work out the replies to a question, on this thread, and show each as it comes."""
        replies = _replies_to(question, run.trace)
        show_progress = functools.partial(self._show_progress, task)
        with progress_shown_by(show_progress), contextlib.closing(replies):
            for reply in replies:
                with self._session.drawing(), outside_any_task():
                    task.check()
                    self._show_reply(reply, run)

    def _show_progress(self, task: Task, text: str) -> None:
        """Show how far the work has come, unless the controls are busy.

        Work reports its progress from inside `Recording.cached`, for which a control may be
        waiting. So it must not wait for that control in turn.
        """
        lock = self._session.controls_lock
        if lock.acquire(blocking=False):
            try:
                task.check()
                self._show_status(text, is_working=True)
            finally:
                lock.release()

    def _stop(self) -> None:
        """Cancel the work on the question. A partial reply stays."""
        with self._session.drawing():
            self._latest_question.cancel()
            self._show_status(_CANCELLED, is_working=False)

    def _show_status(self, text: str, *, is_working: bool) -> None:
        """Show a status line, with the button to cancel if working, or else to ask again."""
        self._is_working = is_working
        self._status.value = html.escape(text)
        controls.set_visible(self._line, when=bool(text))
        controls.set_visible(self._cancel, when=is_working)
        controls.set_visible(self._again, when=not is_working)

    @property
    def _is_stale(self) -> bool:
        return self._can_be_stale and self._reply is not None and self.live_reply is None

    def _dim_if_stale(self) -> None:
        controls.set_class(self, "stale", is_on=self._is_stale)

    def _show_idle(self) -> None:
        """Show that no work is going on, and say so if the reply is stale or was cut short."""
        self._dim_if_stale()
        if self._is_stale:
            status = _STALE
        elif self._reply is not None and self._reply.is_partial:
            status = _CANCELLED
        else:
            status = ""
        self._show_status(status, is_working=False)

    def _follow_run(self, _: object) -> None:
        """Dim the reply if a new run makes it stale. A run that its action started does not."""
        run = self._session.view.shown
        if run and self._chosen_by_action == run.state.program_and_pipeline:
            self._runs_answered_for.append(run)
            self._chosen_by_action = None
        if self._is_working:
            self._dim_if_stale()
        else:
            self._show_idle()

    def _show_reply(self, reply: Reply, run: ShownRun) -> None:
        """Show a reply and, if it is complete and still holds, carry out its action."""
        self._reply = reply
        self._runs_answered_for = [run]
        self._body.value = reply.html + _SCROLL_CUE if "<table" in reply.html else reply.html
        if reply.is_partial:
            self._dim_if_stale()
            return
        self._show_idle()
        if reply.action and self.live_reply:
            before = self._session.view.state.program_and_pipeline
            reply.action()
            after = self._session.view.state.program_and_pipeline
            self._chosen_by_action = None if after == before else after
