"""The CFG on a slide. Several slides share one diagram, so that blocks keep their places."""

import functools
import math
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

from passexplorer.graphs import svg
from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.drawing import PAPER, NodeGaps, printable
from passexplorer.graphs.parts import Edge, Node
from passexplorer.graphs.placement import Placement, keyed_arrows
from passexplorer.graphs.slides import listing, page
from passexplorer.graphs.slides.edge_labels import labels_svg
from passexplorer.graphs.slides.listing import ROW_HEIGHT, SlideRow
from passexplorer.graphs.slides.loop_areas import area_svg, loop_areas

_TIGHT = NodeGaps(0.17, 0.19)
_ROOMIER = (NodeGaps(0.3, 0.45), NodeGaps(0.17, 0.45), NodeGaps(0.17, 0.3))
# The room on each side for the label of an outermost edge.
_SIDE_MARGIN = 10
_LARGEST_ZOOM = 1.5
_NAME_COLUMNS, _MOST_NAME_ROWS = 20, 3
_LONGEST_LABEL = 10
_BLOCK_PADDING = 1.3


class SlideGraph(NamedTuple):
    """The blocks and arrows that one slide draws. The arrows' ends are keys of blocks."""

    blocks: list[Node]
    arrows: list[Edge]
    hidden: int = 0  # how many of the function's blocks are left out
    noun: str = "block"  # or "node", where the boxes are the nodes of a DAG

    @staticmethod
    def of(nodes: list[Node], edges: list[Edge]) -> "SlideGraph":
        """Returns the whole of a graph diff, with labels that are short enough for a slide."""
        arrows = []
        for arrow in keyed_arrows(nodes, edges):
            label = page.BRANCH_LETTERS.get(arrow.label, arrow.label)
            if len(label) > _LONGEST_LABEL:
                ends = arrow.source, arrow.target
                cases = sum((nodes[e.source].key, nodes[e.target].key) == ends for e in edges)
                label = (
                    f"{cases} cases" if cases > 1 else label[: _LONGEST_LABEL - 1] + page.ELLIPSIS
                )
            arrows.append(replace(arrow, label=label))
        return SlideGraph(nodes, arrows)

    def relabelled(self, label_of: Callable[[Node], str]) -> "SlideGraph":
        """Returns the same graph with another label on each block."""
        return self._replace(blocks=[replace(b, label=label_of(b)) for b in self.blocks])


def _name_lines(name: str, columns: int) -> list[str]:
    """Breaks a block's name into lines, ahead of a dot where it can."""
    lines = [""]
    for part in re.findall(rf".[^.]{{0,{columns - 1}}}", printable(name)):
        if len(lines[-1] + part) > columns:
            lines.append("")
        lines[-1] += part
    if len(lines) > _MOST_NAME_ROWS:
        return [lines[0], page.ELLIPSIS, lines[-1]]
    return lines


def _look_of(block: Node) -> page.BlockLook:
    """Returns the colours of a block, or of what stands for blocks that are not there."""
    return page.STAND_IN_LOOK._replace(sign="") if block.faint else page.BLOCK_LOOKS[block.change]


@functools.lru_cache(2**10)
def _rows_of(block: Node, code_columns: int) -> list[SlideRow]:
    """Returns a block's name and, unless `code_columns` is 0, its instructions."""
    look = _look_of(block)
    name = f"{look.sign} {block.label or block.name}".strip() or " "
    lines = _name_lines(name, code_columns or _NAME_COLUMNS + len(look.sign) * 2)
    rows = [SlideRow(line, look.fill, is_bold=not block.faint) for line in lines]
    if code_columns:
        rows += [row for line in listing.rows_of_lines(block, code_columns) for row in line]
    return rows


class Diagram:
    """One layout of some graphs, in which each block has room for its largest form.

    Blocks have their instructions inside, in lines of `code_columns` characters, unless that is 0.
    The graphs flow down the slide or, with `across`, from left to right.
    """

    def __init__(
        self,
        graphs: list[SlideGraph],
        code_columns: int = 0,
        gaps: NodeGaps = _TIGHT,
        *,
        across: bool = False,
    ) -> None:
        self._graphs, self._code_columns = graphs, code_columns
        self._gaps, self._across = gaps, across
        self._sizes: dict[int, tuple[int, int]] = {}
        for block in (block for graph in graphs for block in graph.blocks):
            rows = _rows_of(block, code_columns)
            width, height = self._sizes.get(block.key, (0, 0))
            self._sizes[block.key] = (
                max(width, math.ceil(listing.width_of(rows))),
                max(height, round(len(rows) * ROW_HEIGHT + 2 * _BLOCK_PADDING)),
            )

    @functools.cached_property
    def _placement(self) -> Placement:
        """The places of the blocks and arrows. The last graph decides which way is down."""
        arrows = [arrow for graph in self._graphs for arrow in graph.arrows]
        is_back = {(arrow.source, arrow.target): arrow.back for arrow in arrows}
        arrows = []
        for (source, target), back in is_back.items():
            # Straight beside its twin, a back edge would not look like a loop.
            has_twin = back and source != target and (target, source) in is_back
            arrows.append(
                Edge(source, target, back=back, goes_around=has_twin and not self._across)
            )
        nodes = [Node("", key=key) for key in self._sizes]
        return Placement(nodes, list(self._sizes.values()), arrows, self._gaps, across=self._across)

    @functools.cached_property
    def extent(self) -> Rectangle:
        """The space that all its graphs take, without any zoom."""
        placement = self._placement
        points = [corner for box in placement.boxes.values() for corner in box.grown(1).corners]
        for graph in self._graphs:
            for _, rectangles in loop_areas(graph.blocks, graph.arrows, placement):
                points += [corner for rectangle in rectangles for corner in rectangle.corners]
        for arrow in {arrow for graph in self._graphs for arrow in graph.arrows}:
            line = [point for line in placement.lines_of(arrow) for point in line]
            margin = _SIDE_MARGIN if arrow.label else 1
            points += [point + side * margin for point in line for side in (-1, 1)]
        return Rectangle.around(points)

    def fits(self, frame: Rectangle) -> bool:
        """Returns whether it fits a frame with type of the least size."""
        # Graphviz is slow on a large graph, and need not be asked about one that cannot fit.
        area = sum((width + 8) * (height + 8) for width, height in self._sizes.values())
        if area > frame.width * frame.height:
            return False
        return self.extent.width <= frame.width and self.extent.height <= frame.height

    def spread_out(self, frame: Rectangle) -> "Diagram":
        """Returns the same diagram with the widest gaps at which it still fits a frame."""
        roomier = (
            Diagram(self._graphs, self._code_columns, gaps, across=self._across)
            for gaps in _ROOMIER
        )
        return next((diagram for diagram in roomier if diagram.fits(frame)), self)

    def _block_svg(self, block: Node, *, has_text: bool) -> str:
        """Returns the SVG of a block in its place."""
        box, look = self._placement.boxes[block.key], _look_of(block)
        rows = _rows_of(block, self._code_columns) if has_text else []
        pen = {"stroke": look.border, "stroke_dasharray": look.dashes}
        border = svg.box(box.left, box.top, box.width, box.height, "none", **pen)
        if self._code_columns:
            paper = svg.box(box.left, box.top, box.width, box.height, PAPER)
            return paper + listing.rows_svg(rows, box.left, box.top, box.width) + border
        width, height = listing.width_of(rows), len(rows) * ROW_HEIGHT
        left, top = box.left + (box.width - width) / 2, box.top + (box.height - height) / 2
        paper = svg.box(box.left, box.top, box.width, box.height, look.fill)
        return paper + listing.rows_svg(rows, left, top, width) + border

    def zoom_in(self, frame: Rectangle) -> float:
        """Returns the factor by which it is enlarged to fill a frame."""
        extent = self.extent
        return min(frame.width / extent.width, frame.height / extent.height, _LARGEST_ZOOM)

    def svg(self, graph: SlideGraph, frame: Rectangle) -> str:
        """Returns the SVG of one of its graphs, in the middle of a frame.

        A diagram that has to shrink for that is drawn without any text.
        """
        extent, placement, zoom = self.extent, self._placement, self.zoom_in(frame)
        has_text = zoom >= 1
        drawn = "".join(starmap(area_svg, loop_areas(graph.blocks, graph.arrows, placement)))
        drawn += "".join(placement.edge_svg(a, page.look_of_edge(a)) for a in graph.arrows)
        drawn += "".join(self._block_svg(block, has_text=has_text) for block in graph.blocks)
        if has_text:
            boxes = [placement.boxes[block.key] for block in graph.blocks]
            drawn += labels_svg(graph.arrows, boxes, placement, extent.grown(4))
        x = frame.left + (frame.width - zoom * extent.width) / 2 - zoom * extent.left
        y = frame.top + (frame.height - zoom * extent.height) / 2 - zoom * extent.top
        return svg.group(f"translate({x:.2f} {y:.2f}) scale({zoom:.4f})", drawn)
