"""A line of progress that appears only if the work is slow, and goes when it ends.

Work inside other work has no line of its own, but keeps the outer one's clock going.
"""

import contextlib
import contextvars
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

QUIET_SECONDS = 2.0
# How often a waiting thread looks up.
TICK_SECONDS = 0.05
_Result = TypeVar("_Result")


class _CellOutput:
    """Where a notebook shows the line. A widget would leave an error in the saved notebook."""

    def __init__(self, handle: Any) -> None:
        self._handle, self._show = handle, handle.display

    def write(self, text: str) -> None:
        words = text.strip()
        self._show(
            {"text/plain": words} if words else {"text/plain": "", "text/html": ""}, raw=True
        )
        self._show = self._handle.update


def _destination() -> Any:
    """Where the line can be redrawn and removed. A file or a pipe would keep every form of it."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _CellOutput(ipython.display.DisplayHandle())
    # A program may have put anything that has `write` in its place, or nothing.
    with contextlib.suppress(AttributeError, ValueError):
        if sys.stderr.isatty():
            return sys.stderr
    return None


class _Line:
    def __init__(self, doing: str, unit: str) -> None:
        self._format = f"{doing}: {f'{unit} {{n:,}}, ' * bool(unit)}{{elapsed}}"
        self._start = time.monotonic()
        self._count = 0
        self._bar: Any = None

    def report(self, count: int | None = None) -> None:
        self._count = self._count if count is None else count
        waited = time.monotonic() - self._start
        if self._bar is None and waited >= QUIET_SECONDS and (destination := _destination()):
            from tqdm import tqdm

            # The delay keeps it from showing before its clock has been set.
            self._bar = tqdm(
                file=destination,
                bar_format=self._format,
                leave=False,
                miniters=0,
                delay=QUIET_SECONDS,
            )
            self._bar.start_t = time.time() - waited
        if self._bar is not None:
            self._bar.update(self._count - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _Relay:
    """Takes the place of a line, for work that a widget shows."""

    def __init__(self, show: Callable[[str], None], doing: str, unit: str) -> None:
        self._show, self._doing, self._unit = show, doing, unit
        self._count = 0
        self._next = 0.0

    def report(self, count: int | None = None) -> None:
        self._count = self._count if count is None else count
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + TICK_SECONDS / 2
            done = f": {self._unit} {self._count:,}" * bool(self._unit and self._count)
            self._show(self._doing + done)

    def close(self) -> None:
        pass


_shown_by = contextvars.ContextVar[Callable[[str], None] | None]("shown by", default=None)
# Keeps the line of the outermost work going, if there is any work.
_keep_going = contextvars.ContextVar[Callable[[], None] | None]("progress", default=None)


def each_second(show: Callable[[int], None]) -> Callable[[], None]:
    """For work that shows its own progress: a function to call now and then while it lasts.

    Once the work has proved slow, that calls `show` with each new number of seconds.
    """
    start, shown = time.monotonic(), -1

    def check() -> None:
        nonlocal shown
        if (seconds := int(time.monotonic() - start)) > shown and seconds >= QUIET_SECONDS:
            show(shown := seconds)

    return check


def tick() -> None:
    """Call this now and then in work that may be slow."""
    if keep_going := _keep_going.get():
        keep_going()


def _only_tick(_: int) -> None:
    tick()


@contextlib.contextmanager
def progress(doing: str, unit: str = "") -> Iterator[Callable[[int], None]]:
    """Gives a function to call with how many units are done."""
    with contextlib.ExitStack() as stack:
        report: Callable[[int], None] = _only_tick
        if not _keep_going.get():
            show = _shown_by.get()
            line = _Relay(show, doing, unit) if show else _Line(doing, unit)
            stack.callback(line.close)
            stack.callback(_keep_going.reset, _keep_going.set(line.report))
            report = line.report
        # Many quick pieces of work make a slow one.
        tick()
        yield report


@contextlib.contextmanager
def no_progress() -> Iterator[None]:
    """For work whose progress is shown elsewhere: in a widget, or by the thread that waits."""
    token = _keep_going.set(lambda: None)
    try:
        yield
    finally:
        _keep_going.reset(token)


@contextlib.contextmanager
def progress_shown_by(show: Callable[[str], None]) -> Iterator[None]:
    """`show` is told in words how far the work has come. It may raise, which stops the work."""
    token = _shown_by.set(show)
    try:
        yield
    finally:
        _shown_by.reset(token)


def wait_for(futures: Sequence[Future[_Result]], doing: str, unit: str) -> list[_Result]:
    """The results of work in other threads. If the wait is cut short, the rest is cancelled."""
    try:
        with progress(doing, unit) as report:
            for count, future in enumerate(futures):
                report(count)
                while not wait([future], TICK_SECONDS).done:
                    report(count)
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
