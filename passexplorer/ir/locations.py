"""Where in the source an instruction came from."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.ir.names import STRING, unescaped

_ATTACHED = re.compile(r"(?:!dbg|debug-location) !(\d+)[^\n]*\Z")
_FIELD = re.compile(rf"(\w+): !?({STRING}|[^,()]*)")
_FIRST_UNIT = re.compile(r"^!llvm\.dbg\.cu = !\{!(\d+)", re.MULTILINE)


class Location(NamedTuple):
    """A place in the source. `line` and `column` count from 1, and are 0 where none is known.

    `file` is as the compiler named it, and `function` as the source does. If the code was inlined,
    `inlined_at` is the Location of the call, which may have an `inlined_at` of its own.
    """

    file: str
    line: int
    column: int
    function: str
    inlined_at: "Location | None"


def _base_name(file: str) -> str:
    # rustc calls its unit after the file, then "/@/", then a hash. clang may have one name for its
    # standard input there, and another elsewhere.
    return "<stdin>" if file == "-" else PurePath(file.partition("/@/")[0]).name


class Locations:
    """Reads debug locations, given a module's preamble and the definition of each node."""

    def __init__(self, preamble: str, definition_of: Callable[[int], str | None]) -> None:
        self._definition_of = definition_of
        self._locations: dict[str, Location] = {}
        self._scopes: dict[str, tuple[str, str]] = {}
        self._own_lines: dict[Location, int] = {}
        unit = _FIRST_UNIT.search(preamble)
        self._own_file = _base_name(self._scope(unit[1])[0]) if unit else None

    def _fields(self, node: str | None) -> dict[str, str]:
        definition = self._definition_of(int(node)) if node and node.isdigit() else None
        return dict(_FIELD.findall(definition or ""))

    def _scope(self, node: str) -> tuple[str, str]:
        """A scope's file, and the name of the function that it is in."""
        if node not in self._scopes:
            fields = self._fields(node)
            file = unescaped(self._fields(fields.get("file")).get("filename", '""'))
            # Only a function has these flags. A lexical block has neither them nor a name.
            while fields and not fields.keys() & {"name", "spFlags"}:
                fields = self._fields(fields.get("scope"))
            self._scopes[node] = file, unescaped(fields.get("name", '""'))
        return self._scopes[node]

    def _location(self, node: str) -> Location | None:
        chain = []
        while node and node not in self._locations and (fields := self._fields(node)):
            chain.append((node, fields))
            node = fields.get("inlinedAt", "")
        outer = self._locations.get(node)
        for own, fields in reversed(chain):
            file, function = self._scope(fields["scope"])
            line, column = int(fields["line"]), int(fields.get("column", 0))
            outer = self._locations[own] = Location(file, line, column, function, outer)
        return outer

    def of(self, instruction: str) -> Location | None:
        """The location of an instruction, given its text with its metadata."""
        attached = _ATTACHED.search(instruction) if "!" in instruction else None
        return self._location(attached[1]) if attached else None

    def own_line(self, instruction: str) -> int:
        """Its line in the program's own file, or 0. Code inlined from a header has its call's."""
        if (location := self.of(instruction)) is None:
            return 0
        if location not in self._own_lines:
            outer: Location | None = location
            while outer and _base_name(outer.file) != self._own_file:
                outer = outer.inlined_at
            self._own_lines[location] = outer.line if outer else 0
        return self._own_lines[location]
