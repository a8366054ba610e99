"""Finds which lines two texts have in common."""

import bisect
import difflib
import re
from collections import Counter
from collections.abc import Sequence

# difflib takes time in proportion to the product of the lengths.
_MOST_PAIRS = 250_000


def _anchors(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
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


def common(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of the lines that stay, in order.

    Most lines of SSA are unique, so anchoring on those is both quick and what a reader expects.
    """
    kept = []
    gaps = [(0, len(a), 0, len(b))]
    while gaps:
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


class Numbering:
    """One of IR's series of numbers: unnamed values and blocks, or metadata nodes."""

    def __init__(self, use: str, definition: str, later: "Numbering | None" = None) -> None:
        # A series that is harmonised after this one, and until then tells nothing.
        self._later = later
        self._use = re.compile(rf'"[^"]*"|({use})')
        self._definition = re.compile(definition)

    def _rewrite(self, line: str, numbers: dict[str, str] | None) -> str:
        def swap(match: re.Match[str]) -> str:
            return match[0] if not match[1] else "" if numbers is None else numbers[match[1]]

        return self._use.sub(swap, line)

    def _numbers(self, lines: Sequence[str]) -> list[str]:
        return [number for line in lines for number in self._use.findall(line) if number]

    def _common(self, a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
        if later := self._later:
            a, b = ([later._rewrite(line, None) for line in side] for side in (a, b))
        return common(a, b)

    def harmonise(self, a: Sequence[str], b: Sequence[str]) -> list[str]:
        """The lines of b, from another run than a, with a's numbers for what both define."""
        masked = ([self._rewrite(line, None) for line in side] for side in (a, b))
        numbers: dict[str, str] = {}
        for i, j in self._common(*masked):
            if defining := self._definition.match(b[j]):
                count = len(self._numbers([defining[0]]))
                numbers.update(
                    zip(self._numbers([b[j]])[:count], self._numbers([a[i]]), strict=False)
                )
        taken, own = set(numbers.values()), self._numbers(b)
        fresh = max(map(int, [*self._numbers(a), *own]), default=0)
        for number in own:
            if number not in numbers:
                numbers[number] = str(fresh := fresh + 1) if number in taken else number
        renumbered = [self._rewrite(line, numbers) for line in b]
        return renumbered if len(self._common(a, renumbered)) > len(self._common(a, b)) else list(b)


NODES = Numbering(r"(?<=!)\d+\b", r"!\d+ =")
VALUES = Numbering(r"(?<=%)\d+\b|^\d+(?=:)", r"  %\d+ =|\d+:|define .*", NODES)
