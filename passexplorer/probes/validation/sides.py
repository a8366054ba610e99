"""The two sides of a verdict: a function's lines, with what a counterexample did on them."""

import dataclasses
import itertools
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.ir.names import defined_by
from passexplorer.support.subsequence import common
from passexplorer.validation.problem import ExampleRun, FunctionText, Position


class VerdictLine(NamedTuple):
    """A function's first line, a label or an instruction, as a diff shows it."""

    text: str
    # The identity of the instruction or, for a label, of the block. The first line has 0.
    key: int = 0
    # Where an instruction is. Other lines have None.
    position: Position | None = None
    # What the instruction gave on the counterexample. It is "" if it ran and has no value.
    value: str | None = None
    is_first_difference: bool = False


class VerdictBlock(NamedTuple):
    """A block's name and identity, and the index and label of each of its successors."""

    name: str
    key: int
    successors: tuple[tuple[int, str], ...]


class FaultyRewrite(NamedTuple):
    """The part of a step that is wrong, and the code that made it."""

    # The first wrong rewrite is `step.inside()[number]`. If none was singled out, this is None, and
    # the rest is of the edit to the instruction at which the two sides first differ.
    number: int | None
    # The C++ function that made it, or the Python function and its line.
    by: str
    # The calls that led there, from the inside out.
    stack: tuple[str, ...]

    @property
    def sentence(self) -> str:
        """The sentence that names the code at fault."""
        if self.number is None:
            return f"The instruction that first differs was edited by {self.by}."
        return f"The fault is in rewrite {self.number} of the step, by {self.by}."


@dataclass(frozen=True)
class VerdictSide:
    """A function before or after a change."""

    text: FunctionText
    lines: tuple[VerdictLine, ...]
    blocks: tuple[VerdictBlock, ...]
    # The blocks that a counterexample entered, in order.
    path: tuple[VerdictBlock, ...] = ()
    # How it ended, as in "returns 3".
    ending: str = ""

    def with_execution(self, execution: ExampleRun) -> "VerdictSide":
        """This side with the values and the path of a counterexample."""
        lines = list(self.lines)
        for index, line in enumerate(lines):
            if line.position in execution.values:
                lines[index] = line._replace(
                    value=execution.values[line.position],
                    is_first_difference=line.position == execution.first_difference,
                )
        path = tuple(self.blocks[index] for index in execution.path)
        return dataclasses.replace(self, lines=tuple(lines), path=path, ending=execution.ending)


def _subject_of(line: VerdictLine) -> Hashable:
    """What two versions of a line have in common: the name that it defines, or its first word."""
    return defined_by(line.text) or line.text.split()[0]


def aligned_lines(
    before: VerdictSide | None, after: VerdictSide | None
) -> list[tuple[VerdictLine | None, VerdictLine | None]]:
    """The lines of both sides in rows, with the two versions of a line in one row."""
    if not (before and after):
        return []
    old, new = before.lines, after.lines
    anchors = common([*map(_subject_of, old)], [*map(_subject_of, new)])
    rows: list[tuple[VerdictLine | None, VerdictLine | None]] = []
    next_old = next_new = 0
    for at_old, at_new in [*anchors, (len(old), len(new))]:
        rows += itertools.zip_longest(old[next_old:at_old], new[next_new:at_new])
        rows += zip(old[at_old : at_old + 1], new[at_new : at_new + 1], strict=True)
        next_old, next_new = at_old + 1, at_new + 1
    return rows
