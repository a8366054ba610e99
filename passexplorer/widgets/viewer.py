"""The viewer widget: it keeps the selection, and answers the browser's questions."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anywidget
import traitlets

from passexplorer.analysis.symbols import symbol_of
from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import InputError, did_you_mean
from passexplorer.store.data import TraceData
from passexplorer.trace.trace import Trace, recording_of
from passexplorer.viewer import assets, prefetch
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.protocol import SLOW, Message, Overview, Selected
from passexplorer.widgets.traits import step_number

_slow_lane = ThreadPoolExecutor(3, thread_name_prefix="passexplorer-view")
_runs = itertools.count(1)


class Viewer(anywidget.AnyWidget):
    """The steps of a trace, and two views of the one selected: `px.Viewer(trace)`.

    `trace`, `step` (a number) and `function` (a name, or None for all) are traits. Set them from
    Python, or watch them as the user clicks.
    """

    _esm = assets.script("widget.js")
    _css = assets.styles()

    trace = traitlets.Instance(Trace, allow_none=True)
    step = step_number()
    function = traitlets.Unicode(None, allow_none=True)
    # Those two, with the run that they are about: the browser may still be at an earlier one.
    _selection: Any = traitlets.Dict().tag(sync=True)
    # The overview, with the first answers: a kernel that is running cells answers nothing.
    _overview: Any = traitlets.Dict(None, allow_none=True).tag(sync=True)
    _on_skip: Callable[[int], None] | None = None

    def __init__(
        self,
        trace: Trace | None = None,
        *,
        step: int | None = None,
        function: str | None = None,
    ) -> None:
        self._answers: Answers | None = None
        self._shown: Trace | None = None
        # The step that the user chose last. A run that lacks it does not make us forget it.
        self._wanted: StepFinder | None = None
        # The run before this one, by its number. A click on it may still be on its way.
        self._earlier: dict[int, TraceData] = {}
        # A new trace comes on a thread of its own, and a click waits until it has been taken up.
        self._taking_up = threading.RLock()
        self._is_loading = False
        if not isinstance(trace, Trace | None):
            raise InputError(f"A Viewer shows a Trace, from px.run, not {type(trace)}.")
        super().__init__()
        self.on_msg(self._receive)
        self._show(trace, step, function)

    def _show(self, trace: Trace | None, step: int | None, function: str | None) -> None:
        """Take up a trace, at this step or else at its first change."""
        self._earlier = {self._overview["run"]: self._answers.run.data} if self._answers else {}
        self._shown = trace
        self._answers = answers = None if trace is None else Answers(recording_of(trace))
        function = self._function_named(function)
        overview: Overview | None = None
        if answers is not None and trace is not None:
            if step is None:
                lists = (answers.timeline.listed(function, None, idle) for idle in (False, True))
                step = next((int(numbers[0]) for numbers in lists if len(numbers)), None)
            step = None if step is None else trace[step].number
            overview = answers.overview(next(_runs), is_live=True, can_skip=bool(self._on_skip))
            asked = prefetch.first_questions(answers.timeline, step, function)
            overview["answers"] = [(question, answers.answer(question)) for question in asked]
        self._is_loading = True
        try:
            with self.hold_sync(), self.hold_trait_notifications():
                self.trace, self.step, self.function = trace, step, function
                self._overview = overview
                self._tell_browser()
        finally:
            self._is_loading = False

    def _tell_browser(self) -> None:
        run = self._overview and self._overview["run"]
        self._selection = Selected(run=run, step=self.step, function=self.function)

    @traitlets.observe("step", "function")
    def _selected(self, change: Any) -> None:
        if not self._is_loading:
            self._tell_browser()
            if change.name == "step" and self._answers:
                data = self._answers.run.data
                self._wanted = None if self.step is None else StepFinder(data, self.step)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Called by ipywidgets with what the browser has changed."""
        with self._taking_up:
            super().set_state(sync_data)

    @traitlets.observe("_selection")
    def _selected_in_browser(self, change: Any) -> None:
        if self._is_loading or self._answers is None:
            return
        run, step, function = (change.new[key] for key in ("run", "step", "function"))
        if run != self._overview["run"]:
            found = None
            if run in self._earlier and step is not None:
                found = StepFinder(self._earlier[run], step).most_alike(self._answers.run.data)
            step = self.step if found is None else found
            function = function if function in self._answers.timeline.titles else None
        with self.hold_trait_notifications():
            self.step, self.function = step, function
        self._tell_browser()

    @traitlets.observe("trace")
    def _follow(self, change: Any) -> None:
        """The selected function and pass stay selected in the next trace."""
        if self._is_loading:
            return
        with self._taking_up:
            step = function = None
            if change.old is not None and change.new is not None:
                old, new = recording_of(change.old), recording_of(change.new)
                deltas = new.history.between(0, new.data.last_version) if self.function else []
                if any(each.name == self.function and each.is_defined for each in deltas):
                    function = self.function
                if self._wanted is not None:
                    step = self._wanted.most_alike(new.data)
                elif self.step is not None:
                    step = StepFinder(old.data, self.step).same_change(new.data)
            self._show(change.new, step, function)

    @traitlets.validate("step")
    def _check_step(self, proposal: Any) -> int | None:
        if proposal.value is None or self._shown is None:
            return None
        return self._shown[int(proposal.value)].number

    def _function_named(self, name: str | None) -> str | None:
        if name is None or self._answers is None:
            return None
        titles = self._answers.timeline.titles
        if found := symbol_of(name, list(titles)):
            return found
        raise InputError(f"The trace has no function {name!r}.{did_you_mean(name, titles)}")

    @traitlets.validate("function")
    def _check_function(self, proposal: Any) -> str | None:
        return self._function_named(proposal.value)

    def _receive(self, _: object, message: Message, _buffers: object) -> None:
        answers, overview = self._answers, self._overview
        # The browser forgets its questions when it hears of a new run.
        if answers is None or overview is None or message["run"] != overview["run"]:
            return
        if "skip" in message:
            if self._on_skip:
                self._on_skip(message["skip"])
            return

        def reply() -> None:
            self.send({**message, "answer": answers.answer(message["question"])})

        if message["question"][0] in SLOW:
            _slow_lane.submit(reply)
        else:
            reply()

    def __repr__(self) -> str:
        return f"<Viewer of {self.trace!r}>"


class SkippingViewer(Viewer):
    """A Viewer whose steps can be switched off: it calls `on_skip` with a step's number."""

    def __init__(self, on_skip: Callable[[int], None]) -> None:
        self._on_skip = on_skip
        super().__init__()
