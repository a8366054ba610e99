"""Steps that the user has switched off: following them to a new run, and what that changed."""

from collections import Counter
from collections.abc import Callable, Sequence

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.markup import some
from passexplorer.pipeline.settings import Settings
from passexplorer.queries.comparison import compare
from passexplorer.running.hint import Hint
from passexplorer.running.replayer import replayer_of
from passexplorer.trace.trace import Trace, recording_of


def switched_off(trace: Trace, numbers: set[int] | frozenset[int]) -> tuple[StepFinder, ...]:
    """These steps in order, in a form that outlasts their numbers."""
    data = recording_of(trace).data
    return tuple(StepFinder.of(data, number) for number in sorted(numbers) if number < len(trace))


def run_without(
    steps: Sequence[StepFinder], settings: Settings, run: Callable[[Settings], Trace]
) -> Trace:
    """Run without these steps of an earlier run, those that the new one still has.

    Skipping a step renumbers those after it, so each is looked for with the earlier ones skipped.
    """
    trace = run(settings := settings.replace(skip=frozenset()))
    for step in steps:
        if (number := step.same_turn(recording_of(trace).data)) is not None:
            trace = run(settings := settings.replace(skip=settings.skip | {number}))
    return trace


def lost(wanted: Sequence[StepFinder], found: Sequence[StepFinder]) -> list[Hint]:
    """Word of the steps that were switched off, and that a new run does not have."""
    missing = Counter(map(str, wanted)) - Counter(map(str, found))
    return [Hint(f"This run has no {some(missing)} to switch off.")] if missing else []


def consequences(before: Trace | None, after: Trace | None) -> list[Hint]:
    """If two runs differ only in the steps switched off: the passes that stopped or started."""
    if before is None or after is None:
        return []
    old, new = (replayer_of(trace).run for trace in (before, after))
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
