"""One thing that LLVM did not do, and what a trial's remarks say of such things."""

from typing import Literal, NamedTuple

from passexplorer.analysis.symbols import in_words

MissKind = Literal["loop", "load", "call", "check"]
_DESCRIPTIONS = {
    "loop": "loop not vectorised",
    "load": "load not hoisted",
    "call": "call of {} not inlined",
    "check": "bounds check kept",
}


class Miss(NamedTuple):
    """One thing that LLVM did not do. It has no column, since an edit may move that."""

    kind: MissKind
    function: str
    file: str
    line: int
    callee: str = ""

    @property
    def words(self) -> str:
        """What was missed, as in "loop not vectorised"."""
        return _DESCRIPTIONS[self.kind].format(in_words(self.callee))


def in_any_function(miss: Miss) -> Miss:
    """Return a call's miss without its function, and any other miss as it is.

    A call may be inlined into the function that it is written in, before that one is inlined here.
    """
    return miss._replace(function="") if miss.kind == "call" and miss.line else miss


class TrialSummary(NamedTuple):
    """What a run with changes did otherwise than the baseline, as far as its remarks tell."""

    removed_functions: frozenset[str]
    # What the remarks report as done more often than in the baseline.
    done: frozenset[Miss]
    # The loads that were still not hoisted, with their columns.
    refused_loads: dict[Miss, frozenset[int]]
    # Whether it went through a link, which removes a function once it is inlined everywhere.
    follows_link: bool = False

    def has_done(self, miss: Miss) -> bool | None:
        """Tell whether the run did what was missed; None if only its code can tell."""
        if miss.function in self.removed_functions:
            return self.follows_link and miss in self.done
        if miss.kind == "load":
            return None if miss in self.refused_loads else True
        if miss in self.done:
            return True
        if miss.kind == "check" or in_any_function(miss) in self.done:
            return None
        return False
