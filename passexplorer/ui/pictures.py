"""The graphs that the viewer shows, cut down to what can be drawn quickly."""

from dataclasses import replace
from typing import Any

from passexplorer.graphs.graph import Graph

# Past these, Graphviz takes longer than a reader will wait for each step.
_MOST_LINES = 700
_MOST_NODES_WITH_TEXT = 80
_MOST_NODES = 150
_NEIGHBOURHOOD = 60
# A call graph tangles long before it is slow.
_MOST_FUNCTIONS = 40
_NEIGHBOURING_FUNCTIONS = 20


def picture(graph: Graph, noun: str, near: str | None = None) -> dict[str, Any]:
    """A graph's SVG and DOT, who each node is, and what was left out. See Picture in types.js."""
    nodes, edges = graph._parts
    note = ""
    if len(nodes) > _MOST_NODES_WITH_TEXT or sum(len(node.lines) for node in nodes) > _MOST_LINES:
        note = f"Names only: the {noun} are too many or too long." * any(n.lines for n in nodes)
        graph = Graph(
            graph.title, [replace(n, lines=()) for n in nodes], edges, across=graph._across
        )
    most, kept = (
        (_MOST_FUNCTIONS, _NEIGHBOURING_FUNCTIONS)
        if noun == "functions"
        else (_MOST_NODES, _NEIGHBOURHOOD)
    )
    if len(nodes) > most:
        marked = [n for n, node in enumerate(nodes) if node.change not in ("", "same")]
        named = [n for n, node in enumerate(nodes) if node.name == near]
        graph = graph._around(named or marked or [0], kept)
        centre = near if named else "the change" if marked else nodes[0].name
        note = f"Only {len(graph._parts[0])} of {len(nodes):,} {noun}: those nearest to {centre}."
    return {
        "title": graph.title,
        "svg": graph.svg,
        "dot": graph.dot,
        "nodes": [[node.key, node.name, node.change] for node in graph._parts[0]],
        "note": note,
    }
