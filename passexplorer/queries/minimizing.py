"""`px.minimize`: what are the fewest passes that have an effect?"""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, InputError, PipelineError, RunError
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plugins import Pipeline
from passexplorer.pipeline.python_passes import PythonPassItem
from passexplorer.pipeline.syntax import Element
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.measuring import require_ir
from passexplorer.queries.subjects import note_on_stand_in, subject_of, why_not_reduce
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.running.run import trace_of
from passexplorer.tasks.progress import progress
from passexplorer.trace.trace import Trace

# A pipeline's text, or a list of passes that each run over the whole module.
_Passes = str | tuple[str, ...]


def _prune(elements: Sequence[Element], kept: set[int], numbers: Iterator[int]) -> list[Element]:
    """Return a tree with only the passes whose numbers are kept. `numbers` counts them in order."""
    remaining = []
    for element in elements:
        if element.children is None:
            if next(numbers) in kept:
                remaining.append(element)
        elif children := _prune(element.children, kept, numbers):
            remaining.append(Element(element.name, tuple(children)))
    return remaining


def _drop_while_it_works(count: int, works: Callable[[list[int]], bool]) -> list[int]:
    """Return indices below `count` that work, and of which no single one can be dropped.

    It tries to drop ever shorter stretches of them.
    """
    kept = list(range(count))
    stretch = max(count // 2, 1)
    while True:
        count_before = end = len(kept)
        while end > 0:
            start = max(end - stretch, 0)
            shorter = kept[:start] + kept[end:]
            if works(shorter):
                kept = shorter
            end = start
        if stretch == 1 and len(kept) == count_before:
            return kept
        stretch = max(stretch // 2, 1)


def _failing_pass(error: RunError) -> str:
    """Name the pass that failed or, if the run failed between passes, the one that ran last."""
    if error.trace is None:
        return "before any pass"
    data = error.trace.recording.data
    return data.failing_step.name if data.failing_step else f"after {error.trace[-1].name}"


def _fewest_passes(tree: list[Element], has_effect: Callable[[_Passes], bool]) -> list[str]:
    """Return the fewest of a tree's passes that have the effect, as plain as they can be.

    If they have it only in their nesting, the list has one item, which keeps that.
    """

    def nested(kept: list[int]) -> str:
        return syntax.unparse(_prune(tree, set(kept), itertools.count()))

    leaves = list(syntax.leaves(tree))
    if not has_effect(nested(list(range(len(leaves))))):
        raise PipelineError("LLVM cannot spell this pipeline out without losing the effect.")
    kept = _drop_while_it_works(len(leaves), lambda numbers: has_effect(nested(numbers)))
    passes = [leaves[number].name for number in kept]
    if not has_effect(tuple(passes)):
        return [nested(kept)]
    for index, number in enumerate(kept):
        without_parameters = [*passes[:index], leaves[number].base, *passes[index + 1 :]]
        if has_effect(tuple(without_parameters)):
            passes = without_parameters
    needed = _drop_while_it_works(
        len(passes), lambda indices: has_effect(tuple(passes[index] for index in indices))
    )
    return [passes[index] for index in needed]


def why_not_minimize(run: RecordedRun) -> str:
    """Return why the pipeline of a trace's run cannot be cut down, or "" if it is worth trying."""
    return why_not_reduce(run)


def minimize(
    program: object,
    pipeline: Pipeline | Predicate | None = None,
    predicate: Predicate | None = None,
    *,
    limits: Limits | None = None,
    **settings: Any,
) -> list[str]:
    """Return a short list of passes whose final Snapshot still satisfies a predicate.

    With no predicate, it is one that still fails in the same pass. A Trace stands for its program,
    pipeline and settings. Named pipelines are taken apart. The list has been run, and loses the
    effect without any one of its passes. `settings` are those of `run`. Raises `InputError` if the
    pipeline does not have the effect to begin with.
    """
    if not (predicate is None or callable(predicate)):
        raise InputError("The predicate is a function that is given a Snapshot.")
    if limits is not None:
        settings["limits"] = limits
    subject = subject_of(program, pipeline, predicate, settings)
    if subject.settings.skip:
        raise PipelineError("minimize takes no skip: steps have other numbers in each attempt.")
    require_ir(subject.program)
    runner = choose_runner(subject.program, subject.settings)
    if not isinstance(runner, NativeRunner):
        raise InputError(
            f"minimize takes a pipeline apart as LLVM 22 builds it, and {runner.name} builds "
            "another. Give it the Trace, to have LLVM 22 stand in for that compiler."
        )
    if runner.follows_link:
        raise InputError(
            "minimize runs lists of passes on one module, and a link runs only its own pipeline. "
            "Give it a Snapshot and a pipeline, such as the `after` of the step lto-import and "
            '"thinlto<O2>".'
        )
    if isinstance(program, Trace):
        note = note_on_stand_in(program.recording, subject.settings)
        if note:
            warnings.warn(note, stacklevel=2)
    loaded, run_settings = runner.input, runner.plan.settings
    holds = subject.predicate
    attempts = itertools.count(1)

    @functools.cache
    def effect_of(passes: _Passes) -> str | bool:
        """Tell whether the predicate holds. Without a predicate, name the pass that fails."""
        report(next(attempts))
        try:
            trace = trace_of(loaded, run_settings.replace(pipeline=passes))
            return bool(holds and holds(trace.final))
        except RunError as error:
            return False if holds else _failing_pass(error)
        except Error:
            # The predicate asked for a function that this attempt does not have, say.
            return False

    try:
        tree = syntax.parse(
            llvm.spell_out(runner.on_built_in_llvm().request(), run_settings.limits)
        )
    except PipelineError:
        # A run says what is wrong with the pipeline, and what may have been meant.
        trace_of(loaded, run_settings)
        raise
    with progress("Cutting the pipeline down", "attempt") as report:
        wanted = effect_of(run_settings.pipeline)
        if not wanted:
            if holds:
                # If the run or the predicate raises an error, that is the thing to tell.
                holds(trace_of(loaded, run_settings).final)
            what = "satisfy the predicate" if holds else "fail, and no predicate was given"
            raise InputError(f"The pipeline does not {what}, so there is nothing to cut down.")
        passes = _fewest_passes(tree, lambda passes: effect_of(passes) == wanted)
    # A Python pass comes with its definition, so that the list can be run as it is.
    definitions = (runner.plan.in_python.get(Element(word).base) for word in passes)
    return [
        PythonPassItem(word, definition) if definition else word
        for word, definition in zip(passes, definitions, strict=True)
    ]
