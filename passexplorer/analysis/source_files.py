"""Finds the files that a run's debug information names, their text, and which are the user's."""

import contextlib
import functools
import hashlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.symbols import titles_of
from passexplorer.engine.overlay import entry_path
from passexplorer.errors import InputError
from passexplorer.ir.locations import File, Frame, Locations, files_in
from passexplorer.store.nodes import Nodes
from passexplorer.store.received import as_sent
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind
from passexplorer.support.files import printable
from passexplorer.support.library_paths import is_library_file

# A "place" is a source line as one integer: its file's number times this, plus the line number.
# The input is file 0.
LINES = 2**24
MOST_BYTES = 8_000_000
# How the names of standard libraries' functions begin. With no debug information, a name is all
# that there is to go by.
_LIBRARY_NAMES = re.compile(
    r"<?(&(mut )?)?(std|core|alloc|__gnu_cxx|__cxxabiv1)::|operator new\(|_mm\d*_"
)
_GENERATED_BY_COMPILER = re.compile(r"__clang_call_terminate|__cxx_global_|_GLOBAL__|cfunc\.|NRT_")


class Text(NamedTuple):
    """A source file's contents, and a warning if they are not what was compiled."""

    contents: str
    note: str = ""


def is_ir(language: str) -> bool:
    """Whether a program's source is the IR itself."""
    return language in ("llvm", "mir")


def program_files(run: Recording) -> Iterator[str]:
    """Yield the path of each file that a run was made from, so that no output overwrites one."""
    data = run.data
    yield from (data.path, *data.made_from, *dict(data.compiled_files))
    yield from (file.path for file in files_in(run.history.metadata(data.last_version).all()))


class SourceFiles:
    """The source files of one run, numbered as they are first met. Get it from `run.cached`."""

    def __init__(self, run: Recording) -> None:
        self._run = run
        self._data = run.data
        history = run.history
        self.locations = Locations(history.preamble(1), history.metadata(run.data.last_version).get)
        self._files = [File(self._data.path or self._data.program)]
        self._numbers: dict[str, int] = {}
        self._numbering = threading.Lock()
        self._places: dict[tuple[Frame, ...], tuple[int, ...]] = {}
        self._functions: dict[tuple[int, ...], list[str]] = {}
        sent = run.data.received.headers if run.data.received else ()
        self._sent_headers = {as_sent(path): text for path, text in sent}
        self._compiled_files = dict(run.data.compiled_files)
        self.is_mine = functools.cache(self._is_mine)

    def _is_mine(self, path: str) -> bool:
        """Whether a file is not a system's, a compiler's or a package's."""
        if self.locations.is_main(path):
            return True
        return not is_library_file(path, self.locations.main_file, self._data.library_folders)

    @property
    def all_frames(self) -> list[tuple[int, ...]]:
        """The chain of source lines, from `places_of`, of all inlined code seen so far."""
        return [places for places in self._functions if places[1:]]

    @functools.cached_property
    def _first_lines(self) -> dict[str, str]:
        """The first line of each function, as it was first defined."""
        data = self._data
        rows = data.deltas[data.deltas["version"] <= data.last_version]
        defining = np.isin(rows["kind"], (Kind.DEFINITION, Kind.MACHINE)).nonzero()[0]
        firsts = np.sort(defining[np.unique(rows["entity"][defining], return_index=True)[1]])
        nodes = Nodes(data, firsts)
        texts = nodes.texts(nodes.forms(rows["entity"][firsts], data.last_version))
        of_entity = dict(zip(rows["entity"][firsts].tolist(), texts, strict=True))
        named = rows[["name", "entity"]][defining].tolist()
        return {data.strings[name]: of_entity[entity] for name, entity in dict.fromkeys(named)}

    def definition_of(self, function: str) -> Frame | None:
        """Return the place in the source where a function starts, or None if that is unknown."""
        return self.locations.of_function(self._first_lines.get(function, ""))

    @functools.cached_property
    def is_mine_by_function(self) -> dict[str, bool]:
        """Each function that is ever defined, and whether it is from the user's files."""
        metadata = self._run.history.metadata(self._data.last_version)
        files = self.locations.files_of_functions(self._first_lines, metadata.get_many)

        def is_users(symbol: str, title: str) -> bool:
            """Whether a function is the user's own, and not a library's or the compiler's."""
            if _GENERATED_BY_COMPILER.match(symbol):
                return False
            if symbol in files:
                return self.is_mine(files[symbol].path)
            # Among functions that have debug information, it is intrinsics' wrappers that lack it.
            is_wrapper = (
                bool(self.locations.main_file) and " alwaysinline " in self._first_lines[symbol]
            )
            is_borrowed = is_wrapper or "define available_externally " in self._first_lines[symbol]
            return not (is_borrowed or _LIBRARY_NAMES.match(title))

        titles = titles_of(self._first_lines)
        return {symbol: is_users(symbol, title) for symbol, title in titles.items()}

    def place_of(self, file: File, line: int) -> int:
        """Return one number for a line of a file (see `LINES`), or 0 if there is no line."""
        if not line:
            return 0
        with self._numbering:
            if file.path not in self._numbers:
                is_input = self.locations.is_main(file.path) and not is_ir(self._data.language)
                if is_input:
                    self._numbers[file.path] = 0
                else:
                    self._numbers[file.path] = len(self._files)
                    self._files.append(file)
            number = self._numbers[file.path]
            if number and file.checksum:
                self._files[number] = file
        return number * LINES + line

    def places_of(self, frames: tuple[Frame, ...]) -> tuple[int, ...]:
        """Return the lines of an instruction and of each call that it was inlined at.

        Each is a file and a line packed into one integer, as `place_of` does.
        """
        if frames not in self._places:
            known = [frame for frame in frames if frame.line]
            places = tuple(self.place_of(frame.file, frame.line) for frame in known)
            self._functions.setdefault(places, [frame.function for frame in known])
            self._places[frames] = places
        return self._places[frames]

    def functions_at(self, places: tuple[int, ...]) -> list[str]:
        """Return the source name of the function at each place in a result of `places_of`."""
        return self._functions[places]

    @property
    def paths(self) -> list[str]:
        """The paths of the files that have been met so far, by file number."""
        return [file.path for file in self._files]

    def text(self, number: int) -> Text:
        """Return a file's text, to show. It may go into an output only if the file `is_kept`.

        Raises `InputError` if the file cannot be read.
        """
        if not number:
            return Text(self._data.source)
        return self._read(self._files[number])

    def is_kept(self, path: str) -> bool:
        """Whether a header goes into a saved trace or a page.

        IR, or a trace from elsewhere, may name any file at all, and does not get to pass it on.
        """
        if self._data.received:
            return as_sent(path) in self._sent_headers
        return not is_ir(self._data.language) and self.is_mine(path)

    def own_headers(self) -> dict[str, Text]:
        """Return the text of each header that `is_kept` and can be read, by its path."""
        if self._data.received:
            return {path: Text(text) for path, text in self._data.received.headers}
        headers: dict[str, Text] = {}
        named = files_in(self._run.history.metadata(self._data.last_version).all())
        for file in sorted(named, key=lambda file: not file.checksum):
            if self.is_kept(file.path) and not self.locations.is_main(file.path):
                with contextlib.suppress(InputError):
                    headers.setdefault(file.path, self._read(file))
        return headers

    def _contents(self, path: str) -> bytes:
        """Return a file's bytes as the compiler read them if known, or else as they are now."""
        name = printable(path)
        try:
            for known in (entry_path(path), os.path.realpath(path)):
                if known in self._compiled_files:
                    return self._compiled_files[known]
            if not Path(path).is_file():
                raise InputError(f"{name} is not on this machine.")
            if Path(path).stat().st_size > MOST_BYTES:
                raise InputError(f"{name} is past the limit of {MOST_BYTES:,} bytes.")
            return Path(path).read_bytes()
        except OSError as problem:
            raise InputError(f"{name} cannot be read: {problem.strerror}.") from None
        except ValueError:
            raise InputError(f"No file can be named {name}.") from None

    def _read(self, file: File) -> Text:
        """Return a file's text, with a warning if its checksum shows that it has changed."""
        sent = self._sent_headers.get(as_sent(file.path))
        if sent is not None:
            return Text(sent)
        contents = self._contents(file.path)
        text = contents.decode("utf-8-sig", "replace")
        if file.checksum in ("", hashlib.md5(contents, usedforsecurity=False).hexdigest()):
            return Text(text)
        return Text(
            text, "This file has changed since it was compiled, so its lines may have moved."
        )
