"""What the kernel can ask of the user's compilers. Each call runs one in a worker."""

import subprocess
from typing import NamedTuple

from passexplorer.engine import pool
from passexplorer.engine.compiler_jobs import Logged, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD
from passexplorer.errors import InputError
from passexplorer.store.schema import Document

JOBS = "passexplorer.engine.compiler_jobs"


class Captured(NamedTuple):
    """A module as a front end made it."""

    ir: bytes  # as text; empty if the compiler did not get so far
    saved: bytes = b""  # see native/driver/SavedModule.h
    printed: str = ""


def run(
    process: Process, limits: Limits, doing: str = "Compiling"
) -> "subprocess.CompletedProcess[bytes]":
    """Run a program to its end, whatever its exit code."""
    outcome = pool.call(JOBS, "run", process, limits=limits, doing=doing)
    try:
        done: subprocess.CompletedProcess[bytes] = outcome.value(process.words[0])
    except (OSError, ValueError) as problem:
        raise InputError(f"{process.words[0]} cannot be run: {problem}") from None
    return done


def log(process: Process, path: str, limits: Limits, banner: bytes = b"") -> Logged | str:
    """See `compiler_jobs.log`. If a limit stopped it, gives the end of a sentence that says so."""
    outcome = pool.call(JOBS, "log", process, path, banner, limits=limits, doing="Compiling")
    if outcome.limit_passed:
        return outcome.cause()
    try:
        done: Logged = outcome.value(process.words[0])
    except (OSError, ValueError) as problem:
        raise InputError(f"{process.words[0]} cannot be run: {problem}") from None
    return done


def capture(process: Process, limits: Limits) -> Captured:
    """Run a compiler that loads our plugin, as far as its first pass."""
    outcome = pool.call(
        JOBS, "host", process, "capture", Request(), LOG_FD, limits=limits, doing="Compiling"
    )
    if outcome.limit_passed:
        outcome.value(process.words[0])
    ir, saved = (b"".join(outcome.log.documents(k)) for k in (Document.MODULE, Document.FILE))
    return Captured(ir if outcome.is_done else b"", saved, outcome.output.decode(errors="replace"))
