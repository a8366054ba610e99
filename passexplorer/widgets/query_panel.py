"""The Explorer's Ask panel: its questions, and a place for an answer and for a comparison."""

import functools
import html
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from passexplorer import markup
from passexplorer.errors import Error
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.progress import progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls, queries
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.reruns import OvertakenError, Reruns, in_background
from passexplorer.widgets.session import Session
from passexplorer.widgets.viewer import SessionViewer

# Works a question out on a trace. It gives HTML, and what to do if that is still wanted by then.
_Question = Callable[[Trace], tuple[str, Callable[[], object] | None]]
_STALE = "This is about an earlier run."


class Answer(w.VBox):  # type: ignore[misc]
    """One question at a time, answered off the main thread, and marked once its run is gone."""

    def __init__(self, session: Session, name: str) -> None:
        self._session, self._reruns = session, Reruns(session.lock)
        self._question: _Question | None = None
        self._about: Trace | None = None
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
        is_stale = bool(self._body.value) and self._about is not self._session.result.trace
        (self.add_class if is_stale else self.remove_class)("px-stale")
        self._show(_STALE * is_stale, is_working=False)

    def _follow(self, _: object) -> None:
        if not self._is_working:
            self._rest()

    def _stop(self) -> None:
        with self._reruns.next_turn():
            self._show("Cancelled.", is_working=False)

    def ask(self, question: _Question | None) -> None:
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
                answer, act = f'<div style="{markup.NOTE}">{html.escape(words)}</div>', None
            with turn:
                self._about, self._body.value = trace, answer
                self._rest()
                if act and trace is self._session.result.trace:
                    act()

        in_background(work)


def _row(title: str, *parts: Any) -> Any:
    label = w.HTML(f"<b>{title}</b>", layout={"width": "120px", "flex": "none"})
    return controls.styled(w.HBox([label, *parts]), "row")


class QueryPanel(w.VBox):  # type: ignore[misc]
    """The questions are in queries.py. This has their controls."""

    def __init__(self, session: Session, viewer: SessionViewer, catalogue: Catalogue) -> None:
        self._session, self._viewer, self._catalogue = session, viewer, catalogue
        self._sense = w.Dropdown(options={"has": True, "lacks": False}, layout={"width": "84px"})
        self._words = controls.styled(controls.entry(placeholder="some text, as in <4 x"), "sought")
        self._pin = w.ToggleButton(description="Pin this run", icon="thumb-tack")
        self._knob = controls.styled(w.Dropdown(options=list(KNOBS)), "swept")
        self._knob.value = "inliner_threshold"
        self._values = controls.styled(controls.entry("-100 0 225 1000"), "values")
        self._answer, self._comparison = Answer(session, "answer"), Answer(session, "comparison")

        def button(label: str, tip: str, question: _Question) -> Any:
            return controls.button(label, tip, functools.partial(self._answer.ask, question))

        find = button("Find the step", "List each step at which it comes or goes", self._find)
        cut = button("Fewest passes", "Cut the pipeline down to what it takes", self._cut_down)
        try_all = button("Try every pass", "They are marked in Passes too", self._suggest)
        sweep = button("Sweep", "Run them all, with the other settings as they are", self._sweep)
        compared = controls.plain("Later runs are compared with it.", "help")
        rows = [
            _row("When the IR", self._sense, self._words, find, cut),
            _row("For each value of", self._knob, self._values, sweep),
            _row("What next?", try_all, controls.plain("On the IR after the last pass.", "help")),
            self._answer,
            _row("What changes?", self._pin, compared),
            self._comparison,
        ]
        super().__init__(rows, layout={"grid_gap": "2px"})
        controls.styled(self, "controls-panel")
        controls.on_input(self._pin, self._pinning)
        # A knob that is on or off has both values tried.
        controls.on_input(
            self._knob, lambda k: controls.show(self._values, when=KNOBS[k].least is not None)
        )
        session.watch(lambda: session.result.trace, lambda _: catalogue.mark({}))
        session.watch(lambda: (session.state.pinned, session.result.trace), self._compare)

    def _pinning(self, is_on: bool) -> None:
        pinned = self._session.result.trace if is_on else None
        self._pin.value = pinned is not None
        self._session.change(lambda state: state.replace(pinned=pinned))

    def _compare(self, runs: tuple[Trace | None, Trace | None]) -> None:
        pinned = runs[0]
        self._pin.value = pinned is not None
        self._comparison.ask(
            None if pinned is None else lambda trace: (queries.comparison(pinned, trace), None)
        )

    def _sought(self) -> queries.Sought:
        return queries.Sought(self._words.value, self._sense.value, self._viewer.function)

    def _find(self, trace: Trace) -> tuple[str, Callable[[], object] | None]:
        answer, step = queries.appearances(trace, self._sought())
        return answer, None if step is None else lambda: self._viewer.reveal(step)

    def _cut_down(self, trace: Trace) -> tuple[str, Callable[[], object]]:
        answer, passes = queries.fewest_passes(trace, self._sought())
        return answer, lambda: self._session.change(
            lambda state: state.with_every_step().with_arguments(pipeline=passes)
        )

    def _suggest(self, trace: Trace) -> tuple[str, Callable[[], object]]:
        answer, marks = queries.suggestions(trace)
        return answer, lambda: self._catalogue.mark(marks)

    def _sweep(self, trace: Trace) -> tuple[str, None]:
        return queries.sweep(trace, self._knob.value, self._values.value), None
