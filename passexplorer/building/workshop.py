"""Compiles and links a Build with its real compiler and linker, in a scratch folder."""

import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import NamedTuple, Self

from passexplorer.building.linking import LinkedProgram, Linking
from passexplorer.building.scratch import Scratch
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import TICK_SECONDS, progress
from passexplorer.toolchains.build import Build, BuildTool, Link, LinkInput, Unit

__all__ = ["CompiledUnit", "LinkedProgram", "Workshop"]

# The path of an object for each of some units, by the unit's name.
Objects = Mapping[str, str | Path]


class CompiledUnit(NamedTuple):
    """An object in a Workshop's folder, and how its compile went."""

    path: Path
    # Both of the compiler's streams.
    printed: str
    cpu_seconds: float


class Workshop:
    """A scratch folder in which a build is really made: `with Workshop(build) as shop`.

    Several threads may use it. Each compile and each link is done once, and its result lasts until
    the block ends. A tool that fails raises `BuildError`, and one that runs past `limits` raises
    `RunError`. If a file changes on disk meanwhile, the next to read it raises `ChangedFilesError`.
    """

    def __init__(self, build: Build, limits: Limits = DEFAULT_LIMITS) -> None:
        self.build = build
        self.limits = limits
        self._scratch = Scratch(limits)
        self.folder = self._scratch.folder
        # For a build that its tool makes whole: the arguments that each object's path stands for.
        self._args_of_objects: dict[Path, tuple[str, ...]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the folder, with every object and program in it."""
        self._scratch.close()

    @property
    def compile_count(self) -> int:
        """How many times a compiler has run."""
        return self._scratch.run_counts["compile"]

    @property
    def link_count(self) -> int:
        """How many times a linker has run, or a tool that builds the whole program."""
        return self._scratch.run_counts["link"]

    def new_folder(self) -> Path:
        """Return an empty folder inside the Workshop's own."""
        return self._scratch.new_folder()

    def read_files(self) -> dict[str, tuple[int, int]]:
        """Return the size and the change time of each of the user's files that a tool has read."""
        return self._scratch.read_files.states()

    def compile(self, unit: Unit, args: Sequence[str] = ()) -> CompiledUnit:
        """Compile a unit, with more arguments after its own."""
        words = tuple(args)
        return self._scratch.once(("compile", unit, words), lambda: self._compile(unit, words))

    def compile_all(self, units: Sequence[Unit], args: Sequence[str] = ()) -> dict[str, Path]:
        """Compile units on every core, and return the path of each one's object by its name."""
        waiting = [unit for unit in units if not self._scratch.has(("compile", unit, tuple(args)))]
        if len(waiting) > 1:
            with TaskPool(cores()) as threads, progress("Compiling", "file") as report:
                futures = [threads.submit(self.compile, unit, args) for unit in waiting]
                for count, future in enumerate(futures):
                    report(count)
                    while not wait([future], TICK_SECONDS).done:
                        report(count)
                    # A failure leaves the block, which ends the other compiles.
                    future.result()
        return {unit.name: self.compile(unit, args).path for unit in units}

    def link(self, objects: Objects | None = None, args: Sequence[str] = ()) -> Path:
        """Link the program of these objects, and return its path.

        A unit that is not named is compiled as the build has it. `args` go to each link.
        """
        return self.linked(objects, args).path

    def linked(
        self, objects: Objects | None = None, args: Sequence[str] = (), link: Link | None = None
    ) -> LinkedProgram:
        """Do what `link` does, and return what was printed too. `link` may be a library's."""
        if self.build.tool:
            return self._built_by_tool(self.build.tool, objects or {}, tuple(args))
        link = self._link_with(link, args)
        return self._linking_for(link, objects or {}).program_of(link)

    def link_process(
        self, objects: Objects | None = None, args: Sequence[str] = (), link: Link | None = None
    ) -> Process:
        """Make all that `linked` would take, and return the last link's process without running it.

        Its last word is its output, in a new folder.
        """
        link = self._link_with(link, args)
        return self._linking_for(link, objects or {}).process_for(link)

    def path_of(self, link_input: LinkInput, link: Link, objects: Mapping[str, Path]) -> Path:
        """Return the file for one input of a link. An archive or a library is made of `objects`."""
        return Linking(self._scratch, objects).path_of(link_input, link)

    def program(self, args: Sequence[str] = ()) -> Path:
        """Build the whole program, with more arguments for each compile and link."""
        if not self.build.link and not self.build.tool:
            raise InputError(self.build.why_no_link)
        objects = self.compile_all(self.build.linked_units, args)
        return self.link(objects, () if self.build.tool else args)

    def _link_with(self, link: Link | None, args: Sequence[str]) -> Link:
        """Return a link, by default the program's, with more arguments."""
        link = link or self.build.link
        if not link:
            raise InputError(self.build.why_no_link)
        return link.replace(args=args) if args else link

    def _linking_for(self, link: Link, objects: Objects) -> Linking:
        """Return the Linking of these objects, and of one for each other unit that a link needs."""
        paths = {name: Path(path) for name, path in objects.items()}
        for name, path in paths.items():
            if name not in self.build.units_by_name:
                raise InputError(f"The build has no unit {name}.")
            self._scratch.read_files.ignore(path)
        names = dict.fromkeys(name for part in link.with_libraries() for name in part.unit_names)
        others = [self.build.units_by_name[name] for name in names if name not in paths]
        return Linking(self._scratch, paths | self.compile_all(others))

    def _compile(self, unit: Unit, args: tuple[str, ...]) -> CompiledUnit:
        """Compile a unit. If the build's tool is to do that, only keep the arguments for it."""
        # An archive's members, and some of a linker's messages, have the object's name.
        output = self.new_folder() / self.build.object_name_of(unit)
        if self.build.tool:
            self._args_of_objects[output] = args
            return CompiledUnit(output, "", 0.0)
        process = unit.process(str(output), self.limits, args)
        self._scratch.count_run("compile")
        run = self._scratch.run_tool(process, output, f"Compiling {unit.name}", unit)
        return CompiledUnit(output, run.printed, run.cpu_seconds)

    def _built_by_tool(
        self, tool: BuildTool, objects: Objects, args: tuple[str, ...]
    ) -> LinkedProgram:
        """Have the build's tool make the program, with the arguments that the objects stand for."""
        args_by_unit = {name: self._args_of_objects[Path(path)] for name, path in objects.items()}
        args_by_unit = {name: words for name, words in sorted(args_by_unit.items()) if words}

        def build() -> LinkedProgram:
            """Run the tool, and copy its program to where no later run overwrites it."""
            tool_folder = self._scratch.once("the tool's folder", self.new_folder)
            with self._scratch.locked("the tool"):
                self._scratch.count_run("link")
                built = tool.build_program(tool_folder, args_by_unit, args, self.limits)
                copy = Path(shutil.copy(built.program, self.new_folder()))
                return LinkedProgram(copy, "", built.printed)

        return self._scratch.once(("tool", tuple(args_by_unit.items()), args), build)
