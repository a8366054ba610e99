"""Gives one run's text the numbers that another run has for the same things."""

from collections.abc import Sequence

from passexplorer.ir.numbers import Series
from passexplorer.support.subsequence import common


def harmonised(
    series: Series, a: Sequence[str], b: Sequence[str], later: Series | None = None
) -> list[str]:
    """The lines of b, with a's numbers in a series for what both define.

    The series `later` has yet to be harmonised, and so tells nothing.
    """

    def shared(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
        if later:
            old, new = ([*map(later.masked, side)] for side in (old, new))
        return common(old, new)

    def numbers_in(lines: Sequence[str]) -> list[str]:
        return [number for line in lines for number in series.used_in(line)]

    numbers: dict[str, str] = {}
    for i, j in shared([*map(series.masked, a)], [*map(series.masked, b)]):
        numbers.update(zip(series.defined_in(b[j]), series.used_in(a[i]), strict=False))
    taken, own = set(numbers.values()), numbers_in(b)
    fresh = max(map(int, [*numbers_in(a), *own]), default=0)
    for number in own:
        if number not in numbers:
            numbers[number] = str(fresh := fresh + 1) if number in taken else number
    renumbered = [series.rewritten(line, numbers.__getitem__) for line in b]
    return renumbered if len(shared(a, renumbered)) > len(shared(a, b)) else list(b)
