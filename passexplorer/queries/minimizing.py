"""What is the least that does it?"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, InputError, PipelineError, RunError
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plugins import Pipeline
from passexplorer.pipeline.python_passes import Named
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.syntax import Element
from passexplorer.programs.loading import load_within
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.measuring import require_ir
from passexplorer.runners.table import choose_runner
from passexplorer.running.run import trace_of
from passexplorer.tasks.progress import progress


def _pruned(elements: Sequence[Element], kept: set[int], numbers: Iterator[int]) -> list[Element]:
    """A tree with only those of its passes whose numbers are kept."""
    left = []
    for element in elements:
        if element.children is None:
            left += [element] * (next(numbers) in kept)
        elif children := _pruned(element.children, kept, numbers):
            left.append(Element(element.name, tuple(children)))
    return left


def _fewest(items: list[int], works: Callable[[list[int]], bool]) -> list[int]:
    """Drops ever shorter stretches, until no single item can go."""
    size = max(len(items) // 2, 1)
    while True:
        count, end = len(items), len(items)
        while end > 0:
            start = max(end - size, 0)
            if works(rest := items[:start] + items[end:]):
                items = rest
            end = start
        if size == 1 and len(items) == count:
            return items
        size = max(size // 2, 1)


def _culprit(error: RunError) -> str:
    """The pass that failed or, if the run failed between passes, the one that ran last."""
    if error.trace is None:
        return "before any pass"
    data = error.trace.recording.data
    return data.failing_step.name if data.failing_step else f"after {error.trace[-1].name}"


def minimize(
    program: object,
    pipeline: Pipeline,
    predicate: Predicate | None = None,
    *,
    limits: Limits | None = None,
    **settings: Any,
) -> list[str]:
    """A short list of passes whose final Snapshot still satisfies a predicate.

    With no predicate, one that still fails in the same pass. Named pipelines are taken apart. The
    list has been run, and loses the effect without any one of its passes. `settings` are those of
    `run`. Raises `InputError` if the pipeline does not have the effect to begin with.
    """
    if not (predicate is None or callable(predicate)):
        raise InputError("The predicate is a function that is given a Snapshot.")
    if settings.get("skip"):
        raise PipelineError("minimize takes no skip: steps have other numbers in each attempt.")
    chosen = Settings.of(pipeline=pipeline, limits=limits, **settings)
    loaded, attempts = load_within(program, (), chosen.limits), itertools.count(1)
    require_ir(loaded)
    runner = choose_runner(loaded, chosen)
    loaded, chosen = runner.input, runner.plan.settings

    @functools.cache
    def outcome(passes: str | tuple[str, ...]) -> str | bool:
        """Whether the predicate holds or, without one, the pass that fails."""
        watcher(next(attempts))
        try:
            trace = trace_of(loaded, chosen.replace(pipeline=passes))
            return bool(predicate and predicate(trace.final))
        except RunError as error:
            return False if predicate else _culprit(error)
        except Error:
            # The predicate asked for a function that this attempt does not have, say.
            return False

    request = runner.on_built_in_llvm().request()
    try:
        tree = syntax.parse(llvm.spell_out(request, chosen.limits))
    except PipelineError:
        # A run says what is wrong with the pipeline, and what may have been meant.
        trace_of(loaded, chosen)
        raise
    with progress("Cutting the pipeline down", "attempt") as watcher:
        if not (wanted := outcome(chosen.pipeline)):
            if predicate:
                # If it raises, that is the thing to tell.
                predicate(trace_of(loaded, chosen).final)
            what = "satisfy the predicate" if predicate else "fail, and no predicate was given"
            raise InputError(f"The pipeline does not {what}, so there is nothing to cut down.")

        def nested(kept: list[int]) -> str:
            return syntax.unparse(_pruned(tree, set(kept), itertools.count()))

        leaves = list(syntax.leaves(tree))
        if outcome(nested(everything := list(range(len(leaves))))) != wanted:
            raise PipelineError("LLVM cannot spell this pipeline out without losing the effect.")
        kept = _fewest(everything, lambda rest: outcome(nested(rest)) == wanted)
        passes = [leaves[number].name for number in kept]
        if outcome(tuple(passes)) != wanted:
            return [nested(kept)]
        for index, number in enumerate(kept):
            plainer = [*passes[:index], leaves[number].base, *passes[index + 1 :]]
            passes = plainer if outcome(tuple(plainer)) == wanted else passes
        order = list(range(len(passes)))
        order = _fewest(order, lambda rest: outcome(tuple(passes[n] for n in rest)) == wanted)
        own = runner.plan.in_python
        words = ((passes[n], own.get(Element(passes[n]).base)) for n in order)
        # So that the list can be run as it is.
        return [Named(word, python) if python else word for word, python in words]
