"""A place for the answer to a question that may take a while."""

import contextlib
import html
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import NamedTuple

import ipywidgets as w

from passexplorer.errors import Error
from passexplorer.support import markup
from passexplorer.tasks.progress import progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import Finding
from passexplorer.widgets import controls
from passexplorer.widgets.reruns import OvertakenError, Reruns, in_background
from passexplorer.widgets.session import Run, Session

_STALE = "This is about an earlier run."
_CANCELLED = "Cancelled."
# Says that a table goes on, where a browser hides its scroll bars. See controls.css.
_SCROLL_CUE = '<div class="px-scroll-cue"></div><div class="px-scroll-end"></div>'


class Reply(NamedTuple):
    """What a question gives."""

    html: str
    # Done once, if the run is still shown by then.
    act: Callable[[], object] | None = None
    # What its *Try it* links are for, by number.
    findings: Sequence[Finding] = ()
    # A word on each of some passes, for the picker.
    marks: Mapping[str, str] = {}
    # Whether the work goes on, and another will take its place.
    is_partial: bool = False


Replies = Generator[Reply, None, None]
Question = Callable[[Trace], Reply | Replies]


def _replies(question: Question, trace: Trace) -> Replies:
    """A failure is said below what had been found."""
    reply = Reply("")
    try:
        if isinstance(given := question(trace), Reply):
            yield given
            return
        with contextlib.closing(given):
            for reply in given:
                yield reply
    except OvertakenError:
        raise
    except Exception as problem:
        words = str(problem) if isinstance(problem, Error) else repr(problem)
        yield reply._replace(html=reply.html + markup.note(words), is_partial=False)


class Answer(w.VBox):  # type: ignore[misc]
    """One question at a time, answered off the main thread, and dimmed while it does not hold."""

    def __init__(self, session: Session, name: str, *, can_be_stale: bool = True) -> None:
        self._can_be_stale = can_be_stale
        self._session, self._reruns = session, Reruns(session.lock)
        self._question: Question | None = None
        self._reply: Reply | None = None
        self._about: list[Run] = []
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
        session.watch(lambda: (session.result.trace, session.result.error), self._follow)

    @property
    def live(self) -> Reply | None:
        """The answer, if it holds of the run that is shown."""
        # The controls ask for a run that failed to start, so the one that is shown is not theirs.
        if self._session.result.error and self._session.is_behind:
            return None
        is_live = any(run.is_same_as(self._session.shown) for run in self._about)
        return self._reply if is_live else None

    def _show(self, words: str, *, is_working: bool) -> None:
        self._is_working = is_working
        self._words.value = html.escape(words)
        controls.show(self._line, when=bool(words))
        controls.show(self._cancel, when=is_working)
        controls.show(self._again, when=not is_working)

    def _dim_if_stale(self) -> bool:
        is_stale = self._can_be_stale and self._reply is not None and self.live is None
        (self.add_class if is_stale else self.remove_class)("px-stale")
        return is_stale

    def _rest(self) -> None:
        is_cut_short = self._reply is not None and self._reply.is_partial
        self._show(_STALE if self._dim_if_stale() else _CANCELLED * is_cut_short, is_working=False)

    def _follow(self, _: object) -> None:
        if (run := self._session.shown) and self._made == run.state.program_and_pipeline:
            self._about, self._made = [*self._about, run], None
        if self._is_working:
            self._dim_if_stale()
        else:
            self._rest()

    def _stop(self) -> None:
        with self._reruns.next_turn():
            self._show(_CANCELLED, is_working=False)

    def _take(self, reply: Reply, run: Run) -> None:
        self._reply, self._about = reply, [run]
        self._body.value = reply.html + _SCROLL_CUE * ("<table" in reply.html)
        if reply.is_partial:
            self._dim_if_stale()
            return
        self._rest()
        if reply.act and self.live:
            before = self._session.state.program_and_pipeline
            reply.act()
            after = self._session.state.program_and_pipeline
            self._made = None if after == before else after

    def ask(self, question: Question | None) -> None:
        """A newer question overtakes an older. None clears the answer."""
        with (turn := self._reruns.next_turn()):
            self._question, self._body.value = question, ""
            self._reply, self._about, self._made = None, [], None
            self._rest()
            if question is None or (run := self._session.shown) is None:
                return
            self._show("Working on it", is_working=True)

        def show(words: str) -> None:
            with turn:
                self._show(words, is_working=True)

        def work() -> None:
            with progress_shown_by(show), contextlib.closing(_replies(question, run.trace)) as own:
                for reply in own:
                    with turn:
                        self._take(reply, run)

        in_background(work)
