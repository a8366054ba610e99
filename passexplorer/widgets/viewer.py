"""The viewer widget: it keeps the selection, and answers the browser's questions."""

import contextlib
import itertools
import threading
from collections.abc import Callable
from typing import Any

import traitlets

from passexplorer.analysis.symbols import function_named
from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import InputError
from passexplorer.store.data import TraceData
from passexplorer.tasks.executor import outside_any_task
from passexplorer.tasks.sender import kernel_sender
from passexplorer.trace.trace import Trace
from passexplorer.viewer import prefetch
from passexplorer.viewer.answers import Answers, is_slow
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.page import OnScreen
from passexplorer.viewer.protocol import Answer, Message, Overview, Poll, Question, Selected
from passexplorer.viewer.verdicts import marks_of_run
from passexplorer.widgets.scripted import ScriptedWidget
from passexplorer.widgets.skipped_steps import why_not_skip
from passexplorer.widgets.slow_questions import SlowQuestions
from passexplorer.widgets.stand_in import display_with_stand_in
from passexplorer.widgets.state import Selection
from passexplorer.widgets.traits import (
    ConvertingTrait,
    StepTrait,
    as_step_number,
)

_run_numbers = itertools.count(1)


class Viewer(ScriptedWidget):
    """The steps of a trace, and two views of the one selected: `px.Viewer(trace)`.

    `trace`, `step` (a number) and `function` (a name, or None for all) are traits. Set them from
    Python, or watch them as the user clicks.
    """

    trace = traitlets.Instance(Trace, allow_none=True)
    step = StepTrait()
    function = traitlets.Unicode(None, allow_none=True)
    # The other end of the range of steps that is selected in the browser, or None for one step.
    _anchor = ConvertingTrait(as_step_number)
    # Those three, with the run that they are about: the browser may still be at an earlier one.
    _selection: Any = traitlets.Dict().tag(sync=True)
    # The overview, with the first answers: a kernel that is running cells answers nothing.
    # It is None until there is a run. A Dict trait would start as {}, whatever its default.
    _overview: Any = traitlets.Any(None).tag(sync=True)
    # Which steps are known to be right or wrong, with the run that this is about.
    _verdict_marks: Any = traitlets.Any(None).tag(sync=True)
    # Whether the front end hears only what the kernel sends during a request.
    _polls: Any = traitlets.Bool().tag(sync=True)
    # Whether there is a button that switches a step off.
    _offers_skip = False

    def __init__(
        self,
        trace: Trace | None = None,
        *,
        step: int | None = None,
        function: str | None = None,
    ) -> None:
        if not isinstance(trace, Trace | None):
            raise InputError(f"A Viewer shows a Trace, from px.run, not {type(trace)}.")
        self._answers: Answers | None = None
        self._shown: Trace | None = None
        # What the user selected last. It is kept even while the shown run lacks it.
        self._user_selection = Selection()
        # The step and function at which a new run was opened, until the user goes elsewhere.
        self._opened_at: tuple[int | None, str | None] | None = None
        self._is_following_browser = False
        self._is_whole_run = step is None
        # The actions that the browser may call, by name, and whether each is about the shown run.
        self._actions: dict[str, tuple[Callable[..., object], bool]] = {}
        # The run before this one, by its number. A click on it may still be on its way.
        self._previous_run: dict[int, TraceData] = {}
        self._viewer_lock = threading.RLock()
        self._slow_questions = SlowQuestions()
        self.offer("cancel_question", self._slow_questions.stop, is_about_run=True)
        super().__init__("widget.js", _polls=kernel_sender().needs_polling)
        kernel_sender().add_poller(self)
        self.on_msg(self._receive)
        self._show(trace, step, function)
        self._user_selection = Selection(None, self.function)

    def _exclusively(self) -> contextlib.AbstractContextManager[object]:
        """Keep other threads from the viewer for a block: a click waits for a new trace."""
        return self._viewer_lock

    def _comparison_for(self, trace: Trace) -> RunComparison | None:
        """A trace beside the run to compare it with. A viewer that stands alone has none."""
        return None

    @property
    def on_screen(self) -> OnScreen:
        """What is shown of the trace."""
        comparison = self._answers.comparison if self._answers else None
        return OnScreen(self.step, self.function, self._is_whole_run, comparison)

    def watch_screen(self, notify: Callable[[], None]) -> None:
        """Call `notify` whenever the trace or `on_screen` may have changed."""
        self.observe(lambda _: notify(), ["trace", "step", "function", "_selection"])

    def offer(self, name: str, action: Callable[..., object], *, is_about_run: bool) -> None:
        """Let a view call a function, as `scene.act(name, ...arguments)`.

        An action that `is_about_run`, as one that names a step, is dropped if the browser asked for
        it while it still showed an earlier run.
        """
        self._actions[name] = action, is_about_run

    def open_view(self, name: str) -> None:
        """Bring a view on screen, by its name in static/pane.js."""
        self.send(Message(run=0, view=name))

    def _ipython_display_(self) -> None:
        display_with_stand_in(self, self, self._viewer_lock)

    # If the task that calls this were cancelled part-way, the viewer would have half of a run.
    @outside_any_task()
    def _show(self, trace: Trace | None, step: int | None, function: str | None) -> None:
        """Send a trace to the browser, with a step selected or, with None, the one to start at."""
        if self._answers:
            self._previous_run = {self._overview["run"]: self._answers.run.data}
        else:
            self._previous_run = {}
        self._slow_questions.leave_run()
        self._shown = trace
        overview = None
        if trace is None:
            self._answers = None
            function = None
        else:
            answers = self._answers = Answers(trace.recording, self._comparison_for(trace))
            function = self._symbol_of(function)
            if step is not None:
                step = trace[step].number
            elif trace.recording.data.is_complete:
                step = answers.timeline.first_step(function)
            else:
                step = answers.timeline.last_step(function)
            overview = self._overview_with_first_answers(answers, step, function)
        self._opened_at = step, function
        with self.hold_sync(), self.hold_trait_notifications():
            self.trace = trace
            self.set_trait("step", step)
            self.function = function
            self._overview = overview
            self._anchor = None
            self._send_selection()
            self.send_verdict_marks()

    def send_verdict_marks(self) -> None:
        """Have the list mark each step of the shown run whose verdict is known."""
        if self._answers:
            self._verdict_marks = marks_of_run(self._answers.run, self._overview["run"])

    def _overview_with_first_answers(
        self, answers: Answers, step: int | None, function: str | None
    ) -> Overview:
        """A run's overview for the browser, with answers to the questions it will ask first."""
        overview = answers.overview(next(_run_numbers), is_live=True, can_skip=self._offers_skip)
        if self._offers_skip and (reason := why_not_skip(answers.run.runner)):
            overview["whyNot"]["skip"] = reason
        questions: list[Question] = []
        if self._is_whole_run:
            questions += prefetch.whole_run_questions(answers, function)
        # The first run may be looked at while the kernel runs the notebook's other cells.
        if not self._is_whole_run or not self._previous_run:
            questions += prefetch.first_questions(answers, step, function)
        overview["answers"] = [(question, answers.answer(question)) for question in questions]
        return overview

    def _send_selection(self) -> None:
        """Tell the browser the selected step, the anchor of the range, and the function."""
        run = None if self._overview is None else self._overview["run"]
        anchor = self.step if self._anchor is None else self._anchor
        self._selection = Selected(
            run=run,
            step=self.step,
            anchor=anchor,
            function=self.function,
            isWholeRun=self._is_whole_run,
        )

    @traitlets.observe("step", "function")
    def _on_selection(self, change: Any) -> None:
        """Remember a selection that the user or their code has made, and send it to the browser."""
        if not self._is_following_browser:
            self._anchor = None
        if self._answers is None or (self.step, self.function) == self._opened_at:
            return
        self._opened_at = None
        if change.name == "function" and not self._is_following_browser:
            self._move_to_function(self._answers)
        if change.name != "step":
            finder = self._user_selection.step
        elif self.step is not None:
            finder = StepFinder.of(self._answers.run.data, self.step)
        else:
            finder = None
        self._remember(Selection(finder, self.function))
        self._send_selection()

    def _move_to_function(self, answers: Answers) -> None:
        """Select a step of the function that was set from Python, unless this is one already."""
        if self.function is not None:
            current = None if self._is_whole_run else self.step
            self.set_trait("step", answers.timeline.step_about(self.function, current))

    def show_selected_step(self) -> None:
        """Show the selected step alone, in the place of the whole run or of a range of steps."""
        self._is_whole_run = self.step is None
        self._anchor = None
        self._send_selection()

    def _remember(self, selection: Selection) -> None:
        """Keep the user's selection, so that it can be found again in the next run."""
        self._user_selection = selection

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take the values that the browser has changed. ipywidgets calls this."""
        with self._exclusively():
            super().set_state(sync_data)
            if "_selection" in sync_data and self._answers:
                self._follow_browser(sync_data["_selection"], self._answers)

    def _follow_browser(self, selected: Selected, answers: Answers) -> None:
        """Select what the browser has. If it is a run behind, select the most similar step."""
        run = selected["run"]
        step = selected["step"]
        function = selected["function"]
        anchor = selected.get("anchor")
        self._is_whole_run = selected.get("isWholeRun", False)
        if run != self._overview["run"]:
            similar_step = None
            if run in self._previous_run and step is not None:
                similar_step = StepFinder.of(self._previous_run[run], step).most_alike(
                    answers.run.data
                )
            step = self.step if similar_step is None else similar_step
            function = function if function in answers.functions.defined_names else None
            anchor = None
        # All three change at once. A selection with another anchor would be sent to the browser,
        # and take it back to this step after the user had gone on.
        self._is_following_browser = True
        try:
            with self.hold_trait_notifications():
                self.set_trait("step", step)
                self.function = function
                self._anchor = None if anchor == step else anchor
        finally:
            self._is_following_browser = False
        self._send_selection()

    @traitlets.observe("trace")
    def _on_trace(self, change: Any) -> None:
        """Show a new trace, in which the selected function and pass stay selected."""
        if change.new is self._shown:
            return
        with self._exclusively():
            step = function = None
            if change.old is not None and change.new is not None:
                new_run = change.new.recording
                if self._user_selection.function in new_run.cached(Functions).defined_names:
                    function = self._user_selection.function
                if self._user_selection.step is not None:
                    step = self._user_selection.step.most_alike(new_run.data)
                elif self.step is not None:
                    finder = StepFinder.of(change.old.recording.data, self.step)
                    step = finder.same_change(new_run.data)
            self._show(change.new, step, function)

    @traitlets.validate("step")
    def _check_step(self, proposal: Any) -> int | None:
        """Validate a value assigned to `step`, and return that step's number, or None."""
        if proposal.value is None or self._shown is None:
            return None
        return self._shown[int(proposal.value)].number

    def _symbol_of(self, name: str | None) -> str | None:
        """The symbol of the function that a name stands for. Raises `InputError` if none does."""
        if name is None or self._answers is None:
            return None
        return function_named(name, self._answers.functions.defined_names)

    @traitlets.validate("function")
    def _check_function(self, proposal: Any) -> str | None:
        return self._symbol_of(proposal.value)

    def ask_to_poll(self, milliseconds: int) -> None:
        """Tell the script to make a request after some time. The kernel's sender calls this."""
        self.send(Poll(poll=milliseconds))

    def _is_about_shown_run(self, message: Message) -> bool:
        overview = self._overview
        return overview is not None and message["run"] == overview["run"]

    def _receive(self, _: object, message: Message, _buffers: object) -> None:
        """Handle a message from the browser: a poll, a question, an action, or a ping to echo."""
        if "poll" in message:
            kernel_sender().answer_poll(self)
        elif "question" in message:
            self._answer(message)
        elif "action" in message:
            action, is_about_run = self._actions[message["action"]]
            with self._exclusively():
                if self._is_about_shown_run(message) or not is_about_run:
                    action(*message["given"])
        else:
            # The browser is looking whether the kernel is listening.
            self.send(message)

    def _answer(self, message: Message) -> None:
        """Answer a question, in the background if it is slow. This never waits for a new trace."""
        answers = self._answers
        # The browser forgets its questions when it hears of a new run.
        if answers is None or not self._is_about_shown_run(message):
            return

        def send(answer: Answer) -> None:
            self.send({**message, "answer": answer})

        if is_slow(message["question"]):
            self._slow_questions.start(message["question"], answers.answer, send)
        else:
            send(answers.answer(message["question"]))

    def __repr__(self) -> str:
        return f"<Viewer of {self.trace!r}>"
