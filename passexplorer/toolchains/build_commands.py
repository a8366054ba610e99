"""Makes a Build of the commands that compile, archive and link a C or C++ project."""

import collections
import dataclasses
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import Process
from passexplorer.errors import InputError
from passexplorer.support import files, shell
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import archives, driver_words, drivers, response_files
from passexplorer.toolchains.build import (
    Archive,
    Build,
    Link,
    LinkInput,
    PrebuiltFile,
    Unit,
    UnitObject,
)
from passexplorer.toolchains.command_line import CommandLine
from passexplorer.toolchains.driver_units import DriverUnit, ForeignUnit, goes_through_passes
from passexplorer.toolchains.driver_words import Argument, Role
from passexplorer.toolchains.options import values_of, without_options
from passexplorer.toolchains.toolchain import LinkChoice

_ARCHIVER = re.compile(r"(.+-)?ar(-[\d.]+)?")
_RANLIB = re.compile(r"(.+-)?ranlib(-[\d.]+)?")
# These make no object, or are in a database only for an editor's sake.
_MAKES_NO_OBJECT = frozenset({"-E", "-M", "-MM", "-fsyntax-only", "--precompile", "-cc1"})
_CHOOSES_THE_OUTPUT = ("-c", "-S", "-emit-llvm")


class _LinkCommand(NamedTuple):
    """A command that links. The number of a unit stands in the place of each of its sources."""

    process: Process
    arguments: tuple[Argument | int, ...]


def _whole_path(folder: str, word: str) -> str:
    """Return the path that a word names from a folder, without `.` or `..`."""
    return os.path.normpath(os.path.join(folder, word))  # noqa: PTH118


def _identity(path: str) -> str:
    """Return the same text for each path of one file, whatever links lead to it."""
    return os.path.realpath(path)


def commands_in(words: Sequence[str], folder: Path) -> Iterator[Process]:
    """Yield each process of a line whose commands are joined by &&, and follow any `cd`."""

    def is_separator(word: str) -> bool:
        """Whether a word ends one command of the line."""
        return word in ("&&", ";") and not isinstance(word, shell.Literal)

    for separates, group in itertools.groupby(words, is_separator):
        command = tuple(group)
        if separates or command == (":",):
            continue
        if command[0] == "cd" and len(command) == 2:
            folder = Path(os.path.normpath(folder / files.with_home(command[1])))
        else:
            yield CommandLine(command, folder).single_process()


class BuildCommands:
    """Collects a build's commands, each under the file that it writes, and then joins them up."""

    def __init__(self) -> None:
        # They have no names until all are known.
        self._units: list[Unit] = []
        # These three are by the `_identity` of the output. A unit is given by its number.
        self._objects: dict[str, int] = {}
        self._archives: dict[str, list[str]] = {}
        self._links: dict[str, _LinkCommand] = {}
        self._seen_units: set[Unit] = set()
        self._notes: list[str] = []

    @property
    def has_units(self) -> bool:
        """Whether any command so far runs LLVM's passes on a source."""
        return any(map(goes_through_passes, self._units))

    def makes(self, path: str) -> bool:
        """Whether one of the commands so far writes this object, archive or library."""
        identity = _identity(path)
        return identity in self._objects or identity in self._archives or identity in self._links

    def add_note(self, note: str) -> None:
        """Keep a sentence for the user about the build."""
        self._notes.append(note)

    def add_listed(self, line: CommandLine, database: str) -> None:
        """Add an entry of a compilation database, whose `file` is the source that it compiles."""
        assert line.file
        if not line.words:
            raise InputError(f"{database} has an empty command for {line.file}.")
        process = line.single_process()
        if drivers.toolchain_of(process.words[0]):
            self._add_for_driver(process, database, line.file)
            return
        outputs = values_of(process.words, "-o")
        command = process._replace(words=tuple(without_options(process.words, [], ["-o"])))
        output = _whole_path(process.folder, outputs[-1]) if outputs else ""
        self._add_unit(ForeignUnit(name="", source=line.file, output=output, command=command))

    def add(self, process: Process) -> str | None:
        """Add a command. Returns the path of what it links, "" if it only compiles or archives.

        For a command of any other program, nothing is added and the result is None.
        """
        name = Path(process.words[0]).name
        if drivers.toolchain_of(name):
            return self._add_for_driver(process)
        if _ARCHIVER.fullmatch(name):
            self._add_archive(process)
            return ""
        return "" if _RANLIB.fullmatch(name) else None

    def add_line(self, words: Sequence[str], folder: Path) -> str:
        """Add the user's own commands. Returns the path of what the last link writes, or ""."""
        linked = ""
        for process in commands_in(words, folder):
            output = self.add(process)
            if output is None:
                raise InputError(
                    f"{process.words[0]} cannot be a part of the build. Give commands for clang, "
                    "GCC or ar. To link, give the compiler's command, and not the linker's own."
                )
            linked = output or linked
        return linked

    def _add_unit(self, unit: Unit, *, may_repeat: bool = False) -> int:
        """Add a unit, unless the very same one is there already, and return its number."""
        if unit in self._seen_units and not may_repeat:
            return self._units.index(unit)
        self._seen_units.add(unit)
        self._units.append(unit)
        if unit.output:
            self._objects[_identity(unit.output)] = len(self._units) - 1
        return len(self._units) - 1

    def _add_for_driver(self, process: Process, database: str = "", file: str = "") -> str:
        """Add the units of a command for clang or GCC, and its link. Returns that link's output."""
        words = [str(word) for word in response_files.for_clang(process.words[1:], process.folder)]
        arguments = list(driver_words.arguments_in(words))
        if any(argument.words[0] in _MAKES_NO_OBJECT for argument in arguments):
            return ""
        links = driver_words.links(arguments)
        outputs = [argument.words[1] for argument in arguments if argument.role is Role.OUTPUT]
        options = driver_words.words_with_role(arguments, Role.OPTION)
        options = without_options(options, _CHOOSES_THE_OUTPUT)
        sources = [argument for argument in arguments if argument.role is Role.SOURCE]
        link_arguments: list[Argument | int] = []
        for argument in arguments:
            if argument.role is not Role.SOURCE:
                if argument.role not in (Role.OUTPUT, Role.LANGUAGE):
                    link_arguments.append(argument)
                continue
            [word] = argument.words
            if word == "-":
                raise InputError("The command reads its standard input. Name a file.")
            source = _whole_path(process.folder, word)
            is_of_other_entry = file and len(sources) > 1 and _identity(source) != _identity(file)
            if argument.language.endswith("-header") or is_of_other_entry:
                continue
            output = outputs[-1] if outputs else f"{Path(word).stem}.o"
            language_words = ("-x", argument.language) if argument.is_language_chosen else ()
            unit = DriverUnit(
                name="",
                source=source,
                output="" if links else _whole_path(process.folder, output),
                driver=str(process.words[0]),
                options=tuple(options),
                source_words=(*language_words, word),
                language=argument.language,
                folder=process.folder,
                environment=process.environment,
                listed_in=database,
            )
            link_arguments.append(self._add_unit(unit, may_repeat=links and not database))
        if not links or database:
            return ""
        output = _whole_path(process.folder, outputs[-1] if outputs else "a.out")
        self._links[_identity(output)] = _LinkCommand(process, tuple(link_arguments))
        return output

    def _add_archive(self, process: Process) -> None:
        """Add a command of `ar`. One that only indexes, or lists, adds nothing."""
        words = response_files.for_clang(process.words[1:], process.folder)
        words = without_options(words, ["--.*"], ["--plugin"])
        if len(words) < 2 or not re.search("[qr]", words[0]):
            return
        paths = [_whole_path(process.folder, word) for word in words[1:] if word[:1] != "-"]
        self._archives.setdefault(_identity(paths[0]), []).extend(paths[1:])

    def build(self, folder: Path, linked: str, why_no_link: str = "") -> Build:
        """Return the build, whose link is the one that writes `linked`, if that is not ""."""
        sources = [unit.source for unit in self._units]
        root = os.path.commonpath([Path(source).parent for source in sources] or [folder])
        names = _unique_names(self._units, root)
        units = [
            dataclasses.replace(unit, name=name)
            for unit, name in zip(self._units, names, strict=True)
        ]
        joiner = _Joiner(units, self._objects, self._archives, self._links)
        link = joiner.link(linked) if linked else None
        notes = [*self._notes, *joiner.notes]
        other_units = [unit for unit in units if not goes_through_passes(unit)]
        if other_units:
            listed = list_briefly(unit.name for unit in other_units)
            notes.append(f"No pass of LLVM's runs on {listed}, which only the link takes.")
        return Build(
            root=root,
            units=tuple(filter(goes_through_passes, units)),
            other_units=tuple(other_units),
            link=link,
            why_no_link="" if link else why_no_link,
            folder=str(folder),
            notes=tuple(dict.fromkeys(notes)),
        )


def _target_of(output: str) -> str:
    """Return the target that an object's path names, in CMake's or Meson's way; or else ""."""
    target = re.search(r"CMakeFiles/([^/]+)\.dir/|([^/]+)\.p/", output)
    return (target[1] or target[2]) if target else ""


def _unique_names(units: Sequence[Unit], root: str) -> list[str]:
    """Name each unit by its source. Units of one source also get their target, object or number."""
    numbers_by_source = collections.defaultdict(list)
    for number, unit in enumerate(units):
        numbers_by_source[files.printable(Path(os.path.relpath(unit.source, root)))].append(number)
    names = [""] * len(units)
    for source, numbers in numbers_by_source.items():
        if len(numbers) == 1:
            names[numbers[0]] = source
            continue
        outputs = [units[number].output for number in numbers]
        choices = (
            [_target_of(output) for output in outputs],
            [Path(output).name for output in outputs],
            [os.path.relpath(output, root) if output else "" for output in outputs],
            [str(count) for count in range(1, len(numbers) + 1)],
        )
        labels = next(texts for texts in choices if all(texts) and len(set(texts)) == len(texts))
        for number, label in zip(numbers, labels, strict=True):
            names[number] = f"{source} ({label})"
    return names


class _Joiner:
    """Finds the command that makes each input of a link."""

    def __init__(
        self,
        units: Sequence[Unit],
        objects: dict[str, int],
        members_by_archive: dict[str, list[str]],
        commands: dict[str, _LinkCommand],
    ) -> None:
        self._units = units
        self._objects = objects
        self._members_by_archive = members_by_archive
        self._commands = commands
        self._links: dict[str, Link | None] = {}
        self.notes: list[str] = []

    def link(self, output: str) -> Link:
        """Return the link that writes a path, with its inputs found."""
        identity = _identity(output)
        if identity in self._links:
            known_link = self._links[identity]
            if known_link is None:
                raise InputError(f"{output} is an input of its own link.")
            return known_link
        self._links[identity] = None
        process, given = self._commands[identity]
        options = [argument for argument in given if isinstance(argument, Argument)]
        library_folders = [
            _whole_path(process.folder, "".join(option.words).removeprefix("-L"))
            for option in options
            if option.words[0].startswith("-L")
        ]
        is_static = any(option.words == ("-static",) for option in options)
        arguments: list[str | LinkInput] = []
        for argument in given:
            if isinstance(argument, int):
                arguments.append(UnitObject(self._units[argument].name))
            elif argument.role is Role.LINKER_INPUT:
                path = _whole_path(process.folder, argument.words[0])
                arguments.append(self._made_input(path) or PrebuiltFile(path))
            elif argument.words[0].startswith("-l"):
                library = self._library("".join(argument.words)[2:], library_folders, is_static)
                arguments += [library] if library else argument.words
            elif argument.words[0].startswith(("-Wl,", "-Xlinker")):
                arguments += self._passed_to_linker(argument.words, process.folder)
                mode = driver_words.last_of(argument.words[-1].split(","), "-B(static|dynamic)")
                is_static = mode == "-Bstatic" if mode else is_static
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
        return link

    def _passed_to_linker(self, words: Sequence[str], folder: str) -> list[str | LinkInput]:
        """Return -Wl or -Xlinker as it is, or taken apart if it names something that is built."""
        pieces = words[1:] if words[0] == "-Xlinker" else words[0].split(",")[1:]
        arguments: list[str | LinkInput] = []
        for previous, piece in itertools.pairwise(["", *pieces]):
            is_input = piece.endswith((".o", ".a")) or ("/" in piece and ".so" in piece)
            made_input = None
            if is_input and previous.lstrip("-") not in ("soname", "h", "exclude-libs"):
                made_input = self._made_input(_whole_path(folder, piece))
            arguments.append(made_input or f"-Wl,{piece}")
        has_input = not all(isinstance(argument, str) for argument in arguments)
        return arguments if has_input else list(words)

    def _library(self, name: str, folders: Sequence[str], is_static: bool) -> LinkInput | None:
        """Return what -lNAME finds, if that is made of the build's units."""
        file_names = [f"lib{name}.a"] if is_static else [f"lib{name}.so", f"lib{name}.a"]
        if name.startswith(":"):
            file_names = [name[1:]]
        for folder, file_name in itertools.product(folders, file_names):
            path = _whole_path(folder, file_name)
            made_input = self._made_input(path)
            if made_input or os.path.lexists(path):
                return made_input
        return None

    def _object(self, path: str) -> UnitObject | None:
        """Return the unit's object that is written to a path, or None if no unit's is."""
        number = self._objects.get(_identity(path))
        return None if number is None else UnitObject(self._units[number].name)

    def _made_input(self, path: str) -> LinkInput | None:
        """Return the input that the build makes at a path, or None if it makes none there."""
        identity = _identity(path)
        if unit_object := self._object(path):
            return unit_object
        if identity in self._commands and self._links.get(identity, True):
            return self.link(path)
        if identity in self._members_by_archive:
            paths = dict.fromkeys(self._members_by_archive[identity])
            return Archive(path, tuple(self._object(p) or PrebuiltFile(p) for p in paths))
        if path.endswith(".a"):
            archive, note = archives.made_of_units(path, self._units)
            self.notes += [note] if note else []
            return archive
        return None


def build_of_line(line: CommandLine, choice: LinkChoice) -> Build:
    """Return the build of a command for clang or GCC, or of several that are joined by &&."""
    if choice.target is not None:
        raise InputError(
            "target= chooses a program of a CMake or Meson build folder. A compiler's command "
            "links its own, or takes link=."
        )
    commands = BuildCommands()
    linked = commands.add_line(line.words, line.folder)
    if choice.command is not None:
        linked = add_link(commands, choice.command, line.folder)
    if not commands.has_units and not linked:
        raise InputError("The command names no source file.")
    why_no_link = (
        "The command only compiles, so there is no program. Leave its -c out, or give the command "
        "that links as link=."
    )
    return commands.build(line.folder, linked, why_no_link)


def add_link(commands: BuildCommands, words: Sequence[str], folder: Path) -> str:
    """Add the commands of `link=`, and return the path of what they link."""
    linked = commands.add_line(words, folder)
    if not linked:
        raise InputError(
            'link= is the command that links the program, such as "clang a.o b.o -o app". '
            "This one links nothing."
        )
    return linked
