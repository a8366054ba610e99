"""Works out what a command compiles, when it is typed while a program is open.

It may be that program's command with other flags or another compiler. If the open source has no
file, the command compiles it all the same, as long as it names no other.
"""

import contextlib
import dataclasses
import itertools
import os
import tempfile
from pathlib import Path

from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, InputError
from passexplorer.programs import sources
from passexplorer.programs.loading import extension_of, language_of
from passexplorer.programs.program import Program, inherited_origin
from passexplorer.support import shell
from passexplorer.toolchains import drivers
from passexplorer.toolchains.command_line import CommandLine, SeveralSourcesError, split_command
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation, GivenCommand
from passexplorer.toolchains.table import compilation_for, names_its_sources
from passexplorer.toolchains.toolchain import SourceCompiler

_FOR_THIS_FILE_ONLY = (
    "What you changed in the project's command holds only for this file's compile. An option that "
    "you now add at its end goes to the other files and to the link too."
)


def _possible_sources(line: CommandLine) -> list[str]:
    """Return the arguments of a compiler's command that may name what it compiles."""
    words = line.single_process().words
    return [
        word
        for previous, word in itertools.pairwise(words)
        if previous != "-o"
        and (word == STANDARD_INPUT or not word.startswith("-"))
        and (
            word.startswith((STANDARD_INPUT, "@"))
            or language_of(Path(word))
            or os.path.isfile(Path(line.process.folder, word))  # noqa: PTH113
        )
    ]


def word_for_open_source(command: str, folder: Path, name: str) -> str | None:
    """Return the word by which a command means the open source, whose program is called `name`.

    That is "-", or its name if no such file is there, or "" if the command names no source at all.
    None means that the command is about files on disk.
    """
    line = CommandLine(tuple(split_command(command, folder)), folder)
    if not names_its_sources(line):
        return None
    candidates = _possible_sources(line)
    for word in candidates:
        is_absent = not os.path.lexists(Path(line.process.folder, word))
        if word == STANDARD_INPUT or (word == name and is_absent):
            return word
    return None if candidates else ""


def compilation_like(
    command: str, folder: Path, earlier: Compilation | None, limits: Limits
) -> tuple[Compilation, str | None]:
    """Return what a command compiles, and the `file` that chose it among several sources.

    The source of an earlier command stays, if this one compiles it too. Otherwise it is the first.
    """
    if earlier and earlier.command and earlier.command.file:
        with contextlib.suppress(InputError):
            file = earlier.command.file
            return compilation_for(command, folder, file, limits), file
    try:
        return compilation_for(command, folder, None, limits), None
    except SeveralSourcesError as choice:
        earlier_path = os.path.normpath(earlier.path) if earlier and earlier.path else None
        file = earlier_path if earlier_path in choice.paths else choice.paths[0]
    return compilation_for(command, folder, file, limits), file


def with_project_link(
    compilation: Compilation, earlier: Compilation | None, limits: Limits
) -> Compilation | None:
    """Return a typed compile of a project's file with the link that its `earlier` command had.

    A project's command only compiles, so its text alone would stop before the link. The result is
    None if there is no such link, or if the new command makes nothing that the link could take.
    """
    if earlier is None or earlier.link is None or earlier.link.is_in_command:
        return None
    if compilation.program != earlier.program or not compilation.stops_before_link:
        return None
    link = earlier.link.reloaded()
    is_changed_inside = compilation.args[: len(link.given_args)] != link.given_args
    if is_changed_inside:
        link = dataclasses.replace(link, given_args=compilation.args)
    if is_changed_inside or _FOR_THIS_FILE_ONLY in earlier.notes:
        compilation = compilation.with_notes(_FOR_THIS_FILE_ONLY)
    # The link uses the options that the compile does not.
    defaults = (*compilation.defaults, drivers.IGNORE_UNUSED_ARGUMENTS)
    linked = compilation.replace(link=link, defaults=defaults)
    return linked.toolchain.examine(linked, limits)


def sources_of_command(command: str, folder: Path, limits: Limits) -> list[str]:
    """Return the whole paths of a command's sources if it has several, and otherwise none.

    A link's inputs that are bitcode count too. A build tool is not asked, since it would build.
    """
    try:
        if not names_its_sources(CommandLine(tuple(split_command(command, folder)), folder)):
            return []
        link = compilation_for(command, folder, None, limits).link
    except SeveralSourcesError as choice:
        return choice.paths
    except Error:
        # Running the command shows the same error.
        return []
    if link is None or len(link.files) < 2:
        return []
    sources = {unit.name: unit.source for unit in link.build.units}
    paths = (sources.get(name) or Path(link.build.folder, name) for name in link.files)
    return [os.path.normpath(path) for path in paths]


def _compilation_of_text(
    command: str, folder: Path, source_word: str, text: bytes, language: str, limits: Limits
) -> Compilation:
    """Return a command's compilation of a text, which it reads in the place of `source_word`."""
    words = split_command(command, folder)
    if source_word:
        # An earlier - may be the value of -o.
        del words[len(words) - 1 - words[::-1].index(source_word)]
    with tempfile.TemporaryDirectory() as scratch:
        # A toolchain asks its compiler about a command, and that wants a file which is there.
        stand_in = Path(scratch, f"source{extension_of(language)}")
        stand_in.write_bytes(text)
        of_file = compilation_for([*words, stand_in], folder, None, limits)
        compiler = of_file.toolchain
        assert isinstance(compiler, SourceCompiler)
        assert of_file.command
        piped = compiler.reading_standard_input(of_file)
    args = tuple(word for word in piped.args if scratch not in word)
    given = GivenCommand(
        text=shell.on_one_line(command),
        folder=str(folder),
        toolchain=of_file.command.toolchain,
        file=None,
        args=args,
    )
    return piped.replace(args=args, folder=of_file.folder, command=given)


def program_of_open_source(
    command: str, folder: Path, source_word: str, text: bytes, program: Program, limits: Limits
) -> Program:
    """Return what a command makes of a program's source, which is `text` and has no file.

    `source_word` is what `word_for_open_source` gave. Received source stays confined.
    """
    compilation = _compilation_of_text(command, folder, source_word, text, program.language, limits)
    origin = inherited_origin(program.origin)._replace(
        args=compilation.args, notes=compilation.notes, path=program.origin.path
    )
    return sources.compile_program(compilation, program.name, limits, origin)
