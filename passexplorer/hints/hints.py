"""All that a run has to tell beside its steps."""

import contextlib
import dataclasses
from collections.abc import Iterator

from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.hints import fidelity, obstacles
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

_TO_BE_COMPILED = {
    "c": " A static or inline function is only compiled if something calls it.",
    "c++": " A static, inline or template function is only compiled if something calls it.",
    "rust": " A generic or inline function is only compiled if something calls it.",
}
_HAS_STRAYS = (
    "A pass edited something outside its own function, and that edit may be shown on a later step. "
    "Finding its step takes a second run, which failed or ran past a limit."
)


def _unread_knobs(plan: Plan) -> Iterator[Hint]:
    named = plan.named_pipelines()
    present = {
        "O0" if leaf in named and "O0" in leaf.parameters else leaf.base
        for leaf in syntax.leaves(plan.elements)
    }
    for name in chosen(plan.settings.tuning):
        if not present & set(readers := KNOBS[name].readers):
            passes = [reader for reader in readers if plan.registry.is_single_pass(reader)]
            where = " or ".join([f"{readers[0]}<O2>", *passes[:1]])

            def unset(
                program: Program, own: Settings, name: str = name
            ) -> tuple[Program, Settings]:
                return program, own.replace(tuning=dataclasses.replace(own.tuning, **{name: None}))

            yield Hint(
                f"This pipeline never reads {name}. Run {where}, which does.", "Unset it", unset
            )


def _unused_passes(run: Execution) -> Iterator[Hint]:
    for word, own in run.plan.in_python.items():
        if run.data.is_complete and own.class_name not in run.data.strings:
            point = "peephole" if own.scope == "function" else "optimizer-last"
            yield Hint(
                f"The Python pass {word} did not run. Name it in the pipeline or, to run it inside "
                f"default<O2>, add the flag -passes-ep-{point}={word}."
            )


def quick_hints(recorded: RecordedRun) -> list[Hint]:
    """The hints that take no further run. A saved trace or a log has only those in its data."""
    if not isinstance(recorded.runner, NativeRunner):
        return [Hint(note) for note in recorded.data.notes]
    run = execution_of(recorded)
    hints = [*[Hint(_HAS_STRAYS)] * run.has_strays, *fidelity.notes(run)]
    if run.plan.on_mir:
        return hints
    if not _has_functions(run):
        advice = _TO_BE_COMPILED.get(run.program.language, "")
        return [*hints, Hint(f"The program defines no function for passes to work on.{advice}")]
    return [*hints, *fidelity.departures(run), *_unread_knobs(run.plan), *_unused_passes(run)]


def _has_functions(run: Execution) -> bool:
    return any(each.is_defined for each in History(run.data).globals(1))


def _find_hints(recorded: RecordedRun) -> list[Hint]:
    hints = quick_hints(recorded)
    if not isinstance(recorded.runner, NativeRunner):
        return hints
    run = execution_of(recorded)
    if not _has_functions(run):
        return hints
    with progress("Looking for hints"):
        hints += [] if run.plan.on_mir else obstacles.found_in(run)
        # If the run fails without a flag, then that flag has an effect.
        with contextlib.suppress(InputError, PipelineError, RunError):
            hints += fidelity.failing_command(run)
            hints += fidelity.idle_flags(run)
    return hints


def all_hints(run: RecordedRun) -> list[Hint]:
    """All of a run's hints. The first call may take trial runs, and its result is kept."""
    return run.cached(_find_hints)


def hint_texts(run: RecordedRun, *, is_quick: bool = False) -> list[str]:
    """The text of each hint: of all, or of those that take no further run."""
    return [hint.text for hint in (quick_hints(run) if is_quick else all_hints(run))]
