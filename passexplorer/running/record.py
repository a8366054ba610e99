"""`record`: a trace of what a command does."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.loading import program_of_command
from passexplorer.programs.program import Program
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.running.run import show_viewed_graphs, trace_by, trace_of
from passexplorer.support import files
from passexplorer.toolchains.command_line import split_command
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.table import compilation_for
from passexplorer.trace.trace import Trace

CommandLike = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def python_call(
    command: object, folder: Path, file: str | os.PathLike[str] | None, **keywords: object
) -> str:
    """Return the call of `px.record` that records a command. Empty keywords are left out."""
    shown_command = command if isinstance(command, str) else split_command(command, folder)
    keywords = {"cwd": str(folder), "file": os.fspath(file) if file else None, **keywords}
    shown_keywords = "".join(f", {name}={value!r}" for name, value in keywords.items() if value)
    return f"px.record({shown_command!r}{shown_keywords})"


def _function_names(functions: object) -> list[str]:
    """Return the names in the user's `functions`, or raise `InputError` if it is malformed."""
    if functions is None:
        return []
    listed = [functions] if isinstance(functions, str) else functions
    names = list(listed) if isinstance(listed, Iterable) else []
    if not (names and all(isinstance(name, str) and name for name in names)):
        raise InputError(f"functions is a function's name or a list of them, not {functions!r}.")
    return names


def open_command(
    command: object,
    cwd: str | os.PathLike[str] | None,
    file: str | os.PathLike[str] | None,
    settings: Settings,
    functions: str | Iterable[str] | None = None,
) -> tuple[Program, Settings] | Trace:
    """Return the program that a command compiles, and the settings with the command's own.

    A command whose passes can be watched only through a log is run, and its trace is returned.
    """
    folder = files.absolute(cwd or "")
    names = _function_names(functions) or list(settings.functions)
    settings = settings.replace(functions=tuple(names))
    compilation = compilation_for(command, folder, file, settings.limits)
    return open_compilation(compilation, command, folder, file, settings)


def open_compilation(
    compilation: Compilation,
    command: object,
    folder: Path,
    file: str | os.PathLike[str] | None,
    settings: Settings,
) -> tuple[Program, Settings] | Trace:
    """Do as `open_command` does, for a command whose compilation has been worked out."""
    if compilation.toolchain.needs_log(compilation):
        names = list(settings.functions)
        call = python_call(command, folder, file, functions=names, codegen=bool(settings.codegen))
        return trace_by(OtherCompilerRunner.for_command(compilation, settings, call))
    program = program_of_command(compilation, settings.limits, python_call(command, folder, file))
    return program, compilation.toolchain.settings_for(compilation, settings)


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
    functions  the only ones to follow, by symbol or by name. Passes on the others still run, but
               are not steps. On a large file this is much quicker
    codegen    True to go on through the back end to `trace.assembly`; llc always does
    limits     the time and memory that each part may use

    It runs the compiler that the command names, but no shell, and writes nothing in your tree.
    If the trace may not end in that compiler's code, `trace.hints` says so, and why.
    """
    result = open_command(
        command, cwd, file, Settings.of(codegen=codegen, limits=limits), functions
    )
    if isinstance(result, Trace):
        return result
    trace = trace_of(*result)
    show_viewed_graphs(trace)
    return trace
