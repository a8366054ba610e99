"""Compares what two programs print, apart from what one program prints differently each time."""

import itertools

from passexplorer.building.program_runs import quoted_line
from passexplorer.support.output_words import WORD


def _shown(line: str | None) -> str:
    return "nothing" if line is None else quoted_line(line)


class ExpectedOutput:
    """What a program prints to one stream, as far as that is the same in each of its runs."""

    def __init__(self, text: str) -> None:
        self._lines = text.splitlines(keepends=True)
        # For each line that varies, by its index: the indexes of the words that do; None for all.
        self._varying_words: dict[int, set[int] | None] = {}
        # Where the number of lines varies: how many lines at the start and at the end do not.
        self._steady_ends: tuple[int, int] | None = None

    @property
    def varying_lines(self) -> list[int]:
        """The numbers of the lines, from 1, that have differed from one run to another."""
        indexes = set(self._varying_words)
        if self._steady_ends:
            first, last = self._steady_ends
            indexes.update(range(first, max(len(self._lines) - last, first + 1)))
        return sorted(index + 1 for index in indexes)

    def learn(self, text: str) -> None:
        """Take another run's output, and from now on ignore whatever differs in it."""
        lines = text.splitlines(keepends=True)
        if len(lines) != len(self._lines):
            first = self._count_matching(range(len(self._lines)), lines)
            last = self._count_matching(
                range(len(self._lines) - 1, first - 1, -1), lines[first:][::-1]
            )
            earlier_first, earlier_last = self._steady_ends or (first, last)
            self._steady_ends = min(first, earlier_first), min(last, earlier_last)
            return
        for index, line in enumerate(lines):
            if self._matches(index, line):
                continue
            words, expected_words = WORD.findall(line), WORD.findall(self._lines[index])
            if len(words) != len(expected_words):
                self._varying_words[index] = None
                continue
            differing = {n for n, word in enumerate(words) if word != expected_words[n]}
            self._varying_words[index] = differing | (self._varying_words.get(index) or set())

    def _count_matching(self, indexes: range, lines: list[str]) -> int:
        """Return how many lines, from the first on, match the expected ones at `indexes`."""
        matches = map(self._matches, indexes, lines)
        return sum(1 for _ in itertools.takewhile(bool, matches))

    def _matches(self, index: int, line: str) -> bool:
        if line == self._lines[index]:
            return True
        if index not in self._varying_words:
            return False
        varying = self._varying_words[index]
        if varying is None:
            return True
        words, expected_words = WORD.findall(line), WORD.findall(self._lines[index])
        if len(words) != len(expected_words):
            return False
        return all(n in varying or word == expected_words[n] for n, word in enumerate(words))

    def difference(self, text: str) -> str:
        """Say how some output differs, as in "'2' in place of '1' on line 3", if it does."""
        lines = text.splitlines(keepends=True)
        pairs = [(index, index) for index in range(max(len(lines), len(self._lines)))]
        if self._steady_ends:
            first, last = self._steady_ends
            pairs = pairs[:first]
            pairs += [(len(self._lines) - n, len(lines) - n) for n in range(last, 0, -1)]
        for expected_index, index in pairs:
            line = lines[index] if 0 <= index < len(lines) else None
            expected = self._lines[expected_index] if expected_index < len(self._lines) else None
            if line is not None and expected is not None:
                if self._matches(expected_index, line):
                    continue
                if line.endswith("\n") and expected.endswith("\n"):
                    line, expected = line[:-1], expected[:-1]
            elif line is not None:
                line = line.rstrip("\n")
            elif expected is not None:
                expected = expected.rstrip("\n")
            where = f" on line {index + 1}" if index > 0 else ""
            return f"{_shown(line)} in place of {_shown(expected)}{where}"
        return ""
