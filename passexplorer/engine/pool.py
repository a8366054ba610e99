"""The kernel's side of the workers: one for each thread that is waiting on a job."""

import atexit
import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.log import Log, steps_finished
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.worker import EXIT_CODE, Job
from passexplorer.progress import TICK_SECONDS, progress

# Passes make and free small objects by the million. These make a run a tenth quicker.
_MALLOC = {
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=1000:glibc.malloc.mxfast=0:"
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304"
}

# Is told how many steps have finished. It may raise, which stops the job.
Watcher = Callable[[int], None]


@dataclass(eq=False)
class _Worker:
    process: "subprocess.Popen[bytes]"
    channel: socket.socket

    def stop(self) -> None:
        _workers.discard(self)
        self.channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(0.5)
        # If the worker was itself killed, its child is still running.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


_idle: list[_Worker] = []
_workers: set[_Worker] = set()


def _start() -> _Worker:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "passexplorer.engine.worker", str(theirs.fileno())],
            env={**_MALLOC, **os.environ, "PYTHONPATH": os.pathsep.join(_package_roots())},
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            # Out of reach of the interrupt that Jupyter sends to the kernel's process group.
            start_new_session=True,
        )
    ours.settimeout(TICK_SECONDS)
    worker = _Worker(process, ours)
    _workers.add(worker)
    return worker


def _package_roots() -> list[str]:
    """The kernel's import path, less the notebook's folder, where a `select.py` may lie."""
    return [folder for folder in sys.path if folder not in ("", _current_folder())]


def _current_folder() -> str:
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
        worker = _start()
    try:
        yield worker
    except BaseException:
        worker.stop()
        raise
    _idle.append(worker)


@atexit.register
def _stop_all() -> None:
    for worker in list(_workers):
        worker.stop()


def _disown_all() -> None:
    """A forked copy of the kernel must not share its workers, nor keep them alive."""
    for worker in _workers:
        worker.channel.close()
        worker.process.returncode = 0
    _workers.clear()
    _idle.clear()


os.register_at_fork(after_in_child=_disown_all)


class _OutOfTimeError(Exception):
    pass


def _wait(worker: _Worker, seconds: float, tick: Callable[[], None]) -> int:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            answer = worker.channel.recv(EXIT_CODE.size)
        except TimeoutError:
            tick()
            continue
        if not answer:
            raise ConnectionResetError
        return int(EXIT_CODE.unpack(answer)[0])
    raise _OutOfTimeError


def call(
    module: str,
    function: str,
    *arguments: Any,
    doing: str = "Working",
    unit: str = "",
    limits: Limits = DEFAULT_LIMITS,
    watcher: Watcher | None = None,
) -> Outcome:
    """Call a function in a fresh process, and return whatever became of it.

    If it is slow, a line of progress says what it is `doing`, and with a `unit` counts its steps.
    """
    memory_bytes = int(min(limits.memory_mb * 2**20, 2**62))
    job = Job(module, function, memory_bytes, _current_folder(), dict(os.environ))
    with contextlib.ExitStack() as stack:
        # These have no names, so nothing is left behind, however we end.
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(4)]
        order, result, log_file, output = files
        pickle.dump(job, order)
        pickle.dump(arguments, order)
        order.seek(0)

        report = stack.enter_context(progress(doing, unit))

        def tick() -> None:
            report(finished := steps_finished(log_file.fileno()))
            if watcher:
                watcher(finished)

        code: int | None
        try:
            with _borrowed_worker() as worker:
                socket.send_fds(worker.channel, [b"!"], [file.fileno() for file in files])
                code = _wait(worker, limits.seconds, tick)
        except _OutOfTimeError:
            code = None
        except ConnectionError:
            code = worker.process.returncode
        result.seek(0)
        output.seek(0)
        return Outcome(code, result.read(), Log(log_file.fileno()), output.read(), limits)
