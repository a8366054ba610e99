"""Finds a step again in another run, where its number may be another."""

import dataclasses
from collections.abc import Callable

import numpy as np

from passexplorer.pipeline.plan import Plan
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace


def _alike(step: Step, trace: Trace, fields: tuple[str, ...]) -> "np.typing.NDArray[np.intp]":
    run, own = trace._recording, step._recording
    kept = np.ones(len(trace), bool)
    for field in fields:
        text = own.strings[own.begins[field][step.number]]
        kept &= run.begins[field] == (run.strings.index(text) if text in run.strings else -1)
    return kept.nonzero()[0]


def same_step(step: Step, trace: Trace, *, exactly: bool = False) -> int | None:
    """The step of `trace` that is the same turn of the same pass on the same unit, or nearest."""
    fields = ("class_name", "function", "unit")
    for count in (3,) if exactly else (3, 2, 1):
        earlier = _alike(step, Trace(step._recording), fields[:count]).searchsorted(step.number)
        found = _alike(step, trace, fields[:count])
        if len(found) > (earlier if exactly else 0):
            return int(found[min(int(earlier), len(found) - 1)])
    return None


def run_without(steps: list[Step], plan: Plan, run: Callable[[Plan], Trace]) -> Trace:
    """Run a plan without these steps of an earlier run, those that it still has.

    Skipping a step renumbers those after it, so each is looked for with the earlier ones skipped.
    """
    trace = run(plan := dataclasses.replace(plan, skip=frozenset()))
    for step in sorted(steps, key=int):
        if (number := same_step(step, trace, exactly=True)) is not None:
            trace = run(plan := dataclasses.replace(plan, skip=plan.skip | {number}))
    return trace
