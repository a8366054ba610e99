"""The part of a CFG that a slide shows when the whole does not fit."""

from collections import defaultdict
from dataclasses import replace

from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.parts import Edge, Node
from passexplorer.graphs.slides.diagram import Diagram, SlideGraph
from passexplorer.graphs.slides.page import BRANCH_LETTERS, ELLIPSIS

# More blocks than this hardly ever fit on a slide.
MOST_BLOCKS = 24
# Neighbours are added only up to this many blocks, which leaves room to spread them out.
_ENOUGH_BLOCKS = 12


def _nearest_first(graph: SlideGraph, wanted: list[int]) -> list[int]:
    """Returns the wanted keys, and then those of the blocks that are the fewest edges away."""
    neighbours = defaultdict(list)
    for arrow in graph.arrows:
        neighbours[arrow.source].append(arrow.target)
        neighbours[arrow.target].append(arrow.source)
    order = list(wanted)
    for key in order:
        if len(order) >= _ENOUGH_BLOCKS:
            break
        order += [other for other in dict.fromkeys(neighbours[key]) if other not in order]
    return order[: max(len(wanted), _ENOUGH_BLOCKS)]


def _part(graph: SlideGraph, keys: set[int]) -> SlideGraph:
    """Returns some blocks of a graph. An edge to or from any other ends at an ellipsis."""
    blocks = [block for block in graph.blocks if block.key in keys]
    hidden = len(graph.blocks) - len(blocks)
    loops = {block.key: block.loops for block in graph.blocks}
    arrows = []
    leaving: defaultdict[tuple[int, bool, bool, str, str], list[Edge]] = defaultdict(list)
    for arrow in graph.arrows:
        is_outgoing = arrow.source in keys
        if is_outgoing and arrow.target in keys:
            arrows.append(arrow)
        elif is_outgoing or arrow.target in keys:
            shown_end = arrow.source if is_outgoing else arrow.target
            leaving[shown_end, is_outgoing, arrow.back, arrow.change, arrow.kind].append(arrow)
    for number, ((_, is_outgoing, *_), alike) in enumerate(leaving.items(), 1):
        first = alike[0]
        far_ends = [arrow.target if is_outgoing else arrow.source for arrow in alike]
        far_loops = {loops[key] for key in far_ends}
        shared_loops = far_loops.pop() if len(far_loops) == 1 else ()
        # No block has a negative key.
        blocks.append(Node(ELLIPSIS, key=-number, faint=True, change="same", loops=shared_loops))
        has_letter = len(alike) == 1 and first.label in BRANCH_LETTERS.values()
        arrow = replace(first, label=first.label if has_letter else "")
        arrows.append(
            replace(arrow, target=-number) if is_outgoing else replace(arrow, source=-number)
        )
    return SlideGraph(blocks, arrows, hidden, graph.noun)


def part_around(
    graph: SlideGraph, wanted: list[int], frame: Rectangle
) -> tuple[SlideGraph, Diagram]:
    """Returns as much of a graph as fits a frame, and its diagram.

    It has the first of the wanted blocks, as many of the next as fit, and then their neighbours.
    """
    order = _nearest_first(graph, wanted)
    part = _part(graph, {order[0]})
    diagram = Diagram([part])
    most_that_fit, fewest_that_do_not = 1, len(order) + 1
    while fewest_that_do_not - most_that_fit > 1:
        count = (most_that_fit + fewest_that_do_not) // 2
        larger_part = _part(graph, set(order[:count]))
        larger_diagram = Diagram([larger_part])
        if larger_diagram.fits(frame):
            most_that_fit, part, diagram = count, larger_part, larger_diagram
        else:
            fewest_that_do_not = count
    return part, diagram.spread_out(frame)
