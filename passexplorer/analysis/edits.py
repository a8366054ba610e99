"""What a step did on its way: its edits, and its single rewrites."""

import pandas as pd

from passexplorer.frames import frame
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Edit


def edits_of(run: Recording, number: int) -> list[Edit]:
    """For `run.derived`."""
    if run.known_edits is not None:
        return run.known_edits[number]
    return run.replayer.watch(number, looks_inside=False).edits


def inside_of(run: Recording, number: int) -> Recording:
    """For `run.derived`."""
    watched = run.replayer.watch(number, looks_inside=True)
    return Recording(watched.data, known_edits=watched.edits_by_step)


def table(edits: list[Edit]) -> pd.DataFrame:
    """See `Step.edits`."""
    rows = (
        (e.event, e.text, e.by or None, list(e.stack), e.function, e.replacement or None)
        for e in edits
        # Only instcombine tells of these, so a table of them would look complete, and not be.
        if e.event != "changed"
    )
    text = dict.fromkeys(("event", "text", "by"), str)
    return frame(rows, {**text, "stack": object, "function": str, "replacement": str})
