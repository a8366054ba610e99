"""Runs with no recording, for questions that take many."""

from passexplorer.engine import llvm
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.probes import main_loops
from passexplorer.probes.remarks import remarks_in
from passexplorer.programs.program import Program
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.runners.trace_data import versions_alone
from passexplorer.running.run import trace_of
from passexplorer.store.remarks import Remark
from passexplorer.store.schema import BeginRow, EndRow, MeasuresRow


def cores() -> int:
    """How many this process may use: in a container, its share."""
    import loky

    return int(loky.cpu_count())


def require_ir(program: Program) -> None:
    """Refuse MIR."""
    if program.is_mir:
        raise InputError(f"{program.name} is machine code, and this takes IR.")


def measure_with_runner(
    program: Program,
    settings: Settings,
    *,
    code_size: bool = False,
    watcher: Watcher | None = None,
) -> tuple[MeasuresRow, NativeRunner]:
    """What a run comes to, and how it was made. Raises as `run` does."""
    require_ir(program)
    # The back end's options are passed on only to a run that has a back end.
    measured = settings.replace(codegen=settings.codegen or Codegen()) if code_size else settings
    runner, outcome = choose_runner(program, measured).run_first_job(
        lambda runner: llvm.measure(runner.request(), settings.limits, code_size, watcher),
    )
    try:
        return llvm.measures_in(outcome), runner
    except Error:
        # Only a recorded run can say which pass it was.
        if not outcome.limit_passed:
            trace_of(program, settings, watcher)
        raise


def measure(program: Program, settings: Settings) -> MeasuresRow:
    """The size of the IR that a run comes to. Raises as `run` does."""
    return measure_with_runner(program, settings)[0]


def ending_of(
    like: RecordedRun, program: Program, settings: Settings, passed: list[str], missed: list[str]
) -> tuple[RecordedRun, list[tuple[str, Remark]]] | None:
    """The module that a run comes to, as a recording of no steps; and remarks, each with its pass.

    Those are of what the `passed` passes did, and of what the `missed` ones did not. None if the
    run did not reach its end: only a recorded run can mend that, or say why.
    """
    outcome = llvm.trial(
        choose_runner(program, settings).request(), settings.limits, passed, missed
    )
    if outcome.limit_passed:
        outcome.value("The run")
    if not outcome.is_done:
        return None
    log = outcome.log
    passes = log[BeginRow]["name"][log[EndRow]["ordinal"]]
    remarks = (each for each in remarks_in(log) if each.step < len(passes))
    data = versions_alone(like.data, log, log.strings)
    return RecordedRun(data, like.runner), [
        (log.strings[passes[each.step]], each) for each in remarks
    ]


def loops_under(
    program: Program, settings: Settings, function: bool | str | None, watcher: Watcher | None
) -> main_loops.Loops:
    """A function's loops, with their cycles. This takes a recorded run, with the back end."""
    trace = trace_of(program, settings.replace(codegen=settings.codegen or Codegen()), watcher)
    return main_loops.loops_of(trace.recording, function if isinstance(function, str) else None)
