"""Runs a tool of a real build, or the program that was built, in a job, and measures it."""

import contextlib
import hashlib
import os
import resource
import select
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compiler_jobs, overlay
from passexplorer.engine.compiler_jobs import Process

# Of a longer stream, the beginning and the end are kept, each of half this size.
MOST_BYTES_KEPT = 2 * 2**20
_SECONDS_BETWEEN_MEMORY_CHECKS = 0.05
# For a compiler the overlay makes any missing folder. A program must see such a write fail.
_AS_THE_REAL_FILES_WOULD = {"PASSEXPLORER_STRICT": "1"}


class ToolResult(NamedTuple):
    """How a compiler, an archiver or a linker ended."""

    code: int
    # Its standard output, followed by its standard error.
    printed: bytes
    cpu_seconds: float
    # Each file that it read, with its size and the time of its last change of any kind.
    read_files: dict[str, tuple[int, int]]


class Stream(NamedTuple):
    """What a program wrote to its standard output, or to its standard error."""

    # All of it, or its beginning and its end with a line between that says how much is missing.
    kept: bytes
    # The size and the digest are of the whole stream, even if only a part is kept.
    size: int
    digest: str


class ProgramResult(NamedTuple):
    """How a program ended."""

    # Its exit status, or minus its signal; None if it was stopped for one of the next two reasons.
    code: int | None
    timed_out: bool
    out_of_memory: bool
    output: Stream
    errors: Stream
    seconds: float
    cpu_seconds: float
    # How many times it gave up its core in order to wait.
    waits: int
    # A digest of each file that it wrote, by the path that it meant.
    written_files: dict[str, str]


def file_state(path: str) -> tuple[int, int] | None:
    """Return a file's size and the time of its last change; None if it is no regular file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return (status.st_size, status.st_ctime_ns) if stat.S_ISREG(status.st_mode) else None


def run_tool(process: Process) -> ToolResult:
    """Run a tool to its end, and find which files it read."""
    lookups = Path(os.environ["TMPDIR"], "lookups")
    lookups.touch()
    done = compiler_jobs.run(process._replace(view=process.view._replace(lookups=str(lookups))))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    states = {path: file_state(path) for path in overlay.read_lookups(lookups).paths}
    read_files = {path: state for path, state in states.items() if state}
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return ToolResult(done.returncode, done.stdout + done.stderr, cpu_seconds, read_files)


class _StreamReader:
    """Reads a pipe, and keeps no more than `MOST_BYTES_KEPT` of it."""

    def __init__(self) -> None:
        self.pipe, self.program_end = os.pipe()
        os.set_blocking(self.pipe, False)
        self._beginning = bytearray()
        self._end = bytearray()
        self._size = 0
        self._hash = hashlib.sha256()

    def read(self) -> bool:
        """Read what has come, and return whether anything had."""
        try:
            data = os.read(self.pipe, 2**20)
        except BlockingIOError:
            return False
        self._size += len(data)
        self._hash.update(data)
        room = MOST_BYTES_KEPT // 2 - len(self._beginning)
        self._beginning += data[:room]
        self._end += data[room:]
        del self._end[: -MOST_BYTES_KEPT // 2]
        return bool(data)

    def stream(self) -> Stream:
        """Return all that was read."""
        missing = self._size - len(self._beginning) - len(self._end)
        gap = f"\n[{missing:,} bytes are not shown]\n".encode() if missing else b""
        return Stream(bytes(self._beginning + gap + self._end), self._size, self._hash.hexdigest())


def _resident_bytes(process_id: int) -> int:
    """Return the memory that a process and its descendants occupy, where the system tells that."""
    try:
        pages = int(Path(f"/proc/{process_id}/statm").read_text().split()[1])
        children = Path(f"/proc/{process_id}/task/{process_id}/children").read_text().split()
    except (OSError, IndexError):
        return 0
    return pages * resource.getpagesize() + sum(_resident_bytes(int(child)) for child in children)


def _pipe_that_tells_of_children() -> int:
    """Return a pipe that becomes readable when a child of this process ends."""
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(write_end)
    return read_end


def run_program(process: Process, seconds: float, memory_bytes: int) -> ProgramResult:
    """Run a program until it ends, has had `seconds`, or occupies more than `memory_bytes`."""
    # A sanitizer reserves terabytes, so the limit is on the memory that is really in use.
    if sys.platform == "linux":
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (ceiling, ceiling))
    options = compiler_jobs.subprocess_options(process, _AS_THE_REAL_FILES_WOULD)
    output, errors = _StreamReader(), _StreamReader()
    readers = {output.pipe: output, errors.pipe: errors}
    child_ended = _pipe_that_tells_of_children()
    waiting = select.poll()
    for descriptor in (*readers, child_ended):
        waiting.register(descriptor, select.POLLIN)
    with Path(os.environ["TMPDIR"], "work", "text").open("rb") as text:
        started = time.perf_counter()
        # In a session of its own, a signal to its whole group does not reach the worker.
        program = subprocess.Popen(
            **options,
            stdin=text,
            stdout=output.program_end,
            stderr=errors.program_end,
            start_new_session=True,
        )
    next_memory_check = started + _SECONDS_BETWEEN_MEMORY_CHECKS
    timed_out = out_of_memory = False
    while True:
        for descriptor, _ in waiting.poll(_SECONDS_BETWEEN_MEMORY_CHECKS * 1000):
            if descriptor == child_ended:
                os.read(child_ended, 64)
            else:
                readers[descriptor].read()
        now = time.perf_counter()
        ended, status, usage = os.wait4(program.pid, os.WNOHANG)
        if ended:
            break
        timed_out = now - started > seconds
        if now > next_memory_check:
            next_memory_check = now + _SECONDS_BETWEEN_MEMORY_CHECKS
            out_of_memory = _resident_bytes(program.pid) > memory_bytes
        if timed_out or out_of_memory:
            os.kill(program.pid, signal.SIGKILL)
            _, status, usage = os.wait4(program.pid, 0)
            break
    program.returncode = os.waitstatus_to_exitcode(status)
    # The worker ends any descendant that has left the group.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(program.pid, signal.SIGKILL)
    # One read empties a pipe, and such a descendant might never stop filling it.
    output.read()
    errors.read()
    return ProgramResult(
        code=None if timed_out or out_of_memory else program.returncode,
        timed_out=timed_out,
        out_of_memory=out_of_memory,
        output=output.stream(),
        errors=errors.stream(),
        seconds=now - started,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        waits=usage.ru_nvcsw,
        written_files=overlay.written_digests(process.view, Path(os.environ["TMPDIR"])),
    )
