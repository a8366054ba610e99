"""A verdict as HTML for a cell's output."""

import html
import itertools
from collections.abc import Mapping, Sequence

from passexplorer.analysis.structure import cfg_of
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.picture import FILLS
from passexplorer.graphs.graph import Graph, image_html
from passexplorer.graphs.parts import MARK, Edge, Node
from passexplorer.probes.validation.sides import (
    FaultyRewrite,
    VerdictLine,
    VerdictSide,
    aligned_lines,
)
from passexplorer.support import markup, palette
from passexplorer.support.frames import frame

_COLOURS = {"proved": "#1a7f37", "bounded": "#0969da", "wrong": "#cf222e", "unknown": "#6e7781"}
_CODE = "font:12.5px/1.5 ui-monospace,Menlo,Consolas,monospace;white-space:pre-wrap"
_CELL = f"{_CODE};text-align:left;vertical-align:top;padding:0 8px"
_FIRST_DIFFERENCE = "background:rgba(212,167,44,0.45);font-weight:bold"
_PANEL = "border:1px solid rgba(128,128,128,0.3);border-radius:6px;overflow:auto;max-height:560px"
_MOST_BLOCKS_DRAWN = 100


def summary_html(
    result: str, function: str | None, reason: str, rewrite: FaultyRewrite | None
) -> str:
    """The result as a coloured label, with the function and the reason."""
    style = f"background:{_COLOURS[result]};color:#fff;border-radius:10px;padding:1px 9px"
    label = f'<b style="{style}">{result}</b> <b>{html.escape(in_words(function or ""))}</b>'
    pieces = html.escape(f"{reason} {rewrite.sentence}" if rewrite else reason).split("`")
    pieces[1::2] = [f"<code>{piece}</code>" for piece in pieces[1::2]]
    return f'<div style="margin:2px 0 6px">{label} {"".join(pieces)}</div>'


def inputs_html(inputs: Mapping[str, object]) -> str:
    """The arguments and the memory of a counterexample, each on a line."""
    lines = [f"{name} = {value}" for name, value in inputs.items()]
    text = html.escape("\n".join(lines[: markup.MOST_LINES]))
    rest = markup.truncation_note(lines, ".memory")
    return f'<div style="{_CODE};margin:0 0 6px">{text}</div>{rest}'


def _cells(line: VerdictLine | None, fill: str) -> str:
    """The two cells of a line: its text, which is faint if it did not run, and its value."""
    if line is None:
        return "<td></td><td></td>"
    faint = ";opacity:0.65" if line.position and line.value is None else ""
    text = html.escape(line.text[: markup.WIDEST_LINE])
    value = html.escape(line.value or "")
    value_style = "background:rgba(84,174,255,0.12)"
    if line.is_first_difference:
        value, value_style = MARK + value, _FIRST_DIFFERENCE
    return (
        f'<td style="{_CELL};background:{fill}{faint}">{text}</td>'
        f'<td style="{_CELL};min-width:{min(len(value), 24)}ch;{value_style}">{value}</td>'
    )


def _diff_html(before: VerdictSide, after: VerdictSide) -> str:
    """Both sides next to each other, with each instruction's value beside it."""
    pairs = aligned_lines(before, after)
    marked = [
        index
        for index, pair in enumerate(pairs)
        if any(line and line.is_first_difference for line in pair)
    ]
    # A long function is shown around its first difference.
    start = max(0, min(min(marked, default=0) - 20, len(pairs) - markup.MOST_LINES))
    rows = [
        "".join(
            f'<th colspan="2" style="{_CELL}">{title}: {html.escape(side.ending)}</th>'
            for title, side in (("Before", before), ("After", after))
        )
    ]
    for old, new in pairs[start : start + markup.MOST_LINES]:
        if old and new and old.text == new.text:
            old_fill = new_fill = "none"
        else:
            old_fill, new_fill = palette.tint(FILLS["-"]), palette.tint(FILLS["+"])
        rows.append(_cells(old, old_fill) + _cells(new, new_fill))
    body = "".join(f'<tr style="background:none">{row}</tr>' for row in rows)
    table = f'<table style="border-collapse:collapse;color:inherit;margin:0">{body}</table>'
    return f'<div style="{_PANEL}">{table}</div>' + markup.truncation_note(pairs, ".values")


def path_graph(title: str, side: VerdictSide) -> Graph:
    """A side's CFG, with the blocks and edges of the counterexample's path picked out."""
    entered = {block.key for block in side.path}
    taken = {(one.key, other.key) for one, other in itertools.pairwise(side.path)}
    nodes = [
        Node(block.name, key=block.key, faint=block.key not in entered, heat=block.key in entered)
        for block in side.blocks
    ]
    graph = cfg_of(title, nodes, [list(block.successors) for block in side.blocks])
    nodes, edges = graph.parts
    marked_edges = []
    for edge in edges:
        is_taken = (nodes[edge.source].key, nodes[edge.target].key) in taken
        heat = 0.5 if is_taken else 0.0
        marked_edges.append(Edge(edge.source, edge.target, edge.label, edge.back, heat=heat))
    return graph.with_parts(nodes, marked_edges)


def _path_html(title: str, side: VerdictSide) -> str:
    """A side's path as a picture or, for a large function, as a list of blocks."""
    if len(side.blocks) > _MOST_BLOCKS_DRAWN:
        names = [block.name for block in side.path]
        shown = html.escape(", ".join(names[: markup.MOST_LINES]))
        shown += markup.truncation_note(names, ".before.path and .after.path")
    else:
        shown = image_html(title, path_graph(title, side).svg)
    return f'<div style="flex:1;min-width:0">{markup.heading(title)}{shown}</div>'


def sides_html(before: VerdictSide, after: VerdictSide) -> str:
    """The diff with the values and, unless each side is one block, the path on each CFG."""
    diff = _diff_html(before, after)
    if len(before.blocks) == len(after.blocks) == 1:
        return diff
    paths = _path_html("The path before", before) + _path_html("The path after", after)
    return f'{diff}<div style="display:flex;gap:16px;margin-top:8px">{paths}</div>'


def output_html(pieces: Sequence[str], parts: Sequence[tuple[str | None, str, str]]) -> str:
    """A cell's output of these pieces and, below them, a table of any parts of the verdict."""
    if not parts:
        return markup.output(*pieces)
    table = frame(parts[: markup.MOST_LINES], {"function": str, "result": str, "reason": str})
    return markup.output(*pieces, markup.table(table), markup.truncation_note(parts, ".parts"))
