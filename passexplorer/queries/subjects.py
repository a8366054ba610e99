"""Works out what a reduction starts from, given either a program and a pipeline, or a Trace."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from passexplorer.pipeline.python_passes import PythonPass
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.queries.bisection import Predicate
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.running.run import prepared
from passexplorer.trace.trace import Trace


class ReductionSubject(NamedTuple):
    """The run to cut down, and what must stay true of it. No predicate means its failure."""

    program: Program
    settings: Settings
    predicate: Predicate | None


def why_not_reduce(run: RecordedRun) -> str:
    """Why a trace's own run cannot be cut down; "" if it is worth trying."""
    if run.data.starts_from_mir:
        return f"{run.data.program} is machine code, and this takes IR."
    return run.runner.why_not(Need.NEW_RUN)


def subject_of(
    program: object, pipeline: Any, predicate: Predicate | None, settings: Mapping[str, Any]
) -> ReductionSubject:
    """The run that the arguments of `reduce` or `minimize` stand for.

    A Trace gives its program and its settings, of which any that are given here are replaced. A
    function in the place of the pipeline is the predicate.
    """
    if predicate is None and callable(pipeline) and not isinstance(pipeline, PythonPass):
        pipeline, predicate = None, pipeline
    if not isinstance(program, Trace):
        arguments = Settings.of(**settings).arguments() | {"program": program, "pipeline": pipeline}
        return ReductionSubject(*prepared(arguments), predicate)
    runner = program.recording.runner
    changes = {**settings} if pipeline is None else {**settings, "pipeline": pipeline}
    return ReductionSubject(
        runner.program, Settings.of(**runner.settings.arguments() | changes), predicate
    )
