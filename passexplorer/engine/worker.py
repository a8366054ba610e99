"""The worker process: it forks a child for each job, and reports how the child ended.

The worker imports a job's module once and never calls it. So each job starts in a few
milliseconds from a clean copy, and takes its options, leaks and crashes with it.

A job arrives on the socket as one byte and four open files: the pickled Job followed by its
pickled arguments, and empty files for the result, the log and the output. A job that asks the
kernel questions has a fifth, a socket. The answer is the child's exit code, and
the errno of any shortage of the machine's, such as a full temporary folder. When the worker's own
socket closes, because the kernel gave up or died, the worker ends itself and all that it started.
"""

import contextlib
import importlib
import os
import pickle
import resource
import select
import signal
import socket
import struct
import sys
import tempfile
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from passexplorer.engine import confinement, file_access, orphans
from passexplorer.store.schema import OUT_OF_MEMORY

EXIT_CODE = struct.Struct("ii")
# The child's log is always on this descriptor, which is clear of those that it inherits.
LOG_FD = 99
# On this one it may write a line to the kernel, and read a line in answer.
QUESTIONS_FD = 98
# The exit code if a job's module cannot be imported. The output has the reason.
CANNOT_LOAD = 97


class Job(NamedTuple):
    """A function to call in a child, and the surroundings to call it in."""

    module: str
    function: str
    # Other modules that the child would import. The worker does so, once for all its children.
    needs: tuple[str, ...]
    memory_bytes: int
    folder: str
    temporary_folder: str
    environment: dict[str, str]
    # The folders that it may write in, besides its own temporary one. None lets it write anywhere.
    writable: tuple[str, ...] | None
    # What it may read besides installed software. None lets it read anything. See file_access.py.
    readable: tuple[str, ...] | None


def _unpickle(descriptor: int) -> Any:
    """Read the next pickled object from an open file."""
    # Unbuffered, so that the next pickle is still there to read.
    with open(descriptor, "rb", buffering=0, closefd=False) as file:
        return pickle.load(file)


def _confine(job: Job, scratch: str) -> None:
    """Give this process the job's environment, folder, limits and access to files."""
    os.environ.clear()
    os.environ.update(job.environment, TMPDIR=scratch)
    os.chdir(job.folder or scratch)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for kind, what in ((resource.RLIMIT_DATA, "memory"), (resource.RLIMIT_FSIZE, "file size")):
        soft, ceiling = resource.getrlimit(kind)
        try:
            if soft == resource.RLIM_INFINITY or job.memory_bytes < soft:
                resource.setrlimit(kind, (job.memory_bytes, ceiling))
        except (ValueError, OSError) as problem:
            # macOS refuses to limit data. `passexplorer doctor` says so.
            if (sys.platform, kind) != ("darwin", resource.RLIMIT_DATA):
                raise OSError(f"This system refuses to limit {what}: {problem}") from None
    if job.writable is not None:
        confinement.forbid_writes_outside([scratch, *job.writable])
    if job.readable is not None:
        file_access.enforce(job.module, job.readable, scratch)


def _child(job: Job, function: Callable[..., object], files: list[int], scratch: str) -> NoReturn:
    """Run a job in the forked child, write its result or exception, and exit."""
    job_file, result, log, output, *questions = files
    code = 1
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.dup2(log, LOG_FD)
        for descriptor in questions:
            os.dup2(descriptor, QUESTIONS_FD)
        # The arguments may be large, so the worker itself never holds them.
        arguments = _unpickle(job_file)
        _confine(job, scratch)
        try:
            answer = function(*arguments)
        except MemoryError:
            raise
        except Exception as problem:
            answer = problem
        with open(result, "wb") as file:  # noqa: PTH123
            pickle.dump(answer, file)
        code = 0
    except MemoryError:
        code = OUT_OF_MEMORY
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def _wait_for(child_pipe: int, kernel: socket.socket) -> bool:
    """Wait for the child to end, and return False if the kernel gives up first.

    This uses poll(), since select() fails past 1,024 files.
    """
    waiting = select.poll()
    for source in (child_pipe, kernel):
        waiting.register(source, select.POLLIN)
    return child_pipe in dict(waiting.poll())


def _serve_one(kernel: socket.socket, files: list[int]) -> int:
    """Run one job, and return its exit code. Raises `OSError` if the machine lacks resources."""
    job: Job = _unpickle(files[0])
    try:
        for name in job.needs:
            importlib.import_module(name)
        function = getattr(importlib.import_module(job.module), job.function)
    except ImportError as problem:
        os.write(files[3], str(problem).encode(errors="replace"))
        return CANNOT_LOAD
    with tempfile.TemporaryDirectory("", "passexplorer-", job.temporary_folder, True) as scratch:
        # The pipe reads as closed once the child is gone.
        read_end, write_end = os.pipe()
        child = os.fork()
        if child == 0:
            kernel.close()
            _child(job, function, files, scratch)
        os.close(write_end)
        if not _wait_for(read_end, kernel):
            os.kill(child, signal.SIGKILL)
        os.close(read_end)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        orphans.end_children()
        # Not every program says that a write has failed, so check for a full disk now, while the
        # job's files are still there.
        with tempfile.TemporaryFile(buffering=0, dir=job.temporary_folder) as probe:
            probe.write(b"?")
        return code


def serve(descriptor: int) -> None:
    """Run jobs until the kernel closes the socket."""
    kernel = socket.socket(fileno=descriptor)
    orphans.adopt_orphans()
    with contextlib.suppress(ConnectionError):
        while files := socket.recv_fds(kernel, 1, 5)[1]:
            try:
                answer = _serve_one(kernel, files), 0
            except OSError as problem:
                answer = 1, problem.errno or 0
            for file in files:
                os.close(file)
            kernel.sendall(EXIT_CODE.pack(*answer))
    # The worker leads its own process group, which holds any compiler that a child started.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
