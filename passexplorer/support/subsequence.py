"""Finds what two sequences have in common."""

from collections.abc import Hashable, Sequence

from passexplorer import _matching
from passexplorer.tasks.progress import tick


def common(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Returns the (index in a, index in b) of each item of a common subsequence, in order.

    These are the lines that a diff shows as unchanged. native/matching/Subsequence.h finds them.
    """
    tick()
    keys: dict[Hashable, int] = {}
    keys_of_a, keys_of_b = ([keys.setdefault(line, len(keys)) for line in side] for side in (a, b))
    return _matching.common(keys_of_a, keys_of_b, tick)
