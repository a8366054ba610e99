"""Looks for a step that `validate` refutes, and that the failure is seen to need."""

import contextlib
import time
from typing import NamedTuple

from passexplorer.diagnosing.narrowing import CompileStage, NarrowedFailure
from passexplorer.diagnosing.steps import Culprit, trace_for
from passexplorer.diagnosing.trials import TrialBuilds, Variant
from passexplorer.errors import Error
from passexplorer.probes.validation.known_verdicts import KnownVerdicts
from passexplorer.probes.validation.steps import changed_steps
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

_SECONDS_FOR_THE_STEP = 5
_SECONDS_FOR_ANOTHER_STEP = 1
_SECONDS_FOR_ALL_OTHERS = 4


class OtherStepsResult(NamedTuple):
    """What came of validating the steps around a culprit."""

    checked_count: int = 0
    total_count: int = 0
    # A step that is wrong, and without which the program works; and how that was seen.
    wrong_step: Step | None = None
    verdict: Verdict | None = None
    evidence: str = ""
    trace: Trace | None = None


def verdict_on(step: Step) -> Verdict:
    """Validate a culprit's step. If that cannot be done, the verdict is unknown, and says why."""
    try:
        return step.validate(_SECONDS_FOR_THE_STEP)
    except Error as problem:
        return Verdict(result="unknown", reason=str(problem))


def _ways_to_leave_out(
    trials: TrialBuilds, failure: NarrowedFailure, culprit: Culprit, trace: Trace
) -> dict[int, tuple[Variant, str]]:
    """Return, for each step that a build can do without, that build and how to say what it is."""
    stage = culprit.boundary.stage
    ways: dict[int, tuple[Variant, str]] = {}
    if not isinstance(stage, CompileStage):
        return ways
    run = trace.recording
    step = culprit.step
    # A wrong pass may do no harm until a later one relies on its result.
    if step and step.function:
        changed = set(changed_steps(run, step.function))
        for listed, number in culprit.passes.steps_in(run.data).items():
            arguments = trials.options.arguments_to_skip(listed.number)
            if arguments and number in changed and number < step.number:
                variant = failure.variant.with_args([stage.unit], arguments)
                ways[number] = variant, "With that one step skipped"
    # A pass that cannot be skipped has no limit of its own, so it is found only here.
    plain_unit = trials.options.without_plugins(stage.unit)
    if plain_unit != stage.unit:
        without_plugins = failure.variant.with_stand_ins([plain_unit])
        for number in changed_steps(run, step.function if step else None):
            # LLVM knows a plugin's pass only by its class.
            if trace[number].name == trace[number].class_name and number not in ways:
                ways[number] = without_plugins, "Without the plugin"
    return ways


def wrong_step_near(
    trials: TrialBuilds, failure: NarrowedFailure, culprit: Culprit
) -> OtherStepsResult:
    """Validate the earlier steps on a culprit's function, and a plugin's, for a few seconds."""
    trace = culprit.trace
    unit = culprit.unit
    try:
        if trace is None and unit and trials.options.without_plugins(unit) != unit:
            trace = trace_for(trials, unit)
        if trace is None:
            return OtherStepsResult()
        ways = _ways_to_leave_out(trials, failure, culprit, trace)
        # A plugin's passes are the likeliest to be wrong, and then the latest.
        numbers = sorted(ways, key=lambda n: (trace[n].name != trace[n].class_name, -n))
        function = culprit.step.function if culprit.step else None
        known_verdicts = trace.recording.cached(KnownVerdicts)
        deadline = time.monotonic() + _SECONDS_FOR_ALL_OTHERS
        checked_count = 0
        verdicts = known_verdicts.decide_each(numbers, function, _SECONDS_FOR_ANOTHER_STEP)
        with contextlib.closing(verdicts):
            for decided in verdicts:
                checked_count += 1
                variant, description = ways[decided.number]
                if decided.verdict.result == "wrong" and trials.passes(variant):
                    evidence = f"{description}, the program {trials.judge.goal}."
                    step = trace[decided.number]
                    return OtherStepsResult(
                        checked_count, len(ways), step, decided.verdict, evidence, trace
                    )
                if time.monotonic() > deadline:
                    break
    except Error:
        return OtherStepsResult()
    return OtherStepsResult(checked_count, len(ways))
