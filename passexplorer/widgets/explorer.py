"""The Explorer: a picker, knobs, an editor and a viewer, with runs that follow them."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, SupportsIndex

import ipywidgets as w
import traitlets

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.engine.limits import Limits
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, PipelineError, RunError
from passexplorer.inputs.command_lines import is_command
from passexplorer.inputs.loading import load
from passexplorer.inputs.program import Program, is_mir
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.progress import each_second, progress
from passexplorer.running import record
from passexplorer.running.hint import Fix, Hint
from passexplorer.running.hints import quick_hints
from passexplorer.running.hosting import route_for
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import prepared, trace_of
from passexplorer.trace.trace import Trace, recording_of
from passexplorer.widgets import controls
from passexplorer.widgets.editor import Editor
from passexplorer.widgets.knobs import KnobPanels
from passexplorer.widgets.picker import PickerParts
from passexplorer.widgets.query_panel import QueryPanel
from passexplorer.widgets.reruns import Reruns, Turn, in_background
from passexplorer.widgets.status import Status
from passexplorer.widgets.switching import consequences, run_without, switched_off
from passexplorer.widgets.tabs import tabs
from passexplorer.widgets.traits import KNOB_SETTINGS, Checked, KnobTraits, setting, step_number
from passexplorer.widgets.viewer import SkippingViewer

_INPUTS = ("program", "pipeline", "skip", *KNOB_SETTINGS)


class Explorer(KnobTraits, w.VBox):  # type: ignore[misc]
    """Pick passes, turn knobs, and step through what they do: `px.Explorer("f.c")`.

    It takes the arguments of `run`, a Trace, or a compiler's command. These are traits, which
    follow the user and can be set from Python:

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
        pipeline: str | Sequence[str] | None = None,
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
        if isinstance(program, Trace) or is_command(program):
            settings = Settings.among(locals() | {"pipeline": pipeline or Settings().pipeline})
        else:
            program, settings = prepared(locals())
        if is_command(program):
            program, settings = record.prepared(program, None, None, settings)
            settings = (
                settings
                if pipeline is None
                else settings.replace(pipeline=Settings.of(pipeline=pipeline).pipeline)
            )
        self._reruns = Reruns()
        self._thread = threading.local()
        # Its plugins and limits apply. The rest of the settings are traits.
        self._fixed = replayer_of(program).run.chosen if isinstance(program, Trace) else settings
        # The steps that are switched off, as steps of earlier runs: their numbers do not last.
        self._off: list[StepFinder] = []
        # How to make the program that the editor shows, until that has been done.
        self._edit: Callable[[], Program] | None = None
        self._picker = PickerParts("", self._fixed.plugins)
        self._knobs = KnobPanels()
        self._editor = Editor(self._change_program, self._record)
        self._viewer = SkippingViewer(self._switch_step)
        self._queries = QueryPanel(self._viewer, self._picker)
        self._status = Status(self._cancel)
        super().__init__(self._lay_out())
        controls.styled(self, "explorer")
        self._picker.observe(self._control_changed, "pipeline")
        self._knobs.observe(self._control_changed, KNOB_SETTINGS)
        self._viewer.observe(
            lambda change: setattr(self, change.name, change.new), ["step", "function"]
        )
        if isinstance(program, Trace):
            if settings != Settings():
                raise PipelineError("A Trace has its own settings. Change them on the Explorer.")
            self.trace = program
            return
        self._take(load(program), settings)
        self._run_now(keep_numbers=True)

    def _lay_out(self) -> list[Any]:
        line = w.HBox([self._status.line], layout={"height": "32px", "margin": "-6px 0"})
        return [
            *tabs(self._picker, self._knobs, self._editor, self._queries),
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

    def _settings(self) -> Settings:
        traits = {name: getattr(self, name) for name in _INPUTS if name != "program"}
        return Settings.of(**self._fixed.arguments() | traits)

    def _take(self, program: Program, settings: Settings) -> None:
        """Make the traits say this."""
        with self._quietly():
            for name, value in {"program": program, **settings.arguments()}.items():
                if name in _INPUTS:
                    setattr(self, name, value)

    @traitlets.observe(*_INPUTS)
    def _input_changed(self, change: Any) -> None:
        with self._quietly():
            if change.name == "program":
                self._editor.show(change.new)
                self._picker.catalogue.offer(machine=is_mir(change.new))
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
            self._fixed = replayer_of(change.new).run.chosen
            self._show(self._reruns.next_turn(), change.new, None)

    @traitlets.validate("step", "function")
    def _select(self, proposal: Any) -> object:
        setattr(self._viewer, proposal.trait.name, proposal.value)
        return getattr(self._viewer, proposal.trait.name)

    def _control_changed(self, change: Any) -> None:
        if self._is_quiet:
            return
        if change.name == "pipeline" and is_command(change.new):
            with self._quietly():
                self._picker.pipeline = self.pipeline
            self._record(change.new)
            return
        with self._quietly():
            setattr(self, change.name, change.new)
        self._run_later()

    def _change_program(self, make: Callable[[], Program]) -> None:
        self._edit = make
        self._run_later()

    def _fix(self, hint: Hint) -> None:
        def fix(program: Program, settings: Settings) -> tuple[Program, Settings]:
            # The hint was made for the program at the pipeline's level, and for no pasted line.
            route = route_for(program, settings)
            assert hint.fix
            return hint.fix(route.program, route.plan.settings)

        self._run_later(fix)

    def _record(self, command: str) -> None:
        self._edit = None
        self._run_later(
            lambda _, own: record.prepared(command, None, None, own.replace(skip=frozenset()))
        )

    def _switch_step(self, number: int) -> None:
        if self.trace is not None:
            numbers = {*recording_of(self.trace).data.switched_off} ^ {number}
            self._off = switched_off(self.trace, numbers)
            self._run_later()

    def _cancel(self) -> None:
        self._reruns.next_turn()
        self._status.rest("Cancelled. What is shown is the run before.")

    def _run_now(self, *, keep_numbers: bool) -> None:
        try:
            with progress("Running passes", "step") as watcher:
                self._run(self._reruns.next_turn(), watcher, None, keep_numbers=keep_numbers)
        except KeyboardInterrupt:
            # The assignment did not happen, so the controls go back to the run that is shown.
            if self.trace is not None:
                self._show(self._reruns.next_turn(), self.trace, None)
            raise

    def _run_later(self, fix: Fix | None = None) -> None:
        turn, expected = self._reruns.next_turn(), len(self.trace or ())
        self._status.running(0, expected)

        def watcher(finished: int) -> None:
            with turn:
                self._status.running(finished, expected)

        def work() -> None:
            try:
                self._run(turn, watcher, fix, keep_numbers=False)
            except Exception as fault:
                # Nobody sees what a thread raises, and the progress bar would stay for ever.
                self._show(turn, None, Error(f"{type(fault).__name__}: {fault}"))

        in_background(work)

    def _run(
        self,
        turn: Turn,
        watcher: Watcher,
        fix: Fix | None,
        *,
        keep_numbers: bool,
    ) -> None:
        program, trace, error = self.program, None, None
        try:
            settings = self._settings()
            if edit := self._edit:
                program = edit()
            if fix:
                program, settings = fix(program, settings)
            if edit or fix:
                with turn:
                    self._edit = None
                    self._take(program, settings)

            def run(attempt: Settings) -> Trace:
                return trace_of(program, attempt, watcher)

            trace = run(settings) if keep_numbers else run_without(self._off, settings, run)
        except Error as problem:
            error, trace = problem, problem.trace if isinstance(problem, RunError) else None
        self._show(turn, trace, error)

    def _show(self, turn: Turn, trace: Trace | None, error: Error | None) -> None:
        with turn, self._quietly():
            previous = self.trace
            if trace is not None:
                run = replayer_of(trace).run
                self._take(run.program, run.chosen)
                self._off = switched_off(trace, run.settings.skip)
                self._viewer.trace = self.trace = trace
                self._queries.follow()
                summary = f"On {run.data.program}: {recording_of(trace).summary}"
            else:
                summary = "What is shown is the run before." * (self.trace is not None)
            self._status.rest(summary)
            self.error = error
            known = [] if trace is None else quick_hints(replayer_of(trace).run)
            self._status.say(error, known, self._fix)

        def show_wait(seconds: int) -> None:
            with turn:
                self._status.rest(f"{summary}. Looking for hints: {seconds} s")

        def add_hints() -> None:
            hints, keep_going = consequences(previous, trace), each_second(show_wait)

            def watcher(_: int) -> None:
                turn.check()
                keep_going()

            if trace is not None:
                hints = replayer_of(trace).hints_with_fixes(watcher) + hints
            with turn:
                self._status.rest(summary)
                if len(hints) > len(known):
                    self._status.say(error, hints, self._fix)

        in_background(add_hints)

    def __repr__(self) -> str:
        return (
            f"<Explorer of {self.trace!r}>" if self.error is None else f"<Explorer: {self.error}>"
        )
