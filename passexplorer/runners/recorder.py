"""Runs the recording job: chooses its change detector, and repeats it to find stray edits."""

import dataclasses
import os
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.agreement import first_disagreement
from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.engine.refusals import RefusalError
from passexplorer.engine.request import Request
from passexplorer.errors import PipelineError, RunError
from passexplorer.pipeline import flags, names
from passexplorer.pipeline.plan import Plan
from passexplorer.store.data import TraceData
from passexplorer.store.rows import dtype_of
from passexplorer.store.schema import BeforeRow, Cause, PauseRow, StrayRow, Subject
from passexplorer.tasks.progress import progress

DETECTOR_VARIABLE = "PASSEXPLORER_DETECTOR"
# A stray edit can renumber what is made after it, so a repeat may watch the wrong thing. After
# this many repeats, one more watches the whole module at every step.
_NARROW_REPEATS = 3


class Detector(NamedTuple):
    """How changes are found: "fast", "reference", "check" for both, or "" for the default."""

    name: str
    # With "check", the number of steps at which the two detectors are compared. 0 means all.
    steps_to_check: int

    def applied_to(self, request: Request) -> Request:
        """Return a copy of a request that uses this detector."""
        return dataclasses.replace(request, use_reference_detector=self.name == "reference")


def chosen_detector() -> Detector:
    """Return the detector that the environment variable asks for."""
    value = os.environ.get(DETECTOR_VARIABLE, "")
    name, _, count = value.partition(":")
    has_count = name == "check" and count.isdigit()
    if value not in ("", "fast", "reference", "check") and not has_count:
        raise PipelineError(
            f"{DETECTOR_VARIABLE} is fast, reference, check or check:STEPS, not {value!r}."
        )
    if name in ("fast", "check") and not llvm.has_fast_detector():
        raise PipelineError(f"{DETECTOR_VARIABLE} is {name}, but this build has no fast detector.")
    return Detector(name, int(count or 0))


def record(request: Request, limits: Limits, watcher: Watcher | None) -> Outcome:
    """Run a pipeline, and log every step."""
    return llvm.run_job("record", request, limits=limits, doing="Running passes", watcher=watcher)


def has_run_a_pass(outcome: Outcome) -> bool:
    """Whether a recording job began any pass, on a function that it follows or on another."""
    return len(outcome.log[BeforeRow]) > 0 or len(outcome.log[PauseRow]) > 0


def stopped_outside_followed_functions(outcome: Outcome) -> bool:
    """Whether a recording job stopped among passes on functions that it does not follow."""
    return len(outcome.log[PauseRow]) % 2 == 1


def has_started(outcome: Outcome) -> bool:
    """Whether a recording job got as far as its passes, and LLVM refused nothing."""
    # A result can only be an error: the back end may refuse a request after the optimiser has run.
    return not outcome.result and (has_run_a_pass(outcome) or outcome.is_done)


def _final_check_of_crashed_run(outcome: Outcome) -> bytes:
    """Return a stray row that asks for the last check of the module, if a crash left that out."""
    # The whole module is checked before passes on functions that are not followed.
    if outcome.is_done or outcome.limit_passed or stopped_outside_followed_functions(outcome):
        return b""
    clock = outcome.log[BeforeRow]["clock"][-1]
    return np.array([(Subject.MODULE, 0, clock, clock)], dtype_of(StrayRow)).tobytes()


def attribute_stray_edits(
    outcome: Outcome, request: Request, limits: Limits, watcher: Watcher | None
) -> tuple[Outcome, int]:
    """Repeat a run until each edit is on the step that made it. See native/record/ChangeDetector.h.

    Returns the best outcome, and the number of repeats.
    """
    may_have_strays = not request.use_reference_detector and has_started(outcome)
    suspects = _final_check_of_crashed_run(outcome) if may_have_strays else b""
    repeats = 0
    while repeats <= _NARROW_REPEATS and has_started(outcome) and not outcome.limit_passed:
        strays = outcome.log[StrayRow].copy()
        if not (len(strays) or (suspects and not repeats)):
            break
        if repeats == _NARROW_REPEATS:
            strays["subject"], strays["first"], strays["last"] = Subject.MODULE, 0, 2**32 - 1
        suspects += strays.tobytes()
        repeats += 1
        repeat = record(dataclasses.replace(request, strays=suspects), limits, watcher)
        # If the repeat ends otherwise, the first run is still what happened.
        if repeat.is_done != outcome.is_done or repeat.limit_passed or not has_started(repeat):
            break
        outcome = repeat
    return outcome, repeats


def refusal_of(outcome: Outcome, plan: Plan) -> PipelineError:
    """Return the error that says why a run did not start."""
    printed = outcome.output_tail.decode(errors="replace").strip()
    if outcome.code is not None and outcome.code > 0 and not outcome.limit_passed:
        return PipelineError(f"LLVM refused to set the run up:\n{printed}")
    try:
        outcome.value("Setting the run up")
    except RefusalError as refusal:
        if refusal.cause in (Cause.UNKNOWN_OPTION, Cause.BAD_OPTION_VALUE):
            return PipelineError(flags.explain(refusal, printed))
        return PipelineError(names.explain(refusal, plan.elements, plan.registry))
    return PipelineError(f"A flag made LLVM stop before any pass ran:\n{printed}")


def _sample_of_steps(data: TraceData, count: int) -> frozenset[int]:
    """Return the ordinals of a seeded sample of steps, half of which changed something."""
    generator = random.Random(0)
    half = (count + 1) // 2
    sample: list[int] = []
    for has_changed in (True, False):
        ordinals = data.steps["ordinal"][data.steps["changed"] == has_changed].tolist()
        sample += generator.sample(ordinals, min(half, len(ordinals)))
    return frozenset(sample)


def check_against_reference(
    fast: Outcome,
    request: Request,
    limits: Limits,
    detector: Detector,
    data_of: Callable[[Outcome], TraceData],
) -> None:
    """Raise `RunError` unless the reference detector finds the changes that the fast one found."""
    data = data_of(fast)
    sample = _sample_of_steps(data, detector.steps_to_check)
    request = dataclasses.replace(request, use_reference_detector=True, sample=sample)
    with progress("Running the reference detector", "step") as report:
        reference = record(request, limits, report)
    if reference.is_done != fast.is_done or reference.limit_passed:
        name, failed = ("fast", fast) if reference.is_done else ("reference", reference)
        raise RunError(f"With the {name} detector alone, the run {failed.cause()}")
    if disagreement := first_disagreement(data, data_of(reference), sample):
        raise RunError(f"The fast detector and the reference detector disagree {disagreement}")
