"""Writes the DOT for our own graphs. ui/static/graph.css recolours it by its classes."""

import html
import textwrap
from collections import defaultdict

import graphviz

from passexplorer.graphs.graph import Edge, Graph, Node

_POINTS = 11
# Graphviz measures text with whatever fonts the machine has, so cells get their size from these.
_CHARACTER_WIDTH = 0.605 * _POINTS
_LINE_HEIGHT = 1.2 * _POINTS
_PADDING = 5
_WIDEST_LINE = 64
_MOST_LINES = 200
_INK, _BORDER, _BAND, _BACK = "#1f2328", "#57606a", "#ddeafb", "#8250df"
_BRANCH_COLOURS = {"true": "#1a7f37", "false": "#cf222e"}


def _escape(text: str) -> str:
    """Text that stays text in an HTML label, where Graphviz also expands backslashes."""
    shown = "".join(c if c.isprintable() else f"\\{ord(c):02X}" for c in text)
    return html.escape(shown).replace("\\", "\\\\").replace("]", "&#93;")


def _wrap(lines: tuple[str, ...]) -> list[str]:
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines = (*lines[:half], f"; ... {len(lines) - 2 * half:,} lines ...", *lines[-half:])
    wrapper = textwrap.TextWrapper(
        _WIDEST_LINE, subsequent_indent="    ", break_on_hyphens=False, max_lines=8
    )
    return [part for line in lines for part in wrapper.wrap(line)] or ["(unnamed)"]


def _cell(lines: list[str], attributes: str, *, bold: bool = False) -> str:
    width = round(max(map(len, lines)) * _CHARACTER_WIDTH) + 2 * _PADDING
    height = round(len(lines) * _LINE_HEIGHT) + 2 * _PADDING
    text = "".join(f"{_escape(line)}<br/>" for line in lines)
    text = f"<b>{text}</b>" if bold else text
    return f'<tr><td width="{width}" height="{height}" {attributes}>{text}</td></tr>'


def _label(node: Node) -> str:
    faint = node.style == "faint"
    align = 'align="left" balign="left"' if node.lines else ""
    band = "#ffffff" if faint else _BAND
    rows = _cell(_wrap((node.name,)), f'bgcolor="{band}" {align}', bold=not faint)
    if node.lines:
        rows += _cell(_wrap(node.lines), f'bgcolor="#ffffff" {align}')
    style = 'style="dashed"' if faint else ""
    return (
        f'<<table border="1" cellborder="0" cellspacing="0" cellpadding="{_PADDING}" '
        f'color="{_BORDER}" {style}>{rows}</table>>'
    )


def _arrows(edges: list[Edge]) -> list[Edge]:
    """One arrow for all the cases of a switch that lead to the same block."""
    labels: defaultdict[tuple[int, int, bool], list[str]] = defaultdict(list)
    for edge in edges:
        labels[edge.source, edge.target, edge.back].append(edge.label)
    return [
        Edge(source, target, textwrap.shorten(", ".join(filter(None, words)), 60), back)
        for (source, target, back), words in labels.items()
    ]


def draw(title: str, nodes: list[Node], edges: list[Edge], *, across: bool = False) -> Graph:
    """A graph that flows down the page or, with `across`, from left to right."""
    font = {"fontname": "Courier", "fontsize": str(_POINTS), "fontcolor": _INK}
    dot = graphviz.Digraph(
        graph_attr={
            "rankdir": "LR" if across else "TB",
            "nodesep": "0.3",
            "ranksep": "0.35",
            "pad": "0.15",
        },
        node_attr={"shape": "plain", **font},
        edge_attr={"color": _BORDER, "arrowsize": "0.75", **font},
    )
    for position, node in enumerate(nodes):
        dot.node(f"n{position}", _label(node))
    for edge in _arrows(edges):
        look = {}
        if colour := _BACK if edge.back else _BRANCH_COLOURS.get(edge.label):
            look = {"color": colour, "fontcolor": colour}
        if edge.label:
            look["label"] = f" {edge.label} "
        ends = [f"n{edge.source}", f"n{edge.target}"]
        if edge.back:
            # Laid out as if it pointed down, which keeps a loop's header above its body.
            ends.reverse()
            look |= {"dir": "back", "style": "dashed", "penwidth": "1.6"}
        dot.edge(*ends, **look)
    return Graph(title, nodes, edges, dot.source)
