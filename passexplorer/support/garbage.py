"""Keeps Python's garbage collector from slowing work that makes many objects."""

import contextlib
import gc
from collections.abc import Iterator

# How many objects may be made between two looks for cycles. Python's own figure is 700 or 2,000.
_COLLECTION_THRESHOLD = 100_000


@contextlib.contextmanager
def fewer_collections() -> Iterator[None]:
    """Collect garbage less often in a block. Reading a log would otherwise take a tenth longer."""
    usual = gc.get_threshold()
    # Another thread may have raised the threshold, and will then put it back.
    is_ours_to_raise = 0 < usual[0] < _COLLECTION_THRESHOLD
    if is_ours_to_raise:
        gc.set_threshold(_COLLECTION_THRESHOLD, *usual[1:])
    try:
        yield
    finally:
        if is_ours_to_raise:
            gc.set_threshold(*usual)
