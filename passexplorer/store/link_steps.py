"""The steps that are not passes, but a linker's own work on a module, such as importing."""

import numpy as np

from passexplorer.store.data import StepData, TraceData

# The `class_name` of such a step. native/observe/StepTracker.cpp gives it too.
LINK_STEP_CLASS = "LinkStep"
READ, MERGE = "lto-read", "lto-merge"
PROMOTE, INTERNALIZE, IMPORT = "lto-promote", "lto-internalize", "lto-import"
LINK_STEP_NAMES = (READ, MERGE, PROMOTE, INTERNALIZE, IMPORT)


def is_link_step(step: StepData) -> bool:
    """Whether a step is the linker's own work, and not a pass."""
    return step.class_name == LINK_STEP_CLASS


def first_link_step(data: TraceData) -> int | None:
    """Return the number of the step with which the link begins; None if the trace has no link."""
    if LINK_STEP_CLASS not in data.strings:
        return None
    classes = np.concatenate([data.steps["class_name"], data.unfinished["class_name"]])
    numbers = np.flatnonzero(classes == data.strings.index(LINK_STEP_CLASS))
    return int(numbers[0]) if len(numbers) else None
