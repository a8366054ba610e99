"""Live intervals, spills and reloads of recorded machine code."""

import json
from typing import Any

import pandas as pd

from passexplorer.engine import llvm
from passexplorer.engine.history import Delta, Kind
from passexplorer.errors import InputError
from passexplorer.frames import frame
from passexplorer.trace.reading import instructions_of
from passexplorer.trace.recording import Recording


def _report(run: Recording, state: Delta) -> Any:
    """What LLVM finds at the step that gave a function this form."""
    if state.kind != Kind.MACHINE:
        raise InputError(
            f"{state.name} is still IR here. It has registers from instruction selection on, "
            "in a run with codegen=True."
        )
    step = -1 if state.version == 1 else int(run.ends["version"].searchsorted(state.version))
    return json.loads(llvm.registers(run.repeatable(), run.limits, step, state.name))


def listed(run: Recording, state: Delta) -> list[tuple[str, str]]:
    """The block and the text of each instruction. A position is an index into this."""
    blocks = run.history.listing(state).blocks
    return [(b.name, line.strip()) for b in blocks for line in instructions_of(b, metadata=False)]


def intervals(run: Recording, state: Delta) -> pd.DataFrame:
    """A row for each stretch in which a virtual register is live."""
    rows = ((f"%{number}", *rest) for number, *rest in _report(run, state)["intervals"])
    return frame(rows, {"register": str, "register_class": str, "start": int, "end": int})


def spills(run: Recording, state: Delta) -> pd.DataFrame:
    """A row for each store to a spill slot, and each load from one."""
    found, instructions = _report(run, state)["spills"], listed(run, state)
    rows = ((kind, f"%stack.{slot}", at, *instructions[at]) for at, kind, slot in found)
    return frame(rows, {"kind": str, "slot": str, "position": int, "block": str, "text": str})
