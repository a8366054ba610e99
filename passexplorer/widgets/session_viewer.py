"""The viewer of an Explorer: it shows the session's run, and turns clicks into changes to it."""

import contextlib
import threading
from collections.abc import Callable, Iterator

import traitlets

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.programs.program import Program
from passexplorer.queries.comparison import Comparison, step_to_open_at
from passexplorer.trace.trace import Trace
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.protocol import Message, Overview
from passexplorer.viewer.session_protocol import SessionParts
from passexplorer.widgets.baseline import is_of_same_program
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.skipped_steps import absent_from, finders_of
from passexplorer.widgets.state import Selection, State, original_of
from passexplorer.widgets.traits import class_with_traits
from passexplorer.widgets.viewer import Viewer

# A browser may have been closed, or its tab hidden, and then never says that it has drawn a run.
_SECONDS_TO_WAIT_FOR_DRAWING = 2.0
_PartTraits = class_with_traits(
    "PartTraits",
    {f"_part_{name}": traitlets.Any(None).tag(sync=True) for name in SessionParts.__annotations__},
)


def _are_unrelated(earlier: ShownRun, later: ShownRun) -> bool:
    """Whether two runs are of different programs, neither of which is a reduced one."""
    programs = [original_of(run.state.program) for run in (earlier, later)]
    if any(isinstance(program, Program) and program.origin.is_reduced for program in programs):
        return False
    return programs[0].name != programs[1].name and not is_of_same_program(earlier, later)


class SessionViewer(_PartTraits, Viewer):  # type: ignore[misc,valid-type]
    """The viewer of an Explorer, whose session has the trace and the selection."""

    _offers_skip = True

    def __init__(self, session: Session) -> None:
        self._session = session
        self._followed_run: ShownRun | None = None
        # Whether a block of `opening_at` is under way, whose run is not shown yet.
        self.is_opening = False
        super().__init__()
        self.offer("skip", self._toggle_skip, is_about_run=True)
        self.offer("back_end", self._turn_on_back_end, is_about_run=False)
        self._drawn = threading.Event()
        self._drawn.set()
        self._has_browser = False
        self.offer("drawn", self._note_drawn, is_about_run=True)
        self.offer("pin", self.set_pinned, is_about_run=False)
        session.watch(lambda view: (view.trace, view.state.pinned), self._follow_session)

    def show_part(self, name: str, value: object) -> None:
        """Send the browser one of the `SessionParts`. None takes it away."""
        setattr(self, f"_part_{name}", value)

    def open_view(self, name: str) -> None:
        """Bring a view on screen, by its name in static/pane.js. A project's overview gives way."""
        if self._session.project:
            self._session.project.leave_overview()
        super().open_view(name)

    @contextlib.contextmanager
    def opening_at(
        self, function: str | None, step: int | None, place: int, view: str
    ) -> Iterator[None]:
        """Hold back the run that a block goes to, and then open it at the spot given to `go_to`."""
        with self._session.drawing():
            # The browser would start on slow questions about any other function that it was shown.
            self.is_opening = True
            try:
                yield
            finally:
                self.is_opening = False
            trace = self._session.view.trace
            assert trace is not None
            self._is_whole_run = step is None
            self._show(trace, step, function)
            finder = None if step is None else StepFinder.of(trace.recording.data, step)
            self._remember(Selection(finder, function))
            self.go_to(function, step, place, view)

    def go_to(self, function: str | None, step: int | None, place: int, view: str) -> None:
        """Show a function at a step or, with None, over the whole run.

        A `place` that is not 0 is selected in the Source view. Otherwise any `view` is opened.
        """
        with self._session.drawing():
            assert self._answers
            self._is_whole_run = step is None
            if step is None:
                step = self._answers.timeline.first_step(function)
            with self.hold_sync():
                self.function = function
                self.set_trait("step", step)
                self._send_selection()
            if place:
                self.send(Message(run=0, view="source", place=place))
            elif view:
                self.send(Message(run=0, view=view))

    def _exclusively(self) -> contextlib.AbstractContextManager[object]:
        return self._session.drawing()

    def _comparison_for(self, trace: Trace) -> RunComparison | None:
        view = self._session.view
        if view.baseline is None:
            return None
        is_pinned = view.state.pinned is not None
        return RunComparison(view.baseline.recording, trace.recording, is_pinned=is_pinned)

    def _overview_with_first_answers(
        self, answers: Answers, step: int | None, function: str | None
    ) -> Overview:
        overview = super()._overview_with_first_answers(answers, step, function)
        pinned = self._session.view.state.pinned
        overview["canPin"] = True
        overview["pinned"] = "" if pinned is None else pinned.recording.title
        if self._has_browser:
            self._drawn.clear()
        return overview

    def _note_drawn(self) -> None:
        self._has_browser = True
        self._drawn.set()

    def wait_until_drawn(self) -> None:
        """Wait until the browser, if there is one, has the latest run on screen."""
        self._drawn.wait(_SECONDS_TO_WAIT_FOR_DRAWING)

    def set_pinned(self, is_pinned: bool) -> None:
        """Pin the shown run, so that later runs are compared with it; or let the pinned run go."""
        pinned = self.trace if is_pinned else None
        self._session.change(lambda state: state.replace(pinned=pinned))

    @property
    def shown_function(self) -> str | None:
        """The function whose code is on screen, even if the user has chosen none."""
        step = None if self._is_whole_run else self.step
        if self._answers is None:
            return None
        return self._answers.timeline.moment(step, step, self.function)["focus"]

    def _follow_session(self, _: object) -> None:
        """Show the session's trace if it is new, or again if the pinned run has changed.

        Another program opens on its whole run.
        """
        view = self._session.view
        earlier, self._followed_run = self._followed_run, view.shown
        if self.is_opening:
            return
        # Undo brings a selection of its own, which is about the program that it goes back to.
        has_old_selection = view.state.selection == self._user_selection
        if earlier and view.shown and has_old_selection and _are_unrelated(earlier, view.shown):
            self._is_whole_run = True
            self._remember(Selection())
            self._show(view.trace, None, None)
        elif view.trace is not self.trace:
            self._user_selection = view.state.selection
            self.trace = view.trace
        elif view.trace is not None:
            self._show(view.trace, self.step, self.function)

    def watch_steps(self, show: Callable[[range], None]) -> None:
        """Call `show` with the numbers of the selected steps, now and whenever they change."""
        self.observe(lambda _: show(self.selected_steps), ["trace", "step", "_anchor"])
        show(self.selected_steps)

    @property
    def selected_steps(self) -> range:
        """The numbers of the selected steps: none, one, or a range."""
        if self.step is None:
            return range(0)
        anchor = self.step if self._anchor is None else self._anchor
        return range(min(self.step, anchor), max(self.step, anchor) + 1)

    def go_to_divergence(self, comparison: Comparison) -> None:
        """Select the step at which a comparison's runs part, or the last before that.

        A comparison of one function, or of two, also opens the view "Where they part" on them.
        """
        step = step_to_open_at(comparison)
        function = comparison.function
        with self._session.drawing():
            if function is not None:
                other, shown = function if isinstance(function, tuple) else (None, function)
                where = "same" if other and comparison.a is comparison.b else "earlier"
                self.show_part("parting", {"other": other, "shown": shown, "where": where})
                self.go_to(shown, step, 0, "")
            elif step is not None:
                self.step = step

    def _remember(self, selection: Selection) -> None:
        """Keep the user's selection, so that it can be found again in the next run."""
        super()._remember(selection)
        self._session.select(selection)

    def _toggle_skip(self, step: int) -> None:
        """Switch a step off, or back on if it is off, by changing the session's state."""
        trace = self.trace
        assert trace is not None
        numbers = frozenset({*trace.recording.data.switched_off} ^ {step})

        def next_state(state: State) -> State:
            """The state with the steps in `numbers` switched off. Absent steps stay off too."""
            return state.replace(
                settings=state.settings.replace(skip=numbers),
                off=(*finders_of(trace, numbers), *absent_from(trace, state.off)),
            )

        self._session.change(next_state)

    def _turn_on_back_end(self) -> None:
        """Have the session generate code, with the back end's knobs as they are if it does."""

        def next_state(state: State) -> State:
            return state if state.settings.codegen else state.with_arguments(codegen=True)

        self._session.change(next_state)

    def reveal(self, step: int) -> None:
        """Select a step, and let go of the chosen function if the step is about another."""
        with self._session.drawing(), self.hold_trait_notifications():
            answers = self._answers
            if answers and step not in answers.timeline.listed(self.function, None, "all"):
                self.function = None
            self.step = step
