"""Runs with no recording, for questions that take many."""

from collections.abc import Collection

import numpy as np

from passexplorer.analysis import cycles
from passexplorer.engine import llvm
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError
from passexplorer.inputs.program import Program, is_mir
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.running.hosting import attempt, route_for
from passexplorer.running.replays import remarks_in
from passexplorer.running.run import trace_of
from passexplorer.store.replayer import Remark
from passexplorer.store.schema import BeginRow, EndRow, MeasuresRow, RemarkRow
from passexplorer.trace.trace import recording_of


def cores() -> int:
    """How many this process may use: in a container, its share."""
    import loky

    return int(loky.cpu_count())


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


def remarks_of(
    program: Program, settings: Settings, identifiers: Collection[str]
) -> list[tuple[str, Remark]] | None:
    """A run's remarks that have these identifiers, each with its pass.

    None if the run did not reach its end: only a recorded run can mend that, or say why.
    """
    outcome = llvm.remarks_to_the_end(route_for(program, settings).request(), settings.limits)
    if not outcome:
        return None
    log = outcome.log
    wanted = [number for number, text in enumerate(log.strings) if text in identifiers]
    passes = log[BeginRow]["name"][log[EndRow]["ordinal"]]
    chosen = np.isin(log[RemarkRow]["identifier"], wanted) & (log[RemarkRow]["step"] < len(passes))
    return [(log.strings[passes[each.step]], each) for each in remarks_in(log, chosen)]


def main_loop_of(
    program: Program, settings: Settings, function: bool | str | None, watcher: Watcher | None
) -> tuple[float | None, int | None]:
    """Its cycles and its elements per iteration. This takes a recorded run, with the back end."""
    trace = trace_of(program, settings.replace(codegen=settings.codegen or Codegen()), watcher)
    name = function if isinstance(function, str) else None
    loop = cycles.main_loop(recording_of(trace), name)
    return (loop.cycles, loop.elements) if loop else (None, None)
