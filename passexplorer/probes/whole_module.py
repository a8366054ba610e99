"""The whole module at a point of a run, as LLVM prints it."""

from passexplorer.errors import InputError
from passexplorer.runners.replays import Replays
from passexplorer.runners.runner import ModuleOfRun, Need
from passexplorer.store.schema import Document


def module_text(state: ModuleOfRun) -> str:
    """The module as `opt -S` would print it. Except at the end, each call is a replay."""
    run = state.run
    if state.point:
        return Replays(run).modules([state.point])[0]
    if state.version != run.data.optimised_version:
        raise InputError(run.runner.why_not(Need.SAME_RUN))
    return run.data.texts(Document.MODULE)[0]
