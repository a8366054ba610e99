"""Runs with no recording, for questions that take many."""

from passexplorer.analysis import main_loops
from passexplorer.engine import llvm
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError
from passexplorer.inputs.program import Program, is_mir
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.running.hosting import Route, attempt, route_for
from passexplorer.running.replays import remarks_in
from passexplorer.running.run import trace_of
from passexplorer.running.trace_data import versions_alone
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Remark
from passexplorer.store.schema import BeginRow, EndRow, MeasuresRow
from passexplorer.trace.trace import recording_of


def cores() -> int:
    """How many this process may use: in a container, its share."""
    import loky

    return int(loky.cpu_count())


def require_ir(program: Program) -> None:
    """Refuse MIR."""
    if is_mir(program):
        raise InputError(f"{program.name} is machine code, and this takes IR.")


def measure_on_route(
    program: Program,
    settings: Settings,
    *,
    code_size: bool = False,
    watcher: Watcher | None = None,
) -> tuple[MeasuresRow, Route]:
    """What a run comes to, and how it was made. Raises as `run` does."""
    require_ir(program)
    # The back end's options are passed on only to a run that has a back end.
    measured = settings.replace(codegen=settings.codegen or Codegen()) if code_size else settings
    route, outcome = attempt(
        route_for(program, measured),
        lambda route: llvm.measure(route.request(), settings.limits, code_size, watcher),
    )
    try:
        return llvm.measures_in(outcome), route
    except Error:
        # Only a recorded run can say which pass it was.
        if not outcome.limit_passed:
            trace_of(program, settings, watcher)
        raise


def measure(program: Program, settings: Settings) -> MeasuresRow:
    """The size of the IR that a run comes to. Raises as `run` does."""
    return measure_on_route(program, settings)[0]


def ending_of(
    like: Recording, program: Program, settings: Settings, passed: list[str], missed: list[str]
) -> tuple[Recording, list[tuple[str, Remark]]] | None:
    """The module that a run comes to, as a recording of no steps; and remarks, each with its pass.

    Those are of what the `passed` passes did, and of what the `missed` ones did not. None if the
    run did not reach its end: only a recorded run can mend that, or say why.
    """
    outcome = llvm.trial(route_for(program, settings).request(), settings.limits, passed, missed)
    if outcome.limit_passed:
        outcome.value("The run")
    if not outcome.is_done:
        return None
    log = outcome.log
    passes = log[BeginRow]["name"][log[EndRow]["ordinal"]]
    remarks = (each for each in remarks_in(log) if each.step < len(passes))
    data = versions_alone(like.data, log, log.strings)
    return Recording(data), [(log.strings[passes[each.step]], each) for each in remarks]


def loops_under(
    program: Program, settings: Settings, function: bool | str | None, watcher: Watcher | None
) -> main_loops.Loops:
    """A function's loops, with their cycles. This takes a recorded run, with the back end."""
    trace = trace_of(program, settings.replace(codegen=settings.codegen or Codegen()), watcher)
    return main_loops.loops_of(recording_of(trace), function if isinstance(function, str) else None)
