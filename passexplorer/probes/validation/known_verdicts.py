"""The verdicts that the views of a run have asked for, so that all of them show the same."""

import contextlib
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.symbols import in_words
from passexplorer.probes.validation import steps
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.sizes import step_sizes

# The steps of Python passes are validated automatically, within these limits.
_AUTOMATIC_SECONDS_FOR_STEP = 3.0
_AUTOMATIC_SECONDS_FOR_RUN = 6.0
_AUTOMATIC_MOST_INSTRUCTIONS = 2000
# How much each result says. A search that says less does not replace one that said more.
_STRENGTHS = {"unknown": 0, "bounded": 1, "proved": 2, "wrong": 3}


class StepVerdict(NamedTuple):
    """The verdict on a step, or on what it did to one of several functions."""

    number: int
    # None if the verdict covers all that the step changed.
    only_function: str | None
    verdict: Verdict
    # The longest time that a search was allowed.
    seconds_allowed: float


class KnownVerdicts:
    """The best verdict so far on each step of a run. Get it through `run.cached`."""

    def __init__(self, run: RecordedRun) -> None:
        self._run = run
        self._lock = threading.Lock()
        self._verdicts: dict[tuple[int, str | None], StepVerdict] = {}

    def all(self) -> list[StepVerdict]:
        """Every verdict that is known."""
        with self._lock:
            return list(self._verdicts.values())

    def _key(self, number: int, function: str | None) -> tuple[int, str | None]:
        """The key of a verdict. It has the function only if the step changed others as well."""
        if function is None:
            return number, None
        step = self._run.data.step(number)
        changed = {state.name for state in self._run.history.between(step.before, step.after)}
        is_one_of_several = function in changed and len(changed) > 1
        return number, function if is_one_of_several else None

    def _reusable_verdict(self, key: tuple[int, str | None], seconds: float) -> StepVerdict | None:
        """The known verdict, unless a search of so many seconds could improve on it."""
        known = self._verdicts.get(key)
        if known is None:
            return None
        is_final = known.verdict.result in ("proved", "wrong")
        return known if is_final or known.seconds_allowed >= seconds else None

    def _add(self, key: tuple[int, str | None], verdict: Verdict, seconds: float) -> StepVerdict:
        """Keep a verdict unless a stronger one is known, and return the one that is kept."""
        with self._lock:
            if earlier := self._verdicts.get(key):
                seconds = max(seconds, earlier.seconds_allowed)
                verdict = max(
                    (verdict, earlier.verdict),
                    key=lambda candidate: (_STRENGTHS[candidate.result], candidate.bound or 0),
                )
            kept = self._verdicts[key] = StepVerdict(*key, verdict, seconds)
            return kept

    def decide(self, number: int, function: str | None, seconds: float) -> StepVerdict:
        """The verdict on a step, for one function if the step changed that among others."""
        key = self._key(number, function)
        [decided] = self.decide_each([number], key[1], seconds)
        return decided

    def decide_each(
        self, numbers: Iterable[int], function: str | None, seconds: float
    ) -> Generator[StepVerdict, None, None]:
        """Yield the verdict on each of some steps that changed a function, the known ones first."""
        undecided_keys = {}
        for number in numbers:
            key = self._key(number, function)
            if known := self._reusable_verdict(key, seconds):
                yield known
            else:
                undecided_keys[number] = key
        searches = steps.verdicts_as_they_come(self._run, undecided_keys, seconds, function)
        with contextlib.closing(searches):
            for number, verdict in searches:
                yield self._add(undecided_keys[number], verdict, seconds)


def _python_class_names(run: RecordedRun) -> list[int]:
    """The index, among a run's strings, of the class name of each Python pass that ran."""
    class_names = np.unique(run.data.steps["class_name"]).tolist()
    return [index for index in class_names if run.data.strings[index].endswith(" (Python)")]


def has_python_pass(run: RecordedRun) -> bool:
    """Whether some step of a run is a Python pass's."""
    return bool(run.cached(_python_class_names))


def _small_python_steps(run: RecordedRun) -> list[int]:
    """The steps in which a Python pass changed code small enough to validate automatically."""
    data = run.data
    names = run.cached(_python_class_names)
    if not names or steps.verdict_of.why_not(run, None):
        return []
    is_small = run.cached(step_sizes)["instructions_before"] <= _AUTOMATIC_MOST_INSTRUCTIONS
    is_wanted = np.isin(data.steps["class_name"], names) & data.steps["changed"] & is_small
    numbers: list[int] = is_wanted.nonzero()[0].tolist()
    return numbers


def validate_python_steps(run: RecordedRun) -> Iterator[StepVerdict]:
    """Yield the verdicts on the steps of Python passes, one at a time, for a few seconds."""
    deadline = time.monotonic() + _AUTOMATIC_SECONDS_FOR_RUN
    for number in run.cached(_small_python_steps):
        if time.monotonic() > deadline:
            return
        yield run.cached(KnownVerdicts).decide(number, None, _AUTOMATIC_SECONDS_FOR_STEP)


def wrong_step_in_words(run: RecordedRun, wrong: StepVerdict) -> str:
    """The sentences that name a wrong step, and give its counterexample."""
    place = f" in {in_words(wrong.verdict.function)}" if wrong.verdict.function else ""
    name = run.data.step(wrong.number).name
    reason = wrong.verdict.reason.replace("`", "")
    return f"{name} is wrong{place}, at step {wrong.number}. {reason}"
