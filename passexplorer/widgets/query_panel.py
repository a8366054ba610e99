"""The Explorer's Ask panel: its questions, and a place for an answer and for a comparison."""

import functools
from typing import Any

import ipywidgets as w

from passexplorer.errors import Error
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.programs.program import Program
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls, cutting_down, queries
from passexplorer.widgets.answer import Answer, Question, Replies, Reply
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.change_table import change_tables
from passexplorer.widgets.reruns import OvertakenError
from passexplorer.widgets.session import Session
from passexplorer.widgets.sought import Sought
from passexplorer.widgets.trying import tried
from passexplorer.widgets.viewer import SessionViewer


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

        def button(label: str, tip: str, question: Question) -> Any:
            return controls.button(label, tip, functools.partial(self._answer.ask, question))

        find = button("Find the step", "List each step at which it comes or goes", self._find)
        cut = button("Fewest passes", "Cut the pipeline down to what it takes", self._cut_down)
        shrink = controls.button(
            "Smallest IR", "Cut the program down to what it takes", self.reduce
        )
        try_all = button("Try every pass", "They are marked in Passes too", self._suggest)
        sweep = button("Sweep", "Run them all, with the other settings as they are", self._sweep)
        unblock = button("Try changes", "Run each change that you could make", self._unblock)
        missed = "For loops not vectorised, loads not hoisted, calls not inlined, checks kept."
        compared = controls.plain("Later runs are compared with it.", "help")
        rows = [
            controls.row("When the IR", self._sense, self._words, find, cut, shrink),
            controls.row(
                "What next?", try_all, controls.plain("On the IR after the last pass.", "help")
            ),
            controls.row("Why not?", unblock, controls.plain(missed, "help")),
            controls.row("For each value of", self._knob, self._values, sweep),
            self._answer,
            controls.row("What changes?", self._pin, compared),
            self._comparison,
        ]
        super().__init__(rows, layout={"grid_gap": "2px"})
        controls.styled(self, "controls-panel")
        controls.on_input(self._pin, self._pinning)
        # A knob that is on or off has both values tried.
        controls.on_input(
            self._knob, lambda k: controls.show(self._values, when=KNOBS[k].least is not None)
        )
        session.watch(
            lambda: session.can_replay,
            controls.needing_replay(cut, shrink, try_all, unblock, sweep),
        )
        session.watch(lambda: session.result.trace, self._mark)
        session.watch(lambda: (session.state.pinned, session.result.trace), self._compare)

    def _mark(self, _: object) -> None:
        reply = self._answer.live
        self._catalogue.mark(dict(reply.marks) if reply else {})

    def _pinning(self, is_on: bool) -> None:
        pinned = self._session.result.trace if is_on else None
        self._pin.value = pinned is not None
        self._session.change(lambda state: state.replace(pinned=pinned))

    def _compare(self, runs: tuple[Trace | None, Trace | None]) -> None:
        pinned = runs[0]
        self._pin.value = pinned is not None
        self._pin.description = "Pin this run" if pinned is None else "Unpin"
        self._comparison.ask(
            None if pinned is None else lambda trace: Reply(queries.comparison(pinned, trace))
        )

    def _sought(self) -> Sought:
        return Sought(self._words.value, self._sense.value, self._viewer.function)

    def _find(self, trace: Trace) -> Reply:
        answer, step = queries.appearances(trace, self._sought())
        return Reply(answer, None if step is None else lambda: self._viewer.reveal(step))

    def _cut_down(self, trace: Trace) -> Reply:
        answer, passes = cutting_down.fewest_passes(trace, self._sought())
        return Reply(
            answer,
            lambda: self._session.change(
                lambda state: state.with_every_step().with_arguments(pipeline=passes)
            ),
        )

    def reduce(self) -> None:
        """Cut the program down, and open the result. Cancel keeps the smallest so far."""
        session = self._session

        def question(trace: Trace) -> Reply:
            found: list[Program] = []
            try:
                answer, program = cutting_down.smallest_program(trace, self._sought(), found.append)
            except (OvertakenError, Error):
                for best in found[-1:]:
                    session.keep(best)
                raise
            if program is None:
                return Reply(answer)
            return Reply(answer, lambda: session.open(program))

        self._answer.ask(question)

    def _suggest(self, trace: Trace) -> Reply:
        answer, marks = queries.suggestions(trace)
        return Reply(answer, lambda: self._catalogue.mark(marks), marks=marks)

    def _sweep(self, trace: Trace) -> Reply:
        return Reply(
            queries.sweep(trace, self._knob.value, self._values.value, self._viewer.function)
        )

    def _unblock(self, trace: Trace) -> Replies:
        return change_tables(trace, self._viewer.function)

    def try_change(self, number: int) -> None:
        """Make one of the changes in the answer, if that is about the run that is shown."""
        with self._session.lock:
            reply, run = self._answer.live, self._session.shown
            if reply and run and number < len(reply.findings):
                # To that run's state: the present one may have an edit that does not compile.
                self._session.run(
                    lambda _: tried(reply.findings[number], run, self._session.versions)
                )
