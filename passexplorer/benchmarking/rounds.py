"""Runs rounds until the ratios are known well enough, whatever it is that is timed."""

import abc
import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from passexplorer.benchmarking.agreement import Behaviour, Checker
from passexplorer.benchmarking.intervals import Ratio, ratio_of, typical_seconds
from passexplorer.errors import Error
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress

# At least this many rounds are run, however long they take.
FEWEST_ROUNDS = 6
# Within this many rounds, code lies at each of its alignments once.
ROUNDS_PER_CYCLE = 4
_FEWEST_ROUNDS_TO_STOP_EARLY = 12
_SECONDS_PER_VARIANT = 3
# An interval is narrow enough at this uncertainty, or at this share of the difference it shows.
_WANTED_UNCERTAINTY = 0.02
_WANTED_SHARE = 0.1
# Above this uncertainty, "no difference" comes with a note.
_WIDE_UNCERTAINTY = 0.05


class Sample(NamedTuple):
    """A variant's time in one round, and what it did if that was asked for."""

    seconds: float
    behaviour: Behaviour | None


class Variants:
    """The names of what is compared, with the baseline first, and what is wrong with any of them.

    With `keeps_going`, a variant that cannot be timed is left out, and its row says why.
    """

    def __init__(self, names: Sequence[str], *, keeps_going: bool) -> None:
        self.names = list(names)
        self.keeps_going = keeps_going
        self.problems: dict[str, str] = {}
        self.notes: list[str] = []

    @property
    def remaining(self) -> list[str]:
        """The names of those that have not been left out."""
        return [name for name in self.names if name not in self.problems]

    def leave_out(self, name: str, problem: Error) -> None:
        """Stop timing a variant. Raises the problem, with the name, if the rest cannot go on."""
        if self.keeps_going and name != self.names[0]:
            self.problems[name] = str(problem)
            return
        problem.args = (f"{name}: {problem}", *problem.args[1:])
        raise problem from None


class Workload(abc.ABC):
    """One call or one command, which each variant can be timed on."""

    # What is timed, as a heading names it.
    title: str
    # Whether the variants may round floats differently, as -ffast-math lets them.
    allows_rounding: bool

    @abc.abstractmethod
    def run_round(
        self, number: int, names: list[str], *, wants_behaviour: bool
    ) -> dict[str, Sample | Error]:
        """Time each of these variants once more, in a random order."""


class Timing(NamedTuple):
    """One variant's result. It has either a `problem`, or its `seconds` and its `ratio`."""

    seconds: float | None = None
    ratio: Ratio | None = None
    problem: str = ""


class Measurement(NamedTuple):
    """The result of a benchmark: a timing for each name, with the baseline first."""

    title: str
    timings: dict[str, Timing]
    rounds: int
    notes: list[str]

    def verdict_on(self, name: str) -> str:
        """Return a variant's result in words."""
        timing = self.timings[name]
        if timing.ratio is None:
            return f"not measured: {timing.problem}"
        return "baseline" if name == next(iter(self.timings)) else timing.ratio.verdict


def _ratios(times: dict[str, list[float]], names: list[str]) -> dict[str, Ratio]:
    """Return the ratio of each variant but the first, to the first."""
    baseline, *others = names
    return {name: ratio_of(times[name], times[baseline], len(others)) for name in others}


def _is_narrow_enough(ratio: Ratio) -> bool:
    share = _WANTED_SHARE * abs(math.log(ratio.ratio))
    return ratio.uncertainty <= max(_WANTED_UNCERTAINTY, share)


def _is_finished(times: dict[str, list[float]], names: list[str], is_out_of_time: bool) -> bool:
    """Whether no further round is to be run."""
    rounds = len(times[names[0]])
    if rounds >= FEWEST_ROUNDS and is_out_of_time:
        return True
    if rounds < _FEWEST_ROUNDS_TO_STOP_EARLY or rounds % ROUNDS_PER_CYCLE:
        return False
    return all(map(_is_narrow_enough, _ratios(times, names).values()))


def _note_on_noise(ratios: dict[str, Ratio], rounds: int) -> list[str]:
    """Return a note if "no difference" could hide one that matters."""
    undecided = [ratio.uncertainty for ratio in ratios.values() if ratio.low <= 1 <= ratio.high]
    if max(undecided, default=0) <= _WIDE_UNCERTAINTY:
        return []
    return [
        f"The times varied so much in {counted(rounds, 'round')} that a difference of "
        f"{math.expm1(max(undecided)):.0%} could go unseen. More seconds, or a quieter machine, "
        "would narrow the intervals."
    ]


def measure(
    workload: Workload,
    variants: Variants,
    checker: Checker | None,
    seconds: float | None,
    clock: Callable[[], float] = time.monotonic,
) -> Measurement:
    """Run rounds for about `seconds`, or fewer if the intervals are narrow enough by then.

    The `checker` is given what the variants did in the first two rounds.
    """
    deadline = clock() + (seconds or _SECONDS_PER_VARIANT * len(variants.remaining))
    times: dict[str, list[float]] = {name: [] for name in variants.names}
    behaviours: dict[str, list[Behaviour]] = {name: [] for name in variants.names}
    rounds = 0
    with progress("Measuring", "round") as report:
        while not _is_finished(times, variants.remaining, clock() > deadline):
            names = variants.remaining
            samples = workload.run_round(
                rounds, names, wants_behaviour=checker is not None and rounds < 2
            )
            for name in names:
                sample = samples[name]
                if isinstance(sample, Error):
                    variants.leave_out(name, sample)
                    continue
                times[name].append(sample.seconds)
                if sample.behaviour is not None:
                    behaviours[name].append(sample.behaviour)
            rounds += 1
            if checker and rounds == 2:
                baseline, *others = variants.remaining
                for name in others:
                    try:
                        checker.check(name, behaviours[name], baseline, behaviours[baseline])
                    except Error as problem:
                        variants.leave_out(name, problem)
                variants.notes += checker.notes
                behaviours.clear()
            report(rounds)

    baseline = variants.names[0]
    baseline_seconds = typical_seconds(times[baseline])
    ratios = _ratios(times, variants.remaining)
    timings = {}
    for name in variants.names:
        if name in variants.problems:
            timings[name] = Timing(problem=variants.problems[name])
        else:
            ratio = ratios.get(name, Ratio(1.0, 1.0, 1.0))
            timings[name] = Timing(baseline_seconds * ratio.ratio, ratio)
    notes = [*variants.notes, *_note_on_noise(ratios, rounds)]
    return Measurement(workload.title, timings, rounds, list(dict.fromkeys(notes)))
