"""What would it take for LLVM to do what it missed?"""

import functools
import itertools
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import function_named, in_words
from passexplorer.errors import Error, InputError
from passexplorer.frames import frame
from passexplorer.inputs import editing
from passexplorer.inputs.program import origin_of
from passexplorer.progress import TICK_SECONDS, progress, progress_shown_by
from passexplorer.queries.measuring import cores, remarks_of, require_ir
from passexplorer.queries.misses import (
    SCORED,
    Miss,
    Misses,
    Remarked,
    remarks_with_passes,
    summary_of,
)
from passexplorer.queries.remedies import Change, Remedies, has_effect, made
from passexplorer.running.replayer import replayer_of
from passexplorer.running.run import trace_of
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Remark
from passexplorer.trace.trace import Trace, recording_of

Changes = tuple[Change, ...]
# Has another thread do some work.
_Start = Callable[[Callable[[], object]], None]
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


class Findings(NamedTuple):
    """`caveats` says what was not tried. Those that no change helped have an empty `change`."""

    found: list[Finding]
    missed: int
    helped: int
    caveats: list[str]
    unhelped: list[Finding]


@dataclass
class _Trial:
    """What is known of the run with one set of changes. The run itself is too large to keep."""

    changes: Changes
    remarks: dict[Miss, Remarked] | None = None
    helps: dict[Miss, bool] = field(default_factory=dict)
    has_failed: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Trials:
    """For `run.derived`. Each set of changes is tried once, however many misses ask.

    Remarks settle most trials, and come from a run with no recording. A trial is recorded only if
    a miss needs its final code.
    """

    def __init__(self, run: Recording, may_compile: bool) -> None:
        execution = replayer_of(run).run
        require_ir(execution.program)
        # Steps are numbered otherwise in a changed run, so none is skipped in any.
        self._inputs = (
            execution.route.program,
            execution.settings.replace(skip=frozenset(), codegen=None),
        )
        if execution.settings.skip or not run.data.is_complete:
            run = recording_of(trace_of(*self._inputs))
        self.misses = run.derived(Misses)
        self.remedies = Remedies(run, *self._inputs, may_compile=may_compile)
        self.owned = run.derived(SourceFiles).owned
        self.misses_in = functools.cache(self._misses_in)
        self._has_effect = functools.cache(lambda change: has_effect(change, self._inputs[0]))
        # The scores of the misses that have been asked about.
        self._plain: dict[Miss, tuple[float, ...]] = {}
        self._trials: dict[frozenset[Change], _Trial] = {}
        self._cores = threading.Semaphore(cores())
        self._findings: dict[tuple[Miss, int], list[Finding]] = {}
        self.failures: dict[Changes, str] = {}
        self.count = 0

    def _misses_in(self, function: str | None) -> list[Miss]:
        if function and not self.misses.is_there(function):
            # It may have been inlined everywhere.
            places = ((miss, self.misses.place_of(miss)) for miss in self.misses_in(None))
            return [m for m, place in places if self.remedies.owners(m, place)[0] == function]
        names = [function] if function else [name for name, own in self.owned.items() if own]
        found = self.misses.found_in(names)
        self._plain.update({m: self.misses.score(m, self.misses.remarked(m)) for m in found})
        return found

    def is_outdated(self, misses: list[Miss]) -> bool:
        """Whether trials are still to be compiled, and would be of another program."""
        if not self.remedies.can_compile:
            return False
        searched = {miss for miss, _ in self._findings.copy()}
        is_done = all(miss.kind == "call" or miss in searched for miss in misses)
        return not (is_done or editing.compiles_as_before(self._inputs[0]))

    def _has_any_effect(self, changes: list[Change]) -> bool:
        return any(map(self._has_effect, changes))

    def _by_remarks(self, trial: _Trial, miss: Miss) -> bool | None:
        if trial.remarks is None:
            return None
        return self.misses.is_done_by(miss, trial.remarks.get(miss, Remarked()))

    def _run(self, trial: _Trial, miss: Miss) -> None:
        """As much as this miss takes. A recording settles all the misses that are known."""
        known, inputs, run = self._plain.copy(), None, None
        if trial.remarks is None and any(each.kind != "check" for each in known):
            inputs = made(trial.changes, *self._inputs, will_be_run=True)
            remarks: Iterable[tuple[str, Remark]] | None = remarks_of(*inputs, SCORED)
            if remarks is None:
                run = recording_of(trace_of(*made(trial.changes, *self._inputs)))
                remarks = remarks_with_passes(run)
            trial.remarks = summary_of(remarks)
        if not run and self._by_remarks(trial, miss) is not None:
            return
        run = run or recording_of(trace_of(*inputs or made(trial.changes, *self._inputs)))
        theirs = Misses(run)
        for each, own in known.items():
            if self._by_remarks(trial, each) is None:
                scores = theirs.score(each, (trial.remarks or {}).get(each, Remarked()))
                trial.helps[each] = all(new > old for new, old in zip(scores, own, strict=False))

    def _verdict(self, trial: _Trial, miss: Miss) -> bool | None:
        found = self._by_remarks(trial, miss)
        if found is None:
            return trial.helps.get(miss, False if trial.has_failed else None)
        return found

    def works(self, miss: Miss, *changes: Change) -> bool:
        if not (changes := tuple(filter(self._has_effect, changes))):
            return False
        trial = self._trials.setdefault(frozenset(changes), _Trial(changes))
        with trial.lock:
            if self._verdict(trial, miss) is None:
                try:
                    with self._cores:
                        self._run(trial, miss)
                except Error as problem:
                    trial.has_failed, trial.remarks = True, None
                    # An edit to the source is a guess, and one that does not compile was wrong.
                    if not (isinstance(problem, InputError) and any(c.source for c in changes)):
                        self.failures[changes] = str(problem)
                self.count += 1
            return bool(self._verdict(trial, miss))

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

    def findings(self, miss: Miss, calls: int, start: _Start) -> list[Finding]:
        key = miss, calls * (miss.kind == "call")
        if key not in self._findings:
            self._findings[key] = self._search(miss, calls, start)
        return self._findings[key]

    def _search(self, miss: Miss, calls: int, start: _Start) -> list[Finding]:
        place = self.misses.place_of(miss)
        options, edits = self.remedies.options(miss), self.remedies.edits(miss, place)
        if miss.kind == "loop":
            own_calls = (each for each in self.misses_in(miss.function) if each.kind == "call")
            refusals = (self.misses.refusals_of(each)[-1] for each in own_calls)
            edits += [[*dict.fromkeys(c for r in refusals for c in self.remedies.unlocking(r))]]
        if miss.kind == "call":
            options = [self.remedies.for_call(self.misses.refusals_of(miss)[-1], calls)]
        else:
            # `_alone` takes these in turn, and what it tries for one does not depend on another.
            parts = [self._alone(miss, [], [own]) for own in edits if self._has_any_effect(own)]
            parts += (self._alone(miss, [own], []) for own in options if self._has_any_effect(own))
            for part in parts[1:]:
                start(functools.partial(list, part))
        found = list(self._alone(miss, options, edits))
        if miss.kind != "call" and all(own[0].is_fast_math for own in found):
            every = tuple(dict.fromkeys(each for own in edits for each in own))
            found = list(dict.fromkeys([*self._together(miss, options, every), *found]))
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
        )


def _in_order_of_trial(misses: list[Miss]) -> Iterator[Miss]:
    """In each function, those that take a recording come first, so that one compile serves all."""
    for _, own in itertools.groupby(misses, lambda miss: miss.function):
        yield from sorted(own, key=lambda miss: miss.kind not in ("load", "check"))


def _trials_for(run: Recording, function: str | None) -> tuple[_Trials, list[Miss], list[str]]:
    """With the misses to ask them about, and what the user should know of both."""
    trials, caveats = run.derived(_Trials, True), []
    function = function and function_named(function, trials.owned)
    build = origin_of(replayer_of(run).run.route.program).build
    if trials.is_outdated(trials.misses_in(function)):
        trials = run.derived(_Trials, False)
        caveats.append(
            f"{run.data.program} no longer compiles to this run's IR: has a header changed? "
            f"{_IN_THE_IR} Run it again to try them all."
        )
    elif build and build.is_edited:
        caveats.append(f"This program's IR has been edited. {_IN_THE_IR}")
    misses = trials.misses_in(function)
    if function and not (misses or trials.misses.is_there(function)):
        caveats.append(
            f"{in_words(function)} is not in the final code, and nothing that was missed is "
            "on its lines. Ask about a function that called it."
        )
    return trials, misses, caveats


def findings_for(trace: Trace, function: str | None) -> Findings:
    """An interrupt gives those that are done."""
    stop = threading.Event()

    def check(_: str) -> None:
        if stop.is_set():
            raise InterruptedError

    def stoppable(work: Callable[[], object]) -> None:
        with progress_shown_by(check):
            work()

    def start(work: Callable[[], object]) -> None:
        ahead.submit(stoppable, work)

    def search(miss: Miss) -> list[Finding]:
        with progress_shown_by(check):
            return trials.findings(miss, calls, start)

    with (
        ThreadPoolExecutor(cores()) as ahead,
        ThreadPoolExecutor(cores()) as pool,
        progress("Trying changes", "run") as report,
    ):
        trials, misses, caveats = _trials_for(recording_of(trace), function)
        calls = sum(miss.kind == "call" for miss in misses)
        submitted = {miss: pool.submit(search, miss) for miss in _in_order_of_trial(misses)}
        try:
            while wait(submitted.values(), TICK_SECONDS).not_done:
                report(trials.count)
        except KeyboardInterrupt:
            caveats.append("Interrupted: this has only what had been found.")
        finally:
            done = [miss for miss in misses if submitted[miss].done()]
            stop.set()
            for executor in (pool, ahead):
                executor.shutdown(wait=False, cancel_futures=True)
    results = [submitted[miss].result() for miss in done]
    unhelped = [trials.finding(m, ()) for m, own in zip(done, results, strict=True) if not own]
    for changes, words in trials.failures.items():
        caveats.append(
            f"{' and '.join(each.words for each in changes)} could not be tried: {words}"
        )
    found = list({each[:-1]: each for own in results for each in own}.values())
    return Findings(found, len(misses), sum(map(bool, results)), caveats, unhelped)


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
