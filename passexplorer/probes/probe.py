"""The Probe: one question about a trace that takes LLVM to answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, Generic, ParamSpec, TypeVar

from passexplorer.errors import InputError
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.tasks.progress import progress

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")
# Given a run and a step's number, or None for the run as a whole: why a probe has no answer there.
WhyNot = Callable[[RecordedRun, int | None], str]


@dataclass(frozen=True)
class Probe(Generic[_Arguments, _Answer]):
    """A function of a run, and what it needs. A call checks that, shows progress, and caches."""

    compute: Callable[Concatenate[RecordedRun, _Arguments], _Answer]
    # What the line of progress says while the probe works.
    doing: str
    # Why it has no answer. Errors and greyed buttons both show this text.
    why_not: WhyNot

    def require(self, run: RecordedRun, step: int | None = None) -> None:
        """Raise `InputError`, with the reason, if the probe has no answer for a run or a step."""
        if reason := self.why_not(run, step):
            raise InputError(reason)

    def __call__(
        self, run: RecordedRun, *arguments: _Arguments.args, **keywords: _Arguments.kwargs
    ) -> _Answer:
        """The answer, which is computed once for the same arguments."""
        if keywords:
            raise TypeError("A probe takes its arguments by position, since they key its cache.")
        self.require(run)
        with progress(self.doing):
            return run.cached(self.compute, *arguments)


def needs(need: Need) -> WhyNot:
    """The `why_not` of a probe that asks only that the run's runner can meet a need."""
    return lambda run, _: run.runner.why_not(need)


def probe(
    doing: str, why_not: WhyNot
) -> Callable[
    [Callable[Concatenate[RecordedRun, _Arguments], _Answer]], Probe[_Arguments, _Answer]
]:
    """Make a Probe of a function whose arguments, after the run, are positional and hashable."""
    return lambda compute: Probe(compute, doing, why_not)
