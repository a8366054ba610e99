"""Tells when it is the machine that is short of something, so that no pass gets the blame."""

import contextlib
import errno
import resource
import signal
import tempfile
from collections.abc import Iterator

from passexplorer.errors import RunError
from passexplorer.store.schema import OUT_OF_MEMORY

_ELSEWHERE = "name another in TMPDIR before the kernel starts"


def _ulimit(kind: int) -> float:
    """The soft limit on a resource, which is infinite if there is none."""
    soft = resource.getrlimit(kind)[0]
    return float("inf") if soft == resource.RLIM_INFINITY else soft


def _shortage_message(error_number: int | None) -> str:
    """The message for an errno that means the machine is short of something, or else ""."""
    folder = tempfile.tempdir or "of this machine"
    if error_number in (errno.ENOSPC, errno.EDQUOT):
        return f"The temporary folder {folder} is full. Make room there, or {_ELSEWHERE}."
    if error_number in (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EROFS):
        return f"The temporary folder {folder} is gone or read-only. Mend it, or {_ELSEWHERE}."
    if error_number == errno.EFBIG:
        limit = _ulimit(resource.RLIMIT_FSIZE) / 1024
        return f"A temporary file grew past the {limit:,.0f} KB that ulimit -f allows. Raise that."
    if error_number in (errno.EMFILE, errno.ENFILE):
        limit = _ulimit(resource.RLIMIT_NOFILE)
        return f"Too many files are open: ulimit -n allows {limit:,.0f}. Close some, or raise that."
    if error_number in (errno.EAGAIN, errno.ENOMEM):
        return "No process can be started: the machine is short of memory, or ulimit -u is reached."
    return ""


def shortage(error_number: int | None) -> RunError | None:
    """The error to raise if an errno means the machine is short of something, or else None."""
    return RunError(message) if (message := _shortage_message(error_number)) else None


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn an `OSError` that means the machine is short of something into a `RunError`.

    Use it only around work that makes nothing but temporary files, sockets and processes.
    """
    try:
        yield
    except OSError as problem:
        if error := shortage(problem.errno):
            raise error from None
        raise


def check_ending(code: int | None, largest_file: int, memory_bytes: int) -> None:
    """Raise if a job was stopped by one of the shell's limits, and not by its own."""
    limit = _ulimit(resource.RLIMIT_FSIZE)
    if limit < memory_bytes and (code == -signal.SIGXFSZ or (code and largest_file >= limit)):
        raise RunError(_shortage_message(errno.EFBIG))
    for kind, option in ((resource.RLIMIT_DATA, "-d"), (resource.RLIMIT_AS, "-v")):
        if code == OUT_OF_MEMORY and (limit := _ulimit(kind)) < memory_bytes:
            raise RunError(
                f"This took more than the {limit / 2**20:,.0f} MB that ulimit {option} allows."
            )
