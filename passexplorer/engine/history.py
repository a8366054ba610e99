"""The module at any version of a run, put together from the deltas that native/Delta.h writes.

A delta is eight uint32 (Delta's first six fields, then how many row fields and numbers follow),
a row of five uint32 for each node (id, name, then the lengths of its children, links and text),
all the children and links, and all the text. Nothing is decoded until it is asked for.
"""

from __future__ import annotations

import bisect
import enum
import functools
import struct
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from passexplorer.engine.log import Frame, Log

_HEAD = struct.Struct("8I")
_VERSION = attrgetter("version")


class Kind(enum.IntEnum):
    """What a delta is about."""

    GONE = 0
    VARIABLE = 1  # aliases and ifuncs too
    DECLARATION = 2
    DEFINITION = 3
    MODULE = 4
    METADATA = 5
    MACHINE = 6  # a function, from instruction selection on


class Delta(NamedTuple):
    """A change to one entity, and how the entity stands after it."""

    version: int
    entity: int
    kind: int
    name: str
    instructions: int
    blocks: int
    frame: bytes
    numbers_start: int
    text_start: int

    @property
    def rows(self) -> bytes:
        """The rows of its nodes."""
        return self.frame[_HEAD.size : self.numbers_start]

    @property
    def numbers(self) -> bytes:
        """Their children and links."""
        return self.frame[self.numbers_start : self.text_start]

    @property
    def text(self) -> bytes:
        """Their text."""
        return self.frame[self.text_start :]

    @property
    def is_defined(self) -> bool:
        """Whether it is a function with a body, in IR or in machine code."""
        return self.kind in (Kind.DEFINITION, Kind.MACHINE)


class Instruction(NamedTuple):
    """An instruction. Its text has its debug records above it, and may have several lines."""

    id: int
    text: str
    callee: int | None  # the id of the global that it calls, or 0 for an indirect call


class Block(NamedTuple):
    """A basic block."""

    id: int
    name: str
    label: str  # "" for an unnamed entry block, as in LLVM
    instructions: list[Instruction]
    successors: list[tuple[int, str]]  # a block's id, and the edge's label


class Listing(NamedTuple):
    """A global: its own line, and its blocks if it has any."""

    header: str
    blocks: list[Block]


class _Nodes:
    """The latest form of each node in a series of deltas."""

    def __init__(self, deltas: list[Delta]) -> None:
        rows = np.frombuffer(b"".join(d.rows for d in deltas), np.uint32).reshape(-1, 5)
        self._numbers = np.frombuffer(b"".join(d.numbers for d in deltas), np.uint32)
        self._text = b"".join(d.text for d in deltas)
        numbers_end = np.cumsum(rows[:, 2] + rows[:, 3], dtype=np.int64)
        self._rows = np.column_stack([rows, numbers_end, np.cumsum(rows[:, 4], dtype=np.int64)])
        self.latest = dict(zip(rows[:, 0].tolist(), range(len(rows)), strict=True))

    def __getitem__(self, node: int) -> tuple[str, int, list[int], list[int]]:
        """Its text, name, children and links."""
        _, name, children, links, size, numbers_end, end = self._rows[self.latest[node]].tolist()
        text = self._text[end - size : end].decode(errors="backslashreplace")
        if not children + links:
            return text, name, [], []
        numbers = self._numbers[numbers_end - children - links : numbers_end].tolist()
        return text, name, numbers[:children], numbers[children:]


def _up_to(deltas: list[Delta], version: int) -> list[Delta]:
    return deltas[: bisect.bisect_right(deltas, version, key=_VERSION)]


class History:
    """Every version of the module. The input is version 1."""

    def __init__(self, log: Log) -> None:
        self._strings = log.strings
        self._globals: defaultdict[int, list[Delta]] = defaultdict(list)
        self._module: list[Delta] = []
        self._metadata: list[Delta] = []
        self._all = [self._split(frame) for frame in log.frames[Frame.DELTA]]
        for delta in self._all:
            if delta.entity:
                self._globals[delta.entity].append(delta)
            else:
                (self._module if delta.kind == Kind.MODULE else self._metadata).append(delta)
        self._listing = functools.lru_cache(64)(functools.partial(_list, self._globals, log))

    @property
    def of_globals(self) -> list[Delta]:
        """Every delta of every global, oldest first."""
        return [delta for delta in self._all if delta.entity]

    @property
    def latest(self) -> int:
        """The last version."""
        return self._all[-1].version

    def _split(self, frame: bytes) -> Delta:
        version, entity, kind, name, instructions, blocks, rows, numbers = _HEAD.unpack_from(frame)
        middle = _HEAD.size + 4 * rows
        parts = frame, middle, middle + 4 * numbers
        return Delta(version, entity, kind, self._strings[name], instructions, blocks, *parts)

    def between(self, one: int, other: int) -> list[Delta]:
        """The deltas that lead from one version to the other."""
        start, end = (bisect.bisect_right(self._all, v, key=_VERSION) for v in sorted((one, other)))
        return self._all[start:end]

    def state(self, entity: int, version: int) -> Delta | None:
        """The latest delta of a global, or None if the global is not there."""
        deltas = self._globals.get(entity, [])
        count = bisect.bisect_right(deltas, version, key=_VERSION)
        return deltas[count - 1] if count and deltas[count - 1].kind != Kind.GONE else None

    def preamble(self, version: int) -> str:
        """The module's own lines: its target, inline assembly and named metadata."""
        return _Nodes(_up_to(self._module, version)[-1:])[0][0]

    def globals(self, version: int) -> list[Delta]:
        """The latest delta of each global, in the module's order."""
        order = _Nodes(_up_to(self._module, version)[-1:])[0][2]
        return [state for entity in order if (state := self.state(entity, version))]

    def header(self, state: Delta) -> str:
        """A global's own line, as it stands after that delta."""
        return _Nodes(_up_to(self._globals[state.entity], state.version))[state.entity][0]

    def listing(self, state: Delta) -> Listing:
        """A global as it stands after that delta."""
        return self._listing(state.entity, state.version)

    def metadata(self, version: int) -> Metadata:
        """The definitions of the metadata nodes."""
        return Metadata(_Nodes(_up_to(self._metadata, version)))


class Metadata:
    """Definitions of metadata nodes, by their numbers."""

    def __init__(self, nodes: _Nodes) -> None:
        self._nodes = nodes

    def get(self, number: int) -> str | None:
        """The line that defines a node."""
        return self._nodes[number][0] if number in self._nodes.latest else None

    def edited_in(self, later: Metadata) -> list[int]:
        """The nodes that both have, and that were written down again in between."""
        theirs = later._nodes.latest
        return [n for n, row in self._nodes.latest.items() if theirs.get(n, row) != row]


def _list(deltas: dict[int, list[Delta]], log: Log, entity: int, version: int) -> Listing:
    nodes = _Nodes(_up_to(deltas[entity], version))
    header, _, block_ids, _ = nodes[entity]
    blocks = []
    for block in block_ids:
        label, name, members, edges = nodes[block]
        instructions = []
        for member in members:
            text, _, _, callee = nodes[member]
            instructions.append(Instruction(member, text, callee[0] if callee else None))
        labels = (log.strings[text] for text in edges[1::2])
        successors = list(zip(edges[::2], labels, strict=True))
        blocks.append(Block(block, log.strings[name], label, instructions, successors))
    return Listing(header, blocks)
