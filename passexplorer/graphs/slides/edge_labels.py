"""Puts each edge's label beside its edge.

Graphviz would give labels a rank of their own, which takes a third of a slide's height.
"""

from collections.abc import Iterator

from passexplorer.graphs import curves, svg
from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.drawing import CHARACTER_WIDTH
from passexplorer.graphs.parts import Edge
from passexplorer.graphs.placement import Placement
from passexplorer.graphs.slides.page import ELLIPSIS, look_of_edge

_CAPITAL_HEIGHT = 8.0
# The space between a label and its own edge.
_GAP = 2.5
_STEP = 2
# A label is looked for at this many points of its edge, from the tail.
_MOST_POINTS = 40
# What adds to a place's badness. Each point of another edge that is only near it adds 1.
_ON_A_BOX, _ON_A_LINE = 100, 8
_DIRECTIONS = (1, -1, 1j, -1j, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j)


def _points_along(line: list[complex]) -> list[complex]:
    """Returns points along a line that are too close together for a letter to fit between."""
    return curves.evenly_spaced(line, int(curves.distances_along(line)[-1] / _STEP) + 1)


def _places_beside(points: list[complex], label: str) -> Iterator[Rectangle]:
    """Yields the places that a label could have beside an edge, the nearest to its tail first."""
    half_width, half_height = len(label) * CHARACTER_WIDTH / 2, _CAPITAL_HEIGHT / 2
    for point in points[2::2][:_MOST_POINTS] or points:
        for direction in _DIRECTIONS:
            gap = _GAP / abs(direction)
            x = point.real + direction.real * (half_width + gap)
            y = point.imag + direction.imag * (half_height + gap)
            yield Rectangle(x - half_width, y - half_height, x + half_width, y + half_height)


def _clearest_place(
    arrow: Edge,
    label: str,
    points: dict[Edge, list[complex]],
    taken: list[Rectangle],
    bounds: Rectangle,
) -> tuple[Rectangle, int]:
    """Returns the place for an edge's label that covers the least, and how bad that place is."""
    # Beside the tail of a back edge, a label could be taken for that of the block's other edge.
    start = len(points[arrow]) // 4 if arrow.back else 0
    places = list(_places_beside(points[arrow][start:], label))
    reach = Rectangle.around(corner for place in places for corner in place.corners).grown(6)
    boxes = [box for box in taken if box.overlaps(reach)]
    own_points = list(filter(reach.holds, points[arrow]))
    other_points = [
        p for other in points if other != arrow for p in points[other] if reach.holds(p)
    ]

    def badness(place: Rectangle) -> int:
        touching, near = place.grown(1), place.grown(5)
        is_outside = not all(map(bounds.holds, place.corners))
        near_points = list(filter(near.holds, other_points))
        covered = sum(map(touching.holds, own_points + near_points))
        collisions = is_outside + sum(map(touching.overlaps, boxes))
        return _ON_A_BOX * collisions + _ON_A_LINE * covered + len(near_points)

    best, least_badness = places[0], badness(places[0])
    for place in places:
        if not least_badness:
            break
        if (score := badness(place)) < least_badness:
            best, least_badness = place, score
    return best, least_badness


def labels_svg(
    arrows: list[Edge], blocks: list[Rectangle], placement: Placement, bounds: Rectangle
) -> str:
    """Returns the SVG of the arrows' labels, which keep within `bounds` and clear of `blocks`.

    An ellipsis stands for a long label, such as a switch's cases, that has no room.
    """
    points = {}
    for arrow in arrows:
        points[arrow] = [p for line in placement.lines_of(arrow) for p in _points_along(line)]
    taken, drawn = list(blocks), ""
    # A long label is the hardest to place, so it chooses first.
    for arrow in sorted(arrows, key=lambda arrow: -len(arrow.label)):
        if arrow.label and points[arrow]:
            label = arrow.label
            place, badness = _clearest_place(arrow, label, points, taken, bounds)
            if badness >= _ON_A_BOX and len(label) > 1:
                label = ELLIPSIS
                place, _ = _clearest_place(arrow, label, points, taken, bounds)
            taken.append(place.grown(2))
            middle, colour = (place.left + place.right) / 2, look_of_edge(arrow)["color"]
            drawn += svg.text(middle, place.bottom, label, fill=colour, centred=True)
    return drawn
