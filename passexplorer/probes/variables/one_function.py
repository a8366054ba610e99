"""Finds one function's variables without recording the whole of a large file again."""

from passexplorer.probes.probe import probe
from passexplorer.probes.variables.debug_run import (
    DebugRun,
    debug_run,
    has_own_variables,
    is_quick_to_repeat,
    known_debug_run,
)
from passexplorer.runners.debug_runs import runner_with_variables
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import RecordedRun


@probe(debug_run.doing, debug_run.why_not)
def _debug_run_following(run: RecordedRun, function: str) -> DebugRun | None:
    """Make a run again with full debug information, and record only one function.

    Returns None if that run cannot tell the variables. `debug_run` then finds out why.
    """
    runner = runner_with_variables(run.runner, frozenset(), has_variables=False, only=function)
    described = runner.record()
    has_failed = run.data.is_complete and not described.data.is_complete
    return None if has_failed or not has_own_variables(described) else DebugRun(run, described)


def _is_worth_following_one(run: RecordedRun) -> bool:
    """Whether a run is large, and can be made again with the steps of only one function."""
    # The numbers of skipped steps depend on which functions are followed.
    if not isinstance(run.runner, NativeRunner) or run.data.switched_off:
        return False
    return not (run.runner.follows_link or is_quick_to_repeat(run))


def _functions_asked_about(_: RecordedRun) -> list[str]:
    """A list of the functions given to `debug_run_of_function`. Call it through `run.cached`."""
    return []


def debug_run_of_function(run: RecordedRun, function: str) -> DebugRun:
    """A run in which one function's variables can be followed, and perhaps no other's.

    Only the first function that is asked about gets a run of its own. For a second one, all are
    recorded, so that a loop over the functions does not compile the file once for each.
    """
    if debug := known_debug_run(run):
        return debug
    asked = run.cached(_functions_asked_about)
    asked.append(function)
    if function == asked[0] and _is_worth_following_one(run):
        return _debug_run_following(run, function) or debug_run(run)
    return debug_run(run)
