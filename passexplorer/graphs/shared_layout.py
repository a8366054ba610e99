"""One layout for a series of graphs, so that each node has the same place in all of them.

Graphviz lays out every node and edge of the series once, with a blank for each node that is as
large as the node ever gets. Each picture is then drawn here, in those places.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple
from xml.etree import ElementTree

from passexplorer.graphs import drawing, svg
from passexplorer.graphs.drawing import BORDER, LINE_HEIGHT, PADDING, PAPER, POINTS, Cell
from passexplorer.graphs.graph import draw
from passexplorer.graphs.parts import Edge, Node

_DASHES = {"dashed": "5,2", "dotted": "1,5"}
_SPACES = {"": svg.NAMESPACE}
_LINES = 2  # which of a node's four parts has its own lines
_MARGIN = 12


class _Room(NamedTuple):
    """The space that a node takes at its largest, in points."""

    width: int
    heights: tuple[int, ...]  # of the heading, the notes above, the lines, and the notes below


def keyed(nodes: list[Node], edges: list[Edge]) -> list[Edge]:
    """A graph's arrows, with the keys of their ends in place of the positions."""
    return [
        replace(edge, source=nodes[edge.source].key, target=nodes[edge.target].key)
        for edge in drawing.arrows(edges)
    ]


def _cell_svg(cell: Cell, x: float, y: float, width: float, height: float) -> str:
    """The SVG of a cell's background and text, given its top left corner."""
    left = x + (width / 2 if cell.is_centred else PADDING + 1)
    top = y + PADDING + POINTS - 1
    return svg.box(x, y, width, height, cell.fill) + "".join(
        svg.text(left, top + row * LINE_HEIGHT, line, bold=cell.is_bold, centred=cell.is_centred)
        for row, line in enumerate(cell.lines)
    )


def _shape_svg(shape: ElementTree.Element) -> str:
    """The SVG of a shape that Graphviz drew, without its namespaces."""
    plain = {name: value for name, value in shape.attrib.items() if not name.startswith("{")}
    return svg.element(shape.tag.rpartition("}")[2], shape.text or "", **plain)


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
        widest: dict[tuple[int, int], Edge] = {}
        for edge in edges:
            label = drawing.look_of(edge).get("label", "").strip()
            first = widest.get(ends := (edge.source, edge.target), Edge(*ends, back=edge.back))
            widest[ends] = replace(first, label=max(first.label, label, key=len))

        position = {key: index for index, key in enumerate(firsts)}
        placed = [
            replace(e, source=position[a], target=position[b]) for (a, b), e in widest.items()
        ]
        sizes = [(room.width, sum(room.heights)) for room in self._rooms.values()]
        dot = drawing.to_dot(list(firsts.values()), placed, across=False, sizes=sizes)
        root = ElementTree.fromstring(draw(dot))
        self._width, self._height = map(float, root.attrib["viewBox"].split()[2:])
        [graph] = root
        self._transform = graph.attrib["transform"]
        self._corners: dict[int, tuple[float, float]] = {}
        self._arrows: dict[tuple[int, int], list[ElementTree.Element]] = {}
        self._loops = ""
        self._read_layout(graph, list(firsts), list(widest))

    def _make_room(self, node: Node) -> None:
        """Enlarge a node's room, so that this form of it fits too."""
        parts = drawing.cells_of(node)
        room = self._rooms.get(node.key, _Room(0, (0,) * len(parts)))
        heights = (sum(cell.height for cell in cells) for cells in parts)
        width = max(room.width, *(cell.width for cells in parts for cell in cells))
        self._rooms[node.key] = _Room(width, tuple(map(max, room.heights, heights)))

    def _read_layout(
        self, graph: ElementTree.Element, keys: list[int], ends: list[tuple[int, int]]
    ) -> None:
        """Take each node's corner, each edge's shapes and the loops' boxes from Graphviz's SVG."""
        for group in graph.iterfind("g", _SPACES):
            title, *shapes = group
            if group.get("class") == "node":
                points = (point.split(",") for point in shapes[0].attrib["points"].split())
                corner = min((float(x), float(y)) for x, y in points)
                self._corners[keys[int(str(title.text).removeprefix("n"))]] = corner
            elif group.get("class") == "edge":
                # Graphviz numbers the edges from 1, in the order in which it was given them.
                self._arrows[ends[int(group.attrib["id"].removeprefix("edge")) - 1]] = shapes
            else:
                self._loops += "".join(map(_shape_svg, shapes))

    def node(self, node: Node) -> list[str]:
        """The SVG of a node's heading, notes above, lines, notes below and border, in a list."""
        (x, top), (width, heights) = self._corners[node.key], self._rooms[node.key]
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
        dashes = _DASHES["dashed"] if is_dashed else None
        border = svg.box(
            x, top, width, sum(heights), "none", stroke=colour, stroke_dasharray=dashes
        )
        return [*drawn, border]

    def span(self, key: int) -> tuple[float, float]:
        """How far down the picture a node's top and its foot are, from 0 to 1."""
        # Graphviz's y runs from minus the height to 0, apart from a small margin.
        top = 1 + self._corners[key][1] / self._height
        return top, top + sum(self._rooms[key].heights) / self._height

    def edge(self, edge: Edge) -> str:
        """The SVG of one of `keyed`'s edges."""
        look = drawing.look_of(edge)
        colour, drawn = look.get("color", BORDER), ""
        pen = {"stroke": colour, "stroke_width": look.get("penwidth")}
        for shape in self._arrows.get((edge.source, edge.target), ()):
            if line := shape.get("d"):
                dashes = _DASHES.get(look.get("style", ""))
                drawn += svg.element("path", d=line, fill="none", stroke_dasharray=dashes, **pen)
            elif head := shape.get("points"):
                drawn += svg.element("polygon", points=head, fill=colour, **pen)
            elif label := look.get("label"):
                x, y = float(shape.attrib["x"]), float(shape.attrib["y"])
                drawn += svg.text(x, y, label, fill=colour, centred=True)
        return drawn

    def surround(self, caption: str = "", columns: int = 0) -> tuple[str, str]:
        """The SVG that goes before the nodes and edges, and the SVG that goes after them.

        The picture is wide enough for a caption of `columns` characters.
        """
        width = max(self._width, columns * drawing.CHARACTER_WIDTH + 2 * _MARGIN)
        top = _MARGIN + LINE_HEIGHT if caption else 0
        place = f"translate({(width - self._width) / 2:.2f} {top:.2f}) {self._transform}"
        heading = svg.text(_MARGIN, _MARGIN + POINTS / 2, caption, bold=True) if caption else ""
        opening = svg.opening(width, self._height + top)
        return f'{opening}{heading}<g transform="{place}">{self._loops}', f"</g>{svg.CLOSING}"

    def picture(
        self, nodes: list[Node], edges: list[Edge], caption: str = "", columns: int = 0
    ) -> str:
        """One graph of the series, as SVG."""
        before, after = self.surround(caption, columns)
        arrows = map(self.edge, keyed(nodes, edges))
        return "".join((before, *arrows, *(p for node in nodes for p in self.node(node)), after))
