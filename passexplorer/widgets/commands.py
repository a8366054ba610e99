"""The command of an Explorer's program: showing it, opening a typed one, running it again."""

import dataclasses
import shlex
from pathlib import Path

from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import edited_commands, editing
from passexplorer.programs.commands import (
    command_of,
    cpu_of_command,
    settings_of_command,
    with_settings_of,
)
from passexplorer.programs.loading import program_of_command
from passexplorer.programs.program import Program
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.support import files
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.given_command import command_text
from passexplorer.toolchains.table import compilation_for, source_compiler_for
from passexplorer.trace.trace import Trace
from passexplorer.widgets.edited_source import EditedSource, compile_edit
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.state import (
    ChosenProgram,
    State,
    TraceWithoutProgram,
    TypedCommand,
    original_of,
)


def program_with_command(view: SessionView) -> Program | None:
    """Return the program whose command compiles what is open, or None for a log or the like."""
    chosen = view.state.program
    if not isinstance(chosen, EditedSource):
        return chosen if isinstance(chosen, Program) else None
    compiled = view.result.program
    # Source that was turned into another language has another command, once it has compiled.
    if chosen.language != chosen.original.language and compiled:
        return compiled if compiled.language == chosen.language else chosen.original
    return chosen.program or chosen.original


def _command_of_trace(trace: Trace) -> str:
    """Return what opens a trace that has no program: its command, or the path of its file."""
    run = trace.recording
    if isinstance(run.runner, OtherCompilerRunner):
        return command_text(run.runner.compilation)
    if run.data.received and run.data.made_from:
        return str(files.as_typed(Path(run.data.made_from[0])))
    return ""


def command_to_show(view: SessionView) -> str:
    """Return the text of the command's field: a command yet to be opened, or the program's own."""
    chosen = view.state.program
    if view.state.command:
        return view.state.command.text
    if isinstance(chosen, TraceWithoutProgram):
        return "" if chosen.trace is None else _command_of_trace(chosen.trace)
    program = program_with_command(view)
    return command_of(program) if program else ""


def _without_settings_of(program: Program | TraceWithoutProgram, settings: Settings) -> Settings:
    """Return some settings without those that a program's own command made, such as opt's flags."""
    command_settings = settings_of_command(program) if isinstance(program, Program) else None
    if command_settings is None:
        return settings
    defaults = {
        name: getattr(Settings(), name)
        for name, value in vars(command_settings).items()
        if getattr(settings, name) == value and name not in ("pipeline", "codegen")
    }
    if settings.codegen and settings.codegen == command_settings.codegen:
        # The back end stays on, but loses the level that the earlier llc command gave it.
        defaults["codegen"] = Codegen()
    users_flags = tuple(flag for flag in settings.flags if flag not in command_settings.flags)
    return settings.replace(**defaults).replace(flags=users_flags)


def _without_overridden(settings: Settings, program: Program, earlier: Program | None) -> Settings:
    """Return some settings without the CPU and the knobs that a new command sets itself.

    An option that the `earlier` command had too is not new, so it does not override the settings.
    """
    if program.front_end is None:
        return settings
    cpu = cpu_of_command(program)
    if cpu and (earlier is None or cpu != cpu_of_command(earlier)):
        settings = settings.replace(target=dataclasses.replace(settings.target, cpu=None))
    old_args = earlier.compilation.args if earlier and earlier.compilation else ()
    new_args = set(program.front_end.compilation.args).difference(old_args)
    knob_arguments = program.front_end.compiler.knob_arguments
    unset = {name: None for (name, _), word in knob_arguments.items() if word in new_args}
    return settings.replace(tuning=dataclasses.replace(settings.tuning, **unset))


def _has_same_result(old: ChosenProgram, new: ChosenProgram) -> bool:
    """Whether a program that was opened again has the same command, source and IR."""
    if isinstance(old, EditedSource) and isinstance(new, EditedSource):
        return old.text == new.text and _has_same_result(old.original, new.original)
    if not (isinstance(old, Program) and isinstance(new, Program)):
        return False
    if not (old.compilation and new.compilation):
        return False
    if old.compilation.link and old.compilation.link.loading.changed_files():
        return False
    has_same_command = command_of(old) == command_of(new)
    has_same_words = old.compilation.words == new.compilation.words
    return has_same_command and has_same_words and (old.source, old.ir) == (new.source, new.ir)


def _with_recompiled(state: State, program: Program) -> State:
    """Return a state whose source, with any edit that is not saved, has been given a new command.

    Passes that the user has picked stay, unless the new command has another pipeline than the old.
    """
    before = state.program
    original = original_of(before)
    chosen: ChosenProgram = program
    if isinstance(before, EditedSource) and before.text != editing.bytes_as_loaded(program):
        chosen = EditedSource(program, before.text, program.language)
    if _has_same_result(before, chosen):
        return state.with_program(before)
    assert program.compilation
    settings = _without_settings_of(original, state.settings)
    settings = with_settings_of(program.compilation, settings)
    earlier = original if isinstance(original, Program) else None
    settings = _without_overridden(settings, program, earlier)
    old_settings = settings_of_command(earlier) if earlier else None
    if old_settings and old_settings.pipeline == settings.pipeline:
        settings = settings.replace(pipeline=state.settings.pipeline)
    return state.with_program(chosen).with_settings(settings)


def _users_file_of(program: Program) -> Path | None:
    """Return the user's file that a program was compiled from, if there is one."""
    compilation = program.compilation
    path = compilation.path if compilation else program.origin.path
    return None if program.origin.received or path is None else files.absolute(path).resolve()


def _open_compilation(
    command: str, compilation: Compilation, file: str | None, state: State
) -> State | Trace:
    """Open a command that compiles another source than the one that is open."""
    state = state.with_every_step()
    settings = _without_settings_of(original_of(state.program), state.settings)
    # The functions that were followed are those of the program before.
    settings = settings.replace(functions=())
    opened = record.open_compilation(compilation, command, files.absolute(""), file, settings)
    if isinstance(opened, Trace):
        return opened
    program, settings = opened
    settings = _without_overridden(settings, program, None)
    return state.with_program(program).with_settings(settings)


def _open_text(command: str, state: State) -> State | Trace:
    """Open a compiler's command, or its flags alone. It may be for the source that is open."""
    folder = files.absolute("")
    limits = state.settings.limits
    original = original_of(state.program)
    if isinstance(original, TraceWithoutProgram):
        compilation, file = edited_commands.compilation_like(command, folder, None, limits)
        return _open_compilation(command, compilation, file, state)

    users_file = _users_file_of(original)
    source_word = None
    if compiler := source_compiler_for(original.language):
        if command.startswith("-"):
            command = f"{compiler.name} {command}"
        source_word = edited_commands.word_for_open_source(command, folder, original.name)
    if source_word == "" and users_file:
        command = f"{command} {shlex.quote(str(files.as_typed(users_file)))}"
    elif source_word is not None:
        text = editing.source_bytes(original)
        program = edited_commands.program_of_open_source(
            command, folder, source_word, text, original, limits
        )
        return _with_recompiled(state, program)

    earlier = original.compilation
    compilation, file = edited_commands.compilation_like(command, folder, earlier, limits)
    if compilation.path is None or compilation.path.resolve() != users_file:
        return _open_compilation(command, compilation, file, state)
    if linked := edited_commands.with_project_link(compilation, earlier, limits):
        # No call of px.record gives this, since the command lacks the link.
        return _with_recompiled(state, program_of_command(linked, limits, ""))
    call = record.python_call(command, folder, file)
    return _with_recompiled(state, program_of_command(compilation, limits, call))


def open_command(command: TypedCommand, state: State) -> State | Trace:
    """Open a compiler's command, or the path of a log or a saved run. This may be slow.

    Returns `state` with the command's program and pipeline, or a trace if the run has been made
    already. Raises `Error` if the command fails.
    """
    if read_file := reader_of(command.text):
        return read_file(files.with_home(command.text))
    if command.file:
        limits = state.settings.limits
        compilation = compilation_for(command.text, files.absolute(""), command.file, limits)
        opened = _open_compilation(command.text, compilation, command.file, state)
    else:
        opened = _open_text(command.text, state)
    if command.keeps_pipeline:
        opened = state.with_trace(opened) if isinstance(opened, Trace) else opened
        return opened.with_arguments(pipeline=state.settings.pipeline)
    return opened


def _is_just_as_given(program: Program) -> bool:
    """Whether a program is all that a command gives, with no flag added and no edit to its IR."""
    compilation = program.compilation
    if compilation is None or compilation.command is None:
        return False
    has_edited_ir = program.front_end is not None and program.front_end.is_edited
    return compilation.args == compilation.command.args and not has_edited_ir


def with_command_run_again(command: str, state: State) -> State | Trace:
    """Return a state after the files of its program, whose command this is, are read again.

    Those include the files that decide the compiler's arguments, such as a Cargo.toml.
    """
    original = original_of(state.program)
    # The command of a saved trace, or the path of a log, has not been run here.
    has_never_run = isinstance(original, TraceWithoutProgram) or original.compilation is None
    is_plain_edit = not (isinstance(state.program, EditedSource) and state.program.program)
    is_as_given = isinstance(original, Program) and _is_just_as_given(original) and is_plain_edit
    if command and (has_never_run or is_as_given):
        compile_edit.cache_clear()
        return open_command(TypedCommand(command), state)
    return state.with_files_read_again()
