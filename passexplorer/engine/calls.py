"""The values that are sent to and from a job that runs the user's code."""

from dataclasses import dataclass
from typing import NamedTuple

# A job that finds an access outside the arrays cannot return through the user's code. It prints
# this mark, then its message, and exits.
OVERRUN_MARK = b"\n\0passexplorer: overrun\0"
# The types that can be passed, besides pointers: floats, as `struct` packs them, and integers.
FLOAT_FORMATS = {"half": "e", "float": "f", "double": "d"}
MOST_BITS = 128


class Buffer(NamedTuple):
    """The contents of an array or a string.

    Views of one array are in one `block` of memory, each at its own `offset` in bytes.
    """

    contents: bytes
    block: int
    offset: int
    item_size: int
    label: str  # as in "argument 1 (a)"


@dataclass(frozen=True)
class BufferAddress:
    """Stands for a pointer to the start of one of the call's buffers."""

    number: int


Argument = int | float | BufferAddress | None


class Return(NamedTuple):
    """The result of a call. An integer or a pointer is given as its bits, so is not negative."""

    value: int | float | None
    buffers: list[bytes]
    seconds: float
