"""Answers the viewer's question about a machine function's registers."""

import math
from collections.abc import Callable
from typing import Any

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir import listing
from passexplorer.probes import registers
from passexplorer.probes.spills import Spill, spills_and_notes
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.schema import Kind
from passexplorer.viewer.facts import module_at
from passexplorer.viewer.lines import linked
from passexplorer.viewer.machine_protocol import Registers, SpillMark
from passexplorer.viewer.protocol import CodeLine


def _spill_mark(spill: Spill, place_of_line: Callable[[int], int]) -> SpillMark:
    """A spill or a reload as the view shows it."""
    variable, line, weight, reason, register, is_line_of_use = spill.value
    details = []
    if variable and register:
        details.append(register)
    if line:
        details.append(f"first used on line {line}" if is_line_of_use else f"from line {line}")
    if not math.isnan(weight):
        details.append(f"weight {weight:.3g}")
    return {
        "kind": spill.kind,
        "position": spill.position,
        "name": variable or register or "",
        "details": ", ".join(details),
        "place": place_of_line(line) if line else 0,
        "reason": reason,
    }


def _at_definitions(spills: list[Spill], intervals: list[Any]) -> list[Spill]:
    """The first spill of each register, moved to where its interval starts before allocation."""
    starts = {interval["register"]: interval["start"] for interval in reversed(intervals)}
    first_spills = {spill.value.register: spill for spill in reversed(spills)}
    moved = [
        spill._replace(kind="spilled", position=starts[register])
        for register, spill in first_spills.items()
        if register in starts
    ]
    return sorted(moved, key=lambda spill: spill.position)


def register_chart(
    run: RecordedRun, version: int, function: str, before_allocation: bool
) -> Registers | None:
    """A function's instructions, live intervals, pressure and spills; None while it is still IR.

    With `before_allocation`, a function that has been allocated is shown as the allocator got it.
    """
    state, files = module_at(run, version).find(function), run.cached(SourceFiles)
    if state.kind != Kind.MACHINE:
        return None
    spills, notes = run.cached(spills_and_notes, state)
    allocator_inputs = registers.register_report(run, state).allocator_inputs
    is_before_allocation = before_allocation and bool(allocator_inputs)
    if is_before_allocation:
        version = allocator_inputs[-1].version
        state = module_at(run, version).find(function)
    intervals: Any = registers.intervals(run, state).to_dict("records")
    if is_before_allocation:
        spills = _at_definitions(spills, intervals)
    start = files.definition_of(state.name)

    def place_of_line(line: int) -> int:
        return files.place_of(start.file, line) if start else 0

    instructions: list[CodeLine] = []
    labels = []
    for block in run.history.listing(state).blocks:
        labels.append(
            (len(instructions), linked(files, listing.ListingLine(f"{block.name}:", block)))
        )
        lines = block.lines(metadata=False)
        instructions += [linked(files, line) for line in lines if line.instruction]
    return {
        "instructions": instructions,
        "labels": labels,
        "intervals": intervals,
        "pressure": [
            {
                "name": name,
                "limit": limit,
                "amounts": amounts,
                "classes": classes,
                "registerWeight": weight,
            }
            for name, limit, amounts, classes, weight in registers.pressure_sets(run, state)
        ],
        "spills": [_spill_mark(spill, place_of_line) for spill in spills],
        "version": version,
        "isBeforeAllocation": is_before_allocation,
        "note": " ".join(notes),
    }
