"""Finds in a file's trace what a row of the overview names: a function, a step and a line."""

from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.errors import Error
from passexplorer.ir.locations import File
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import UNKNOWN_TIME
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.project_protocol import ProjectSpot


class TraceSpot(NamedTuple):
    """What to select in a run. With no step, the whole run is shown."""

    function: str | None
    step: int | None = None
    # A line of the source, as in viewer/protocol.py; or 0.
    place: int = 0
    # A sentence on what the run lacks, if it lacks something that was asked for.
    note: str = ""


def _function_in(run: RecordedRun, symbol: str | None) -> str | None:
    """Return a run's name for an object file's symbol, or for the function that it is part of.

    The compiler and the linker add to a name after a dot, as in f.cold.1 and f.llvm.123.
    """
    defined = run.cached(Functions).defined_names
    while symbol and symbol not in defined:
        symbol = symbol.rpartition(".")[0]
    return symbol or None


def _slowest_step(run: RecordedRun, pass_name: str) -> TraceSpot:
    """Return the step at which a pass took longest."""
    data = run.data
    name_numbers = [number for number, text in enumerate(data.strings) if text == pass_name]
    numbers = np.isin(data.steps["name"], name_numbers).nonzero()[0]
    if not len(numbers):
        note = f"{pass_name} took longest in this file, but it is not one of the trace's steps."
        return TraceSpot(None, note=note)
    times = data.steps["nanoseconds"][numbers]
    step = data.step(int(numbers[np.where(times == UNKNOWN_TIME, 0, times).argmax()]))
    return TraceSpot(step.functions[0] if len(step.functions) == 1 else None, step.number)


def _remark_spot(run: RecordedRun, spot: ProjectSpot, function: str | None) -> TraceSpot:
    """Return the step and the line of a remark. After an edit, it may be at another line."""
    file_name, line = PurePath(spot.get("path", "")).name, spot.get("line", 0)
    try:
        remarks = remarks_of(run)
    except Error as problem:
        return TraceSpot(function, note=f"The remark's step is not known. {problem}")
    candidates = [
        remark
        for remark in remarks
        if remark.identifier == spot["identifier"] and PurePath(remark.file).name == file_name
    ]
    messages = readable(*(remark.message for remark in candidates))
    ranked = []
    for remark, message in zip(candidates, messages, strict=True):
        # A project's table may add the reasons to a message, or leave some figures out.
        has_other_text = not spot.get("message", "").startswith(message)
        is_elsewhere = remark.function != function
        if remark.line == line or not (has_other_text or is_elsewhere):
            ranked.append(((abs(remark.line - line), has_other_text, is_elsewhere), remark))
    if not ranked:
        note = "This run does not make that remark. Its source or its settings may have changed."
        return TraceSpot(function, note=note)
    _, remark = min(ranked, key=lambda pair: pair[0])
    place = 0
    if remark.line:
        place = run.cached(SourceFiles).place_of(File(str(PurePath(remark.file))), remark.line)
    return TraceSpot(_function_in(run, remark.function), remark.step, place)


def find_spot(run: RecordedRun, spot: ProjectSpot) -> TraceSpot:
    """Return what to select in a file's run for a row or a tile. A remark may take another run."""
    function = _function_in(run, spot.get("function"))
    if "identifier" in spot:
        return _remark_spot(run, spot, function)
    if "passName" in spot:
        return _slowest_step(run, spot["passName"])
    if function is None and "function" in spot:
        return TraceSpot(None, note=f"This run has no function {in_words(spot['function'])}.")
    return TraceSpot(function)
