"""The Explorer's Ask panel: its questions, and a place for an answer and for a comparison."""

import contextlib
import functools
from typing import Any

from passexplorer.pipeline.tuning import KNOBS
from passexplorer.programs.program import Program
from passexplorer.queries.minimizing import why_not_minimize
from passexplorer.queries.subjects import why_not_reduce
from passexplorer.queries.suggestions import suggest, why_not_suggest
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.support import markup
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.answer_box import AnswerBox, PanelQuestion, Replies, Reply
from passexplorer.widgets.availability import ButtonGuard, ReasonToRefuse
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.change_table import change_tables
from passexplorer.widgets.comparison_answer import compare_with_pinned
from passexplorer.widgets.optimiser_steps import last_ir_of
from passexplorer.widgets.reduction_answers import ReductionAnswer, fewest_passes, smallest_program
from passexplorer.widgets.session import Session
from passexplorer.widgets.sought_text import SoughtText
from passexplorer.widgets.sweep_answer import sweep_knob
from passexplorer.widgets.text_answers import find_the_step
from passexplorer.widgets.try_it import state_with_finding
from passexplorer.widgets.viewer import SessionViewer


def _why_no_new_run(run: RecordedRun) -> str:
    return run.runner.why_not(Need.NEW_RUN)


def _why_no_changes(run: RecordedRun) -> str:
    return run.runner.why_not(Need.SAME_PASSES)


class QueryPanel(w.VBox):  # type: ignore[misc]
    """The controls of the Ask panel. Each question's answer is worked out in a file of its own."""

    def __init__(self, session: Session, viewer: SessionViewer, catalogue: Catalogue) -> None:
        self._session = session
        self._viewer = viewer
        self._catalogue = catalogue
        self._has_or_lacks = w.Dropdown(
            options={"has": True, "lacks": False}, layout={"width": "84px"}
        )
        self._text = controls.text_box(placeholder="some text, as in <4 x")
        controls.styled(self._text, "sought")
        self._knob = w.Dropdown(options=list(KNOBS), value="inliner_threshold")
        controls.styled(self._knob, "swept")
        self._values = controls.styled(controls.text_box("-100 0 225 1000"), "values")
        self._pin = w.ToggleButton(description="Pin this run", icon="thumb-tack")
        self._answer = AnswerBox(session, "answer")
        self._comparison = AnswerBox(session, "comparison")
        self._guard = ButtonGuard()
        super().__init__(self._make_rows(), layout={"grid_gap": "2px"})
        controls.styled(self, "controls-panel")
        controls.on_input(self._pin, session.input_handler(self._set_pinned))
        controls.on_input(self._knob, self._show_values_if_needed)
        session.watch(lambda view: view.trace, self._guard.update)
        session.watch(lambda view: view.trace, lambda _: self._mark_passes())
        session.watch(lambda view: (view.state.pinned, view.trace), lambda _: self._compare())

    def _button(
        self, label: str, tooltip: str, question: PanelQuestion, why_not: ReasonToRefuse
    ) -> Any:
        """Make a button that asks a question, and is off for a run that cannot answer it."""
        button = controls.button(label, tooltip, functools.partial(self._answer.ask, question))
        return self._guard.guard(button, why_not)

    def _make_rows(self) -> list[Any]:
        """Create the query buttons, and return the panel's rows from top to bottom."""
        find = self._button(
            "Find the step", "List each step at which it comes or goes", self._find, lambda _: ""
        )
        fewest = self._button(
            "Fewest passes",
            "Cut the pipeline down to the passes that this takes",
            self._fewest_passes,
            why_not_minimize,
        )
        smallest = self._button(
            "Smallest IR",
            "Cut the program down to the IR that this takes",
            self._smallest_ir,
            why_not_reduce,
        )
        try_passes = self._button(
            "Try every pass",
            "List the passes that would change the IR, here and in Passes",
            self._try_every_pass,
            why_not_suggest,
        )
        try_changes = self._button(
            "Try changes", "Run each change that you could make", self._try_changes, _why_no_changes
        )
        sweep = self._button(
            "Sweep",
            "Run with each value, and the other settings as they are",
            self._sweep,
            _why_no_new_run,
        )
        on_passes = "On the IR after the last pass."
        on_changes = "For loops not vectorised, loads not hoisted, calls not inlined, checks kept."
        on_pin = "Later runs are compared with it."
        return [
            controls.row("When the IR", self._has_or_lacks, self._text, find, fewest, smallest),
            controls.row("What next?", try_passes, controls.plain_text(on_passes, "help")),
            controls.row("Why not?", try_changes, controls.plain_text(on_changes, "help")),
            controls.row("For each value of", self._knob, self._values, sweep),
            self._guard.reasons,
            self._answer,
            controls.row("What changes?", self._pin, controls.plain_text(on_pin, "help")),
            self._comparison,
        ]

    def _show_values_if_needed(self, knob: str) -> None:
        """Hide the box of values for a knob that is on or off, since both are tried."""
        controls.set_visible(self._values, when=KNOBS[knob].least is not None)

    def _mark_passes(self) -> None:
        """Show the answer's marks in the picker, for as long as the answer holds."""
        reply = self._answer.live_reply
        self._catalogue.set_marks(dict(reply.marks) if reply else {})

    def _set_pinned(self, is_pressed: bool) -> None:
        """Pin the current trace for later runs to be compared with, or unpin it."""
        pinned = self._session.view.trace if is_pressed else None
        self._pin.value = pinned is not None
        self._session.change(lambda state: state.replace(pinned=pinned))

    def _compare(self) -> None:
        """Set the Pin button, and compare the shown run with the pinned one, if there is one."""
        pinned = self._session.view.state.pinned
        self._pin.value = pinned is not None
        self._pin.description = "Pin this run" if pinned is None else "Unpin"
        if pinned is None:
            self._comparison.ask(None)
        else:
            self._comparison.ask(lambda trace: Reply(compare_with_pinned(pinned, trace)))

    def _sought_text(self) -> SoughtText:
        return SoughtText(self._text.value, self._has_or_lacks.value, self._viewer.function)

    def _find(self, trace: Trace) -> Reply:
        """Answer which steps add or remove the sought text, and reveal one if there is one."""
        answer, step = find_the_step(trace, self._sought_text())
        if step is None:
            return Reply(answer)
        return Reply(answer, lambda: self._viewer.reveal(step))

    def _fewest_passes(self, trace: Trace) -> Reply:
        return self._reply_that_opens(fewest_passes(trace, self._sought_text()))

    def _reply_that_opens(self, answer: ReductionAnswer) -> Reply:
        """A reply that shows a reduction's answer, and opens its result in the Explorer."""
        if answer.open_result is None:
            return Reply(answer.html)
        return Reply(answer.html, functools.partial(self._session.change, answer.open_result))

    def reduce(self) -> None:
        """Do what *Smallest IR* does: cut the program down, and open the result."""
        self._answer.ask(self._smallest_ir)

    def _smallest_ir(self, trace: Trace) -> Reply:
        """Cut the program down. If that is cut short, the menu gets the smallest so far."""
        improvements: list[Program] = []

        def keep_smallest_so_far() -> None:
            if improvements:
                self._session.add_to_menu(improvements[-1])

        with contextlib.ExitStack() as if_cut_short:
            if_cut_short.callback(keep_smallest_so_far)
            answer = smallest_program(trace, self._sought_text(), improvements.append)
            if_cut_short.pop_all()
        return self._reply_that_opens(answer)

    def _try_every_pass(self, trace: Trace) -> Reply:
        """Answer which passes would change the last IR, and mark them in the catalogue."""
        table = suggest(last_ir_of(trace))
        effects = zip(table["name"], table["instructions"], table["error"].isna(), strict=True)
        marks = {name: f"{growth:+}" if works else "fails" for name, growth, works in effects}
        answer = markup.table(table.dropna(axis=1, how="all")) if marks else "No pass changes it."
        return Reply(answer, lambda: self._catalogue.set_marks(marks), marks=marks)

    def _sweep(self, trace: Trace) -> Reply:
        return Reply(sweep_knob(trace, self._knob.value, self._values.value, self._viewer.function))

    def _try_changes(self, trace: Trace) -> Replies:
        return change_tables(trace, self._viewer.function)

    def try_change(self, number: int) -> None:
        """Make one of the changes in the answer, if that is about the run that is shown."""
        session = self._session
        with session.drawing():
            reply = self._answer.live_reply
            run = session.view.shown
            if reply and run and number < len(reply.findings):
                # It is made to that run's state: the present one may have an edit that is broken.
                finding = reply.findings[number]
                session.run(lambda _: state_with_finding(finding, run, session.versions))
