"""Finds the steps of a run that select instructions."""

import re

from passexplorer.store.data import StepData, TraceData

# What the targets call their passes, as in "X86 DAG->DAG Instruction Selection".
_SELECTOR = re.compile(r".*(DAG->DAG.*|Instruction Selection|Instruction Select)")
GLOBAL_ISEL_PASSES = ("irtranslator", "legalizer", "regbankselect", "instruction-select")


def is_selection(step: StepData) -> bool:
    """Return whether a step is a run of a target's selector, which works with SelectionDAGs."""
    return bool(_SELECTOR.fullmatch(step.class_name)) and len(step.functions) == 1


def selection_step_of(data: TraceData, function: str) -> int | None:
    """Return the number of the step in which a target's selector was given a function, if any."""
    classes = set(data.steps["class_name"].tolist())
    for class_name in (number for number in classes if _SELECTOR.fullmatch(data.strings[number])):
        for number in (data.steps["class_name"] == class_name).nonzero()[0].tolist():
            if data.strings[data.steps["function"][number]] == function:
                return int(number)
    return None
