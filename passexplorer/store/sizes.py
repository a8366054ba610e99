"""Counts the instructions and blocks before and after each step, so that the changes add up.

`TraceData.steps` counts only the functions that a pass was given. A pass may also delete or make
others, as the inliner deletes a callee, and may run passes that are steps of their own. Here every
change in the module's size is attributed to exactly one step.
"""

import numpy as np

from passexplorer.store.data import TraceData
from passexplorer.store.recording import Recording
from passexplorer.store.rows import Rows

_UNITS = ("instructions", "blocks")
_SIZES = np.dtype([(f"{unit}_{when}", "i8") for unit in _UNITS for when in ("before", "after")])


def _growth_by_version(data: TraceData, unit: str) -> Rows:
    """Return, for each version, how many more instructions or blocks it has than the one before."""
    deltas = data.deltas[["entity", "version", unit]][data.deltas["entity"] != 0]
    deltas = deltas[np.argsort(deltas["entity"], kind="stable")]
    sizes = deltas[unit].astype(np.int64)
    is_first = np.diff(deltas["entity"], prepend=0) != 0
    growth = np.where(is_first, sizes, np.diff(sizes, prepend=0))
    count = data.last_version + 1
    totals: Rows = np.bincount(deltas["version"], growth, count)[:count].astype(np.int64)
    return totals


def _step_by_version(data: TraceData) -> Rows:
    """Return the innermost step that made each version, or the next step if none made it."""
    starts, ends = data.steps["version_before"], data.steps["version_after"]
    versions = np.arange(data.last_version + 1)
    numbers: Rows = ends.searchsorted(versions).clip(max=len(ends) - 1)
    # A step that runs others ends after them, and may have made versions before one began.
    for outer in np.flatnonzero(data.steps["ordinal"] < np.arange(len(ends))):
        span = slice(starts[outer] + 1, ends[outer] + 1)
        numbers[span] = np.where(starts[numbers[span]] < versions[span], numbers[span], outer)
    return numbers


def step_sizes(run: Recording) -> Rows:
    """Return each step's instructions and blocks, before and after. Call it through `run.cached`.

    What a step took out of other functions is added to its size before, and what it put in them to
    its size after. A step on the module starts from the size that its nested steps left.
    """
    data = run.data
    steps = data.steps
    sizes = np.zeros(len(steps), _SIZES)
    if not len(steps):
        return sizes
    step_of_version = _step_by_version(data)
    for unit in _UNITS:
        # Version 1 is the input.
        growth = np.bincount(step_of_version[2:], _growth_by_version(data, unit)[2:], len(steps))
        before, after = (steps[f"{unit}_{when}"].astype(np.int64) for when in ("before", "after"))
        is_on_module = steps["unit"] == 0
        after = np.where(is_on_module, after, np.maximum(after, before + growth))
        sizes[f"{unit}_before"], sizes[f"{unit}_after"] = after - growth, after
    return sizes
