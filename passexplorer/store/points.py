"""Places in a run at which a job can stop."""

from typing import NamedTuple


class Point(NamedTuple):
    """The start or the end of a step.

    For the start, `step` is the step's ordinal: how many steps began before it. For the end, it
    is the step's number: how many ended before it. The two differ where steps are nested.
    """

    step: int
    is_after: bool


START = Point(0, is_after=False)
