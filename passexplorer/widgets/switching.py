"""Steps that the user has switched off: following them to a new run, and what that changed."""

from collections.abc import Callable, Iterable, Sequence

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.hints.hint import Hint
from passexplorer.pipeline.settings import Settings
from passexplorer.queries.comparison import compare
from passexplorer.runners.runner import Need
from passexplorer.support.markup import some
from passexplorer.trace.trace import Trace


def switched_off(trace: Trace, numbers: Iterable[int]) -> tuple[StepFinder, ...]:
    """These steps in order, in a form that outlasts their numbers."""
    data = trace.recording.data
    return tuple(StepFinder.of(data, number) for number in sorted(numbers) if number < len(trace))


def run_without(
    steps: Sequence[StepFinder], settings: Settings, run: Callable[[Settings], Trace]
) -> Trace:
    """Run without these steps of an earlier run, those that the new one still has.

    Skipping a step renumbers those after it, so each is looked for with the earlier ones skipped.
    """
    trace = run(settings := settings.replace(skip=frozenset()))
    for step in steps:
        if (number := step.same_turn(trace.recording.data)) is not None:
            trace = run(settings := settings.replace(skip=settings.skip | {number}))
    return trace


def absent_from(trace: Trace, steps: Sequence[StepFinder]) -> list[StepFinder]:
    """Those that a run does not have. They stay switched off, for a later run that has."""
    return [step for step in steps if step.same_turn(trace.recording.data) is None]


def lost(missing: Sequence[StepFinder]) -> list[Hint]:
    """Word of those."""
    return [Hint(f"This run has no {some(map(str, missing))} to switch off.")] if missing else []


def consequences(before: Trace | None, after: Trace | None) -> list[Hint]:
    """If two runs differ only in the steps switched off: the passes that stopped or started."""
    if (
        before is None
        or after is None
        or not all(t.recording.runner.can(Need.NEW_RUN) for t in (before, after))
    ):
        return []
    old, new = before.recording.runner, after.recording.runner
    was, now = old.settings.skip, new.settings.skip
    if (
        old.program is not new.program
        or was == now
        or old.settings.replace(skip=now) != new.settings
    ):
        return []
    steps = compare(before, after).steps
    later = steps[~steps["step_a"].isin(was ^ now)]
    lists = {
        each: later["name"][later["effect"] == each].unique() for each in ("stopped", "started")
    }
    said = [f"{', '.join(own)} {each} changing the IR" for each, own in lists.items() if len(own)]
    words = "; ".join(said) or "no other pass stopped or started changing the IR"
    switch = "off" if len(now) > len(was) else "on"
    return [Hint(f"With that step switched {switch}, {words}.", "", None)]
