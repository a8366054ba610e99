"""What every slide has: its size, its heading and its legend.

A slide is drawn in the units of our other pictures, whose type is 11 units high. It is then
enlarged so that this type has the least size that a slide may have. Nothing is ever drawn smaller.
"""

import textwrap
from typing import NamedTuple

from passexplorer.graphs import svg
from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.drawing import BORDER, INK, PAPER, POINTS
from passexplorer.graphs.edge_kinds import EDGE_KINDS
from passexplorer.graphs.parts import Change, Edge, Node
from passexplorer.graphs.placement import DASHES
from passexplorer.support.markup import counted
from passexplorer.support.palette import LIGHT

# In points, this is the 16:9 slide of PowerPoint and Keynote.
PAGE_WIDTH, PAGE_HEIGHT = 960, 540
# Its capitals are 1/46 of the slide's height, which can be read from eight heights away.
LEAST_TYPE = 16
_SCALE = LEAST_TYPE / POINTS
_WIDTH, _HEIGHT = PAGE_WIDTH / _SCALE, PAGE_HEIGHT / _SCALE
CONTENT = Rectangle(12, 41, _WIDTH - 12, _HEIGHT - 20)

ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
FAINT = LIGHT["faint"]
# The area behind a loop's blocks. A loop inside another is darker.
LOOP_FILLS = ("#e9defb", "#d8c4f7", "#c6abf2", "#b392ec")
BRANCH_LETTERS = {"true": "T", "false": "F", "unwind": "U"}
# The edges of a DAG that carry no value. Those that do are plain arrows.
_ORDERING_KINDS = ("chain", "glue")
_SANS, _MONO = "DejaVu Sans", "DejaVu Sans Mono"
_TITLE_SIZE, _WIDEST_TITLE, _WIDEST_PLACE = 20, 250, 190
_HEADING_GAP = 16
_HEADING_BASELINES = {1: (26.0,), 2: (18.0, 31.0)}
_SWATCH_WIDTH, _LEGEND_GAP = 16, 10


class Heading(NamedTuple):
    """The words at the top of a slide."""

    title: str  # the pass, or "Result"
    detail: str  # what the pass did
    function: str
    when: str  # as in "step 3"


class BlockLook(NamedTuple):
    """How a block shows its change: by colour, and by a sign for those who cannot tell colours."""

    sign: str
    fill: str
    border: str
    dashes: str | None = None


BLOCK_LOOKS: dict[Change, BlockLook] = {
    "same": BlockLook("", LIGHT["band"], BORDER),
    "new": BlockLook("+", LIGHT["green-strong"], LIGHT["green"]),
    "changed": BlockLook("*", LIGHT["amber-strong"], LIGHT["amber"]),
    "deleted": BlockLook("\N{MINUS SIGN}", LIGHT["red-strong"], LIGHT["red"], "3,2"),
}
# For what stands for blocks that are not on the slide.
STAND_IN_LOOK = BlockLook(ELLIPSIS, PAPER, FAINT, "2,2")


def look_of_edge(edge: Edge) -> dict[str, str]:
    """Returns an edge's look on a slide, where green and red only ever mean new and deleted."""
    look = {"color": BORDER, "penwidth": "1.1"}
    if edge.back:
        look |= {"color": LIGHT["purple"], "penwidth": "1.8", "style": "dashed"}
    if edge.kind in _ORDERING_KINDS:
        kind = EDGE_KINDS[edge.kind]
        look |= {"color": LIGHT[kind.colour], "style": kind.style}
    if edge.change == "new":
        look |= {"color": LIGHT["green"], "penwidth": "1.8"}
    elif edge.change == "deleted":
        look |= {"color": LIGHT["red"], "penwidth": "1.5", "style": "dotted"}
    if edge.kind == "glue":
        look["penwidth"] = "3"
    return look


def _prose(x: float, y: float, words: str, fill: str = INK, **more: object) -> str:
    """Returns the SVG of a line of words that are not code."""
    return svg.element("text", words, x=x, y=y, fill=fill, font_family=_SANS, **more)


def _prose_width(words: str, size: float = POINTS, *, is_bold: bool = False) -> float:
    """Returns how wide `_prose` draws some words."""
    # Matplotlib is slow to import.
    from passexplorer.graphs import painting

    return painting.text_width(words, _SANS, size, is_bold=is_bold)


def _cut_to(words: str, width: float, *, is_bold: bool = False) -> str:
    """Returns words as they are if they fit a width, or else their start and an ellipsis."""
    kept = words
    while kept and _prose_width(words, is_bold=is_bold) > width:
        kept = kept[: len(kept) * 19 // 20]
        words = kept + ELLIPSIS
    return words


def _in_two_lines(words: str, width: float, *, is_bold: bool = False) -> list[str]:
    """Returns words as one line or two that fit a width."""
    whole_width = _prose_width(words, is_bold=is_bold)
    if whole_width <= width:
        return [words]
    first = textwrap.wrap(words, int(0.95 * len(words) * width / whole_width))[0]
    lines = first, words.removeprefix(first).strip()
    return [_cut_to(line, width, is_bold=is_bold) for line in lines]


def _heading_svg(heading: Heading) -> str:
    """Returns the SVG of the title, the detail beside it, and the function and the step."""
    full_width = _prose_width(heading.title, _TITLE_SIZE, is_bold=True)
    size = max(min(_TITLE_SIZE, _TITLE_SIZE * _WIDEST_TITLE / full_width), POINTS)
    title_lines = [heading.title]
    if size == POINTS:
        title_lines = _in_two_lines(heading.title, _WIDEST_TITLE, is_bold=True)
    drawn = ""
    for line, y in zip(title_lines, _HEADING_BASELINES[len(title_lines)], strict=True):
        drawn += _prose(CONTENT.left, y, line, font_size=float(size), font_weight="bold")

    place_lines = _cut_to(heading.function, _WIDEST_PLACE), heading.when
    for line, y in zip(place_lines, _HEADING_BASELINES[2], strict=True):
        drawn += _prose(CONTENT.right, y, line, FAINT, text_anchor="end")

    left = CONTENT.left + min(full_width, _WIDEST_TITLE) + _HEADING_GAP
    place_width = max(_prose_width(line) for line in place_lines)
    detail_lines = _in_two_lines(heading.detail, CONTENT.right - place_width - _HEADING_GAP - left)
    for line, y in zip(detail_lines, _HEADING_BASELINES[len(detail_lines)], strict=True):
        drawn += _prose(left, y, line)
    return drawn + svg.box(CONTENT.left, CONTENT.top - 6, CONTENT.width, 0.6, LIGHT["rule"])


def _block_swatch(look: BlockLook) -> str:
    """Returns the SVG of a small block for the legend, at a baseline's left end."""
    pen = {"stroke": look.border, "stroke_dasharray": look.dashes}
    box = svg.box(0, -10, _SWATCH_WIDTH, 12, look.fill, **pen)
    return box + svg.text(_SWATCH_WIDTH / 2, -0.5, look.sign, centred=True)


def _edge_swatch(edge: Edge) -> str:
    """Returns the SVG of a short arrow for the legend, at a baseline's left end."""
    look = look_of_edge(edge)
    line = svg.element(
        "polyline",
        points="0,-4 11,-4",
        fill="none",
        stroke=look["color"],
        stroke_width=look["penwidth"],
        stroke_dasharray=DASHES.get(look.get("style", "")),
    )
    return line + svg.element("polygon", points="10,-7.5 17,-4 10,-0.5", fill=look["color"])


def _legend_entries(
    nodes: list[Node], edges: list[Edge], hidden: int, noun: str
) -> list[tuple[str, str]]:
    """Returns a swatch and its meaning for each kind of thing that a slide's graph has."""
    changes = {node.change for node in nodes} | {edge.change for edge in edges}
    entries = [
        (_block_swatch(look), str(change))
        for change, look in BLOCK_LOOKS.items()
        if change in changes and change != "same"
    ]
    if not entries:
        entries.append((_block_swatch(BLOCK_LOOKS["same"]), noun))
    if any(node.loops for node in nodes):
        entries.append((_block_swatch(BlockLook("", LOOP_FILLS[0], LOOP_FILLS[0])), "loop"))
    if back_changes := {edge.change for edge in edges if edge.back} - {"deleted"}:
        change: Change = "new" if back_changes == {"new"} else "same"
        entries.append((_edge_swatch(Edge(0, 0, back=True, change=change)), "back edge"))
    for kind in _ORDERING_KINDS:
        if any(edge.kind == kind for edge in edges):
            entries.append((_edge_swatch(Edge(0, 0, kind=kind)), kind))
    labels = {edge.label for edge in edges}
    letters = [f"{letter} {word}" for word, letter in BRANCH_LETTERS.items() if letter in labels]
    if letters:
        entries.append(("", ", ".join(letters)))
    if hidden:
        entries.append((_block_swatch(STAND_IN_LOOK), counted(hidden, f"more {noun}")))
    return entries


def legend_svg(nodes: list[Node], edges: list[Edge], hidden: int, noun: str) -> str:
    """Returns the SVG of the legend for a graph, from which `hidden` boxes were left out.

    `noun` says what a box is: "block" or "node".
    """
    x, drawn = CONTENT.left, ""
    for swatch, meaning in _legend_entries(nodes, edges, hidden, noun):
        indent = _SWATCH_WIDTH + 4 if swatch else 0
        entry = swatch + _prose(indent, 0, meaning, FAINT)
        drawn += svg.group(f"translate({x:.2f} {_HEIGHT - 6.5:.2f})", entry)
        x += indent + _prose_width(meaning) + _LEGEND_GAP
    return drawn


def page_svg(heading: Heading, content: str) -> str:
    """Returns a whole slide, given the SVG of all that is under its heading."""
    opening = svg.opening(PAGE_WIDTH, PAGE_HEIGHT, _MONO)
    return opening + svg.group(f"scale({_SCALE})", _heading_svg(heading) + content) + svg.CLOSING
