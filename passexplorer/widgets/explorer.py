"""The Explorer: one session, the controls that show it, and traits that show it to Python."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import traitlets

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import Error, InputError, PipelineError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.plugins import Pipeline, Plugins
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.programs.loading import load
from passexplorer.programs.program import Program
from passexplorer.projects.comparison import ProjectComparison
from passexplorer.projects.folders import project_arguments
from passexplorer.projects.project import Project, project
from passexplorer.queries.comparison import Comparison
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.running.run import program_and_settings
from passexplorer.toolchains.command_line import SeveralSourcesError
from passexplorer.toolchains.table import is_command
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.project_compiling import ProjectSubject
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.stand_in import display_with_stand_in
from passexplorer.widgets.state import NOTHING_OPEN, State, TraceWithoutProgram, program_of_trace
from passexplorer.widgets.status import StatusArea
from passexplorer.widgets.tabs import Tabs
from passexplorer.widgets.traits import (
    KNOB_SETTINGS,
    ForwardingStepTrait,
    ForwardingTrait,
    as_setting,
    as_step_number,
    class_with_traits,
)

_SETTINGS = ("pipeline", "skip", "plugins", "functions", *KNOB_SETTINGS)
# Changes are announced in this order, so that an observer of the trace finds the rest up to date.
_TRAITS = ("step", "function", "program", *_SETTINGS, "error", "trace")


_Opened = tuple[Program, Settings] | Trace | ProjectSubject


def _open_project(arguments: dict[str, Any]) -> ProjectSubject:
    """Return the project that an Explorer was given, or that of a build folder, uncompiled."""
    given = arguments["program"]
    settings = Settings.among(arguments | {"pipeline": Settings().pipeline})
    # A project takes no settings, but one that is made here does take the limits.
    is_project_given = isinstance(given, ProjectSubject)
    unusable_settings = settings if is_project_given else settings.replace(limits=DEFAULT_LIMITS)
    if arguments["pipeline"] is not None or unusable_settings != Settings():
        raise PipelineError(
            "A project's files have their own commands. Use project.replace(args=...), or open a "
            "file in the Explorer and change its settings there."
        )
    if isinstance(given, ProjectSubject):
        return given
    keywords: dict[str, Any] = project_arguments(given) or {}
    return project(**keywords, limits=settings.limits, measure=False)


def _open_arguments(arguments: dict[str, Any]) -> _Opened:
    """Load what an Explorer's arguments name: a program with its settings, a run or a project."""
    given = arguments["program"]
    pipeline = arguments["pipeline"]
    if isinstance(given, ProjectSubject) or (project_arguments(given) and not is_command(given)):
        return _open_project(arguments)
    read_file = reader_of(given)
    if not (read_file or isinstance(given, Trace | Comparison) or is_command(given)):
        return program_and_settings(arguments)
    settings = Settings.among(arguments | {"pipeline": pipeline or Settings().pipeline})
    if read_file:
        trace = read_file(given)
    elif is_command(given):
        try:
            opened = record.open_command(given, None, None, settings)
        except SeveralSourcesError as choice:
            if project_arguments(given):
                return _open_project(arguments)
            # The menu beside the command has the others.
            opened = record.open_command(given, None, choice.paths[0], settings)
        if not isinstance(opened, Trace):
            program, command_settings = opened
            if pipeline is not None:
                command_settings = command_settings.replace(pipeline=settings.pipeline)
            return program, command_settings
        trace = opened
        # The command has been run with these.
        settings = settings.replace(codegen=None, limits=DEFAULT_LIMITS, functions=())
    else:
        trace = given.b if isinstance(given, Comparison) else given
    if settings != Settings():
        raise PipelineError("A Trace has its own settings. Change them on the Explorer.")
    return trace


def _first_state(opened: _Opened) -> State:
    """The explorer's initial state, for a project, a trace, or a program with its settings."""
    passes = PassList().with_pipeline(Settings().pipeline)
    if isinstance(opened, ProjectSubject):
        return State(NOTHING_OPEN, Settings(), passes)
    if isinstance(opened, Trace):
        return State(program_of_trace(opened), Settings(), passes).with_trace(opened)
    program, settings = opened
    return State(program, settings, PassList().with_pipeline(settings.pipeline))


def _setting_trait(name: str) -> ForwardingTrait:
    """A trait of the Explorer for one of the arguments of `px.run`."""
    return ForwardingTrait(
        lambda explorer: explorer._read_setting(name),  # noqa: SLF001
        lambda explorer, value: explorer._write_setting(name, value),  # noqa: SLF001
        functools.partial(as_setting, name),
    )


_SettingTraits = class_with_traits(
    "SettingTraits", {name: _setting_trait(name) for name in _SETTINGS}
)


class Explorer(_SettingTraits, w.VBox):  # type: ignore[misc,valid-type]
    """Pick passes, turn knobs, and step through what they do: `px.Explorer("f.c")`.

    It takes the arguments of `run`, a compiler's command, a Trace, a Comparison, or the path of a
    saved trace or of a log. Given a Project, a comparison of two, or a build folder, it opens on an
    overview, and `project` is that as it was last compiled.

    These are traits, which follow the user and can be set from Python:

    program, pipeline, tuning, target, flags, skip, codegen, and the rest of the settings
        As in `run`. Setting one runs the pipeline again before it returns.
    trace
        The run that is shown. If it failed, the steps that finished.
    step, function
        The number of the selected step; the name of the chosen function, or None for all.
    error
        Why the last run failed, or None. It is shown in the widget, not raised, and cannot be set.
    """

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
        functions: str | Iterable[str] | None = None,
    ) -> None:
        opened = _open_arguments(locals())
        state = _first_state(opened)
        if isinstance(program, Comparison) and program.a is not program.b:
            state = state.replace(pinned=program.a)
        self._session = Session(state)
        self._viewer = SessionViewer(self._session)
        if isinstance(opened, ProjectSubject):
            self._session.project = OpenProject(self._session, self._viewer, opened)
        super().__init__(self._make_controls())
        controls.styled(self, "explorer", "workbench")
        if self._session.project:
            self._session.project.watch_overview(
                lambda is_shown: controls.set_class(self, "on-overview", is_on=is_shown)
            )
        elif isinstance(opened, Trace):
            self._session.show_trace(opened)
        else:
            self._session.change_and_wait(lambda state: state)
        if isinstance(program, Comparison):
            self._viewer.go_to_divergence(program)
        for name in _TRAITS:
            self._announce_changes_of(name)

    def _make_controls(self) -> list[Any]:
        """Create the Explorer's controls, and return its rows from top to bottom."""
        session = self._session
        viewer = self._viewer
        tabs = self._tabs = Tabs(session, viewer)
        self._status = StatusArea(session, viewer, tabs.reduce, tabs.open_source)
        keys_and_links = controls.KeysAndLinks(
            command=tabs.bar.command.submit,
            reset=tabs.knobs.reset,
            undo=session.undo,
            redo=session.redo,
        )
        session.watch(
            lambda view: view.is_behind,
            lambda is_behind: controls.set_class(viewer, "earlier-run", is_on=is_behind),
        )
        return [keys_and_links, tabs.top_bar, self._status.line, tabs.row_with(viewer)]

    def _announce_changes_of(self, name: str) -> None:
        """Have the observers of a trait called whenever its value changes."""
        last_announced: object

        def announce(new: object) -> None:
            """Notify the observers of `name` that it changed from the last value announced."""
            nonlocal last_announced
            old = last_announced
            last_announced = new
            self.notify_change(
                traitlets.Bunch(name=name, old=old, new=new, owner=self, type="change")
            )

        last_announced = self._session.observe(lambda: getattr(self, name), announce)

    @property
    def project(self) -> Project | ProjectComparison | None:
        """The project, or comparison of two, that the overview shows; None if there is none.

        Once a saved file has been compiled again, it is a new one. The one that was given stays.
        """
        return self._session.project.compiler.subject if self._session.project else None

    def _read_setting(self, name: str) -> object:
        return self._session.view.state.settings.arguments()[name]

    def _write_setting(self, name: str, value: object) -> None:
        """Assign one setting and wait for the run. Show an error if there is no program."""
        if self._session.view.state.program is NOTHING_OPEN:
            raise InputError(f"{name} cannot be set yet. {NOTHING_OPEN.reason}")
        with self._session.assigning():
            self._session.change_and_wait(lambda state: state.with_arguments(**{name: value}))
            chosen = self._session.view.state.program
            if isinstance(chosen, TraceWithoutProgram):
                # The setting is kept for the next program, but this trace is not its result.
                self._session.show_error(InputError(chosen.reason))

    def _read_program(self) -> Program | None:
        """The program that is open; for an edit, the last version that compiled."""
        view = self._session.view
        if isinstance(view.state.program, Program):
            return view.state.program
        return view.result.program

    def _write_program(self, program: Program) -> None:
        with self._session.assigning():
            self._session.change_and_wait(lambda state: state.with_program(program))

    def _write_trace(self, trace: object) -> None:
        """Show the Trace that was assigned to the `trace` trait."""
        if not isinstance(trace, Trace):
            raise InputError(f"An Explorer's trace is a Trace, from px.run, not {type(trace)}.")
        with self._session.assigning():
            self._session.show_trace(trace)

    def _read_error(self) -> Error | None:
        return self._session.view.result.error

    def _refuse_error(self, _: object) -> None:
        """Raise, since the `error` trait cannot be assigned."""
        raise traitlets.TraitError("An Explorer's error is that of its run, and cannot be set.")

    def _read_from_viewer(self, name: str) -> object:
        # The viewer's trace, step and function change together, under this lock.
        with self._session.controls_lock:
            return getattr(self._viewer, name)

    def _read_step(self) -> int | None:
        """The selected step or, while none is, the first that changed the IR, or else step 0."""
        with self._session.controls_lock:
            step: int | None = self._viewer.step
            trace = self._viewer.trace
        if step is not None or trace is None or len(trace) == 0:
            return step
        return int(trace.recording.data.steps["changed"].argmax())

    def _write_to_viewer(self, value: object, name: str) -> None:
        with self._session.assigning(), self._session.drawing():
            setattr(self._viewer, name, value)

    program = ForwardingTrait(_read_program, _write_program, load)
    error = ForwardingTrait(_read_error, _refuse_error)
    trace = ForwardingTrait(functools.partial(_read_from_viewer, name="trace"), _write_trace)
    step = ForwardingStepTrait(
        _read_step,
        functools.partial(_write_to_viewer, name="step"),
        as_step_number,
    )
    function = ForwardingTrait(
        functools.partial(_read_from_viewer, name="function"),
        functools.partial(_write_to_viewer, name="function"),
    )

    def _ipython_display_(self) -> None:
        overview = self._session.project.overview if self._session.project else None
        display_with_stand_in(self, self._viewer, self._session.controls_lock, overview)

    def __repr__(self) -> str:
        if self.error is not None:
            return f"<Explorer: {self.error}>"
        if self.trace is None and self.project is not None:
            return f"<Explorer of {self.project!r}>"
        return f"<Explorer of {self.trace!r}>"
