"""Names the C++ function or the Python line that made a wrong change, from a step's edits."""

from passexplorer.errors import Error
from passexplorer.probes.inside import edits
from passexplorer.probes.validation.sides import FaultyRewrite
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.runners.runner import RecordedRun


def author_of_rewrite(inside: RecordedRun, rewrite: int) -> FaultyRewrite:
    """One of a step's single rewrites, with the code that made it."""
    name = inside.data.step(rewrite).name
    # A checkpoint names a Python pass's rewrite, which then has no edit by that name.
    attributed = [edit for edit in edits.edits_of(inside, rewrite) if edit.by]
    attributed.sort(key=lambda edit: (edit.by != name, edit.event != "replaced"))
    if not attributed:
        return FaultyRewrite(rewrite, name, ())
    return FaultyRewrite(rewrite, attributed[0].by, tuple(attributed[0].stack))


def author_of_first_difference(
    run: RecordedRun, number: int, verdict: Verdict
) -> FaultyRewrite | None:
    """The code that last edited the instruction at which a wrong step's two sides first differ.

    This is for a pass that cannot be split into rewrites, such as a plugin's. It is None if the
    step's edits cannot be watched, or if none of them is of that instruction.
    """
    try:
        step_edits = edits.edits_of(run, number)
    except Error:
        return None
    for side in filter(None, (verdict.after, verdict.before)):
        keys = {line.key for line in side.lines if line.is_first_difference and line.key}
        for edit in reversed(step_edits):
            if edit.by and edit.key in keys:
                return FaultyRewrite(None, edit.by, edit.stack)
    return None
