"""Two graphs of a function in one, with what changed marked."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.structure import GraphKind, graph_of
from passexplorer.diffs.counterparts import name_in_pair
from passexplorer.diffs.sections import Differences, rows_of
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Change, Edge, Node
from passexplorer.ir.listing import ListingLine

_Key = Callable[[Node], Hashable]


def _merged_node(old: Node | None, new: Node | None, *, names_only: bool) -> Node:
    """One node for a block's old and new forms, whose lines are the diff of the two."""
    before, after = (node.lines if node else () for node in (old, new))
    change: Change = "same"
    if not old:
        change = "new"
    elif not new:
        change = "deleted"
    elif (old.name, before) != (new.name, after):
        change = "changed"
    rows = [] if names_only else rows_of([*map(ListingLine, before)], [*map(ListingLine, after)])
    pad = "" if change == "same" else " "
    lines = tuple(f"{row.tag}{pad}{row.line.text}" for row in rows)
    latest = new or old
    assert latest
    return replace(latest, lines=lines, change=change)


def _edges_by_ends(graph: Graph, key: _Key) -> dict[tuple[Hashable, Hashable], list[Edge]]:
    """A graph's edges, grouped by the keys of their source and their target."""
    nodes, edges = graph.parts
    groups: dict[tuple[Hashable, Hashable], list[Edge]] = {}
    for edge in edges:
        groups.setdefault((key(nodes[edge.source]), key(nodes[edge.target])), []).append(edge)
    return groups


def merge_graphs(old: Graph, new: Graph, key: _Key, *, names_only: bool) -> Graph:
    """One graph with the nodes and edges of both, each marked as new, deleted, changed or same.

    Nodes with the same key are the same node.
    """
    olds, news = ({key(node): node for node in graph.parts[0]} for graph in (old, new))
    position = {node_key: index for index, node_key in enumerate(news | olds)}
    nodes = [
        _merged_node(olds.get(node_key), news.get(node_key), names_only=names_only)
        for node_key in position
    ]
    # A deleted block is drawn in the loops that it was in, as far as they are still there.
    remaining_loops = {node.loops[:n] for node in news.values() for n in range(len(node.loops) + 1)}
    for index, node in enumerate(nodes):
        prefixes = (node.loops[:n] for n in range(len(node.loops), 0, -1))
        nodes[index] = replace(node, loops=next((p for p in prefixes if p in remaining_loops), ()))
    before, after = _edges_by_ends(old, key), _edges_by_ends(new, key)
    edges: list[Edge] = []
    for ends, parallel in (before | after).items():
        change: Change = "same"
        if ends not in before:
            change = "new"
        elif ends not in after:
            change = "deleted"
        source, target = (position[end] for end in ends)
        edges += (replace(edge, source=source, target=target, change=change) for edge in parallel)
    return Graph(f"Changes to the {(new if news else old).title}", nodes, edges)


def graph_diff(
    a: ModuleState, b: ModuleState, kind: GraphKind, function: str | None, *, names_only: bool
) -> Graph:
    """A function's CFG or dominator tree in two modules, as one graph that marks the changes."""
    name = name_in_pair(a, b, function)
    # A function may have been renamed on the way.
    pairs = Differences(a, b, name).pairs
    names = [state.name if state else name for state in pairs[0]] if pairs else [name, name]
    key: _Key = (lambda node: node.key) if a.run is b.run else (lambda node: node.name)
    return merge_graphs(*_graphs_of(a, b, kind, names), key, names_only=names_only)


def twin_graph_diff(
    a: ModuleState, b: ModuleState, kind: GraphKind, symbols: Sequence[str], *, names_only: bool
) -> Graph:
    """As `graph_diff`, for a function of each module. Their blocks go by their names."""
    old, new = _graphs_of(a, b, kind, symbols)
    return merge_graphs(old, new, lambda node: node.name, names_only=names_only)


def _graphs_of(
    a: ModuleState, b: ModuleState, kind: GraphKind, symbols: Sequence[str]
) -> tuple[Graph, Graph]:
    """The graph of a function of each module. It is empty where that has no blocks."""
    old, new = (
        graph_of(kind, symbol, side.listing(symbol).blocks, names_only=False)
        if symbol in side.definitions and side.listing(symbol).blocks
        else Graph("", [], [])
        for side, symbol in zip((a, b), symbols, strict=True)
    )
    return old, new
