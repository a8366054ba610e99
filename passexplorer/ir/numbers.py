"""The numbers that stand for unnamed values, globals and metadata nodes."""

import re
from collections.abc import Callable

from passexplorer.ir.names import STRING

_ANY = re.compile(rf"{STRING}|(?<=[%@!])\d+|^\d+(?=:)")


def split_numbers(text: str) -> tuple[str, list[tuple[str, int]]]:
    """The text with its numbers taken out, and each of those with its sigil: %, @ or !."""
    found = []

    def take(match: re.Match[str]) -> str:
        if match[0].startswith('"'):
            return match[0]
        found.append((text[match.start() - 1] if match.start() else "%", int(match[0])))
        return ""

    return _ANY.sub(take, text), found


class Series:
    """One series of numbers, as it shows in lines of text."""

    def __init__(self, use: str, definition: str) -> None:
        self._use = re.compile(rf"{STRING}|({use})")
        self._definition = re.compile(definition)

    def used_in(self, line: str) -> list[str]:
        """The numbers in a line, in order."""
        return [number for number in self._use.findall(line) if number]

    def is_in(self, text: str) -> bool:
        """Whether some text has any."""
        return any(match[1] for match in self._use.finditer(text))

    def defined_in(self, line: str) -> list[str]:
        """Those that it defines. They are the first of those that it has."""
        match = self._definition.match(line)
        return self.used_in(match[0]) if match else []

    def rewritten(self, line: str, swap: Callable[[str], str]) -> str:
        """The line with something else for each number."""
        return self._use.sub(lambda match: swap(match[1]) if match[1] else match[0], line)

    def masked(self, line: str) -> str:
        """The line without the numbers."""
        return self.rewritten(line, lambda _: "")


NODES = Series(r"(?<=!)\d+\b", r"!\d+ =")
VALUES = Series(r"(?<=%)\d+\b|^\d+(?=:)", r"  %\d+ =|\d+:|define .*")
# Those of the log of a step that was watched. See native/inside/EditWatcher.h.
FRESH = Series(r"(?<=[%@])\d{10}\b|^\d{10}(?=:)", "")
