"""Gathers what a trace would ask LLVM for, so that its file needs nothing else."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from passexplorer.analysis.source_files import SourceFiles, program_files
from passexplorer.errors import Error
from passexplorer.export import scripts
from passexplorer.hints.hints import hint_texts
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store import archive
from passexplorer.store.data import TraceData
from passexplorer.support.files import writing
from passexplorer.support.markup import some
from passexplorer.tasks.progress import progress


def _complete(run: RecordedRun) -> TraceData:
    data = run.data
    if not run.runner.can(Need.NEW_RUN):
        return data
    # Hints take trial runs, and each of those may fail as slowly as this one did.
    wanted: dict[str, tuple[str, Callable[[], Any]]] = {
        "notes": ("hints", lambda: tuple(hint_texts(run, is_quick=not data.is_complete))),
        "remarks": ("remarks", lambda: tuple(remarks_of(run))),
        "shell_script": ("shell script", lambda: scripts.shell_script(run)),
        "python_script": ("Python script", lambda: scripts.python_script(run)),
    }
    for field, (noun, get) in wanted.items():
        try:
            data = dataclasses.replace(data, **{field: get()})
        except Error as problem:
            note = f"The {noun} could not be saved with this trace. {problem}"
            data = dataclasses.replace(data, notes=(*data.notes, note))
    return data


def save(run: RecordedRun, path: str | Path) -> None:
    """See `Trace.save`."""
    output = writing(path, archive.SAVED_TRACE, unless=program_files(run))
    with output as file, progress("Saving the trace"):
        inputs = run.runner.inputs_to_save()
        data, headers = _complete(run), run.cached(SourceFiles).own_headers()
        if changed := [path for path, header in headers.items() if header.note]:
            note = f"This trace was saved without {some(changed)}, which changed after the compile."
            data = dataclasses.replace(data, notes=(*data.notes, note))
        kept = [(path, header.contents) for path, header in headers.items() if not header.note]
        archive.write(file, data, kept, inputs)
