"""Finds runs of our own LLVM that fail as a trace did, whoever made that trace."""

from collections.abc import Iterator

from passexplorer.analysis.module_state import ModuleState
from passexplorer.errors import Error
from passexplorer.ir import file_check
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.inside.lone_pass import LonePass
from passexplorer.probes.whole_module import module_text
from passexplorer.programs.program import NO_FILE, Program
from passexplorer.queries.effects import (
    failure_in,
    kind_of_fatal_error,
    limit_passed_in,
    place_of_failure,
)
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.native import Execution
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.dump_coverage import is_from_log


def program_at(state: ModuleOfRun) -> Program:
    """The whole module at a point of any run, as a program of plain IR that can go in a test."""
    ir = file_check.as_input(module_text(state)).encode()
    return Program(ir, NO_FILE, origin=setup_of(state.run).origin, will_be_run=True)


def fails_alike(run: RecordedRun, attempt: Execution) -> bool:
    """Whether an attempt failed in the same pass as a trace did, and in the same way.

    Stacks are not compared, since the user's compiler may have other symbols than our LLVM.
    """
    failure = failure_in(attempt)
    if failure is None:
        return False
    if isinstance(run, Execution):
        recorded = failure_in(run)
        return recorded is not None and recorded.is_like_apart_from_stack(failure)
    # Of a saved trace's failure, or a log's, there is only the message.
    return (
        failure.where == place_of_failure(run.data)
        and failure.limit == limit_passed_in(run.data.failure)
        and failure.kind_of_fatal_error == kind_of_fatal_error(run.data.failure)
    )


def _ways_to_fail(run: RecordedRun) -> Iterator[tuple[ModuleOfRun, Settings]]:
    """Modules and settings that may fail as a run did, the narrowest first."""
    settings = run.runner.built_in_plan().settings.replace(skip=frozenset())
    optimiser = settings.replace(codegen=None)
    step = run.data.failing_step
    if step is not None and step.scope != "machine":
        # The plainest form, which makes the best report, is the last.
        for pipeline, flags in reversed(LonePass(run, step).likely_forms()):
            alone = optimiser.replace(pipeline=pipeline, flags=(*optimiser.flags, *flags))
            yield ModuleState.final(run), alone
    if not is_from_log(run.data):
        yield ModuleState.initial(run), optimiser
    if settings.codegen or run.data.generates_code:
        back_end = settings.replace(pipeline="", codegen=settings.codegen or Codegen())
        # Once the back end has begun, the final module may be machine code.
        if run.data.optimised_version:
            yield ModuleState(run, run.data.optimised_version), back_end
        else:
            yield ModuleState.final(run), back_end


def repeats_of_failure(run: RecordedRun) -> Iterator[Execution]:
    """Each run of plain IR on our own LLVM that has failed as a trace did, the narrowest first.

    These are the failing pass alone on the IR that it was given, the whole pipeline, and the back
    end alone.
    """
    for state, settings in _ways_to_fail(run):
        try:
            attempt = execute(program_at(state), settings)
        except Error:
            # For example, opt has no pass of this name, since it is the back end's.
            continue
        if fails_alike(run, attempt):
            yield attempt
