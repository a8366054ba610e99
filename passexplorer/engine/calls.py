"""What crosses to and from a job that runs the user's code."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class ArrayNumber:
    """Stands for one of the arrays, so that one given twice is one array in the call too."""

    number: int


Argument = int | float | ArrayNumber | None


class Return(NamedTuple):
    """What a call came to."""

    value: int | float | None
    arrays: list[bytes]
    seconds: float
    # Its width, if it is a small integer, and the IR does not say whether it is signed.
    unsure_bits: int = 0
