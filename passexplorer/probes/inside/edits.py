"""The probes of what a step did on its way: its edits, and its single rewrites."""

import pandas as pd

from passexplorer.analysis.dags.record import has_dags
from passexplorer.probes import marks
from passexplorer.probes.inside import own_llvm, reasons, rewrites, selection, watching
from passexplorer.probes.inside.dag_edits import dag_edits
from passexplorer.probes.inside.inside_data import InsideData
from passexplorer.probes.inside.machine_edits import machine_edits
from passexplorer.probes.inside.rewrites import InstructionEdit, RewriteRunner
from passexplorer.probes.probe import probe
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.frames import frame

_COLUMNS = {
    "event": str,
    "text": str,
    "by": str,
    "stack": object,
    "function": str,
    "replacement": str,
}


def _why_no_edits(run: RecordedRun, number: int | None) -> str:
    """Why a step's edits cannot be listed; "" if they can."""
    if not rewrites.is_inside_of_step(run.data):
        return reasons.why_not_watch(run, number)
    if rewrites.has_stored_edits(run.data):
        return ""
    return "This trace was saved without its edits. Step inside the whole run's step again."


def _edits_and_omissions(
    run: RecordedRun, number: int
) -> tuple[list[InstructionEdit], tuple[str, ...]]:
    """A step's edits, and what a log did not show of the IR on which they were watched."""
    if has_dags(run.data):
        return dag_edits(run, number), ()
    if rewrites.is_inside_of_step(run.data):
        return run.cached(rewrites.stored_edits)[number], ()
    if reasons.works_on_machine_code(run, run.data.step(number)):
        return machine_edits(run, number)
    watched = watching.watch(run, number, looks_inside=False)
    return watched.edits(), watched.omissions


@probe("Watching the step", _why_no_edits)
def edits_of(run: RecordedRun, number: int) -> list[InstructionEdit]:
    """The instructions that a step created, replaced, moved and deleted, in order."""
    edits_of.require(run, number)
    edits, _ = run.cached(_edits_and_omissions, number)
    return edits


def _why_no_inside(run: RecordedRun, number: int | None) -> str:
    """Why a step, or with None any step, cannot be split into smaller ones; "" if it can."""
    if has_dags(run.data):
        return selection.why_not_split(run, number)
    if number is not None and selection.selects_instructions(run.data.step(number)):
        return selection.why_no_dags(run, number)
    return reasons.why_not_step_inside(run, number)


@probe("Watching the step", _why_no_inside)
def inside_of(run: RecordedRun, number: int) -> RecordedRun:
    """A run whose steps are the single rewrites of a step, or the phases of its DAGs."""
    inside_of.require(run, number)
    if has_dags(run.data):
        return selection.inside_combiner(run, number)
    if selection.selects_instructions(run.data.step(number)):
        return selection.inside_selection(run, number)
    watched = watching.watch(run, number, looks_inside=True)
    runner = RewriteRunner(run.runner.name, own_llvm.plan_for_pass(run, "").settings)
    return RecordedRun(InsideData(run, run.data.step(number), watched).trace_data(), runner)


def edits_table(run: RecordedRun, number: int) -> pd.DataFrame:
    """The DataFrame of `Step.edits`, marked if it is our LLVM's view of another's step."""
    listed = edits_of(run, number)
    if not reasons.works_on_machine_code(run, run.data.step(number)):
        # On IR only instcombine tells of these, so a table of them would only look complete.
        listed = [edit for edit in listed if edit.event != "changed"]
    rows = [
        (event, text, by or None, list(stack), function, replacement or None)
        for event, text, by, stack, function, replacement, _ in listed
    ]
    _, omissions = run.cached(_edits_and_omissions, number)
    return marks.marked_table(frame(rows, _COLUMNS), run, omissions)
