"""The Explorer: one session, the controls that show it, and traits that show it to Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, SupportsIndex

import ipywidgets as w
import traitlets

from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, PipelineError
from passexplorer.inputs.command_lines import is_command
from passexplorer.inputs.loading import load
from passexplorer.inputs.program import Program
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.running import record
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import prepared
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import State
from passexplorer.widgets.status import Status
from passexplorer.widgets.tabs import Tabs
from passexplorer.widgets.traits import KNOB_SETTINGS, Checked, KnobTraits, setting, step_number
from passexplorer.widgets.viewer import SessionViewer

_SETTINGS = ("pipeline", "skip", *KNOB_SETTINGS)


def _start(arguments: dict[str, Any]) -> tuple[Program, Settings]:
    """What the arguments of an Explorer ask for."""
    given, pipeline = arguments["program"], arguments["pipeline"]
    if not (isinstance(given, Trace) or is_command(given)):
        return prepared(arguments)
    settings = Settings.among(arguments | {"pipeline": pipeline or Settings().pipeline})
    if isinstance(given, Trace):
        if settings != Settings():
            raise PipelineError("A Trace has its own settings. Change them on the Explorer.")
        return given.program, replayer_of(given).run.chosen
    program, settings = record.prepared(given, None, None, settings)
    if pipeline is not None:
        settings = settings.replace(pipeline=Settings.of(pipeline=pipeline).pipeline)
    return program, settings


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
        loaded, settings = _start(locals())
        session = Session(State(loaded, settings, PassList().following(settings.pipeline)))
        self._session = session
        self._viewer = viewer = SessionViewer(session)
        self._tabs = Tabs(session, viewer)
        self._status = Status(session, self._tabs.picker.presets)
        frame = controls.Frame(undo=session.undo, redo=session.redo, step=viewer.reveal)
        super().__init__([frame, *self._tabs.parts, *self._status.parts, viewer])
        controls.styled(self, "explorer")
        viewer.observe(lambda change: setattr(self, change.name, change.new), ["step", "function"])
        session.watch(self._traits_of_session, self._show)
        if isinstance(program, Trace):
            session.adopt(program)
        else:
            session.change_and_wait(lambda state: state)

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
            setattr(self, name, self._traits_of_session()[name])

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

    def __repr__(self) -> str:
        return (
            f"<Explorer of {self.trace!r}>" if self.error is None else f"<Explorer: {self.error}>"
        )
