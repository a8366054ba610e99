"""A directed graph that can be had as tables, as DOT and as a picture."""

import base64
import functools
import html
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from passexplorer.engine import pool
from passexplorer.engine.limits import Limits
from passexplorer.errors import RunError
from passexplorer.graphs import saving
from passexplorer.graphs.drawing import to_dot
from passexplorer.graphs.notes import with_notes
from passexplorer.graphs.parts import Edge, Node
from passexplorer.graphs.separation import with_edges_apart
from passexplorer.graphs.svg import CLOSING, MONOSPACE
from passexplorer.support import markup, palette
from passexplorer.support.frames import TEXT, frame

GRAPHVIZ = "passexplorer.engine.graphviz_jobs"
_LAYOUT_LIMITS = Limits(seconds=60)
# The CSS that repaints one of our own pictures for a dark page. Graphviz's background is "white".
DARK_RULES = (
    palette.rules_for_pictures(palette.DARK) + f'[fill="white"]{{fill:{palette.DARK["paper"]}}}'
)


class Graph:
    """A CFG, a dominator tree, a call graph, a graph of instructions, or one that LLVM wrote.

    It shows as a picture when it is a cell's last line. `title` says what it is a graph of.
    """

    def __init__(
        self, title: str, nodes: list[Node], edges: list[Edge], *, across: bool = False
    ) -> None:
        self.title = title
        self.parts = nodes, edges
        self._across = across

    def _table(self, rows: Iterable[tuple[object, ...]], columns: dict[str, type]) -> pd.DataFrame:
        """A table of nodes or edges, which has the column `change` only in a graph diff."""
        table = frame(rows, {**columns, "change": str})
        is_diff = any(node.change for node in self.parts[0])
        return table if is_diff else table.drop(columns="change")

    @property
    def nodes(self) -> pd.DataFrame:
        """A row for each node: its `name` (without % or @) and the `text` inside it.

        A graph diff also has `change`: same, new, changed or deleted. An annotated graph also has
        `notes`.
        """
        nodes = self.parts[0]
        rows = ((node.name, node.text or "\n".join(node.lines), node.change) for node in nodes)
        table = self._table(rows, {"name": str, "text": str})
        notes = ["\n".join((*node.above, *node.below)) for node in nodes]
        return table.assign(notes=pd.array(notes, dtype=TEXT)) if any(notes) else table

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each edge: `source`, `target`, `label`, and whether it is a `back` edge.

        A graph diff also has `change`: same, new or deleted. A graph of instructions has each
        edge's `kind`, and either which `operand` it is or whether it is `critical`.
        """
        nodes, edges = self.parts
        rows = (
            (nodes[e.source].name, nodes[e.target].name, e.label, e.back, e.change) for e in edges
        )
        table = self._table(rows, {"source": str, "target": str, "label": str, "back": bool})
        if any(edge.kind for edge in edges):
            table["kind"] = pd.array([edge.kind for edge in edges], dtype=TEXT)
        if any(edge.port is not None for edge in edges):
            table["operand"] = pd.array([edge.port for edge in edges], dtype="Int64")
        if any(edge.is_critical for edge in edges):
            table["critical"] = [edge.is_critical for edge in edges]
        return table

    @functools.cached_property
    def dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        return to_dot(*self.parts, across=self._across)

    @property
    def svg(self) -> str:
        """The picture. Raises `RunError` if laying it out takes over a minute."""
        return draw(self.dot)

    def annotate(self, notes: Mapping[Any, object], *, below: bool = False) -> "Graph":
        """A new Graph with notes on some nodes, as in `annotate({"entry": "in: {x}"})`.

        A key is a node's name, with or without % or @, or a Block or a Function. A note is text, or
        any value to show as text. It goes under the node's name or, with `below`, at its foot.
        """
        return self._with_nodes(with_notes(self.parts[0], notes, self.title, below=below))

    def with_parts(self, nodes: list[Node], edges: list[Edge]) -> "Graph":
        """A graph with this one's title and direction, and other nodes and edges."""
        return Graph(self.title, nodes, edges, across=self._across)

    def _with_nodes(self, nodes: list[Node]) -> "Graph":
        return self.with_parts(nodes, self.parts[1])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file whose name ends in .svg, .png, .pdf or .dot."""
        if saving.format_of(path, "A graph", (*saving.PICTURES, "dot")) == "dot":
            saving.write_text(path, self.dot)
        else:
            saving.write_picture(path, self.svg, self.title)

    def __repr__(self) -> str:
        nodes, edges = self.parts
        return f"<Graph {self.title}: {len(nodes)} nodes, {len(edges)} edges>"

    def _repr_html_(self) -> str:
        return picture_html(self.title, self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


def dark_style(rules: str = DARK_RULES) -> str:
    """A <style> for the end of an SVG that an <img> shows, whose rules apply on a dark page.

    Its query is about the <img>'s colour scheme, which JupyterLab sets from its theme.
    """
    return f"<style>@media (prefers-color-scheme:dark){{{rules}}}</style>"


def image_html(title: str, svg: str, dark_rules: str = DARK_RULES) -> str:
    """An <img> of an SVG picture, dark on a dark page. Untrusted notebooks drop inline SVG."""
    data = base64.b64encode(
        svg.replace(CLOSING, dark_style(dark_rules) + CLOSING).encode()
    ).decode()
    return (
        f'<img src="data:image/svg+xml;base64,{data}" alt="{html.escape(title)}" '
        'class="px-cell-picture" style="max-width:100%;border-radius:6px">'
    )


def picture_html(title: str, svg: str, dark_rules: str = DARK_RULES) -> str:
    """An SVG picture under its title, as HTML for a cell's output."""
    return markup.output(markup.heading(title), image_html(title, svg, dark_rules))


def graph_html(graph: Graph) -> str:
    """A graph's picture under its title, as HTML for a cell's output."""
    return graph._repr_html_()


@functools.lru_cache(32)
def draw(dot: str) -> str:
    """Have Graphviz lay out some DOT, in a worker. Returns SVG in which no edge hides another."""
    outcome = pool.call(GRAPHVIZ, "draw", dot, limits=_LAYOUT_LIMITS, doing="Laying out the graph")
    if outcome.limit_passed:
        raise RunError(f"Laying out the graph {outcome.limit_passed}. Try names_only=True.")
    svg: str = outcome.value("Laying out the graph")
    svg = re.sub(r"<!--.*?-->\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = with_edges_apart(svg)
    return svg.replace('font-family="Courier,monospace"', f'font-family="{MONOSPACE}"')
