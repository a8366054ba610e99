"""Runs with no recording, for questions that take many."""

import os

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError
from passexplorer.inputs.program import Program
from passexplorer.pipeline.plan import Plan
from passexplorer.trace.running import trace_of

CORES = os.cpu_count() or 1


def require_ir(program: Program) -> None:
    """Refuse MIR."""
    if program._is_mir:
        raise InputError(f"{program.name} is machine code, and this takes IR.")


def measure(
    program: Program,
    plan: Plan,
    limits: Limits,
    *,
    code_size: bool = False,
    watcher: Watcher | None = None,
) -> llvm.Measures:
    """What a run comes to. Raises as `run` does."""
    require_ir(program)
    outcome = llvm.measure(plan.request(program._data, program.name), limits, code_size, watcher)
    try:
        return llvm.measures_in(outcome)
    except Error:
        # Only a recorded run can say which pass it was.
        if not outcome.limit_passed:
            trace_of(program, plan, limits, watcher)
        raise
