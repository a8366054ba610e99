"""Finds whether the real build fails and the unoptimised one works, and if that is so each time."""

import enum
from typing import NamedTuple

from passexplorer.diagnosing.judges import JudgedRun
from passexplorer.diagnosing.trials import InconsistentRunsError, TrialBuilds, Variant
from passexplorer.errors import InputError
from passexplorer.toolchains.build import BuildError

# If the unoptimised build runs longer than this, the real build's time decides how long to wait.
_FIRST_SECONDS = 3.0
# The unoptimised build is taken not to end if it takes this many times as long as the real one.
_TIMES_AS_LONG_UNOPTIMISED = 200
# Before a flaky failure is blamed on optimisation, the unoptimised build must pass this many runs.
_RUNS_TO_TRUST_A_TEST = 40
# After that, any build must pass this many runs to count as working.
_RUNS_TO_PASS_IF_UNSTEADY = 24
_LEAST_SHARE_OF_FAILURES = 0.25
_MOST_SECONDS_TO_REPEAT = 0.5


class Condition(enum.Enum):
    """How the real build and the unoptimised one fare."""

    WORKS = enum.auto()
    FAILS_WHEN_OPTIMISED = enum.auto()
    FAILS_UNOPTIMISED_TOO = enum.auto()
    FAILS_ONLY_UNOPTIMISED = enum.auto()


class Symptoms(NamedTuple):
    """How the two builds fare, and what the one that fails did, as in "crashed with SIGSEGV"."""

    condition: Condition
    symptom: str = ""
    notes: tuple[str, ...] = ()
    # Whether the unoptimised build had to be stopped.
    is_hang: bool = False


def _build_both(trials: TrialBuilds) -> None:
    """Build the real program and the unoptimised one, or raise an error that says which failed."""
    trials.link(Variant())
    try:
        trials.link(trials.unoptimised)
    except BuildError as failure:
        raise InputError(
            f"The program does not build at {trials.options.unoptimised_name}, so there is nothing "
            f"to compare it with. {failure}"
        ) from None


def _first_unoptimised_run(trials: TrialBuilds) -> JudgedRun:
    """Run the unoptimised build, for as long as it is worth waiting."""
    most_seconds = trials.shop.limits.seconds
    seconds = min(_FIRST_SECONDS, most_seconds)
    run = trials.run_once_more(trials.unoptimised, seconds)
    if not run.timed_out or seconds == most_seconds:
        return run
    # It may only be slow. The real build tells how slow, unless that hangs too.
    real_run = trials.judge.test(trials.link(Variant()).path, most_seconds)
    longer = min(real_run.seconds * _TIMES_AS_LONG_UNOPTIMISED, most_seconds)
    if longer <= seconds:
        return run
    trials.forget_runs(trials.unoptimised)
    return trials.run_once_more(trials.unoptimised, longer)


def _when_unoptimised_hangs(trials: TrialBuilds, first_run: JudgedRun) -> Symptoms:
    """If only the unoptimised build runs on, take that for what a working build is to do."""
    seconds = min(_FIRST_SECONDS, first_run.seconds)
    real_run = trials.judge.test(trials.link(Variant()).path, seconds)
    if real_run.timed_out:
        return Symptoms(Condition.FAILS_UNOPTIMISED_TOO, first_run.symptom, is_hang=True)
    trials.allow_for(real_run.seconds)
    trials.forget_runs(trials.unoptimised)
    trials.confirm(Variant())
    name = trials.options.unoptimised_name
    note = (
        f"At {name} the program {first_run.symptom}, so it is taken never to end. If it is only "
        f"slow, give it less to do. Each other build was given {trials.seconds:.2g} s."
    )
    symptom = f"{real_run.symptom}, where at {name} it does not end"
    return Symptoms(Condition.FAILS_WHEN_OPTIMISED, symptom, (note,))


def symptoms_of(trials: TrialBuilds) -> Symptoms:
    """Run the real and the unoptimised build. Raises `InconsistentRunsError` if one is flaky."""
    _build_both(trials)
    first_run = _first_unoptimised_run(trials)
    if first_run.timed_out and trials.judge.compares_builds:
        return _when_unoptimised_hangs(trials, first_run)
    if first_run.timed_out:
        trials.seconds = first_run.seconds
    else:
        trials.allow_for(first_run.seconds)
        trials.confirm(trials.unoptimised)
    if not first_run.has_passed:
        # With no test, a real build that fails in the same way "passes" the comparison.
        real_run = trials.judge.test(trials.link(Variant()).path, trials.seconds)
        fails_too = not real_run.has_passed
        if trials.judge.compares_builds:
            fails_too = real_run.has_passed or not real_run.has_exited
        condition = (
            Condition.FAILS_UNOPTIMISED_TOO if fails_too else Condition.FAILS_ONLY_UNOPTIMISED
        )
        return Symptoms(condition, first_run.symptom, is_hang=first_run.timed_out)
    trials.confirm(Variant())
    failure = trials.first_failure(Variant())
    if failure is None:
        return Symptoms(Condition.WORKS)
    return Symptoms(Condition.FAILS_WHEN_OPTIMISED, failure.symptom)


def allow_for_unsteady_failure(trials: TrialBuilds, problem: InconsistentRunsError) -> None:
    """Have each build pass many runs from now on, if only optimised builds are flaky, and often.

    Otherwise no build can be known to work, so this raises `InconsistentRunsError`.
    """
    if trials.first_failure(trials.unoptimised):
        raise problem
    if trials.run_once_more(trials.unoptimised).seconds > _MOST_SECONDS_TO_REPEAT:
        raise problem
    for variant in (trials.unoptimised, Variant()):
        while len(trials.runs_of(variant)) < _RUNS_TO_TRUST_A_TEST:
            trials.run_once_more(variant)
        trials.require_steady(trials.unoptimised)
    failure_count = sum(not run.has_passed for run in trials.runs_of(Variant()))
    if failure_count < _RUNS_TO_TRUST_A_TEST * _LEAST_SHARE_OF_FAILURES:
        trials.require_steady(Variant())
        raise problem
    trials.runs_to_pass = _RUNS_TO_PASS_IF_UNSTEADY
