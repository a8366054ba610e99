"""The answer to *Sweep*: a table of the shown run, made again with each value of one knob."""

import dataclasses
import functools
from typing import Any

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import Error
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.probes import main_loops
from passexplorer.queries.measuring import loops_under, measure_with_runner, with_back_end
from passexplorer.running.run import trace_of
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress
from passexplorer.trace.trace import Trace
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.numbers import parse_whole_numbers
from passexplorer.widgets.replies import (
    AnswerRow,
    MeasurableRun,
    Replies,
    Reply,
    TryChange,
    answer_table,
)
from passexplorer.widgets.skipped_steps import finders_of, run_without
from passexplorer.widgets.state import State

_SIZES = ("instructions", "blocks", "code bytes")
_KINDS: dict[str, ColumnKind] = {
    "value": "number",
    **dict.fromkeys(_SIZES, "number"),
    "cycles": "number",
    "elements": "number",
    "compile time": "duration",
    "loop": "name",
    "run by": "name",
    "error": "prose",
}
_HELPS = {
    "cycles": "The estimated cycles per iteration of the main loop. Measure times a real call.",
    "elements": "How many elements one iteration of that loop handles.",
    "compile time": "The time that the passes took. The program is not run.",
}
_TableRow = dict[str, object]


def _with_same_steps_off(trace: Trace, settings: Settings) -> Settings:
    """Return `settings`, skipping the steps that a trace skips. Their numbers may have changed."""
    off = finders_of(trace, settings.skip)
    if not off:
        return settings
    run = functools.partial(trace_of, trace.recording.runner.program)
    return run_without(off, settings, run).recording.runner.settings


def _trace_to_time(trace: Trace, knob: str, value: int) -> Trace:
    """Run a trace's program with a value of a knob, through the back end."""
    runner = trace.recording.runner
    settings = _with_same_steps_off(trace, _with_value(runner.settings, knob, value))
    return trace_of(runner.program, with_back_end(settings))


def _measure(
    trace: Trace, settings: Settings, function: str | None
) -> tuple[_TableRow, main_loops.Loops | None]:
    """Run a trace's program with other settings. Returns its figures and, if wanted, its loops."""
    program = trace.recording.runner.program
    settings = _with_same_steps_off(trace, settings)
    measures, runner = measure_with_runner(program, settings, code_size=True)
    sizes = (measures.instructions, measures.blocks, measures.code_bytes)
    row: _TableRow = {**dict(zip(_SIZES, sizes, strict=True)), "run by": runner.name}
    if measures.nanoseconds is not None:
        row["compile time"] = measures.nanoseconds / 1e9
    has_one_function = function is not None or len(trace.final.functions) == 1
    if trace.recording.data.generates_code and has_one_function:
        return row, loops_under(program, settings, function)
    return row, None


def _with_value(settings: Settings, knob: str, value: Any) -> Settings:
    return settings.replace(tuning=dataclasses.replace(settings.tuning, **{knob: value}))


def _shown_value(value: int) -> int | str:
    """A number as it is, and the value of a switch as "on" or "off"."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return value


def _action_for_value(knob: str, value: int) -> TryChange:
    """The action of a row, which gives the knob that row's value."""

    def with_value(state: State) -> State:
        return state.replace(tried=None).with_settings(_with_value(state.settings, knob, value))

    def is_in_use(asked: State, shown: State) -> bool:
        """Whether a state is the swept one with this value, however the user came to it."""
        wanted = _with_value(asked.settings, knob, value).replace(skip=shown.settings.skip)
        has_same_steps_off = list(map(str, asked.off)) == list(map(str, shown.off))
        return shown.program == asked.program and shown.settings == wanted and has_same_steps_off

    tooltip = f"Run with {knob} = {_shown_value(value)}"
    return TryChange(lambda run, _: with_value(run.state), tooltip, is_in_use=is_in_use)


def _reply(
    trace: Trace, knob: str, rows: dict[int, _TableRow], count: int, function: str | None
) -> Reply:
    """The table of the values that have been run, out of `count`.

    The heading says who ran the passes. If that varies, a column says it.
    """
    sentences = ["Sizes are of the whole module."]
    if function:
        sentences = [f"Sizes are of the whole module, not just of {in_words(function)}."]
    if function and any("cycles" in row for row in rows.values()):
        sentences.append(f"Cycles are of the main loop of {in_words(function)}.")
    runners = {row["run by"] for row in rows.values() if "run by" in row}
    hidden_cells: _TableRow = {}
    if len(runners) == 1:
        sentences.append(f"Run by {runners.pop()}.")
        hidden_cells = {"run by": None}
    different_sizes = {tuple(map(row.get, _SIZES)) for row in rows.values()}
    has_errors = any("error" in row for row in rows.values())
    is_complete = len(rows) == count
    if is_complete and count > 1 and not has_errors and len(different_sizes) == 1:
        sentences.append("Each gives the same sizes.")
    answer_rows = []
    measurable = []
    for value, row in rows.items():
        cells_by_column = {"value": _shown_value(value), **row, **hidden_cells}
        cells = [cells_by_column.get(column) for column in _KINDS]
        answer_rows.append(AnswerRow(f"{knob} {value}", cells, _action_for_value(knob, value)))
        make_trace = functools.partial(_trace_to_time, trace, knob, value)
        name = f"{knob} = {_shown_value(value)}"
        measurable.append(MeasurableRun(name, make_trace, answer_rows[-1]))
    done = "" if is_complete else f"{len(rows)} of "
    return Reply(
        f"{KNOBS[knob].label.title} ({knob}): {done}{counted(count, 'value')}.",
        " ".join(sentences),
        answer_table(answer_rows, _KINDS, link_column="value", helps=_HELPS),
        is_partial=len(rows) < count,
        measurable=measurable,
    )


def sweep_knob(trace: Trace, knob: str, typed_values: str, function: str | None = None) -> Replies:
    """Run again with each value of a knob, and all else as it is. Yields a reply after each.

    With the back end on, it has the cycles of the main loop of the function, or of the only one.
    """
    settings = trace.recording.runner.settings
    is_switch = KNOBS[knob].least is None
    values: list[int] = [False, True] if is_switch else parse_whole_numbers(knob, typed_values)
    settings_by_value = {value: _with_value(settings, knob, value) for value in values}
    measured: dict[int, _TableRow] = {}
    loops_of_rows: list[main_loops.Loops | None] = []
    with progress("Sweeping", "run") as report:
        for value, changed_settings in settings_by_value.items():
            report(len(measured) + 1)
            try:
                measured[value], loops = _measure(trace, changed_settings, function)
            except Error as problem:
                measured[value] = {"error": str(problem)}
                loops = None
            loops_of_rows.append(loops)
            # Which loop is the main one depends on all the rows.
            rows = {value: dict(row) for value, row in measured.items()}
            main_loop_of_rows = main_loops.main_loop_in_each(loops_of_rows)
            for row, loop in zip(rows.values(), main_loop_of_rows, strict=True):
                if loop:
                    row |= {"cycles": loop.cycles, "elements": loop.elements, "loop": loop.name}
            yield _reply(trace, knob, rows, len(values), function)
