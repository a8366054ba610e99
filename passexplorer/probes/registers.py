"""Live intervals, spills and reloads of recorded machine code."""

from typing import Any

import pandas as pd

from passexplorer.errors import InputError
from passexplorer.probes.probe import needs, probe
from passexplorer.runners.replays import Replays, answers_in
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.store.points import Point
from passexplorer.store.schema import Kind
from passexplorer.support.frames import frame


@probe("Looking at the registers", needs(Need.SAME_RUN))
def _report(run: RecordedRun, state: GlobalState) -> Any:
    """What LLVM finds at the step that gave a function this form."""
    if state.kind != Kind.MACHINE:
        raise InputError(
            f"{state.name} is still IR here. It has registers from instruction selection on, "
            "in a run with codegen=True."
        )
    step = run.data.step_that_made(state.version)
    stops = [] if step is None else [Point(step, is_after=True)]
    where = -1 if step is None else step, state.name
    outcome = Replays(run).run_job(
        "registers", *where, purpose="look at the registers", stops=stops
    )
    return answers_in(outcome)[0]


def listed(run: RecordedRun, state: GlobalState) -> list[tuple[str, str]]:
    """The block and the text of each instruction. A position is an index into this."""
    blocks = run.history.listing(state).blocks
    return [(b.name, line.strip()) for b in blocks for line in b.instruction_lines()]


def intervals(run: RecordedRun, state: GlobalState) -> pd.DataFrame:
    """A row for each stretch in which a virtual register is live."""
    rows = ((f"%{number}", *rest) for number, *rest in _report(run, state)["intervals"])
    return frame(rows, {"register": str, "register_class": str, "start": int, "end": int})


def spills(run: RecordedRun, state: GlobalState) -> pd.DataFrame:
    """A row for each store to a spill slot, and each load from one."""
    found, instructions = _report(run, state)["spills"], listed(run, state)
    rows = ((kind, f"%stack.{slot}", at, *instructions[at]) for at, kind, slot in found)
    return frame(rows, {"kind": str, "slot": str, "position": int, "block": str, "text": str})
