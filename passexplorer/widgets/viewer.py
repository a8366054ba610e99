"""The viewer widget: it keeps the selection, and answers the browser's questions."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import traitlets

from passexplorer.analysis.symbols import function_named
from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import InputError
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import TraceData
from passexplorer.tasks.outbox import kernel_outbox, reporting
from passexplorer.trace.trace import Trace
from passexplorer.viewer import prefetch
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import Message, Overview, Selected, is_slow
from passexplorer.widgets import polling
from passexplorer.widgets.reruns import Reruns
from passexplorer.widgets.scripted import ScriptedWidget
from passexplorer.widgets.session import Session
from passexplorer.widgets.stand_in import display_with_stand_in
from passexplorer.widgets.state import Selection, State
from passexplorer.widgets.switching import absent_from, switched_off
from passexplorer.widgets.traits import step_number

_slow_lane = ThreadPoolExecutor(4, thread_name_prefix="passexplorer-view")
_runs = itertools.count(1)


class Viewer(ScriptedWidget):
    """The steps of a trace, and two views of the one selected: `px.Viewer(trace)`.

    `trace`, `step` (a number) and `function` (a name, or None for all) are traits. Set them from
    Python, or watch them as the user clicks.
    """

    trace = traitlets.Instance(Trace, allow_none=True)
    step = step_number()
    function = traitlets.Unicode(None, allow_none=True)
    # The other end of the range of steps that is selected in the browser, or None for one step.
    _anchor = step_number()
    # Those three, with the run that they are about: the browser may still be at an earlier one.
    _selection: Any = traitlets.Dict().tag(sync=True)
    # The overview, with the first answers: a kernel that is running cells answers nothing.
    # It is None until there is a run. A Dict trait would start as {}, whatever its default.
    _overview: Any = traitlets.Any(None).tag(sync=True)
    # Whether the front end hears only what the kernel sends during a request.
    _polls: Any = traitlets.Bool().tag(sync=True)
    _can_skip = False

    def __init__(
        self,
        trace: Trace | None = None,
        *,
        step: int | None = None,
        function: str | None = None,
    ) -> None:
        self._answers: Answers | None = None
        self._shown: Trace | None = None
        # What the user chose last. A run that lacks it does not make us forget it.
        self._chosen = Selection()
        # Where a new run was opened, until the user goes elsewhere.
        self._opened_at: tuple[int | None, str | None] | None = None
        self._is_following_browser = False
        # The run before this one, by its number. A click on it may still be on its way.
        self._earlier: dict[int, TraceData] = {}
        # A new trace comes on a thread of its own, and a click waits until it has been taken up.
        self._reruns = Reruns(self._lock())
        if not isinstance(trace, Trace | None):
            raise InputError(f"A Viewer shows a Trace, from px.run, not {type(trace)}.")
        super().__init__("widget.js", _polls=kernel_outbox() is not None)
        polling.enlist(self)
        self.on_msg(self._receive)
        self._show(trace, step, function)
        self._chosen = Selection(None, self.function)

    def _lock(self) -> "threading.RLock":
        return threading.RLock()

    def _pinned(self, trace: Trace) -> RecordedRun | None:
        """Another run to show beside this one."""
        return None

    def _ipython_display_(self) -> None:
        display_with_stand_in(self, self.model_id, self._reruns.lock)

    def _show(self, trace: Trace | None, step: int | None, function: str | None) -> None:
        """Take up a trace, at this step or else at its first change."""
        self._earlier = {self._overview["run"]: self._answers.run.data} if self._answers else {}
        self._shown, self._turn = trace, self._reruns.next_turn()
        self._answers = answers = (
            None if trace is None else Answers(trace.recording, self._pinned(trace))
        )
        function = self._function_named(function)
        overview: Overview | None = None
        if answers is not None and trace is not None:
            step = answers.timeline.first_step(function) if step is None else trace[step].number
            overview = answers.overview(
                next(_runs),
                is_live=True,
                can_skip=self._can_skip and answers.run.runner.can(Need.NEW_RUN),
            )
            asked = prefetch.first_questions(answers, step, function)
            overview["answers"] = [(question, answers.answer(question)) for question in asked]
        self._opened_at = step, function
        with self.hold_sync(), self.hold_trait_notifications():
            self.trace, self.step, self.function = trace, step, function
            self._overview, self._anchor = overview, None
            self._tell_browser()

    def _tell_browser(self) -> None:
        run = self._overview and self._overview["run"]
        anchor = self.step if self._anchor is None else self._anchor
        self._selection = Selected(run=run, step=self.step, anchor=anchor, function=self.function)

    @traitlets.observe("step", "function")
    def _selected(self, change: Any) -> None:
        if not self._is_following_browser:
            self._anchor = None
        if self._answers and (self.step, self.function) != self._opened_at:
            self._opened_at, step = None, self._chosen.step
            if change.name == "step":
                data = self._answers.run.data
                step = None if self.step is None else StepFinder.of(data, self.step)
            self._choose(Selection(step, self.function))
            self._tell_browser()

    def _choose(self, selection: Selection) -> None:
        self._chosen = selection

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Called by ipywidgets with what the browser has changed."""
        with self._reruns.lock:
            super().set_state(sync_data)
            if "_selection" in sync_data and self._answers:
                self._selected_in_browser(sync_data["_selection"], self._answers)

    def _selected_in_browser(self, selected: Selected, answers: Answers) -> None:
        run, step, function = selected["run"], selected["step"], selected["function"]
        anchor = selected.get("anchor")
        if run != self._overview["run"]:
            found = anchor = None
            if run in self._earlier and step is not None:
                found = StepFinder.of(self._earlier[run], step).most_alike(answers.run.data)
            step = self.step if found is None else found
            function = function if function in answers.functions.owned else None
        # All three change at once. A selection with another anchor would be sent to the browser,
        # and take it back to this step after the user had gone on.
        self._is_following_browser = True
        try:
            with self.hold_trait_notifications():
                self.step, self.function = step, function
                self._anchor = None if anchor == step else anchor
        finally:
            self._is_following_browser = False
        self._tell_browser()

    @traitlets.observe("trace")
    def _follow(self, change: Any) -> None:
        """The selected function and pass stay selected in the next trace."""
        if change.new is self._shown:
            return
        with self._reruns.lock:
            step = function = None
            if change.old is not None and change.new is not None:
                old, new = change.old.recording, change.new.recording
                wanted = self._chosen.function
                function = wanted if wanted in new.cached(Functions).owned else None
                if self._chosen.step is not None:
                    step = self._chosen.step.most_alike(new.data)
                elif self.step is not None:
                    step = StepFinder.of(old.data, self.step).same_change(new.data)
            self._show(change.new, step, function)

    @traitlets.validate("step")
    def _check_step(self, proposal: Any) -> int | None:
        if proposal.value is None or self._shown is None:
            return None
        return self._shown[int(proposal.value)].number

    def _function_named(self, name: str | None) -> str | None:
        if name is None or self._answers is None:
            return None
        return function_named(name, self._answers.functions.owned)

    @traitlets.validate("function")
    def _check_function(self, proposal: Any) -> str | None:
        return self._function_named(proposal.value)

    def _receive(self, _: object, message: Message, _buffers: object) -> None:
        answers, overview, turn = self._answers, self._overview, self._turn
        if message.keys() == {"run"}:
            self.send(message)
        # The browser forgets its questions when it hears of a new run.
        if answers is None or overview is None or message.get("run") != overview["run"]:
            return

        def reply() -> None:
            if self._turn is turn:
                self.send({**message, "answer": answers.answer(message["question"], turn.check)})

        if "skip" in message:
            self._switch(message["skip"])
        elif "question" in message and is_slow(message["question"]):
            _slow_lane.submit(reporting(reply))
        elif "question" in message:
            reply()

    def _switch(self, step: int) -> None:
        """Only a viewer that `_can_skip` is asked to."""

    def __repr__(self) -> str:
        return f"<Viewer of {self.trace!r}>"


class SessionViewer(Viewer):
    """The viewer of an Explorer, whose session has the trace and the selection."""

    _can_skip = True

    def __init__(self, session: Session) -> None:
        self._session = session
        super().__init__()
        session.watch(lambda: (session.result.trace, session.state.pinned), self._take_up)

    def _lock(self) -> "threading.RLock":
        return self._session.lock

    def _pinned(self, trace: Trace) -> RecordedRun | None:
        pinned = self._session.state.pinned
        return None if pinned is None or pinned is trace else pinned.recording

    def _take_up(self, runs: tuple[Trace | None, Trace | None]) -> None:
        if (trace := runs[0]) is not self.trace:
            self._chosen = self._session.state.selection
            self.trace = trace
        elif trace is not None and (self._pinned(trace) or self._overview["pinned"]):
            self._show(trace, self.step, self.function)

    def watch_steps(self, show: Callable[[range], None]) -> None:
        """Call `show` with the numbers of the selected steps, now and whenever they change."""
        self.observe(lambda _: show(self.selected_steps), ["trace", "step", "_anchor"])
        show(self.selected_steps)

    @property
    def selected_steps(self) -> range:
        """The numbers of the selected steps: none, one, or a range."""
        if self.step is None:
            return range(0)
        first, last = sorted([self.step, self.step if self._anchor is None else self._anchor])
        return range(first, last + 1)

    def go_to_first_difference(self) -> None:
        """Select the step at which this run parts from the pinned one, or the last before that."""
        assert self._answers
        aligned = self._answers.answer(["aligned", None]).get("value")
        earlier = aligned["rows"][: aligned["first"] + 1] if aligned else []
        self.step = next((row.own for row in earlier[::-1] if row.own is not None), self.step)

    def _choose(self, selection: Selection) -> None:
        super()._choose(selection)
        self._session.select(selection)

    def _switch(self, step: int) -> None:
        def change(state: State) -> State:
            assert self.trace is not None
            numbers = frozenset({*self.trace.recording.data.switched_off} ^ {step})
            settings = state.settings.replace(skip=numbers)
            return state.replace(
                settings=settings,
                off=(*switched_off(self.trace, numbers), *absent_from(self.trace, state.off)),
            )

        self._session.change(change)

    def reveal(self, step: int) -> None:
        """Select a step, and let go of the chosen function if the step is about another."""
        with self._session.lock, self.hold_trait_notifications():
            if self._answers and step not in self._answers.timeline.listed(
                self.function, None, "all"
            ):
                self.function = None
            self.step = step
