"""Moves apart the edges that Graphviz has drawn on top of each other.

Graphviz keeps an edge clear of nodes, but not of other edges, and aims each at the middle of its
node. So the two edges between a loop's two blocks can become one line with two heads. No attribute
prevents that, and the DOT of LLVM's printers is not ours to change, so the SVG is corrected.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from passexplorer.graphs import curves
from passexplorer.graphs.curves import Rectangle
from passexplorer.tasks.progress import tick

# Distances between two lines, in points: they blur into one; they are plainly two.
_TOUCHING, _APART = 3.5, 8
# An edge is moved if this share of its length is touching one other edge, or not apart from it.
_MOST_TOUCHING, _MOST_CROWDED = 0.45, 0.9
# Edges that cross, or meet at a node, have this much in common, which is no reason to move further.
_USUAL_TOUCHING, _USUAL_CROWDING = 0.25, 0.6
_SAMPLES = 20
_GRID_SIZE = 16
# Moving one edge can crowd another, which the next round then moves.
_MOST_ROUNDS = 3
_SLIDES = (0, -6, 6, -14, 14, -28, 28)
_BOWS = (0, -7, 7, -14, 14)
# Graphviz ends an edge within this distance of its node's border.
_END_GAP = 4
# These are in the units of `_EdgeMap.badness`, where an edge that is wholly hidden has 3.4.
_COST_OF_A_POINT_MOVED = 0.004
_COST_OF_A_SAMPLE_IN_A_BOX = 0.5
# In a tangle no route is clear, so the search ends after this many if it has a tolerable one.
_USUAL_TRIES, _TOLERABLE_SCORE = 20, 1
# For an edge from a node to itself: the space between its ends, and how far it stands out.
_SELF_LOOP_OPENING, _SELF_LOOP_REACH = 10, 17

_GROUP = re.compile(r'(?=<g id="[^"]*" class="(?:node|edge|cluster)")')
_KIND = re.compile(r'<g id="[^"]*" class="(\w+)"')
_TITLE = re.compile(r"<title>(.*?)&#45;(?:&gt;|&#45;)(.*?)</title>", re.DOTALL)
_CURVE = re.compile(r'(<path [^>]*\bd=")([^"]*)')
_POLYGON = re.compile(r'(<polygon [^>]*\bpoints=")([^"]*)')
_LABEL = re.compile(
    r'<text [^>]*\bx="(-?[\d.]+)" y="(-?[\d.]+)"[^>]* font-size="([\d.]+)"[^>]*>([^<]*)'
)


class _End(NamedTuple):
    """One end of an edge: where it touches its node, and the corners of any arrowhead."""

    tip: complex
    arrowhead: tuple[complex, ...]
    is_at_port: bool


@dataclass(frozen=True)
class _Route:
    """The control points of an edge's curve, and its two ends."""

    controls: tuple[complex, ...]
    tail: _End
    head: _End
    is_self_loop: bool

    def line(self) -> list[complex]:
        """Returns it as straight segments, from one node to the other."""
        return [self.tail.tip, *curves.flattened(self.controls), self.head.tip]

    def moved(self, at_tail: complex, at_head: complex, at_middle: complex) -> "_Route":
        """Returns it with its ends moved, and its middle bowed out by a further `at_middle`."""
        travelled = curves.distances_along(self.controls)
        controls = []
        for point, distance in zip(self.controls, travelled, strict=True):
            share = distance / travelled[-1]
            bow = 4 * share * (1 - share) * at_middle
            controls.append(point + (1 - share) * at_tail + share * at_head + bow)
        tail, controls[0] = _moved_end(self.tail, at_tail, controls[0], controls[1])
        head, controls[-1] = _moved_end(self.head, at_head, controls[-1], controls[-2])
        return replace(self, controls=tuple(controls), tail=tail, head=head)


def _moved_end(end: _End, shift: complex, last: complex, previous: complex) -> tuple[_End, complex]:
    """Returns an end moved by `shift`, and where the curve then stops.

    `last` and `previous` are the moved curve's last two control points. An arrowhead is turned
    about its tip, to point the way that the curve now runs.
    """
    tip = end.tip + shift
    if tip in (last, previous) or not end.arrowhead:
        return end._replace(tip=tip), last
    turn = (previous - tip) / (last - tip)
    turn /= abs(turn)
    arrowhead = tuple(tip + (corner - end.tip) * turn for corner in end.arrowhead)
    return end._replace(tip=tip, arrowhead=arrowhead), tip + (last - tip) * turn


def _read_route(group: str) -> _Route | None:
    """Returns the route in an edge's SVG, or None unless it is one curve with plain arrowheads."""
    paths, title = _CURVE.findall(group), _TITLE.search(group)
    if len(paths) != 1 or not title or "<ellipse" in group or "<polyline" in group:
        return None
    controls = curves.points_in(paths[0][1])
    if len(set(controls)) < 2:
        return None
    stops = controls[0], controls[-1]
    ends = [_End(stop, (), ":" in name) for stop, name in zip(stops, title.groups(), strict=True)]
    for _, points in _POLYGON.findall(group):
        corners = curves.points_in(points)
        side = int(abs(corners[0] - stops[1]) < abs(corners[0] - stops[0]))
        if ends[side].arrowhead:
            return None
        _, tip_index = max((abs(corner - stops[side]), i) for i, corner in enumerate(corners))
        ends[side] = ends[side]._replace(tip=corners[tip_index], arrowhead=tuple(corners))
    return _Route(tuple(controls), ends[0], ends[1], is_self_loop=title[1] == title[2])


def _opened(route: _Route, node: Rectangle) -> _Route:
    """Returns a self-loop as a round loop on one side of its node, unless it is one already.

    On a low node, Graphviz draws it so flat that its halves hide each other, or the node does.
    """
    tail, head = route.tail, route.head
    if tail.tip == head.tip or tail.is_at_port or head.is_at_port:
        return route
    along = (head.tip - tail.tip) / abs(head.tip - tail.tip)
    centre = sum(node.corners) / 2
    outwards = 1j * along * math.copysign(1, ((tail.tip - centre) / along).imag)
    side = centre + outwards * (node.width if abs(outwards.real) > 0.5 else node.height) / 2
    reach = max(((point - side) / outwards).real for point in route.line())
    is_on_the_side = ((tail.tip - side) / outwards).real > -1
    if (
        is_on_the_side
        and abs(head.tip - tail.tip) >= _SELF_LOOP_OPENING
        and reach >= _SELF_LOOP_REACH
    ):
        return route
    # A curve goes about three quarters of the way to its control points.
    bend = side + outwards * max(reach, _SELF_LOOP_REACH) * 4 / 3
    bends = bend - along * _SELF_LOOP_OPENING, bend + along * _SELF_LOOP_OPENING
    at_tail = side + outwards - along * _SELF_LOOP_OPENING / 2 - tail.tip
    at_head = side + outwards + along * _SELF_LOOP_OPENING / 2 - head.tip
    tail, start = _moved_end(tail, at_tail, route.controls[0] + at_tail, bends[0])
    head, stop = _moved_end(head, at_head, route.controls[-1] + at_head, bends[1])
    return replace(route, controls=(start, *bends, stop), tail=tail, head=head)


def _with_route(group: str, old: _Route, new: _Route) -> str:
    """Returns an edge's SVG with a new route in place of the old one."""
    curve = f"M{curves.points_text(new.controls[:1])}C{curves.points_text(new.controls[1:])}"
    arrowheads = {old.tail.arrowhead: new.tail.arrowhead, old.head.arrowhead: new.head.arrowhead}

    def moved_arrowhead(polygon: re.Match[str]) -> str:
        return polygon[1] + curves.points_text(arrowheads[tuple(curves.points_in(polygon[2]))])

    return _POLYGON.sub(moved_arrowhead, _CURVE.sub(lambda path: path[1] + curve, group))


def _label_boxes(group: str) -> Iterator[Rectangle]:
    """Yields roughly the space that each line of an edge's label takes."""
    for *numbers, words in _LABEL.findall(group):
        x, baseline, size = map(float, numbers)
        if half_width := 0.3 * size * len(words.replace("&#160;", " ").strip()):
            yield Rectangle(x - half_width, baseline - size, x + half_width, baseline + 2)


def _square_of(point: complex) -> tuple[int, int]:
    """Returns the column and the row of the grid's square that a point is in."""
    return int(point.real // _GRID_SIZE), int(point.imag // _GRID_SIZE)


def _squares_near(start: complex, end: complex) -> Iterator[tuple[int, int]]:
    """Returns every square of the grid that has a point within `_APART` of a segment."""
    left, top = _square_of(
        complex(min(start.real, end.real) - _APART, min(start.imag, end.imag) - _APART)
    )
    right, bottom = _square_of(
        complex(max(start.real, end.real) + _APART, max(start.imag, end.imag) + _APART)
    )
    return itertools.product(range(left, right + 1), range(top, bottom + 1))


class _EdgeMap:
    """The nodes, labels and edges of a picture. An edge is known by the index of its SVG group."""

    def __init__(self, groups: list[str]) -> None:
        self.routes: dict[int, _Route] = {}
        self._nodes: list[Rectangle] = []
        self._labels: list[Rectangle] = []
        self._lines: dict[int, list[complex]] = {}
        # For each square of a grid, the segments of each edge that pass near it.
        self._grid: defaultdict[tuple[int, int], dict[int, list[tuple[complex, complex]]]]
        self._grid = defaultdict(dict)
        for index, group in enumerate(groups):
            kind = _KIND.match(group)
            if kind and kind[1] == "node" and (polygons := _POLYGON.findall(group)):
                corners = curves.points_in(" ".join(points for _, points in polygons))
                self._nodes.append(Rectangle.around(corners))
            elif kind and kind[1] == "edge" and (route := _read_route(group)):
                self._labels += _label_boxes(group)
                self.place(index, route)

    def place(self, edge: int, route: _Route) -> None:
        """Gives an edge a route, in place of any that it had."""
        for segment in itertools.pairwise(self._lines.get(edge, ())):
            for square in _squares_near(*segment):
                self._grid[square].pop(edge, None)
        self.routes[edge], self._lines[edge] = route, route.line()
        for segment in itertools.pairwise(self._lines[edge]):
            for square in _squares_near(*segment):
                self._grid[square].setdefault(edge, []).append(segment)

    def _crowding(self, edge: int, samples: list[complex]) -> tuple[float, float]:
        """Returns the largest shares of the samples that touch one other edge, and are near one."""
        touching: defaultdict[int, int] = defaultdict(int)
        near: defaultdict[int, int] = defaultdict(int)
        for point in samples:
            for other, segments in self._grid.get(_square_of(point), {}).items():
                if other != edge:
                    distance = min(curves.distance_to_segment(point, *ends) for ends in segments)
                    touching[other] += distance < _TOUCHING
                    near[other] += distance < _APART
        most_touching, most_near = (max(counts.values(), default=0) for counts in (touching, near))
        return most_touching / len(samples), most_near / len(samples)

    def is_hidden(self, edge: int) -> bool:
        """Returns whether so much of an edge lies along another that the two look like one."""
        touching, near = self._crowding(edge, curves.evenly_spaced(self._lines[edge], _SAMPLES))
        return touching >= _MOST_TOUCHING or near >= _MOST_CROWDED

    def badness(self, edge: int, route: _Route, obstacles: list[Rectangle]) -> float:
        """Returns a score for a route, which is 0 if it is clear of all edges and obstacles."""
        samples = curves.evenly_spaced(route.line(), _SAMPLES)
        touching, near = self._crowding(edge, samples)
        covered = sum(box.holds(point) for box in obstacles for point in samples)
        crowding = 4 * max(touching - _USUAL_TOUCHING, 0) + max(near - _USUAL_CROWDING, 0)
        return crowding + _COST_OF_A_SAMPLE_IN_A_BOX * covered

    def node_at(self, end: _End) -> Rectangle | None:
        """Returns the node that an end touches, or None if that node is not a box."""
        return next((box for box in self._nodes if box.grown(_END_GAP).holds(end.tip)), None)

    def _slides(self, end: _End) -> list[complex]:
        """Returns the shifts that keep an end on the same side of its node. A port's end stays."""
        node = self.node_at(end)
        if end.is_at_port or node is None:
            return [0]
        x, y = end.tip.real, end.tip.imag
        to_top_or_bottom = min(abs(y - node.top), abs(y - node.bottom))
        if to_top_or_bottom <= min(abs(x - node.left), abs(x - node.right)):
            return [s for s in _SLIDES if not s or node.left + 1 < x + s < node.right - 1]
        return [s * 1j for s in _SLIDES if not s or node.top + 1 < y + s < node.bottom - 1]

    def best_route(self, edge: int) -> _Route:
        """Returns the clearest of the routes near an edge's own, preferring a small move."""
        route = self.routes[edge]
        reach = Rectangle.around(self._lines[edge]).grown(max(_SLIDES) + max(_BOWS))
        obstacles = [box.grown(-1) for box in self._nodes + self._labels if box.overlaps(reach)]
        chord = route.head.tip - route.tail.tip
        sideways = 1j * chord / abs(chord) if chord else 1
        bows = [bow * sideways for bow in _BOWS]
        moves = itertools.product(self._slides(route.tail), self._slides(route.head), bows)
        best, lowest_score = route, self.badness(edge, route, obstacles)
        for tries, move in enumerate(sorted(moves, key=_cost_of_move)):
            is_good_enough = tries >= _USUAL_TRIES and lowest_score < _TOLERABLE_SCORE
            if is_good_enough or _cost_of_move(move) >= lowest_score:
                break
            candidate = route.moved(*move)
            score = self.badness(edge, candidate, obstacles) + _cost_of_move(move)
            if score < lowest_score:
                best, lowest_score = candidate, score
        return best


def _cost_of_move(move: tuple[complex, complex, complex]) -> float:
    """Returns what a move adds to a route's score. A bow costs more, since it bends the edge."""
    at_tail, at_head, at_middle = move
    return _COST_OF_A_POINT_MOVED * (abs(at_tail) + abs(at_head) + 3 * abs(at_middle))


def with_edges_apart(svg: str) -> str:
    """Returns Graphviz's SVG with each edge that another one hides moved to the side."""
    groups = _GROUP.split(svg)
    drawing = _EdgeMap(groups)
    original_routes = dict(drawing.routes)
    # A label stays where it is, so an edge that has none is the better one to move.
    edges = sorted(original_routes, key=lambda edge: any(_label_boxes(groups[edge])))
    for edge, route in original_routes.items():
        if route.is_self_loop and (node := drawing.node_at(route.tail)):
            drawing.place(edge, _opened(route, node))
    for _ in range(_MOST_ROUNDS):
        routes_before = dict(drawing.routes)
        stuck = set()
        for edge in filter(drawing.is_hidden, edges):
            tick()
            drawing.place(edge, drawing.best_route(edge))
            if drawing.routes[edge] == routes_before[edge]:
                stuck.add(edge)
        if drawing.routes == routes_before:
            break
        edges = [edge for edge in edges if edge not in stuck]
    for edge, route in drawing.routes.items():
        if route != original_routes[edge]:
            groups[edge] = _with_route(groups[edge], original_routes[edge], route)
    return "".join(groups)
