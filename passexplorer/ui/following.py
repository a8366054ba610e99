"""Finds a step again in another run, where its number may be another."""

import bisect
import dataclasses
from collections.abc import Callable

import numpy as np

from passexplorer.pipeline.plan import Plan
from passexplorer.queries.comparison import compare
from passexplorer.trace.hints import Hint
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

_FIELDS = ("class_name", "function", "unit")


def _alike(step: Step, trace: Trace, fields: int, *, changed: bool) -> list[int]:
    """The steps that agree with this one in the first so many of _FIELDS."""
    run, own = trace._recording, step._recording
    kept = run.ends["changed"] != 0 if changed else np.ones(len(trace), bool)
    for field in _FIELDS[:fields]:
        text = own.strings[own.begins[field][step.number]]
        kept &= run.begins[field] == (run.strings.index(text) if text in run.strings else -1)
    return list(map(int, kept.nonzero()[0]))


def _counterpart(
    step: Step, trace: Trace, fields: int, *, changed: bool, exactly: bool = False
) -> int | None:
    """The step that has as many alike before it, or else the last that is alike."""
    own = _alike(step, Trace(step._recording), fields, changed=changed)
    earlier, found = (
        bisect.bisect_left(own, step.number),
        _alike(step, trace, fields, changed=changed),
    )
    return found[min(earlier, len(found) - 1)] if len(found) > earlier * exactly else None


def _first(*numbers: int | None) -> int | None:
    return next((number for number in numbers if number is not None), None)


def same_function(name: str | None, trace: Trace) -> str | None:
    """The name, if `trace` defines such a function at any point."""
    deltas = trace._recording.history.of_globals
    return name if any(delta.name == name for delta in deltas if delta.blocks) else None


def same_change(step: Step, trace: Trace) -> int | None:
    """A step of `trace` in which the same pass changes the same function."""
    return _first(*(_counterpart(step, trace, fields, changed=True) for fields in (3, 2)))


def same_step(step: Step, trace: Trace) -> int | None:
    """The step of `trace` that is most like this one. It may be idle there."""
    same_turn = _counterpart(step, trace, 3, changed=False, exactly=True)
    is_same_pipeline = step._recording.request.pipeline == trace._recording.request.pipeline
    is_same_program = step._recording.program is trace._recording.program
    return _first(
        same_turn if (is_same_pipeline and is_same_program) or not step.changed else None,
        same_change(step, trace),
        _counterpart(step, trace, 2, changed=False),
        _counterpart(step, trace, 1, changed=True),
    )


def run_without(steps: list[Step], plan: Plan, run: Callable[[Plan], Trace]) -> Trace:
    """Run a plan without these steps of an earlier run, those that it still has.

    Skipping a step renumbers those after it, so each is looked for with the earlier ones skipped.
    """
    trace = run(plan := dataclasses.replace(plan, skip=frozenset()))
    for step in sorted(steps, key=int):
        if (number := _counterpart(step, trace, 3, changed=False, exactly=True)) is not None:
            trace = run(plan := dataclasses.replace(plan, skip=plan.skip | {number}))
    return trace


def consequences(before: Trace | None, after: Trace | None) -> list[Hint]:
    """If two runs differ only in the steps switched off: the passes that stopped or started."""
    if before is None or after is None or before._recording.program is not after._recording.program:
        return []
    old, new = before._recording.plan, after._recording.plan
    if old.skip == new.skip or dataclasses.replace(old, skip=new.skip) != new:
        return []
    steps = compare(before, after).steps
    later = steps[~steps["step_a"].isin(old.skip ^ new.skip)]
    lists = {
        effect: later["name"][later["effect"] == effect].unique()
        for effect in ("stopped", "started")
    }
    said = [
        f"{', '.join(names)} {effect} changing the IR"
        for effect, names in lists.items()
        if len(names)
    ]
    words = "; ".join(said) or "no other pass stopped or started changing the IR"
    return [
        Hint(
            f"With that step switched {'off' if len(new.skip) > len(old.skip) else 'on'}, {words}.",
            "",
            None,
        )
    ]
