"""Finds what two sequences have in common."""

from collections.abc import Hashable, Sequence

from passexplorer import _matching
from passexplorer.tasks.progress import tick


def common(first: Sequence[Hashable], second: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Returns the index in each sequence of each item of a common subsequence, in order.

    These are the lines that a diff shows as unchanged. native/matching/Subsequence.h finds them.
    """
    tick()
    keys: dict[Hashable, int] = {}
    first_keys, second_keys = (
        [keys.setdefault(line, len(keys)) for line in side] for side in (first, second)
    )
    return _matching.common(first_keys, second_keys, tick)
