"""Tells a file that holds a trace from one that holds a program."""

import os
from collections.abc import Callable
from pathlib import Path

from passexplorer.programs.loading import language_of
from passexplorer.runners.log.reading import is_log
from passexplorer.running.read_log import read_log
from passexplorer.running.read_trace import read_trace
from passexplorer.store.archive import EXTENSION, is_archive
from passexplorer.support import files
from passexplorer.trace.trace import Trace

_LOG_SUFFIXES = (".log", ".txt", ".err", ".out")


def reader_of(what: object) -> Callable[[Path], Trace] | None:
    """The function that reads this path, `read_trace` or `read_log`, or None for a program."""
    if not isinstance(what, str | os.PathLike):
        return None
    # These two accept any text, where Path's own methods would raise.
    file = files.with_home(what)
    if not os.path.isfile(file):  # noqa: PTH113
        return read_trace if file.suffix == EXTENSION else None
    if is_archive(file):
        return read_trace
    is_source = language_of(file) not in (None, "llvm", "mir")
    return read_log if file.suffix in _LOG_SUFFIXES or (not is_source and is_log(file)) else None
