"""Live intervals, spills and reloads of recorded machine code."""

from typing import Any

import pandas as pd

from passexplorer.errors import InputError
from passexplorer.frames import frame
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind


def _report(run: Recording, state: GlobalState) -> Any:
    """What LLVM finds at the step that gave a function this form."""
    if state.kind != Kind.MACHINE:
        raise InputError(
            f"{state.name} is still IR here. It has registers from instruction selection on, "
            "in a run with codegen=True."
        )
    return run.replayer.registers(run.data.step_that_made(state.version), state.name)


def listed(run: Recording, state: GlobalState) -> list[tuple[str, str]]:
    """The block and the text of each instruction. A position is an index into this."""
    blocks = run.history.listing(state).blocks
    return [(b.name, line.strip()) for b in blocks for line in b.instruction_lines()]


def intervals(run: Recording, state: GlobalState) -> pd.DataFrame:
    """A row for each stretch in which a virtual register is live."""
    rows = ((f"%{number}", *rest) for number, *rest in run.derived(_report, state)["intervals"])
    return frame(rows, {"register": str, "register_class": str, "start": int, "end": int})


def spills(run: Recording, state: GlobalState) -> pd.DataFrame:
    """A row for each store to a spill slot, and each load from one."""
    found, instructions = run.derived(_report, state)["spills"], listed(run, state)
    rows = ((kind, f"%stack.{slot}", at, *instructions[at]) for at, kind, slot in found)
    return frame(rows, {"kind": str, "slot": str, "position": int, "block": str, "text": str})
