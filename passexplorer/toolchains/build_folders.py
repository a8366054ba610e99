"""Finds the link of a compilation database: the user's own, or a target's of CMake or Meson."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError, did_you_mean
from passexplorer.support import files, shell
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import build_commands, targets
from passexplorer.toolchains.build import Build, PrebuiltFile
from passexplorer.toolchains.build_commands import BuildCommands, commands_in
from passexplorer.toolchains.command_line import CommandLine
from passexplorer.toolchains.targets import BuildTarget

_DATABASE = "compile_commands.json"
_EXPORT = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
_MOST_TARGETS_LISTED = 40


class _AddedTarget(NamedTuple):
    """A target whose commands have been added to those of the build."""

    target: BuildTarget
    # The program or the shared library that it links; "" if it links none that we can.
    output: str
    # If it links none: the end of a sentence that says why.
    reason: str = ""


def refuse_folder_without_database(line: CommandLine) -> None:
    """Raise `InputError`, with advice, if a command is a folder without compile_commands.json."""
    if len(line.words) != 1:
        return
    folder = line.folder / files.with_home(line.words[0])
    if not os.path.isdir(folder) or os.path.isfile(folder / _DATABASE):  # noqa: PTH112, PTH113
        return
    shown = shell.quoted([line.words[0]])
    databases = sorted(folder.glob(f"*/{_DATABASE}"))
    if databases:
        folders = list_briefly(str(Path(line.words[0], path.parent.name)) for path in databases)
        advice = f"There is one in {folders}: give that folder."
    elif (folder / "CMakeCache.txt").is_file():
        advice = f"Have CMake write one, with `cmake {_EXPORT} {shown}`."
    elif (folder / "CMakeLists.txt").is_file():
        advice = f"Run `cmake -S {shown} -B build {_EXPORT}`, and give the folder build."
    elif (folder / "meson.build").is_file():
        advice = f"Run `meson setup build {shown}`, and give the folder build."
    elif (folder / "Cargo.toml").is_file():
        advice = 'For a cargo project, give its command, such as "cargo build --release".'
    else:
        advice = "Give a build folder that has one, or the compiler's command with its sources."
    raise InputError(f"{line.words[0]} has no {_DATABASE}. {advice}")


def _build_folder_of(database: Path, commands: BuildCommands) -> Path | None:
    """Return the CMake or Meson folder of a database, which may be a link to it or a copy."""
    first_folder = Path(commands.working_folders[0])
    candidates = (database.resolve().parent, first_folder, *first_folder.parents)
    return next(filter(targets.is_build_folder, candidates), None)


def _add_target(commands: BuildCommands, target: BuildTarget) -> _AddedTarget:
    """Add a target's commands. One that cannot be followed matters only if it is chosen."""
    output = ""
    reason = "is a static library, which is not linked"
    try:
        for process in commands_in(target.words, target.folder):
            linked = commands.add(process)
            if linked is None and "-o" in process.words:
                reason = f"is linked by {Path(process.words[0]).name}, and not by clang or GCC"
            output = linked or output
    except InputError as problem:
        return _AddedTarget(target, "", f"cannot be linked here. {str(problem).rstrip('.')}")
    return _AddedTarget(target, output, reason)


def _add_targets(commands: BuildCommands, database: Path) -> list[_AddedTarget] | None:
    """Add every target of a database's build folder. Returns None if it has no such folder."""
    folder = _build_folder_of(database, commands)
    if folder is None:
        return None
    contents = targets.read_build_folder(folder)
    if contents.edited_files:
        commands.add_note(
            f"{list_briefly(contents.edited_files)} changed after {folder.name} was configured, so "
            "the files and flags here may not be those of your next build. Configure it again."
        )
    return [_add_target(commands, target) for target in contents.targets]


def _listed(names: Sequence[str]) -> str:
    """Return the names of some targets in a phrase. Only a very long list is cut short."""
    names = sorted(set(names))
    if len(names) > _MOST_TARGETS_LISTED:
        hidden = len(names) - _MOST_TARGETS_LISTED
        return f"{', '.join(names[:_MOST_TARGETS_LISTED])} and {hidden} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _what_can_be_chosen(commands: BuildCommands, added: Sequence[_AddedTarget]) -> str:
    """Return a sentence that lists a build's programs, or else its shared libraries."""
    linked = [target for target in added if target.output]
    programs = [target.target.name for target in linked if commands.is_program(target.output)]
    if programs:
        return f"Its programs are {_listed(programs)}."
    if linked:
        libraries = _listed([target.target.name for target in linked])
        return f"It has no program. Its shared libraries are {libraries}."
    return "It links no program and no shared library."


def _chosen_target(
    commands: BuildCommands, added: Sequence[_AddedTarget], name: str
) -> _AddedTarget:
    """Return the target with a name, or whose file's path ends with that name."""
    parts = Path(name).parts
    named = [target for target in added if target.target.name == name]
    if not named and parts:
        named = [target for target in added if Path(target.output).parts[-len(parts) :] == parts]
    choices = _what_can_be_chosen(commands, added)
    if not named:
        advice = did_you_mean(name, (target.target.name for target in added if target.output))
        raise InputError(f"The build has no target {name}.{advice} {choices}")
    linked = [target for target in named if target.output]
    if not linked:
        raise InputError(f"{name} {named[0].reason}. {choices}")
    # Meson lets a program and a library have one name.
    linked = [target for target in linked if commands.is_program(target.output)] or linked
    if len(linked) > 1:
        paths = _listed([os.path.relpath(target.output, target.target.folder) for target in linked])
        raise InputError(f"Several targets are named {name}. Choose by its path, of {paths}.")
    return linked[0]


def build_of_target(
    commands: BuildCommands, database: Path, name: str | None, folder: Path
) -> Build:
    """Return a database's build with the link of a target, by default that of its only program."""
    added = _add_targets(commands, database)
    if added is None:
        advice = (
            f"{database.name} does not say how the program is linked, and is not in a build "
            "folder of CMake's or Meson's. Give the command that links as link=."
        )
        if name is not None:
            raise InputError(f"There is no target {name}, since {advice}")
        return commands.build(folder, "", advice)
    programs = [target for target in added if target.output and commands.is_program(target.output)]
    if name is None and len(programs) != 1:
        advice = "Choose one with target=" if programs else "Give a command that links as link="
        choices = _what_can_be_chosen(commands, added)
        return commands.build(folder, "", f"No program of the build is chosen. {choices} {advice}.")
    chosen = programs[0] if name is None else _chosen_target(commands, added, name)
    if chosen.target.has_custom_steps:
        commands.add_note(
            f"The project's own commands before or after the link of {chosen.target.name} "
            "are not run."
        )
    if (chosen.target.folder / "CMakeFiles/common.ninja").is_file():
        path = os.path.relpath(chosen.output, chosen.target.folder)
        commands.add_note(
            f"The build has several configurations. The default one is linked: {path}."
        )
    return commands.build(folder, chosen.output)


def _folder_of_link(commands: BuildCommands, words: Sequence[str], folders: list[Path]) -> Path:
    """Return the folder from which a command names the most of the build's files, or the first."""

    def count_of_known_files(folder: Path) -> int:
        """Return how many of the words are, from this folder, files that the build makes."""
        try:
            processes = list(commands_in(words, folder))
        except InputError:
            return -1
        return sum(commands.count_made_inputs(process) for process in processes)

    return max(folders, key=count_of_known_files)


def build_of_link(
    commands: BuildCommands, database: Path, words: Sequence[str], folder: Path
) -> Build:
    """Return a database's build with the link of `link=`, which may take the project's libraries.

    The command may be written for the user's folder, or for one in which the build runs.
    """
    _add_targets(commands, database)
    folders = [folder, database.resolve().parent, *map(Path, commands.working_folders)]
    link_folder = _folder_of_link(commands, words, list(dict.fromkeys(folders)))
    build = commands.build(folder, build_commands.add_link(commands, words, link_folder))
    assert build.link
    if not build.linked_units:
        example = next((unit.output for unit in build.units if unit.output), "")
        raise InputError(
            f"link= takes none of the objects that {database.name} makes, such as {example}. "
            f"{' '.join(build.notes)}".strip()
        )
    prebuilt = [file.path for file in build.link.inputs if isinstance(file, PrebuiltFile)]
    if inside := [Path(path).name for path in prebuilt if Path(path).is_relative_to(build.root)]:
        note = (
            f"No command that is known here makes {list_briefly(inside)}, so the link takes what "
            "is on disk."
        )
        return dataclasses.replace(build, notes=(*build.notes, note))
    return build
