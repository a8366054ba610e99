"""Adds to a trace that is being saved the run in which its variables are followed."""

import dataclasses
import io

from passexplorer.errors import Error
from passexplorer.probes.variables.debug_run import (
    debug_run,
    has_own_variables,
    is_quick_to_repeat,
    known_debug_run,
    share_debug_run,
)
from passexplorer.runners.runner import RecordedRun
from passexplorer.store import archive
from passexplorer.store.data import TraceData


def with_run_for_variables(run: RecordedRun, data: TraceData) -> TraceData:
    """The data to save of a run, with the same run made with full debug information.

    That is added if it has been made already, or is quick to make. Without it, the saved trace
    says why it cannot follow variables when it is asked to.
    """
    if data.run_for_variables or has_own_variables(run):
        return data
    # The diffs of the live trace must not start to name variables because it was saved.
    copy = run.with_empty_cache()
    share_debug_run(run, copy)
    if not known_debug_run(copy) and not (data.is_complete and is_quick_to_repeat(run)):
        return data
    try:
        described = debug_run(copy).described
    except Error:
        return data
    file = io.BytesIO()
    archive.write(file, described.data, [], None)
    return dataclasses.replace(data, run_for_variables=file.getvalue())
