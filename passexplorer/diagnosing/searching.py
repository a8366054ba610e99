"""Two binary searches: for the items that are needed, and for the limit at which a build fails."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
# Between two limits that cannot be built, a longer run than this is searched for one that can.
_LONGEST_RUN_TAKEN_AS_UNBUILDABLE = 8
_MOST_UNBUILDABLE_TRIES = 12


def needed_among(items: Sequence[_Item], is_enough: Callable[[list[_Item]], bool]) -> list[_Item]:
    """Return a few items that are enough together, in their order. Early ones are preferred.

    `is_enough` must hold of all the items together, and must not hold of an empty list. It has been
    seen to hold of the result, unless that is all the items.
    """
    needed: list[_Item] = []
    candidates = list(items)
    while candidates and not (needed and is_enough(needed)):
        too_few, enough = 0, len(candidates)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if is_enough(candidates[:middle] + needed):
                enough = middle
            else:
                too_few = middle
        needed.insert(0, candidates[enough - 1])
        candidates = candidates[: enough - 1]
    return needed


def _next_limit(good: int, bad: int, unbuildable: set[int]) -> int | None:
    """Return the limit to try next, or None if all that are left are taken to be unbuildable."""
    known = sorted(limit for limit in unbuildable if good < limit < bad)
    if len(known) < _MOST_UNBUILDABLE_TRIES:
        # Such limits usually come in short runs, so one just past the middle will do.
        middle = (good + bad) // 2
        near_middle = range(middle, middle + (bad - good) // 4, _LONGEST_RUN_TAKEN_AS_UNBUILDABLE)
        for limit in near_middle:
            if all(abs(limit - other) >= _LONGEST_RUN_TAKEN_AS_UNBUILDABLE for other in known):
                return limit
    runs = list(itertools.pairwise([good, *known, bad]))
    inner_runs = []
    if len(known) < _MOST_UNBUILDABLE_TRIES:
        inner_runs = [
            (low, high)
            for low, high in runs[1:-1]
            if high - low > _LONGEST_RUN_TAKEN_AS_UNBUILDABLE
        ]
    low, high = max([runs[-1], runs[0], *inner_runs], key=lambda run: run[1] - run[0])
    return (low + high) // 2 if high - low > 1 else None


def boundary_between(good: int, bad: int, passes: Callable[[int], bool | None]) -> tuple[int, int]:
    """Return a limit that passes and the next that fails, given one of each.

    `passes` gives None for a limit with which nothing can be built. Only such limits lie between
    the two that are returned.
    """
    unbuildable: set[int] = set()
    while (limit := _next_limit(good, bad, unbuildable)) is not None:
        has_passed = passes(limit)
        if has_passed is None:
            unbuildable.add(limit)
        elif has_passed:
            good = limit
        else:
            bad = limit
    return good, bad
