"""Words for the two sides of a diff, which tell them apart even if they are from two runs."""

from passexplorer.analysis.module_state import ModuleState
from passexplorer.store.recording import Recording

# A pipeline that is spelled out pass by pass can fill a screen.
_LONGEST_RUN_NAME = 60


def _run_name(run: Recording, other: Recording) -> str:
    """Returns a name for a run from what the other run does not share, or "" if nothing differs."""
    passes = run.data.pipeline or "the run with no passes"
    has_other_pipeline = run.data.pipeline != other.data.pipeline
    has_other_program = run.data.program != other.data.program
    if has_other_pipeline and has_other_program:
        return f"{passes} on {run.data.program}"
    if has_other_program:
        return f"the run on {run.data.program}"
    return passes if has_other_pipeline else ""


def side_names(a: ModuleState, b: ModuleState) -> tuple[str, str]:
    """Returns where each side is, such as "before step 3" or "at the end of mem2reg,dce".

    Sides from two runs name their runs: by pipeline and program or, if those are the same or too
    long, as the first run and the second.
    """
    if a.run is b.run:
        return a.when, b.when
    first, second = _run_name(a.run, b.run), _run_name(b.run, a.run)
    if not first or max(len(first), len(second)) > _LONGEST_RUN_NAME:
        first, second = "the first run", "the second run"
    return f"{a.when} of {first}", f"{b.when} of {second}"
