"""Makes a Build of the commands that compile, archive and link a C or C++ project."""

import dataclasses
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.errors import InputError
from passexplorer.support import files, shell
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import driver_words, drivers, response_files
from passexplorer.toolchains.build import (
    Build,
    Unit,
)
from passexplorer.toolchains.command_line import CommandLine
from passexplorer.toolchains.driver_units import DriverUnit, ForeignUnit, goes_through_passes
from passexplorer.toolchains.driver_words import DriverArgument, Role
from passexplorer.toolchains.link_inputs import (
    LinkCommand,
    LinkInputFinder,
    identity_of,
    whole_path,
)
from passexplorer.toolchains.options import values_of, without_options
from passexplorer.toolchains.precompiled_units import with_plain_headers
from passexplorer.toolchains.toolchain import LinkChoice
from passexplorer.toolchains.unit_names import unique_names

_ARCHIVER = re.compile(r"(.+-)?ar(-[\d.]+)?")
_RANLIB = re.compile(r"(.+-)?ranlib(-[\d.]+)?")
# These make no object, or are in a database only for an editor's sake.
_MAKES_NO_OBJECT = frozenset({"-E", "-M", "-MM", "-fsyntax-only", "--precompile", "-cc1"})
_CHOOSES_THE_OUTPUT = ("-c", "-S", "-emit-llvm")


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
        # The units have no names until all are known.
        self._units: list[Unit] = []
        # The keys of these three are the `identity_of` each output. A unit is given by its number.
        self._objects: dict[str, int] = {}
        self._archives: dict[str, list[str]] = {}
        self._links: dict[str, LinkCommand] = {}
        # The header behind each file that is precompiled.
        self._headers: dict[str, str] = {}
        # The files of a database's entries that have no extension which we know as a source's.
        self._files_of_no_language: list[str] = []
        self._seen_units: set[Unit] = set()
        self._notes: list[str] = []

    @property
    def has_units(self) -> bool:
        """Whether any command so far runs LLVM's passes on a source."""
        return any(map(goes_through_passes, self._units))

    @property
    def working_folders(self) -> list[str]:
        """The folders in which its compilers run, each once."""
        folders = (unit.folder for unit in self._units if isinstance(unit, DriverUnit))
        return list(dict.fromkeys(folders))

    def count_made_inputs(self, process: Process) -> int:
        """Return how many of a command's words name a file that is built, or that is there."""
        words = response_files.for_clang(process.words[1:], process.folder)
        count = 0
        for argument in driver_words.arguments_in(words):
            if argument.role in (Role.LINKER_INPUT, Role.SOURCE):
                path = identity_of(whole_path(process.folder, argument.words[0]))
                is_built = path in self._objects or path in self._archives or path in self._links
                if is_built or os.path.lexists(path):
                    count += 1
        return count

    def is_program(self, output: str) -> bool:
        """Whether the link that writes a path makes a program, and not a library or an object."""
        arguments = self._links[identity_of(output)].arguments
        options = {
            argument.words[0] for argument in arguments if isinstance(argument, DriverArgument)
        }
        return not options & {*driver_words.MAKES_SHARED_LIBRARY, "-r"}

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
        output = whole_path(process.folder, outputs[-1]) if outputs else ""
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
            self._objects[identity_of(unit.output)] = len(self._units) - 1
        return len(self._units) - 1

    def _add_for_driver(self, process: Process, database: str = "", file: str = "") -> str:
        """Add the units of a command for clang or GCC, and its link. Returns that link's output."""
        words = [str(word) for word in response_files.for_clang(process.words[1:], process.folder)]
        arguments = list(driver_words.arguments_in(words))
        if any(argument.words[0] in _MAKES_NO_OBJECT for argument in arguments):
            return ""
        if database and not any(argument.role is Role.SOURCE for argument in arguments):
            self._files_of_no_language.append(Path(file).name)
        links = driver_words.links(arguments)
        outputs = [argument.words[1] for argument in arguments if argument.role is Role.OUTPUT]
        options = driver_words.words_with_role(arguments, Role.OPTION)
        options = without_options(options, _CHOOSES_THE_OUTPUT)
        sources = [argument for argument in arguments if argument.role is Role.SOURCE]
        link_arguments: list[DriverArgument | int] = []
        for argument in arguments:
            if argument.role is not Role.SOURCE:
                if argument.role not in (Role.OUTPUT, Role.LANGUAGE):
                    link_arguments.append(argument)
                continue
            [word] = argument.words
            if word == "-":
                raise InputError("The command reads its standard input. Name a file.")
            source = whole_path(process.folder, word)
            is_one_of_several = bool(file) and len(sources) > 1
            is_of_other_entry = is_one_of_several and identity_of(source) != identity_of(file)
            if argument.language.endswith("-header"):
                # CMake precompiles an empty source, and has the header included before it.
                header = source.removesuffix(".cxx").removesuffix(".c")
                precompiled = outputs[-1] if outputs else f"{word}.gch"
                self._headers[whole_path(process.folder, precompiled)] = header
            if argument.language.endswith("-header") or is_of_other_entry:
                continue
            output = outputs[-1] if outputs else f"{Path(word).stem}.o"
            language_words = ("-x", argument.language) if argument.is_language_chosen else ()
            unit = DriverUnit(
                name="",
                source=source,
                output="" if links else whole_path(process.folder, output),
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
        output = whole_path(process.folder, outputs[-1] if outputs else "a.out")
        command = LinkCommand(process, tuple(link_arguments), output)
        self._links[identity_of(output)] = command
        # The build gives libz.so.1.3 the name libz.so too, by which -lz finds it.
        if versioned := re.fullmatch(r"(.*\.so)\.[^/]+", output):
            self._links.setdefault(identity_of(versioned[1]), command)
        return output

    def _add_archive(self, process: Process) -> None:
        """Add a command of `ar`. One that only indexes, or lists, adds nothing."""
        words = response_files.for_clang(process.words[1:], process.folder)
        words = without_options(words, ["--.*"], ["--plugin"])
        operation = "".join([*words[:1], *(word for word in words if word.startswith("-"))])
        if len(words) < 2 or not re.search("[qr]", operation):
            return
        paths = [whole_path(process.folder, word) for word in words[1:] if word[:1] != "-"]
        self._archives.setdefault(identity_of(paths[0]), []).extend(paths[1:])

    def _finished(self, unit: Unit, name: str) -> Unit:
        """Return a unit with its name, and with no need for a precompiled header of the build's."""
        if not isinstance(unit, DriverUnit):
            return dataclasses.replace(unit, name=name)
        options = with_plain_headers(unit.options, unit.folder, self._headers)
        return dataclasses.replace(unit, name=name, options=options)

    def build(self, folder: Path, linked: str, why_no_link: str = "") -> Build:
        """Return the build, whose link is the one that writes `linked`, if that is not ""."""
        sources = [unit.source for unit in self._units]
        root = os.path.commonpath([Path(source).parent for source in sources] or [folder])
        names = unique_names(self._units, root)
        units = [self._finished(unit, name) for unit, name in zip(self._units, names, strict=True)]
        finder = LinkInputFinder(units, self._objects, self._archives, self._links)
        link = finder.link(linked) if linked else None
        notes = [*self._notes, *finder.notes]
        if self._files_of_no_language:
            notes.append(
                f"The commands for {list_briefly(self._files_of_no_language)} name no source of a "
                "known language, and are left out. If they are sources, give the language with -x."
            )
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
