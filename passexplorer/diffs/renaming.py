"""Gives an earlier run's code the local names that a later run has for the same things.

LLVM numbers unnamed values and labels in order, and tells namesakes apart by a counter, as in
`%add7`. So one more instruction can change a number in every line after it.
"""

import re
from collections.abc import Callable, Collection, Sequence

from passexplorer.ir.names import STRING
from passexplorer.support.subsequence import common

# In each of these patterns, the first group is a local name. A string is passed over.
IR_NAMES = re.compile(rf"{STRING}|((?<=%)[-\w.$]+|^[-\w.$]+(?=:))")
VIRTUAL_REGISTERS = re.compile(rf"{STRING}|((?<=%)\d+\b)")
ASSEMBLY_LABELS = re.compile(rf"{STRING}|((?<![\w.$])(?:\.L|L|\$L__|\$)(?:BB\d+_|tmp)\d+\b)")
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
# Marks a name that only the earlier run has, if the later run uses it for something else.
_OLD = ".old"


class LocalNames:
    """Finds and replaces the local names in lines of code. Those in `kept` are left alone."""

    def __init__(self, pattern: re.Pattern[str], kept: Collection[str] = ()) -> None:
        self._pattern = pattern
        self._kept = kept

    def _names_of_line(self, line: str) -> list[str]:
        return [name for name in self._pattern.findall(line) if name and name not in self._kept]

    def names_in(self, lines: Sequence[str]) -> list[str]:
        """Return each local name that some lines have, in the order of their first appearance."""
        return list(dict.fromkeys(name for line in lines for name in self._names_of_line(line)))

    def _rewrite(self, line: str, new_name: Callable[[str], str]) -> str:
        """Return a line in which each local name is replaced by `new_name(name)`."""

        def replace(match: re.Match[str]) -> str:
            is_local = match[1] and match[1] not in self._kept
            return new_name(match[1]) if is_local else match[0]

        return self._pattern.sub(replace, line)

    def _without_numbers(self, lines: Sequence[str]) -> list[str]:
        return [self._rewrite(line, lambda name: name.translate(_WITHOUT_DIGITS)) for line in lines]

    def renaming(self, old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
        """Map each name of `old` to its counterpart in `new`. It is empty if that does not help.

        No two names get the same one, so renaming never hides a difference in what the code does.
        """
        definitions: list[tuple[str, str]] = []
        uses: list[tuple[str, str]] = []
        for i, j in common(self._without_numbers(old), self._without_numbers(new)):
            pairs = list(
                zip(self._names_of_line(old[i]), self._names_of_line(new[j]), strict=False)
            )
            is_definition = " = " in old[i] or not old[i][:1].isspace()
            if is_definition:
                definitions += pairs[:1]
            uses += pairs
        renaming: dict[str, str] = {}
        taken: set[str] = set()
        for old_name, new_name in [*definitions, *uses]:
            if old_name not in renaming and new_name not in taken:
                renaming[old_name] = new_name
                taken.add(new_name)
        for old_name in self.names_in(old):
            if old_name not in renaming:
                free_name = old_name
                while free_name in taken:
                    free_name += _OLD
                renaming[old_name] = free_name
                taken.add(free_name)
        helps = len(common(self.rename(old, renaming), new)) > len(common(old, new))
        return renaming if helps else {}

    def rename(self, lines: Sequence[str], renaming: dict[str, str]) -> list[str]:
        """Return the lines with the names that `renaming` gives."""
        return [self._rewrite(line, lambda name: renaming.get(name, name)) for line in lines]
