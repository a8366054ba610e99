"""`read_trace`: opens a trace that `trace.save` wrote."""

import os

from passexplorer.errors import Error, InputError
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.saved import runner_of_saved_trace
from passexplorer.store import archive
from passexplorer.support import files
from passexplorer.trace.trace import Trace


def read_trace(path: str | os.PathLike[str]) -> Trace:
    """Open a trace that `trace.save` wrote. It runs nothing that the file holds or names.

    Raises `InputError` if the file is cut off, damaged, or from a newer release.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_trace takes a file's path, not {type(path)}.")
    data, inputs = archive.read(files.for_reading(path))
    try:
        return Trace(RecordedRun(data, runner_of_saved_trace(data, inputs)))
    except (Error, TypeError, LookupError, AttributeError, ValueError) as problem:
        name = files.printable(path)
        raise InputError(f"{name} is damaged: its settings are wrong ({problem}).") from None
