"""Live intervals, spills and reloads of recorded machine code."""

from typing import Any

import pandas as pd

from passexplorer.errors import InputError
from passexplorer.probes.probe import probe
from passexplorer.runners.replays import answers_in, back_end_replays, why_no_back_end
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.store.points import Point
from passexplorer.store.schema import Kind
from passexplorer.support.frames import frame


def _why_no_registers(run: RecordedRun, _: int | None) -> str:
    """Why a run's machine code cannot be asked about its registers; "" if nothing prevents it."""
    has_machine_code = run.data.generates_code or run.data.starts_from_mir
    # A function that is still IR has its own message, which says how to get machine code.
    return why_no_back_end(run) if has_machine_code else ""


@probe("Looking at the registers", _why_no_registers)
def register_report(run: RecordedRun, function: GlobalState) -> Any:
    """A machine function's "intervals" and "spills", as native/analysis/Registers.cpp gives them.

    The back end runs again, up to the step that gave the function this form.
    """
    if function.kind != Kind.MACHINE:
        raise InputError(
            f"{function.name} is still IR here. It has registers from instruction selection on, "
            "in a run with codegen=True."
        )
    replays, step = back_end_replays(run), run.data.step_that_made(function.version)
    if step is None:
        stops, step_in_job = [], -1
    else:
        stops, step_in_job = [Point(step, is_after=True)], step - replays.first_step
    outcome = replays.run_job(
        "registers", step_in_job, function.name, purpose="look at the registers", stops=stops
    )
    return answers_in(outcome)[0]


def instruction_rows(run: RecordedRun, function: GlobalState) -> list[tuple[str, str]]:
    """The block and the text of each instruction. A position is an index into this list."""
    blocks = run.history.listing(function).blocks
    return [(block.name, line.strip()) for block in blocks for line in block.instruction_lines()]


def intervals(run: RecordedRun, function: GlobalState) -> pd.DataFrame:
    """A row for each stretch in which a virtual register is live."""
    rows = ((f"%{number}", *rest) for number, *rest in register_report(run, function)["intervals"])
    return frame(rows, {"register": str, "register_class": str, "start": int, "end": int})


def spills(run: RecordedRun, function: GlobalState) -> pd.DataFrame:
    """A row for each store to a spill slot, and each load from one."""
    accesses = register_report(run, function)["spills"]
    instructions = instruction_rows(run, function)
    rows = (
        (kind, f"%stack.{slot}", position, *instructions[position])
        for position, kind, slot in accesses
    )
    return frame(rows, {"kind": str, "slot": str, "position": int, "block": str, "text": str})
