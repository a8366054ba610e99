"""All that the user has chosen in an Explorer, as one value. The controls only show it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import Error, InputError
from passexplorer.pipeline.plugins import in_python
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.runners.runner import RecordedRun
from passexplorer.trace.trace import Trace
from passexplorer.widgets.edited_source import EditedSource, compile_edit, read_again
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.skipped_steps import finders_of


@dataclass(frozen=True)
class TraceWithoutProgram:
    """Takes the place of a Program, for a trace that cannot be run again, such as a log's."""

    # It is None only in `NOTHING_OPEN`.
    trace: Trace | None
    # Why there is no program to run, in sentences for the user.
    reason: str

    @property
    def source(self) -> str:
        """The source that was recorded with the trace, or "" if there is none."""
        return "" if self.trace is None else self.trace.recording.data.source

    @property
    def language(self) -> str:
        """The language of the recorded source."""
        return "" if self.trace is None else self.trace.recording.data.language

    @property
    def name(self) -> str:
        """The name of the program that was traced."""
        return "" if self.trace is None else self.trace.recording.data.program


# What the Explorer of a project starts with. Undo does not lead back to it.
NOTHING_OPEN = TraceWithoutProgram(None, "No file is open. Click a function or a file to open it.")


# An entry of the Program panel's menu of programs.
ChosenProgram = Program | EditedSource | TraceWithoutProgram


def _program_or_reason(run: RecordedRun) -> Program | str:
    """The run's program, or the message of the error that says why it has none."""
    try:
        return run.runner.program
    except Error as problem:
        return str(problem)


def program_of_trace(trace: Trace) -> Program | TraceWithoutProgram:
    """The program that a trace was made from, or else why it has none that can be run.

    The first call for a trace may run its compiler's front end.
    """
    program = trace.recording.cached(_program_or_reason)
    return TraceWithoutProgram(trace, reason=program) if isinstance(program, str) else program


def compile_chosen(chosen: ChosenProgram) -> Program:
    """Return the Program to run. Raises `InputError` if there is none, or it does not compile."""
    if isinstance(chosen, TraceWithoutProgram):
        raise InputError(chosen.reason)
    return compile_edit(chosen) if isinstance(chosen, EditedSource) else chosen


def original_of(chosen: ChosenProgram) -> Program | TraceWithoutProgram:
    """The program as it was opened, before any edit."""
    return chosen.original if isinstance(chosen, EditedSource) else chosen


@dataclass(frozen=True)
class Selection:
    """The step and the function that the user chose last, in a form that outlasts the run."""

    step: StepFinder | None = None
    function: str | None = None
    # For a step that no run has had yet: finds the selection in a new run. It may be slow.
    find: "Callable[[RecordedRun], Selection] | None" = None


@dataclass(frozen=True)
class TriedChange:
    """What *Try it* changed, in words, and the lines of the source that it edited."""

    description: str
    lines: tuple[int, ...]


@dataclass(frozen=True)
class TypedCommand:
    """A compiler's command, or the path of a log or a saved run, as the user typed it."""

    text: str
    # Whether the user has chosen a pipeline since, which then takes the place of the command's.
    keeps_pipeline: bool = False
    # The whole path of the source that the user has chosen, if the command has several.
    file: str | None = None


@dataclass(frozen=True)
class State:
    """The user's choices at one time. Undo and Redo go from one of these to another."""

    program: ChosenProgram
    settings: Settings
    # The pipeline of `settings`, with the passes that are switched off in the picker.
    passes: PassList
    # The steps that are switched off. `settings.skip` has their numbers in the run that is shown.
    # A run goes by `skip` only while this is empty, which is when Python has just set `skip`.
    off: tuple[StepFinder, ...] = ()
    selection: Selection = dataclasses.field(default_factory=Selection)
    pinned: Trace | None = None
    # This is set only in the state that *Try it* made, and not in those that follow from that.
    tried: TriedChange | None = None
    # A command that has yet to give a program, which then has it. One that fails stays here until
    # the user chooses another program or pipeline.
    command: TypedCommand | None = None

    @property
    def pending_command(self) -> str | None:
        """A command that has yet to give a program. Until it does, no other program is run."""
        return self.command.text if self.command else None

    @property
    def inputs(self) -> tuple[object, ...]:
        """The parts of the state that a run depends on."""
        file = self.command.file if self.command else None
        return self.program, self.settings, self.off, self.pending_command, file

    def replace(self, **changes: Any) -> "State":
        """A copy with other values for some fields."""
        return dataclasses.replace(self, **changes)

    def with_settings(self, settings: Settings) -> "State":
        """A copy with other settings. Steps that are off stay off, unless `skip` is another."""
        off = self.off
        if settings.skip != self.settings.skip:
            off = ()
        elif not off:
            # These numbers are those of another run's steps.
            settings = settings.replace(skip=frozenset())
        passes = self.passes.with_pipeline(settings.pipeline)
        command = self.command if settings.pipeline == self.settings.pipeline else None
        return self.replace(settings=settings, passes=passes, off=off, command=command)

    def with_arguments(self, **arguments: object) -> "State":
        """A copy with other values for some of the arguments of `px.run`."""
        checked = Settings.of(**arguments)
        changes = {name: getattr(checked, name) for name in arguments}
        if "plugins" in changes and not isinstance(self.settings.pipeline, str):
            # An item of a list may carry its Python pass along. Plain text names the new one.
            replaced_names = {python_pass.word for python_pass in in_python(checked.plugins)}
            pipeline = tuple(
                str(item) if item.partition("<")[0] in replaced_names else item
                for item in self.settings.pipeline
            )
            changes.setdefault("pipeline", pipeline)
        settings = self.settings.replace(**changes)
        state = self if settings == self.settings else self.with_settings(settings)
        if "pipeline" in arguments and self.pending_command is not None:
            # The pipeline takes the command's place, even if it is the same one.
            return state.replace(command=None)
        return state

    def with_passes(self, passes: PassList) -> "State":
        """A copy with another list in the picker, and the pipeline of that list."""
        return self.replace(passes=passes).with_arguments(pipeline=passes.pipeline)

    def with_every_step(self) -> "State":
        """A copy in which no step is switched off."""
        return self.replace(settings=self.settings.replace(skip=frozenset()), off=())

    def with_trace(self, trace: Trace) -> "State":
        """A copy with the program and the settings of a run that has been made."""
        program = program_of_trace(trace)
        state = self.with_every_step().with_program(program)
        if isinstance(program, TraceWithoutProgram):
            return state
        state = state.with_settings(trace.recording.runner.settings)
        return state.replace(off=finders_of(trace, trace.recording.data.switched_off))

    def with_files_read_again(self) -> "State":
        """A copy whose program is compiled again, from its files as they are now."""
        if isinstance(self.program, TraceWithoutProgram) or self.pending_command is not None:
            return self
        return self.with_program(read_again(self.program))

    def with_program(self, program: ChosenProgram) -> "State":
        """A copy with another program. Steps stay switched off in an edit of the same one."""
        is_same_original = original_of(program) is original_of(self.program)
        state = self if is_same_original else self.with_every_step()
        if original_of(program).name != original_of(self.program).name:
            # These are the names of another program's functions.
            state = state.replace(settings=state.settings.replace(functions=()))
        return state.replace(program=program, command=None)
