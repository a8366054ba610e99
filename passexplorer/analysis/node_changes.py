"""Follows some of the nodes of every global through a run, and decodes no others."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.authors import Authors
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.rows import Rows
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import tick

# Given a node's text, its global's state and whether it is the header: what it finds in the text.
Reader = Callable[[str, GlobalState, bool], list[str]]


class NodeChange(NamedTuple):
    """What one step did to one global. A node that it edited has both gone and come."""

    version: int  # the last that the step made
    before: GlobalState | None
    after: GlobalState
    gone: list[tuple[int, list[str]]]  # each node's id, and what was read in it
    come: list[tuple[int, list[str]]]


def node_changes(run: Recording, offsets: Rows, read: Reader) -> Iterator[NodeChange]:
    """The changes, global by global, to the nodes at these offsets in which `read` finds anything.

    `read` is given a node's text, its global's state, and whether it is the global's own line.
    """
    for entity in run.history.logged_at(offsets)[0]:
        tick()
        yield from _changes_of(run, entity, offsets, read)


def _changes_of(run: Recording, entity: int, offsets: Rows, read: Reader) -> Iterator[NodeChange]:
    """Yield the changes to one global's nodes at these offsets in which `read` finds anything."""
    states, nodes = run.history.life(entity)
    forms = nodes.holding(offsets)
    columns = forms.tolist(), nodes.ids[forms].tolist(), nodes.texts(forms), nodes.deltas(forms)
    matches = {
        form: (node, parts)
        for form, node, text, delta in zip(*columns, strict=True)
        if (parts := read(text, states[delta], node == entity))
    }
    if not matches:
        return
    is_match = np.zeros(len(nodes.ids), bool)
    is_match[list(matches)] = True
    first = states[nodes.deltas(np.array([min(matches)]))[0]].version
    authors, last = run.cached(Authors), run.data.last_version
    ends = {authors.end(state.version): state for state in states if state.version <= last}
    before = None
    old: dict[int, None] = {}
    for version, after in ends.items():
        tick()
        new: dict[int, None] = {}
        if version >= first and after.kind != Kind.GONE:
            tree = nodes.tree(entity, version)
            new = dict.fromkeys(tree[is_match[tree]].tolist())
        if old.keys() != new.keys():
            gone = [matches[form] for form in old if form not in new]
            come = [matches[form] for form in new if form not in old]
            yield NodeChange(version, before, after, gone, come)
        before, old = after, new
