"""The kernel's side of the workers: one for each thread that is waiting on a job."""

import atexit
import contextlib
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from passexplorer.engine import file_access, resources
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.log import Log, steps_finished
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.stack import split_output
from passexplorer.engine.worker import EXIT_CODE, Job
from passexplorer.tasks.progress import TICK_SECONDS, progress

# Passes make and free small objects by the million. These settings make a run a tenth quicker.
_MALLOC = {
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=1000:glibc.malloc.mxfast=0:"
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304"
}
# A Python pass that goes through a set of names must do the same in every worker.
_REPEATABLE = {"PYTHONHASHSEED": "0"}

# A callback that is told how many steps have finished. It may raise, which stops the job.
Watcher = Callable[[int], None]
# A callback that is given a job's one-line question, and returns the answer. It too may raise.
Answer = Callable[[bytes], bytes]


@dataclass(eq=False)
class _Worker:
    """A worker process, and the socket on which it is sent jobs."""

    process: "subprocess.Popen[bytes]"
    channel: socket.socket

    def stop(self) -> None:
        """End the worker, and every process that it started."""
        _workers.discard(self)
        self.channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(0.5)
        # If the worker was itself killed, its child is still running. macOS refuses a dead group.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


_idle: list[_Worker] = []
_workers: set[_Worker] = set()


def _start() -> _Worker:
    """Start a new worker process."""
    kernel_end, worker_end = socket.socketpair()
    with worker_end, contextlib.ExitStack() as unless_started:
        unless_started.callback(kernel_end.close)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "passexplorer.engine.worker", str(worker_end.fileno())],
            env={
                **_MALLOC,
                **os.environ,
                **_REPEATABLE,
                "PYTHONPATH": os.pathsep.join(_package_roots()),
            },
            pass_fds=[worker_end.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            # Out of reach of the interrupt that Jupyter sends to the kernel's process group.
            start_new_session=True,
        )
        unless_started.pop_all()
    worker = _Worker(process, kernel_end)
    _workers.add(worker)
    return worker


def _package_roots() -> list[str]:
    """The kernel's import path, less the notebook's folder, where a `select.py` may lie."""
    return [folder for folder in sys.path if folder not in ("", _current_folder())]


def _current_folder() -> str:
    """The working folder, or "" if it has been deleted."""
    try:
        return os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        return ""


@contextlib.contextmanager
def _borrowed_worker() -> Iterator[_Worker]:
    """A live worker, which is stopped along with its job if the block raises."""
    try:
        while (worker := _idle.pop()).process.poll() is not None:
            worker.stop()
    except IndexError:
        with resources.explained():
            worker = _start()
    try:
        yield worker
    except BaseException:
        worker.stop()
        raise
    _idle.append(worker)


@atexit.register
def _stop_all() -> None:
    """Stop every worker, as the kernel exits."""
    for worker in list(_workers):
        worker.stop()


def _disown_all() -> None:
    """Forget the workers in a forked copy of the kernel, which must not use or keep them."""
    for worker in _workers:
        worker.channel.close()
        worker.process.returncode = 0
    _workers.clear()
    _idle.clear()


os.register_at_fork(after_in_child=_disown_all)


class _JobTimedOutError(Exception):
    """A job has run past its time limit."""


class _WorkerGoneError(Exception):
    """The worker itself has ended, and not only the child that ran a job."""


@contextlib.contextmanager
def _detecting_dead_worker() -> Iterator[None]:
    """Turn a `ConnectionError` in this block into `_WorkerGoneError`.

    The same error from a watcher or an answer is the caller's, and is raised outside this block.
    """
    try:
        yield
    except ConnectionError:
        raise _WorkerGoneError from None


class _Questions:
    """A socket on which a job asks one line at a time."""

    def __init__(self, answer: Answer) -> None:
        self.kernel_end, self.job_end = socket.socketpair()
        self._answer, self._read = answer, b""

    def read_and_answer(self) -> None:
        """Read what has come, and answer it if it is a whole line."""
        self._read += self.kernel_end.recv(4096)
        if self._read.endswith(b"\n"):
            question, self._read = self._read[:-1], b""
            self.kernel_end.sendall(self._answer(question) + b"\n")

    def close(self) -> None:
        self.kernel_end.close()
        self.job_end.close()


def _wait(
    worker: _Worker, seconds: float, tick: Callable[[], None], questions: _Questions | None
) -> int:
    """Wait for a job to end, answering its questions meanwhile, and return its exit code."""
    sockets = select.poll()
    sockets.register(worker.channel, select.POLLIN)
    if questions:
        sockets.register(questions.kernel_end, select.POLLIN)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        ready = dict(sockets.poll(TICK_SECONDS * 1000))
        if worker.channel.fileno() in ready:
            with _detecting_dead_worker():
                reply = worker.channel.recv(EXIT_CODE.size)
            if not reply:
                raise _WorkerGoneError
            exit_code, error_number = EXIT_CODE.unpack(reply)
            if error := resources.shortage(error_number):
                raise error
            return int(exit_code)
        if ready and questions:
            questions.read_and_answer()
            deadline = time.monotonic() + seconds
        else:
            tick()
    raise _JobTimedOutError


def _demangle(names: list[str]) -> list[str]:
    """Demangle names in a worker. If that fails, they are returned as they are."""
    outcome = call("passexplorer.engine.native", "demangle", names, doing="Naming a crash's stack")
    if outcome.code != 0:
        return names
    return [name.decode(errors="replace") for name in outcome.value("Demangling")]


def call(
    module: str,
    function: str,
    *arguments: Any,
    needs: tuple[str, ...] = (),
    doing: str = "Working",
    unit: str = "",
    limits: Limits = DEFAULT_LIMITS,
    watcher: Watcher | None = None,
    answer: Answer | None = None,
    environment: Iterable[tuple[str, str]] = (),
    writable: tuple[str, ...] | None = None,
) -> Outcome:
    """Call a function in a fresh process, and return whatever became of it.

    If it is slow, a line of progress says what it is `doing`, and with a `unit` counts its steps.
    With an `answer`, the job may ask questions, and its time starts afresh after each.
    `environment` adds variables to the kernel's. For `needs` and `writable`, see `Job`.
    """
    memory_bytes = int(min(limits.memory_mb * 2**20, 2**62))
    with contextlib.ExitStack() as stack:
        with resources.explained():
            # With no descriptor left, gettempdir would blame the folders that it tries.
            os.close(os.open(os.devnull, os.O_RDONLY))
            folders = _current_folder(), tempfile.gettempdir()
            # These have no names, so nothing is left behind, however we end.
            files = [stack.enter_context(tempfile.TemporaryFile(buffering=0)) for _ in range(4)]
            job_file, result, log_file, output = files
            readable = file_access.readable_for(arguments)
            variables = {**os.environ, **dict(environment)}
            job = Job(
                module, function, needs, memory_bytes, *folders, variables, writable, readable
            )
            with open(job_file.fileno(), "wb", closefd=False) as buffered:
                pickle.dump(job, buffered)
                pickle.dump(arguments, buffered)
            job_file.seek(0)
            descriptors = [file.fileno() for file in files]
            questions = None
            if answer:
                questions = stack.enter_context(contextlib.closing(_Questions(answer)))
                descriptors.append(questions.job_end.fileno())

        report = stack.enter_context(progress(doing, unit))

        def tick() -> None:
            """Tell the progress line, and any watcher, how many steps have finished."""
            finished = steps_finished(log_file.fileno())
            report(finished)
            if watcher:
                watcher(finished)

        code: int | None
        try:
            with _borrowed_worker() as worker:
                with _detecting_dead_worker():
                    socket.send_fds(worker.channel, [b"!"], descriptors)
                code = _wait(worker, limits.seconds, tick, questions)
        except _JobTimedOutError:
            code = None
        except _WorkerGoneError:
            code = worker.process.returncode
        largest_file = max(os.fstat(file.fileno()).st_size for file in files)
        resources.check_ending(code, largest_file, memory_bytes)
        result.seek(0)
        output.seek(0)
        printed, crash = output.read(), None
        if code:
            printed, crash = split_output(printed, _demangle)
        return Outcome(code, result.read(), Log(log_file.fileno()), printed, limits, crash)
