"""A place for the answer to a question that may take a while."""

import html
from collections.abc import Callable

import ipywidgets as w

from passexplorer import markup
from passexplorer.errors import Error
from passexplorer.progress import progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls
from passexplorer.widgets.reruns import OvertakenError, Reruns, in_background
from passexplorer.widgets.session import Session

# Works a question out on a trace. It gives HTML, and what to do if that is still wanted by then.
Question = Callable[[Trace], tuple[str, Callable[[], object] | None]]
_STALE = "This is about an earlier run."


class Answer(w.VBox):  # type: ignore[misc]
    """One question at a time, answered off the main thread, and marked once its run is gone."""

    def __init__(self, session: Session, name: str, *, can_be_stale: bool = True) -> None:
        self._can_be_stale = can_be_stale
        self._session, self._reruns = session, Reruns(session.lock)
        self._question: Question | None = None
        self._about: Trace | None = None
        # What the answer has changed the state to. The run of that is its own too.
        self._made: object = None
        self._is_working = False
        self._words = controls.plain("", "help")
        self._cancel = controls.button("Cancel", "Stop working on it", self._stop)
        self._again = controls.button(
            "Ask again", "About this run", lambda: self.ask(self._question)
        )
        self._line = controls.styled(w.HBox([self._words, self._cancel, self._again]), "row")
        self._body = controls.styled(w.HTML(), "answer-text", name)
        super().__init__([self._line, self._body])
        session.watch(lambda: session.result.trace, self._follow)

    def _show(self, words: str, *, is_working: bool) -> None:
        self._is_working = is_working
        self._words.value = html.escape(words)
        controls.show(self._line, when=bool(words))
        controls.show(self._cancel, when=is_working)
        controls.show(self._again, when=not is_working)

    def _rest(self) -> None:
        is_stale = (
            self._can_be_stale
            and bool(self._body.value)
            and self._about is not self._session.result.trace
        )
        (self.add_class if is_stale else self.remove_class)("px-stale")
        self._show(_STALE * is_stale, is_working=False)

    def _follow(self, _: object) -> None:
        if self._made == self._session.state.program_and_pipeline:
            self._about, self._made = self._session.result.trace, None
        if not self._is_working:
            self._rest()

    def _stop(self) -> None:
        with self._reruns.next_turn():
            self._show("Cancelled.", is_working=False)

    def ask(self, question: Question | None) -> None:
        """A newer question overtakes an older. None clears the answer."""
        with (turn := self._reruns.next_turn()):
            self._question, self._body.value = question, ""
            self._rest()
            if question is None or (trace := self._session.result.trace) is None:
                return
            self._show("Working on it", is_working=True)

        def show(words: str) -> None:
            with turn:
                self._show(words, is_working=True)

        def work() -> None:
            try:
                with progress_shown_by(show):
                    answer, act = question(trace)
            except OvertakenError:
                raise
            except Exception as problem:
                words = str(problem) if isinstance(problem, Error) else repr(problem)
                answer, act = markup.note(words), None
            with turn:
                self._about, self._body.value = trace, answer
                self._rest()
                if act and trace is self._session.result.trace:
                    before = self._session.state.program_and_pipeline
                    act()
                    after = self._session.state.program_and_pipeline
                    self._made = None if after == before else after

        in_background(work)
