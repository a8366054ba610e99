"""HTML for a cell's output. Styles are inline and literal, which untrusted notebooks keep.

Colours are translucent where that can be, and so suit any page. The rest are swapped on a dark page
by a style sheet. An untrusted notebook drops that, so those colours come with their background.
"""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from passexplorer.support import coloured_code, palette

MOST_LINES = 400
WIDEST_LINE = 2000
_CODE = "font:12.5px/1.5 ui-monospace,Menlo,Consolas,monospace;white-space:pre-wrap;padding:0 12px"
_NOTE = (
    "border-left:3px solid #d4a72c;background:rgba(212,167,44,0.15);padding:4px 8px;margin:4px 0"
)
_PAPER = "#fafbfc"
_PAPER_BORDER = "#d8dee4"
_PANEL = "border-radius:6px;padding:8px 0;overflow:auto;max-height:560px"
# A picture is drawn for the colour scheme of its <img>. With none, it would go by the desktop's.
_STYLE_SHEET = (
    "<style>.px-cell-picture{color-scheme:light}"
    f"{palette.DARK_PAGE} :is(.px-cell-output,.px-cell-picture){{color-scheme:dark}}"
    f"{coloured_code.DARK_RULES}</style>"
)


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun in the right form, such as "1 step" or "1,200 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_briefly(names: Iterable[str]) -> str:
    """Lists distinct names in a phrase, such as "a, b and c" or "a, b, c and 9 more"."""
    unique = list(dict.fromkeys(names))
    *others, last = unique
    if len(unique) > 4:
        others = unique[:3]
        last = f"{len(unique) - 3} more"
    return f"{', '.join(others)} and {last}" if others else last


def lexer_for(language: str) -> Lexer:
    """Returns the Pygments lexer for a Program's language."""
    return get_lexer_by_name("cuda" if language == "hip" else language)


def output(*parts: str) -> str:
    """Joins pieces of HTML into a cell's output, with MathJax turned off.

    Jupyter would otherwise typeset what lies between two $, as in machine code.
    """
    classes = "px-cell-output mathjax_ignore tex2jax_ignore"
    return f'<div class="{classes}">{_STYLE_SHEET}{"".join(parts)}</div>'


def heading(title: str, detail: str = "") -> str:
    """Returns the HTML of a bold title followed by a fainter detail."""
    return (
        f'<div style="margin:2px 0 6px"><b>{html.escape(title)}</b> '
        f'<span style="opacity:0.7">{html.escape(detail)}</span></div>'
    )


def note(text: str) -> str:
    """Returns the HTML of a highlighted box that holds a hint or an error message."""
    return f'<div style="{_NOTE};white-space:pre-wrap">{html.escape(text)}</div>'


def tinted_lines(lines: Iterable[tuple[str, str | None]]) -> str:
    """Returns the HTML of a scrolling panel of lines, given the text of each and any pale fill.

    The text has the page's own colour, and each fill is dark on a dark page.
    """
    rows = []
    for text, fill in lines:
        background = f";background:{palette.tint(fill, _PAPER)}" if fill else ""
        shown = html.escape(text[:WIDEST_LINE])
        rows.append(f'<div style="{_CODE}{background}">{shown}</div>')
    colours = f"background:{palette.tint(_PAPER)};border:1px solid {palette.tint(_PAPER_BORDER)}"
    return f'<div style="{colours};{_PANEL}">{"".join(rows)}</div>'


def table(rows: pd.DataFrame) -> str:
    """Returns a DataFrame as an HTML table, in which missing values are empty cells."""

    def cell(value: Any) -> str:
        return "<td></td>" if pd.isna(value) else f"<td>{html.escape(str(value))}</td>"

    head = "".join(f"<th>{html.escape(str(column))}</th>" for column in rows.columns)
    body = (f"<tr>{''.join(map(cell, row))}</tr>" for row in rows.astype(object).to_numpy())
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(body)}</tbody></table>"


def truncation_note(lines: Sequence[object], where: str) -> str:
    """Returns the HTML "The rest is in `where`" if there are over MOST_LINES lines, or ""."""
    return heading("", f"The rest is in {where}") if len(lines) > MOST_LINES else ""


def code(text: str, language: str, where: str) -> str:
    """Returns source or IR as coloured HTML. If it is cut short, a note says `where` it all is."""
    lines = text.splitlines()
    shown = "\n".join(line[:WIDEST_LINE] for line in lines[:MOST_LINES])
    inner = f'<div style="{_CODE}">{coloured_code.coloured(shown, lexer_for(language))}</div>'
    colours = f"background:{_PAPER};color:{palette.LIGHT['ink']};border:1px solid {_PAPER_BORDER}"
    panel = f'<div class="px-cell-code" style="{colours};{_PANEL}">{inner}</div>'
    return panel + truncation_note(lines, where)
