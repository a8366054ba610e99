"""Calls functions when values change: one at a time, in order, and always with the latest value."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from passexplorer.tasks.executor import outside_any_task

_Value = TypeVar("_Value")
# As the time to wait for a lock, this means however long it takes.
NO_LIMIT = -1.0


class _Watcher(Generic[_Value]):
    """A way to read a value, and a function to call when that value has changed."""

    def __init__(self, read: Callable[[], _Value], show: Callable[[_Value], object]) -> None:
        self._read = read
        self._show = show
        self.last_value = read()

    def show_if_changed(self, is_change_unfinished: Callable[[], bool]) -> None:
        """Read the watched value, and show it if it differs from the last one."""
        value = self._read()
        # This is asked after the read, so that a change which began just before it is noticed.
        if not is_change_unfinished() and value != self.last_value:
            self.last_value = value
            self._show(value)


class _Postponements(threading.local):
    """How many blocks of the current thread are holding the watchers back."""

    count = 0


class Watchers:
    """Some watchers, which only the thread that holds `lock` calls.

    Each reads its value when its turn comes. So it may miss a value that did not last, but it is
    never given an older value after a newer one.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._watchers: list[_Watcher[Any]] = []
        # An item for each `changing_as_one` block that some thread is in.
        self._unfinished_changes: list[None] = []
        self._postponements = _Postponements()
        self._is_out_of_date = False

    def add(self, read: Callable[[], _Value], show: Callable[[_Value], object]) -> _Value:
        """Call `show` whenever `read` returns another value. Returns the present value."""
        with self.lock:
            watcher = _Watcher(read, show)
            self._watchers.append(watcher)
            return watcher.last_value

    @contextlib.contextmanager
    def changing(self, wait_seconds: float) -> Iterator[None]:
        """Run a block that may change the values, and then call the watchers of those that did.

        Of nested blocks, only the outermost calls them. If another thread is calling them, this
        one waits for at most `wait_seconds`, and then leaves the work to that thread.
        """
        try:
            with self._postponed():
                yield
        finally:
            self._is_out_of_date = True
            if not self._postponements.count:
                self._catch_up(wait_seconds)

    @contextlib.contextmanager
    def changing_as_one(self, wait_seconds: float) -> Iterator[None]:
        """Do as `changing` does, and keep other threads too from showing a value meanwhile."""
        with self.changing(wait_seconds):
            self._unfinished_changes.append(None)
            try:
                yield
            finally:
                self._unfinished_changes.pop()

    @contextlib.contextmanager
    def _postponed(self) -> Iterator[None]:
        """A context in which this thread's changes do not call the watchers. It may be nested."""
        self._postponements.count += 1
        try:
            yield
        finally:
            self._postponements.count -= 1

    def _catch_up(self, wait_seconds: float) -> None:
        """Call the watchers until nothing has changed meanwhile. Then raise their first error."""
        errors: list[Exception] = []
        while self.lock.acquire(timeout=wait_seconds):
            try:
                self._is_out_of_date = False
                errors += self._call_each()
            finally:
                self.lock.release()
            # This is read after the release, so that a thread that has just given up is heard.
            if not self._is_out_of_date:
                break
        if errors:
            raise errors[0]

    def _call_each(self) -> list[Exception]:
        """Give every watcher its turn, even if some fail. Returns their errors."""
        errors = []
        # A watcher that changes a value is not interrupted by the watchers of that.
        with self._postponed(), outside_any_task():
            for watcher in self._watchers:
                try:
                    watcher.show_if_changed(lambda: bool(self._unfinished_changes))
                except Exception as error:
                    errors.append(error)
        return errors
