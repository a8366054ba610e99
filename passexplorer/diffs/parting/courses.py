"""The steps that ran on one function in each of two runs, side by side."""

from typing import NamedTuple

import numpy as np

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.authors import Authors
from passexplorer.analysis.inlining import definition_at
from passexplorer.diffs.sequences import Pair, pairs_in_order
from passexplorer.diffs.step_matching import current_name
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind, Scope


def has_back_end(run: Recording) -> bool:
    """Return whether a run generates code, or starts from machine code."""
    return run.data.generates_code or run.data.starts_from_mir


class FunctionCourse:
    """What one run did to one function. Without `with_back_end`, it ends with the optimiser.

    `changes` has the function's state after each step that changed it: None if that deleted it.
    """

    def __init__(self, run: Recording, symbol: str, *, with_back_end: bool) -> None:
        self.run = run
        self.symbol = symbol
        data, history = run.data, run.history
        self.last_version = data.last_version if with_back_end else data.final_version
        self.initial = definition_at(history, symbol, 1)
        self.changes: dict[int, GlobalState | None] = {}
        entities = history.entities_named(symbol)
        versions = data.deltas["version"][np.isin(data.deltas["entity"], entities)]
        authors = run.cached(Authors)
        last_versions = {
            authors.step(version): version
            for version in versions.tolist()
            if version <= self.last_version
        }
        state = self.initial
        for step, version in last_versions.items():
            later = definition_at(history, symbol, version)
            is_machine_code = state is not None and state.kind == Kind.MACHINE
            if step is None or later == state or (is_machine_code and not later):
                continue
            state = self.changes[step] = later
        self.steps = self._steps_on_function(with_back_end=with_back_end)

    def _steps_on_function(self, *, with_back_end: bool) -> list[int]:
        """Return the steps that ran on the function or on its module, or that changed it."""
        data = self.run.data
        steps = data.steps
        is_chosen = steps["scope"] == Scope.MODULE
        if self.symbol in data.strings:
            name = data.strings.index(self.symbol)
            ordinals = data.members["ordinal"][data.members["function"] == name]
            is_chosen |= (steps["function"] == name) | np.isin(steps["ordinal"], ordinals)
        if not with_back_end:
            is_chosen[first_back_end_step(data) :] = False
        is_chosen[list(self.changes)] = True
        numbers: list[int] = is_chosen.nonzero()[0].tolist()
        return numbers

    def pass_names(self) -> list[str]:
        """Return the pass of each of `steps`, by the name that it has in the newest LLVM."""
        data = self.run.data
        return [
            current_name(data.strings[name]) for name in data.steps["name"][self.steps].tolist()
        ]


class AlignedPoint(NamedTuple):
    """A point of both runs at which the function has just changed in at least one of them."""

    # The steps that have just run. Both are None at the start.
    steps: Pair
    states: tuple[GlobalState | None, GlobalState | None]
    # Whether each of the steps changed the function.
    changed: tuple[bool, bool]
    # The last step that each run has finished, or -1.
    reached: tuple[int, int]


def aligned_points(a: FunctionCourse, b: FunctionCourse) -> tuple[list[Pair], list[AlignedPoint]]:
    """Return all the pairs of two functions' steps, and the points at which they can be compared.

    There is no point while one function is machine code and the other is still IR.
    """
    states = [a.initial, b.initial]
    reached = [-1, -1]
    pairs: list[Pair] = []
    points = [AlignedPoint((None, None), (a.initial, b.initial), (False, False), (-1, -1))]
    # The steps that have changed the functions since the last point.
    pending: list[int | None] = [None, None]
    changes = (np.isin(course.steps, list(course.changes)) for course in (a, b))
    for i, j in pairs_in_order(a.pass_names(), b.pass_names(), *changes):
        pair = None if i is None else a.steps[i], None if j is None else b.steps[j]
        pairs.append(pair)
        for side, (course, step) in enumerate(zip((a, b), pair, strict=True)):
            if step is not None:
                reached[side] = step
                if step in course.changes:
                    states[side] = course.changes[step]
                    pending[side] = step
        is_mixed = len({state.kind for state in states if state}) > 1
        if pending != [None, None] and not is_mixed:
            step_a, step_b = (
                pair[side] if pending[side] is None else pending[side] for side in (0, 1)
            )
            changed = pending[0] is not None, pending[1] is not None
            points.append(
                AlignedPoint(
                    (step_a, step_b), (states[0], states[1]), changed, (reached[0], reached[1])
                )
            )
            pending = [None, None]
    return pairs, points
