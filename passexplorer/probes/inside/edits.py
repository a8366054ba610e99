"""What a step did on its way: its edits, and its single rewrites."""

import pandas as pd

from passexplorer.probes.inside import reasons, watching
from passexplorer.probes.inside.rewrites import InstructionEdit, RewriteRunner
from passexplorer.probes.probe import probe
from passexplorer.runners.replays import Replays, execution_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.frames import frame


def _why_no_edits(run: RecordedRun, number: int | None) -> str:
    """Why a step's edits cannot be listed. Those of a single rewrite are known already."""
    return "" if isinstance(run.runner, RewriteRunner) else reasons.why_not_watch(run, number)


@probe("Watching the step", _why_no_edits)
def edits_of(run: RecordedRun, number: int) -> list[InstructionEdit]:
    """The instructions that a step created, replaced, moved and deleted, in order."""
    edits_of.require(run, number)
    if isinstance(run.runner, RewriteRunner):
        return run.runner.edits_by_rewrite[number]
    return watching.watch(execution_of(run), Replays(run), number, looks_inside=False).edits


@probe("Watching the step", reasons.why_not_step_inside)
def inside_of(run: RecordedRun, number: int) -> RecordedRun:
    """A run whose steps are the single rewrites of a step."""
    inside_of.require(run, number)
    watched = watching.watch(execution_of(run), Replays(run), number, looks_inside=True)
    return RecordedRun(watched.data, RewriteRunner(run.runner.name, watched.edits_by_rewrite))


def can_look_inside(run: RecordedRun, name: str) -> bool:
    """Whether a pass of a run has a safe place to look at the IR between its rewrites."""
    if inside_of.why_not(run, None):
        return False
    return bool(reasons.safe_place_of(run, name))


def table(edits: list[InstructionEdit]) -> pd.DataFrame:
    """The DataFrame that `Step.edits` returns, with a row for each edit."""
    rows = (
        (e.event, e.text, e.by or None, list(e.stack), e.function, e.replacement or None)
        for e in edits
        # Only instcombine tells of these, so a table of them would look complete, and not be.
        if e.event != "changed"
    )
    text = dict.fromkeys(("event", "text", "by"), str)
    return frame(rows, {**text, "stack": object, "function": str, "replacement": str})
