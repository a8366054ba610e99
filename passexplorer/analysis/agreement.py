"""Compares two recordings of one run, step by step.

Each detector gives its own ids, and may number new metadata and globals in its own order. So two
recordings agree if one renaming, kept from step to step, turns the one into the other.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable

from passexplorer.ir.listing import BlockText, with_sorted_predecessors, without_predecessors
from passexplorer.ir.numbers import split_numbers
from passexplorer.store.data import TraceData
from passexplorer.store.history import GlobalState, History
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import progress


class _DifferenceError(Exception):
    """The two recordings differ. The message says in what."""


def _require_equal(what: str, left: object, right: object) -> None:
    """Raise `_DifferenceError`, showing both values, unless they are equal."""
    if left != right:
        raise _DifferenceError(f"{what}:\n  {str(left)[:2000]}\n  {str(right)[:2000]}")


def _series_of(function: GlobalState) -> Hashable:
    """A key for the series from which a function's `%0`, `%1` and so on are numbered.

    Virtual registers are written as unnamed values are, but have numbers of their own.
    """
    return function.entity, function.kind == Kind.MACHINE


class _Comparer:
    """Compares the modules of two recordings, and keeps the renaming between them.

    `has_gaps` means that only some steps are compared. Unnamed values may then have different
    numbers on the two sides.
    """

    def __init__(self, left: TraceData, right: TraceData, *, has_gaps: bool) -> None:
        self._sides = History(left), History(right)
        self._has_gaps = has_gaps
        self.is_order_of_uses_fixed = True
        self._versions = 0, 0
        self._functions: Collection[str] = ()
        self._renaming: defaultdict[Hashable, tuple[dict[int, int], dict[int, int]]]
        self._renaming = defaultdict(lambda: ({}, {}))
        self._compared: set[Hashable] = set()
        self._nodes: set[tuple[int, int]] = set()
        self._new_nodes: list[tuple[int, int]] = []

    def skip_to(self, before: tuple[int, int], functions: Collection[str]) -> None:
        """Jump to the versions before the next sampled step, which runs on these functions.

        In a gap, one side has not seen the last edits to what is now gone: to a node that nothing
        refers to any more, or to machine code that has been emitted.
        """
        self._renaming.clear()
        self._functions = functions
        if self._edited_nodes(before):
            self._nodes.clear()
            self._compared.clear()

    def _edited_nodes(self, versions: tuple[int, ...]) -> list[tuple[int, int]]:
        """The paired metadata nodes that either side has edited since the last comparison."""
        sides = zip(self._sides, versions, self._versions, strict=True)
        edits = [set(side.metadata(then).edited_until(now)) for side, now, then in sides]
        if not any(edits):
            return []
        return [pair for pair in self._nodes if pair[0] in edits[0] or pair[1] in edits[1]]

    def _pair_numbers(self, series: Hashable, left: int, right: int, context: str) -> None:
        """Add two numbers to the renaming, and raise if either is already paired with another."""
        forward, back = self._renaming[series]
        if (forward.setdefault(left, right), back.setdefault(right, left)) != (right, left):
            raise _DifferenceError(f"{series} {left} is not always {right}, as in:\n  {context}")

    def _compare_text(self, what: str, left: str, right: str, owner: Hashable = None) -> None:
        """Raise unless the renaming turns one text into the other. Queue the nodes they name."""
        left_words, left_numbers = split_numbers(left)
        right_words, right_numbers = split_numbers(right)
        if left_words != right_words or len(left_numbers) != len(right_numbers):
            _require_equal(what, left, right)
        for (sigil, a), (_, b) in zip(left_numbers, right_numbers, strict=True):
            if sigil == "%" and not self._has_gaps and a != b:
                _require_equal(what, left, right)
            self._pair_numbers(
                (sigil, owner) if sigil == "%" else sigil, a, b, f"{left}\n  {right}"
            )
            if sigil == "!" and (a, b) not in self._nodes:
                self._nodes.add((a, b))
                self._new_nodes.append((a, b))

    def _compare_block(self, left: BlockText, right: BlockText, function: GlobalState) -> None:
        """Raise unless two blocks agree in their labels, instructions and edges."""
        where, owner = f"{left.name} in {function.name}", _series_of(function)
        # Numbers that differ would sort differently.
        unordered = without_predecessors if self._has_gaps else with_sorted_predecessors
        normalise = str if self.is_order_of_uses_fixed else unordered
        self._compare_text(
            f"the label of {where}", normalise(left.label), normalise(right.label), owner
        )
        self._pair_numbers("the id", left.id, right.id, where)
        if len(left.instructions) != len(right.instructions):
            _require_equal(where, left.instruction_lines(), right.instruction_lines())
        for a, b in zip(left.instructions, right.instructions, strict=False):
            self._compare_text(f"an instruction of {where}", a.text, b.text, owner)
            self._pair_numbers("the id", a.id, b.id, a.text)
            _require_equal(f"whether {a.text} is a call", a.callee is None, b.callee is None)
            self._pair_numbers("the id", a.callee or 0, b.callee or 0, f"the callee of {a.text}")
        labels = ([label for _, label in block.successors] for block in (left, right))
        _require_equal(f"the edges of {where}", *labels)
        for (target, _), (other, _) in zip(left.successors, right.successors, strict=True):
            self._pair_numbers("the id", target, other, f"an edge of {where}")

    def _compare_global(self, left: GlobalState, right: GlobalState) -> None:
        """Raise unless two globals agree in their first lines, sizes and blocks."""
        a, b = self._sides[0].listing(left), self._sides[1].listing(right)
        self._compare_text(f"the first line of {left.name}", a.header, b.header, _series_of(left))
        self._pair_numbers("the id", left.entity, right.entity, left.name)
        sizes = ((state.kind, state.blocks, state.instructions) for state in (left, right))
        _require_equal(f"the kind, blocks and instructions of {left.name}", *sizes)
        for pair in zip(a.blocks, b.blocks, strict=True):
            if pair not in self._compared:
                self._compared.add(pair)
                self._compare_block(*pair, left)

    def _compare_definitions(self, versions: tuple[int, int]) -> None:
        """Compare the metadata nodes that are newly referred to or edited, and the edited types."""
        sides = list(zip(self._sides, versions, self._versions, strict=True))
        left, right = (side.metadata(now) for side, now, _ in sides)
        self._new_nodes += self._edited_nodes(versions)
        while self._new_nodes:
            a, b = self._new_nodes.pop()
            self._compare_text("a metadata node", left.get(a) or "", right.get(b) or "")
        if not self._has_gaps:
            types = (
                {side.types(now).get(key) for key in side.types(then).edited_until(now)}
                for side, now, then in sides
            )
            _require_equal("the types and comdats that were edited", *types)

    def compare_modules(self, *versions: int) -> None:
        """Raise unless the two modules agree at these versions, one for each side."""
        left_version, right_version = versions
        if (left_version, right_version) == self._versions:
            return
        left, right = self._sides[0].globals(left_version), self._sides[1].globals(right_version)
        if len(left) != len(right):
            names = [{state.name for state in side} for side in (left, right)]
            _require_equal("the globals", (names[0] - names[1], len(left)), names[1] - names[0])
        for pair in zip(left, right, strict=True):
            is_unseen = pair[0].kind == Kind.MACHINE and pair[0].name not in self._functions
            if pair not in self._compared and not (self._has_gaps and is_unseen):
                self._compared.add(pair)
                self._compare_global(*pair)
        self._compare_text(
            "the preamble",
            self._sides[0].preamble(left_version),
            self._sides[1].preamble(right_version),
        )
        self._compare_definitions((left_version, right_version))
        self._versions = left_version, right_version


def first_disagreement(
    left: TraceData, right: TraceData, sample: Collection[int] = ()
) -> str | None:
    """Describe where two recordings first differ in a step's text, edges or `changed`.

    Returns None if they never do. If there is a `sample` of ordinals, only those steps are
    compared.
    """
    if left.steps["signature"].tolist() != right.steps["signature"].tolist():
        return "the two runs took different courses, so they cannot be compared"
    comparer, where = _Comparer(left, right, has_gaps=bool(sample)), "in the input"
    ordinals = left.steps["ordinal"].tolist()
    numbers = [n for n, ordinal in enumerate(ordinals) if not sample or ordinal in sample]
    # In the order of time, in which a step that runs others begins before them and ends after.
    events = sorted(
        [(ordinals[n], 0, n) for n in numbers] + [(max(ordinals[n], n), 1, n) for n in numbers]
    )
    # coro-split leaves predecessors in another order from run to run, in opt too.
    splits = (step for step in map(left.step, range(len(ordinals))) if step.name == "coro-split")
    first_split = next((step.before for step in splits if step.changed), math.inf)
    try:
        comparer.compare_modules(1, 1)
        with progress("Comparing the detectors", "step") as report:
            for _, is_after, number in events:
                a, b = left.step(number), right.step(number)
                where = f"{'after' if is_after else 'before'} step {number}, {a.name} on {a.where}"
                comparer.is_order_of_uses_fixed = a.after <= first_split
                if sample and not is_after:
                    comparer.skip_to((a.before, b.before), a.functions)
                comparer.compare_modules(
                    *((a.after, b.after) if is_after else (a.before, b.before))
                )
                if is_after:
                    _require_equal("changed", a.changed, b.changed)
                report(number)
        if left.is_complete and not sample:
            where = "after the last step"
            comparer.compare_modules(left.last_version, right.last_version)
    except _DifferenceError as difference:
        return f"{where}, in {difference}"
    return None
