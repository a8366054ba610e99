"""Where a run's optimiser ends, for the questions that are about IR and not about machine code."""

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.store.data import TraceData
from passexplorer.store.schema import Scope
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace


def count_optimiser_steps(data: TraceData) -> int:
    """How many steps come before the back end.

    A log does not say where its optimiser ended, so its first step on machine code counts as that.
    """
    count = first_back_end_step(data)
    machine_steps = (data.steps["scope"] == Scope.MACHINE).nonzero()[0]
    return min(count, int(machine_steps[0])) if len(machine_steps) else count


def last_ir_of(trace: Trace) -> Snapshot:
    """The IR after the last pass. This is `trace.final`, unless a log ends in machine code."""
    data = trace.recording.data
    count = count_optimiser_steps(data)
    return trace[count].before if count < first_back_end_step(data) else trace.final
