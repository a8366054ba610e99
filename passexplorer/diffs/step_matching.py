"""Finds a step again in another run, where its number may be another."""

import bisect
from collections.abc import Iterator

import numpy as np

from passexplorer.store.data import TraceData
from passexplorer.subsequence import common

_FIELDS = ("class_name", "function", "unit")


def aligned(a: TraceData, b: TraceData) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of steps that are the same pass on the same function, and the steps left over."""
    old, new = (
        [(side.strings[name], side.strings[function]) for name, function in rows.tolist()]
        for side, rows in ((each, each.steps[["name", "function"]]) for each in (a, b))
    )
    i = j = 0
    for x, y in [*common(old, new), (len(old), len(new))]:
        yield from ((n, None) for n in range(i, x))
        yield from ((None, n) for n in range(j, y))
        yield from [(x, y)] * (x < len(old))
        i, j = x + 1, y + 1


class StepFinder:
    """Looks for one step of a run in other runs."""

    def __init__(self, data: TraceData, number: int) -> None:
        self._data, self._number = data, number

    def _alike(self, run: TraceData, fields: int, *, changed: bool) -> list[int]:
        """The steps that agree with this one in the first so many of _FIELDS."""
        kept = run.steps["changed"].copy() if changed else np.ones(len(run.steps), bool)
        for field in _FIELDS[:fields]:
            text = self._data.strings[self._data.steps[field][self._number]]
            kept &= text in run.strings and run.steps[field] == run.strings.index(text)
        return list(map(int, kept.nonzero()[0]))

    def _counterpart(
        self, run: TraceData, fields: int, *, changed: bool, exactly: bool = False
    ) -> int | None:
        """The step that has as many alike before it, or else the last that is alike."""
        earlier = bisect.bisect_left(self._alike(self._data, fields, changed=changed), self._number)
        found = self._alike(run, fields, changed=changed)
        return found[min(earlier, len(found) - 1)] if len(found) > earlier * exactly else None

    def same_turn(self, run: TraceData) -> int | None:
        """The step in which the same pass has run as often on the same unit."""
        return self._counterpart(run, 3, changed=False, exactly=True)

    def same_change(self, run: TraceData) -> int | None:
        """A step in which the same pass changes the same function."""
        return _first(*(self._counterpart(run, fields, changed=True) for fields in (3, 2)))

    def most_alike(self, run: TraceData) -> int | None:
        """The step that is most like this one. It may be idle there."""
        own = self._data
        is_same_input = (own.pipeline, own.source) == (run.pipeline, run.source)
        return _first(
            self.same_turn(run) if is_same_input or not own.step(self._number).changed else None,
            self.same_change(run),
            self._counterpart(run, 2, changed=False),
            self._counterpart(run, 1, changed=True),
        )


def _first(*numbers: int | None) -> int | None:
    return next((number for number in numbers if number is not None), None)
