"""Where Graphviz puts some boxes and the arrows between them, for pictures that we draw."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from xml.etree import ElementTree

from passexplorer.graphs import curves, drawing, svg
from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.graph import draw
from passexplorer.graphs.parts import Edge, Node

DASHES = {"dashed": "5,2", "dotted": "1,4"}
_NAMESPACES = {"": svg.NAMESPACE}


def keyed_arrows(nodes: list[Node], edges: list[Edge]) -> list[Edge]:
    """Returns a graph's arrows, with the keys of their ends in place of the positions."""
    return [
        replace(edge, source=nodes[edge.source].key, target=nodes[edge.target].key)
        for edge in drawing.arrows(edges)
    ]


def _shape_svg(shape: ElementTree.Element) -> str:
    """Returns the SVG of a shape that Graphviz drew, without its namespaces."""
    plain = {name: value for name, value in shape.attrib.items() if not name.startswith("{")}
    return svg.element(shape.tag.rpartition("}")[2], shape.text or "", **plain)


class Placement:
    """A place for each node, by its key, and a route for each edge, by the keys of its ends.

    `sizes` has each node's width and height. `edges` come from `keyed_arrows`, and may have
    several forms of one edge, which then has room for the longest label. All places are inside
    `transform`.
    """

    def __init__(
        self,
        nodes: list[Node],
        sizes: list[tuple[int, int]],
        edges: Iterable[Edge],
        gaps: drawing.NodeGaps | None = None,
        *,
        across: bool = False,
    ) -> None:
        widest: dict[tuple[int, int], Edge] = {}
        for edge in edges:
            ends = edge.source, edge.target
            first = widest.get(ends, Edge(*ends, back=edge.back, goes_around=edge.goes_around))
            widest[ends] = replace(first, label=max(first.label, edge.label, key=len))
        self._laid_out_backwards = {ends for ends, edge in widest.items() if edge.back}
        position = {node.key: index for index, node in enumerate(nodes)}
        placed = [
            replace(edge, source=position[edge.source], target=position[edge.target])
            for edge in widest.values()
        ]
        dot = drawing.to_dot(nodes, placed, across=across, sizes=sizes, gaps=gaps)
        root = ElementTree.fromstring(draw(dot))
        self.width, self.height = map(float, root.attrib["viewBox"].split()[2:])
        [graph] = root
        self.transform = graph.attrib["transform"]
        self.boxes: dict[int, Rectangle] = {}
        self.loop_boxes_svg = ""
        self._shapes: dict[tuple[int, int], list[ElementTree.Element]] = {}
        self._read_layout(graph, list(position), list(widest))

    def _read_layout(
        self, graph: ElementTree.Element, keys: list[int], ends: list[tuple[int, int]]
    ) -> None:
        """Takes each node's box, each edge's shapes and the loops' boxes from Graphviz's SVG."""
        for group in graph.iterfind("g", _NAMESPACES):
            title, *shapes = group
            if group.get("class") == "node":
                key = keys[int(str(title.text).removeprefix("n"))]
                self.boxes[key] = Rectangle.around(curves.points_in(shapes[0].attrib["points"]))
            elif group.get("class") == "edge":
                # Graphviz numbers the edges from 1, in the order in which it was given them.
                self._shapes[ends[int(group.attrib["id"].removeprefix("edge")) - 1]] = shapes
            else:
                self.loop_boxes_svg += "".join(map(_shape_svg, shapes))

    def lines_of(self, edge: Edge) -> list[list[complex]]:
        """Returns an arrow's curve and then its arrowhead, each as straight segments."""
        lines = []
        for shape in self._shapes.get((edge.source, edge.target), ()):
            if curve := shape.get("d"):
                line = curves.flattened(curves.points_in(curve))
                is_reversed = (edge.source, edge.target) in self._laid_out_backwards
                lines.append(line[::-1] if is_reversed else line)
            elif arrowhead := shape.get("points"):
                lines.append(curves.points_in(arrowhead))
        return lines

    def edge_svg(self, edge: Edge, look: Mapping[str, str]) -> str:
        """Returns the SVG of an arrow, given the attributes of DOT that it is to have."""
        colour, drawn = look.get("color", drawing.BORDER), ""
        pen = {"stroke": colour, "stroke_width": look.get("penwidth")}
        for shape in self._shapes.get((edge.source, edge.target), ()):
            if curve := shape.get("d"):
                dashes = DASHES.get(look.get("style", ""))
                drawn += svg.element("path", d=curve, fill="none", stroke_dasharray=dashes, **pen)
            elif arrowhead := shape.get("points"):
                drawn += svg.element("polygon", points=arrowhead, fill=colour, **pen)
            elif label := look.get("label"):
                x, y = float(shape.attrib["x"]), float(shape.attrib["y"])
                drawn += svg.text(x, y, label, fill=colour, centred=True)
        return drawn
