"""Shades the area behind each loop.

Blocks keep their places while they move from loop to loop, so one box around a loop could take in
a block that is not in it. An area is therefore made of rectangles, none of which touches one.
"""

from collections import defaultdict
from collections.abc import Iterator

from passexplorer.graphs import svg
from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.parts import Edge, Node
from passexplorer.graphs.placement import Placement
from passexplorer.graphs.slides.page import LOOP_FILLS

# How far an innermost loop reaches beyond its blocks, and how much further each loop around it.
_LEAST_MARGIN, _FURTHER_MARGIN = 3.5, 2.5
_WIDEST_MARGIN = 8.5


def _rectangles(
    members: set[int],
    others: list[Rectangle],
    edges: list[Edge],
    placement: Placement,
    margin: float,
) -> list[Rectangle]:
    """Returns rectangles that cover a loop's blocks and most of its edges, and none of `others`."""

    def around(keys: set[int], inner_edges: list[Edge]) -> Rectangle:
        points = [corner for key in keys for corner in placement.boxes[key].corners]
        points += [point for edge in inner_edges for point in placement.lines_of(edge)[0]]
        return Rectangle.around(points).grown(margin)

    def is_clear(rectangle: Rectangle) -> bool:
        return not any(rectangle.overlaps(other) for other in others)

    edges = [edge for edge in edges if {edge.source, edge.target} <= members]
    for whole in (around(members, edges), around(members, [])):
        if is_clear(whole):
            return [whole]
    joins = [around({edge.source, edge.target}, []) for edge in edges]
    return [around({key}, []) for key in sorted(members)] + list(filter(is_clear, joins))


def loop_areas(
    blocks: list[Node], edges: list[Edge], placement: Placement
) -> Iterator[tuple[int, list[Rectangle]]]:
    """Yields each loop's depth, from 1, and the rectangles of its area. Outer loops come first."""
    members: defaultdict[tuple[int, ...], set[int]] = defaultdict(set)
    for block in blocks:
        for depth in range(1, len(block.loops) + 1):
            members[block.loops[:depth]].add(block.key)
    for loop in sorted(members, key=len):
        deepest = max(len(block.loops) for block in blocks if block.key in members[loop])
        margin = min(_LEAST_MARGIN + (deepest - len(loop)) * _FURTHER_MARGIN, _WIDEST_MARGIN)
        others = [placement.boxes[block.key] for block in blocks if block.key not in members[loop]]
        yield len(loop), _rectangles(members[loop], others, edges, placement, margin)


def area_svg(depth: int, rectangles: list[Rectangle]) -> str:
    """Returns the SVG of one of `loop_areas`."""
    fill = LOOP_FILLS[min(depth, len(LOOP_FILLS)) - 1]
    return "".join(svg.box(r.left, r.top, r.width, r.height, fill) for r in rectangles)
