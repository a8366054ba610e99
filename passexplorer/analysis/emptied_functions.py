"""Finds the functions that the inliner has used up, and that LLVM has not yet erased.

A recording drops such a function at the inliner's step. LLVM keeps it, with `unreachable` for its
body, until it has visited all the SCCs.
"""

import re

from passexplorer.analysis.module_state import ModuleState
from passexplorer.store.history import GlobalState
from passexplorer.store.schema import Kind, Scope

# In these, one walk over the SCCs lies between two module passes, and its last pass is on an SCC.
# In any other pipeline, the steps do not tell where a walk ends.
_NAMED_PIPELINE = re.compile(r"[\w-]+<O\w>")


def emptied_functions(state: ModuleState) -> list[GlobalState]:
    """Each function that the module still holds at a point, emptied, as it last was."""
    data, point = state.run.data, state.point
    if point is None or not _NAMED_PIPELINE.fullmatch(data.pipeline):
        return []
    scopes = data.steps["scope"]
    # With no nested steps in these pipelines, a step's ordinal is its number.
    module_steps = (scopes == Scope.MODULE).nonzero()[0]
    earlier, later = (
        module_steps[module_steps < point.step],
        module_steps[module_steps >= point.step],
    )
    walk_end = later[0] if len(later) else len(scopes)
    if Scope.CGSCC not in scopes[point.step : walk_end]:
        return []
    start = int(data.steps["version_after"][earlier[-1]]) if len(earlier) else 1
    emptied = []
    for delta in state.history.between(start, state.version):
        if delta.kind != Kind.GONE:
            continue
        last = state.history.state(delta.entity, delta.version - 1)
        step = data.step_that_made(delta.version)
        if last and last.is_defined and step is not None and data.step(step).name == "inline":
            emptied.append(last)
    return emptied
