"""Two runs' steps side by side, and where the runs part."""

import functools

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.step_matching import Pair, aligned
from passexplorer.ir.numbers import NODES
from passexplorer.store.recording import Recording
from passexplorer.store.sizes import step_sizes
from passexplorer.support import markup
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import progress

_MOST_ROWS = 20
_ONE_SIDED = ("stopped", "started")


def _changes_logged_by(run: Recording, number: int | None) -> object:
    """What a step changed, in a form that is cheap to compare with another run's step.

    If two runs had the same IR before their steps, and these are equal, they still have.
    """
    if number is None:
        return [], [], ""
    step = run.data.step(number)
    deltas = [(delta.name, delta.kind) for delta in run.history.between(step.before, step.after)]
    numbers, text = run.history.logged(step.before, step.after)
    return deltas, numbers, NODES.masked(text)


class Alignment:
    """Pairs each step of one run with its counterpart in another, and finds where they part."""

    def __init__(self, a: Recording, b: Recording) -> None:
        self._runs = a, b
        with progress("Aligning the steps"):
            self._in_order, self._moved = aligned(a.data, b.data)
        self._changed = [run.data.steps["changed"].tolist() for run in (a, b)]
        # A pair of steps that have moved stands where the second run has its own.
        self.pairs = [
            self._moved.get(pair, pair)
            for pair in self._in_order
            if pair[0] is None or pair not in self._moved
        ]
        self.effects = [*map(self._effect, self.pairs)]

    def _effect(self, pair: Pair) -> str:
        """Which steps of a pair changed the IR.

        It is "neither", "both", "stopped" (only the first run's) or "started" (only the second's).
        """
        step_a, step_b = pair
        changed_a = step_a is not None and self._changed[0][step_a]
        changed_b = step_b is not None and self._changed[1][step_b]
        if changed_a == changed_b:
            return "both" if changed_a else "neither"
        return "stopped" if changed_a else "started"

    def table(self) -> pd.DataFrame:
        """The table of `Comparison.steps`: each pair's pass, function, step numbers and effect."""
        first, second = (run.data for run in self._runs)
        passes = [data.steps[["name", "function"]].tolist() for data in (first, second)]
        rows = []
        for (step_a, step_b), effect in zip(self.pairs, self.effects, strict=True):
            if step_a is None:
                strings, (name, function) = second.strings, passes[1][step_b]
            else:
                strings, (name, function) = first.strings, passes[0][step_a]
            rows.append((strings[name], strings[function] or None, step_a, step_b, effect))
        numbers = {"step_a": "Int64", "step_b": "Int64"}
        return frame(rows, {"name": str, "function": str, **numbers, "effect": str})

    @functools.cached_property
    def first_divergence(self) -> Pair | None:
        """The first pair of steps after which the two runs have different IR.

        It is (None, None) if the inputs differ already, and None if the IR never does.
        """
        a, b = self._runs
        with progress("Comparing the runs", "step") as report:
            old, new = ModuleState.initial(a), ModuleState.initial(b)
            if changes_between(old, new).sections:
                return None, None
            for i, j in self._in_order:
                if self._effect((i, j)) != "neither":
                    report(i or j or 0)
                    old = old if i is None else ModuleState.after(a, i)
                    new = new if j is None else ModuleState.after(b, j)
                    if (
                        _changes_logged_by(a, i) != _changes_logged_by(b, j)
                        and changes_between(old, new).sections
                    ):
                        return self._moved.get((i, j), (i, j))
        return None

    def _growth(self, side: int, number: int | None) -> int:
        """How many instructions a step of the first run (side 0) or of the second added."""
        if number is None:
            return 0
        step = self._runs[side].cached(step_sizes)[number]
        return int(step["instructions_after"]) - int(step["instructions_before"])

    def growths(self, pair: Pair) -> tuple[int, int]:
        """How many instructions each of a pair's steps added."""
        return self._growth(0, pair[0]), self._growth(1, pair[1])

    @functools.cached_property
    def first_difference(self) -> Pair | None:
        """The pair to show first: the first divergence, if the runs had the same input.

        Otherwise it is the first pair of which only one step changed the IR, or whose steps added
        different numbers of instructions.
        """
        if self.first_divergence != (None, None):
            return self.first_divergence
        rows = zip(self.pairs, self.effects, strict=True)
        differing = (p for p, effect in rows if effect in _ONE_SIDED or len({*self.growths(p)}) > 1)
        return next(differing, None)

    @property
    def summary(self) -> str:
        """A phrase that says where the two runs' IR first differs."""
        if (pair := self.first_divergence) is None:
            return "the IR is the same all the way"
        for run, number in zip(self._runs[::-1], pair[::-1], strict=True):
            if number is not None:
                step = run.data.step(number)
                return f"the IR first differs at {step.name} on {in_words(step.where)}"
        return "the inputs differ"

    @property
    def account(self) -> str:
        """A sentence that says where the runs first differ, or why their inputs do."""
        if self.first_divergence != (None, None):
            return f"{self.summary[0].upper()}{self.summary[1:]}."
        a, b = (run.data for run in self._runs)
        is_one_source = a.source == b.source and a.language != "llvm"
        cause = "The front end gave each run other IR" if is_one_source else "The inputs differ"
        return f"{cause}, so steps are compared by how many instructions they add."

    def html(self) -> str:
        """The steps that differ and the final diff, as HTML for a cell's output."""
        differing = self.table().query("effect in ('stopped', 'started')")
        counts = differing["effect"].value_counts()
        parts = [markup.heading("Comparison", self.summary)]
        if len(differing):
            words = ", ".join(f"{count:,} {effect}" for effect, count in counts.items())
            parts.append(markup.heading("", f"Steps that change the IR in only one run: {words}"))
            shown = differing.head(_MOST_ROWS)
            shown = shown.assign(function=readable(*shown["function"].fillna("")))
            parts.append(markup.table(shown))
            if len(differing) > _MOST_ROWS:
                rest = f"These are the first {_MOST_ROWS}. px.compare(a, b).steps has them all."
                parts.append(markup.heading("", rest))
        end = changes_between(ModuleState.final(self._runs[0]), ModuleState.final(self._runs[1]))
        return markup.output(*parts, markup.heading("At the end", end.summary), end.html())
