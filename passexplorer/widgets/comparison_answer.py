"""The answer to *Pin this run*: what differs between the pinned run and the one that is shown."""

import html
from typing import Any

import pandas as pd

from passexplorer.diffs.alignment import alignment_with
from passexplorer.errors import Error
from passexplorer.queries.comparison import compare
from passexplorer.support import markup
from passexplorer.support.frames import frame
from passexplorer.trace.trace import Trace
from passexplorer.viewer.functions import Functions

_CYCLE_COLUMNS = ("estimated cycles per iteration in", "loop", "pinned", "now")


def _cycles_in_words(cycles: Any, elements: Any) -> str:
    """A loop's cycles for a table cell, as in "2.5 for 8 elements", or "no loop"."""
    if pd.isna(cycles):
        return "no loop"
    if pd.isna(elements):
        return f"{cycles:.1f}"
    return f"{cycles:.1f} for {markup.counted(elements, 'element')}"


def _cycles_html(pinned: Trace, trace: Trace) -> str:
    """A table of the main loops whose cycles differ between two runs; "" if none does."""
    try:
        cycles = compare(pinned, trace).cycles
    except Error as problem:
        return markup.heading("", f"The cycles could not be estimated: {problem}")
    labels = trace.recording.cached(Functions).labels
    rows = []
    for function, row in cycles.iterrows():
        when_pinned = _cycles_in_words(row["cycles_a"], row["elements_a"])
        now = _cycles_in_words(row["cycles_b"], row["elements_b"])
        if when_pinned != now:
            rows.append((labels.get(str(function), function), row["loop"], when_pinned, now))
    return markup.table(frame(rows, dict.fromkeys(_CYCLE_COLUMNS, str))) if rows else ""


def compare_with_pinned(pinned: Trace, trace: Trace) -> str:
    """Return HTML that says where a run first differs from the pinned one, and at what cost."""
    if pinned is trace:
        return "Pinned. Now change something."
    alignment = trace.recording.cached(alignment_with, pinned.recording)
    answer = html.escape(f"Against {pinned.recording.title}: {alignment.account}")
    if alignment.first_difference:
        # If only the pinned run has that step, this run's next one is the place to look.
        later_pairs = alignment.pairs[alignment.pairs.index(alignment.first_difference) :]
        step = next((number for _, number in later_pairs if number is not None), None)
        if step is not None:
            answer += f" See step {markup.step_link(step)}."
    answer += " The Comparison view has both runs' steps."
    if pinned.assembly is None or trace.assembly is None:
        return answer
    return answer + _cycles_html(pinned, trace)
