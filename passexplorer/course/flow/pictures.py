"""The CFG at each iteration, all in one layout."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from passexplorer.analysis import structure
from passexplorer.analysis.symbols import in_words
from passexplorer.course.flow.iterations import SIDES, Iterations
from passexplorer.graphs.graph import Graph, parts_of
from passexplorer.graphs.notes import text_of
from passexplorer.graphs.parts import MARK, Edge, Node
from passexplorer.graphs.shared_layout import SharedLayout, keyed
from passexplorer.ir.values import Block

# Enough to colour the heading of the block that is being visited.
_VISITED = 0.75
_TWO_WAYS = {"br": ("true", "false"), "invoke": ("", "unwind")}


def title_of(record: Iterations) -> str:
    """Such as "Backward data flow in f"."""
    way = "Backward" if record.backward else "Forward"
    return f"{way} data flow in {in_words(record.function.name)}"


def _labels(block: Block) -> tuple[str, ...]:
    count = len(block.successors)
    opcode = block.instructions[-1].opcode if block.instructions else ""
    if opcode == "switch":
        return ("default", *[""] * (count - 1))
    return _TWO_WAYS[opcode] if count == 2 and opcode in _TWO_WAYS else ("",) * count


def _cfg(blocks: tuple[Block, ...], *, names_only: bool) -> Graph:
    """From the objects alone, which are all that the solver is given."""
    position = {block: index for index, block in enumerate(blocks)}
    nodes = []
    for key, block in enumerate(blocks, 1):
        shown = () if names_only else block.instructions
        nodes.append(Node(block.name, tuple(x for i in shown for x in i.text.split("\n")), key))
    targets = [
        [*zip((position[each] for each in block.successors), _labels(block), strict=True)]
        for block in blocks
    ]
    return structure.cfg_of("", nodes, targets)


class _PlacedGraph(Graph):
    """A Graph whose picture has a layout that it shares with others."""

    def __init__(self, title: str, nodes: list[Node], edges: list[Edge], of: "Pictures") -> None:
        super().__init__(title, nodes, edges)
        self._of = of

    @property
    def svg(self) -> str:
        """The picture. Raises `RunError` if laying it out takes over a minute."""
        return self._of.layout.picture(*self._parts)


class Pictures:
    """Of one solution."""

    def __init__(self, record: Iterations, *, names_only: bool) -> None:
        self._record = record
        self._blocks, self._edges = parts_of(_cfg(record.blocks, names_only=names_only))

    def _node(
        self, at: int, values: tuple[object, object], changed: tuple[bool, bool] | None = None
    ) -> Node:
        """A block with its notes. It has `changed` if it is being visited."""
        above, below = (
            f"{MARK * is_changed}{side} {text_of(value)}"
            for side, value, is_changed in zip(
                SIDES, values, changed or (False, False), strict=True
            )
        )
        heat = _VISITED if changed else 0
        return replace(self._blocks[at], above=(above,), below=(below,), heat=heat)

    @functools.cached_property
    def _start(self) -> list[Node]:
        return [self._node(at, values) for at, values in enumerate(self._record.start)]

    @functools.cached_property
    def _visits(self) -> list[tuple[Node, Node]]:
        """For each iteration, its block while it is being visited, and afterwards."""
        return [
            (self._node(at, values, changed), self._node(at, values))
            for at, values, changed, _ in self._record.done
        ]

    @functools.cached_property
    def layout(self) -> SharedLayout:
        """It has room for the longest values that each block takes."""
        forms = dict.fromkeys([*self._start, *(node for pair in self._visits for node in pair)])
        return SharedLayout(forms, keyed(self._blocks, self._edges))

    def graph(self, number: int | None) -> Graph:
        """See `Solution.graph`."""
        record, title = self._record, title_of(self._record)
        values = record.values_after(len(record.done) if number is None else number)
        nodes = [self._node(at, own) for at, own in enumerate(values)]
        if number:
            at, own, changed, _ = record.done[number - 1]
            nodes[at] = self._node(at, own, changed)
        if number is not None:
            title += f", iteration {number} of {len(record.done)}"
        return _PlacedGraph(title, nodes, self._edges, self)

    def spans(self) -> list[tuple[float, float]]:
        """For each iteration, how far down the picture its block is."""
        return [self.layout.span(visited.key) for visited, _ in self._visits]

    def pieces(self) -> list[str]:
        """The SVG of the start: what lies under the nodes, each part of each node, and its end."""
        before, after = self.layout.surround()
        before += "".join(map(self.layout.edge, keyed(self._blocks, self._edges)))
        return [before, *(part for node in self._start for part in self.layout.node(node)), after]

    def edits(self) -> Iterator[dict[int, str]]:
        """The `pieces` that each iteration replaces, by position; and last, those of the result."""
        pieces = self.pieces()
        leaving: list[Node] = []
        for visit in [*self._visits, ()]:
            drawn: dict[int, str] = {}
            for node in [*leaving, *visit[:1]]:
                parts = self.layout.node(node)
                drawn.update(enumerate(parts, 1 + (node.key - 1) * len(parts)))
            edit = {at: part for at, part in drawn.items() if part != pieces[at]}
            for at, part in edit.items():
                pieces[at] = part
            leaving = [*visit[1:]]
            yield edit
