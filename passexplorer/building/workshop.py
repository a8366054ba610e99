"""Compiles and links a Build with its real compiler and linker, in a scratch folder."""

import itertools
import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from passexplorer.building.read_files import ReadFiles
from passexplorer.engine import pool, resources
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.program_jobs import ToolResult, file_state
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import TICK_SECONDS, progress, tick
from passexplorer.toolchains.build import (
    Archive,
    Build,
    BuildError,
    Link,
    LinkInput,
    PrebuiltFile,
    Unit,
    UnitObject,
)

_Result = TypeVar("_Result")
_MOST_CHARACTERS_SHOWN = 3000
# A longer command goes into a response file, since the system limits a command's length.
_MOST_WORDS = 500
_ORIGIN = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}|@loader_path|@executable_path")


class CompiledUnit(NamedTuple):
    """An object in a Workshop's folder, and how its compile went."""

    path: Path
    # Both of the compiler's streams.
    printed: str
    cpu_seconds: float


class LinkedProgram(NamedTuple):
    """A program or a shared library in a Workshop's folder, and how its link went."""

    path: Path
    # Both of the linker's streams, after those of the links of its shared libraries.
    printed: str
    # If a tool such as cargo built it: what the compiler printed for each unit, by its name.
    printed_by_unit: Mapping[str, str] = {}


class Workshop:
    """A scratch folder in which a build is really made: `with Workshop(build) as shop`.

    Several threads may use it. Each compile and each link is done once, and its result lasts until
    the block ends. A tool that fails raises `BuildError`, and one that runs past `limits` raises
    `RunError`. If a file changes on disk meanwhile, the next to read it raises `ChangedFilesError`.
    """

    def __init__(self, build: Build, limits: Limits = DEFAULT_LIMITS) -> None:
        self.build = build
        self.limits = limits
        # How many times a compiler has run, and a linker.
        self.compile_count = 0
        self.link_count = 0
        with resources.explained():
            self._scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
        self.folder = Path(self._scratch.name).resolve()
        self._read_files = ReadFiles(self.folder)
        self._lock = threading.Lock()
        self._folder_numbers = itertools.count()
        self._results: dict[Hashable, Any] = {}
        self._locks_of_results: dict[Hashable, threading.Lock] = {}
        # For a build that its tool makes whole: the arguments that each object's path stands for.
        self._args_of_objects: dict[Path, tuple[str, ...]] = {}
        self._tool_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the folder, with every object and program in it."""
        self._scratch.cleanup()

    def compile(self, unit: Unit, args: Sequence[str] = ()) -> CompiledUnit:
        """Compile a unit, with more arguments after its own."""
        args = tuple(args)
        return self._once(("compile", unit, args), lambda: self._compile(unit, args))

    def compile_all(self, units: Sequence[Unit], args: Sequence[str] = ()) -> dict[str, Path]:
        """Compile units on every core, and return the path of each one's object by its name."""
        args = tuple(args)
        waiting = [unit for unit in units if ("compile", unit, args) not in self._results]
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

    def link(
        self, objects: Mapping[str, str | Path] | None = None, args: Sequence[str] = ()
    ) -> Path:
        """Link the program of these objects, which are by their units' names, and return its path.

        A unit that is not named is compiled as the build has it. `args` go to each link.
        """
        return self.linked(objects, args).path

    def linked(
        self,
        objects: Mapping[str, str | Path] | None = None,
        args: Sequence[str] = (),
        link: Link | None = None,
    ) -> LinkedProgram:
        """Do what `link` does, and return what was printed too. `link` may be a library's."""
        if self.build.tool:
            return self._built_by_tool(objects or {}, tuple(args))
        return self._linked(*self._link_and_objects(link, objects or {}, args))

    def link_process(
        self,
        objects: Mapping[str, str | Path] | None = None,
        args: Sequence[str] = (),
        link: Link | None = None,
    ) -> Process:
        """Make all that `linked` would take, and return the last link's process without running it.

        Its last word is its output, in a new folder.
        """
        link, paths = self._link_and_objects(link, objects or {}, args)
        inputs = [self.path_of(link_input, link, paths) for link_input in link.inputs]
        return self._process_for(link, inputs)

    def _link_and_objects(
        self, link: Link | None, objects: Mapping[str, str | Path], args: Sequence[str]
    ) -> tuple[Link, dict[str, Path]]:
        """Return a link with `args` added, and an object for each unit that it needs."""
        link = link or self.build.link
        if not link:
            raise InputError(self.build.why_no_link)
        paths = {name: Path(path) for name, path in objects.items()}
        for name, path in paths.items():
            if name not in self.build.units_by_name:
                raise InputError(f"The build has no unit {name}.")
            self._read_files.ignore(path)
        names = dict.fromkeys(name for part in link.with_libraries() for name in part.unit_names)
        others = [self.build.units_by_name[name] for name in names if name not in paths]
        return link.replace(args=args) if args else link, paths | self.compile_all(others)

    def program(self, args: Sequence[str] = ()) -> Path:
        """Build the whole program, with more arguments for each compile and link."""
        if not self.build.link and not self.build.tool:
            raise InputError(self.build.why_no_link)
        objects = self.compile_all(self.build.linked_units, args)
        return self.link(objects, () if self.build.tool else args)

    def new_folder(self) -> Path:
        """Return an empty folder inside the Workshop's own."""
        with self._lock:
            folder = self.folder / str(next(self._folder_numbers))
        with resources.explained():
            folder.mkdir()
        return folder

    def _once(self, key: Hashable, make: Callable[[], _Result]) -> _Result:
        """Return what `make` gives, or gave for this key before. A `BuildError` is kept too."""
        with self._lock:
            lock = self._locks_of_results.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=TICK_SECONDS):
            tick()
        try:
            if key not in self._results:
                try:
                    self._results[key] = make()
                except BuildError as error:
                    self._results[key] = error
        finally:
            lock.release()
        result: _Result | BuildError = self._results[key]
        if isinstance(result, BuildError):
            raise BuildError(str(result), result.printed, result.unit)
        return result

    def _run_tool(
        self, process: Process, output: Path, doing: str, unit: Unit | None = None
    ) -> tuple[str, float]:
        """Run a tool that is to write `output`. Returns what it printed, and its CPU seconds."""
        if len(process.words) > _MOST_WORDS:
            response_file = output.with_name("arguments.rsp")
            lines = (re.sub(r"([\s'\"\\])", r"\\\1", word) + "\n" for word in process.words[1:])
            response_file.write_bytes(os.fsencode("".join(lines)))
            process = process._replace(words=(process.words[0], f"@{response_file}"))
        writable = (str(self.folder),)
        outcome = pool.call(
            "passexplorer.engine.program_jobs",
            "run_tool",
            process._replace(view=process.view._replace(writable=writable)),
            doing=doing,
            limits=self.limits,
            writable=writable,
        )
        try:
            result: ToolResult = outcome.value(doing)
        except (OSError, ValueError) as problem:
            raise InputError(f"{process.words[0]} cannot be run: {problem}") from None
        # Where there is no overlay to list what was read, the source is known at least.
        if unit and not process.text and (state := file_state(unit.source)):
            result.read_files.setdefault(os.path.realpath(unit.source), state)
        for entry in process.view.entries:
            result.read_files.pop(entry.path, None)
        self._read_files.check(result.read_files)
        printed = shell.without_colours(result.printed.decode(errors="replace"))
        if result.code == 0 and output.exists():
            return printed, result.cpu_seconds
        raise BuildError(_failure_message(doing, printed), printed, unit.name if unit else "")

    def _compile(self, unit: Unit, args: tuple[str, ...]) -> CompiledUnit:
        """Compile a unit. If the build's tool is to do that, only keep the arguments for it."""
        # An archive's members, and some of a linker's messages, have the object's name.
        output = self.new_folder() / (Path(unit.output).name or f"{Path(unit.source).stem}.o")
        if self.build.tool:
            self._args_of_objects[output] = args
            return CompiledUnit(output, "", 0.0)
        process = unit.process(str(output), self.limits, args)
        with self._lock:
            self.compile_count += 1
        return CompiledUnit(
            output, *self._run_tool(process, output, f"Compiling {unit.name}", unit)
        )

    def _built_by_tool(
        self, objects: Mapping[str, str | Path], args: tuple[str, ...]
    ) -> LinkedProgram:
        """Have the build's tool make the program, with the arguments that the objects stand for."""
        tool = self.build.tool
        assert tool
        args_by_unit = {name: self._args_of_objects[Path(path)] for name, path in objects.items()}
        args_by_unit = {name: words for name, words in sorted(args_by_unit.items()) if words}

        def build() -> LinkedProgram:
            """Run the tool, and copy its program to where no later run overwrites it."""
            tool_folder = self._once("the tool's folder", self.new_folder)
            while not self._tool_lock.acquire(timeout=TICK_SECONDS):
                tick()
            try:
                self.link_count += 1
                built = tool.build_program(tool_folder, args_by_unit, args, self.limits)
                copy = Path(shutil.copy(built.program, self.new_folder()))
                return LinkedProgram(copy, "", built.printed)
            finally:
                self._tool_lock.release()

        return self._once(("tool", tuple(args_by_unit.items()), args), build)

    def path_of(self, link_input: LinkInput, link: Link, objects: Mapping[str, Path]) -> Path:
        """Return the file for one input of a link. An archive or a library is made of `objects`."""
        if isinstance(link_input, UnitObject):
            return objects[link_input.unit]
        if isinstance(link_input, Link):
            return self._linked(link_input, objects).path
        if isinstance(link_input, Archive):
            members = tuple(self.path_of(member, link, objects) for member in link_input.members)
            key = ("archive", link_input.output, members)
            return self._once(key, lambda: self._archive(link_input, members, link))
        return _existing_path(link_input)

    def _archive(self, archive: Archive, members: Sequence[Path], link: Link) -> Path:
        """Make a static library of some objects."""
        output = self.new_folder() / Path(archive.output).name
        words = (link.archiver(self.limits), "qcs", str(output), *map(str, members))
        self._run_tool(Process(words, str(self.folder)), output, f"Making {output.name}")
        return output

    def _linked(self, link: Link, objects: Mapping[str, Path]) -> LinkedProgram:
        """Return the result of a link, after those of the archives and libraries that it takes."""
        paths = [self.path_of(link_input, link, objects) for link_input in link.inputs]
        key = ("link", link.output, link.driver, tuple(link.options), tuple(paths))
        return self._once(key, lambda: self._link(link, paths, objects))

    def _process_for(self, link: Link, paths: Sequence[Path]) -> Process:
        """Return a link's process, given the file for each input. Its last word is its output."""
        output = self.new_folder() / Path(link.output).name
        remaining_paths = iter(paths)
        process = link.process(lambda _: str(next(remaining_paths)), str(output), self.limits)
        # The program lies elsewhere than the real one, and must find the same libraries.
        real_folder = str(Path(link.output).parent)
        words = [_ORIGIN.sub(lambda _: real_folder, word) for word in process.words]
        if link.is_shared_library:
            # A library that is named by its whole path is not searched for, so neither an rpath nor
            # LD_LIBRARY_PATH can put the user's stale one, or the system's, in its place.
            option = "-install_name" if sys.platform == "darwin" else "-soname"
            words[-2:-2] = ["-Xlinker", option, "-Xlinker", str(output)]
        return process._replace(words=tuple(words))

    def _link(
        self, link: Link, paths: Sequence[Path], objects: Mapping[str, Path]
    ) -> LinkedProgram:
        """Run a link, given the file for each of its inputs."""
        process = self._process_for(link, paths)
        output = Path(process.words[-1])
        with self._lock:
            self.link_count += 1
        printed, _ = self._run_tool(process, output, f"Linking {output.name}")
        libraries = [link_input for link_input in link.inputs if isinstance(link_input, Link)]
        earlier = dict.fromkeys(self._linked(library, objects).printed for library in libraries)
        return LinkedProgram(output, "".join(earlier) + printed)


def _existing_path(file: PrebuiltFile) -> Path:
    """Return the path of a file that the build does not make. Raises `InputError` if it is gone."""
    if not os.path.lexists(file.path):
        raise InputError(
            f"The link needs {file.path}, which is not there, and which none of the project's "
            "compiles makes. Run the project's own build first."
        )
    return Path(file.path)


def _failure_message(doing: str, printed: str) -> str:
    """Return the message for a tool that failed, with what it printed from its first error on."""
    first_error = re.search(r"^.*\b(error|undefined reference)\b", printed, re.MULTILINE)
    shown = printed[first_error.start() if first_error else 0 :].strip()
    if len(shown) > _MOST_CHARACTERS_SHOWN:
        shown = f"{shown[:_MOST_CHARACTERS_SHOWN]}\n[The error's `printed` has the rest.]"
    advice = ""
    if re.search(r"fatal error: '.*' file not found", printed):
        advice = "\nIf the project's build generates that file, run the build first."
    return f"{doing} failed:\n{shown}{advice}" if shown else f"{doing} failed, and printed nothing."
