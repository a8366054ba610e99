"""Works out what a reduction starts from, given either a program and a pipeline, or a Trace."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.errors import Error, InputError
from passexplorer.pipeline.python_passes import PythonPass
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.inside import reasons
from passexplorer.programs.program import Program
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.effects import place_of_failure
from passexplorer.queries.repeating_failures import fails_alike, program_at, repeats_of_failure
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.running.run import program_and_settings
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.trace.trace import Trace


class ReductionSubject(NamedTuple):
    """The run to cut down, and what must stay true of it. No predicate means its failure."""

    program: Program
    settings: Settings
    predicate: Predicate | None


def why_not_reduce(run: RecordedRun) -> str:
    """Why a trace's run cannot be cut down; "" if it is worth trying."""
    if run.data.starts_from_mir:
        return f"{run.data.program} is machine code, and this takes IR."
    return reasons.why_not_run_alone(run)


def note_on_stand_in(run: RecordedRun, settings: Settings) -> str:
    """Says who runs the attempts, with some settings, if that is not who made a trace; or ""."""
    if run.runner.can(Need.SAME_RUN):
        return ""
    pipeline = settings.pipeline
    passes = pipeline if isinstance(pipeline, str) else ",".join(pipeline)
    stages = [passes] if passes else []
    if settings.codegen:
        stages.append("code generation")
    return (
        "The compiler that made this trace cannot be used for this search, so the built-in LLVM "
        f"{LLVM_MAJOR} stands in for it, with {' and '.join(stages) or 'no passes'}. The result "
        f"holds for LLVM {LLVM_MAJOR}, and may not hold for that compiler."
    )


def _program_and_settings(run: RecordedRun) -> tuple[Program, Settings]:
    """A trace's own program and settings. For a log, its first module and the usual pipeline."""
    if not is_from_log(run.data):
        return run.runner.program, run.runner.settings
    settings = run.runner.settings if run.runner.can(Need.NEW_RUN) else Settings()
    return program_at(ModuleState.initial(run)), settings


def _failing_stand_in(run: RecordedRun) -> tuple[Program, Settings]:
    """A program and settings with which our own LLVM fails as a run that it cannot repeat did."""
    if not is_from_log(run.data):
        program, settings = _program_and_settings(run)
        try:
            if fails_alike(run, execute(program, settings)):
                return program, settings
        except Error:
            # The pipeline has a pass of a plugin that a saved trace does not load.
            pass
    for attempt in repeats_of_failure(run):
        return attempt.program, attempt.runner.settings
    raise InputError(
        f"This run cannot be repeated here, and the built-in LLVM {LLVM_MAJOR} does not fail as it "
        f"did ({place_of_failure(run.data)}), so there is nothing to reduce. The failure needs the "
        "compiler, or a plugin, that made the trace. Give trace.final.module to that LLVM's own "
        "llvm-reduce."
    )


def require_effect_in(trace: Trace, predicate: Predicate | None) -> None:
    """Raise `InputError` unless a trace satisfies a predicate or, with none, has failed."""
    if predicate is None and trace.recording.data.is_complete:
        raise InputError(
            "This run did not fail, and no predicate was given, so there is nothing to reduce."
        )
    if predicate and not predicate(trace.final):
        raise InputError("This run does not satisfy the predicate, so there is nothing to reduce.")


def _subject_of_trace(
    trace: Trace, predicate: Predicate | None, changes: Mapping[str, Any]
) -> ReductionSubject:
    """The run of a trace, or the nearest to it on our own LLVM, with some settings changed."""
    run = trace.recording
    if reason := why_not_reduce(run):
        raise InputError(reason)
    # What stands in for a run may have an effect that the run itself never had.
    needs_stand_in = not run.runner.can(Need.SAME_RUN) and "pipeline" not in changes
    if needs_stand_in:
        require_effect_in(trace, predicate)
    if needs_stand_in and predicate and not is_from_log(run.data) and "plugins" not in changes:
        run.runner.require(Need.SAME_PASSES)
    if needs_stand_in and predicate is None:
        program, settings = _failing_stand_in(run)
    else:
        program, settings = _program_and_settings(run)
    return ReductionSubject(program, Settings.of(**{**settings.arguments(), **changes}), predicate)


def split_arguments(pipeline: Any, predicate: Predicate | None) -> tuple[Any, Predicate | None]:
    """The pipeline and the predicate, where a predicate may have been given in place of both."""
    if predicate is None and callable(pipeline) and not isinstance(pipeline, PythonPass):
        return None, pipeline
    if not (predicate is None or callable(predicate)):
        raise InputError("The predicate is a function that is given a Snapshot.")
    return pipeline, predicate


def subject_of(
    program: object, pipeline: Any, predicate: Predicate | None, settings: Mapping[str, Any]
) -> ReductionSubject:
    """The run that the arguments of `reduce` or `minimize` stand for.

    A Trace gives its program and its settings, of which any that are given here are replaced. If
    its run cannot be made again, our own LLVM stands in: see `note_on_stand_in`. A function in the
    place of the pipeline is the predicate.
    """
    pipeline, predicate = split_arguments(pipeline, predicate)
    if isinstance(program, Trace):
        changes = settings if pipeline is None else {**settings, "pipeline": pipeline}
        return _subject_of_trace(program, predicate, changes)
    arguments = Settings.of(**settings).arguments() | {"program": program, "pipeline": pipeline}
    return ReductionSubject(*program_and_settings(arguments), predicate)
