"""Where in the source an instruction came from."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.ir.names import STRING, unescaped

_FILE_AND_LINE = re.compile(r", file: !(\d+), line: [1-9]")
_LOCATION_WORD = "(?:!dbg|debug-location)"
# The last on the last line. An earlier one is in a string, such as that of inline assembly.
_ATTACHED = re.compile(rf"{_LOCATION_WORD} !(\d+)(?!.*{_LOCATION_WORD} !\d).*\Z")
_FIELD = re.compile(rf"(\w+): !?({STRING}|[^,()]*)")
_NUMBER = re.compile(r"[0-9]{1,9}")
_FIRST_UNIT = re.compile(r"^!llvm\.dbg\.cu = !\{!(\d+)", re.MULTILINE)
# What clang and rustc call their standard input.
NO_FILE_NAMES = ("-", "<stdin>", "<anon>")


@dataclass(frozen=True, slots=True)
class Location:
    """A place in the source. `line` and `column` count from 1, and are 0 where none is known.

    `file` is as the compiler named it, less any `./`, and `function` as the source does. If the
    code was inlined, `inlined_at` is the Location of the call, which may have one of its own.
    """

    file: str
    line: int
    column: int
    function: str
    inlined_at: "Location | None"


Chain = tuple[tuple[str, int, int, str], ...]


def chain_of(location: Location | None) -> Chain:
    """The file, line, column and function of a place, and of each call it was inlined at."""
    places = []
    while location:
        places.append((location.file, location.line, location.column, location.function))
        location = location.inlined_at
    return tuple(places)


class File(NamedTuple):
    """A source file: its path with its folder, and its MD5 digest if that is known."""

    path: str
    checksum: str = ""


class Frame(NamedTuple):
    """One link of a Location's chain, with its file in full."""

    file: File
    line: int
    column: int
    function: str


class _DebugScope(NamedTuple):
    """The file and the function that a debug scope is in."""

    file_name: str
    file: File
    function: str


def tidy_path(path: str) -> str:
    """Remove each `./` from a path. A `..` stays, since the folder before it may be a link."""
    return str(PurePath(path)) if "./" in path else path


def number_in(text: str | None) -> int:
    """Parse a line or column number. It is 0, which means unknown, if missing or mangled."""
    return int(text) if text and _NUMBER.fullmatch(text) else 0


def fields_in(definition: str) -> dict[str, str]:
    """The fields of a metadata node's definition, by name. A field that is a node has no `!`."""
    return dict(_FIELD.findall(definition))


def file_of(fields: dict[str, str]) -> tuple[str, File]:
    """From a DIFile's fields, the file's name as the compiler gave it, and the `File`."""
    name, folder, digest = (
        unescaped(fields.get(key, '""')) for key in ("filename", "directory", "checksum")
    )
    md5 = digest if fields.get("checksumkind") == "CSK_MD5" else ""
    return tidy_path(name), File(str(PurePath(folder, name)), md5)


def files_in(definitions: Iterable[str]) -> list[File]:
    """The files that some metadata nodes define."""
    file_nodes = (text for text in definitions if " = !DIFile(" in text)
    return [file_of(fields_in(text))[1] for text in file_nodes]


class Locations:
    """Reads debug locations, given a module's preamble and the definition of each node."""

    def __init__(self, preamble: str, definition_of: Callable[[int], str | None]) -> None:
        self._definition_of = definition_of
        self._locations: dict[str, Location] = {}
        self._frames: dict[str, tuple[Frame, ...]] = {}
        self._scopes: dict[str, _DebugScope] = {}
        self._file = functools.cache(self._read_file)
        # A function's node is read twice in a row: for its file, and for its line.
        self._fields = functools.lru_cache(8)(self._read_fields)
        unit = _FIRST_UNIT.search(preamble)
        # rustc calls its unit after the file, then "/@/", then a hash.
        self.main_file = self._scope(unit[1]).file.path.partition("/@/")[0] if unit else ""

    def is_main(self, path: str) -> bool:
        """Whether a file is the one that was compiled, and not one that it includes."""
        return PurePath(path) == PurePath(self.main_file) or PurePath(path).name in NO_FILE_NAMES

    def _read_fields(self, node: str | None) -> dict[str, str]:
        """The fields of the metadata node with this number, by name. A missing node has none."""
        definition = self._definition_of(int(node)) if node and _NUMBER.fullmatch(node) else None
        return fields_in(definition or "")

    def _read_file(self, node: str | None) -> tuple[str, File]:
        return file_of(self._fields(node))

    def _scope(self, node: str) -> _DebugScope:
        """A scope's file, and the name of the function that it is in."""
        if node not in self._scopes:
            fields = self._fields(node)
            file = self._file(fields.get("file"))
            # Only a function has these flags. A lexical block has neither them nor a name.
            # In a mangled log, the scopes may form a ring.
            seen = {node}
            while not fields.keys() & {"name", "spFlags"} and fields.get("scope", node) not in seen:
                seen.add(fields["scope"])
                fields = self._fields(fields.get("scope"))
            self._scopes[node] = _DebugScope(*file, unescaped(fields.get("name", '""')))
        return self._scopes[node]

    def _location(self, node: str) -> Location | None:
        """The `Location` of a DILocation node. It is cached, as are those it was inlined at."""
        chain: dict[str, dict[str, str]] = {}
        while node not in self._locations and node not in chain:
            if "scope" not in (fields := self._fields(node)):
                break
            chain[node] = fields
            node = fields.get("inlinedAt", "")
        outer = self._locations.get(node)
        for link, fields in reversed(chain.items()):
            name, file, function = self._scope(fields["scope"])
            line, column = number_in(fields.get("line")), number_in(fields.get("column"))
            callers = self._frames.get(fields.get("inlinedAt", ""), ())
            self._frames[link] = (Frame(file, line, column, function), *callers)
            outer = self._locations[link] = Location(name, line, column, function, outer)
        return outer

    def of(self, instruction: str) -> Location | None:
        """The location of an instruction, given its text with its metadata."""
        attached = _ATTACHED.search(instruction) if "!" in instruction else None
        return self._location(attached[1]) if attached else None

    def frames_of(self, instruction: str) -> tuple[Frame, ...]:
        """An instruction's own place, then that of each call that it was inlined at."""
        attached = _ATTACHED.search(instruction) if "!" in instruction else None
        return self._frames[attached[1]] if attached and self._location(attached[1]) else ()

    def files_of_functions(
        self, first_lines: Mapping[str, str], definitions_of: Callable[[list[int]], dict[int, str]]
    ) -> dict[str, File]:
        """The file of each function that has a source line, given each one's first line by name.

        It agrees with `of_function`, but fetches all the nodes at once, with `definitions_of`.
        """
        nodes = {}
        for name, line in first_lines.items():
            if attached := _ATTACHED.search(line.rstrip()):
                nodes[name] = int(attached[1])
        definitions = definitions_of(list(nodes.values()))
        files = {}
        for name, node in nodes.items():
            # A function's names come before its place, and are usually its last quoted fields.
            if place := _FILE_AND_LINE.search(definitions.get(node, "").rpartition('"')[2]):
                files[name] = self._file(place[1])[1]
            elif (frame := self.of_function(first_lines[name])) and frame.line:
                files[name] = frame.file
        return files

    def of_function(self, first_line: str) -> Frame | None:
        """Where a function starts, given its first line with its metadata."""
        if not (attached := _ATTACHED.search(first_line.rstrip())):
            return None
        _, file, function = self._scope(attached[1])
        return Frame(file, number_in(self._fields(attached[1]).get("line")), 0, function)
