"""How a Comparison looks as a cell's output."""

import html
from collections.abc import Callable, Iterator

import pandas as pd

from passexplorer.analysis.symbols import readable
from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.errors import Error
from passexplorer.support import markup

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


def steps_html(steps: pd.DataFrame) -> list[str]:
    """Return the HTML of the steps that change the IR in only one run."""
    differing = steps.query("effect in ('stopped', 'started')")
    counts = differing["effect"].value_counts()
    words = ", ".join(f"{count:,} {effect}" for effect, count in counts.items())
    return _table_html(f"Steps that change the IR in only one run: {words}", differing, "steps")


def functions_html(functions: pd.DataFrame) -> list[str]:
    """Return the HTML of the functions that differ, each with its first lasting difference."""
    differing = functions.query("result == 'differs'").drop(columns="result")
    return _table_html("Each function's first lasting difference", differing, "functions")


def remarks_html(get_remarks: Callable[[], pd.DataFrame]) -> list[str]:
    """Return the HTML of the remarks where two functions part, or of why there are none."""
    try:
        remarks = get_remarks()
    except Error as problem:
        return [markup.note(str(problem))]
    return _table_html("Remarks where they part", remarks.drop(columns="side"), "remarks")


def comparison_html(summary: str, parts: list[str]) -> str:
    """Return a cell's output: a heading, a summary, and then these pieces of HTML."""
    return markup.output(markup.heading("Comparison"), f"<p>{html.escape(summary)}</p>", *parts)
