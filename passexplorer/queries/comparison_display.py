"""How a Comparison looks as a cell's output."""

import html
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import pandas as pd

from passexplorer.analysis.symbols import readable
from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.errors import Error
from passexplorer.support import markup

if TYPE_CHECKING:
    from passexplorer.queries.comparison import Comparison

_MOST_ROWS = 20


def reporting(
    partings: list[FunctionParting], report: Callable[[int], None]
) -> Iterator[FunctionParting]:
    """Yield each function's comparison, and report how many came before it."""
    for count, parting in enumerate(partings):
        report(count)
        yield parting


def _table_html(title: str, rows: pd.DataFrame, attribute: str) -> list[str]:
    """Return the HTML of a table's first rows under a title; nothing if it has no rows."""
    if rows.empty:
        return []
    shown = rows.head(_MOST_ROWS)
    if "function" in shown:
        shown = shown.assign(function=readable(*shown["function"].fillna("")))
    parts = [markup.heading("", title), markup.table(shown)]
    if len(rows) > _MOST_ROWS:
        rest = f"These are the first {_MOST_ROWS}. The comparison's .{attribute} has them all."
        parts.append(markup.heading("", rest))
    return parts


def _summary_html(comparison: "Comparison") -> list[str]:
    return [markup.heading("Comparison"), f"<p>{html.escape(comparison.summary)}</p>"]


def runs_html(comparison: "Comparison", *, lists_steps: bool) -> str:
    """Return the HTML for two whole runs. It may list the steps that change the IR in only one."""
    parts = _summary_html(comparison)
    if lists_steps:
        differing = comparison.steps.query("effect in ('stopped', 'started')")
        counts = differing["effect"].value_counts()
        words = ", ".join(f"{count:,} {effect}" for effect, count in counts.items())
        parts += _table_html(
            f"Steps that change the IR in only one run: {words}", differing, "steps"
        )
    else:
        differing = comparison.functions.query("result == 'differs'").drop(columns="result")
        parts += _table_html("Where each function parts for good", differing, "functions")
    return markup.output(*parts, comparison.diff.html_under("At the end"))


def function_html(comparison: "Comparison") -> str:
    """Return the HTML for one function or two: the summary, any remarks, and where they part."""
    parts = _summary_html(comparison)
    if comparison.first_divergence is None:
        return markup.output(*parts)
    if isinstance(comparison.function, tuple):
        try:
            remarks = comparison.remarks.drop(columns="side")
            parts += _table_html("Remarks where they part", remarks, "remarks")
        except Error as problem:
            parts.append(markup.note(str(problem)))
    return markup.output(*parts, comparison.diff_after().html_under("Where they part"))
