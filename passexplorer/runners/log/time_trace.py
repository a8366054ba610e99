"""Reads the time trace that clang, opt or llc writes, and puts its times on a trace's steps."""

import dataclasses
import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.runners.log import pass_names
from passexplorer.runners.log.banners import is_structure, parse_unit
from passexplorer.runners.log.pass_runs import PassRun, match_with_steps, pass_runs_of_steps
from passexplorer.store.data import UNKNOWN_TIME, TraceData
from passexplorer.store.rows import dtype_of
from passexplorer.store.schema import AnalysisRow

_NANOSECONDS_PER_MICROSECOND = 1000
# The legacy pass manager's events, whose detail is the title of a pass.
_LEGACY_PASS_EVENTS = ("RunPass", "RunLoopPass")
# Each of these events names the function of all the events inside it, which may not name it.
_FUNCTION_EVENTS = ("OptFunction", "FunctionToLoopPassAdaptor")


class _TimedEvent(NamedTuple):
    """An event of a time trace, with the events inside it. Its times are in microseconds."""

    name: str
    detail: str
    start: int
    duration: int
    children: list["_TimedEvent"]


class _TimedRun(NamedTuple):
    """A pass or an analysis, and its time without the passes and analyses that it ran."""

    run: PassRun
    nanoseconds: int
    # The name that a pipeline has for it if it is an analysis, and otherwise "".
    analysis: str


def _read_spans(time_trace: bytes) -> list[_TimedEvent]:
    """Return the outermost events of a time trace. LLVM lists each event after those inside it."""
    spans: list[_TimedEvent] = []
    for event in json.loads(time_trace.decode(errors="replace"))["traceEvents"]:
        if event["ph"] != "X" or event["name"].startswith("Total "):
            continue
        first_child = len(spans)
        while first_child and spans[first_child - 1].start >= event["ts"]:
            first_child -= 1
        detail = event.get("args", {}).get("detail", "")
        span = _TimedEvent(event["name"], detail, event["ts"], event["dur"], spans[first_child:])
        spans[first_child:] = [span]
    return spans


def _is_timed_apart(span: _TimedEvent) -> bool:
    """Tell whether an event's time is left out of the time of the pass that it is inside."""
    return is_structure(span.name) or bool(pass_names.analysis_name(span.name, is_legacy=False))


def _time_of_nested_runs(span: _TimedEvent) -> int:
    """Return the microseconds that an event spent in analyses and in other passes."""
    return sum(
        child.duration if _is_timed_apart(child) else _time_of_nested_runs(child)
        for child in span.children
    )


def _timed_runs(spans: list[_TimedEvent], function: str = "") -> Iterator[_TimedRun]:
    """Yield each event as a run, in the order in which they ended.

    `function` is the one that an enclosing event names. The front end's events are yielded too,
    and match no step.
    """
    for span in spans:
        yield from _timed_runs(
            span.children, span.detail if span.name in _FUNCTION_EVENTS else function
        )
        is_legacy = span.name in _LEGACY_PASS_EVENTS
        class_name = span.detail if is_legacy else span.name
        functions: tuple[str, ...] = ()
        if function:
            functions = (function,)
        elif span.detail and not is_legacy:
            functions = parse_unit(span.detail).functions
        microseconds = span.duration - _time_of_nested_runs(span)
        yield _TimedRun(
            PassRun(class_name, functions),
            # LLVM rounds to microseconds, and a time of 0 would mean that the pass was skipped.
            max(microseconds * _NANOSECONDS_PER_MICROSECOND, 1),
            pass_names.analysis_name(class_name, is_legacy=is_legacy),
        )


def with_times(data: TraceData, time_trace: bytes) -> TraceData:
    """Return a log's data with the times of its steps and analyses, taken from a time trace.

    A step that cannot be matched with one event keeps its unknown time. If the trace follows only
    some functions, the analyses of the others are left out, as their steps are.
    """
    timed_runs = list(_timed_runs(_read_spans(time_trace)))
    step_of_run = match_with_steps([timed.run for timed in timed_runs], pass_runs_of_steps(data))
    steps = data.steps.copy()
    steps["nanoseconds"][list(step_of_run.values())] = [
        timed_runs[index].nanoseconds for index in step_of_run
    ]
    # Older LLVMs write their output with a last pass. It is there because we ask for the IR as
    # text, so its time is no part of the user's compile.
    if len(steps) and data.strings[steps["class_name"][-1]] == "PrintModulePass":
        steps["nanoseconds"][-1] = UNKNOWN_TIME
    string_numbers = {text: number for number, text in enumerate(data.strings)}
    analyses = []
    next_step = 0
    followed = set(data.followed_functions)
    for index, (run, nanoseconds, analysis) in enumerate(timed_runs):
        is_filtered_out = followed and run.functions and followed.isdisjoint(run.functions)
        if index in step_of_run:
            next_step = step_of_run[index] + 1
        elif analysis and not is_filtered_out:
            name = string_numbers.setdefault(analysis, len(string_numbers))
            analyses.append((next_step, name, nanoseconds))
    return dataclasses.replace(
        data,
        steps=steps,
        analyses=np.array(analyses, dtype_of(AnalysisRow)),
        strings=list(string_numbers),
    )


def pipeline_nanoseconds(time_trace: bytes) -> int | None:
    """Return how long the IR's passes took in all, or None if the time trace does not tell."""
    events = json.loads(time_trace.decode(errors="replace"))["traceEvents"]
    # clang has one event around the pipeline. opt's time trace has only passes.
    passes = [event for event in events if event["name"] == "Optimizer"]
    if not passes and not any(event["name"] == "ExecuteCompiler" for event in events):
        microseconds = sum(span.duration for span in _read_spans(time_trace))
    else:
        microseconds = sum(event["dur"] for event in passes)
    return microseconds * _NANOSECONDS_PER_MICROSECOND or None
