"""Writes the DOT for our own graphs, in the light colours that support/palette.py can swap."""

import functools
import html
import itertools
import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import graphviz

from passexplorer.graphs.edge_kinds import legend_label, legend_of, look_of_kind
from passexplorer.graphs.parts import MARK, Edge, Node
from passexplorer.ir.syntax import split_at_operands
from passexplorer.support.palette import LIGHT

POINTS = 11
# Graphviz measures text with whatever fonts the machine has, so cells get their size from these.
CHARACTER_WIDTH = 0.605 * POINTS
LINE_HEIGHT = 1.2 * POINTS
PADDING = 4
_WIDEST_LINE = 56
_MOST_LINES = 200
_MOST_PARTS = 10
_INDENT = " " * 4
INK, BORDER, PAPER, _BAND = LIGHT["ink"], LIGHT["outline"], LIGHT["paper"], LIGHT["band"]
_GREEN, _RED, _AMBER, _PURPLE = LIGHT["green"], LIGHT["red"], LIGHT["amber"], LIGHT["purple"]
_LOOP_FILL, _LOOP_BORDER = LIGHT["purple-soft"], LIGHT["purple-strong"]
_BRANCH_COLOURS = {"true": _GREEN, "false": _RED}
_LINE_FILLS = {"+": LIGHT["green-soft"], "-": LIGHT["red-soft"], " ": PAPER}
# For each change: the border, and the band behind the name.
_LOOKS = {
    "new": (_GREEN, LIGHT["green-strong"]),
    "deleted": (_RED, LIGHT["red-strong"]),
    "changed": (_AMBER, LIGHT["amber-strong"]),
}
_NOTE_FILL, _MARKED_FILL = LIGHT["panel"], LIGHT["amber-soft"]
# From cool to hot, as one colour that is less and less translucent.
_HEATS = tuple(LIGHT["hot"] + opacity for opacity in ("26", "59", "8c", "cc"))
_EDGE_MARKS = {"new": "+", "deleted": "\N{MINUS SIGN}"}


class NodeGaps(NamedTuple):
    """The least space between two nodes of one rank, and between two ranks, in inches."""

    in_rank: float
    between_ranks: float


_GAPS_DOWN, _GAPS_ACROSS = NodeGaps(0.3, 0.3), NodeGaps(0.12, 0.7)


class Cell(NamedTuple):
    """Lines of text on one colour. A node is drawn as a column of these."""

    lines: list[str]
    fill: str
    is_bold: bool = False
    is_centred: bool = False

    @property
    def width(self) -> int:
        """The width that the cell's text needs, in points."""
        return round(max(map(len, self.lines)) * CHARACTER_WIDTH) + 2 * PADDING + 2

    @property
    def height(self) -> int:
        """The height that the cell's text needs, in points."""
        return round(len(self.lines) * LINE_HEIGHT) + 2 * PADDING


def printable(text: str) -> str:
    """The text with an escape, as IR has them, for each character that cannot be seen."""
    return "".join(c if c.isprintable() else f"\\{ord(c):02X}" for c in text)


def _escape(text: str) -> str:
    """Escape text for an HTML label, in which Graphviz also expands backslashes."""
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")


@functools.lru_cache(2**14)
def wrapped(line: str, columns: int = _WIDEST_LINE) -> list[str]:
    """A line broken into pieces that fit `columns`, between operands where that can be done."""
    lines = [""]
    for operand in split_at_operands(printable(line)):
        if len(lines[-1] + operand.rstrip()) > columns and lines[-1].strip():
            lines.append(_INDENT)
        lines[-1] += operand
    wrapper = textwrap.TextWrapper(columns, subsequent_indent=_INDENT, break_on_hyphens=False)
    # A phi's [ value, block ] breaks at its comma or not at all.
    glued = (piece.replace("[ ", "[\0").replace(" ]", "\0]") for piece in lines)
    return [part.replace("\0", " ") for piece in glued for part in wrapper.wrap(piece)]


def _wrapped_and_cut(line: str) -> list[str]:
    """A line broken into pieces that fit a node, of which only the first few are kept."""
    parts = wrapped(line) or ["(unnamed)"]
    return parts if len(parts) <= _MOST_PARTS else [*parts[: _MOST_PARTS - 1], f"{_INDENT}..."]


def _table_row(cell: Cell) -> str:
    """A cell as a row of the HTML table that draws a node."""
    text = "".join(f"{_escape(line)}<br/>" for line in cell.lines)
    text = f"<b>{text}</b>" if cell.is_bold else text
    align = "" if cell.is_centred else 'align="left" balign="left"'
    size = f'width="{cell.width}" height="{cell.height}"'
    return f'<tr><td {size} bgcolor="{cell.fill}" {align}>{text}</td></tr>'


def _heading(node: Node) -> str:
    """The text at the top of a node: its name and, in a graph diff, how it changed."""
    name = node.label or node.name
    return f"{name} ({node.change})" if node.change in _LOOKS else name


def _shown_lines(node: Node) -> tuple[str, ...]:
    """A node's lines, without the middle ones if there are too many to draw."""
    lines, half = node.lines, _MOST_LINES // 2
    if len(lines) <= _MOST_LINES:
        return lines
    return (*lines[:half], f"  ... {len(lines) - 2 * half:,} lines ...", *lines[-half:])


def _note_cells(notes: tuple[str, ...]) -> list[Cell]:
    """A cell for each note that is not empty."""
    return [
        Cell(lines, _MARKED_FILL if note.startswith(MARK) else _NOTE_FILL)
        for note in notes
        if (lines := [part for line in note.split("\n") for part in wrapped(line)])
    ]


@functools.lru_cache(2**10)
def _body_cells(lines: tuple[str, ...], *, is_diff: bool) -> list[Cell]:
    """A node's lines as cells. In a diff, each stretch of added or removed lines is one."""
    runs = itertools.groupby(lines, lambda line: line[0] if is_diff else " ")
    return [
        Cell([p for line in run for p in _wrapped_and_cut(line)], _LINE_FILLS[tag])
        for tag, run in runs
    ]


def cells_of(node: Node) -> tuple[list[Cell], list[Cell], list[Cell], list[Cell]]:
    """The cells of a node's four parts: heading, notes above, lines, and notes below."""
    _, band = _LOOKS.get(node.change, (BORDER, PAPER if node.faint else _BAND))
    if node.heat:
        band = _HEATS[math.ceil(node.heat * len(_HEATS)) - 1]
    name_lines = _wrapped_and_cut(_heading(node))
    heading = Cell(name_lines, band, is_bold=not node.faint, is_centred=not node.lines)
    body = _body_cells(_shown_lines(node), is_diff=bool(node.change))
    return [heading], _note_cells(node.above), body, _note_cells(node.below)


def border_of(node: Node) -> tuple[str, bool]:
    """The colour of a node's border, and whether it is dashed."""
    colour, _ = _LOOKS.get(node.change, (BORDER, _BAND))
    return colour, node.faint or node.change == "deleted"


def drawn_lines(node: Node) -> list[str]:
    """Each line of text in a node's picture, from the top."""
    lines = [line for cells in cells_of(node) for cell in cells for line in cell.lines]
    return [*node.ports, *lines]


def _row_of_ports(ports: tuple[str, ...]) -> str:
    """The row of a node's HTML table that has its ports side by side; "" if it has none."""
    cells = []
    for index, port in enumerate(ports):
        cell = Cell([printable(port) or " "], PAPER)
        divider = f'border="1" sides="l" color="{BORDER}"' if index else ""
        cells.append(
            f'<td port="p{index}" width="{cell.width}" bgcolor="{cell.fill}" {divider}>'
            f"{_escape(cell.lines[0])}</td>"
        )
    if not cells:
        return ""
    table = f'<table border="0" cellspacing="0" cellpadding="2"><tr>{"".join(cells)}</tr></table>'
    return f'<tr><td cellpadding="0">{table}</td></tr>'


def _html_label(node: Node) -> str:
    """The HTML label that draws a node."""
    border, is_dashed = border_of(node)
    rows = _row_of_ports(node.ports)
    rows += "".join(_table_row(cell) for cells in cells_of(node) for cell in cells)
    style = 'style="dashed"' if is_dashed else ""
    return (
        f'<<table border="1" cellborder="0" cellspacing="0" cellpadding="{PADDING}" '
        f'color="{border}" {style}>{rows}</table>>'
    )


def _blank_label(width: int, height: int) -> str:
    """An HTML label that only takes up room of this size."""
    cell = f'<td width="{width}" height="{height}" bgcolor="{PAPER}"></td>'
    return f'<<table border="0" cellspacing="0" cellpadding="0"><tr>{cell}</tr></table>>'


def arrows(edges: list[Edge]) -> list[Edge]:
    """The edges to draw: all the cases of a switch that lead to one block share one arrow."""
    alike: defaultdict[Edge, list[Edge]] = defaultdict(list)
    for edge in edges:
        if not edge.kind:
            alike[replace(edge, label="", heat=0)].append(edge)
    # Edges between instructions have a kind, and are never merged.
    drawn = [edge for edge in edges if edge.kind]
    for edge, parallel in alike.items():
        labels = ", ".join(member.label for member in parallel if member.label)
        heat = min(sum(member.heat for member in parallel), 1)
        drawn.append(replace(edge, label=textwrap.shorten(labels, 60), heat=heat))
    return drawn


def look_of(edge: Edge) -> dict[str, str]:
    """An edge's attributes in DOT: its colour, style, width and label."""
    if edge.kind:
        return look_of_kind(edge)
    look: dict[str, str] = {}
    colour = None if edge.change else _BRANCH_COLOURS.get(edge.label)
    if edge.back:
        colour = _PURPLE
        look |= {"dir": "back", "style": "dashed", "penwidth": "1.6"}
    if edge.heat:
        look["penwidth"] = f"{1 + 4 * edge.heat:.1f}"
    if edge.is_aside:
        colour = _AMBER
        look |= {"constraint": "false", "style": "dotted", "penwidth": "2"}
    if edge.change in _EDGE_MARKS:
        colour = _LOOKS[edge.change][0]
        look["penwidth"] = "2"
    if edge.change == "deleted":
        look["style"] = "dotted"
    if label := f"{_EDGE_MARKS.get(edge.change, '')} {edge.label}".strip():
        look["label"] = f" {label} "
    if colour:
        look |= {"color": colour, "fontcolor": colour}
    return look


def _add_nodes(
    dot: graphviz.Digraph, nodes: list[tuple[int, Node]], labels: list[str], depth: int = 0
) -> None:
    """Adds the nodes, with a box around each loop."""
    loops: defaultdict[int, list[tuple[int, Node]]] = defaultdict(list)
    for position, node in nodes:
        if len(node.loops) > depth:
            loops[node.loops[depth]].append((position, node))
        else:
            dot.node(f"n{position}", labels[position])
    for members in loops.values():
        with dot.subgraph(name=f"cluster_{depth}_{members[0][0]}") as box:
            box.attr(label="loop", labeljust="l", fontcolor=_PURPLE, margin="10")
            box.attr(style="rounded,filled", color=_LOOP_BORDER, fillcolor=_LOOP_FILL)
            _add_nodes(box, members, labels, depth + 1)


def to_dot(
    nodes: list[Node],
    edges: list[Edge],
    *,
    across: bool,
    sizes: Sequence[tuple[int, int]] = (),
    gaps: NodeGaps | None = None,
) -> str:
    """The DOT of a graph that flows down the page or, with `across`, from left to right.

    With `sizes`, each node is a blank of that width and height. `gaps` replaces the usual ones.
    """
    font = {"fontname": "Courier", "fontsize": str(POINTS), "fontcolor": INK}
    in_rank, between_ranks = gaps or (_GAPS_ACROSS if across else _GAPS_DOWN)
    spacing = {"nodesep": str(in_rank), "ranksep": str(between_ranks)}
    dot = graphviz.Digraph(
        graph_attr={"rankdir": "LR" if across else "TB", "pad": "0.15", **spacing, **font},
        node_attr={"shape": "plain", **font},
        edge_attr={"color": BORDER, "arrowsize": "0.75", **font},
    )
    if legend := legend_of(edges):
        dot.graph_attr.update(label=legend_label(legend, CHARACTER_WIDTH), labeljust="l")
    labels = [_blank_label(*size) for size in sizes] or [*map(_html_label, nodes)]
    _add_nodes(dot, list(enumerate(nodes)), labels)
    for edge in arrows(edges):
        ends = [f"n{edge.source}", f"n{edge.target}"]
        if edge.port is not None and not sizes:
            ends[1] += f":p{edge.port}:n"
        if edge.goes_around:
            ends = [f"{end}:e" for end in ends]
        # A back edge is laid out as if it pointed down, which keeps a header above its loop.
        dot.edge(*(ends[::-1] if edge.back else ends), **look_of(edge))
    return str(dot.source)
