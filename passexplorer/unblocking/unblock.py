"""`px.unblock`: what would it take for LLVM to do what it missed?"""

import time
import warnings
from collections.abc import Generator
from concurrent.futures import wait
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.symbols import function_named
from passexplorer.errors import InputError
from passexplorer.support.frames import frame, objects_as_text, with_notes
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import TICK_SECONDS, progress
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import COLUMNS, ChangeSearch, MissFinding, MissSearch
from passexplorer.unblocking.changes import describe
from passexplorer.unblocking.failure_notes import (
    UnsolvedMiss,
    place_of,
    what_was_sought,
    what_was_tried,
)

# A table that changed more often than this could not be read.
SECONDS_BETWEEN_UPDATES = 1.0


class Findings(NamedTuple):
    """The state of a search for changes, as a table shows it."""

    # In the order of the misses. One that is still being searched has a last row with no change.
    rows: list[MissFinding]
    unhelped: list[UnsolvedMiss]
    # How many misses there are, how many have a change that works, and how many are not finished.
    missed: int
    helped: int
    waiting: int
    # Sentences on what was not searched or could not be tried.
    caveats: list[str]

    @property
    def found(self) -> list[MissFinding]:
        """The rows that have a change that worked."""
        return [finding for finding in self.rows if finding.changes]


def _unhelped(search: ChangeSearch, alike: list[MissFinding]) -> UnsolvedMiss:
    """Sum up similar missed optimisations that no change helped, with all that was tried."""
    tried: set[str] = set()
    for finding in alike:
        tried.update(search.trials.tried_in_vain.get(finding.miss, ()))
    # Shortest first, so that a threshold of 500 comes before 1000.
    return UnsolvedMiss(alike[0], len(alike), sorted(tried, key=lambda words: (len(words), words)))


def _findings_so_far(
    search: ChangeSearch, miss_searches: list[MissSearch], caveats: list[str]
) -> Findings:
    """Collect the results of the searches, finished or not, into one report."""
    rows: dict[tuple[object, ...], MissFinding] = {}
    unhelped_by_row: dict[tuple[object, ...], list[MissFinding]] = {}
    helped = waiting = 0
    for miss_search in miss_searches:
        # Another thread may finish this search meanwhile, so whether it is done is read first.
        is_done = miss_search.is_done
        findings = miss_search.findings
        without_change = search.finding(miss_search.miss)
        rows.update((finding.row, finding) for finding in findings)
        if findings:
            helped += 1
        if not is_done:
            waiting += 1
            rows[without_change.row] = without_change
        elif not findings:
            unhelped_by_row.setdefault(without_change.row, []).append(without_change)
    failures = [
        f"{describe(changes)} could not be tried: {message}"
        for changes, message in search.trials.failures.copy().items()
    ]
    return Findings(
        rows=list(rows.values()),
        unhelped=[_unhelped(search, alike) for alike in unhelped_by_row.values()],
        missed=len(miss_searches),
        helped=helped,
        waiting=waiting,
        caveats=[*caveats, *failures],
    )


def search_with_updates(trace: Trace, function: str | None) -> Generator[Findings, None, None]:
    """Search for changes. Yield the findings whenever a slow search has more, and last all of them.

    After an interrupt, the last is what had been found by then.
    """
    next_update = time.monotonic() + SECONDS_BETWEEN_UPDATES
    last_update = None
    with (
        TaskPool(cores()) as speculative_pool,
        TaskPool(cores()) as pool,
        progress("Trying changes", "run") as report,
    ):
        search = trace.recording.cached(ChangeSearch)
        symbol = function_named(function, search.functions) if function else None
        miss_searches, caveats = search.searches_in(symbol), search.caveats_for(symbol)
        futures = [
            pool.submit(search.complete, miss_search, speculative_pool)
            for miss_search in miss_searches
            if not miss_search.is_done
        ]
        try:
            while wait(futures, TICK_SECONDS).not_done:
                report(search.trials.run_count)
                if time.monotonic() < next_update:
                    continue
                next_update = time.monotonic() + SECONDS_BETWEEN_UPDATES
                update = _findings_so_far(search, miss_searches, caveats)
                if update != last_update:
                    last_update = update
                    yield update
            for future in futures:
                future.result()
        except KeyboardInterrupt:
            caveats.append("Interrupted: this has only what had been found.")
        finally:
            # A search in one pool may be waiting for a trial in the other.
            pool.cancel()
            speculative_pool.cancel()
    yield _findings_so_far(search, miss_searches, caveats)


def findings_for(trace: Trace, function: str | None) -> Findings:
    """Return the findings of a whole search in a function, or with None in all of the user's."""
    *_, findings = search_with_updates(trace, function)
    return findings


def _notes_on(trace: Trace, function: str | None, findings: Findings) -> list[str]:
    """What was tried for each miss that no change helped, or what was sought if none was found."""
    run = trace.recording
    if not findings.missed:
        symbol = function_named(function, run.cached(ChangeSearch).functions) if function else None
        return [f"Nothing was found to unblock. {what_was_sought(run, symbol, 'trace.remarks')}"]
    return [
        f"{place_of(run, miss.finding)}: {miss.finding.missed}. {what_was_tried(miss)}"
        for miss in findings.unhelped
    ]


def unblock(trace: Trace, function: str | None = None) -> pd.DataFrame:
    """For what a run missed in your code, find the changes that are seen to make LLVM do it.

    It looks for loops that were not vectorised, loads not hoisted, calls not inlined and bounds
    checks kept, in one function or in all of yours. It runs the pipeline with each change that a
    programmer could make. A row has what was `missed`, its `line`, a `change` that worked, what
    that `assumes`, the `function`, the `file`, and the `runner` that ran the passes. A change is
    text, and `row.change.run()` gives the Trace with it made. `px.benchmark` measures the rows.

    Where no change worked, notes below the table say what was tried. They are `attrs["notes"]`. A
    warning says what could not be tried. An interrupt returns the rows that are done.
    """
    if not isinstance(trace, Trace):
        raise InputError(f"unblock takes a Trace, from px.run or px.record, not {type(trace)}.")
    findings = findings_for(trace, function)
    for caveat in findings.caveats:
        warnings.warn(caveat, stacklevel=2)
    table = frame((finding.row for finding in findings.found), COLUMNS)
    table["change"] = objects_as_text(finding.change for finding in findings.found)
    return with_notes(table, _notes_on(trace, function, findings))
