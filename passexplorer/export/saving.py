"""Gathers what only a trace's own compiler can give, so that its file needs nothing else."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.source_files import SourceFiles, program_files
from passexplorer.errors import Error
from passexplorer.export import scripts
from passexplorer.export.included_headers import included_headers
from passexplorer.export.saved_variables import with_run_for_variables
from passexplorer.hints.hints import hint_texts
from passexplorer.probes.imports import imports_of
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.llvm_setup import compiler_flags_in_effect
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.replays import Replays
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store import archive
from passexplorer.store.data import TraceData
from passexplorer.store.saved_inputs import COMPILER_FLAGS, SavedInputs
from passexplorer.support.files import writing
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import progress


def _with_note(data: TraceData, note: str) -> TraceData:
    """Returns the data with one more note for whoever opens the trace."""
    return dataclasses.replace(data, notes=(*data.notes, note))


def _fields_to_fill(run: RecordedRun) -> Iterator[tuple[str, str, Callable[[], Any]]]:
    """Each field of the data that the runner can fill: its name, its noun, and what computes it."""
    data, can_run = run.data, run.runner.can(Need.NEW_RUN)
    if can_run:
        # Hints take trial runs, and each of those may fail as slowly as this one did.
        yield "notes", "hints", lambda: tuple(hint_texts(run, is_quick=not data.is_complete))
    if run.runner.can(Need.REMARKS):
        yield "remarks", "remarks", lambda: tuple(remarks_of(run))
    if run.runner.follows_link and not imports_of.why_not(run, None):
        yield "imports", "imports", lambda: tuple(imports_of(run))
    if can_run and not data.shell_script:
        yield "shell_script", "shell script", lambda: scripts.shell_script(run)
    if can_run and not data.python_script:
        yield "python_script", "Python script", lambda: scripts.python_script(run)


def _completed_data(run: RecordedRun) -> TraceData:
    """The run's data with its hints, remarks and scripts, or with a note on each that failed."""
    data = run.data
    for field, noun, compute in _fields_to_fill(run):
        try:
            data = dataclasses.replace(data, **{field: compute()})
        except Error as problem:
            data = _with_note(data, f"The {noun} could not be saved with this trace. {problem}")
    return data


def _with_compiler_flags(run: RecordedRun, inputs: SavedInputs) -> SavedInputs:
    """The inputs, with just those options of the compiler's command that the passes saw."""
    if not isinstance(run.runner, NativeRunner):
        return inputs
    in_effect = list(compiler_flags_in_effect(run))
    settings = inputs.settings | {COMPILER_FLAGS: in_effect}
    if not run.runner.host:
        settings["flags"] = [*in_effect, *run.runner.plan.settings.flags]
    return inputs._replace(settings=settings)


def _with_back_end_input(run: RecordedRun, inputs: SavedInputs) -> SavedInputs:
    """The inputs, with the module from which our own LLVM can repeat a compiler's back end.

    The optimised text will not do. Generated code also depends on the order of use-lists, and on
    the compiler's target machine.
    """
    first = first_back_end_step(run.data)
    has_back_end = first < len(run.data.steps)
    if not (inputs.compiler and has_back_end and run.runner.can(Need.SAME_RUN)):
        return inputs
    return inputs._replace(back_end_input=Replays(run).saved_module(first))


def save(run: RecordedRun, path: str | Path) -> None:
    """Write a run as one file, with its source, headers, settings, remarks and hints."""
    output = writing(path, archive.SAVED_TRACE, unless=program_files(run))
    with output as file, progress("Saving the trace"):
        inputs, data = run.runner.inputs_to_save(), _completed_data(run)
        try:
            if inputs:
                inputs = _with_compiler_flags(run, inputs)
                inputs = _with_back_end_input(run, inputs)
        except Error as problem:
            note = "The back end's input, which registers need, could not be saved with this trace."
            data = _with_note(data, f"{note} {problem}")
        headers = run.cached(SourceFiles).own_headers()
        if changed := [name for name, header in headers.items() if header.note]:
            note = (
                f"This trace was saved without {list_briefly(changed)}, which changed after the "
                "compile."
            )
            data = _with_note(data, note)
        kept = [(name, header.contents) for name, header in headers.items() if not header.note]
        for name, contents in included_headers(run).items():
            if name not in headers:
                kept.append((name, contents))
        archive.write(file, with_run_for_variables(run, data), kept, inputs)
