"""Gathers what a trace would ask its replayer for, so that its file needs nothing else."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from passexplorer.analysis.source_files import SourceFiles, program_files
from passexplorer.errors import Error
from passexplorer.files import writing
from passexplorer.markup import some
from passexplorer.progress import progress
from passexplorer.store import archive
from passexplorer.store.data import TraceData
from passexplorer.store.recording import Recording


def _complete(run: Recording) -> TraceData:
    data = run.data
    if not run.can_replay:
        return data
    # Hints take trial runs, and each of those may fail as slowly as this one did.
    wanted: dict[str, tuple[str, Callable[[], Any]]] = {
        "notes": ("hints", lambda: tuple(run.hints() if data.is_complete else run.quick_hints())),
        "remarks": ("remarks", lambda: tuple(run.remarks())),
        "shell_script": ("shell script", run.shell_script),
        "python_script": ("Python script", run.python_script),
    }
    for field, (noun, get) in wanted.items():
        try:
            data = dataclasses.replace(data, **{field: get()})
        except Error as problem:
            note = f"The {noun} could not be saved with this trace. {problem}"
            data = dataclasses.replace(data, notes=(*data.notes, note))
    return data


def save(run: Recording, path: str | Path) -> None:
    """See `Trace.save`."""
    output = writing(path, archive.SAVED_TRACE, unless=program_files(run))
    with output as file, progress("Saving the trace"):
        inputs = run.replayer.inputs() if run.can_replay else None
        data, headers = _complete(run), run.derived(SourceFiles).own_headers()
        if changed := [path for path, header in headers.items() if header.note]:
            note = f"This trace was saved without {some(changed)}, which changed after the compile."
            data = dataclasses.replace(data, notes=(*data.notes, note))
        kept = [(path, header.contents) for path, header in headers.items() if not header.note]
        archive.write(file, data, kept, inputs)
