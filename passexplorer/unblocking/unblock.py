"""What would it take for LLVM to do what it missed?"""

import functools
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from passexplorer.analysis.symbols import function_named, in_words
from passexplorer.errors import InputError
from passexplorer.queries.measuring import cores
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import TICK_SECONDS, progress, progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import COLUMNS, ChangeSearch, Finding, Inquiry

_Result = TypeVar("_Result")
# A table that changed more often than this could not be read.
NEWS_SECONDS = 1.0
_IN_THE_IR = (
    "This program's IR has been edited. So changes were made to the IR, and those that need the "
    "compiler, such as -fno-math-errno and tests of bounds, were not tried."
)


class Unhelped(NamedTuple):
    """Misses that read alike, as do two loops of a library's under one call."""

    finding: Finding
    places: int
    tried: list[str]


class Findings(NamedTuple):
    """`caveats` says what was not tried. Those that have only a miss have an empty `change`."""

    # In the order of the misses. One that is still being searched has a last row with no change.
    rows: list[Finding]
    unhelped: list[Unhelped]
    missed: int
    helped: int
    waiting: int
    caveats: list[str]

    @property
    def found(self) -> list[Finding]:
        """The changes that worked."""
        return [each for each in self.rows if each.changes]


def _unhelped(search: ChangeSearch, alike: list[Finding]) -> Unhelped:
    tried = set[str]().union(*(search.trials.in_vain.get(each.miss, ()) for each in alike))
    # Shortest first, so that a threshold of 500 comes before 1000.
    return Unhelped(alike[0], len(alike), sorted(sorted(tried), key=len))


def _findings(search: ChangeSearch, inquiries: list[Inquiry], caveats: list[str]) -> Findings:
    rows: dict[tuple[object, ...], Finding] = {}
    alike: dict[tuple[object, ...], list[Finding]] = {}
    helped, waiting = 0, 0
    for each in inquiries:
        is_done, found = each.is_done, each.found
        bare = search.finding(each.miss)
        rows |= {own.row: own for own in found + [bare] * (not is_done)}
        if is_done and not found:
            alike.setdefault(bare.row, []).append(bare)
        helped, waiting = helped + bool(found), waiting + (not is_done)
    unhelped = [_unhelped(search, own) for own in alike.values()]
    failures = (
        f"{' and '.join(each.words for each in changes)} could not be tried: {words}"
        for changes, words in search.trials.failures.copy().items()
    )
    return Findings(
        [*rows.values()], unhelped, len(inquiries), helped, waiting, [*caveats, *failures]
    )


def _search_for(
    run: RecordedRun, function: str | None
) -> tuple[ChangeSearch, list[Inquiry], list[str]]:
    """The run's search, what to ask it, and what the user should know of both."""
    search, caveats = run.cached(ChangeSearch), []
    function = function and function_named(function, search.owned)
    if (build := search.program.origin.build) and build.is_edited:
        caveats.append(_IN_THE_IR)
    if search.ignores_skips:
        caveats.append(
            "This is about a run with no step switched off, since a change gives the steps other "
            "numbers."
        )
    inquiries = search.inquiries(function)
    if function and not (inquiries or search.misses.is_there(function)):
        caveats.append(
            f"{in_words(function)} is not in the final code, and nothing that was missed is "
            "on its lines. Ask about a function that called it."
        )
    elif not function and search.owned and not any(search.owned.values()):
        caveats.append(
            "Nothing was searched, since every function here is from a system header or a "
            "package. Ask about one of them."
        )
    return search, inquiries, caveats + search.unsearched(function)


def searching(trace: Trace, function: str | None) -> Generator[Findings, None, None]:
    """What has been found, whenever a slow search has more; and last, all of it.

    After an interrupt, the last is what had been found by then.
    """
    stop, told, next_news = threading.Event(), None, time.monotonic() + NEWS_SECONDS

    def check(_: str) -> None:
        if stop.is_set():
            raise InterruptedError

    def stoppable(work: Callable[[], _Result]) -> _Result:
        with progress_shown_by(check):
            return work()

    def start(work: Callable[[], _Result]) -> Future[_Result]:
        return ahead.submit(stoppable, work)

    with (
        ThreadPoolExecutor(cores()) as ahead,
        ThreadPoolExecutor(cores()) as pool,
        progress("Trying changes", "run") as report,
    ):
        try:
            search, inquiries, caveats = _search_for(trace.recording, function)
            left = (each for each in inquiries if not each.is_done)
            jobs = (functools.partial(search.complete, each, start) for each in left)
            submitted = [pool.submit(stoppable, job) for job in jobs]
            try:
                while wait(submitted, TICK_SECONDS).not_done:
                    report(search.trials.count)
                    if time.monotonic() >= next_news:
                        next_news = time.monotonic() + NEWS_SECONDS
                        if (news := _findings(search, inquiries, caveats)) != told:
                            yield (told := news)
            except KeyboardInterrupt:
                caveats.append("Interrupted: this has only what had been found.")
            for each in submitted:
                if each.done():
                    each.result()
        finally:
            stop.set()
            for executor in (pool, ahead):
                executor.shutdown(wait=False, cancel_futures=True)
    yield _findings(search, inquiries, caveats)


def findings_for(trace: Trace, function: str | None) -> Findings:
    """What `searching` comes to."""
    return deque(searching(trace, function), 1)[0]


def unblock(trace: Trace, function: str | None = None) -> pd.DataFrame:
    """For what a run missed in your code, the changes that have been seen to make LLVM do it.

    It looks for loops that were not vectorised, loads not hoisted, calls not inlined and bounds
    checks kept, in one function or in all of yours. It runs the pipeline with each change that a
    programmer could make. A row has what was `missed`, its `line`, a `change` that worked, what
    that `assumes`, the `function` and the `file`. A change is text, and `row.change.run()` gives
    the Trace with it made. An interrupt returns the rows that are done.
    """
    if not isinstance(trace, Trace):
        raise InputError(f"unblock takes a Trace, from px.run or px.record, not {type(trace)}.")
    findings = findings_for(trace, function)
    for caveat in findings.caveats:
        warnings.warn(caveat, stacklevel=2)
    table = frame((finding.row for finding in findings.found), COLUMNS)
    # With pyarrow, pandas would keep only the text of each.
    text_objects = pd.StringDtype("python", na_value=np.nan)
    table["change"] = pd.array([finding.change for finding in findings.found], dtype=text_objects)
    return table
