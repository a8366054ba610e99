"""Runs one step again under native/inside/InsideJob.h, until a run does what the step did.

Only our own LLVM can be watched, whoever ran the step. `setups.py` has the ways that are tried.
"""

import dataclasses

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm
from passexplorer.engine.outcome import Outcome
from passexplorer.errors import Error, RunError
from passexplorer.probes.inside.name_suffixes import with_high_counters
from passexplorer.probes.inside.outer_names import OuterNames
from passexplorer.probes.inside.reasons import safe_place_of
from passexplorer.probes.inside.recorded_step import RecordedStep, recording_in, whole_change_of
from passexplorer.probes.inside.setups import Setup, loop_header_of, recorded_change, setups_for
from passexplorer.probes.inside.watched_step import WatchedStep
from passexplorer.probes.marks import is_of_other_llvm
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import StepData
from passexplorer.store.dump_coverage import coverage_of, is_from_log
from passexplorer.toolchains.installed import LLVM_MAJOR


def _run_watched(run: RecordedRun, step: StepData, setup: Setup, place: str) -> Outcome | None:
    """Run a setup under the watcher. Returns None if the pass failed there, or never ran."""
    request = setup.request
    if setup.excerpt:
        module = with_high_counters(request.ir, len(setup.excerpt.definitions))
        request = dataclasses.replace(request, ir=module)
    outcome = llvm.run_job(
        "watch_step",
        request,
        setup.class_name,
        setup.function,
        setup.earlier_runs,
        loop_header_of(run, step),
        place,
        limits=setup_of(run).limits,
        doing="Watching the step",
        unit="",
    )
    try:
        outcome.value(f"Running the pipeline again, to watch step {step.number},")
    except Error:
        # Out of its own pipeline a pass may crash, for want of an analysis that it expects.
        if outcome.limit_passed or setup.is_same_run:
            raise
        return None
    return outcome if outcome.is_done else None


def _why_it_differs(run: RecordedRun, step: StepData, omissions: tuple[str, ...]) -> str:
    """The message for a step that no setup repeats."""
    what = in_words(f"step {step.number}, {step.name} on {step.where},")
    runner, recorded = run.runner, "Its diff is as it was recorded."
    if is_from_log(run.data):
        if is_of_other_llvm(run):
            cause = "A pass changes from one release of LLVM to the next, and a log"
        else:
            cause = "A log"
        coverage = coverage_of(run.data)
        if coverage and coverage.hides_changes:
            omissions = ("this log leaves out some functions or passes", *omissions)
        gaps = f" Also, {'; '.join(omissions)}." if omissions else ""
        return (
            f"Only the built-in LLVM {LLVM_MAJOR} can be watched, and there {what} does not make "
            f"the change that the log shows. {cause} does not tell a pass's options, or what "
            f"earlier passes left cached.{gaps} {recorded}"
        )
    is_hosted = isinstance(runner, NativeRunner) and runner.host is not None
    if runner.can(Need.SAME_RUN) and not is_hosted:
        return (
            f"Run again, {what} did something else than in this trace. A pass is not "
            f"deterministic, or a file that it reads has changed. {recorded}"
        )
    return (
        f"Only the built-in LLVM {LLVM_MAJOR} can be watched, and there {what} does not do what it "
        "did in this trace. The step depends on how the compiler or a plugin set it up, on a file "
        f"that it read, or on what earlier passes left cached. {recorded}"
    )


def watch(run: RecordedRun, number: int, *, looks_inside: bool) -> WatchedStep:
    """Repeat a step and log its edits and, with `looks_inside`, the IR between its rewrites.

    Raises `RunError` if no run on our own LLVM makes the change that the step made.
    """
    step = run.data.step(number)
    place = safe_place_of(run, step.name) if looks_inside else ""
    recorded_step = RecordedStep(run, step)
    # If a log's IR cannot be read, that is the thing to tell.
    _ = recorded_step.change
    first_omissions = None
    for setup in setups_for(run, step):
        omissions = setup.excerpt.omissions if setup.excerpt else ()
        if first_omissions is None:
            first_omissions = omissions
        outcome = _run_watched(run, step, setup, place)
        if outcome is None:
            continue
        repeat = recording_in(outcome.log, run)
        comparison = recorded_step.compare(repeat, setup.excerpt)
        if comparison is None or not comparison.changes_nothing_else():
            continue
        names = OuterNames(
            whole_change_of(repeat),
            recorded_change(run, step),
            comparison,
            left_out=setup.excerpt.left_out if setup.excerpt else frozenset(),
        )
        return WatchedStep(outcome.log, repeat, names, omissions)
    raise RunError(_why_it_differs(run, step, first_omissions or ()))
