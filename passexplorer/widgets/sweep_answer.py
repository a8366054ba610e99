"""The answer to *Sweep*: a table of the shown run, made again with each value of one knob."""

import dataclasses
import functools
from typing import Any

from passexplorer.errors import Error
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.probes import main_loops
from passexplorer.queries.measuring import loops_under, measure_with_runner
from passexplorer.running.run import trace_of
from passexplorer.support import markup
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import progress
from passexplorer.trace.trace import Trace
from passexplorer.widgets.numbers import parse_whole_numbers
from passexplorer.widgets.skipped_steps import finders_of, run_without

_SIZES = ("instructions", "blocks", "code_bytes")
_LOOP_COLUMNS: dict[str, Any] = {
    "estimated cycles per iteration": float,
    "elements per iteration": "Int64",
    "loop": str,
}
_TableRow = dict[str, object]


def _measure(
    trace: Trace, settings: Settings, function: str | None
) -> tuple[_TableRow, main_loops.Loops | None]:
    """Run a trace's program with other settings. Returns its figures and, if wanted, its loops."""
    program = trace.recording.runner.program
    if off := finders_of(trace, settings.skip):
        # The steps that are switched off may have other numbers now.
        rerun = run_without(off, settings, functools.partial(trace_of, program))
        settings = rerun.recording.runner.settings
    measures, runner = measure_with_runner(program, settings, code_size=True)
    row: _TableRow = {name: getattr(measures, name) for name in _SIZES}
    row["runner"] = runner.name
    if measures.nanoseconds is not None:
        row["ms"] = round(measures.nanoseconds / 1e6, 1)
    has_one_function = function is not None or len(trace.final.functions) == 1
    if trace.recording.data.generates_code and has_one_function:
        return row, loops_under(program, settings, function)
    return row, None


def sweep_knob(trace: Trace, knob: str, typed_values: str, function: str | None = None) -> str:
    """Run again with each value of a knob, and all else as it is. Returns a table in HTML.

    With the back end on, it has the cycles of the main loop of the function, or of the only one.
    """
    settings = trace.recording.runner.settings
    is_switch = KNOBS[knob].least is None
    values: list[Any] = [False, True] if is_switch else parse_whole_numbers(knob, typed_values)
    tunings = [dataclasses.replace(settings.tuning, **{knob: value}) for value in values]
    rows: list[_TableRow] = []
    loops_of_rows: list[main_loops.Loops | None] = []
    with progress("Sweeping", "run") as report:
        for value, tuning in zip(values, tunings, strict=True):
            report(len(rows) + 1)
            try:
                row, loops = _measure(trace, settings.replace(tuning=tuning), function)
            except Error as problem:
                row = {"error": str(problem)}
                loops = None
            rows.append({knob: value, **row})
            loops_of_rows.append(loops)
    for row, loop in zip(rows, main_loops.main_loop_in_each(loops_of_rows), strict=True):
        if loop:
            row |= dict(zip(_LOOP_COLUMNS, (loop.cycles, loop.elements, loop.name), strict=True))
    return _table_html(knob, rows)


def _table_html(knob: str, rows: list[_TableRow]) -> str:
    """The table, whose heading says who ran the passes. If that varies, a column says it."""
    columns = {knob: object, **dict.fromkeys(_SIZES, "Int64"), "ms": float, **_LOOP_COLUMNS}
    columns |= {"runner": str, "error": str}
    table = frame([tuple(map(row.get, columns)) for row in rows], columns)
    sentences = []
    runners = table["runner"].dropna().unique()
    if len(runners) == 1:
        sentences.append(f"Run by {runners[0]}.")
        table = table.drop(columns="runner")
    has_errors = table["error"].notna().any()
    if len(rows) > 1 and not has_errors and len(table[list(_SIZES)].drop_duplicates()) == 1:
        sentences.append("Each gives the same sizes.")
    title = markup.heading(markup.counted(len(rows), "value"), " ".join(sentences))
    return title + markup.table(table.dropna(axis=1, how="all"))
