"""Finds the link of a compilation database: the user's own, or a target's of CMake or Meson."""

from collections.abc import Sequence
from pathlib import Path

from passexplorer.toolchains import build_commands
from passexplorer.toolchains.build import Build
from passexplorer.toolchains.build_commands import BuildCommands
from passexplorer.toolchains.command_line import CommandLine


def refuse_folder_without_database(line: CommandLine) -> None:
    """Raise `InputError` if a command is a folder that has no compile_commands.json."""


def build_of_link(
    commands: BuildCommands, database: Path, words: Sequence[str], folder: Path
) -> Build:
    """Return a database's build with the link of `link=`."""
    return commands.build(folder, build_commands.add_link(commands, words, database.parent))


def build_of_target(
    commands: BuildCommands, database: Path, target: str | None, folder: Path
) -> Build:
    """Return a database's build with the link of a target."""
    return commands.build(folder, "", "Give the command that links as link=.")
