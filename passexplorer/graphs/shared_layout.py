"""One layout for a series of graphs, so that each node has the same place in all of them.

Graphviz lays out every node and edge of the series once, with a blank for each node that is as
large as the node ever gets. Each picture is then drawn here, in those places.
"""

from collections.abc import Iterable
from typing import NamedTuple

from passexplorer.graphs import drawing, svg
from passexplorer.graphs.drawing import LINE_HEIGHT, PADDING, PAPER, POINTS, Cell
from passexplorer.graphs.parts import Edge, Node
from passexplorer.graphs.placement import DASHES, Placement, keyed_arrows

_LINES = 2  # which of a node's four parts has its own lines


class _Room(NamedTuple):
    """The space that a node takes at its largest, in points."""

    width: int
    heights: tuple[int, ...]  # of the heading, the notes above, the lines, and the notes below


def _cell_svg(cell: Cell, x: float, y: float, width: float, height: float) -> str:
    """The SVG of a cell's background and text, given its top left corner."""
    left = x + (width / 2 if cell.is_centred else PADDING + 1)
    top = y + PADDING + POINTS - 1
    return svg.box(x, y, width, height, cell.fill) + "".join(
        svg.text(left, top + row * LINE_HEIGHT, line, bold=cell.is_bold, centred=cell.is_centred)
        for row, line in enumerate(cell.lines)
    )


class SharedLayout:
    """The places of all the nodes and edges of a series of graphs, by the nodes' keys.

    It is given every form that each node and edge takes. A node is in the loops of its first form.
    """

    def __init__(self, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
        self._rooms: dict[int, _Room] = {}
        firsts: dict[int, Node] = {}
        for node in nodes:
            firsts.setdefault(node.key, node)
            self._make_room(node)
        sizes = [(room.width, sum(room.heights)) for room in self._rooms.values()]
        self._placement = Placement(list(firsts.values()), sizes, edges)

    def _make_room(self, node: Node) -> None:
        """Enlarge a node's room, so that this form of it fits too."""
        parts = drawing.cells_of(node)
        room = self._rooms.get(node.key, _Room(0, (0,) * len(parts)))
        heights = (sum(cell.height for cell in cells) for cells in parts)
        width = max(room.width, *(cell.width for cells in parts for cell in cells))
        self._rooms[node.key] = _Room(width, tuple(map(max, room.heights, heights)))

    def node(self, node: Node) -> list[str]:
        """The SVG of a node's heading, notes above, lines, notes below and border, in a list."""
        x, top, _, _ = self._placement.boxes[node.key]
        width, heights = self._rooms[node.key]
        drawn = []
        for index, cells in enumerate(drawing.cells_of(node)):
            y, part = top + sum(heights[:index]), ""
            foot = y + heights[index]
            if heights[index] > sum(cell.height for cell in cells):
                fill = PAPER if index == _LINES or not cells else cells[-1].fill
                part = svg.box(x, y, width, foot - y, fill)
            for cell in cells:
                part += _cell_svg(cell, x, y, width, cell.height)
                y += cell.height
            drawn.append(part)
        colour, is_dashed = drawing.border_of(node)
        dashes = DASHES["dashed"] if is_dashed else None
        border = svg.box(
            x, top, width, sum(heights), "none", stroke=colour, stroke_dasharray=dashes
        )
        return [*drawn, border]

    def span(self, key: int) -> tuple[float, float]:
        """How far down the picture a node's top and its foot are, from 0 to 1."""
        # Graphviz's y runs from minus the height to 0, apart from a small margin.
        box, height = self._placement.boxes[key], self._placement.height
        return 1 + box.top / height, 1 + box.bottom / height

    def edge(self, edge: Edge) -> str:
        """The SVG of an edge whose ends are keys."""
        return self._placement.edge_svg(edge, drawing.look_of(edge))

    def opening_and_closing(self) -> tuple[str, str]:
        """The SVG that goes before the nodes and edges, and the SVG that goes after them."""
        placement = self._placement
        opening = svg.opening(placement.width, placement.height)
        group = f'<g transform="{placement.transform}">'
        return f"{opening}{group}{placement.loop_boxes_svg}", f"</g>{svg.CLOSING}"

    def picture(self, nodes: list[Node], edges: list[Edge]) -> str:
        """One graph of the series, as SVG."""
        before, after = self.opening_and_closing()
        arrows = map(self.edge, keyed_arrows(nodes, edges))
        parts = (part for node in nodes for part in self.node(node))
        return "".join((before, *arrows, *parts, after))
