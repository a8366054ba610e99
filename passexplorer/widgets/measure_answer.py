"""The answer to *Measure*: the time of one call in several runs, with a plot of the ratios."""

import contextlib
import enum
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from passexplorer.analysis.module_state import ModuleState
from passexplorer.benchmarking.benchmark import measure_candidates
from passexplorer.benchmarking.intervals import CONFIDENCE
from passexplorer.benchmarking.rounds import Measurement
from passexplorer.benchmarking.table import axis_limits, duration_text, ratio_text
from passexplorer.benchmarking.variants import Candidates, unique_names
from passexplorer.errors import Error, InputError
from passexplorer.support.markup import counted
from passexplorer.trace.trace import Trace
from passexplorer.viewer.causes import causes_of_difference
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.replies import AnswerRow, MeasurableRun, Reply, answer_table
from passexplorer.widgets.typed_calls import example_call, parse_call

_KINDS: dict[str, ColumnKind] = {
    "run": "name",
    "ratio": "ratio",
    "verdict": "name",
    "time": "number",
    "interval": "name",
    "why not": "prose",
}
_HELPS = {
    "ratio": "Its time as a multiple of the first row's. Left of the line is faster.",
    "time": "The time of one call, or of one run of the program.",
    "interval": f"The true ratio is within this, with {CONFIDENCE:.0%} confidence.",
}
_UNCHANGED = "unchanged"
_HOW_TO_IGNORE_RESULTS = "To time it all the same, set Results to “may differ”."


class WhatToMeasure(enum.StrEnum):
    """What *Measure* compares. All but the last are the titles of the views that lead to it."""

    COMPARISON = "What changed"
    CHANGES = "Try changes"
    SWEEP = "Sweep"
    PROJECTS = "Projects"


def _seconds_in(typed: str) -> float | None:
    """The number in the box for seconds, or None if it is empty."""
    if not typed.strip():
        return None
    with contextlib.suppress(ValueError):
        if 0 < float(typed) < math.inf:
            return float(typed)
    raise InputError(f"Seconds is how long to measure, so a number above 0, not {typed!r}.")


def _request_for_a_call(trace: Trace, function: str | None) -> Reply:
    """The reply while no call has been typed. It suggests one, if one can be made."""
    run = trace.recording
    defined = ModuleState.final(run).definitions
    users_functions = (name for name in defined if name in run.cached(Functions).mine)
    heading = "Type the call to time in the Call box."
    example = 'f(np.ones(1000, "float32"), 1000)'
    suggested_inputs = {}
    with contextlib.suppress(InputError):
        example = suggested_inputs["call"] = example_call(
            run, function or next(users_functions, "")
        )
        heading = "Check the call in the Call box, and press “Run and time it”."
    detail = f"For example: {example}. It may name the notebook's variables. Your code is then run."
    return Reply(heading, detail, suggested_inputs=suggested_inputs)


def _runs_to_compare(
    trace: Trace, subject: WhatToMeasure, baseline: Trace | None, answer_to: Callable[[str], Reply]
) -> list[MeasurableRun]:
    """The runs that the user has chosen, with the baseline first."""
    if subject is WhatToMeasure.COMPARISON:
        if baseline is None:
            raise InputError(
                "There is no earlier run to compare with. Turn a knob, or change the passes or the "
                "source, and ask again."
            )
        return [
            MeasurableRun("the run before", lambda: baseline),
            MeasurableRun("this run", lambda: trace),
        ]
    reply = answer_to(subject)
    if not reply.measurable:
        sentences = (
            f"{subject} gave no run to measure.",
            reply.heading,
            reply.detail,
            *reply.notes,
        )
        raise InputError(" ".join(filter(None, sentences)))
    return [MeasurableRun(_UNCHANGED, lambda: trace), *reply.measurable]


def _reply_of(measurement: Measurement, title: str, runs: Sequence[MeasurableRun] = ()) -> Reply:
    """A measurement as a table with a plot. A row has the action of its run in `runs`, if any."""
    rows = []
    for number, (name, timing) in enumerate(measurement.timings.items()):
        cells: list[object] = [name, None, "not measured", None, None, timing.problem]
        if (ratio := timing.ratio) and timing.seconds:
            interval = f"{ratio_text(ratio.low)} to {ratio_text(ratio.high)}" if number else None
            verdict = measurement.verdict_on(name)
            cells = [name, ratio.ratio, verdict, duration_text(timing.seconds), interval, None]
        row = runs[number].row if runs else None
        rows.append(AnswerRow(row.key, cells, row.action) if row else AnswerRow(name, cells))
    answer = answer_table(rows, _KINDS, link_column="run", helps=_HELPS)
    assert answer
    ratios = [timing.ratio for timing in measurement.timings.values()]
    ends = [end for ratio in ratios if ratio for end in (ratio.low, ratio.high)]
    answer.table["columns"][list(_KINDS).index("ratio")]["axis"] = axis_limits(min(ends), max(ends))
    for table_row, ratio in zip(answer.table["rows"], ratios, strict=True):
        if ratio:
            table_row["interval"] = ratio.low, ratio.high
    detail = f"Measured on this machine, in {counted(measurement.rounds, 'round')}."
    if answer.actions:
        detail += " Click a row to use it."
    return Reply(title, detail, answer, measurement.notes)


def why_project_not_measured(project: OpenProject) -> str:
    """Why *Measure* has nothing to time in a project; "" if it may have."""
    build = project.current.build
    if project.open_file_name or (project.baseline and build.linked_units):
        return ""
    return build.why_no_link if project.baseline else "Open one of the project's files first."


def measure_projects(project: OpenProject | None, inputs: Mapping[str, Any]) -> Reply:
    """Time the typed command, or else the program alone, in both projects of a comparison."""
    if project is None or project.baseline is None:
        raise InputError(
            "This Explorer does not compare two projects. Open px.Explorer(px.compare(a, b))."
        )
    measurement = measure_candidates(
        Candidates({}, {"a": project.baseline, "b": project.current}, keeps_going=True),
        inputs["command"].strip() or None,
        (),
        seconds=_seconds_in(inputs["budget"]),
        check=inputs["must_agree"],
        advice=_HOW_TO_IGNORE_RESULTS,
    )
    return _reply_of(measurement, measurement.title)


def measure_call(
    trace: Trace,
    function: str | None,
    inputs: Mapping[str, Any],
    baseline: Trace | None,
    answer_to: Callable[[str], Reply],
) -> Reply:
    """Time the typed call in the runs of a comparison, or of another question's answer."""
    if not inputs["call"].strip():
        return _request_for_a_call(trace, function)
    call, seconds = parse_call(inputs["call"]), _seconds_in(inputs["budget"])
    runs = _runs_to_compare(trace, inputs["measured"], baseline, answer_to)
    names = unique_names(run.name for run in runs)
    traces = {name: run.make_trace for name, run in zip(names, runs, strict=True)}
    try:
        measurement = measure_candidates(
            Candidates(traces, {}, keeps_going=True),
            call.function,
            call.arguments,
            seconds=seconds,
            check=inputs["must_agree"],
            advice=_HOW_TO_IGNORE_RESULTS,
        )
    except Error as problem:
        # With no table on screen, the name of its first row would only puzzle.
        raise InputError(str(problem).removeprefix(f"{_UNCHANGED}: ")) from problem
    reply = _reply_of(measurement, inputs["call"].strip(), runs)
    if inputs["measured"] is WhatToMeasure.COMPARISON:
        assert baseline is not None
        if causes := causes_of_difference(baseline.recording, trace.recording):
            reply = reply._replace(detail=f"{reply.detail} Changed: {'; '.join(causes)}.")
    return reply
