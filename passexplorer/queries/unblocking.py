"""What would it take for LLVM to do what it missed?"""

import functools
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, TypeVar

import pandas as pd

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import function_named, in_words
from passexplorer.errors import InputError
from passexplorer.frames import frame
from passexplorer.inputs import editing
from passexplorer.inputs.program import origin_of
from passexplorer.progress import TICK_SECONDS, progress, progress_shown_by
from passexplorer.queries.measuring import cores, require_ir
from passexplorer.queries.misses import Miss, Misses
from passexplorer.queries.remedies import Change, Remedies
from passexplorer.queries.trials import Changes, Start, Trials
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import trace_of
from passexplorer.store.recording import Recording
from passexplorer.trace.trace import Trace, recording_of

_Result = TypeVar("_Result")
_COLUMNS = {
    "missed": str,
    "line": "Int64",
    **dict.fromkeys(("change", "assumes", "function", "file"), str),
}
_IN_THE_IR = (
    "So changes were made to the IR, and those that need the compiler, such as -fno-math-errno "
    "and tests of bounds, were not tried."
)


class Finding(NamedTuple):
    """Changes that were seen to do, together, what was missed."""

    missed: str
    line: int | None
    change: str
    assumes: str
    function: str
    file: str | None
    changes: Changes
    miss: Miss

    @property
    def row(self) -> tuple[object, ...]:
        """What `unblock` shows of it."""
        return self[: len(_COLUMNS)]


class Findings(NamedTuple):
    """`caveats` says what was not tried. Those that no change helped have an empty `change`."""

    found: list[Finding]
    missed: int
    helped: int
    caveats: list[str]
    unhelped: list[Finding]


def _calls_among(misses: list[Miss]) -> int:
    return sum(miss.kind == "call" for miss in misses)


def _key(miss: Miss, calls: int) -> tuple[Miss, int]:
    """The thresholds that are tried for a call depend on how many share them."""
    return miss, calls * (miss.kind == "call")


class _Search:
    """For `run.derived`. It chooses the changes to try, and keeps what it has found."""

    def __init__(self, run: Recording, may_compile: bool) -> None:
        execution = replayer_of(run).run
        require_ir(execution.program)
        self.program = execution.route.program
        # Steps are numbered otherwise in a changed run, so none is skipped in any.
        settings = execution.settings.replace(skip=frozenset(), codegen=None)
        if execution.settings.skip or not run.data.is_complete:
            run = recording_of(trace_of(self.program, settings))
        self.misses = run.derived(Misses)
        self.remedies = Remedies(run, self.program, settings, may_compile=may_compile)
        self.trials = Trials(run, self.program, settings)
        self.owned = run.derived(SourceFiles).owned
        self.misses_in = functools.cache(self._misses_in)
        self._has_floats = functools.cache(self.misses.has_floating_point)
        self._findings: dict[tuple[Miss, int], list[Finding]] = {}
        self.is_new = True

    def _misses_in(self, function: str | None) -> list[Miss]:
        if function and not self.misses.is_there(function):
            # It may have been inlined everywhere.
            places = ((miss, self.misses.place_of(miss)) for miss in self.misses_in(None))
            return [m for m, place in places if self.remedies.owners(m, place)[0] == function]
        names = [function] if function else [name for name, own in self.owned.items() if own]
        found = self.misses.found_in(names)
        self.trials.asked.update(found)
        self.is_new = False
        return found

    def has_searched(self, misses: list[Miss]) -> bool:
        calls = _calls_among(misses)
        return all(_key(miss, calls) in self._findings for miss in misses)

    def _cut_down(self, miss: Miss, changes: Iterable[Change], kept: Changes = ()) -> Changes:
        """Those of the changes that are needed beside `kept`."""
        needed = tuple(changes)
        for each in needed[::-1]:
            rest = tuple(other for other in needed if other != each)
            needed = rest if self.trials.works(miss, *rest, *kept) else needed
        return needed

    def _of_edits(self, miss: Miss, edits: list[Change], start: Start) -> list[Changes]:
        if not self.trials.works(miss, *edits):
            return []
        for each in edits[1:]:
            start(functools.partial(self.trials.works, miss, each))
        singles: list[Changes] = [(each,) for each in edits if self.trials.works(miss, each)]
        return singles or [self._cut_down(miss, edits)]

    def _of_family(self, miss: Miss, family: list[Change], start: Start) -> list[Changes]:
        # If the one that assumes the most does not help, none does. A threshold can be too high.
        if miss.kind != "call" and not self.trials.works(miss, family[-1]):
            return []
        at = self.trials.first_that_works(miss, [(each,) for each in family], start)
        return [] if at is None else [(family[at],)]

    def _together(
        self, miss: Miss, options: list[list[Change]], edits: Changes, start: Start
    ) -> Iterator[Changes]:
        chosen: list[Changes] = [(family[-1],) for family in options]

        def all_of(parts: list[Changes]) -> Changes:
            return tuple(each for part in parts for each in part)

        if not self.trials.works(miss, *all_of(chosen), *edits):
            return
        if self.trials.works(miss, *all_of(chosen)):
            edits = ()
        for at, family in enumerate(options):
            others = all_of(chosen[:at] + chosen[at + 1 :]) + edits
            choices: list[Changes] = [(), *((each,) for each in family)]
            first = self.trials.first_that_works(miss, [others + own for own in choices], start)
            chosen[at] = choices[-1 if first is None else first]
        yield self._cut_down(miss, edits, all_of(chosen)) + all_of(chosen)

    def findings(self, miss: Miss, calls: int, start: Start) -> list[Finding]:
        if (key := _key(miss, calls)) not in self._findings:
            self._findings[key] = self._search(miss, calls, start)
        return self._findings[key]

    def _search(self, miss: Miss, calls: int, start: Start) -> list[Finding]:
        edits = self.remedies.edits(miss, self.misses.place_of(miss))
        if miss.kind == "loop":
            own_calls = (each for each in self.misses_in(miss.function) if each.kind == "call")
            refusals = (self.misses.refusals_of(each)[-1] for each in own_calls)
            edits += [[*dict.fromkeys(c for r in refusals for c in self.remedies.unlocking(r))]]
        if miss.kind == "call":
            options = self.remedies.for_call(self.misses.refusals_of(miss)[-1], calls)
        else:
            options = self.remedies.options(miss, has_floats=self._has_floats(miss.function))
        # What is tried for one of these does not depend on another.
        parts = [functools.partial(self._of_edits, miss, own, start) for own in edits if own]
        parts += (functools.partial(self._of_family, miss, own, start) for own in options)
        for part in parts[1:]:
            start(part)
        found = [changes for part in parts for changes in part()]
        if miss.kind != "call" and all(own[0].is_fast_math for own in found):
            every = tuple(dict.fromkeys(each for own in edits for each in own))
            found = list(dict.fromkeys([*self._together(miss, options, every, start), *found]))
        return [self.finding(miss, own) for own in found]

    def finding(self, miss: Miss, changes: Changes) -> Finding:
        file, line = self.misses.place_of(miss)
        return Finding(
            missed=miss.words,
            line=line or None,
            change=" and ".join(each.words for each in changes),
            assumes="; ".join(each.assumes for each in changes),
            function=miss.function,
            file=file or None,
            changes=changes,
            miss=miss,
        )


def _search_for(
    run: Recording, function: str | None, start: Callable[[Callable[[], bool]], Future[bool]]
) -> tuple[_Search, list[Miss], list[str]]:
    """With the misses to ask it about, and what the user should know of both."""
    search, caveats = run.derived(_Search, True), []
    function = function and function_named(function, search.owned)
    build, can_compile = origin_of(search.program).build, search.remedies.can_compile
    check = functools.partial(editing.compiles_as_before, search.program)
    # The first misses take a replay, which leaves a core for this.
    is_current = start(check).result if can_compile and search.is_new else check
    if not search.has_searched(search.misses_in(function)) and can_compile and not is_current():
        search = run.derived(_Search, False)
        caveats.append(
            f"{run.data.program} no longer compiles to this run's IR: has a header changed? "
            f"{_IN_THE_IR} Run it again to try them all."
        )
    elif build and build.is_edited:
        caveats.append(f"This program's IR has been edited. {_IN_THE_IR}")
    misses = search.misses_in(function)
    if function and not (misses or search.misses.is_there(function)):
        caveats.append(
            f"{in_words(function)} is not in the final code, and nothing that was missed is "
            "on its lines. Ask about a function that called it."
        )
    return search, misses, caveats


def findings_for(trace: Trace, function: str | None) -> Findings:
    """An interrupt gives those that are done."""
    stop = threading.Event()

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
            search, misses, caveats = _search_for(recording_of(trace), function, start)
            asking = functools.partial(search.findings, calls=_calls_among(misses), start=start)
            submitted = [pool.submit(stoppable, functools.partial(asking, m)) for m in misses]
            try:
                while wait(submitted, TICK_SECONDS).not_done:
                    report(search.trials.count)
            except KeyboardInterrupt:
                caveats.append("Interrupted: this has only what had been found.")
            results = {
                m: own.result() for m, own in zip(misses, submitted, strict=True) if own.done()
            }
        finally:
            stop.set()
            for executor in (pool, ahead):
                executor.shutdown(wait=False, cancel_futures=True)
    unhelped = [search.finding(miss, ()) for miss, own in results.items() if not own]
    for changes, words in search.trials.failures.items():
        caveats.append(
            f"{' and '.join(each.words for each in changes)} could not be tried: {words}"
        )
    found = list({each.row: each for own in results.values() for each in own}.values())
    return Findings(found, len(misses), len(results) - len(unhelped), caveats, unhelped)


def unblock(trace: Trace, function: str | None = None) -> pd.DataFrame:
    """For what a run missed in your code, the changes that have been seen to make LLVM do it.

    It looks for loops that were not vectorised, loads not hoisted, calls not inlined and bounds
    checks kept, in one function or in all of yours. It runs the pipeline with each change that a
    programmer could make. A row has what was `missed`, its `line`, a `change` that worked, what
    that `assumes`, the `function` and the `file`. An interrupt returns the rows that are done.
    """
    if not isinstance(trace, Trace):
        raise InputError(f"unblock takes a Trace, from px.run or px.record, not {type(trace)}.")
    findings = findings_for(trace, function)
    for caveat in findings.caveats:
        warnings.warn(caveat, stacklevel=2)
    return frame((each.row for each in findings.found), _COLUMNS)
