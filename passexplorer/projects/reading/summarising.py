"""Joins the reports of a compile's stages and its machine code into one file's summary."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.engine import native
from passexplorer.projects.orders import Ownership
from passexplorer.projects.reading.remarks import real_path, summarise_remarks
from passexplorer.projects.reading.stages import (
    MachineFunction,
    ObjectCode,
    StageFunction,
    StageRemark,
    StageReport,
)
from passexplorer.projects.summary import (
    BACK_END,
    OPTIMISER,
    FileSummary,
    FunctionSummary,
    PackedRows,
    merged_passes,
)


def read_machine_code(paths: Iterable[Path]) -> ObjectCode:
    """Return what some objects, archives or programs hold. Raises ValueError for other files."""
    functions: list[MachineFunction] = []
    data_bytes = 0
    for path in paths:
        of_file, data_of_file = native.object_code(os.fsencode(path))  # type: ignore[operator]
        functions += map(MachineFunction._make, of_file)
        data_bytes += data_of_file
    return ObjectCode(functions, data_bytes)


def _functions_run_on(stages: Iterable[StageReport]) -> dict[str, StageFunction]:
    """Return each function that any pass ran on, with its time in all the stages."""
    functions: dict[str, StageFunction] = {}
    for stage in stages:
        for function in stage.functions:
            if earlier := functions.get(function.symbol):
                function = earlier._replace(seconds=earlier.seconds + function.seconds)
            functions[function.symbol] = function
    return functions


def _spills_in(remark: StageRemark | None) -> int:
    """Return the spills that the allocator's remark on a function counts, or 0 with no remark."""
    values = remark.values if remark else {}
    return int(values.get("NumSpills", 0)) + int(values.get("NumFoldedSpills", 0))


def _function_rows(stages: Sequence[StageReport], code: ObjectCode | None) -> list[FunctionSummary]:
    """Return a row for each function with code, and for each other one that a pass ran on."""
    run_on = _functions_run_on(stages)
    without_code = dict(run_on)
    remarks = [remark for stage in stages for remark in stage.remarks]
    frames = {remark.function: remark for remark in remarks if remark.identifier == "StackSize"}
    allocations = {
        remark.function: remark for remark in remarks if remark.identifier == "SpillReloadCopies"
    }
    counts_spills = any(stage.counts_spills for stage in stages)
    rows = []
    for function in code.functions if code else ():
        # Of a function and its aliases, only the function has a frame.
        symbol = min(function.symbols, key=lambda name: (name not in frames, name))
        timed = [without_code.pop(name) for name in function.symbols if name in without_code]
        row = FunctionSummary(
            symbol=symbol,
            seconds=sum(alias.seconds for alias in timed) if timed else None,
            code_bytes=function.size,
            is_weak=function.is_weak,
            digest=function.digest,
        )
        if frame := frames.get(symbol):
            row = row._replace(
                stack_bytes=int(frame.values["NumStackBytes"]),
                spills=_spills_in(allocations.get(symbol)) if counts_spills else None,
                path=frame.path,
                line=frame.line,
            )
        rows.append(row)
    for symbol, seconds, path, line, _ in without_code.values():
        rows.append(FunctionSummary(symbol, seconds, 0 if code else None, path=path, line=line))
    return [row._replace(path=real_path(row.path) if row.path else "") for row in rows]


def _seconds_in(stages: Iterable[StageReport], name: str) -> float | None:
    """Return the time of all the stages of one kind, or None if there is none."""
    times = [stage.seconds for stage in stages if stage.stage == name]
    return sum(times) if times else None


def summary_of(
    stages: Sequence[StageReport],
    code: ObjectCode | None,
    ownership: Ownership,
    front_end_seconds: float | None,
) -> FileSummary:
    """Return the summary of one file. `code` is None if the linker is yet to make its code.

    In that case only the remarks on what was done are kept, since any miss may still be made good.
    """
    functions = _function_rows(stages, code)
    remarks = [remark for stage in stages for remark in stage.remarks]
    if code is None:
        remarks = [remark for remark in remarks if remark.kind == "passed"]
    paths_of_functions = {function.symbol: function.path for function in functions}
    times = front_end_seconds, _seconds_in(stages, OPTIMISER), _seconds_in(stages, BACK_END)
    return FileSummary(
        *times,
        seconds=sum(filter(None, times)),
        code_bytes=sum(function.size for function in code.functions) if code else None,
        data_bytes=code.data_bytes if code else None,
        function_count=len(code.functions) if code else None,
        functions=PackedRows(functions),
        passes=PackedRows(merged_passes(row for stage in stages for row in stage.passes)),
        remarks=PackedRows(summarise_remarks(remarks, ownership, paths_of_functions)),
    )
