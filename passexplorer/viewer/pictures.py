"""The graphs that the viewer shows, cut down to what can be drawn quickly."""

from collections import defaultdict
from dataclasses import replace

from passexplorer.analysis.symbols import in_words, readable
from passexplorer.graphs.drawing import drawn_lines
from passexplorer.graphs.graph import Graph, parts_of, with_parts
from passexplorer.ir.names import mentioned_in
from passexplorer.viewer.protocol import DrawnNode, Picture

# Past these, Graphviz takes longer than a reader will wait for each step.
_MOST_LINES = 700
_MOST_NODES_WITH_TEXT = 80
_MOST_NODES = 150
_NEIGHBOURHOOD = 60
# A call graph tangles long before it is slow.
_MOST_FUNCTIONS = 40
_NEIGHBOURING_FUNCTIONS = 20


def _around(graph: Graph, centre: list[int], most: int) -> Graph:
    """The nodes nearest to those at these positions."""
    nodes, edges = parts_of(graph)
    neighbours = defaultdict(list)
    for edge in edges:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    reached = dict.fromkeys(centre)
    queue = list(reached)
    for position in queue:
        fresh = dict.fromkeys(n for n in neighbours[position] if n not in reached)
        reached |= fresh
        queue += fresh
    kept = {old: new for new, old in enumerate(sorted(queue[:most]))}
    inside = (edge for edge in edges if edge.source in kept and edge.target in kept)
    moved = [replace(e, source=kept[e.source], target=kept[e.target]) for e in inside]
    return with_parts(graph, [nodes[old] for old in kept], moved)


def with_source_names(graph: Graph) -> Graph:
    """The graph with no mangled symbol in its blocks' text."""
    nodes, edges = parts_of(graph)
    lines = iter(readable(*(line for node in nodes for line in (node.name, *node.lines))))
    renamed = [
        replace(n, label=next(lines), lines=tuple(next(lines) for _ in n.lines)) for n in nodes
    ]
    return with_parts(graph, renamed, edges)


def picture(graph: Graph, noun: str, near: str | None = None) -> Picture:
    """A graph's SVG and DOT, who each node is, and what was left out."""
    nodes, edges = parts_of(graph)
    note = ""
    if len(nodes) > _MOST_NODES_WITH_TEXT or sum(len(node.lines) for node in nodes) > _MOST_LINES:
        note = f"Names only: the {noun} are too many or too long." * any(n.lines for n in nodes)
        graph = with_parts(graph, [replace(node, lines=()) for node in nodes], edges)
    most, kept = (
        (_MOST_FUNCTIONS, _NEIGHBOURING_FUNCTIONS)
        if noun == "functions"
        else (_MOST_NODES, _NEIGHBOURHOOD)
    )
    if len(nodes) > most:
        marked = [n for n, node in enumerate(nodes) if node.change not in ("", "same")]
        named = [n for n, node in enumerate(nodes) if node.name == near]
        graph = _around(graph, named or marked or [0], kept)
        centre = (
            in_words(str(near)) if named else "the change" if marked else in_words(nodes[0].name)
        )
        note = (
            f"Only {len(parts_of(graph)[0])} of {len(nodes):,} {noun}: those nearest to {centre}."
        )
    return {
        "title": graph.title,
        "svg": graph.svg,
        "dot": graph.dot,
        "nodes": [
            DrawnNode(node.key, node.name, node.change, [*map(mentioned_in, drawn_lines(node))])
            for node in parts_of(graph)[0]
        ],
        "note": note,
    }
