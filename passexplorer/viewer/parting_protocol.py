"""The shapes of the answers to the view "Where they part"."""

from typing import Literal, NamedTuple, TypedDict

# The run that has the other function: the one that the shown run is compared with, or itself.
OtherRun = Literal["earlier", "same"]


class PartingPoint(NamedTuple):
    """A point at which one of two compared functions has just changed."""

    # The shown run's step there or, if only the other side has one, its last before; else None.
    step: int | None
    # Whether the step is one of the shown function's own.
    is_own_step: bool
    name: str  # of the pass
    verdict: str  # one of `verdicts.VERDICTS`


class DifferenceRow(NamedTuple):
    """A row of `Comparison.differences`, with the first line of each side."""

    point: int
    kind: str
    fate: str
    ended_by: str | None
    size: int
    other_line: str
    shown_line: str


class PartingReport(TypedDict):
    """Where the shown function parts from another."""

    headline: str
    details: list[str]
    names: tuple[str, str]  # of the other side, and of the shown one
    points: list[PartingPoint]
    firstPoint: int  # that of the first lasting difference, or else the last point
    differences: list[DifferenceRow]


class PartingRemark(NamedTuple):
    """A remark of a step at which two functions part."""

    point: int
    side: str
    kind: str
    message: str
