"""Which line of the program's own source an instruction came from."""

import functools
import re
from pathlib import PurePath

from passexplorer.engine.history import History, Instruction

_ATTACHED = re.compile(r"(?:!dbg|debug-location) !(\d+)[^\n]*\Z")


class Locations:
    """Reads the debug locations of one run."""

    def __init__(self, history: History) -> None:
        self._nodes = history.metadata(history.latest)
        unit = re.search(r"^!llvm\.dbg\.cu = !\{!(\d+)", history.preamble(1), re.MULTILINE)
        self._own_file = self._file(unit[1]) if unit else None
        self._line = functools.cache(self._follow)

    def _field(self, node: str | None, name: str) -> str | None:
        definition = self._nodes.get(int(node)) if node else None
        found = re.search(rf'[( ]{name}: !?(\d+|"[^"]*")', definition or "")
        return found[1] if found else None

    def _file(self, scope: str | None) -> str:
        path = (self._field(self._field(scope, "file"), "filename") or "").strip('"')
        # rustc calls its unit after the file, then "/@/", then a hash. clang may have one name for
        # its standard input there, and another elsewhere.
        return "<stdin>" if path == "-" else PurePath(path.partition("/@/")[0]).name

    def _follow(self, location: str | None) -> int:
        """Code inlined from a header counts as the line that called it."""
        while location and self._file(self._field(location, "scope")) != self._own_file:
            location = self._field(location, "inlinedAt")
        return int(self._field(location, "line") or 0)

    def line_of(self, instruction: Instruction) -> int:
        """The line, from 1; or 0 if it is not known."""
        attached = _ATTACHED.search(instruction.text)
        return self._line(attached[1]) if attached else 0
