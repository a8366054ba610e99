"""A directed graph that can be had as tables, as DOT and as a picture."""

import base64
import functools
import html
import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from passexplorer import markup
from passexplorer.engine import pool
from passexplorer.engine.limits import Limits
from passexplorer.errors import RunError
from passexplorer.frames import frame

GRAPHVIZ = "passexplorer.engine.graphviz_jobs"
_LAYOUT_LIMITS = Limits(seconds=60)
# Graphviz lays text out in Courier. These have the same width, and are easier on the eye.
_MONOSPACE = "Menlo,'DejaVu Sans Mono','Liberation Mono','Courier New',monospace"


@dataclass(frozen=True)
class Node:
    """A block or a function. A faint one is not part of the program, or is only declared."""

    name: str
    lines: tuple[str, ...] = ()
    style: Literal["plain", "faint"] = "plain"


@dataclass(frozen=True)
class Edge:
    """An edge between two nodes, given by their positions."""

    source: int
    target: int
    label: str = ""
    back: bool = False


class Graph:
    """A CFG, a dominator tree, a call graph, or a graph that one of LLVM's printers wrote.

    It shows as a picture when it is a cell's last line. `title` says what it is a graph of.
    """

    def __init__(self, title: str, nodes: list[Node], edges: list[Edge], dot: str) -> None:
        self.title = title
        self._parts = nodes, edges
        self._dot = dot

    @property
    def nodes(self) -> pd.DataFrame:
        """A row for each node: its `name` (without % or @) and the `text` inside it."""
        rows = ((node.name, "\n".join(node.lines)) for node in self._parts[0])
        return frame(rows, {"name": str, "text": str})

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each edge: `source`, `target`, `label`, and whether it is a `back` edge."""
        nodes, edges = self._parts
        rows = ((nodes[e.source].name, nodes[e.target].name, e.label, e.back) for e in edges)
        return frame(rows, {"source": str, "target": str, "label": str, "back": bool})

    @property
    def dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return self._dot

    @functools.cached_property
    def svg(self) -> str:
        """The picture. Raises `RunError` if laying it out takes over a minute."""
        return _draw(self.dot)

    def __repr__(self) -> str:
        nodes, edges = self._parts
        return f"<Graph {self.title}: {len(nodes)} nodes, {len(edges)} edges>"

    def _repr_html_(self) -> str:
        # As an image, since an untrusted notebook drops inline SVG.
        data = base64.b64encode(self.svg.encode()).decode()
        return markup.heading(self.title) + (
            f'<img src="data:image/svg+xml;base64,{data}" alt="{html.escape(self.title)}" '
            'style="max-width:100%;border-radius:6px">'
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
