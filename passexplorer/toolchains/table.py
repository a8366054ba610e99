"""The table of toolchains, and the choice among them for a command or a language."""

import os
from pathlib import Path

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.support import files, shell
from passexplorer.toolchains import build_commands, build_folders, linking_commands
from passexplorer.toolchains.build import Build, Unit
from passexplorer.toolchains.cargo import Cargo
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.command_line import CommandLine, split_command
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.databases import CompilationDatabase
from passexplorer.toolchains.gcc import Gcc
from passexplorer.toolchains.julia import Julia
from passexplorer.toolchains.lit import RunLines
from passexplorer.toolchains.llvm_tools import IR_EXTENSIONS, Llc, Opt
from passexplorer.toolchains.rustc import Rustc
from passexplorer.toolchains.toolchain import LinkChoice, SourceCompiler, Toolchain, toolchain_for

# The toolchains that are programs. The first that recognises a command takes it. opt and llc come
# first because they take any pipe that they are in.
PROGRAMS: tuple[Toolchain, ...] = (
    Opt(),
    Llc(),
    Clang(),
    Gcc(),
    Rustc(),
    Cargo(),
    Julia(),
)
_SOURCE_COMPILERS = [toolchain for toolchain in PROGRAMS if isinstance(toolchain, SourceCompiler)]
# The language of each extension that `px.load` takes. A language's usual extension comes first.
EXTENSIONS = IR_EXTENSIONS | {
    extension: language
    for compiler in _SOURCE_COMPILERS
    for extension, language in compiler.extensions.items()
}
# Before the programs come the files that hold commands for them.
TOOLCHAINS = (
    CompilationDatabase(PROGRAMS),
    RunLines(frozenset(EXTENSIONS)),
    *PROGRAMS,
)
_LONGEST_COMMAND = 1_000_000


def source_compiler_for(language: str) -> SourceCompiler | None:
    """Return the compiler of a language; None for a language that has none, such as IR."""
    return next((compiler for compiler in _SOURCE_COMPILERS if compiler.compiles(language)), None)


def compilation_for(command: object, folder: Path, file: object, limits: Limits) -> Compilation:
    """Return what a command compiles. The first three arguments are as `px.record` takes them."""
    if not isinstance(file, str | os.PathLike | None) or "\0" in str(file):
        raise InputError(f"file is the path of one of the command's sources, not {file!r}.")
    words = tuple(split_command(command, folder))
    line = CommandLine(words, folder, None if file is None else os.fspath(file))
    is_line = isinstance(command, str) and words != (command,)
    text = shell.on_one_line(str(command)) if is_line else shell.line_of(words)
    toolchain = toolchain_for(line, TOOLCHAINS)
    if isinstance(toolchain, Clang | Gcc):
        linked = linking_commands.compilation_through_link(line, text, toolchain, limits)
        if linked:
            return linked
    return toolchain.compilation_with_command(line, text, limits)


def compilation_in_build(build: Build, unit: Unit, limits: Limits) -> Compilation:
    """Return a unit's compilation, which goes on through its link if that runs passes on it."""
    compilation = linking_commands.compilation_of_unit(build, unit, limits)
    if compilation.link or not build.link_of(unit):
        return compilation
    return compilation.replace(in_build=(build, unit))


def build_for(
    command: object,
    folder: Path,
    link: object = None,
    target: object = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Build:
    """Return all that a command compiles and links. The arguments are as `px.project` has them."""
    if not isinstance(target, str | None):
        raise InputError(f"target is the name of one of the build's programs, not {target!r}.")
    if link is not None and target is not None:
        raise InputError("link= and target= each say what to link. Give only one of them.")
    folder = files.absolute(folder)
    link_words = None if link is None else tuple(split_command(link, folder))
    choice = LinkChoice(link_words, target)
    line = CommandLine(tuple(split_command(command, folder)), folder)
    build_folders.refuse_folder_without_database(line)
    toolchain = toolchain_for(line, TOOLCHAINS)
    if isinstance(toolchain, Clang | Gcc):
        return build_commands.build_of_line(line, choice)
    return toolchain.build_for(line, choice, limits)


def is_command(text: object) -> bool:
    """Whether text is a command that compiles source, rather than a path or a pipeline."""
    if not isinstance(text, str) or len(text) > _LONGEST_COMMAND:
        return False
    try:
        line = CommandLine(tuple(shell.words_of(text)), Path())
        toolchain = toolchain_for(line, [tool for tool in TOOLCHAINS if tool.compiles_source])
    except (ValueError, InputError):
        return False
    if toolchain.file_description:
        return True
    return len(line.process.words) > 1 and not os.path.lexists(text)


def names_its_sources(line: CommandLine) -> bool:
    """Whether a command is for a compiler that is given its source files, unlike a build tool."""
    return bool(line.words) and any(tool.recognises(line) for tool in (*_SOURCE_COMPILERS, Gcc()))
