"""Two runs' steps side by side, and where the runs part."""

import functools

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.parting.readers import are_of_one_llvm
from passexplorer.diffs.parting.runs import RunParting
from passexplorer.diffs.sequences import Pair
from passexplorer.diffs.step_matching import aligned
from passexplorer.ir.numbers import NODES
from passexplorer.store.recording import Recording
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import progress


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
        self.parting = RunParting(a, b)

    @functools.cached_property
    def _aligned(self) -> tuple[list[Pair], dict[Pair, Pair]]:
        with progress("Aligning the steps"):
            return aligned(self._runs[0].data, self._runs[1].data)

    @functools.cached_property
    def _changed(self) -> list[list[bool]]:
        return [run.data.steps["changed"].tolist() for run in self._runs]

    @functools.cached_property
    def pairs(self) -> list[Pair]:
        """Every pair of steps. One that has moved stands where the second run has its step."""
        in_order, moved = self._aligned
        return [moved.get(pair, pair) for pair in in_order if pair[0] is None or pair not in moved]

    @functools.cached_property
    def effects(self) -> list[str]:
        """For each of `pairs`, which of its steps changed the IR."""
        return [*map(self._effect, self.pairs)]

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
    def starts_alike(self) -> bool:
        """Whether one LLVM made both runs, and was given the same IR in both."""
        if not are_of_one_llvm(*self._runs):
            return False
        old, new = (run.history.logged(0, 1)[1] for run in self._runs)
        return old == new or NODES.masked(old) == NODES.masked(new)

    def _first_change(self) -> Pair | None:
        """The first pair of steps after which the text of the two runs' IR differs, if any."""
        a, b = self._runs
        in_order, moved = self._aligned
        with progress("Comparing the runs", "step") as report:
            old, new = ModuleState.initial(a), ModuleState.initial(b)
            for i, j in in_order:
                if self._effect((i, j)) != "neither":
                    report(i or j or 0)
                    old = old if i is None else ModuleState.after(a, i)
                    new = new if j is None else ModuleState.after(b, j)
                    if (
                        _changes_logged_by(a, i) != _changes_logged_by(b, j)
                        and changes_between(old, new).sections
                    ):
                        return moved.get((i, j), (i, j))
        return None

    @functools.cached_property
    def first_divergence(self) -> Pair | None:
        """The pair of steps at which the runs part; (None, None) for the inputs, None for nowhere.

        If they start alike, that is their first difference of any kind. Otherwise it is the first
        that lasts, since two compilers or two inputs differ in passing all the time.
        """
        if self.starts_alike:
            return self._first_change()
        if first := self.parting.first_lasting:
            parting, difference = first
            return parting.points[difference.start].steps
        return None

    @property
    def summary(self) -> str:
        """A phrase that says where the two runs part."""
        if (pair := self.first_divergence) is None:
            if self.starts_alike:
                return "the IR is the same all the way"
            return "every function ends with the same code"
        event = "the IR first differs" if self.starts_alike else "the first lasting difference is"
        for run, number in zip(self._runs[::-1], pair[::-1], strict=True):
            if number is not None:
                step = run.data.step(number)
                return f"{event} at {step.name} on {in_words(step.where)}"
        return "the inputs differ"

    @property
    def sentence(self) -> str:
        """The `summary` as a sentence."""
        return f"{self.summary[0].upper()}{self.summary[1:]}."
