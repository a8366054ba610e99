"""Lines up two sequences of passes, which may have passes added, dropped or moved."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from passexplorer.store.rows import Rows
from passexplorer.support.subsequence import common

# A step of each run, or of one alone.
Pair = tuple[int | None, int | None]
# The largest product of two lengths for which the best alignment is worked out in full.
_MOST_CELLS = 4_000_000
# In longer sequences, a quick diff is trusted wherever it finds this many pairs in a row.
_SURE_RUN = 24
# What a pair is worth. If both of its steps changed the code, it outweighs two other pairs.
_PAIR_SCORE = 2
_CHANGES_SCORE = 3


def _best_matches(
    old: Rows, new: Rows, old_changed: Rows, new_changed: Rows
) -> list[tuple[int, int]]:
    """Return the pairs of equal numbers, in order, that are worth most together."""
    # Of equally good alignments, going from the ends gives the one that pairs earlier steps.
    old, new, old_changed, new_changed = old[::-1], new[::-1], old_changed[::-1], new_changed[::-1]
    scores = np.zeros((len(old) + 1, len(new) + 1), np.int32)
    gains: dict[tuple[int, bool], Rows] = {}
    keys = list(zip(old.tolist(), old_changed.tolist(), strict=True))
    for row, key in enumerate(keys):
        if key not in gains:
            gains[key] = (new == key[0]) * (_PAIR_SCORE + _CHANGES_SCORE * (new_changed & key[1]))
        best = np.maximum(scores[row, 1:], scores[row, :-1] + gains[key])
        np.maximum.accumulate(best, out=scores[row + 1, 1:])
    matches = []
    i, j = len(old), len(new)
    while i and j:
        gain = gains[keys[i - 1]][j - 1]
        if gain and scores[i, j] == scores[i - 1, j - 1] + gain:
            matches.append((len(old) - i, len(new) - j))
            i, j = i - 1, j - 1
        elif scores[i, j] == scores[i - 1, j]:
            i -= 1
        else:
            j -= 1
    return matches


def _sure_matches(matches: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Yield the matches that have a long unbroken run of others on both sides."""
    reach = _SURE_RUN // 2
    for before, match, after in zip(matches, matches[reach:], matches[2 * reach :], strict=False):
        if after[0] - before[0] == after[1] - before[1] == 2 * reach:
            yield match


def _matches(old: Rows, new: Rows, old_changed: Rows, new_changed: Rows) -> list[tuple[int, int]]:
    """Return the positions of the steps that are each other's counterparts, in order."""
    if np.array_equal(old, new):
        return [(position, position) for position in range(len(old))]
    if len(old) * len(new) <= _MOST_CELLS:
        return _best_matches(old, new, old_changed, new_changed)
    quick = common(old.tolist(), new.tolist())
    matches: list[tuple[int, int]] = []
    i = j = 0
    for x, y in [*_sure_matches(quick), (len(old), len(new))]:
        if (x - i) * (y - j) > _MOST_CELLS:
            matches += (match for match in quick if i <= match[0] < x)
        elif x > i and y > j:
            inner = _matches(old[i:x], new[j:y], old_changed[i:x], new_changed[j:y])
            matches += ((i + row, j + column) for row, column in inner)
        matches.append((x, y))
        i, j = x + 1, y + 1
    return matches[:-1]


def pairs_in_order(
    old: Sequence[Hashable], new: Sequence[Hashable], old_changed: Rows, new_changed: Rows
) -> list[Pair]:
    """Pair two runs' steps as a diff would. A step with no partner is paired with None.

    `old` and `new` say what each step is, and the two arrays whether it changed the code.
    """
    numbers: dict[Hashable, int] = {}
    old_numbers, new_numbers = (
        np.array([numbers.setdefault(step, len(numbers)) for step in side], np.int64)
        for side in (old, new)
    )
    pairs: list[Pair] = []
    i = j = 0
    matches = _matches(old_numbers, new_numbers, old_changed, new_changed)
    for x, y in [*matches, (len(old), len(new))]:
        pairs += ((position, None) for position in range(i, x))
        pairs += ((None, position) for position in range(j, y))
        pairs.append((x, y))
        i, j = x + 1, y + 1
    return pairs[:-1]
