"""Finds what two sequences have in common."""

import bisect
import difflib
from collections import Counter
from collections.abc import Hashable, Sequence

from passexplorer.progress import tick

# difflib takes time in proportion to the product of the lengths.
_MOST_PAIRS = 250_000


def _anchors(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest run, in order, of the lines that each side has exactly once."""
    in_a, in_b = Counter(a), Counter(b)
    where = {line: j for j, line in enumerate(b) if in_b[line] == 1 and in_a[line] == 1}
    pairs = [(i, where[line]) for i, line in enumerate(a) if line in where]
    # Patience sorting: `tails[n]` ends the best run of length n + 1.
    tails: list[int] = []
    previous = []
    for index, (_, j) in enumerate(pairs):
        length = bisect.bisect_left(tails, j, key=lambda tail: pairs[tail][1])
        previous.append(tails[length - 1] if length else -1)
        tails[length : length + 1] = [index]
    run, index = [], tails[-1] if tails else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]


def common(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions of the lines that stay, in order.

    Most lines of SSA are unique, so anchoring on those is both quick and what a reader expects.
    """
    kept = []
    gaps = [(0, len(a), 0, len(b))]
    while gaps:
        tick()
        i, i_end, j, j_end = gaps.pop()
        while i < i_end and j < j_end and a[i] == b[j]:
            kept.append((i, j))
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and a[i_end - 1] == b[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
            kept.append((i_end, j_end))
        if i == i_end or j == j_end:
            continue
        if anchors := [(i + x, j + y) for x, y in _anchors(a[i:i_end], b[j:j_end])]:
            kept += anchors
            ends = zip([(i - 1, j - 1), *anchors], [*anchors, (i_end, j_end)], strict=True)
            gaps += ((x + 1, u, y + 1, v) for (x, y), (u, v) in ends if x + 1 < u and y + 1 < v)
        else:
            is_large = (i_end - i) * (j_end - j) > _MOST_PAIRS
            matcher = difflib.SequenceMatcher(None, a[i:i_end], b[j:j_end], autojunk=is_large)
            runs = matcher.get_matching_blocks()
            kept += ((i + x + n, j + y + n) for x, y, size in runs for n in range(size))
    return sorted(kept)
