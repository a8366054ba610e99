"""The locks of an Explorer's session, and how its controls and its observers hear of a change.

Three kinds of code meet here, and each may wait only for those that come after it:

1. The user's observers of the Explorer's traits. They are called with neither lock below held.
2. The controls: their watchers, and their handlers of input. They hold `controls_lock`.
3. Changes to the session. They hold the session's own lock, and call neither of the above.

So a slow observer holds up neither the controls nor Cancel.
"""

import abc
import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

from passexplorer.tasks.cancellation import Task
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.watchers import NO_LIMIT, Watchers

_Value = TypeVar("_Value")
_Arguments = ParamSpec("_Arguments")
# An assignment from Python waits this long for observers that another thread is calling. To wait
# for ever would be a deadlock if one of those were itself waiting for this thread.
_SECONDS_TO_WAIT_FOR_OBSERVERS = 1.0


class WatchedSession(abc.ABC):
    """The base class of `Session`. It takes the first view as it starts, so initialise it last."""

    # The session's own lock, which the subclass makes.
    _lock: threading.RLock

    def __init__(self) -> None:
        self._observers = Watchers()
        self._watchers = Watchers()
        # Whoever holds this sees the controls, and `view`, as the watchers last left them.
        self.controls_lock = self._watchers.lock
        # As the first watcher, this gives all the others one moment of the session to draw.
        self.view: SessionView = self._watchers.add(self._take_view, self._set_view)

    def _set_view(self, view: SessionView) -> None:
        self.view = view

    @abc.abstractmethod
    def _take_view(self) -> SessionView:
        """Return the session as it is now."""

    def watch(
        self, read: Callable[[SessionView], _Value], show: Callable[[_Value], object]
    ) -> None:
        """Have a control `show` a part of the session: now, and whenever that part changes."""
        with self.drawing():
            show(self._watchers.add(lambda: read(self.view), show))

    def observe(self, read: Callable[[], _Value], announce: Callable[[_Value], object]) -> _Value:
        """As `watch`, for the user's own code, and only for changes. Returns the present value."""
        return self._observers.add(read, announce)

    @contextlib.contextmanager
    def drawing(self) -> Iterator[None]:
        """Give a block the controls to itself. The observers then hear of what it has changed."""
        with self._observers.changing(wait_seconds=0), self.controls_lock:
            yield

    def input_handler(self, handle: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
        """Wrap a function that handles the user's input, so that it runs inside `drawing`."""
        return self.drawing()(handle)

    def assigning(self) -> contextlib.AbstractContextManager[None]:
        """Enclose an assignment from Python. The observers hear of it once, before it returns."""
        return self._observers.changing_as_one(_SECONDS_TO_WAIT_FOR_OBSERVERS)

    @contextlib.contextmanager
    def _changing(self, task: Task | None = None) -> Iterator[None]:
        """Hold the session's lock for a block. After its release, draw what the block changed.

        If a task is given and has been cancelled, the block is not run, and the task's work ends.
        """
        with (
            self._observers.changing(wait_seconds=0),
            self._watchers.changing(NO_LIMIT),
            self._lock,
        ):
            if task is not None:
                task.check()
            yield
