"""The toolchain for a build's compile_commands.json, which lists a command for each source."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.support import files, shell
from passexplorer.support.input_files import read_input
from passexplorer.toolchains import build_folders
from passexplorer.toolchains.build import Build
from passexplorer.toolchains.build_commands import BuildCommands
from passexplorer.toolchains.command_line import CommandLine, choose_source, split_command
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.link_inputs import whole_path
from passexplorer.toolchains.toolchain import LinkChoice, Toolchain, toolchain_for

_FILE_NAME = "compile_commands.json"


class DatabaseEntry(NamedTuple):
    """The command that compiles one source."""

    file: Path
    folder: Path
    command: str | list[str]

    def command_line(self) -> CommandLine:
        """Return the command with its words as the compiler gets them, with no shell's meaning."""
        if isinstance(self.command, str):
            try:
                # CMake writes a dollar sign as it does for make and ninja, which halve the pair.
                words = shell.words_of(self.command.replace("\\$$", "\\$"))
            except ValueError as problem:
                raise InputError(
                    f"The command for {self.file} cannot be split: {problem}."
                ) from None
        else:
            words = [shell.Literal(word) for word in self.command]
        return CommandLine(tuple(split_command(words, self.folder)), self.folder, str(self.file))


def _database_named_by(command: CommandLine) -> Path | None:
    """Return the database that a command's first word names, itself or by its folder; or None."""
    path = command.folder / files.with_home(command.words[0])
    if path.suffix.lower() == ".json":
        return path
    return path / _FILE_NAME if os.path.isfile(path / _FILE_NAME) else None  # noqa: PTH113


def _entry_from_json(listed: Any, database: Path) -> DatabaseEntry:
    """Return an entry with whole paths. Raises KeyError or TypeError for a malformed one."""
    folder = Path(whole_path(str(database.parent), listed["directory"]))
    file = Path(whole_path(str(folder), listed["file"]))
    if "arguments" in listed:
        return DatabaseEntry(file, folder, [os.fspath(word) for word in listed["arguments"]])
    return DatabaseEntry(file, folder, os.fspath(listed["command"]))


def _read_entries(database: Path) -> list[DatabaseEntry]:
    """Parse a compile_commands.json. Raises `InputError` if it is not one."""
    try:
        return [_entry_from_json(listed, database) for listed in json.loads(read_input(database))]
    except ValueError as problem:
        raise InputError(f"{database} is not valid JSON: {problem}.") from None
    except (KeyError, TypeError):
        raise InputError(
            f"{database} is not a compilation database: a list of entries, each with a directory, "
            "a file, and a command or arguments."
        ) from None


@dataclass(frozen=True)
class CompilationDatabase(Toolchain):
    """A compile_commands.json. The command is its path or its folder's, and perhaps a source."""

    # The toolchains that an entry's command may be for.
    programs: tuple[Toolchain, ...]

    file_description = f"a {_FILE_NAME}"

    def recognises(self, command: CommandLine) -> bool:
        """Whether the command names a database, and at most one source with it."""
        most_words = 1 if command.file else 2
        return len(command.words) <= most_words and _database_named_by(command) is not None

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the compilation of the chosen source's first entry."""
        database = _database_named_by(command)
        assert database
        file = command.file or "".join(command.words[1:]) or None
        entries = _read_entries(database)
        sources = [entry.file for entry in entries]
        source = choose_source(sources, file, command.folder, database.name)
        entry_command = entries[sources.index(source)].command_line()
        compilers = [toolchain for toolchain in self.programs if toolchain.compiles_source]
        toolchain = toolchain_for(entry_command, compilers)
        text = shell.line_of(entry_command.words)
        compilation = toolchain.compilation_with_command(entry_command, text, limits)
        notes = compilation.notes
        if (count := sources.count(source)) > 1:
            note = f"{database.name} compiles {source.name} {count} times. This is the first."
            notes = (note, *notes)
        return compilation.replace(notes=notes, listed_in=str(database.resolve()))

    def build_for(self, command: CommandLine, choice: LinkChoice, limits: Limits) -> Build:
        """Return a unit for each entry, and the link that is chosen or that the folder has."""
        del limits
        database = _database_named_by(command)
        assert database
        if len(command.words) > 1:
            raise InputError(f"A project is all of {database.name}. Leave {command.words[1]} out.")
        database = Path(whole_path(str(command.folder), str(database)))
        commands = BuildCommands()
        for entry in _read_entries(database):
            commands.add_listed(entry.command_line(), str(database.resolve()))
        if not commands.has_units:
            raise InputError(f"{database} has no command for clang or GCC that compiles a source.")
        if choice.command is None:
            return build_folders.build_of_target(commands, database, choice.target, command.folder)
        return build_folders.build_of_link(commands, database, choice.command, command.folder)
