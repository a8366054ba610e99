"""A printed module as its globals, in a form that does not depend on names or numbers."""

import functools
import re
from collections.abc import Callable

from passexplorer.ir.names import NAME, STRING, name_of

# How many metadata nodes deep two texts are compared.
DEPTH = 3

_GLOBAL = re.compile(
    rf"^define [^@\n]*(@{NAME}).*\n(?:.*\n)*?\}}$|^declare [^@\n]*(@{NAME}).*|^(@{NAME}) = .*",
    re.MULTILINE,
)
_NUMBERED = re.compile(r"^(?:attributes )?([#!]\d+) = (.*)", re.MULTILINE)
_TYPE = re.compile(rf"^(%{NAME}) = type ", re.MULTILINE)
_COMMENT = re.compile(rf"({STRING})| *;.*")
_USE_LIST_ORDER = re.compile(r"\n*^(?:; uselistorder.*| *uselistorder(?:_bb)? .*)", re.MULTILINE)
_SYMBOL = re.compile(
    rf"^({NAME})(?=:$)|blockaddress\([^)]*\)|[@$]{NAME}|(%{NAME}|[#!]\d+\b)|{STRING}"
)
_UNIT = "distinct !DICompileUnit("
# These come from a counter that a printed module does not keep.
_ATOM_GROUP = re.compile(r"(?<=atomGroup: )\d+")


def without_use_list_orders(printed: str) -> str:
    """Removes the `uselistorder` directives from a printed module.

    The result is what LLVM prints without them, but for blank lines at its end.
    """
    return _USE_LIST_ORDER.sub("", printed) if "uselistorder" in printed else printed


def without_comments(text: str) -> str:
    """Removes the comments from IR, leaving a comment's line empty."""
    if ";" not in text:
        return text
    return _COMMENT.sub(lambda match: match[1] or "", text)


class ModuleOutline:
    """A printed module, indexed so that its globals can be compared with another's.

    `globals` has the text of each function, variable and alias by its spelling, in order.
    `numbered` has the text of each attribute group and metadata node.
    """

    def __init__(self, printed: str) -> None:
        self.text = without_use_list_orders(printed)
        matches = _GLOBAL.finditer(self.text)
        self.globals = {match[match.lastindex or 0]: match[0] for match in matches}
        self.numbered: dict[str, str] = dict(_NUMBERED.findall(self.text))
        self._types = set(_TYPE.findall(self.text))
        self._digests: dict[tuple[str, int], int] = {}

    @functools.cached_property
    def definitions(self) -> dict[str, str]:
        """The spelling of each function that has a body, by its name."""
        return {
            name_of(spelling): spelling
            for spelling, text in self.globals.items()
            if text.startswith("define")
        }

    def lines(self, spelling: str) -> list[str]:
        """Returns the lines of one global, without comments."""
        return without_comments(self.globals[spelling]).split("\n")

    def is_emptied(self, spelling: str) -> bool:
        """Returns whether a function's body is only `unreachable`, as a dead one's may be."""
        lines = self.lines(spelling) if spelling in self.globals else []
        return [line for line in lines[1:] if not line.endswith(":")] == ["  unreachable", "}"]

    def pieces(self, line: str) -> list[tuple[str, str]]:
        """Cuts a line into (text, symbol) pairs.

        The symbol is the value, block, attribute group or node that the text names, or "".
        """
        pieces = []
        position = 0
        for match in _SYMBOL.finditer(line):
            symbol = f"%{match[1]}" if match[1] else match[2]
            if symbol and symbol not in self._types:
                pieces += [(line[position : match.start()], ""), (match[0], symbol)]
                position = match.end()
        return [*pieces, (line[position:], "")]

    def _replaced(self, line: str, replace: Callable[[str], str]) -> str:
        """Returns a line with each symbol replaced by `replace(symbol)`."""
        return "".join(replace(symbol) if symbol else text for text, symbol in self.pieces(line))

    def _digest(self, node: str, depth: int) -> int:
        """Returns a hash of a metadata node's contents, following references to `depth`."""
        if (node, depth) not in self._digests:
            text = self.numbered.get(node, "")
            # A compile unit lists all that is in the file.
            text = "" if not depth or text.startswith(_UNIT) else _ATOM_GROUP.sub("", text)
            whole = self._replaced(text, lambda inner: str(self._digest(inner, depth - 1)))
            self._digests[node, depth] = hash(whole)
        return self._digests[node, depth]

    def shape(self, spelling: str, depth: int = DEPTH) -> list[str] | None:
        """Returns a global's lines in a form that ignores local names and all numbering.

        Attribute groups are spelled out, and metadata counts to a `depth`. It returns None if the
        module has no such global.
        """
        numbers: dict[str, int] = {}

        def replace(symbol: str) -> str:
            """An attribute group's text, a node's digest, or a local's canonical number."""
            if symbol[0] == "#":
                return self.numbered.get(symbol, symbol)
            if symbol[0] == "!":
                return f"!{self._digest(symbol, depth)}"
            return f"%{numbers.setdefault(symbol, len(numbers))}"

        if spelling not in self.globals:
            return None
        return [self._replaced(line, replace) for line in self.lines(spelling)]

    def differences(self, other: "ModuleOutline") -> list[str]:
        """Returns the globals that only one of the modules has, or whose shapes differ."""
        is_renumbered = self.numbered != other.numbered
        return [
            spelling
            for spelling in self.globals | other.globals
            if is_renumbered or self.globals.get(spelling) != other.globals.get(spelling)
            if self.shape(spelling) != other.shape(spelling)
        ]

    @functools.cached_property
    def all_lines(self) -> list[str]:
        """The module's lines, without comments, blank lines and its `source_filename`."""
        lines = without_comments(self.text).split("\n")
        return [line for line in lines if line and not line.startswith("source_filename = ")]
