"""Runs a program that was built, or a test of it, so that it can harm none of the user's files."""

import os
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine import pool
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.overlay import View
from passexplorer.engine.program_jobs import ProgramResult
from passexplorer.errors import InputError
from passexplorer.support import files

# The job times the program itself. Its own limit only has to leave room for that.
_SECONDS_FOR_THE_JOB = 30
_LONGEST_LINE_QUOTED = 120


@dataclass(frozen=True, kw_only=True)
class ProgramRun:
    """How one run of a program ended, what it printed, and how long it took."""

    # Its exit status, or None if it did not exit by itself.
    status: int | None
    # The signal that ended it, such as "SIGSEGV"; or "".
    signal: str = ""
    timed_out: bool = False
    out_of_memory: bool = False
    # Its standard output and error. Past 2 MB, a line that says so stands for the middle.
    output: bytes = b""
    errors: bytes = b""
    # A digest of all its standard output, by which to compare two runs.
    output_digest: str = ""
    # The wall time from its start to its end, and its CPU time with that of its children.
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    # How often it gave up the CPU by itself, as to wait for a file or a thread.
    waits: int = 0
    # The files that it believes it wrote, and a digest of each. The real ones are as they were.
    written_files: tuple[str, ...] = ()
    written_digests: tuple[str, ...] = ()

    @property
    def ending(self) -> str:
        """How it ended, as in "exited with status 1" or "crashed with SIGSEGV"."""
        if self.timed_out:
            return f"was still running after {self.seconds:.2g} s"
        if self.out_of_memory:
            return "ran past the memory limit"
        if self.signal:
            return f"crashed with {self.signal}"
        return f"exited with status {self.status}"


def quoted_line(line: str) -> str:
    """Return a line of a program's output as a message quotes it. A long one is cut short."""
    if len(line) > _LONGEST_LINE_QUOTED:
        line = f"{line[:_LONGEST_LINE_QUOTED]}…"
    return repr(line)


def _signal_name(number: int) -> str:
    """Return a signal's name. A real-time one has only a number."""
    names = {known.value: known.name for known in signal.Signals}
    return names.get(number, f"signal {number}")


def run_program(
    words: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str] | None = None,
    *,
    seconds: float | None = None,
    environment: Mapping[str, str] | None = None,
    text: bytes = b"",
    writable: Sequence[str | os.PathLike[str]] = (),
    limits: Limits = DEFAULT_LIMITS,
) -> ProgramRun:
    """Run a program in a folder, by default the kernel's, and end all that it has started.

    It reads the user's files. What it writes goes to a private overlay, which it sees and which is
    dropped, so each run starts from the same files. Only in the `writable` folders, at most six,
    does it really write. `text` is its standard input. It is stopped after `seconds`, by default
    those of `limits`. Raises `InputError` if it cannot be started.
    """
    seconds = limits.seconds if seconds is None else seconds
    writable_folders = tuple(os.fspath(path) for path in writable)
    process = Process(
        words=tuple(os.fspath(word) for word in words),
        folder=str(files.absolute(Path(folder or "."))),
        environment=tuple((environment or {}).items()),
        text=text,
        view=View(writable=writable_folders),
    )
    outcome = pool.call(
        "passexplorer.engine.program_jobs",
        "run_program",
        process,
        seconds,
        int(min(limits.memory_mb * 2**20, 2**62)),
        doing="Running the program",
        limits=Limits(seconds=seconds + _SECONDS_FOR_THE_JOB, memory_mb=limits.memory_mb),
        writable=writable_folders,
    )
    try:
        result: ProgramResult = outcome.value("Running the program")
    except (OSError, ValueError) as problem:
        raise InputError(f"{process.words[0]} cannot be run: {problem}") from None
    was_signalled = result.code is not None and result.code < 0
    return ProgramRun(
        status=None if was_signalled else result.code,
        signal=_signal_name(-result.code) if result.code and was_signalled else "",
        timed_out=result.timed_out,
        out_of_memory=result.out_of_memory,
        output=result.output.kept,
        errors=result.errors.kept,
        output_digest=result.output.digest,
        seconds=result.seconds,
        cpu_seconds=result.cpu_seconds,
        waits=result.waits,
        written_files=tuple(result.written_files),
        written_digests=tuple(result.written_files.values()),
    )
