"""The Ask panel's questions about a run, each answered in HTML whose step numbers are links."""

import dataclasses
import functools
import html
from typing import Any

import pandas as pd

from passexplorer.analysis.search import Appearance
from passexplorer.diffs.alignment import alignment_with
from passexplorer.errors import Error
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.probes import main_loops
from passexplorer.queries.comparison import compare
from passexplorer.queries.measuring import loops_under, measure_with_runner
from passexplorer.queries.suggestions import suggest
from passexplorer.runners.replays import execution_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.support import markup
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import progress
from passexplorer.trace.trace import Trace
from passexplorer.viewer import events
from passexplorer.viewer.functions import Functions
from passexplorer.widgets.numbers import whole_numbers
from passexplorer.widgets.sought import Sought, crossings_of
from passexplorer.widgets.switching import run_without, switched_off

_MOST_ROWS = 2000
_SIZES = ("instructions", "blocks", "code_bytes")
_LOOP_COLUMNS: dict[str, Any] = {
    "estimated cycles per iteration": float,
    "elements per iteration": "Int64",
    "loop": str,
}


def _at(run: RecordedRun, line: Appearance) -> str:
    """The step at which a line came or went, in HTML."""
    assert line.step is not None
    where = run.cached(Functions).labels.get(line.function or "", "module")
    return f"step {markup.step_link(line.step)}: {html.escape(f'{line.name} on {where}')}"


def _when_it_comes(run: RecordedRun, text: str, lines: list[Appearance]) -> tuple[str, int | None]:
    if lines[0].step is not None:
        return f"<b>{text} first appears at {_at(run, lines[0])}.</b>", lines[0].step
    words = f"<b>{text} is in the input already.</b>"
    for line in lines:
        if line.step is not None and line.event == "appeared":
            return f"{words} More of it appears at {_at(run, line)}.", line.step
    return words, None


def _when_it_goes(
    run: RecordedRun, text: str, counted: list[Appearance], lines: list[Appearance]
) -> tuple[str, int | None]:
    """`counted` are those of all the `lines` that decide the answer."""
    crossings = crossings_of(counted)
    if len(crossings) < 2:
        return f"<b>Once {text} is there, it never all goes.</b>", None
    gone = crossings[1].line
    words = f"<b>The last of {text} goes at {_at(run, gone)}.</b>"
    last_anywhere = crossings_of(lines)[-1]
    if len(crossings) > 2:
        words += f" It comes back at {_at(run, crossings[2].line)}."
    elif last_anywhere.is_there:
        words += " A declaration, or another line that does not use it, keeps it to the end."
    elif last_anywhere.line.step != gone.step:
        until = _at(run, last_anywhere.line)
        words += f" A declaration, or another line that does not use it, keeps it until {until}."
    return words, gone.step


def appearances(trace: Trace, sought: Sought) -> tuple[str, int | None]:
    """Each step at which some text comes or goes, in HTML, and the step that answers the question.

    If instructions ever have the text, they alone decide which step that is.
    """
    run = trace.recording
    if not (lines := sought.lines(run)):
        return markup.heading("", f"The IR has no {sought} at any step."), None
    text, counted = html.escape(str(sought)), sought.uses(lines) or lines
    if sought.is_there:
        words, step = _when_it_comes(run, text, counted)
    else:
        words, step = _when_it_goes(run, text, counted, lines)
    rows = events.rows_of(run, lines)
    columns = {"name": "pass", "where": "in", "count": "lines", "text": "the first"}
    table = pd.DataFrame(rows[:_MOST_ROWS]).drop(columns="function").astype({"step": "Int64"})
    words += markup.table(table.rename(columns=columns), links="step")
    if len(rows) > _MOST_ROWS:
        words += f"{markup.counted(len(rows) - _MOST_ROWS, 'more row')} can be had from trace.find."
    return words, step


def suggestions(trace: Trace) -> tuple[str, dict[str, str]]:
    """The passes that would change the final IR, and a word on each for the picker."""
    table = suggest(trace.final)
    effects = zip(table["name"], table["instructions"], table["error"].isna(), strict=True)
    marks = {name: f"{change:+}" if works else "fails" for name, change, works in effects}
    return markup.table(table.dropna(axis=1, how="all")) if marks else "No pass changes it.", marks


def sweep(trace: Trace, knob: str, typed: str, function: str | None = None) -> str:
    """The run again with each value of a knob, and all else as it is.

    With the back end on, it has the cycles of the main loop of the function, or of the only one.
    """
    run = execution_of(trace.recording)
    values: list[Any] = [False, True] if KNOBS[knob].least is None else whole_numbers(knob, typed)
    tunings = [dataclasses.replace(run.settings.tuning, **{knob: value}) for value in values]
    off = switched_off(trace, run.settings.skip)
    has_cycles = run.settings.codegen and (function or len(trace.final.functions) == 1)
    rows: list[dict[str, object]] = []
    loops: list[main_loops.Loops | None] = []
    with progress("Sweeping", "run") as report:
        for value, tuning in zip(values, tunings, strict=True):
            report(len(rows) + 1)
            settings = run.settings.replace(tuning=tuning)
            try:
                if off:
                    again = run_without(off, settings, functools.partial(trace_of, run.program))
                    settings = execution_of(again.recording).settings
                measures, runner = measure_with_runner(run.program, settings, code_size=True)
                its_loops = (
                    loops_under(run.program, settings, function, None) if has_cycles else None
                )
            except Error as problem:
                rows.append({knob: value, "error": str(problem)})
                loops.append(None)
                continue
            sizes = {name: getattr(measures, name) for name in _SIZES}
            milliseconds = round(measures.nanoseconds / 1e6, 1)
            rows.append({knob: value, **sizes, "ms": milliseconds, "runner": runner.name})
            loops.append(its_loops)
    for row, loop in zip(rows, main_loops.main_loop_in_each(loops), strict=True):
        if loop:
            row |= dict(zip(_LOOP_COLUMNS, (loop.cycles, loop.elements, loop.name), strict=True))
    return _sweep_table(knob, rows)


def _sweep_table(knob: str, rows: list[dict[str, object]]) -> str:
    """Who ran the passes is in the heading or, if that differs from row to row, in a column."""
    columns = {knob: object, **dict.fromkeys(_SIZES, "Int64"), "ms": float, **_LOOP_COLUMNS}
    columns |= {"runner": str, "error": str}
    table = frame([tuple(map(row.get, columns)) for row in rows], columns)
    remarks = []
    if len(runners := table["runner"].dropna().unique()) == 1:
        remarks.append(f"Run by {runners[0]}.")
        table = table.drop(columns="runner")
    has_errors = table["error"].notna().any()
    if len(rows) > 1 and not has_errors and len(table[list(_SIZES)].drop_duplicates()) == 1:
        remarks.append("Each gives the same sizes.")
    title = markup.heading(markup.counted(len(rows), "value"), " ".join(remarks))
    return title + markup.table(table.dropna(axis=1, how="all"))


def _cycles(pinned: Trace, trace: Trace) -> str:
    """Those of the main loops that are not the same in both runs."""
    try:
        table = compare(pinned, trace).cycles
    except Error as problem:
        return markup.heading("", f"No cycles: {problem}")

    def words(cycles: Any, elements: Any) -> str:
        per = "" if pd.isna(elements) else f" for {markup.counted(elements, 'element')}"
        return "no loop" if pd.isna(cycles) else f"{cycles:.1f}{per}"

    labels = trace.recording.cached(Functions).labels
    rows = [
        (
            labels.get(str(name), name),
            row["loop"],
            words(row["cycles_a"], row["elements_a"]),
            words(row["cycles_b"], row["elements_b"]),
        )
        for name, row in table.iterrows()
    ]
    columns = dict.fromkeys(("estimated cycles per iteration in", "loop", "pinned", "now"), str)
    unlike = [row for row in rows if row[2] != row[3]]
    return markup.table(frame(unlike, columns)) if unlike else ""


def comparison(pinned: Trace, trace: Trace) -> str:
    """What differs from the run that is pinned."""
    if pinned is trace:
        return "Pinned. Now change something."
    alignment = trace.recording.cached(alignment_with, pinned.recording)
    first, pairs = alignment.first_difference, alignment.pairs
    # If only the pinned run has that step, this run's next one is the place to look.
    later = pairs[pairs.index(first) :] if first else []
    step = next((own for _, own in later if own is not None), None)
    link = "" if step is None else f" See step {markup.step_link(step)}."
    words = f"Against {pinned.recording.title}: {alignment.account}"
    said = f"{html.escape(words)}{link} The Comparison view has both runs' steps."
    if pinned.assembly is None or trace.assembly is None:
        return said
    return said + _cycles(pinned, trace)
