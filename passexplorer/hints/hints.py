"""Collects a run's hints: what was assumed, what differs, and what held passes back."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator

from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.hints import fidelity, links, obstacles
from passexplorer.hints.hint import Hint
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.tuning import KNOBS, chosen
from passexplorer.programs.program import Program
from passexplorer.runners.native import Execution, NativeRunner
from passexplorer.runners.replays import execution_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import History
from passexplorer.tasks.progress import progress

_WHY_NO_FUNCTIONS = {
    "c": " A static or inline function is only compiled if something calls it.",
    "c++": " A static, inline or template function is only compiled if something calls it.",
    "rust": " A generic or inline function is only compiled if something calls it.",
}
_HAS_STRAYS = (
    "A pass edited something outside its own function, and that edit may be shown on a later step. "
    "Finding its step takes a second run, which failed or ran past a limit."
)


def _unset_knob(name: str, program: Program, settings: Settings) -> tuple[Program, Settings]:
    """The fix that gives one knob of `Tuning` its default again."""
    return program, settings.replace(tuning=dataclasses.replace(settings.tuning, **{name: None}))


def _unread_knobs(plan: Plan) -> Iterator[Hint]:
    """Yield a hint for each knob that is set, and that no pass of the pipeline reads."""
    named_pipelines = plan.named_pipelines()
    present = {
        "O0" if leaf in named_pipelines and "O0" in leaf.parameters else leaf.base
        for leaf in syntax.leaves(plan.elements)
    }
    for name in chosen(plan.settings.tuning):
        readers = KNOBS[name].readers
        if present.isdisjoint(readers):
            passes = [reader for reader in readers if plan.registry.is_single_pass(reader)]
            examples = " or ".join([f"{readers[0]}<O2>", *passes[:1]])
            text = f"This pipeline never reads {name}. Run {examples}, which does."
            yield Hint(text, "Unset it", functools.partial(_unset_knob, name))


def _unused_python_passes(run: Execution) -> Iterator[Hint]:
    """Yield a hint for each Python pass that was given to a run, and never ran."""
    for name, definition in run.plan.in_python.items():
        if run.data.is_complete and definition.class_name not in run.data.strings:
            point = "peephole" if definition.scope == "function" else "optimizer-last"
            yield Hint(
                f"The Python pass {name} did not run. Name it in the pipeline or, to run it inside "
                f"default<O2>, add the flag -passes-ep-{point}={name}."
            )


def quick_hints(recorded: RecordedRun) -> list[Hint]:
    """Return the hints that take no further run. A saved trace or a log has only its notes."""
    if not isinstance(recorded.runner, NativeRunner):
        return [Hint(note) for note in recorded.data.notes]
    run = execution_of(recorded)
    hints = [Hint(_HAS_STRAYS)] if run.has_strays else []
    hints += fidelity.notes(run)
    if run.plan.on_mir:
        return hints
    if not _has_functions(run):
        advice = _WHY_NO_FUNCTIONS.get(run.program.language, "")
        return [*hints, Hint(f"The program defines no function for passes to work on.{advice}")]
    return [
        *hints,
        *fidelity.departures(run),
        *_unread_knobs(run.plan),
        *_unused_python_passes(run),
    ]


def _has_functions(run: Execution) -> bool:
    return any(definition.is_defined for definition in History(run.data).globals(1))


def _find_hints(recorded: RecordedRun) -> list[Hint]:
    """Return the quick hints and, for a native run, those that take trial runs."""
    hints = quick_hints(recorded)
    if not isinstance(recorded.runner, NativeRunner):
        return hints
    run = execution_of(recorded)
    if not _has_functions(run):
        return hints
    with progress("Looking for hints"):
        if not run.plan.on_mir:
            hints += obstacles.confirmed_hints(run)
        # If the run fails without a flag, then that flag has an effect.
        with contextlib.suppress(InputError, PipelineError, RunError):
            hints += fidelity.failing_command(run)
            hints += fidelity.idle_flags(run)
            hints = [*links.failing_link(run), *hints]
    return hints


def all_hints(run: RecordedRun) -> list[Hint]:
    """Return all of a run's hints. The first call may take trial runs, and its result is kept."""
    return run.cached(_find_hints)


def hint_texts(run: RecordedRun, *, is_quick: bool = False) -> list[str]:
    """Return the text of each hint; with `is_quick`, only of those that take no further run."""
    return [hint.text for hint in (quick_hints(run) if is_quick else all_hints(run))]
