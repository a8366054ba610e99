"""All that a run has to tell beside its steps."""

import contextlib
import dataclasses
from collections.abc import Iterator

from passexplorer.engine.pool import Watcher
from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.inputs.program import Program
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.tuning import KNOBS, chosen
from passexplorer.progress import progress
from passexplorer.running import fidelity, obstacles
from passexplorer.running.execution import Execution
from passexplorer.running.hint import Hint
from passexplorer.store.history import History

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


def quick_hints(run: Execution) -> list[Hint]:
    """Those that take no further run."""
    hints = [*[Hint(_HAS_STRAYS)] * run.has_strays, *fidelity.notes(run)]
    if run.plan.on_mir:
        return hints
    if not _has_functions(run):
        advice = _TO_BE_COMPILED.get(run.program.language, "")
        return [*hints, Hint(f"The program defines no function for passes to work on.{advice}")]
    return [*hints, *fidelity.departures(run), *_unread_knobs(run.plan), *_unused_passes(run)]


def _has_functions(run: Execution) -> bool:
    return any(each.is_defined for each in History(run.data).globals(1))


def find_hints(
    run: Execution, remarks: obstacles.Remarks, watcher: Watcher | None = None
) -> list[Hint]:
    """All of them, given a function that collects the run's remarks."""
    hints = quick_hints(run)
    if not _has_functions(run):
        return hints
    with progress("Looking for hints"):
        hints += [] if run.plan.on_mir else obstacles.found_in(run, remarks, watcher)
        # If the run fails without a flag, then that flag has an effect.
        with contextlib.suppress(InputError, PipelineError, RunError):
            hints += fidelity.failing_command(run)
            hints += fidelity.idle_flags(run, watcher)
    return hints
