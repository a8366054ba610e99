"""The numbers that stand for unnamed values, globals and metadata nodes."""

import re
from collections.abc import Callable

from passexplorer.ir.names import STRING

_ANY = re.compile(rf"{STRING}|(?<=[%@!])\d+|^\d+(?=:)")


def split_numbers(text: str) -> tuple[str, list[tuple[str, int]]]:
    """Returns the text without its numbers, and each number with its sigil: %, @ or !."""
    numbers = []

    def take(match: re.Match[str]) -> str:
        """Move a matched number from the text to `numbers`, with its sigil. Strings stay."""
        if match[0].startswith('"'):
            return match[0]
        numbers.append((text[match.start() - 1] if match.start() else "%", int(match[0])))
        return ""

    return _ANY.sub(take, text), numbers


class Series:
    """Finds and rewrites one series of numbers, such as those of metadata nodes, in lines.

    `use` is a pattern for such a number, and `definition` for the start of a line that defines
    some.
    """

    def __init__(self, use: str, definition: str) -> None:
        self._use = re.compile(rf"{STRING}|({use})")
        self._definition = re.compile(definition)

    def used_in(self, line: str) -> list[str]:
        """Returns the numbers of this series in a line, in order."""
        return [number for number in self._use.findall(line) if number]

    def is_in(self, text: str) -> bool:
        """Returns whether the text has any number of this series."""
        return any(match[1] for match in self._use.finditer(text))

    def defined_in(self, line: str) -> list[str]:
        """Returns the numbers that a line defines, which come first among those that it uses."""
        match = self._definition.match(line)
        return self.used_in(match[0]) if match else []

    def rewritten(self, line: str, swap: Callable[[str], str]) -> str:
        """Returns the line with each number replaced by `swap(number)`."""
        return self._use.sub(lambda match: swap(match[1]) if match[1] else match[0], line)

    def masked(self, line: str) -> str:
        """Returns the line with the numbers of this series removed."""
        return self.rewritten(line, lambda _: "")


NODES = Series(r"(?<=!)\d+\b", r"!\d+ =")
VALUES = Series(r"(?<=%)\d+\b|^\d+(?=:)", r"  %\d+ =|\d+:|define .*")
# The numbers of new values in the log of a step that was watched.
# See native/inside/EditWatcher.h.
FRESH = Series(r"(?<=[%@])\d{10}\b|^\d{10}(?=:)", "")
