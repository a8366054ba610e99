"""Finds what two sequences have in common."""

from collections.abc import Hashable, Sequence

from passexplorer import _matching
from passexplorer.tasks.progress import tick


def common(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions of the lines that stay, in order. See native/matching/Subsequence.h."""
    tick()
    keys: dict[Hashable, int] = {}
    was, now = ([keys.setdefault(line, len(keys)) for line in side] for side in (a, b))
    return _matching.common(was, now, tick)
