"""Requires that a student's pass is right, and keeps what was shown for `check` to say."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import Error, InputError
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace
from passexplorer.validation.problem import NOT_INTERCHANGEABLE

_accepted_verdicts: ContextVar[list[Verdict] | None] = ContextVar("verdicts", default=None)


def _verdicts_on(change: Trace | Step | Verdict, seconds: float) -> Iterator[Verdict]:
    """Yields the verdict on each step that changed the IR."""
    if isinstance(change, Verdict):
        yield change
    elif isinstance(change, Step):
        yield change.validate(seconds)
    elif isinstance(change, Trace):
        yield from (step.validate(seconds) for step in change if step.changed)
    else:
        raise InputError(f"require_right takes a Trace, a Step or a Verdict, not {change!r}.")


def require_right(change: Trace | Step | Verdict, seconds: float = 20) -> None:
    """Rejects an answer if some input shows that a step is wrong, and gives that input.

    Call it inside a function that you give to `check`, on the trace of the student's pass, on one
    step, or on a verdict of `px.validate`. Each step may take `seconds`. A step that is neither
    proved nor wrong is accepted, since the machine may just be slow, and `check` says so.
    But one that deletes or renames a function, or changes its type, is rejected.
    """
    for verdict in _verdicts_on(change, seconds):
        if verdict.result == "wrong":
            is_named = verdict.function and not isinstance(change, Verdict)
            place = f" in {in_words(str(verdict.function))}" if is_named else ""
            blame = f" {verdict.rewrite.sentence}" if verdict.rewrite else ""
            raise Error(f"The change{place} is wrong. {verdict.reason}{blame}")
        for part in verdict.parts or (verdict,):
            if part.result == "unknown" and part.reason.endswith(NOT_INTERCHANGEABLE):
                raise Error(f"The new code cannot take the place of the old. {part.reason}")
        accepted = _accepted_verdicts.get()
        if accepted is not None:
            accepted.append(verdict)


@contextlib.contextmanager
def collecting_verdicts() -> Iterator[list[Verdict]]:
    """Gives a list, to which each verdict that `require_right` accepts in the block is added."""
    verdicts: list[Verdict] = []
    token = _accepted_verdicts.set(verdicts)
    try:
        yield verdicts
    finally:
        _accepted_verdicts.reset(token)


def acceptance_in_words(verdicts: list[Verdict]) -> str:
    """Returns what to say of an answer that passed, which claims no more than its verdicts show."""
    if not verdicts:
        return "Right."
    unproved = [verdict for verdict in verdicts if verdict.result != "proved"]
    if not unproved:
        return "Right. What it does to this code is proved right, for all inputs."
    weakest = min(unproved, key=lambda verdict: verdict.bound or 0)
    place = f" in {in_words(weakest.function)}" if weakest.function else ""
    return f"Accepted, but not proved{place}. No input was found that breaks it. {weakest.reason}"
