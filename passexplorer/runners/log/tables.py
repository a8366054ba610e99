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
from passexplorer.runners.log.banners import PassUnit
from passexplorer.store import schema
from passexplorer.store.data import STEP, UNKNOWN_TIME
from passexplorer.store.rows import Rows, dtype_of
from passexplorer.store.schema import Kind, Scope

INPUT = -1
# Some nodes' rows, their children and links, and their text.
Packed = tuple[bytes, bytes, bytes]
NO_NODES = b"", b"", b""


def line_node(node: int, text: str) -> Packed:
    """Pack a node that has only text, with no children or links."""
    encoded = text.encode()
    return array("I", (node, 0, 0, 0, len(encoded))).tobytes(), b"", encoded


class LoggedStep(NamedTuple):
    """One run of a pass, as a log shows it."""

    name: str
    class_name: str
    unit: PassUnit
    printed: int = 0  # how much other text the log had by its end
    is_known_to_change: bool = False
    has_dump_before: bool = False
    has_dump_after: bool = False


class _Delta(NamedTuple):
    """One change to one global, with its packed nodes and the slot that it is filed under."""

    slot: int
    entity: int
    kind: Kind
    name: int
    instructions: int
    blocks: int
    nodes: bytes
    numbers: bytes
    text: bytes


class LogTables:
    """Collects a log's strings, ids and deltas, and the order of its globals."""

    def __init__(self) -> None:
        self.numbering = Numbering()
        self.placements: list[tuple[int, int, int]] = []
        self.slots = {INPUT}  # those that have a delta
        self._strings = {"": 0}
        self._deltas: list[_Delta] = []

    @property
    def has_globals(self) -> bool:
        """Whether any delta for a function or variable has been added."""
        return any(delta.entity for delta in self._deltas)

    def string(self, text: str) -> int:
        """The index of a string in the trace's string table, to which it is added if it is new."""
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
        """Add a delta. `size` is how many instructions and blocks the global has after it."""
        self._deltas.append(_Delta(slot, entity, kind, self.string(name), *size, *nodes))
        self.slots.add(slot)

    def move_before_steps(self, changes: Collection[tuple[int, int]]) -> None:
        """Move the deltas with these slots and entities out of their steps, to just before them."""
        for position, delta in enumerate(self._deltas):
            if (delta.slot, delta.entity) in changes:
                self._deltas[position] = delta._replace(slot=delta.slot & ~1)
        self.slots = {INPUT, *(delta.slot for delta in self._deltas)}

    def version_at(self, slot: int) -> int:
        """The version with all the deltas up to a slot's. Ask once they have all been added."""
        return bisect.bisect_right(sorted(self.slots), slot)

    def _step_rows(self, steps: list[LoggedStep]) -> tuple[Rows, Rows]:
        """Build the table of steps, and the table of the functions in each step's SCC."""
        slots, string = sorted(self.slots), self.string
        sizes: dict[int, tuple[int, int]] = {}
        totals, deltas = [0, 0], [delta for delta in reversed(self._deltas) if delta.entity]

        def state(slot: int, functions: list[int]) -> tuple[int, int, int]:
            """The version at a slot, with the size of these functions or else of the module."""
            while deltas and deltas[-1].slot <= slot:
                delta = deltas.pop()
                old_size = sizes.get(delta.name, (0, 0))
                sizes[delta.name] = delta.instructions, delta.blocks
                totals[0] += delta.instructions - old_size[0]
                totals[1] += delta.blocks - old_size[1]
            instructions, blocks = (0, 0) if functions else totals
            for function in functions:
                size = sizes.get(function, (0, 0))
                instructions, blocks = instructions + size[0], blocks + size[1]
            return bisect.bisect_right(slots, slot), instructions, blocks

        # Most steps change nothing, and are on the unit of the one before.
        rows, members = list[tuple[int, ...]](), list[tuple[int, int]]()
        last_unit = None
        after = 0, 0, 0
        functions: list[int] = []
        unit_string = 0
        for number, (name, class_name, unit, printed, is_known_to_change, _, _) in enumerate(steps):
            is_same_unit = unit == last_unit
            if not is_same_unit:
                last_unit, functions = unit, [*map(string, unit.functions)]
            names = string(name), string(class_name), functions[0] if len(functions) == 1 else 0
            if not is_same_unit:
                unit_string = string(
                    unit.loop if unit.scope == Scope.LOOP else ", ".join(unit.functions)
                )
            if len(functions) > 1:
                members += [(number, function) for function in functions]
            starts_as_last_ended = is_same_unit and 2 * number not in self.slots
            before = after if starts_as_last_ended else state(2 * number, functions)
            after = state(2 * number + 1, functions) if 2 * number + 1 in self.slots else before
            flags = is_known_to_change or before[0] != after[0], False, False
            ending = unit.scope, 0, UNKNOWN_TIME, printed
            rows.append((number, *names, unit_string, *before, *after, *flags, *ending))
        return np.array(rows, STEP), np.array(members, dtype_of(schema.MemberRow))

    def fields(self, steps: list[LoggedStep], unfinished: LoggedStep | None) -> dict[str, Any]:
        """The fields of a `TraceData` that hold the steps and deltas. This uses up the deltas."""
        self._deltas.sort(key=lambda delta: delta.slot)
        rows, members = self._step_rows([*steps, *filter(None, [unfinished])])
        versions = {slot: version for version, slot in enumerate(sorted(self.slots), 1)}
        node_type, delta_rows = dtype_of(schema.NodeRow), []
        nodes, numbers, text = bytearray(), bytearray(), bytearray()
        self._deltas.reverse()
        while self._deltas:
            delta = self._deltas.pop()
            nodes += delta.nodes
            numbers += delta.numbers
            text += delta.text
            ends = len(nodes) // node_type.itemsize, len(numbers) // 4, len(text)
            delta_rows.append((versions[delta.slot], *delta[1:6], 0, *ends))
        return {
            "strings": [*self._strings],
            "steps": rows[: len(steps)],
            "unfinished": rows[len(steps) :],
            "members": members,
            "analyses": np.zeros(0, dtype_of(schema.AnalysisRow)),
            "deltas": np.array(delta_rows, dtype_of(schema.DeltaRow)),
            "nodes": np.frombuffer(nodes, node_type),
            "numbers": np.frombuffer(numbers, np.uint32),
            "node_bytes": np.frombuffer(text, np.uint8),
            "placements": np.array(self.placements, dtype_of(schema.PlacementRow)),
            "replacements": np.zeros(0, dtype_of(schema.ReplacementRow)),
        }
