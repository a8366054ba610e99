"""Finds the command of a build that makes each input of a link."""

import itertools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from passexplorer.engine import overlay
from passexplorer.engine.compiler_jobs import Process
from passexplorer.toolchains import archives, driver_words
from passexplorer.toolchains.build import Archive, Link, LinkInput, PrebuiltFile, Unit, UnitObject
from passexplorer.toolchains.driver_words import DriverArgument, Role


class LinkCommand(NamedTuple):
    """A command that links. The number of a unit stands in the place of each of its sources."""

    process: Process
    arguments: tuple[DriverArgument | int, ...]
    output: str


def whole_path(folder: str, word: str) -> str:
    """Return the path that a word names from a folder, without `.` or `..`."""
    path = os.path.join(folder, word)  # noqa: PTH118
    plain_path = os.path.normpath(path)
    # After a symbolic link, `..` is the parent of the folder that the link leads to.
    if ".." in path and identity_of(plain_path) != identity_of(path):
        return os.path.normpath(overlay.entry_path(path))
    return plain_path


def identity_of(path: str) -> str:
    """Return the same text for each path of one file, whatever links lead to it."""
    return os.path.realpath(path)


def _with_libraries_apart(argument: DriverArgument | int) -> Sequence[DriverArgument | int]:
    """Return an argument, or its pieces if it is one such as -Wl,--whole-archive,-lname."""
    if isinstance(argument, int) or not re.match("-Wl(,.*)?,-l[^,]", argument.words[0]):
        return [argument]
    pieces = argument.words[0].split(",")[1:]
    words = (piece if re.match("-l.", piece) else f"-Wl,{piece}" for piece in pieces)
    return [DriverArgument(Role.LINKER_OPTION, (word,)) for word in words]


class LinkInputFinder:
    """Makes a Link of a command, by finding the command that makes each of its inputs."""

    def __init__(
        self,
        units: Sequence[Unit],
        objects: dict[str, int],
        members_by_archive: dict[str, list[str]],
        commands: dict[str, LinkCommand],
    ) -> None:
        self._units = units
        self._objects = objects
        self._members_by_archive = members_by_archive
        self._commands = commands
        self._links: dict[str, Link] = {}
        self._unfinished: set[str] = set()
        self.notes: list[str] = []

    def link(self, path: str) -> Link:
        """Return the link that writes a path, with its inputs found."""
        process, given, output = self._commands[identity_of(path)]
        identity = identity_of(output)
        if identity in self._links:
            return self._links[identity]
        self._unfinished.add(identity)
        given = tuple(part for argument in given for part in _with_libraries_apart(argument))
        options = [argument for argument in given if isinstance(argument, DriverArgument)]
        library_folders = [
            whole_path(process.folder, "".join(option.words).removeprefix("-L"))
            for option in options
            if option.words[0].startswith("-L")
        ]
        is_static = any(option.words == ("-static",) for option in options)
        arguments: list[str | LinkInput] = []
        for argument in given:
            if isinstance(argument, int):
                arguments.append(UnitObject(self._units[argument].name))
            elif argument.role is Role.LINKER_INPUT:
                path = whole_path(process.folder, argument.words[0])
                arguments.append(self._made_input(path) or PrebuiltFile(path))
            elif argument.words[0].startswith("-l"):
                library = self._library("".join(argument.words)[2:], library_folders, is_static)
                arguments += [library] if library else argument.words
            elif argument.words[0].startswith(("-Wl,", "-Xlinker")):
                arguments += self._passed_to_linker(argument.words, process.folder)
                mode = driver_words.last_of(argument.words[-1].split(","), "-B(static|dynamic)")
                if mode:
                    is_static = mode == "-Bstatic"
            else:
                arguments += argument.words
        link = Link(
            driver=str(process.words[0]),
            arguments=tuple(arguments),
            folder=process.folder,
            environment=process.environment,
            output=output,
        )
        self._links[identity] = link
        self._unfinished.remove(identity)
        return link

    def _passed_to_linker(self, words: Sequence[str], folder: str) -> list[str | LinkInput]:
        """Return -Wl or -Xlinker as it is, or taken apart if it names something that is built."""
        pieces = words[1:] if words[0] == "-Xlinker" else words[0].split(",")[1:]
        arguments: list[str | LinkInput] = []
        for previous, piece in itertools.pairwise(["", *pieces]):
            is_input = piece.endswith((".o", ".a")) or ("/" in piece and ".so" in piece)
            made_input = None
            if is_input and previous.lstrip("-") not in ("soname", "h", "exclude-libs"):
                made_input = self._made_input(whole_path(folder, piece))
            arguments.append(made_input or f"-Wl,{piece}")
        has_input = not all(isinstance(argument, str) for argument in arguments)
        return arguments if has_input else list(words)

    def _library(self, name: str, folders: Sequence[str], is_static: bool) -> LinkInput | None:
        """Return what -lNAME finds, if that is made of the build's units."""
        file_names = [f"lib{name}.a"] if is_static else [f"lib{name}.so", f"lib{name}.a"]
        if name.startswith(":"):
            file_names = [name[1:]]
        for folder, file_name in itertools.product(folders, file_names):
            path = whole_path(folder, file_name)
            made_input = self._made_input(path)
            if made_input or os.path.lexists(path):
                return made_input
        return None

    def _object(self, path: str) -> UnitObject | None:
        """Return the unit's object that is written to a path, or None if no unit's is."""
        number = self._objects.get(identity_of(path))
        return None if number is None else UnitObject(self._units[number].name)

    def _made_input(self, path: str) -> LinkInput | None:
        """Return the input that the build makes at a path, or None if it makes none there."""
        identity = identity_of(path)
        if unit_object := self._object(path):
            return unit_object
        command = self._commands.get(identity)
        if command and identity_of(command.output) not in self._unfinished:
            return self.link(path)
        if identity in self._members_by_archive:
            paths = dict.fromkeys(self._members_by_archive[identity])
            members = (self._object(member) or PrebuiltFile(member) for member in paths)
            return Archive(path, tuple(members))
        if path.endswith(".a"):
            archive, note = archives.archive_of_units(path, self._units)
            if note:
                self.notes.append(note)
            return archive
        return None
