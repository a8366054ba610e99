"""The Explorer: a picker, knobs, an editor and a viewer, with runs that follow them."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, SupportsIndex

import ipywidgets as w
import traitlets

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, PipelineError, RunError
from passexplorer.inputs.loading import load, load_within
from passexplorer.inputs.program import Program
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.progress import progress
from passexplorer.trace.hints import Hint, find_hints
from passexplorer.trace.running import plan_of, trace_of
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace
from passexplorer.ui import controls
from passexplorer.ui.asking import Asking
from passexplorer.ui.editor import Editor
from passexplorer.ui.following import consequences, run_without
from passexplorer.ui.knobs import Knobs
from passexplorer.ui.picker import Picker
from passexplorer.ui.recipes import settings_of
from passexplorer.ui.reruns import Reruns, Turn, in_background
from passexplorer.ui.status import Status
from passexplorer.ui.tabs import tabs
from passexplorer.ui.traits import Checked, Settings, setting, step_number
from passexplorer.ui.viewer import Viewer

_INPUTS = ("program", "pipeline", "skip", *Settings.NAMES)


class Explorer(Settings, w.VBox):  # type: ignore[misc]
    """Pick passes, turn knobs, and step through what they do: `px.Explorer("f.c")`.

    It takes the arguments of `run`, or a Trace. These are traits, which follow the user and can
    be set from Python:

    program, pipeline, tuning, target, flags, skip, codegen, and the rest of the settings
        As in `run`. Setting one runs the pipeline again before it returns.
    trace
        The run that is shown. If it failed, the steps that finished.
    step, function
        The number of the selected step; the name of the chosen function, or None for all.
    error
        Why the last run failed, or None. It is shown in the widget, not raised.
    """

    program = Checked(load)
    pipeline = setting("pipeline")
    skip = setting("skip")
    trace = traitlets.Instance(Trace, allow_none=True)
    step = step_number()
    function = traitlets.Unicode(None, allow_none=True)
    error = traitlets.Instance(Error, allow_none=True)

    def __init__(
        self,
        program: object,
        pipeline: str | Sequence[str] = "default<O2>",
        *,
        tuning: Tuning | None = None,
        flags: Sequence[str] = (),
        target: Target | str | None = None,
        skip: Sequence[SupportsIndex] = (),
        plugins: Sequence[str | Path] = (),
        codegen: bool | Codegen = False,
        verify_each: bool = False,
        debug_logging: bool = False,
        aa_pipeline: str = "default",
        limits: Limits | None = None,
    ) -> None:
        self._reruns = Reruns()
        self._thread = threading.local()
        self._limits = limits or DEFAULT_LIMITS
        self._plugins = program._recording.plan.plugins if isinstance(program, Trace) else plugins
        # The steps that are switched off, as steps of earlier runs: their numbers do not last.
        self._off: list[Step] = []
        # How to make the program that the editor shows, until that has been done.
        self._edit: Callable[[], Program] | None = None
        self._picker = Picker("", plugins=self._plugins)
        self._knobs = Knobs()
        self._editor = Editor(self._change_program)
        self._viewer = Viewer(_on_skip=self._switch_step)
        self._asking = Asking(self)
        self._status = Status(self._cancel)
        super().__init__(self._lay_out())
        controls.styled(self, "explorer")
        self._picker.observe(self._control_changed, "pipeline")
        self._knobs.observe(self._control_changed, Settings.NAMES)
        self._viewer.observe(
            lambda change: setattr(self, change.name, change.new), ["step", "function"]
        )
        plan = plan_of(
            pipeline,
            tuning=tuning,
            flags=flags,
            target=target,
            skip=skip,
            codegen=codegen,
            verify_each=verify_each,
            debug_logging=debug_logging,
            aa_pipeline=aa_pipeline,
        )
        if isinstance(program, Trace):
            if plan != plan_of("default<O2>") or plugins or limits:
                raise PipelineError("A Trace has its own settings. Change them on the Explorer.")
            self.trace = program
            return
        self._take(load_within(program, (), self._limits), plan)
        self._run_now(keep_numbers=True)

    def _lay_out(self) -> list[Any]:
        line = w.HBox([self._status.line], layout={"height": "32px", "margin": "-6px 0"})
        return [
            *tabs(self._picker, self._knobs, self._editor, self._asking),
            line,
            self._status.messages,
            self._viewer,
        ]

    @contextlib.contextmanager
    def _quietly(self) -> Iterator[None]:
        """Within this, a trait or control that this thread changes starts no run."""
        was, self._thread.is_quiet = self._is_quiet, True
        try:
            yield
        finally:
            self._thread.is_quiet = was

    @property
    def _is_quiet(self) -> bool:
        return getattr(self._thread, "is_quiet", False)

    def _plan(self) -> Plan:
        settings = {name: getattr(self, name) for name in _INPUTS if name != "program"}
        return plan_of(plugins=self._plugins, **settings)

    def _take(self, program: Program, plan: Plan) -> None:
        """Make the traits say this."""
        with self._quietly():
            for name, value in {"program": program, **settings_of(plan)}.items():
                if name in _INPUTS:
                    setattr(self, name, value)

    @traitlets.observe(*_INPUTS)
    def _input_changed(self, change: Any) -> None:
        with self._quietly():
            if change.name == "program":
                self._editor.show(change.new)
                self._picker._catalogue.offer(machine=change.new._is_mir)
                self._off, self._edit = [], None
            elif change.name != "skip":
                setattr(
                    self._picker if change.name == "pipeline" else self._knobs,
                    change.name,
                    change.new,
                )
        if not self._is_quiet:
            self._run_now(keep_numbers=change.name == "skip")

    @traitlets.observe("trace")
    def _trace_set(self, change: Any) -> None:
        if not self._is_quiet and change.new is not None:
            run = change.new._recording
            self._plugins, self._limits = run.plan.plugins, run.limits
            self._show(self._reruns.next_turn(), run.program, run.plan, change.new, None)

    @traitlets.validate("step", "function")
    def _select(self, proposal: Any) -> object:
        setattr(self._viewer, proposal.trait.name, proposal.value)
        return getattr(self._viewer, proposal.trait.name)

    def _control_changed(self, change: Any) -> None:
        if not self._is_quiet:
            with self._quietly():
                setattr(self, change.name, change.new)
            self._run_later()

    def _change_program(self, make: Callable[[], Program]) -> None:
        self._edit = make
        self._run_later()

    def _mend(self, hint: Hint) -> None:
        self._run_later(hint.mend)

    def _switch_step(self, number: int) -> None:
        if self.trace is not None:
            steps = {n: self.trace[n] for n in {*self.trace._recording.plan.skip} ^ {number}}
            self._off = list(steps.values())
            self._run_later()

    def _cancel(self) -> None:
        self._reruns.next_turn()
        self._status.rest("Cancelled. What is shown is the run before.")

    def _run_now(self, *, keep_numbers: bool) -> None:
        with progress() as watcher:
            self._run(self._reruns.next_turn(), watcher, None, keep_numbers=keep_numbers)

    def _run_later(
        self, mend: Callable[[Program, Plan], tuple[Program, Plan]] | None = None
    ) -> None:
        turn, expected = self._reruns.next_turn(), len(self.trace or ())
        self._status.running(0, expected)

        def watcher(finished: int) -> None:
            with turn:
                self._status.running(finished, expected)

        def work() -> None:
            try:
                self._run(turn, watcher, mend, keep_numbers=False)
            except Exception as fault:
                # Nobody sees what a thread raises, and the progress bar would stay for ever.
                self._show(
                    turn, self.program, None, None, Error(f"{type(fault).__name__}: {fault}")
                )

        in_background(work)

    def _run(
        self,
        turn: Turn,
        watcher: Watcher,
        mend: Callable[[Program, Plan], tuple[Program, Plan]] | None,
        *,
        keep_numbers: bool,
    ) -> None:
        program, plan, trace, error = self.program, None, None, None
        try:
            plan = self._plan()
            if edit := self._edit:
                program = edit()
            if mend:
                program, plan = mend(program, plan)
            if edit or mend:
                with turn:
                    self._edit = None
                    self._take(program, plan)

            def run(attempt: Plan) -> Trace:
                return trace_of(program, attempt, self._limits, watcher)

            trace = run(plan) if keep_numbers else run_without(self._off, plan, run)
        except Error as problem:
            error, trace = problem, problem.trace if isinstance(problem, RunError) else None
        self._show(turn, program, None if trace is None else trace._recording.plan, trace, error)

    def _show(
        self,
        turn: Turn,
        program: Program,
        plan: Plan | None,
        trace: Trace | None,
        error: Error | None,
    ) -> None:
        with turn, self._quietly():
            previous = self.trace
            if trace is not None and plan is not None:
                self._take(program, plan)
                self._off = [trace[number] for number in plan.skip if number < len(trace)]
                self._viewer.trace = self.trace = trace
                self._asking.follow()
                self._status.rest(f"On {program._title}: {trace._summary()}")
            else:
                self._status.rest("What is shown is the run before." * (self.trace is not None))
            self.error = error
            self._status.say(error, [], self._mend)

        def add_hints() -> None:
            hints = [] if trace is None else find_hints(trace._recording, lambda _: turn.check())
            hints += consequences(previous, trace)
            with turn:
                if hints:
                    self._status.say(error, hints, self._mend)

        in_background(add_hints)

    def __repr__(self) -> str:
        return (
            f"<Explorer of {self.trace!r}>" if self.error is None else f"<Explorer: {self.error}>"
        )
