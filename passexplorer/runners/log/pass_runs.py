"""Matches the passes that another compile of the same program ran with the steps of a trace."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from passexplorer.store.data import TraceData


class PassRun(NamedTuple):
    """One run of one pass, as a time trace or a compiler's messages report it."""

    # The pass's C++ class, or its title under the legacy pass manager.
    class_name: str
    # Empty if the pass ran on the module, or if the report does not name them.
    functions: tuple[str, ...] = ()


def pass_runs_of_steps(data: TraceData) -> list[PassRun]:
    """Return the pass and the functions of each finished step of a trace."""
    members = defaultdict(list)
    for ordinal, function in data.members[["ordinal", "function"]].tolist():
        members[ordinal].append(data.strings[function])
    runs = []
    for ordinal, class_name, function in data.steps[["ordinal", "class_name", "function"]].tolist():
        functions = [data.strings[function]] if function else members.get(ordinal, [])
        runs.append(PassRun(data.strings[class_name], tuple(functions)))
    return runs


def _indices_by_class(runs: Sequence[PassRun]) -> dict[str, list[int]]:
    """The indices of the pass runs, grouped by the name of the pass's class."""
    indices = defaultdict(list)
    for index, run in enumerate(runs):
        indices[run.class_name].append(index)
    return indices


def _indices_by_function(runs: Sequence[PassRun], indices: list[int]) -> dict[str, list[int]]:
    """The given indices of pass runs, grouped by each function that the pass ran on."""
    by_function = defaultdict(list)
    for index in indices:
        for function in runs[index].functions:
            by_function[function].append(index)
    return by_function


def _may_be_the_same(first: PassRun, second: PassRun) -> bool:
    """Whether two runs of a pass share a function, or one of them names none."""
    if not (first.functions and second.functions):
        return True
    return not set(first.functions).isdisjoint(second.functions)


def match_with_steps(runs: Sequence[PassRun], steps: Sequence[PassRun]) -> dict[int, int]:
    """Return the number of the step that each run is, by the run's index, where that is certain.

    Both list passes of the same deterministic compile in order, but either may leave some out. So
    the n-th run of a pass is its n-th step only if both have equally many: in the whole module, or
    else on one function. Any other run is left out of the result.
    """
    step_of_run: dict[int, int] = {}
    runs_by_class = _indices_by_class(runs)
    for class_name, step_numbers in _indices_by_class(steps).items():
        run_indices = runs_by_class.get(class_name, [])
        pairs = list(zip(run_indices, step_numbers, strict=False))
        is_one_to_one = len(run_indices) == len(step_numbers)
        if is_one_to_one and all(_may_be_the_same(runs[run], steps[step]) for run, step in pairs):
            step_of_run.update(pairs)
            continue
        runs_by_function = _indices_by_function(runs, run_indices)
        for function, numbers in _indices_by_function(steps, step_numbers).items():
            if len(runs_by_function.get(function, ())) == len(numbers):
                step_of_run.update(zip(runs_by_function[function], numbers, strict=True))
    return step_of_run
