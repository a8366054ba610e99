"""The Verdict: whether a change to a function is right, and the evidence if it is not."""

from dataclasses import dataclass, field

import pandas as pd

from passexplorer.probes.validation import display
from passexplorer.probes.validation.pair_text import pair_text
from passexplorer.probes.validation.sides import FaultyRewrite, VerdictSide, aligned_lines
from passexplorer.support.frames import frame
from passexplorer.validation.problem import Result

_VALUE_COLUMNS = {
    "instruction_before": str,
    "before": str,
    "instruction_after": str,
    "after": str,
    "first_difference": bool,
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict:
    """Whether the code after a change does only what the code before it may do.

    `result` is "proved", "bounded", "wrong" or "unknown", and `reason` says what differs, what the
    bound is, or what stood in the way. A verdict is plain data, and can be pickled.
    """

    result: Result
    reason: str
    # The function that the result is about, or None if it is about no one function.
    function: str | None = None
    # How long the search took, for all the functions together.
    seconds: float = 0.0
    # If it is "bounded": how many iterations of each loop were covered.
    bound: int | None = None
    # If it is "wrong": each argument, and what memory held and calls returned.
    inputs: dict[str, object] = field(default_factory=dict)
    memory: dict[str, object] = field(default_factory=dict)
    # The function's lines on each side. If it is "wrong", they have their values and the path.
    before: VerdictSide | None = None
    after: VerdictSide | None = None
    # If it is "wrong", and the step can be taken apart: the single rewrite that is at fault.
    rewrite: FaultyRewrite | None = None
    # If several things changed: the verdict on each. This one is a copy of the worst.
    parts: tuple["Verdict", ...] = ()

    @property
    def values(self) -> pd.DataFrame:
        """A row for each instruction that ran on the counterexample, with the sides lined up.

        The columns are `instruction_before` and its value `before`, `instruction_after` and its
        value `after`, and `first_difference`. In a loop, the values are those of the iteration in
        which the sides first differ. The table is empty unless the result is "wrong".
        """
        rows = []
        for pair in aligned_lines(self.before, self.after):
            ran = [line for line in pair if line and line.value is not None]
            if not ran:
                continue
            cells: list[object] = []
            for line in pair:
                cells += [line.text.strip(), line.value] if line else [None, None]
            rows.append([*cells, any(line.is_first_difference for line in ran)])
        return frame(rows, _VALUE_COLUMNS)

    @property
    def pair(self) -> str | None:
        """One module with the function before as @src and after as @tgt, as alive-tv takes them.

        It is None if the verdict is about no one function.
        """
        if not (self.before and self.after):
            return None
        return pair_text(self.before.text, self.after.text)

    def __repr__(self) -> str:
        subject = f" on {self.function}" if self.function else ""
        blame = f" {self.rewrite.sentence}" if self.rewrite else ""
        return f"<Verdict{subject}: {self.result}. {self.reason}{blame}>"

    def _repr_html_(self) -> str:
        """The result and its reason, and for a counterexample the values and the paths."""
        parts = [display.summary_html(self.result, self.function, self.reason, self.rewrite)]
        if self.result == "wrong" and self.before and self.after:
            parts.append(display.inputs_html(self.inputs | self.memory))
            parts.append(display.sides_html(self.before, self.after))
        rows = [(part.function, part.result, part.reason) for part in self.parts]
        return display.output_html(parts, rows)
