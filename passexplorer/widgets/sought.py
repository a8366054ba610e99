"""The text that the Ask panel looks for, and the steps at which it comes and goes."""

import itertools
import re
from typing import NamedTuple

from passexplorer.analysis.search import Appearance
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer import events

# The inliner names the block after a call for the callee, and that name outlasts the call.
_BLOCK_AFTER_CALL = re.compile(r"[-\w.$]+\.exit\d*")


class Crossing(NamedTuple):
    """A step after which the text is there and was not before, or the other way round."""

    is_there: bool
    # One of the lines that came or went. Its step is None for the input.
    line: Appearance


def crossings_of(lines: list[Appearance]) -> list[Crossing]:
    """The steps at which the first of these lines comes or the last goes, in order."""
    crossings, count = [], 0
    for _, group in itertools.groupby(lines, lambda line: line.step):
        of_step, was_there = list(group), count > 0
        count += sum(1 if line.event == "appeared" else -1 for line in of_step)
        if (count > 0) != was_there:
            crossings.append(Crossing(not was_there, of_step[-1]))
    return crossings


class Sought(NamedTuple):
    """Some text that the IR has, or lacks: in one function, or anywhere."""

    words: str
    is_there: bool
    function: str | None

    def __str__(self) -> str:
        place = f" in {in_words(self.function)}" if self.function else ""
        return f"“{self.words}”{place}"

    def lines(self, run: RecordedRun) -> list[Appearance]:
        """Each line that gains or loses the text. Raises `InputError` if there is no text."""
        if not self.words.strip():
            raise InputError("Type some text to look for in the IR.")
        return events.lines_with(run, self.words, self.function)

    def uses(self, lines: list[Appearance]) -> list[Appearance]:
        """Those of the lines that are in a function's body.

        A callee's declaration or definition outlasts the last call, so it says nothing about which
        pass removed that.
        """
        return [line for line in lines if self._is_use(line)]

    def _is_use(self, line: Appearance) -> bool:
        if line.function is None or line.text.startswith("define "):
            return False
        is_leftover_name = self.words in line.text and ".exit" not in self.words
        return not is_leftover_name or self.words in _BLOCK_AFTER_CALL.sub("", line.text)
