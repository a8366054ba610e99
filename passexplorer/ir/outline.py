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
    """The module as it is printed when they are not asked for, but for blank lines at its end."""
    return _USE_LIST_ORDER.sub("", printed) if "uselistorder" in printed else printed


def without_comments(text: str) -> str:
    """Some lines of IR, in which a comment's line is left empty."""
    return (
        _COMMENT.sub(lambda match: match[1] or "", text)
        if ";" in text
        else _ATOM_GROUP.sub("", text)
    )


class Outline:
    """`globals` has the text of each function, variable and alias by its spelling, in order.

    `numbered` has what each attribute group and metadata node is.
    """

    def __init__(self, printed: str) -> None:
        self.text = without_use_list_orders(printed)
        found = _GLOBAL.finditer(self.text)
        self.globals = {each[each.lastindex or 0]: each[0] for each in found}
        self.numbered: dict[str, str] = dict(_NUMBERED.findall(self.text))
        self._types = set(_TYPE.findall(self.text))
        self._digests: dict[tuple[str, int], int] = {}

    @functools.cached_property
    def definitions(self) -> dict[str, str]:
        """The spelling of each function that has a body, by its name."""
        return {name_of(own): own for own, text in self.globals.items() if text[:6] == "define"}

    def lines(self, spelling: str) -> list[str]:
        """A global's lines, without comments."""
        return without_comments(self.globals[spelling]).split("\n")

    def is_emptied(self, spelling: str) -> bool:
        """Whether a function has only `unreachable`, as a dead one has until it is deleted."""
        lines = self.lines(spelling) if spelling in self.globals else []
        return [line for line in lines[1:] if not line.endswith(":")] == ["  unreachable", "}"]

    def pieces(self, line: str) -> list[tuple[str, str]]:
        """A line cut up, each piece with the value, block, group or node that it names, or ""."""
        pieces, at = [], 0
        for match in _SYMBOL.finditer(line):
            symbol = f"%{match[1]}" if match[1] else match[2]
            if symbol and symbol not in self._types:
                pieces += [(line[at : match.start()], ""), (match[0], symbol)]
                at = match.end()
        return [*pieces, (line[at:], "")]

    def _replaced(self, line: str, replace: Callable[[str], str]) -> str:
        return "".join(replace(symbol) if symbol else text for text, symbol in self.pieces(line))

    def _digest(self, node: str, depth: int) -> int:
        if (node, depth) not in self._digests:
            text = self.numbered.get(node, "")
            # A compile unit lists all that is in the file.
            text = "" if not depth or text.startswith(_UNIT) else _ATOM_GROUP.sub("", text)
            whole = self._replaced(text, lambda inner: str(self._digest(inner, depth - 1)))
            self._digests[node, depth] = hash(whole)
        return self._digests[node, depth]

    def shape(self, spelling: str, depth: int = DEPTH) -> list[str] | None:
        """Lines that are equal for two globals that differ only in names and numbers.

        Attribute groups are spelled out, and metadata counts to a `depth`. None if it is not here.
        """
        numbers: dict[str, int] = {}

        def replace(symbol: str) -> str:
            if symbol[0] == "#":
                return self.numbered.get(symbol, symbol)
            if symbol[0] == "!":
                return f"!{self._digest(symbol, depth)}"
            return f"%{numbers.setdefault(symbol, len(numbers))}"

        if spelling not in self.globals:
            return None
        return [self._replaced(line, replace) for line in self.lines(spelling)]

    def differences(self, other: "Outline") -> list[str]:
        """The globals that only one of the two has, or that have other shapes."""
        is_renumbered = self.numbered != other.numbered
        return [
            each
            for each in self.globals | other.globals
            if is_renumbered or self.globals.get(each) != other.globals.get(each)
            if self.shape(each) != other.shape(each)
        ]

    @functools.cached_property
    def all_lines(self) -> list[str]:
        """Those of the whole module that hold more than a comment, or the name of its file."""
        lines = without_comments(self.text).split("\n")
        return [line for line in lines if line and not line.startswith("source_filename = ")]
