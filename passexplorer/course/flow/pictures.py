"""The CFG at each iteration, all in one layout."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from passexplorer.analysis import structure
from passexplorer.analysis.symbols import in_words
from passexplorer.course.flow.iterations import SIDES, Iterations
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.notes import text_of
from passexplorer.graphs.parts import MARK, Edge, Node
from passexplorer.graphs.placement import keyed_arrows
from passexplorer.graphs.shared_layout import SharedLayout
from passexplorer.ir.values import Block

# Enough to colour the heading of the block that is being visited.
_VISITED_HEAT = 0.75
_TWO_WAY_LABELS = {"br": ("true", "false"), "invoke": ("", "unwind")}


def title_of(record: Iterations) -> str:
    """Returns a solution's title, such as "Backward data flow in f"."""
    direction = "Backward" if record.backward else "Forward"
    return f"{direction} data flow in {in_words(record.function.name)}"


def _edge_labels(block: Block) -> tuple[str, ...]:
    """Returns a label, such as "true" or "", for the edge to each of a block's successors."""
    count = len(block.successors)
    opcode = block.instructions[-1].opcode if block.instructions else ""
    if opcode == "switch":
        return ("default", *[""] * (count - 1))
    return _TWO_WAY_LABELS[opcode] if count == 2 and opcode in _TWO_WAY_LABELS else ("",) * count


def _cfg(blocks: tuple[Block, ...], *, names_only: bool) -> Graph:
    """Builds the control-flow graph from the Block objects, which are all that the solver has."""
    position = {block: index for index, block in enumerate(blocks)}
    nodes = []
    for key, block in enumerate(blocks, 1):
        shown = () if names_only else block.instructions
        nodes.append(
            Node(
                block.name,
                tuple(line for instruction in shown for line in instruction.text.split("\n")),
                key,
            )
        )
    targets = []
    for block in blocks:
        successors = [position[successor] for successor in block.successors]
        targets.append(list(zip(successors, _edge_labels(block), strict=True)))
    return structure.cfg_of("", nodes, targets)


class _PlacedGraph(Graph):
    """A Graph whose picture has a layout that it shares with others."""

    def __init__(
        self, title: str, nodes: list[Node], edges: list[Edge], pictures: "Pictures"
    ) -> None:
        super().__init__(title, nodes, edges)
        self._pictures = pictures

    @property
    def svg(self) -> str:
        """The picture as SVG. Raises `RunError` if laying it out takes over a minute."""
        return self._pictures.layout.picture(*self.parts)


class Pictures:
    """Draws the control-flow graph of one solution at any of its iterations."""

    def __init__(self, record: Iterations, *, names_only: bool) -> None:
        self._record = record
        self._blocks, self._edges = _cfg(record.blocks, names_only=names_only).parts

    def _node(
        self, index: int, values: tuple[object, object], changed: tuple[bool, bool] | None = None
    ) -> Node:
        """Returns a block's node, with IN and OUT. Only the visited block is given `changed`."""
        above, below = (
            f"{MARK if is_changed else ''}{side} {text_of(value)}"
            for side, value, is_changed in zip(
                SIDES, values, changed or (False, False), strict=True
            )
        )
        heat = _VISITED_HEAT if changed else 0
        return replace(self._blocks[index], above=(above,), below=(below,), heat=heat)

    @functools.cached_property
    def _start_nodes(self) -> list[Node]:
        """Each block's node before the first iteration."""
        return [self._node(index, values) for index, values in enumerate(self._record.start)]

    @functools.cached_property
    def _visit_nodes(self) -> list[tuple[Node, Node]]:
        """For each iteration, its block's node during the visit and after it."""
        return [
            (self._node(index, values, changed), self._node(index, values))
            for index, values, changed, _ in self._record.done
        ]

    @functools.cached_property
    def layout(self) -> SharedLayout:
        """The layout that all iterations share, with room for each block's longest values."""
        forms = dict.fromkeys(
            [*self._start_nodes, *(node for pair in self._visit_nodes for node in pair)]
        )
        return SharedLayout(forms, keyed_arrows(self._blocks, self._edges))

    def graph(self, number: int | None) -> Graph:
        """Returns the graph after iteration `number`, or that of the result if it is None."""
        record = self._record
        title = title_of(record)
        values = record.values_after(len(record.done) if number is None else number)
        nodes = [self._node(index, block_values) for index, block_values in enumerate(values)]
        if number:
            index, block_values, changed, _ = record.done[number - 1]
            nodes[index] = self._node(index, block_values, changed)
        if number is not None:
            title += f", iteration {number} of {len(record.done)}"
        return _PlacedGraph(title, nodes, self._edges, self)

    def spans(self) -> list[tuple[float, float]]:
        """Returns the top and foot of each iteration's block, as fractions of the height."""
        return [self.layout.span(visited.key) for visited, _ in self._visit_nodes]

    def pieces(self) -> list[str]:
        """Returns the SVG of the start in pieces: the background, each node's parts, the end."""
        before, after = self.layout.opening_and_closing()
        before += "".join(map(self.layout.edge, keyed_arrows(self._blocks, self._edges)))
        return [
            before,
            *(part for node in self._start_nodes for part in self.layout.node(node)),
            after,
        ]

    def edits(self) -> Iterator[dict[int, str]]:
        """Yields the `pieces` that each iteration replaces, by index, and then the result's."""
        pieces = self.pieces()
        just_visited: list[Node] = []
        # Each frame draws its block as being visited, and the block of the frame before as usual.
        # The result's frame, the last, has no visit.
        for visit in [*self._visit_nodes, ()]:
            drawn: dict[int, str] = {}
            for node in [*just_visited, *visit[:1]]:
                parts = self.layout.node(node)
                drawn.update(enumerate(parts, 1 + (node.key - 1) * len(parts)))
            edit = {index: part for index, part in drawn.items() if part != pieces[index]}
            for index, part in edit.items():
                pieces[index] = part
            just_visited = [*visit[1:]]
            yield edit
