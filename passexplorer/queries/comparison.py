"""What does this knob, or this order, change?"""

import functools
import re
from collections.abc import Iterator

import pandas as pd

from passexplorer import markup
from passexplorer.errors import InputError
from passexplorer.frames import frame
from passexplorer.trace.diffs import Diff, diff
from passexplorer.trace.matching import common
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

_MOST_ROWS = 20
_NODE_NUMBER = re.compile(rb"!\d+")


def _aligned(a: pd.DataFrame, b: pd.DataFrame) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of steps that are the same pass on the same function, and the steps left over."""
    keys = (list(steps["name"] + " " + steps["function"].fillna("")) for steps in (a, b))
    i = j = 0
    for x, y in [*common(*keys), (len(a), len(b))]:
        yield from ((n, None) for n in range(i, x))
        yield from ((None, n) for n in range(j, y))
        yield from [(x, y)] * (x < len(a))
        i, j = x + 1, y + 1


def _news(step: Step | None) -> list[object]:
    """What a step logged. Two runs that were alike and log the same are still alike."""
    deltas = step.after._history.between(step.before._version, step.after._version) if step else []
    return [(d.name, d.kind, d.numbers, _NODE_NUMBER.sub(b"", d.text)) for d in deltas]


class Comparison:
    """Two runs side by side. Get one from `px.compare`. `a` and `b` are their traces."""

    def __init__(self, a: Trace, b: Trace) -> None:
        self.a, self.b = a, b
        self._pairs = list(_aligned(a._steps, b._steps))

    @functools.cached_property
    def steps(self) -> pd.DataFrame:
        """The steps of both runs, aligned.

        The columns are `name`, `function`, the numbers `step_a` and `step_b`, of which one may be
        missing, and `effect`: whether the pass changed the IR in "both" runs or "neither", or
        "stopped" or "started" doing so in b.
        """
        return self._steps.copy()

    @functools.cached_property
    def _steps(self) -> pd.DataFrame:
        a, b = (
            t._steps[["name", "function", "changed"]].to_numpy().tolist() for t in (self.a, self.b)
        )
        rows = []
        for i, j in self._pairs:
            fired = (i is not None and a[i][2]) + 2 * (j is not None and b[j][2])
            name, function, _ = b[j or 0] if i is None else a[i]
            rows.append((name, function, i, j, ("neither", "stopped", "started", "both")[fired]))
        numbers = {"step_a": "Int64", "step_b": "Int64"}
        return frame(rows, {"name": str, "function": str, **numbers, "effect": str})

    @functools.cached_property
    def first_divergence(self) -> tuple[Step | None, Step | None] | None:
        """The step of each run after which their IR first differs, or None if it never does.

        One of the two is None if only the other run has that step. Both are, if the inputs differ.
        """
        states: list[Snapshot] = [self.a.initial, self.b.initial]
        if diff(states[0], states[1]):
            return None, None
        for (i, j), effect in zip(self._pairs, self._steps["effect"], strict=True):
            if effect != "neither":
                pair = None if i is None else self.a[i], None if j is None else self.b[j]
                states = [s.after if s else old for s, old in zip(pair, states, strict=True)]
                if _news(pair[0]) != _news(pair[1]) and diff(states[0], states[1]):
                    return pair
        return None

    @functools.cached_property
    def diff(self) -> Diff:
        """From the final IR of a to that of b."""
        return diff(self.a.final, self.b.final)

    def _summary(self) -> str:
        if (pair := self.first_divergence) is None:
            return "the IR is the same all the way"
        step = pair[1] or pair[0]
        return f"the IR first differs at {step._title()}" if step else "the inputs differ"

    def __repr__(self) -> str:
        return f"<Comparison: {self._summary()}>"

    def _repr_html_(self) -> str:
        news = self._steps.query("effect in ('stopped', 'started')")
        counts = news["effect"].value_counts()
        parts = [markup.heading("Comparison", self._summary())]
        if len(news):
            words = ", ".join(f"{count:,} {effect}" for effect, count in counts.items())
            parts.append(markup.heading("", f"Steps that change the IR in only one run: {words}"))
            parts.append(markup.table(news.head(_MOST_ROWS)))
        end = markup.heading("At the end", self.diff._summary())
        return markup.output(*parts, end, self.diff._body_html())


def compare(a: Trace, b: Trace) -> Comparison:
    """Align two runs, to see what a knob, an order or a skipped step changed."""
    if not (isinstance(a, Trace) and isinstance(b, Trace)):
        raise InputError("compare takes two Traces. For two Snapshots, use px.diff.")
    return Comparison(a, b)
