"""Runs work off the kernel's main thread, so that a newer run can overtake an older one."""

import threading
from collections.abc import Callable

from passexplorer.tasks.outbox import reporting
from passexplorer.tasks.progress import progress_shown_by


class OvertakenError(Exception):
    """Stops a run whose result nobody wants any more."""


class Turn:
    """One run's right to show its result, which lasts until the next is asked for."""

    def __init__(self, reruns: "Reruns") -> None:
        self._reruns = reruns

    def check(self) -> None:
        """Raise if the turn is over."""
        if self._reruns.current is not self:
            raise OvertakenError

    def __enter__(self) -> None:
        """Inside a `with` block, the turn cannot end."""
        self._reruns.lock.acquire()
        if self._reruns.current is not self:
            self._reruns.lock.release()
            raise OvertakenError

    def __exit__(self, *_: object) -> None:
        self._reruns.lock.release()


class Reruns:
    """Hands out turns. Those whose results go to the same place share a `lock`."""

    def __init__(self, lock: "threading.RLock | None" = None) -> None:
        self.lock = lock or threading.RLock()
        self.current: Turn | None = None

    def next_turn(self) -> Turn:
        """End the present turn, and begin another."""
        with self.lock:
            self.current = Turn(self)
            return self.current


def in_background(work: Callable[[], None]) -> None:
    """Do work in a thread of its own, until it ends or is overtaken."""

    def attempt() -> None:
        try:
            with progress_shown_by(lambda _: None):
                work()
        except OvertakenError:
            return
        except Exception:
            # As Python exits, it takes the workers and their files from under this thread.
            if threading.main_thread().is_alive():
                raise

    threading.Thread(target=reporting(attempt), name="passexplorer-run", daemon=True).start()
