"""Gives one run's text the numbers that another run has for the same things."""

from collections.abc import Sequence

from passexplorer.ir.numbers import Series
from passexplorer.support.subsequence import common


def renumber_to_match(
    series: Series, a: Sequence[str], b: Sequence[str], later: Series | None = None
) -> list[str]:
    """The lines of `b`, renumbered to have `a`'s numbers for the things that both define.

    `series` says which numbers: those of unnamed values, or of metadata nodes. Numbers of the
    series `later` are ignored, since they have yet to be matched. If renumbering does not make more
    lines equal, `b` is returned as it is.
    """

    def equal_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
        """The index pairs of the lines that match, ignoring numbers of the series `later`."""
        if later:
            old, new = ([*map(later.masked, side)] for side in (old, new))
        return common(old, new)

    def numbers_in(lines: Sequence[str]) -> list[str]:
        return [number for line in lines for number in series.used_in(line)]

    numbers: dict[str, str] = {}
    for i, j in equal_lines([*map(series.masked, a)], [*map(series.masked, b)]):
        numbers.update(zip(series.defined_in(b[j]), series.used_in(a[i]), strict=False))
    taken, numbers_of_b = set(numbers.values()), numbers_in(b)
    highest = max(map(int, [*numbers_in(a), *numbers_of_b]), default=0)
    for number in numbers_of_b:
        if number in numbers:
            continue
        if number in taken:
            highest += 1
            numbers[number] = str(highest)
        else:
            numbers[number] = number
    renumbered = [series.rewritten(line, numbers.__getitem__) for line in b]
    return renumbered if len(equal_lines(a, renumbered)) > len(equal_lines(a, b)) else list(b)
