"""Finds the steps that the user has switched off again in a new run."""

from collections.abc import Callable, Iterable, Sequence

from passexplorer.diffs.step_matching import StepFinder
from passexplorer.errors import Error
from passexplorer.hints.hint import Hint
from passexplorer.pipeline.settings import Settings
from passexplorer.runners.runner import Need, Runner
from passexplorer.runners.table import choose_runner
from passexplorer.support.markup import list_briefly
from passexplorer.trace.trace import Trace


def finders_of(trace: Trace, numbers: Iterable[int]) -> tuple[StepFinder, ...]:
    """A finder for each of these steps, in order. It finds the step whatever its next number is."""
    data = trace.recording.data
    return tuple(StepFinder.of(data, number) for number in sorted(numbers) if number < len(trace))


def run_without(
    steps: Sequence[StepFinder], settings: Settings, run: Callable[[Settings], Trace]
) -> Trace:
    """Run without some steps of an earlier run, as far as the new run still has them.

    Skipping a step renumbers those after it, so each is looked for with the earlier ones skipped.
    """
    settings = settings.replace(skip=frozenset())
    trace = run(settings)
    for step in steps:
        number = step.same_turn(trace.recording.data)
        if number is not None:
            settings = settings.replace(skip=settings.skip | {number})
            trace = run(settings)
    return trace


def absent_from(trace: Trace, steps: Sequence[StepFinder]) -> list[StepFinder]:
    """The steps that a run does not have. They stay switched off, for a later run that has them."""
    return [step for step in steps if step.same_turn(trace.recording.data) is None]


def hints_on_missing(missing: Sequence[StepFinder]) -> list[Hint]:
    """A hint that names the switched-off steps that a run does not have, if there are any."""
    if not missing:
        return []
    return [Hint(f"This run has no {list_briefly(map(str, missing))} to switch off.")]


def why_not_skip(runner: Runner) -> str:
    """The error that a run's next run would give if a step were switched off; "" if none."""
    if runner.can(Need.SAME_RUN):
        return runner.why_not(Need.NEW_RUN)
    try:
        choose_runner(runner.program, runner.settings.replace(skip=frozenset({0})))
    except Error as problem:
        return str(problem)
    return ""
