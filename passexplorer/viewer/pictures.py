"""The graphs that the viewer shows, cut down to what can be drawn quickly."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from passexplorer.analysis.symbols import in_words
from passexplorer.graphs.drawing import drawn_lines
from passexplorer.graphs.edge_kinds import legend_of
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Node
from passexplorer.ir.names import mentioned_in
from passexplorer.viewer.lines import place_in_functions_file
from passexplorer.viewer.markers import count_markers, with_markers_folded
from passexplorer.viewer.protocol import DrawnNode, LegendRow, Picture

# Past these, Graphviz takes longer than a reader will wait for each step.
_MOST_LINES = 700
_MOST_NODES_WITH_TEXT = 80
_MOST_NODES = 150
_NEIGHBOURHOOD = 60
# A call graph tangles long before it is slow.
_MOST_FUNCTIONS = 40
_NEIGHBOURING_FUNCTIONS = 20


def _around(graph: Graph, centre: list[int], most: int) -> Graph:
    """The part of a graph that has the `most` nodes nearest to those at the `centre` positions."""
    nodes, edges = graph.parts
    neighbours = defaultdict(list)
    for edge in edges:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    reached = dict.fromkeys(centre)
    queue = list(reached)
    for position in queue:
        fresh = dict.fromkeys(other for other in neighbours[position] if other not in reached)
        reached |= fresh
        queue += fresh
    kept = {old: new for new, old in enumerate(sorted(queue[:most]))}
    inside = (edge for edge in edges if edge.source in kept and edge.target in kept)
    moved = [replace(edge, source=kept[edge.source], target=kept[edge.target]) for edge in inside]
    return graph.with_parts([nodes[old] for old in kept], moved)


def _without_text(graph: Graph, noun: str) -> tuple[Graph, str]:
    """The graph with only its nodes' names, if it has too much text to draw; and a note if so."""
    nodes, edges = graph.parts
    line_count = sum(len(node.lines) for node in nodes)
    if not line_count or (len(nodes) <= _MOST_NODES_WITH_TEXT and line_count <= _MOST_LINES):
        return graph, ""
    bare = graph.with_parts([replace(node, lines=()) for node in nodes], edges)
    return bare, f"Names only: the {noun} are too many or too long."


def _cut_down(graph: Graph, noun: str, near: str | None) -> tuple[Graph, str]:
    """The part of a graph around `near` or the change, if it is too large; and a note if so."""
    nodes = graph.parts[0]
    most, kept = _MOST_NODES, _NEIGHBOURHOOD
    if noun == "functions":
        most, kept = _MOST_FUNCTIONS, _NEIGHBOURING_FUNCTIONS
    if len(nodes) <= most:
        return graph, ""
    if centre := [index for index, node in enumerate(nodes) if node.name == near]:
        centre_name = in_words(str(near))
    elif centre := [index for index, node in enumerate(nodes) if node.change not in ("", "same")]:
        centre_name = "the change"
    else:
        centre, centre_name = [0], in_words(nodes[0].name)
    part = _around(graph, centre, kept)
    shown = len(part.parts[0])
    return part, f"Only {shown} of {len(nodes):,} {noun}: those nearest to {centre_name}."


def _drawn_node(node: Node, frames: tuple[int, ...]) -> DrawnNode:
    """A node as the viewer gets it, given the source lines that it comes from."""
    values = [*map(mentioned_in, drawn_lines(node))]
    # A port that has an edge is the name of the node at its other end.
    for index, port in enumerate(node.ports):
        values[index].append(port.partition(":")[0])
    place = place_in_functions_file(frames)
    return DrawnNode(node.key, node.name, node.change, values, place, frames)


def picture(
    graph: Graph,
    noun: str,
    near: str | None = None,
    *,
    folds_markers: bool | None = None,
    place_of: Callable[[Node], tuple[int, ...]] = lambda _: (),
) -> Picture:
    """A graph as the viewer gets it: its SVG and DOT, its nodes, and a note on what was left out.

    `noun` is what its nodes are: "blocks", "functions", "instructions" or "nodes". `folds_markers`
    is the user's choice on lifetime markers, or None for a picture that offers none. `place_of`
    gives the source lines of an instruction, as `SourceFiles.places_of` does.
    """
    note_on_text = ""
    # An instruction's text is short, and it says nothing without that.
    if noun == "blocks":
        graph, note_on_text = _without_text(graph, noun)
    graph, note_on_nodes = _cut_down(graph, noun, near)
    marker_count = 0 if folds_markers is None else count_markers(graph)
    if folds_markers and marker_count:
        graph = with_markers_folded(graph)
    return {
        "title": graph.title,
        "svg": graph.svg,
        "dot": graph.dot,
        "nodes": [_drawn_node(node, tuple(place_of(node))) for node in graph.parts[0]],
        "legend": [LegendRow(*look) for look in legend_of(graph.parts[1])],
        "note": note_on_nodes or note_on_text,
        "markers": marker_count,
    }
