"""A line of progress that appears only if the work is slow, and goes when it ends.

Work inside other work has no line of its own. It keeps the outer line's clock going, and if that
line counts nothing, it lends its own count: "Collecting remarks: step 1,200".

Each report of progress is also a place at which a cancelled task stops.
"""

import abc
import contextlib
import contextvars
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from passexplorer.tasks.cancellation import check_cancelled
from passexplorer.tasks.comms import CellOutput
from passexplorer.tasks.sender import is_in_kernel

# Work that takes less than this shows no line.
QUIET_SECONDS = 2.0
# How often a waiting thread reports progress.
TICK_SECONDS = 0.05
_Result = TypeVar("_Result")


class _NotebookFile:
    """A cell's output, as a file for tqdm. A widget would leave an error in a saved notebook."""

    def __init__(self) -> None:
        self._output = CellOutput()

    def write(self, text: str) -> None:
        """Show the text in place of the notebook's progress line. Blank text clears it."""
        if line := text.strip():
            self._output.show({"text/plain": line})
        else:
            self._output.show({"text/plain": "", "text/html": ""})


def _redrawable_file() -> Any:
    """A file in which the line can be redrawn, or None. A pipe would keep every form of it."""
    if is_in_kernel():
        return _NotebookFile()
    # A program may have replaced stderr with anything that has `write`, or with None.
    with contextlib.suppress(AttributeError, ValueError):
        if sys.stderr.isatty():
            return sys.stderr
    return None


class _ProgressLine(abc.ABC):
    """What the outermost work is doing, and how many units of it are done."""

    def __init__(self, doing: str) -> None:
        self.doing = doing
        # The unit is "" while no work is counting.
        self.unit = ""
        self.count = 0

    @abc.abstractmethod
    def refresh(self) -> None:
        """Show the line as it is now, unless it is too soon for that."""

    def close(self) -> None:  # noqa: B027
        """Remove the line, since the work has ended."""


class _PrintedLine(_ProgressLine):
    """A line in a terminal, or in a cell's output."""

    def __init__(self, doing: str) -> None:
        super().__init__(doing)
        self._start = time.monotonic()
        self._bar: Any = None

    def refresh(self) -> None:
        """Redraw the progress line, which first appears after `QUIET_SECONDS`."""
        waited = time.monotonic() - self._start
        if self._bar is None and waited >= QUIET_SECONDS and (file := _redrawable_file()):
            from tqdm import tqdm

            # The delay keeps it from showing before its clock has been set.
            self._bar = tqdm(
                file=file,
                desc=self._text(),
                bar_format="{desc}{elapsed}",
                leave=False,
                miniters=0,
                delay=QUIET_SECONDS,
            )
            self._bar.start_t = time.time() - waited
        if self._bar is not None:
            self._bar.set_description_str(self._text(), refresh=False)
            self._bar.update(0)

    def _text(self) -> str:
        """The progress line up to the elapsed time: the activity and any count."""
        if self.unit:
            return f"{self.doing}: {self.unit} {self.count:,}, "
        return f"{self.doing}: "

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _RelayedLine(_ProgressLine):
    """A line whose text is handed to a function, for work that a widget shows."""

    def __init__(self, doing: str, show: Callable[[str], None]) -> None:
        super().__init__(doing)
        self._show = show
        self._next_time = 0.0

    def refresh(self) -> None:
        """Pass the activity and any count to the callback, at most twice per tick."""
        if time.monotonic() < self._next_time:
            return
        self._next_time = time.monotonic() + TICK_SECONDS / 2
        if self.unit and self.count:
            self._show(f"{self.doing}: {self.unit} {self.count:,}")
        else:
            self._show(self.doing)


class _HiddenLine(_ProgressLine):
    """Takes the place of a line, so that no work inside shows one."""

    def refresh(self) -> None:
        pass


_relay = contextvars.ContextVar[Callable[[str], None] | None]("relay", default=None)
_current_line = contextvars.ContextVar[_ProgressLine | None]("line of progress", default=None)


def tick() -> None:
    """Keep the line of progress going. Call this now and then in work that may be slow.

    Raises `Cancelled` if the work is that of a task that has been cancelled.
    """
    check_cancelled()
    line = _current_line.get()
    if line is not None:
        line.refresh()


@contextlib.contextmanager
def _showing(line: _ProgressLine) -> Iterator[_ProgressLine]:
    """Make a line the current one for a block, and then close it."""
    token = _current_line.set(line)
    try:
        yield line
    finally:
        _current_line.reset(token)
        line.close()


@contextlib.contextmanager
def progress(doing: str, unit: str = "") -> Iterator[Callable[[int], None]]:
    """Show what a slow block is doing. Yields a function to call with how many units are done."""
    with contextlib.ExitStack() as stack:
        line = _current_line.get()
        if line is None:
            show = _relay.get()
            line = _RelayedLine(doing, show) if show else _PrintedLine(doing)
            stack.enter_context(_showing(line))
        # The outermost work that has a unit is the one that counts.
        is_counting = bool(unit) and not line.unit
        if is_counting:
            line.unit = unit
            line.count = 0
            stack.callback(setattr, line, "unit", "")

        def report(count: int) -> None:
            """Update the progress line's count, if this caller is the one counting, and tick."""
            if is_counting:
                line.count = count
            tick()

        # Many quick pieces of work make a slow one.
        tick()
        yield report


@contextlib.contextmanager
def no_progress() -> Iterator[None]:
    """Show no line for a block, whose progress a widget or a waiting thread shows instead."""
    with _showing(_HiddenLine("")):
        yield


@contextlib.contextmanager
def progress_shown_by(show: Callable[[str], None]) -> Iterator[None]:
    """Hand the text of a block's line to `show`, in place of printing it.

    If `show` raises, the work stops with that error.
    """
    token = _relay.set(show)
    try:
        yield
    finally:
        _relay.reset(token)


@contextlib.contextmanager
def seconds_shown_by(show: Callable[[int], None]) -> Iterator[None]:
    """Once a block has proved slow, call `show` each second with the seconds taken so far."""
    start = time.monotonic()
    last_shown = -1

    def show_new_second(_: str) -> None:
        """Show the elapsed whole seconds when they change, once `QUIET_SECONDS` have passed."""
        nonlocal last_shown
        seconds = int(time.monotonic() - start)
        if seconds > last_shown and seconds >= QUIET_SECONDS:
            last_shown = seconds
            show(seconds)

    with progress_shown_by(show_new_second):
        yield


def wait_for(futures: Sequence[Future[_Result]], doing: str, unit: str) -> list[_Result]:
    """Wait for futures under a line of progress, and return their results in order.

    If the wait is cut short, those that have not started are cancelled.
    """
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
