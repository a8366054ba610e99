"""The folder of a Workshop, and the runs of the tools that write in it."""

import contextlib
import itertools
import os
import re
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from passexplorer.building.read_files import ReadFiles
from passexplorer.engine import pool, resources
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.program_jobs import ToolResult, file_state
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.tasks.progress import TICK_SECONDS, tick
from passexplorer.toolchains.build import BuildError, Unit
from passexplorer.toolchains.missing_headers import advice_on_missing_header

_Result = TypeVar("_Result")
_MOST_CHARACTERS_SHOWN = 3000
# A longer command goes into a response file, since the system limits a command's length.
_MOST_WORDS = 500


class ToolRun(NamedTuple):
    """A run of a compiler, an archiver or a linker that succeeded."""

    # Both of its streams.
    printed: str
    cpu_seconds: float


def _failure_message(doing: str, printed: str) -> str:
    """Return the message for a tool that failed, with what it printed from its first error on."""
    # Only a compiler's warnings are skipped, since a linker's errors may not say "error".
    first_error = re.search(r"^.*:\d+:\d+: (fatal )?error: ", printed, re.MULTILINE)
    shown = printed[first_error.start() if first_error else 0 :].strip()
    if not shown:
        return f"{doing} failed, and printed nothing."
    if len(shown) > _MOST_CHARACTERS_SHOWN:
        shown = f"{shown[:_MOST_CHARACTERS_SHOWN]}\n[The error's `printed` has the rest.]"
    if advice := advice_on_missing_header(printed):
        shown += f"\n{advice}"
    elif "no such file or directory: '@" in printed:
        shown += "\nIf the project's build generates that file, run the build first."
    return f"{doing} failed:\n{shown}"


def _with_response_file(process: Process, path: Path) -> Process:
    """Write a process's arguments to a file, and return the process that reads them from there."""
    lines = (re.sub(r"([\s'\"\\])", r"\\\1", word) + "\n" for word in process.words[1:])
    with resources.explained():
        path.write_bytes(os.fsencode("".join(lines)))
    return process._replace(words=(process.words[0], f"@{path}"))


class Scratch:
    """A temporary folder, with the results that have been made in it. Threads may share it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        with resources.explained():
            self._temporary = tempfile.TemporaryDirectory(prefix="passexplorer-")
        self.folder = Path(self._temporary.name).resolve()
        self.read_files = ReadFiles(self.folder)
        self._lock = threading.Lock()
        self._folder_numbers = itertools.count()
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        self.run_counts = Counter[str]()

    def close(self) -> None:
        """Remove the folder, with all that is in it."""
        self._temporary.cleanup()

    def new_folder(self) -> Path:
        """Return an empty folder inside this one."""
        with self._lock:
            folder = self.folder / str(next(self._folder_numbers))
        with resources.explained():
            folder.mkdir()
        return folder

    def count_run(self, kind: str) -> None:
        """Count one more run of a kind, such as "compile"."""
        with self._lock:
            self.run_counts[kind] += 1

    @contextlib.contextmanager
    def locked(self, key: Hashable) -> Iterator[None]:
        """Run a block while no other thread runs one for this key. The wait can be cancelled."""
        with self._lock:
            lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=TICK_SECONDS):
            tick()
        try:
            yield
        finally:
            lock.release()

    def has(self, key: Hashable) -> bool:
        """Whether `once` has a result for a key."""
        return key in self._results

    def once(self, key: Hashable, make: Callable[[], _Result]) -> _Result:
        """Return what `make` gives, or gave for this key before. A `BuildError` is kept too."""
        with self.locked(key):
            if key not in self._results:
                try:
                    self._results[key] = make()
                except BuildError as error:
                    self._results[key] = error
        result: _Result | BuildError = self._results[key]
        if isinstance(result, BuildError):
            raise BuildError(str(result), result.printed, result.unit)
        return result

    def run_tool(
        self, process: Process, output: Path, doing: str, unit: Unit | None = None
    ) -> ToolRun:
        """Run a tool that is to write `output`. Raises `BuildError` if it does not."""
        if len(process.words) > _MOST_WORDS:
            process = _with_response_file(process, output.with_name("arguments.rsp"))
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
        self.read_files.check(result.read_files)
        printed = shell.without_colours(result.printed.decode(errors="replace"))
        if result.code != 0 or not output.exists():
            raise BuildError(_failure_message(doing, printed), printed, unit.name if unit else "")
        return ToolRun(printed, result.cpu_seconds)
