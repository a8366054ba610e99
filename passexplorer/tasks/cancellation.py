"""Stops work whose result nobody wants any more.

Work does not have to know that it can be cancelled. Each report of progress calls
`check_cancelled`, which raises `Cancelled`, and `Task.running` is the one place that catches that.
"""

import contextlib
import contextvars
import threading
from collections.abc import Iterator


class Cancelled(BaseException):
    """Unwinds the work of a cancelled task. Like an interrupt, it passes `except Exception`."""


class Task:
    """Work that can be cancelled, on any number of threads. Cancelling its parent cancels it."""

    def __init__(self, parent: "Task | None" = None) -> None:
        self._parent = parent
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Make the work stop at its next report of progress. This does not wait for that."""
        self._cancelled.set()

    @property
    def is_cancelled(self) -> bool:
        """Whether this task, or one that it is part of, has been cancelled."""
        if self._cancelled.is_set():
            return True
        return self._parent is not None and self._parent.is_cancelled

    def check(self) -> None:
        """Raise `Cancelled` if this task has been cancelled."""
        if self.is_cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Wait for some time. Raises `Cancelled` as soon as `cancel` is called on this task."""
        self._cancelled.wait(seconds)
        self.check()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Run a block as this task's work. If the task is cancelled, the block ends quietly."""
        try:
            with as_current_task(self):
                yield
        except Cancelled:
            if not self.is_cancelled:
                raise


class LatestTask:
    """Holds one task at a time, for work in which a newer request overtakes an older one.

    Its owner calls it under the lock that guards the place where the results go. Work that calls
    `Task.check` under the same lock then cannot write over a newer result.
    """

    def __init__(self) -> None:
        self.task = Task()

    def cancel(self) -> None:
        """Cancel the task that is held."""
        self.task.cancel()

    def replace(self) -> Task:
        """Cancel the task that is held, and return a new one, which takes its place."""
        self.task.cancel()
        self.task = Task()
        return self.task


_current_task = contextvars.ContextVar[Task | None]("current task", default=None)


def current_task() -> Task | None:
    """The task whose work this thread is doing, or None if nothing can cancel that work."""
    return _current_task.get()


@contextlib.contextmanager
def as_current_task(task: Task | None) -> Iterator[None]:
    """Make `check_cancelled` go by this task inside a block. With None, it never raises there."""
    token = _current_task.set(task)
    try:
        yield
    finally:
        _current_task.reset(token)


def check_cancelled() -> None:
    """Raise `Cancelled` if the task whose work this thread is doing has been cancelled."""
    task = _current_task.get()
    if task is not None:
        task.check()
