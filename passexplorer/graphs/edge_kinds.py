"""The kinds of edge in a graph of instructions, and the legend that explains them.

Each kind has a pattern or a width of its own as well as a colour, so it can be told in grey too.
"""

import html
from typing import NamedTuple

from passexplorer.graphs.parts import Edge
from passexplorer.support.palette import LIGHT


class EdgeLook(NamedTuple):
    """How some edges are drawn, and what the legend says of them."""

    meaning: str
    colour: str  # a name in support/palette.py
    style: str = "solid"  # or "dashed" or "dotted"
    width: int = 1


EDGE_KINDS = {
    "data": EdgeLook("data", "outline"),
    "chain": EdgeLook("chain: comes after", "accent", "dashed"),
    "glue": EdgeLook("glue: comes right after", "orange", width=3),
    "anti": EdgeLook("anti: overwrites what was read", "purple", "dotted", 2),
    "output": EdgeLook("output: overwrites what was written", "teal", "dotted"),
    "memory": EdgeLook("memory", "accent", "dashed"),
    "order": EdgeLook("order", "orange", "dashed", 2),
}
_CRITICAL = EdgeLook("critical path", "amber", width=3)
_CHANGES = {"new": EdgeLook("new", "green"), "deleted": EdgeLook("deleted", "red")}


def look_of_kind(edge: Edge) -> dict[str, str]:
    """Return the DOT attributes of an edge that has a kind. It always keeps its kind's pattern."""
    look = EDGE_KINDS[edge.kind]
    if edge.is_critical:
        look = look._replace(colour=_CRITICAL.colour, width=_CRITICAL.width)
    if edge.change in _CHANGES:
        look = look._replace(colour=_CHANGES[edge.change].colour)
    colour = LIGHT[look.colour]
    attributes = {"color": colour, "style": look.style, "penwidth": str(look.width)}
    if edge.change == "deleted":
        attributes["arrowhead"] = "empty"
    if edge.label:
        attributes |= {"label": f" {edge.label} ", "fontcolor": colour}
    return attributes


def legend_of(edges: list[Edge]) -> list[EdgeLook]:
    """Return the looks that these edges have. There are none unless the edges have kinds."""
    kinds = {edge.kind for edge in edges}
    looks = [look for kind, look in EDGE_KINDS.items() if kind in kinds]
    if any(edge.is_critical for edge in edges):
        looks.append(_CRITICAL)
    changes = {edge.change for edge in edges if edge.kind}
    return looks + [look for change, look in _CHANGES.items() if change in changes]


def legend_label(looks: list[EdgeLook], character_width: float) -> str:
    """Return the HTML label that draws a legend: a row for each look, with a piece of its line."""
    width = round(max(len(look.meaning) for look in looks) * character_width) + 8
    rows = []
    for look in looks:
        style = "" if look.style == "solid" else f'style="{look.style}"'
        # The line is the lower border of the upper of two cells, so it is level with the words.
        line = (
            f'<td width="28" height="8" border="{look.width}" sides="b" {style} '
            f'color="{LIGHT[look.colour]}"></td>'
        )
        words = f'<td rowspan="2" width="{width}" align="left"> {html.escape(look.meaning)}</td>'
        rows.append(f'<tr>{line}{words}</tr><tr><td height="7"></td></tr>')
    return f'<<table border="0" cellspacing="0" cellpadding="0">{"".join(rows)}</table>>'
