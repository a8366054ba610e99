"""The module at any version of a run, put together from its deltas.

Nothing is decoded until it is asked for, and versions share the blocks that they have in common.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from passexplorer.ir.listing import BlockText, InstructionText, Listing
from passexplorer.store.data import TraceData
from passexplorer.store.nodes import Nodes, share_starts
from passexplorer.store.rows import Rows
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import tick

# How many globals' decoded text is kept.
_MOST_GLOBALS = 64


class GlobalState(NamedTuple):
    """The state of a global after one of its deltas. See `schema.DeltaRow`."""

    version: int
    entity: int
    kind: int
    name: str
    instructions: int
    blocks: int
    fingerprint: int

    @property
    def is_defined(self) -> bool:
        """Whether it is a function with a body, in IR or in machine code."""
        return self.kind in (Kind.DEFINITION, Kind.MACHINE)


class _GlobalHistory:
    """Decodes one global at any version, and keeps what it has decoded."""

    def __init__(self, data: TraceData, entity: int, deltas: Rows) -> None:
        self._strings = data.strings
        self._entity = np.array([entity])
        self._nodes = Nodes(data, deltas)
        self._instructions: dict[int, InstructionText] = {}
        self._blocks: dict[tuple[int, ...], BlockText] = {}

    def header(self, version: int) -> str:
        """The global's first line at a version."""
        return self._nodes.texts(self._nodes.forms(self._entity, version))[0]

    def calls(self, version: int) -> dict[int, int]:
        """The id of each of the function's calls at a version, and that of its callee."""
        return self._nodes.calls(self._nodes.tree(int(self._entity[0]), version))

    def position(self, node: int, version: int) -> int | None:
        """The index of a block or an instruction in the function as printed, if it is there."""
        nodes = self._nodes
        blocks = nodes.children(nodes.forms(self._entity, version))[0]
        members, ends = nodes.children(nodes.forms(blocks, version))
        in_order = np.insert(members, [0, *ends][:-1], blocks)
        return next(iter((in_order == node).nonzero()[0].tolist()), None)

    def _decode(self, keys: list[tuple[int, ...]]) -> None:
        """Make the blocks that have these forms: their own, then those of their instructions."""
        nodes, decoded = self._nodes, self._instructions
        new = list({form for key in keys for form in key[1:] if form not in decoded})
        parts = zip(new, nodes.ids[new].tolist(), nodes.texts(new), nodes.links(new), strict=True)
        for form, node, text, links in parts:
            decoded[form] = InstructionText(node, text, links[0] if links else None)
        block_forms = [key[0] for key in keys]
        columns = (
            nodes.ids[block_forms].tolist(),
            nodes.names[block_forms].tolist(),
            nodes.texts(block_forms),
        )
        for key, node, name, label, links in zip(
            keys, *columns, nodes.links(block_forms), strict=True
        ):
            labels = (self._strings[text] for text in links[1::2])
            edges = list(zip(links[::2], labels, strict=True))
            members = [decoded[form] for form in key[1:]]
            self._blocks[key] = BlockText(node, self._strings[name], label, members, edges)

    def listing(self, version: int) -> Listing:
        """The global's whole text at a version. Only blocks that are new are decoded."""
        nodes = self._nodes
        root = nodes.forms(self._entity, version)
        blocks = nodes.forms(nodes.children(root)[0], version)
        members, ends = nodes.children(blocks)
        forms = nodes.forms(members, version).tolist()
        spans = zip(blocks.tolist(), [0, *ends], ends, strict=False)
        keys = [(block, *forms[start:end]) for block, start, end in spans]
        if missing := [key for key in keys if key not in self._blocks]:
            self._decode(missing)
        return Listing(nodes.texts(root)[0], [self._blocks[key] for key in keys])


class Definitions:
    """The definitions of metadata nodes, or of types and comdats, at one version."""

    def __init__(self, nodes: Nodes, version: int) -> None:
        self._nodes, self._version = nodes, version

    def get(self, key: int) -> str | None:
        """The line that defines a key, or None. A metadata node's key is its number."""
        form = self._nodes.form(key, self._version)
        return None if form is None else self._nodes.texts([form])[0]

    def get_many(self, keys: Iterable[int]) -> dict[int, str]:
        """The line that defines each of these keys, for those that have one."""
        # A damaged trace may have any digits in its text, and no key is that large.
        wanted = np.fromiter((key for key in keys if key < 2**31), np.int64)
        forms = self._nodes.existing_forms(wanted, self._version)
        return dict(zip(self._nodes.ids[forms].tolist(), self._nodes.texts(forms), strict=True))

    @property
    def version(self) -> int:
        """The earliest version of the module that has just these definitions."""
        return self._nodes.last_version(self._version)

    def all(self) -> list[str]:
        """Every line that has been defined, including those that the module no longer uses."""
        keys = np.unique(self._nodes.ids[: self._nodes.count(self._version)])
        return self._nodes.texts(self._nodes.forms(keys, self._version))

    def edited_until(self, version: int) -> list[int]:
        """The keys that both versions have, and that were defined again in between."""
        early, late = sorted((self._version, version))
        logged = self._nodes.ids[self._nodes.count(early) : self._nodes.count(late)]
        return [key for key in set(logged.tolist()) if self._nodes.form(key, early) is not None]


class History:
    """Every version of the module. The input is version 1."""

    def __init__(self, data: TraceData) -> None:
        self._data = data
        self._of_kind = functools.cache(functools.partial(_nodes_of_kind, data))
        self._order = functools.lru_cache(4)(functools.partial(_order_after, data.placements))
        self._globals: dict[int, _GlobalHistory] = {}

    @functools.cached_property
    def _versions(self) -> Rows:
        return np.ascontiguousarray(self._data.deltas["version"])

    @functools.cached_property
    def _keys(self) -> Rows:
        """Each delta's entity and then its index, in order."""
        entities = self._data.deltas["entity"].astype(np.int64)
        return np.sort(entities << 32 | np.arange(len(entities)))

    def _states(self, deltas: Rows) -> list[GlobalState]:
        """The `GlobalState` for each of the deltas with these indexes."""
        text = self._data.strings
        rows = self._data.deltas[list(GlobalState._fields)][deltas].tolist()
        return [
            GlobalState(version, entity, kind, text[name], instructions, blocks, fingerprint)
            for version, entity, kind, name, instructions, blocks, fingerprint in rows
        ]

    def _count(self, version: int) -> int:
        """How many deltas were logged up to a version."""
        return int(self._versions.searchsorted(version, side="right"))

    def between(self, one: int, other: int) -> list[GlobalState]:
        """The globals' deltas that lead from one version to the other. Version 0 has nothing."""
        deltas = np.arange(*map(self._count, sorted((one, other))))
        return self._states(deltas[self._data.deltas["entity"][deltas] != 0])

    def _latest(self, entities: Iterable[int], version: int) -> Rows:
        """The last delta of each of these globals that is there at a version."""
        wanted = np.fromiter(entities, np.int64)
        keys = self._keys[self._keys.searchsorted(wanted << 32 | self._count(version)) - 1]
        deltas = (keys & 0xFFFFFFFF)[(keys >> 32 == wanted)]
        is_there = self._data.deltas["kind"][deltas] != Kind.GONE
        present: Rows = deltas[is_there & (self._versions[deltas] <= version)]
        return present

    def states(self, entities: Iterable[int], version: int) -> list[GlobalState]:
        """The state of each of some globals at a version. Those that are absent are left out."""
        return self._states(self._latest(entities, version))

    def state(self, entity: int, version: int) -> GlobalState | None:
        """The state of a global at a version, or None if the module does not have it then."""
        return next(iter(self.states([entity], version)), None)

    def _order_at(self, version: int) -> list[int]:
        """The ids of the globals in the module's order at a version, with any that have gone."""
        return self._order(int(self._data.placements["version"].searchsorted(version, "right")))

    def globals(self, version: int) -> list[GlobalState]:
        """The state of every global at a version, in the module's order."""
        return self.states(self._order_at(version), version)

    def in_order(self, states: Iterable[GlobalState], version: int) -> list[GlobalState]:
        """Some globals in the module's order at a version, where any that has gone last stood."""
        places = {entity: place for place, entity in enumerate(self._order_at(version))}
        return sorted(states, key=lambda state: places[state.entity])

    def defined(self, version: int) -> list[int]:
        """The ids of the functions that have a body at a version, in the module's order."""
        rows = self._data.deltas[self._latest(self._order_at(version), version)]
        has_body = (rows["kind"] == Kind.DEFINITION) | (rows["kind"] == Kind.MACHINE)
        entities: list[int] = rows["entity"][has_body].tolist()
        return entities

    def _deltas_of(self, entity: int) -> Rows:
        """The indexes of all of a global's deltas, in order."""
        start, end = self._keys.searchsorted([entity << 32, entity + 1 << 32])
        deltas: Rows = self._keys[start:end] & 0xFFFFFFFF
        return deltas

    def life(self, entity: int) -> tuple[list[GlobalState], Nodes]:
        """The state of a global after each of its deltas, and the nodes that those logged."""
        deltas = self._deltas_of(entity)
        return self._states(deltas), Nodes(self._data, deltas)

    def definitions(self, kind: Kind) -> list[tuple[int, int, str]]:
        """The version, key and text of all that was logged of the preamble, metadata or types."""
        nodes = self._of_kind(kind)
        forms = np.arange(len(nodes.ids))
        versions = self._versions[self._data.deltas["kind"] == kind][nodes.deltas(forms)]
        return list(zip(versions.tolist(), nodes.ids.tolist(), nodes.texts(forms), strict=True))

    def offsets_of(self, pieces: Iterable[bytes]) -> Rows:
        """Where in the nodes' texts any of these may start, in order. None may be empty.

        Every byte outside ASCII is listed too, since it may read otherwise once it is decoded.
        """
        text = self._data.node_bytes.view(np.uint8)
        offsets = [(text > 127).nonzero()[0]]
        for piece in pieces:
            tick()
            starts = (text[: max(len(text) - len(piece) + 1, 0)] == piece[0]).nonzero()[0]
            for position in range(1, len(piece)):
                starts = starts[text[starts + position] == piece[position]]
            offsets.append(starts)
        return np.sort(np.concatenate(offsets))

    def logged_at(self, offsets: Rows) -> tuple[list[int], set[Kind]]:
        """The globals, and the kinds of delta, that these offsets are in."""
        ends = self._data.deltas["text_end"].astype(np.int64)
        rows = self._data.deltas[np.diff(offsets.searchsorted(ends), prepend=0) > 0]
        entities = sorted(set(rows["entity"].tolist()) - {0})
        return entities, {*map(Kind, set(rows["kind"].tolist()))}

    def _global(self, entity: int) -> _GlobalHistory:
        """The decoder of a global. Only the most recently used ones are kept."""
        history = self._globals.pop(entity, None)
        if history is None:
            history = _GlobalHistory(self._data, entity, self._deltas_of(entity))
        self._globals[entity] = history
        for oldest in list(self._globals)[:-_MOST_GLOBALS]:
            self._globals.pop(oldest, None)
        return history

    def header(self, state: GlobalState) -> str:
        """The first line of a function, or the one line of any other global."""
        return self._global(state.entity).header(state.version)

    def listing(self, state: GlobalState) -> Listing:
        """The whole text of a global: its first line, and any blocks."""
        return self._global(state.entity).listing(state.version)

    def position(self, state: GlobalState, node: int) -> int | None:
        """Where a block or an instruction is among a function's, as printed, if it is there."""
        return self._global(state.entity).position(node, state.version)

    def calls(self, state: GlobalState) -> dict[int, int]:
        """The id of each of a function's calls, and that of its callee, or 0 if it is indirect."""
        return self._global(state.entity).calls(state.version)

    def callers(self, entity: int, version: int) -> list[GlobalState]:
        """The functions that call a given global directly, at a version."""
        data = self._data
        ends = data.deltas["numbers_end"].astype(np.int64)
        deltas = ends.searchsorted((data.numbers == entity).nonzero()[0], side="right")
        suspects = set(data.deltas["entity"][deltas[deltas < len(ends)]].tolist()) - {0}
        states = self.states(sorted(suspects), version)
        return [state for state in states if entity in self.calls(state).values()]

    def entities_named(self, name: str) -> list[int]:
        """The globals that have a name at any version, oldest first."""
        return self._named.get(name, [])

    @functools.cached_property
    def _named(self) -> dict[str, list[int]]:
        """The ids of the globals that have had each name, oldest first."""
        entities: dict[str, list[int]] = {}
        for entity, name in sorted(set(self._data.deltas[["entity", "name"]].tolist())):
            if entity:
                entities.setdefault(self._data.strings[name], []).append(entity)
        return entities

    def preamble(self, version: int) -> str:
        """The module's own lines: its target, inline assembly and named metadata."""
        return Definitions(self._of_kind(Kind.PREAMBLE), version).get(0) or ""

    def metadata(self, version: int) -> Definitions:
        """The definitions of the metadata nodes."""
        return Definitions(self._of_kind(Kind.METADATA), version)

    def types(self, version: int) -> Definitions:
        """The definitions of the struct types and the comdats."""
        return Definitions(self._of_kind(Kind.TYPES), version)

    def logged(self, one: int, other: int) -> tuple[list[int], str]:
        """The numbers and the text of the nodes that lead from one version to a later one."""
        data, deltas = self._data, np.array([self._count(one), self._count(other)])
        numbers, text = (
            slice(*share_starts(data, field, deltas)) for field in ("numbers_end", "text_end")
        )
        return data.numbers[numbers].tolist(), str(data.node_bytes[text].data, "utf-8", "replace")


def _nodes_of_kind(data: TraceData, kind: Kind) -> Nodes:
    """The nodes that were logged by all the deltas of one kind."""
    return Nodes(data, (data.deltas["kind"] == kind).nonzero()[0])


def _order_after(placements: Rows, count: int) -> list[int]:
    """The globals after so many placements, including those that have gone since."""
    # A circular list, whose head is 0.
    following, previous = {0: 0}, {0: 0}
    for _, entity, after in placements[:count].tolist():
        if entity in following:
            following[previous[entity]] = following[entity]
            previous[following[entity]] = previous[entity]
        previous[entity] = after
        following[entity] = following[after]
        previous[following[entity]] = entity
        following[after] = entity
    order = [following[0]]
    while order[-1]:
        order.append(following[order[-1]])
    return order[:-1]
