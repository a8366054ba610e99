"""`record`: a trace of what a command does."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.ir import dumps
from passexplorer.pipeline import tool_lines
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import command_lines
from passexplorer.programs.loading import language_of, load_within
from passexplorer.programs.program import (
    Origin,
    Program,
    with_notes,
    with_origin,
)
from passexplorer.runners.log import log_commands
from passexplorer.runners.log.log_commands import Logging
from passexplorer.runners.log.log_route import record_by_log, symbols_for
from passexplorer.running.failures import failure_of_log
from passexplorer.running.run import show_viewed_graphs, trace_of
from passexplorer.support import files, shell
from passexplorer.toolchains import databases, lit
from passexplorer.toolchains.clang import is_thinlto_back_end
from passexplorer.toolchains.commands import LLVM_MAJOR
from passexplorer.trace.trace import Trace

CommandLike = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_KNOWN = "clang, clang++, gcc, g++, rustc, cargo, opt, llc or julia"
_ALL_ARE_RECORDED = (
    f"functions only shortens the log of another LLVM. On LLVM {LLVM_MAJOR} recording is quick, so "
    "every function is here."
)


def _substitute(folder: Path, text: str, words_before: list[str]) -> str:
    """What a shell would put in the place of $NAME. Refuses what only a shell could work out."""
    name = text.strip("${}")
    if not name.isidentifier():
        raise InputError(f"No shell is run, so the command cannot have {text}. Give its result.")
    if name == "PWD":
        # The two words stand for the rest of the command, so that any `cd` before it is followed.
        return command_lines.process_of([*words_before, "", ""], folder).folder
    # This one is for the linker, and build tools print it without its quotes.
    if name not in os.environ and name != "ORIGIN":
        raise InputError(
            f"The command has {text}, which is not set in this Python's environment. Give its "
            "value, or put it in single quotes if the compiler is to see it as it is."
        )
    return os.environ.get(name, text)


def _split(command: object, folder: Path) -> list[str]:
    try:
        if isinstance(command, os.PathLike):
            return [os.fspath(command)]
        if isinstance(command, str):
            # A path may have spaces in it.
            is_path = command and os.path.lexists(folder / command)
            return (
                [command]
                if is_path
                else shell.words_of(command, functools.partial(_substitute, folder))
            )
        words = [os.fspath(word) for word in command]  # type: ignore[attr-defined]
        return [os.fsdecode(word) if isinstance(word, bytes) else word for word in words]
    except TypeError:
        raise InputError(f"A command is text or a list of words, not {command!r}.") from None
    except ValueError as problem:
        raise InputError(f"The command cannot be split into words: {problem}.") from None


def _words(command: object, folder: Path) -> list[str]:
    if not (words := _split(command, folder)):
        raise InputError(f"The command is empty. Give one for {_KNOWN}.")
    if any("\0" in word for word in words):
        raise InputError("The command has a null character in it.")
    return words


def _in_folder(flag: str, folder: Path) -> str:
    """An option whose value may be a file's path, as it must be given from anywhere."""
    name, _, value = flag.partition("=")
    return f"{name}={folder / value}" if value and os.path.isfile(folder / value) else flag  # noqa: PTH113


def _without_prefixes(process: Process) -> Process:
    """A pipe without the `not`, `env` and NAME=value before each command. It keeps the values."""
    words, environment = list[str](), [*process.environment]
    for stage in shell.stages_of(process.words):
        command = [*itertools.dropwhile(("not", "--crash").__contains__, stage)]
        bare = command_lines.process_of(command, Path(process.folder))
        words += ["|", *map(shell.Literal, bare.words)]
        environment += bare.environment
    return process._replace(words=tuple(words[1:]), environment=tuple(environment))


def _of_tools(process: Process, settings: Settings, notes: list[str]) -> tuple[Program, Settings]:
    line, folder = tool_lines.line_of(shell.stages_of(process.words)), Path(process.folder)
    if len(line.inputs) != 1:
        raise InputError(
            f"The line must name one input, and names {' and '.join(line.inputs) or 'none'}. "
            "To run it on another program, give it to px.run as the pipeline."
        )
    line.flags[:] = (_in_folder(flag, folder) for flag in line.flags)
    path = folder / files.with_home(line.inputs[0])
    program = load_within(files.as_typed(path), (), settings.limits)
    if program.language not in ("llvm", "mir"):
        raise InputError(
            f"opt and llc read IR, and {line.inputs[0]} is source. Record clang's command."
        )
    if (
        line.passes
        and line.codegen_level is None
        and not program.is_mir
        and "llc" in map(tool_lines.tool_of, process.words)
    ):
        raise InputError(
            f"llc runs single passes on MIR here, and {line.inputs[0]} is IR. Use opt."
        )
    program = with_origin(program, program.origin._replace(environment=process.environment))
    return with_notes(program, *notes, *line.notes), tool_lines.applied(line, settings)


def _runs_a_tool(words: Sequence[str]) -> bool:
    return any(tool_lines.tool_of(word) for word in words if "=" not in word)


def _line_of_test(path: Path) -> tuple[Process, list[str]]:
    """A test's first pipe that has opt or llc, and a note if there are more."""
    lines = lit.run_lines(path)
    pipes = [pipe for line in lines for pipe in line]
    if not (first := next(filter(_runs_a_tool, pipes), None)):
        raise InputError(
            f"{path.name} has no RUN line with opt or llc. Give a whole command, or use px.run."
        )
    exports = (pipe[1:] for pipe in pipes[: pipes.index(first)] if pipe[0] == "export")
    process = command_lines.process_of([*itertools.chain(*exports), *first], path.parent)
    process = _without_prefixes(process)
    stages = shell.stages_of(process.words)
    inputs = tool_lines.line_of(stages).inputs if tool_lines.has_tool(stages) else []
    # Another program starts the tool, or an earlier command makes its input.
    if not inputs or not all((path.parent / name).is_file() for name in inputs):
        raise InputError(
            f"The first RUN line of {path.name} with opt or llc needs other commands, which are "
            f"not run: {' '.join(first)}\nRun those yourself, and then record opt's or llc's part."
        )
    count = sum(any(map(_runs_a_tool, line)) for line in lines)
    note = f"This is the first of {count} RUN lines. For another, record that line."
    return process, [note] if count > 1 else []


def _of_compiler(
    process: Process, file: str | None, settings: Settings, origin: Origin, *, may_log: bool
) -> tuple[Program, Settings] | Logging:
    is_julia = may_log and log_commands.is_julia(process.words[0])
    if not (is_julia or command_lines.is_compiler(process.words[0])):
        raise InputError(
            f"{process.words[0]} is not a program that can be recorded. Give a command for "
            f"{_KNOWN}, or the path of a {databases.NAME} or of a test with RUN lines."
        )
    for word in shell.operators_in(process.words):
        raise InputError(
            f"No shell is run, so the command cannot have {word}. Give the compiler's part."
        )
    [words] = shell.stages_of(process.words)
    process = process._replace(words=tuple(words))
    if is_julia:
        return log_commands.of_julia(process, file, origin.notes)
    compiled = command_lines.compile_of(process, file, settings.limits)
    # The link-time passes of such a command do not take our plugin.
    if may_log and (compiled.major != LLVM_MAJOR or is_thinlto_back_end(compiled.command.args)):
        return log_commands.of_compiler(compiled, origin.notes)
    program = command_lines.program_of(compiled, settings.limits, origin)
    return program, settings.replace(pipeline=program.default_pipeline)


def _call(
    command: object, folder: Path, file: str | os.PathLike[str] | None, **more: object
) -> str:
    """The Python that records a command."""
    given = command if isinstance(command, str) else _words(command, folder)
    named = {"cwd": str(folder), "file": file and os.fspath(file), **more}
    return f"px.record({given!r}{''.join(f', {k}={v!r}' for k, v in named.items() if v)})"


def _routed(
    command: object,
    folder: Path,
    file: str | os.PathLike[str] | None,
    settings: Settings,
    *,
    may_log: bool,
) -> tuple[Program, Settings] | Logging:
    if not isinstance(file, str | os.PathLike | None) or "\0" in str(file):
        raise InputError(f"file is the path of one of the command's sources, not {file!r}.")
    words, name = _words(command, folder), None if file is None else os.fspath(file)
    origin = Origin(f"{_call(command, folder, name)}.program")
    path = folder / files.with_home(words[0])
    if (database := databases.database_at(path)) and len(words) + bool(name) <= 2:
        entry, notes = databases.entry_for(database, name or "".join(words[1:]) or None, folder)
        process = command_lines.process_of(_words(entry.words, folder), entry.folder)
        origin = origin._replace(notes=tuple(notes), made_from=(str(database.resolve()),))
        return _of_compiler(process, str(entry.file), settings, origin, may_log=may_log)
    process = command_lines.process_of(words, folder)
    is_test = len(words) == 1 and language_of(path) is not None
    pipe, notes = _without_prefixes(process), []
    if not (is_test or tool_lines.has_tool(shell.stages_of(pipe.words))):
        return _of_compiler(process, name, settings, origin, may_log=may_log)
    if name:
        raise InputError("file chooses among a build's sources, and opt and llc have one input.")
    if is_test:
        pipe, notes = _line_of_test(path)
        # In a test, these mean those of the LLVM under test, and not whichever is on PATH.
        may_log &= {"opt", "llc"}.isdisjoint(pipe.words)
    found = log_commands.of_tool(pipe) if may_log else []
    if isinstance(found, Logging):
        return dataclasses.replace(found, notes=(*notes, *found.notes))
    return _of_tools(pipe, settings, [*notes, *found])


def prepared(
    command: object,
    cwd: str | os.PathLike[str] | None,
    file: str | os.PathLike[str] | None,
    settings: Settings,
) -> tuple[Program, Settings]:
    """The program that a command compiles, and settings with the command's own among them.

    They are for our LLVM to run, whichever the command names.
    """
    found = _routed(command, files.absolute(cwd or ""), file, settings, may_log=False)
    assert not isinstance(found, Logging)
    return found


def _names(functions: object) -> list[str]:
    if functions is None:
        return []
    listed = [functions] if isinstance(functions, str) else functions
    names = list(listed) if isinstance(listed, Iterable) else []
    if not (names and all(isinstance(name, str) and name for name in names)):
        raise InputError(f"functions is a function's name or a list of them, not {functions!r}.")
    return names


def opened(
    command: object,
    cwd: str | os.PathLike[str] | None,
    file: str | os.PathLike[str] | None,
    settings: Settings,
    functions: str | Iterable[str] | None = None,
) -> tuple[Program, Settings] | Trace:
    """As `prepared`; but a command for another LLVM is run, and this is the trace of its log."""
    folder, names = files.absolute(cwd or ""), _names(functions)
    found = _routed(command, folder, file, settings, may_log=True)
    if isinstance(found, Logging):
        call = _call(command, folder, file, functions=names, codegen=bool(settings.codegen))
        run = record_by_log(found, settings, names, call)
        if not run.data.is_complete:
            raise failure_of_log(run, is_filtered=bool(names))
        return Trace(run)
    program, settings = found
    if names and not program.is_mir:
        symbols_for(names, dumps.functions_in(program.ir))
    return with_notes(program, *[_ALL_ARE_RECORDED] * bool(names)), settings


def record(
    command: CommandLike,
    *,
    cwd: str | os.PathLike[str] | None = None,
    file: str | os.PathLike[str] | None = None,
    functions: str | Iterable[str] | None = None,
    codegen: bool | Codegen = False,
    limits: Limits | None = None,
) -> Trace:
    """Record what a command does, as in `px.record("clang -O3 -march=haswell -c src/f.c")`.

    command    text, which is split as a shell would split it, or a list of words: for clang, rustc,
               cargo, opt, llc or julia. Or the path of a compile_commands.json, or of a test with
               RUN lines
    cwd        the folder to run it in
    file       which source, if there are several
    functions  the only ones to follow, by symbol or by name, if the compiler is not on LLVM 22.
               The trace is then read from its log, as by `read_log`, and this keeps that short
    codegen    True to go on through the back end to `trace.assembly`; llc always does
    limits     the time and memory that each part may use

    It runs the compiler that the command names, but no shell, and writes nothing in your tree.
    If the trace may not end in that compiler's code, `trace.hints` says so, and why.
    """
    found = opened(command, cwd, file, Settings.of(codegen=codegen, limits=limits), functions)
    if isinstance(found, Trace):
        return found
    trace = trace_of(*found)
    show_viewed_graphs(trace)
    return trace
