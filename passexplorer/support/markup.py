"""HTML for a cell's output. Styles are inline and literal, which untrusted notebooks keep."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.styles.friendly import FriendlyStyle
from pygments.token import Token

MOST_LINES = 400
WIDEST_LINE = 2000
# Colours are translucent, or set with their background, so that they suit light and dark pages.
CODE = "font:12.5px/1.5 ui-monospace,Menlo,Consolas,monospace;white-space:pre-wrap;margin:0"
_NOTE = (
    "border-left:3px solid #d4a72c;background:rgba(212,167,44,0.15);padding:4px 8px;margin:4px 0"
)
_PAPER = "background:#fafbfc;color:#1f2328;border:1px solid #d8dee4;border-radius:6px"


class _Colours(FriendlyStyle):
    # Pygments boxes in red what it does not know: machine code, and new keywords.
    styles = FriendlyStyle.styles | {Token.Error: ""}


def counted(number: int, noun: str) -> str:
    """Such as "1 step" or "1,200 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str]) -> str:
    """Such as "a, b and c", or "a, b, c and 9 more"."""
    *others, last = unique = list(dict.fromkeys(names))
    if len(unique) > 4:
        others, last = unique[:3], f"{len(unique) - 3} more"
    return f"{', '.join(others)} and {last}" if others else last


def lexer_for(language: str) -> Lexer:
    """Pygments', for a Program's language."""
    return get_lexer_by_name("cuda" if language == "hip" else language)


def output(*parts: str) -> str:
    """All that a cell shows. Jupyter would typeset what lies between two $, as in machine code."""
    return f'<div class="mathjax_ignore tex2jax_ignore">{"".join(parts)}</div>'


def heading(title: str, detail: str = "") -> str:
    """A line that says what the output below it is."""
    return (
        f'<div style="margin:2px 0 6px"><b>{html.escape(title)}</b> '
        f'<span style="opacity:0.7">{html.escape(detail)}</span></div>'
    )


def note(text: str) -> str:
    """A hint or an error."""
    return f'<div style="{_NOTE};white-space:pre-wrap">{html.escape(text)}</div>'


def paper(inner: str) -> str:
    """A light panel, for content with fixed colours."""
    return f'<div style="{_PAPER};padding:8px 0;overflow:auto;max-height:560px">{inner}</div>'


def step_link(number: int) -> str:
    """A step's number, which in an Explorer leads to the step."""
    return f'<button class="px-link" data-step="{number}" title="Go to this step">{number}</button>'


def table(rows: pd.DataFrame, *, links: str = "") -> str:
    """A small table, with nothing where a value is missing. One column may have links to steps."""

    def cell(column: object, value: Any) -> str:
        if pd.isna(value):
            return "<td></td>"
        return f"<td>{step_link(value) if column == links else html.escape(str(value))}</td>"

    head = "".join(f"<th>{html.escape(str(column))}</th>" for column in rows.columns)
    body = (
        f"<tr>{''.join(map(cell, rows.columns, row))}</tr>"
        for row in rows.astype(object).to_numpy()
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(body)}</tbody></table>"


def left_out(lines: Sequence[object], where: str) -> str:
    """A note that there are more lines than were shown, if there are."""
    return heading("", f"The rest is in {where}") if len(lines) > MOST_LINES else ""


def code(text: str, language: str, where: str) -> str:
    """Coloured source or IR. `where` tells the reader where to find all of it."""
    lines = text.splitlines()
    formatter = HtmlFormatter(noclasses=True, nowrap=True, style=_Colours)
    shown = "\n".join(line[:WIDEST_LINE] for line in lines[:MOST_LINES])
    coloured = highlight(shown, lexer_for(language), formatter)
    return paper(f'<div style="{CODE};padding:0 12px">{coloured}</div>') + left_out(lines, where)
