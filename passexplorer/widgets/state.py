"""All that the user has chosen in an Explorer, as one value. The controls only show it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import InputError
from passexplorer.hints.hint import Fix
from passexplorer.pipeline.plugins import in_python
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.trace.trace import Trace
from passexplorer.widgets.edit import Edit, compiled, reloaded
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.switching import switched_off


@dataclass(frozen=True)
class Recorded:
    """In the place of a program, for a trace that has none to run again, such as a log's."""

    trace: Trace

    @property
    def source(self) -> str:
        """As a Program's."""
        return self.trace.recording.data.source

    @property
    def language(self) -> str:
        """As a Program's."""
        return self.trace.recording.data.language

    @property
    def name(self) -> str:
        """As a Program's."""
        return self.trace.recording.data.program


Subject = Program | Edit | Recorded


def program_of(chosen: Subject) -> Program:
    """An edit is compiled, which may be slow, and may raise `InputError`."""
    if isinstance(chosen, Recorded):
        raise InputError(chosen.trace.recording.runner.why_not(Need.NEW_RUN))
    return compiled(chosen) if isinstance(chosen, Edit) else chosen


def original_of(chosen: Subject) -> Program | Recorded:
    """The program as it was opened."""
    return chosen.original if isinstance(chosen, Edit) else chosen


@dataclass(frozen=True)
class Selection:
    """The step and the function that the user chose last, in a form that outlasts the run."""

    step: StepFinder | None = None
    function: str | None = None
    # For a step that no run has had yet: gives the selection in a new one. It may take a replay.
    find: "Callable[[RecordedRun], Selection] | None" = None


@dataclass(frozen=True)
class Tried:
    """What *Try it* changed, in words, and the lines of the source that it edited."""

    words: str
    lines: tuple[int, ...]


@dataclass(frozen=True)
class TypedCommand:
    """A compiler's command, or the path of a log or a saved run, as the user typed it."""

    text: str
    # Whether the state's program and pipeline are those that it gave.
    is_opened: bool = False


@dataclass(frozen=True)
class State:
    """Undo and redo go from one of these to another."""

    program: Subject
    settings: Settings
    # The pipeline of `settings`, with the passes that are switched off in the picker.
    passes: PassList
    # The steps that are switched off. `settings.skip` has their numbers in the run that is shown,
    # and counts only while there are none here: when Python has just set it.
    off: tuple[StepFinder, ...] = ()
    selection: Selection = dataclasses.field(default_factory=Selection)
    pinned: Trace | None = None
    # Only in the state that *Try it* made, and not in those that follow from that.
    tried: Tried | None = None
    # It stays until the user chooses another program or pipeline, even if it fails.
    command: TypedCommand | None = None

    @property
    def pending_command(self) -> str | None:
        """A command that has yet to give a program. Until it does, no other program is run."""
        if self.command is None or self.command.is_opened:
            return None
        return self.command.text

    @property
    def inputs(self) -> tuple[object, ...]:
        """What a run depends on."""
        return self.program, self.settings, self.off, self.pending_command

    @property
    def program_and_pipeline(self) -> object:
        """What an answer may change."""
        return self.program, self.settings.pipeline

    def replace(self, **changes: Any) -> "State":
        """A copy with other values."""
        return dataclasses.replace(self, **changes)

    def with_settings(self, settings: Settings) -> "State":
        """A copy with these. Steps that are switched off stay off, unless `skip` is another."""
        is_renumbered = settings.skip != self.settings.skip
        if not (is_renumbered or self.off):
            settings = settings.replace(skip=frozenset())
        off = () if is_renumbered else self.off
        passes = self.passes.following(settings.pipeline)
        command = self.command if settings.pipeline == self.settings.pipeline else None
        return self.replace(settings=settings, passes=passes, off=off, command=command)

    def with_arguments(self, **arguments: object) -> "State":
        """As `with_settings`, given some arguments of `run`."""
        checked = Settings.of(**arguments)
        changes = {name: getattr(checked, name) for name in arguments}
        if "plugins" in changes and not isinstance(own := self.settings.pipeline, str):
            # Or the list would bring back the Python passes that these take the place of.
            newer = {each.word for each in in_python(checked.plugins)}
            items = (str(i) if i.partition("<")[0] in newer else i for i in own)
            changes.setdefault("pipeline", tuple(items))
        settings = self.settings.replace(**changes)
        state = self if settings == self.settings else self.with_settings(settings)
        if "pipeline" in arguments and self.pending_command is not None:
            # The pipeline takes the command's place in the top bar, even if it is the same one.
            return state.replace(command=None)
        return state

    def with_passes(self, passes: PassList) -> "State":
        """A copy with the picker's list."""
        return self.replace(passes=passes).with_arguments(pipeline=passes.pipeline)

    def with_every_step(self) -> "State":
        """A copy in which no step is switched off."""
        return self.replace(settings=self.settings.replace(skip=frozenset()), off=())

    def with_trace(self, trace: Trace) -> "State":
        """A copy with the program and the settings of a run that has been made."""
        state = self.with_every_step()
        if not trace.recording.runner.can(Need.NEW_RUN):
            return state.with_program(Recorded(trace))
        runner = trace.recording.runner
        state = state.with_program(runner.program).with_settings(runner.settings)
        return state.replace(off=switched_off(trace, trace.recording.data.switched_off))

    def mended(self, fix: Fix | None) -> "State":
        """A copy with a hint's fix, or a change that `unblock` found."""
        # That was made for the program at the pipeline's level, and for no pasted line.
        runner = choose_runner(program_of(self.program), self.settings)
        assert fix
        program, settings = fix(runner.input, runner.plan.settings)
        mended = self if program is runner.input else self.with_program(program)
        return mended.with_settings(settings.replace(skip=mended.settings.skip))

    def reloaded(self) -> "State":
        """A copy whose program is compiled again, from its files as they are now."""
        if isinstance(self.program, Recorded) or self.pending_command is not None:
            return self
        return self.with_program(reloaded(self.program))

    def with_program(self, program: Subject) -> "State":
        """A copy for another program. Steps stay switched off in a version of the same one."""
        is_version = original_of(program) is original_of(self.program)
        state = self if is_version else self.with_every_step()
        keeps_command = is_version and self.pending_command is None
        return state.replace(program=program, command=self.command if keeps_command else None)
