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


class PresenceChange(NamedTuple):
    """A step after which the text is in the IR and was not before, or the other way round."""

    is_present: bool
    # One of the lines that came or went. Its step is None for the input.
    line: Appearance


def presence_changes(lines: list[Appearance]) -> list[PresenceChange]:
    """The steps at which the first of these lines comes or the last goes, in order."""
    changes = []
    count = 0
    for _, group in itertools.groupby(lines, lambda line: line.step):
        lines_of_step = list(group)
        was_present = count > 0
        count += sum(1 if line.event == "appeared" else -1 for line in lines_of_step)
        is_present = count > 0
        if is_present != was_present:
            changes.append(PresenceChange(is_present, lines_of_step[-1]))
    return changes


class SoughtText(NamedTuple):
    """Some text that the IR should have, or lack: in one function, or anywhere."""

    text: str
    # True for "has", and False for "lacks".
    wants_present: bool
    function: str | None

    def __str__(self) -> str:
        in_function = f" in {in_words(self.function)}" if self.function else ""
        return f"“{self.text}”{in_function}"

    def lines_in(self, run: RecordedRun) -> list[Appearance]:
        """Each line that gains or loses the text. Raises `InputError` if the text is blank."""
        if not self.text.strip():
            raise InputError("Type some text to look for in the IR.")
        return events.lines_with(run, self.text, self.function)

    def uses_among(self, lines: list[Appearance]) -> list[Appearance]:
        """The lines that use the text in a function's body.

        A callee's declaration or definition outlasts the last call, so it says nothing about which
        pass removed that.
        """
        return [line for line in lines if self._is_use(line)]

    def _is_use(self, line: Appearance) -> bool:
        """Whether a line is in a body, and has the text other than in an inliner's block name."""
        if line.function is None or line.text.startswith("define "):
            return False
        may_be_in_block_name = self.text in line.text and ".exit" not in self.text
        return not may_be_in_block_name or self.text in _BLOCK_AFTER_CALL.sub("", line.text)
