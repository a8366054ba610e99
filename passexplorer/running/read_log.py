"""`read_log`: a trace of what LLVM printed between passes."""

import os

from passexplorer.errors import InputError
from passexplorer.runners.log.reading import read_log_file
from passexplorer.support import files
from passexplorer.trace.trace import Trace


def read_log(path: str | os.PathLike[str], *, every_pass: bool | None = None) -> Trace:
    """Read what `-print-after-all`, `-print-before-all` or `-print-changed` printed, as a Trace.

    The log may be from LLVM 14 or any later one, and have up to 16 GB. `trace.hints` says what it
    could not give. If the compiler crashed, the trace has the steps up to there.

    In a log of some passes only, as from `-print-after=gvn`, a step has the changes of all the
    passes since the last dump, and is named "(passes up to gvn)". The dumps usually show which
    kind of log it is. For a very short one, `every_pass` says whether it has every pass that ran.
    """
    if not isinstance(every_pass, bool | None):
        raise InputError(f"every_pass is True, False or None, not {every_pass!r}.")
    if not isinstance(path, str | os.PathLike) or ("\n" in str(path) and not os.path.lexists(path)):
        raise InputError("read_log takes the path of a log. Write its text to a file first.")
    return Trace(read_log_file(files.for_reading(path), every_pass=every_pass))
