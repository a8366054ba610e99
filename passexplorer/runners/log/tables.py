"""Collects a log's deltas in any order, and lays them out as the tables of a TraceData.

A delta is filed under a slot. Step n has two: 2n for what is only found out before it, and 2n + 1
for what it did. A dump may tell of a step long past, so versions are numbered at the end.
"""

import bisect
from array import array
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from passexplorer._matching import Numbering
from passexplorer.runners.log.banners import Unit
from passexplorer.store import schema
from passexplorer.store.data import STEP, UNKNOWN_TIME
from passexplorer.store.rows import Rows, dtype_of
from passexplorer.store.schema import Kind, Scope

INPUT = -1
# Some nodes' rows, their children and links, and their text.
Packed = tuple[bytes, bytes, bytes]
NO_NODES = b"", b"", b""


def line_node(node: int, text: str) -> Packed:
    """One that has nothing but its text."""
    encoded = text.encode()
    return array("I", (node, 0, 0, 0, len(encoded))).tobytes(), b"", encoded


class Step(NamedTuple):
    """A pass, as a log tells of it."""

    name: str
    class_name: str
    unit: Unit
    printed: int = 0  # how much other text the log had by its end
    is_known_to_change: bool = False
    has_dump_before: bool = False
    has_dump_after: bool = False


class _Delta(NamedTuple):
    slot: int
    entity: int
    kind: Kind
    name: int
    instructions: int
    blocks: int
    nodes: bytes
    numbers: bytes
    text: bytes


class Tables:
    """Strings, ids, deltas and the order of the globals."""

    def __init__(self) -> None:
        self.numbering = Numbering()
        self.placements: list[tuple[int, int, int]] = []
        self.slots = {INPUT}  # those that have a delta
        self._strings = {"": 0}
        self._deltas: list[_Delta] = []

    @property
    def has_globals(self) -> bool:
        """Whether any has been added."""
        return any(delta.entity for delta in self._deltas)

    def string(self, text: str) -> int:
        """Its number."""
        return self._strings.setdefault(text, len(self._strings))

    def add(
        self,
        slot: int,
        entity: int,
        kind: Kind,
        name: str,
        nodes: Packed,
        size: tuple[int, int] = (0, 0),
    ) -> None:
        """A delta. `size` is how many instructions and blocks the global has after it."""
        self._deltas.append(_Delta(slot, entity, kind, self.string(name), *size, *nodes))
        self.slots.add(slot)

    def move_before_steps(self, changes: Collection[tuple[int, int]]) -> None:
        """Take the deltas with these slots and entities from their steps, to just before those."""
        for position, delta in enumerate(self._deltas):
            if (delta.slot, delta.entity) in changes:
                self._deltas[position] = delta._replace(slot=delta.slot & ~1)
        self.slots = {INPUT, *(delta.slot for delta in self._deltas)}

    def version_at(self, slot: int) -> int:
        """The version with all the deltas up to a slot's. Ask once they have all been added."""
        return bisect.bisect_right(sorted(self.slots), slot)

    def _steps(self, steps: list[Step]) -> tuple[Rows, Rows]:
        slots, string = sorted(self.slots), self.string
        sizes: dict[int, tuple[int, int]] = {}
        totals, deltas = [0, 0], [each for each in reversed(self._deltas) if each.entity]

        def state(slot: int, functions: list[int]) -> tuple[int, int, int]:
            while deltas and deltas[-1].slot <= slot:
                delta = deltas.pop()
                was = sizes.get(delta.name, (0, 0))
                sizes[delta.name] = delta.instructions, delta.blocks
                totals[:] = (
                    totals[0] + delta.instructions - was[0],
                    totals[1] + delta.blocks - was[1],
                )
            instructions, blocks = (0, 0) if functions else totals
            for function in functions:
                own = sizes.get(function, (0, 0))
                instructions, blocks = instructions + own[0], blocks + own[1]
            return bisect.bisect_right(slots, slot), instructions, blocks

        # Most steps change nothing, and are on the unit of the one before.
        rows, members = list[tuple[int, ...]](), list[tuple[int, int]]()
        last, after, functions, where = None, (0, 0, 0), list[int](), 0
        for number, (name, class_name, unit, printed, is_known_to_change, _, _) in enumerate(steps):
            is_same = unit == last
            if not is_same:
                last, functions = unit, [*map(string, unit.functions)]
            names = string(name), string(class_name), functions[0] if len(functions) == 1 else 0
            if not is_same:
                where = string(unit.loop if unit.scope == Scope.LOOP else ", ".join(unit.functions))
            if len(functions) > 1:
                members += [(number, each) for each in functions]
            is_quiet = is_same and 2 * number not in self.slots
            before = after if is_quiet else state(2 * number, functions)
            after = state(2 * number + 1, functions) if 2 * number + 1 in self.slots else before
            flags = is_known_to_change or before[0] != after[0], False, False
            ending = unit.scope, 0, UNKNOWN_TIME, printed
            rows.append((number, *names, where, *before, *after, *flags, *ending))
        return np.array(rows, STEP), np.array(members, dtype_of(schema.MemberRow))

    def fields(self, steps: list[Step], unfinished: Step | None) -> dict[str, Any]:
        """Those of a TraceData that come from here."""
        self._deltas.sort(key=lambda each: each.slot)
        rows, members = self._steps([*steps, *filter(None, [unfinished])])
        versions = {slot: version for version, slot in enumerate(sorted(self.slots), 1)}
        node, heads = dtype_of(schema.NodeRow), []
        nodes, numbers, text = bytearray(), bytearray(), bytearray()
        self._deltas.reverse()
        while self._deltas:
            delta = self._deltas.pop()
            nodes += delta.nodes
            numbers += delta.numbers
            text += delta.text
            ends = len(nodes) // node.itemsize, len(numbers) // 4, len(text)
            heads.append((versions[delta.slot], *delta[1:6], 0, *ends))
        return {
            "strings": [*self._strings],
            "steps": rows[: len(steps)],
            "unfinished": rows[len(steps) :],
            "members": members,
            "analyses": np.zeros(0, dtype_of(schema.AnalysisRow)),
            "deltas": np.array(heads, dtype_of(schema.DeltaRow)),
            "nodes": np.frombuffer(nodes, node),
            "numbers": np.frombuffer(numbers, np.uint32),
            "node_bytes": np.frombuffer(text, np.uint8),
            "placements": np.array(self.placements, dtype_of(schema.PlacementRow)),
            "replacements": np.zeros(0, dtype_of(schema.ReplacementRow)),
        }
