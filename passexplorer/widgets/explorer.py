"""The Explorer: one session, the controls that show it, and traits that show it to Python."""

from collections.abc import Sequence
from typing import Any, SupportsIndex

import ipywidgets as w
import traitlets

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import Error, PipelineError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.plugins import Pipeline, Plugins
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.programs.command_lines import is_command
from passexplorer.programs.loading import load
from passexplorer.programs.program import Program
from passexplorer.queries.comparison import Comparison
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.running.run import prepared
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.session import Session
from passexplorer.widgets.stand_in import display_with_stand_in
from passexplorer.widgets.state import Recorded, State
from passexplorer.widgets.status import Status
from passexplorer.widgets.tabs import Tabs
from passexplorer.widgets.traits import KNOB_SETTINGS, Checked, KnobTraits, setting, step_number
from passexplorer.widgets.viewer import SessionViewer

_SETTINGS = ("pipeline", "skip", "plugins", *KNOB_SETTINGS)


def _start(arguments: dict[str, Any]) -> tuple[Program, Settings] | Trace:
    """What the arguments of an Explorer ask for."""
    given, pipeline = arguments["program"], arguments["pipeline"]
    read = reader_of(given)
    if not (read or isinstance(given, Trace | Comparison) or is_command(given)):
        return prepared(arguments)
    settings = Settings.among(arguments | {"pipeline": pipeline or Settings().pipeline})
    if read:
        opened: tuple[Program, Settings] | Trace = read(given)
    elif is_command(given):
        opened = record.opened(given, None, None, settings)
        settings = (
            settings
            if isinstance(opened, tuple)
            else settings.replace(codegen=None, limits=DEFAULT_LIMITS)
        )
    else:
        opened = given.b if isinstance(given, Comparison) else given
    if isinstance(opened, Trace):
        if settings != Settings():
            raise PipelineError("A Trace has its own settings. Change them on the Explorer.")
        return opened
    program, own = opened
    return program, own if pipeline is None else own.replace(pipeline=settings.pipeline)


class Explorer(KnobTraits, w.VBox):  # type: ignore[misc]
    """Pick passes, turn knobs, and step through what they do: `px.Explorer("f.c")`.

    It takes the arguments of `run`, a compiler's command, a Trace, a Comparison, or the path of a
    saved trace or of a log. These are traits, which follow the user and can be set from Python:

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
    plugins = setting("plugins")
    trace = traitlets.Instance(Trace, allow_none=True)
    step = step_number()
    function = traitlets.Unicode(None, allow_none=True)
    error = traitlets.Instance(Error, allow_none=True)

    def __init__(
        self,
        program: object,
        pipeline: Pipeline | None = None,
        *,
        tuning: Tuning | None = None,
        flags: Sequence[str] = (),
        target: Target | str | None = None,
        skip: Sequence[SupportsIndex] = (),
        plugins: Plugins = (),
        codegen: bool | Codegen = False,
        verify_each: bool = False,
        debug_logging: bool = False,
        aa_pipeline: str = "default",
        limits: Limits | None = None,
    ) -> None:
        start = _start(locals())
        subject, settings = (Recorded(start), Settings()) if isinstance(start, Trace) else start
        state = State(subject, settings, PassList().following(settings.pipeline))
        state = state.with_trace(start) if isinstance(start, Trace) else state
        session = Session(
            state.replace(pinned=program.a) if isinstance(program, Comparison) else state
        )
        self._session = session
        self._viewer = viewer = SessionViewer(session)
        frame = controls.Frame(
            undo=session.undo,
            redo=session.redo,
            step=viewer.reveal,
            change=lambda number: self._tabs.queries.try_change(number),
        )
        self._tabs = Tabs(session, viewer)
        self._status = Status(
            session, self._tabs.picker.presets, self._tabs.reduce, self._tabs.open_source
        )
        super().__init__([frame, *self._tabs.parts, *self._status.parts, viewer])
        controls.styled(self, "explorer")
        viewer.observe(lambda change: setattr(self, change.name, change.new), ["step", "function"])
        session.watch(self._traits_of_session, self._show)
        session.watch(
            lambda: session.is_behind,
            lambda is_behind: controls.set_class(viewer, "earlier-run", is_on=is_behind),
        )
        if isinstance(start, Trace):
            session.adopt(start)
        else:
            session.change_and_wait(lambda state: state)
        if isinstance(program, Comparison):
            viewer.go_to_first_difference()

    def _ipython_display_(self) -> None:
        display_with_stand_in(self, self._viewer.model_id, self._session.lock)

    def _traits_of_session(self) -> dict[str, object]:
        state, result = self._session.state, self._session.result
        arguments = state.settings.arguments()
        return {
            "program": state.program if isinstance(state.program, Program) else result.program,
            **{name: arguments[name] for name in _SETTINGS},
            "error": result.error,
            "trace": result.trace,
        }

    def _show(self, traits: dict[str, object]) -> None:
        for name in traits:
            # An observer of one of them may have changed the session again.
            if (value := self._traits_of_session()[name]) is not None or name != "program":
                setattr(self, name, value)

    @traitlets.observe("program", "trace", *_SETTINGS)
    def _assigned(self, change: Any) -> None:
        """A trait that says something else than the session does was set from Python."""
        session, name, value = self._session, change.name, change.new
        if value == self._traits_of_session()[name] or value is None:
            return
        try:
            if name == "trace":
                session.adopt(value)
            elif name == "program":
                session.change_and_wait(lambda state: state.with_program(value))
            else:
                session.change_and_wait(lambda state: state.with_arguments(**{name: value}))
        except KeyboardInterrupt:
            self._show(self._traits_of_session())
            raise

    @traitlets.validate("step", "function")
    def _select(self, proposal: Any) -> object:
        setattr(self._viewer, proposal.trait.name, proposal.value)
        return getattr(self._viewer, proposal.trait.name)

    @traitlets.observe("step", "function")
    def _unselect(self, change: Any) -> None:
        # traitlets does not validate None.
        if change.new is None:
            setattr(self._viewer, change.name, None)

    def __repr__(self) -> str:
        return (
            f"<Explorer of {self.trace!r}>" if self.error is None else f"<Explorer: {self.error}>"
        )
