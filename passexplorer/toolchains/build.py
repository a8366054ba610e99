"""A whole build as plain data: its units, and the link that makes a program of them.

All of it is frozen and can be pickled. Making it runs no compiler for each file.
"""

from __future__ import annotations

import abc
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.toolchains import driver_words, drivers
from passexplorer.toolchains.command_line import choose_source
from passexplorer.toolchains.compilation import Compilation


@dataclass(frozen=True, kw_only=True)
class Unit(abc.ABC):
    """One run of a compiler in a build. A source that is compiled twice is two units."""

    # What tables call it. It is unique in its build.
    name: str
    # The whole path of its source.
    source: str
    # The whole path of the object that the real build writes; "" if that is a temporary file.
    output: str = ""
    # Whether it is the user's own code, and not a package that their build tool downloaded.
    is_own: bool = True

    @property
    def object_name(self) -> str:
        """The name of its object's file, without a folder."""
        return Path(self.output).name or f"{Path(self.source).stem}.o"

    @property
    def has_lto(self) -> bool:
        """Whether its object holds bitcode, of which the linker makes the code."""
        return False

    def notes(self, limits: Limits) -> tuple[str, ...]:
        """Return what the user should know about its command, such as that it names GCC."""
        del limits
        return ()

    @abc.abstractmethod
    def compilation(self, limits: Limits) -> Compilation:
        """Return its compilation, as `px.record` of its command would make it."""

    @abc.abstractmethod
    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> Unit:
        """Return a copy with more arguments, which override its own, or with another compiler."""

    def with_ir(self, path: Path) -> Unit:
        """Return a copy that compiles a file of IR in the place of its source, with its flags."""
        del path
        raise InputError(f"The compiler of {self.name} cannot be given IR in its place.")

    def process(self, output: str, limits: Limits, args: Sequence[str] = ()) -> Process:
        """Return the process that compiles it as the real build does, and writes to `output`.

        `args` follow its own as they are, so they may choose another kind of output, as -S does.
        """
        del output, limits, args
        raise InputError(f"{self.name} can be compiled only as a part of its whole build.")


@dataclass(frozen=True)
class UnitObject:
    """The object of one of the build's units, as an input of a link or a member of an archive."""

    # The unit's name.
    unit: str


@dataclass(frozen=True)
class PrebuiltFile:
    """An object, an archive or a library that the build does not make, by its whole path."""

    path: str


@dataclass(frozen=True)
class Archive:
    """A static library that is made of the build's units."""

    # The whole path that the real build writes.
    output: str
    members: tuple[UnitObject | PrebuiltFile, ...]


@dataclass(frozen=True, kw_only=True)
class Link:
    """A command that links a program or a shared library."""

    # The program that the command names, such as clang++ or cc.
    driver: str
    # Its other words in order, without `-o`. Each input stands in the place of its word. An input
    # that is itself a Link is one of the build's shared libraries.
    arguments: tuple[str | LinkInput, ...]
    folder: str
    environment: tuple[tuple[str, str], ...] = ()
    # The whole path that the real build writes.
    output: str

    @property
    def inputs(self) -> list[LinkInput]:
        """The files that it links, in order. Libraries that -l finds on the system are not here."""
        return [argument for argument in self.arguments if not isinstance(argument, str)]

    @property
    def options(self) -> list[str]:
        """Its arguments that are no input."""
        return [argument for argument in self.arguments if isinstance(argument, str)]

    @property
    def is_shared_library(self) -> bool:
        """Whether it makes a shared library, and not a program."""
        return bool(driver_words.MAKES_SHARED_LIBRARY & set(self.options))

    def inputs_and_members(self) -> Iterator[LinkInput]:
        """Yield its inputs, with the members of each of the build's archives in its place."""
        for link_input in self.inputs:
            yield from link_input.members if isinstance(link_input, Archive) else (link_input,)

    @property
    def unit_names(self) -> list[str]:
        """The units whose objects it takes, alone or in archives, and not in a shared library."""
        inputs = self.inputs_and_members()
        return list(dict.fromkeys(file.unit for file in inputs if isinstance(file, UnitObject)))

    @property
    def prebuilt_paths(self) -> list[str]:
        """The files that it or its libraries take, and that the build does not make."""
        inputs = (file for link in self.with_libraries() for file in link.inputs_and_members())
        return [file.path for file in inputs if isinstance(file, PrebuiltFile)]

    def with_libraries(self) -> Iterator[Link]:
        """Yield this link, and then that of each of the build's shared libraries that it needs."""
        links = [self]
        outputs = {self.output}
        for link in links:
            yield link
            for link_input in link.inputs:
                if isinstance(link_input, Link) and link_input.output not in outputs:
                    outputs.add(link_input.output)
                    links.append(link_input)

    def process(self, path_of: Callable[[LinkInput], str], output: str, limits: Limits) -> Process:
        """Return the process that links the files which `path_of` gives, and writes to `output`."""
        words = [word if isinstance(word, str) else path_of(word) for word in self.arguments]
        command = Process((self.driver, *words), self.folder, self.environment)
        process = drivers.linking_process(command, limits)
        return process._replace(words=(*process.words, "-o", output))

    def archiver(self, limits: Limits) -> str:
        """Return the path of the program that makes its static libraries."""
        return drivers.archiver_for(Process((self.driver,), self.folder, self.environment), limits)

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> Link:
        """Return a copy with more arguments or another driver, for its shared libraries too."""
        replaced: dict[str, Link] = {}

        def replace_once(link: Link) -> Link:
            """Return the copy of one link. A library that several need is copied once."""
            if link.output not in replaced:
                arguments = [
                    replace_once(argument) if isinstance(argument, Link) else argument
                    for argument in link.arguments
                ]
                command = Process((link.driver, *link.options), link.folder, link.environment)
                change = drivers.change_of_link(command, args, compiler)
                kept = [argument for argument in arguments if argument not in change.left_out]
                replaced[link.output] = dataclasses.replace(
                    link, driver=change.program, arguments=(*change.before, *kept, *change.after)
                )
            return replaced[link.output]

        return replace_once(self)


LinkInput = UnitObject | PrebuiltFile | Archive | Link


class ToolBuild(NamedTuple):
    """A program that a BuildTool has made."""

    program: Path
    # What the compiler printed for each unit, by the unit's name.
    printed: Mapping[str, str]


class BuildTool(abc.ABC):
    """A tool, such as cargo, that compiles and links a program in one run of its own."""

    @abc.abstractmethod
    def build_program(
        self,
        folder: Path,
        args_by_unit: Mapping[str, Sequence[str]],
        link_args: Sequence[str],
        limits: Limits,
    ) -> ToolBuild:
        """Build the program, with more arguments for some units.

        It may write only in `folder`, which is the same for each call of one Workshop. Calls do not
        overlap, and the Workshop copies the program. A failure raises `BuildError`.
        """

    @abc.abstractmethod
    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> BuildTool:
        """Return a copy that gives every unit more arguments, or that uses another compiler."""


class BuildError(InputError):
    """A compile or a link of a real build failed. `printed` is all that the tool printed."""

    def __init__(self, message: str, printed: str = "", unit: str = "") -> None:
        super().__init__(message)
        self.printed = printed
        # The name of the unit that did not compile; "" if it was the link that failed.
        self.unit = unit

    def __reduce__(self) -> tuple[type[BuildError], tuple[object, ...]]:
        return type(self), (*self.args, self.printed, self.unit)


def _checked_args(args: object) -> tuple[str, ...]:
    """Return the words of `args=`, which is a list of words or a line of them."""
    if isinstance(args, str):
        try:
            return tuple(map(str, shell.words_of(args)))
        except ValueError as problem:
            raise InputError(f"args cannot be split into words: {problem}.") from None
    if not isinstance(args, Sequence) or not all(isinstance(word, str) for word in args):
        raise InputError(f'args is a list of words, such as ["-O3"], not {args!r}.')
    if any("\0" in word for word in args):
        raise InputError("args has a null character in it.")
    return tuple(args)


@dataclass(frozen=True, kw_only=True)
class Build:
    """All that a project compiles, and how its program is linked."""

    # The folder that holds all the sources, from which the units are named.
    root: str
    # The units that go through LLVM's passes.
    units: tuple[Unit, ...]
    # The units that do not, such as assembly files. A link needs their objects too.
    other_units: tuple[Unit, ...] = ()
    link: Link | None = None
    # The tool that makes the program, for a build that has no `link` of its own.
    tool: BuildTool | None = None
    # If there is neither: a message that says why no program can be made, and what to do.
    why_no_link: str = ""
    # The folder in which the user gave the command. The program is run there.
    folder: str = ""
    # What was assumed, replaced or left out, in sentences for the user.
    notes: tuple[str, ...] = ()

    @functools.cached_property
    def units_by_name(self) -> Mapping[str, Unit]:
        """Each of `units` and `other_units`, by its name."""
        return {unit.name: unit for unit in (*self.units, *self.other_units)}

    @property
    def linked_units(self) -> list[Unit]:
        """Those of `units` that are in the program, or in one of its shared libraries."""
        if not self.link:
            return list(self.units) if self.tool else []
        names = {name for link in self.link.with_libraries() for name in link.unit_names}
        return [unit for unit in self.units if unit.name in names]

    @functools.cached_property
    def _numbers_of_namesakes(self) -> Mapping[str, int]:
        """For each unit whose object has the name of an earlier one in its archive, a number."""
        numbers: dict[str, int] = {}
        for link in self.link.with_libraries() if self.link else ():
            for archive in (file for file in link.inputs if isinstance(file, Archive)):
                seen_names = set()
                for member in (file for file in archive.members if isinstance(file, UnitObject)):
                    name = self.units_by_name[member.unit].object_name
                    if name in seen_names:
                        numbers.setdefault(member.unit, len(numbers) + 2)
                    seen_names.add(name)
        return numbers

    def object_name_of(self, unit: Unit) -> str:
        """Return the name to give a unit's object, by which a linker tells it from the others.

        That is its real name, unless an archive holds two of one name, as a/util.o and b/util.o.
        """
        if number := self._numbers_of_namesakes.get(unit.name):
            return f"{unit.object_name}.{number}.o"
        return unit.object_name

    def link_of(self, unit: Unit) -> Link | None:
        """Return the link that takes a unit's object: the program's, a library's, or None."""
        links = self.link.with_libraries() if self.link else ()
        return next((link for link in links if unit.name in link.unit_names), None)

    def unit_for(self, file: str | None) -> Unit:
        """Return the unit that the user means by its name or its source's path, or the only one.

        Of several units of one source, this is the first that is linked.
        """
        for unit in self.units:
            if unit.name == file:
                return unit
        sources = [Path(unit.source) for unit in self.units]
        folder = Path(self.folder or self.root)
        source = choose_source(sources, file, folder, "The build")
        candidates = (*self.linked_units, *self.units)
        return next(unit for unit in candidates if Path(unit.source) == source)

    def replace(self, *, args: Sequence[str] | str = (), compiler: str | None = None) -> Build:
        """Return a copy with more arguments for every compile and link, or another compiler."""
        words = _checked_args(args)
        if not isinstance(compiler, str | None) or compiler == "" or "\0" in str(compiler):
            raise InputError(f'compiler is a name or a path, such as "clang-19", not {compiler!r}.')
        return dataclasses.replace(
            self,
            units=tuple(unit.replace(args=words, compiler=compiler) for unit in self.units),
            link=self.link.replace(args=words, compiler=compiler) if self.link else None,
            tool=self.tool.replace(args=words, compiler=compiler) if self.tool else None,
        )
