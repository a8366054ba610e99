"""What does this knob, or this order, change?"""

import functools

import pandas as pd

from passexplorer import markup
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.diffs.diff import Diff, changes_between
from passexplorer.diffs.step_matching import aligned
from passexplorer.errors import InputError
from passexplorer.frames import frame
from passexplorer.ir.numbers import NODES
from passexplorer.progress import progress
from passexplorer.store.recording import Recording
from passexplorer.trace.snapshot import diff
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace, recording_of

_MOST_ROWS = 20
_EFFECTS = ("neither", "stopped", "started", "both")
_Pair = tuple[int | None, int | None]


def _logged(run: Recording, number: int | None) -> object:
    """What a step logged. Two runs that were alike and log the same are still alike."""
    if number is None:
        return [], [], ""
    step = run.data.step(number)
    deltas = [(each.name, each.kind) for each in run.history.between(step.before, step.after)]
    numbers, text = run.history.logged(step.before, step.after)
    return deltas, numbers, NODES.masked(text)


class Alignment:
    """Two runs' steps, side by side."""

    def __init__(self, a: Recording, b: Recording) -> None:
        self._runs = a, b
        with progress("Aligning the steps"):
            self._pairs = list(aligned(a.data, b.data))
        old, new = (run.data.steps["changed"].tolist() for run in (a, b))
        self._effects = [
            _EFFECTS[(i is not None and old[i]) + 2 * (j is not None and new[j])]
            for i, j in self._pairs
        ]

    def table(self) -> pd.DataFrame:
        """See `Comparison.steps`."""
        a, b = (
            [(text[name], text[function] or None) for name, function in rows.tolist()]
            for text, rows in (
                (r.data.strings, r.data.steps[["name", "function"]]) for r in self._runs
            )
        )
        rows = (
            (*(b[j or 0] if i is None else a[i]), i, j, effect)
            for (i, j), effect in zip(self._pairs, self._effects, strict=True)
        )
        numbers = {"step_a": "Int64", "step_b": "Int64"}
        return frame(rows, {"name": str, "function": str, **numbers, "effect": str})

    @functools.cached_property
    def first_divergence(self) -> _Pair | None:
        """See `Comparison.first_divergence`."""
        a, b = self._runs
        with progress("Comparing the runs", "step") as report:
            old, new = ModuleState.initial(a), ModuleState.initial(b)
            if changes_between(old, new).sections:
                return None, None
            for (i, j), effect in zip(self._pairs, self._effects, strict=True):
                if effect != "neither":
                    report(i or j or 0)
                    old = old if i is None else ModuleState.after(a, i)
                    new = new if j is None else ModuleState.after(b, j)
                    if _logged(a, i) != _logged(b, j) and changes_between(old, new).sections:
                        return i, j
        return None

    @property
    def summary(self) -> str:
        """Where they part, in words."""
        if (pair := self.first_divergence) is None:
            return "the IR is the same all the way"
        for run, number in zip(self._runs[::-1], pair[::-1], strict=True):
            if number is not None:
                step = run.data.step(number)
                return f"the IR first differs at {step.name} on {in_words(step.where)}"
        return "the inputs differ"

    def html(self, *, has_links: bool = False) -> str:
        """For a cell's output or, with links to the steps of the second run, for an Explorer."""
        differing = self.table().query("effect in ('stopped', 'started')")
        counts = differing["effect"].value_counts()
        parts = [markup.heading("Comparison", self.summary)]
        if has_links and (step := (self.first_divergence or (None, None))[1]) is not None:
            parts.append(f"<div>That is step {markup.step_link(step)} of this run.</div>")
        if len(differing):
            words = ", ".join(f"{count:,} {effect}" for effect, count in counts.items())
            parts.append(markup.heading("", f"Steps that change the IR in only one run: {words}"))
            shown = differing.head(_MOST_ROWS)
            shown = shown.assign(function=readable(*shown["function"].fillna("")))
            parts.append(markup.table(shown, links="step_b" * has_links))
            rest = f"These are the first {_MOST_ROWS}. px.compare(a, b).steps has them all."
            parts.append(markup.heading("", rest) * (len(differing) > _MOST_ROWS))
        end = changes_between(ModuleState.final(self._runs[0]), ModuleState.final(self._runs[1]))
        return markup.output(*parts, markup.heading("At the end", end.summary), end.html())


class Comparison:
    """Two runs side by side. Get one from `px.compare`. `a` and `b` are their traces."""

    def __init__(self, a: Trace, b: Trace) -> None:
        self.a, self.b = a, b
        self._alignment = Alignment(recording_of(a), recording_of(b))

    @functools.cached_property
    def steps(self) -> pd.DataFrame:
        """The steps of both runs, aligned.

        The columns are `name`, `function`, the numbers `step_a` and `step_b`, of which one may be
        missing, and `effect`: whether the pass changed the IR in "both" runs or "neither", or
        "stopped" or "started" doing so in b.
        """
        return self._alignment.table()

    @functools.cached_property
    def first_divergence(self) -> tuple[Step | None, Step | None] | None:
        """The step of each run after which their IR first differs, or None if it never does.

        One of the two is None if only the other run has that step. Both are, if the inputs differ.
        """
        if (pair := self._alignment.first_divergence) is None:
            return None
        i, j = pair
        return None if i is None else self.a[i], None if j is None else self.b[j]

    @functools.cached_property
    def diff(self) -> Diff:
        """From the final IR of a to that of b."""
        return diff(self.a.final, self.b.final)

    def __repr__(self) -> str:
        return f"<Comparison: {self._alignment.summary}>"

    def _repr_html_(self) -> str:
        with progress("Comparing the runs"):
            return self._alignment.html()


def compare(a: Trace, b: Trace) -> Comparison:
    """Align two runs, to see what a knob, an order or a skipped step changed."""
    if not (isinstance(a, Trace) and isinstance(b, Trace)):
        raise InputError("compare takes two Traces. For two Snapshots, use px.diff.")
    return Comparison(a, b)
