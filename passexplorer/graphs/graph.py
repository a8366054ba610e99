"""A directed graph that can be had as tables, as DOT and as a picture."""

import base64
import functools
import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from passexplorer import markup
from passexplorer.engine import pool
from passexplorer.engine.limits import Limits
from passexplorer.errors import RunError
from passexplorer.frames import frame
from passexplorer.graphs.drawing import to_dot
from passexplorer.graphs.parts import Edge, Node

GRAPHVIZ = "passexplorer.engine.graphviz_jobs"
_LAYOUT_LIMITS = Limits(seconds=60)
# Graphviz lays text out in Courier. These have the same width, and are easier on the eye.
_MONOSPACE = "Menlo,'DejaVu Sans Mono','Liberation Mono','Courier New',monospace"


class Graph:
    """A CFG, a dominator tree, a call graph, or a graph that one of LLVM's printers wrote.

    It shows as a picture when it is a cell's last line. `title` says what it is a graph of.
    """

    def __init__(
        self, title: str, nodes: list[Node], edges: list[Edge], *, across: bool = False
    ) -> None:
        self.title = title
        self._parts = nodes, edges
        self._across = across

    def _table(self, rows: Iterable[tuple[object, ...]], columns: dict[str, type]) -> pd.DataFrame:
        table = frame(rows, {**columns, "change": str})
        return table if any(n.change for n in self._parts[0]) else table.drop(columns="change")

    @property
    def nodes(self) -> pd.DataFrame:
        """A row for each node: its `name` (without % or @) and the `text` inside it.

        A graph diff also has `change`: same, new, changed or deleted.
        """
        rows = ((node.name, "\n".join(node.lines), node.change) for node in self._parts[0])
        return self._table(rows, {"name": str, "text": str})

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each edge: `source`, `target`, `label`, and whether it is a `back` edge.

        A graph diff also has `change`: same, new or deleted.
        """
        nodes, edges = self._parts
        rows = (
            (nodes[e.source].name, nodes[e.target].name, e.label, e.back, e.change) for e in edges
        )
        return self._table(rows, {"source": str, "target": str, "label": str, "back": bool})

    @functools.cached_property
    def dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return to_dot(*self._parts, across=self._across)

    def _around(self, centre: list[int], most: int) -> "Graph":
        """The nodes nearest to those at these positions."""
        nodes, edges = self._parts
        neighbours = defaultdict(list)
        for edge in edges:
            neighbours[edge.source].append(edge.target)
            neighbours[edge.target].append(edge.source)
        reached = dict.fromkeys(centre)
        queue = list(reached)
        for position in queue:
            fresh = dict.fromkeys(n for n in neighbours[position] if n not in reached)
            reached |= fresh
            queue += fresh
        kept = {old: new for new, old in enumerate(sorted(queue[:most]))}
        inside = (edge for edge in edges if edge.source in kept and edge.target in kept)
        moved = [replace(e, source=kept[e.source], target=kept[e.target]) for e in inside]
        return Graph(self.title, [nodes[old] for old in kept], moved, across=self._across)

    @property
    def svg(self) -> str:
        """The picture. Raises `RunError` if laying it out takes over a minute."""
        return _draw(self.dot)

    def __repr__(self) -> str:
        nodes, edges = self._parts
        return f"<Graph {self.title}: {len(nodes)} nodes, {len(edges)} edges>"

    def _repr_html_(self) -> str:
        # As an image, since an untrusted notebook drops inline SVG.
        data = base64.b64encode(self.svg.encode()).decode()
        return markup.output(
            markup.heading(self.title),
            f'<img src="data:image/svg+xml;base64,{data}" alt="{html.escape(self.title)}" '
            'style="max-width:100%;border-radius:6px">',
        )

    def _repr_svg_(self) -> str:
        return self.svg


@functools.lru_cache(32)
def _draw(dot: str) -> str:
    outcome = pool.call(GRAPHVIZ, "draw", dot, limits=_LAYOUT_LIMITS)
    if outcome.limit_passed:
        raise RunError(f"Laying out the graph {outcome.limit_passed}. Try names_only=True.")
    svg: str = outcome.value("Laying out the graph")
    svg = re.sub(r"<!--.*?-->\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return svg.replace('font-family="Courier,monospace"', f'font-family="{_MONOSPACE}"')
