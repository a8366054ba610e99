"""Holds one recording of a run against another, step by step.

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
    pass


def _require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise _DifferenceError(f"{what}:\n  {str(ours)[:2000]}\n  {str(theirs)[:2000]}")


def _series_of(function: GlobalState) -> Hashable:
    """Virtual registers are written as unnamed values are, but have numbers of their own."""
    return function.entity, function.kind == Kind.MACHINE


class _Comparer:
    """With gaps between the steps that are compared, unnamed values may be numbered otherwise."""

    def __init__(self, ours: TraceData, theirs: TraceData, *, has_gaps: bool) -> None:
        self._sides = History(ours), History(theirs)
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
        """Go on to a step of a sample, which is on these functions.

        In a gap, one side has not seen the last edits to what is now gone: to a node that nothing
        refers to any more, or to machine code that has been emitted.
        """
        self._renaming.clear()
        self._functions = functions
        if self._edited_nodes(before):
            self._nodes.clear()
            self._compared.clear()

    def _edited_nodes(self, versions: tuple[int, ...]) -> list[tuple[int, int]]:
        sides = zip(self._sides, versions, self._versions, strict=True)
        edits = [set(side.metadata(then).edited_until(now)) for side, now, then in sides]
        return (
            [p for p in self._nodes if p[0] in edits[0] or p[1] in edits[1]] if any(edits) else []
        )

    def _pair(self, series: Hashable, ours: int, theirs: int, context: str) -> None:
        forward, back = self._renaming[series]
        if (forward.setdefault(ours, theirs), back.setdefault(theirs, ours)) != (theirs, ours):
            raise _DifferenceError(f"{series} {ours} is not always {theirs}, as in:\n  {context}")

    def _text(self, what: str, ours: str, theirs: str, owner: Hashable = None) -> None:
        (own, own_numbers), (other, other_numbers) = split_numbers(ours), split_numbers(theirs)
        if own != other or len(own_numbers) != len(other_numbers):
            _require_equal(what, ours, theirs)
        for (sigil, a), (_, b) in zip(own_numbers, other_numbers, strict=True):
            if sigil == "%" and not self._has_gaps:
                _require_equal(what, *((ours, theirs) if a != b else (a, b)))
            self._pair((sigil, owner) if sigil == "%" else sigil, a, b, f"{ours}\n  {theirs}")
            if sigil == "!" and (a, b) not in self._nodes:
                self._nodes.add((a, b))
                self._new_nodes.append((a, b))

    def _block(self, ours: BlockText, theirs: BlockText, function: GlobalState) -> None:
        where, owner = f"{ours.name} in {function.name}", _series_of(function)
        # Numbers that differ would sort differently.
        unordered = without_predecessors if self._has_gaps else with_sorted_predecessors
        plain = str if self.is_order_of_uses_fixed else unordered
        self._text(f"the label of {where}", plain(ours.label), plain(theirs.label), owner)
        self._pair("the id", ours.id, theirs.id, where)
        if len(ours.instructions) != len(theirs.instructions):
            _require_equal(where, ours.instruction_lines(), theirs.instruction_lines())
        for a, b in zip(ours.instructions, theirs.instructions, strict=False):
            self._text(f"an instruction of {where}", a.text, b.text, owner)
            self._pair("the id", a.id, b.id, a.text)
            _require_equal(f"whether {a.text} is a call", a.callee is None, b.callee is None)
            self._pair("the id", a.callee or 0, b.callee or 0, f"the callee of {a.text}")
        labels = ([label for _, label in block.successors] for block in (ours, theirs))
        _require_equal(f"the edges of {where}", *labels)
        for (target, _), (other, _) in zip(ours.successors, theirs.successors, strict=True):
            self._pair("the id", target, other, f"an edge of {where}")

    def _global(self, ours: GlobalState, theirs: GlobalState) -> None:
        a, b = self._sides[0].listing(ours), self._sides[1].listing(theirs)
        self._text(f"the first line of {ours.name}", a.header, b.header, _series_of(ours))
        self._pair("the id", ours.entity, theirs.entity, ours.name)
        sizes = ((each.kind, each.blocks, each.instructions) for each in (ours, theirs))
        _require_equal(f"the kind, blocks and instructions of {ours.name}", *sizes)
        for pair in zip(a.blocks, b.blocks, strict=True):
            if pair not in self._compared:
                self._compared.add(pair)
                self._block(*pair, ours)

    def _definitions(self, versions: tuple[int, int]) -> None:
        """The nodes that text has led to, those of them that have been edited, and the types."""
        sides = list(zip(self._sides, versions, self._versions, strict=True))
        own, other = (side.metadata(now) for side, now, _ in sides)
        self._new_nodes += self._edited_nodes(versions)
        while self._new_nodes:
            a, b = self._new_nodes.pop()
            self._text("a metadata node", own.get(a) or "", other.get(b) or "")
        if not self._has_gaps:
            types = (
                {side.types(now).get(key) for key in side.types(then).edited_until(now)}
                for side, now, then in sides
            )
            _require_equal("the types and comdats that were edited", *types)

    def module(self, *versions: int) -> None:
        """Compare the two modules at these versions."""
        own, other = versions
        if (own, other) == self._versions:
            return
        ours, theirs = self._sides[0].globals(own), self._sides[1].globals(other)
        if len(ours) != len(theirs):
            names = [{each.name for each in side} for side in (ours, theirs)]
            _require_equal("the globals", (names[0] - names[1], len(ours)), names[1] - names[0])
        for pair in zip(ours, theirs, strict=True):
            is_unseen = pair[0].kind == Kind.MACHINE and pair[0].name not in self._functions
            if pair not in self._compared and not (self._has_gaps and is_unseen):
                self._compared.add(pair)
                self._global(*pair)
        self._text("the preamble", self._sides[0].preamble(own), self._sides[1].preamble(other))
        self._definitions((own, other))
        self._versions = own, other


def first_disagreement(
    ours: TraceData, theirs: TraceData, sample: Collection[int] = ()
) -> str | None:
    """Where the two first differ in a step's text, edges or `changed`; None if they never do.

    If there is a `sample` of ordinals, only those steps are compared.
    """
    if ours.steps["signature"].tolist() != theirs.steps["signature"].tolist():
        return "the two runs took different courses, so they cannot be compared"
    comparer, where = _Comparer(ours, theirs, has_gaps=bool(sample)), "in the input"
    ordinals = ours.steps["ordinal"].tolist()
    numbers = [n for n, ordinal in enumerate(ordinals) if not sample or ordinal in sample]
    # In the order of time, in which a step that runs others begins before them and ends after.
    events = sorted(
        [(ordinals[n], 0, n) for n in numbers] + [(max(ordinals[n], n), 1, n) for n in numbers]
    )
    # coro-split leaves predecessors in another order from run to run, in opt too.
    splits = (step for step in map(ours.step, range(len(ordinals))) if step.name == "coro-split")
    first_split = next((step.before for step in splits if step.changed), math.inf)
    try:
        comparer.module(1, 1)
        with progress("Comparing the detectors", "step") as report:
            for _, is_after, number in events:
                a, b = ours.step(number), theirs.step(number)
                where = f"{'after' if is_after else 'before'} step {number}, {a.name} on {a.where}"
                comparer.is_order_of_uses_fixed = a.after <= first_split
                if sample and not is_after:
                    comparer.skip_to((a.before, b.before), a.functions)
                comparer.module(*((a.after, b.after) if is_after else (a.before, b.before)))
                if is_after:
                    _require_equal("changed", a.changed, b.changed)
                report(number)
        if ours.is_complete and not sample:
            where = "after the last step"
            comparer.module(ours.last_version, theirs.last_version)
    except _DifferenceError as difference:
        return f"{where}, in {difference}"
    return None
