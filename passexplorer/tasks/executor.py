"""Starts every thread of the package, and stops background work before Python exits.

`run_in_background` is for work that outlasts the call that starts it. `TaskPool` is for a call
that spreads its own work over several threads, and waits for it.
"""

import atexit
import contextlib
import functools
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from typing import ParamSpec, TypeVar

from passexplorer.tasks.cancellation import Task, as_current_task, current_task
from passexplorer.tasks.progress import no_progress, progress_shown_by
from passexplorer.tasks.sender import kernel_sender

# Work that never reports progress cannot be cancelled, and must not keep Python from exiting.
_SECONDS_TO_WAIT_AT_EXIT = 2.0
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def cores() -> int:
    """Return how many cores this process may use. In a container, that is its share."""
    import loky

    return int(loky.cpu_count())


class Lane:
    """Calls functions in the order given, on a limited number of threads. An idle one has none.

    The threads are daemons. Those of a ThreadPoolExecutor would finish their whole queue as Python
    exits, before any `atexit` handler could cancel it.
    """

    def __init__(self, max_threads: float = math.inf) -> None:
        self._max_threads = max_threads
        self._waiting: deque[Callable[[], None]] = deque()
        self._thread_count = 0
        self._changed = threading.Condition()

    def add(self, function: Callable[[], None]) -> None:
        """Have a function called once a thread is free. What it raises is printed."""
        with self._changed:
            self._waiting.append(function)
            if self._thread_count >= self._max_threads:
                return
            self._thread_count += 1
        try:
            threading.Thread(target=self._serve, name="passexplorer", daemon=True).start()
        except RuntimeError:
            # The system has no thread to give.
            with self._changed:
                self._thread_count -= 1
                self._changed.notify_all()
            raise

    def _serve(self) -> None:
        """Call the waiting functions on this thread, until none is left."""
        while True:
            with self._changed:
                if not self._waiting:
                    self._thread_count -= 1
                    self._changed.notify_all()
                    return
                function = self._waiting.popleft()
            try:
                function()
            except BaseException as fault:
                details = type(fault), fault, fault.__traceback__, threading.current_thread()
                threading.excepthook(threading.ExceptHookArgs(details))

    def wait_until_idle(self) -> None:
        """Wait until every function that was added has returned."""
        with self._changed:
            self._changed.wait_for(lambda: self._thread_count == 0)


class TaskPool(Executor):
    """An executor for the parts of one call's work: `with TaskPool(cores()) as pool`.

    The parts show no progress, since the thread that waits for them does. They are cancelled when
    the caller's own task is, and when the `with` block is left, which then waits for them to stop.
    So take every result inside the block.
    """

    def __init__(self, max_threads: int) -> None:
        self._task = Task(parent=current_task())
        self._lane = Lane(max_threads)

    def submit(
        self,
        function: Callable[_Arguments, _Result],
        /,
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> Future[_Result]:
        """Start a call on one of the threads. If it is cancelled, its future holds `Cancelled`."""
        future: Future[_Result] = Future()

        def fill_future() -> None:
            """Call the function, unless cancelled, and put its result or error in the future."""
            if not future.set_running_or_notify_cancel():
                return
            try:
                with as_current_task(self._task), no_progress():
                    self._task.check()
                    result = function(*arguments, **keywords)
            except BaseException as problem:
                future.set_exception(problem)
            else:
                future.set_result(result)

        self._lane.add(fill_future)
        return future

    def cancel(self) -> None:
        """Cancel every call, whether it is running or waiting. This does not wait for them."""
        self._task.cancel()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Cancel every call if `cancel_futures` is set; then, with `wait`, wait for them to end."""
        if cancel_futures:
            self.cancel()
        if wait:
            self._lane.wait_until_idle()

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)


class _BackgroundWork:
    """All the work that `run_in_background` has started, and that has not ended."""

    def __init__(self) -> None:
        # A task is listed once for each piece of its work.
        self._tasks: list[Task] = []
        self._changed = threading.Condition()
        self._is_exiting = False
        self._own_threads = Lane()
        # This object is made at the first use, so its handler runs before those of the modules
        # that were imported, such as the one that stops the worker processes.
        atexit.register(self._stop)
        kernel_sender().on_close(self._cancel_all)

    def start(self, task: Task, work: Callable[[], None], lane: Lane | None) -> None:
        """Queue a task's work in `lane`, or in the default lane. Do nothing while exiting."""
        with self._changed:
            if self._is_exiting:
                return
            self._tasks.append(task)
        kernel_sender().work_began()
        (lane or self._own_threads).add(functools.partial(self._do, task, work))

    def _do(self, task: Task, work: Callable[[], None]) -> None:
        """Do one piece of work as its task's, and then take it off the list."""
        try:
            with task.running(), progress_shown_by(lambda _: None):
                task.check()
                work()
        except Exception:
            # An exiting kernel takes the worker processes and their files from under this thread.
            if not self._is_exiting:
                raise
        finally:
            kernel_sender().work_ended()
            with self._changed:
                self._tasks.remove(task)
                self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        """Wait up to `seconds` for all background work to end, and return whether it has."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._tasks, seconds)

    def _cancel_all(self) -> None:
        """Cancel every background task, and accept no more work."""
        with self._changed:
            self._is_exiting = True
            for task in self._tasks:
                task.cancel()

    def _stop(self) -> None:
        """Send no more messages, cancel all the work, and give it a moment to clean up."""
        kernel_sender().close()
        self._cancel_all()
        self.wait(_SECONDS_TO_WAIT_AT_EXIT)


_background_work = functools.cache(_BackgroundWork)


def run_in_background(task: Task, work: Callable[[], None], lane: Lane | None = None) -> None:
    """Do some of a task's work on another thread, until it ends or the task is cancelled.

    It starts at once, unless it has to wait its turn in a `lane`. It shows no line of progress.
    """
    _background_work().start(task, work, lane)


def wait_for_background_work(seconds: float) -> bool:
    """Wait at most some seconds until no background work is left. Returns whether none is."""
    return _background_work().wait(seconds)


@contextlib.contextmanager
def outside_any_task() -> Iterator[None]:
    """Run a block that is no part of this thread's task, such as drawing for other threads too.

    The task's cancellation does not cut the block short, and its progress is not the task's.
    """
    if current_task() is None:
        yield
        return
    with as_current_task(None), no_progress():
        yield
