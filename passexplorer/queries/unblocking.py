"""What would it take for LLVM to do what it missed?"""

import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import function_named
from passexplorer.errors import Error, InputError
from passexplorer.frames import frame
from passexplorer.progress import TICK_SECONDS, progress, progress_shown_by
from passexplorer.queries.measuring import cores, require_ir
from passexplorer.queries.misses import Miss, Misses
from passexplorer.queries.remedies import Change, Remedies, made
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import trace_of
from passexplorer.store.recording import Recording
from passexplorer.trace.trace import Trace, recording_of

Changes = tuple[Change, ...]


class Finding(NamedTuple):
    """Changes that were seen to do, together, what was missed."""

    missed: str
    line: int | None
    change: str
    assumes: str
    function: str
    file: str | None
    changes: Changes


class Findings(NamedTuple):
    """`caveats` says what was not tried."""

    found: list[Finding]
    missed: int
    helped: int
    caveats: list[str]


class _Trials:
    """For `run.derived`. Each set of changes is run once, however many misses ask."""

    def __init__(self, run: Recording) -> None:
        execution = replayer_of(run).run
        require_ir(execution.program)
        # Steps are numbered otherwise in a changed run, so none is skipped in any.
        self._inputs = (
            execution.route.program,
            execution.settings.replace(skip=frozenset(), codegen=None),
        )
        if execution.settings.skip or not run.data.is_complete:
            run = recording_of(trace_of(*self._inputs))
        self.misses, self.remedies = run.derived(Misses), Remedies(run, *self._inputs)
        self.owned = run.derived(SourceFiles).owned
        self.all = self.misses.found_in(list(self.owned))
        self._plain = {miss: self.misses.score(miss) for miss in self.all}
        self._helped: dict[frozenset[Change], set[Miss]] = {}
        self._locks: dict[frozenset[Change], threading.Lock] = {}
        self.failures: dict[Changes, str] = {}

    @property
    def count(self) -> int:
        return len(self._helped)

    def _run(self, changes: Changes) -> set[Miss]:
        try:
            theirs = Misses(recording_of(trace_of(*made(changes, *self._inputs))))
            pairs = ((m, zip(theirs.score(m), own, strict=False)) for m, own in self._plain.items())
            return {miss for miss, scores in pairs if all(new > old for new, old in scores)}
        except Error as problem:
            # An edit to the source is a guess, and one that does not compile was a wrong guess.
            if not (isinstance(problem, InputError) and any(each.source for each in changes)):
                self.failures[changes] = str(problem).partition("\n")[0]
            return set()

    def works(self, miss: Miss, *changes: Change) -> bool:
        with self._locks.setdefault(key := frozenset(changes), threading.Lock()):
            if key not in self._helped:
                self._helped[key] = self._run(changes) if changes else set()
        return miss in self._helped[key]

    def _cut_down(self, miss: Miss, changes: Iterable[Change], kept: Changes = ()) -> Changes:
        """Those of the changes that are needed beside `kept`."""
        needed = tuple(changes)
        for each in needed[::-1]:
            rest = tuple(other for other in needed if other != each)
            needed = rest if self.works(miss, *rest, *kept) else needed
        return needed

    def _alone(
        self, miss: Miss, options: list[list[Change]], edits: list[list[Change]]
    ) -> Iterator[Changes]:
        for own in edits:
            if self.works(miss, *own):
                singles: list[Changes] = [(each,) for each in own if self.works(miss, each)]
                yield from singles or [self._cut_down(miss, own)]
        for family in options:
            # If the one that assumes the most does not help, none does.
            if miss.kind == "call" or self.works(miss, family[-1]):
                yield from next(([(each,)] for each in family if self.works(miss, each)), [])

    def _together(
        self, miss: Miss, options: list[list[Change]], edits: Changes
    ) -> Iterator[Changes]:
        chosen: list[Changes] = [(family[-1],) for family in options]

        def all_of(parts: list[Changes]) -> Changes:
            return tuple(each for part in parts for each in part)

        if not self.works(miss, *all_of(chosen), *edits):
            return
        if self.works(miss, *all_of(chosen)):
            edits = ()
        for at, family in enumerate(options):
            others = all_of(chosen[:at] + chosen[at + 1 :]) + edits
            choices: list[Changes] = [(), *((each,) for each in family)]
            chosen[at] = next(own for own in choices if self.works(miss, *others, *own))
        yield self._cut_down(miss, edits, all_of(chosen)) + all_of(chosen)

    def findings(self, miss: Miss, calls: int) -> list[Finding]:
        file, line = place = self.misses.place_of(miss)
        options, edits = self.remedies.options(miss), self.remedies.edits(miss, place)
        if miss.kind == "call":
            options = [self.remedies.for_call(self.misses.refusals_of(miss)[-1], calls)]
        found = list(self._alone(miss, options, edits))
        if not found and miss.kind != "call":
            every = tuple(dict.fromkeys(each for own in edits for each in own))
            found = list(self._together(miss, options, every))
        return [
            Finding(
                missed=miss.words,
                line=line or None,
                change=" and ".join(each.words for each in own),
                assumes="; ".join(each.assumes for each in own),
                function=miss.function,
                file=file or None,
                changes=own,
            )
            for own in found
        ]


def findings_for(trace: Trace, function: str | None) -> Findings:
    """An interrupt gives those that are done."""
    stop = threading.Event()

    def check(_: str) -> None:
        if stop.is_set():
            raise InterruptedError

    def work(miss: Miss) -> list[Finding]:
        with progress_shown_by(check):
            return trials.findings(miss, calls)

    with ThreadPoolExecutor(cores()) as pool, progress("Trying changes", "run") as report:
        trials = recording_of(trace).derived(_Trials)
        named = function and function_named(function, trials.owned)
        misses = [
            m for m in trials.all if (m.function == named if named else trials.owned[m.function])
        ]
        calls, caveats = sum(miss.kind == "call" for miss in misses), []
        futures = [pool.submit(work, miss) for miss in misses]
        try:
            while wait(futures, TICK_SECONDS).not_done:
                report(trials.count)
        except KeyboardInterrupt:
            caveats.append("Interrupted: this has only what had been found.")
        finally:
            done = [future for future in futures if future.done()]
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
    results = [future.result() for future in done]
    for changes, words in trials.failures.items():
        caveats.append(
            f"{' and '.join(each.words for each in changes)} could not be tried: {words}"
        )
    found = list({each[:-1]: each for own in results for each in own}.values())
    return Findings(found, len(misses), sum(map(bool, results)), caveats)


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
    text = dict.fromkeys(("change", "assumes", "function", "file"), str)
    return frame((each[:-1] for each in findings.found), {"missed": str, "line": "Int64", **text})
