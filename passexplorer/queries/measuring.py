"""Runs with no recording, for questions that take many."""

import os

from passexplorer.engine import llvm
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError
from passexplorer.inputs.program import Program, is_mir
from passexplorer.pipeline.settings import Settings
from passexplorer.running.hosting import attempt, route_for
from passexplorer.running.run import trace_of
from passexplorer.store.schema import MeasuresRow

CORES = os.cpu_count() or 1


def require_ir(program: Program) -> None:
    """Refuse MIR."""
    if is_mir(program):
        raise InputError(f"{program.name} is machine code, and this takes IR.")


def measure(
    program: Program,
    settings: Settings,
    *,
    code_size: bool = False,
    watcher: Watcher | None = None,
) -> MeasuresRow:
    """What a run comes to. Raises as `run` does."""
    require_ir(program)
    _, outcome = attempt(
        route_for(program, settings),
        lambda route: llvm.measure(route.request(), settings.limits, code_size, watcher),
    )
    try:
        return llvm.measures_in(outcome)
    except Error:
        # Only a recorded run can say which pass it was.
        if not outcome.limit_passed:
            trace_of(program, settings, watcher)
        raise
