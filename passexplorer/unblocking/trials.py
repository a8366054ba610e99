"""Runs of a program with changes, and whether each did what the program's own run missed."""

import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from passexplorer.errors import Error, InputError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.editing import compiled_afresh
from passexplorer.programs.program import Program
from passexplorer.queries.measuring import cores, ending_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.unblocking.changes import Change, apply_changes, has_effect
from passexplorer.unblocking.misses import (
    SAYS_DONE,
    SAYS_MISSED,
    Contrast,
    Miss,
    Misses,
    remarks_with_passes,
)

Changes = tuple[Change, ...]
# Has another thread do some work.
Start = Callable[[Callable[[], object]], object]
# A trial that proves needless is stopped, which takes as long as a quicker one would.
_SLOW_NANOSECONDS = 200_000_000


@dataclass
class _Trial:
    """What is known of the run with one set of changes. Its code is too large to keep."""

    changes: Changes
    contrast: Contrast | None = None
    helps: dict[Miss, bool] = field(default_factory=dict)
    has_failed: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    def verdict(self, miss: Miss) -> bool | None:
        """None if it takes a run."""
        if self.has_failed:
            return False
        return self.helps.get(miss, self.contrast and self.contrast.verdict(miss))


class Trials:
    """Each set of changes is run once, however many misses ask, and on the whole program.

    A part of the program would be quicker, but what LLVM does to a function depends on its callers.
    """

    def __init__(self, run: RecordedRun, program: Program, settings: Settings) -> None:
        self._run, self._inputs = run, (program, settings)
        self._misses = run.cached(Misses)
        self.has_effect = functools.cache(lambda change: has_effect(change, program))
        self._trials: dict[frozenset[Change], _Trial] = {}
        self._core_count = cores()
        self._cores = threading.Semaphore(self._core_count)
        # Those that have a core, or wait for one.
        self._busy: set[Changes] = set()
        self._is_slow = int(run.data.steps["nanoseconds"].sum()) > _SLOW_NANOSECONDS
        # A run settles all of these, since some take its code.
        self.asked: set[Miss] = set()
        # The words of the changes that were run for a miss, alone or not, and did not do it.
        self.in_vain: dict[Miss, set[str]] = {}
        self.failures: dict[Changes, str] = {}
        self.count = 0

    @functools.cached_property
    def _compiles_unedited(self) -> bool:
        """It does not if its compiler is gone, or a file that was too large to keep has changed."""
        try:
            compiled_afresh(self._inputs[0])
        except InputError:
            return False
        return True

    def _settle(self, trial: _Trial) -> None:
        inputs = apply_changes(trial.changes, *self._inputs, will_be_run=True)
        if not (ending := ending_of(self._run, *inputs, SAYS_DONE, SAYS_MISSED)):
            run = trace_of(*apply_changes(trial.changes, *self._inputs)).recording
            ending = run, list(remarks_with_passes(run))
        theirs = Misses(ending[0])
        contrast = self._misses.contrast(theirs, ending[1])
        for miss in self.asked.copy():
            if contrast.verdict(miss) is None:
                trial.helps[miss] = self._misses.is_done_in(theirs, contrast, miss)
        trial.contrast = contrast

    def _trial(self, changes: Iterable[Change]) -> _Trial:
        own = tuple(filter(self.has_effect, changes))
        return self._trials.setdefault(frozenset(own), _Trial(own, has_failed=not own))

    def works(self, miss: Miss, *changes: Change) -> bool:
        """Whether a run with these changes does what was missed, which is among the `asked`."""
        with (trial := self._trial(changes)).lock:
            if trial.verdict(miss) is None:
                self._busy.add(trial.changes)
                try:
                    with self._cores:
                        self._settle(trial)
                except Error as problem:
                    trial.has_failed = True
                    # An edit to the source is a guess, and one that does not compile was wrong.
                    is_edit = isinstance(problem, InputError) and any(c.source for c in changes)
                    if not (is_edit and self._compiles_unedited):
                        self.failures[trial.changes] = str(problem)
                finally:
                    self._busy.discard(trial.changes)
                self.count += 1
            if not (trial.has_failed or trial.verdict(miss)):
                self.in_vain.setdefault(miss, set()).update(each.words for each in trial.changes)
            return bool(trial.verdict(miss))

    def has_failed(self, *changes: Change) -> bool:
        """Whether the run with these changes was tried, and did not compile or did not end."""
        return self._trial(changes).has_failed

    def first_that_works(self, miss: Miss, choices: Sequence[Changes], start: Start) -> int | None:
        """Its position. Cores that would be idle try those that are next."""
        trials = [*map(self._trial, choices)]
        for at, own in enumerate(trials):
            if own.verdict(miss) is None:
                spare = max(self._core_count - len(self._busy | {own.changes}), 0) * self._is_slow
                later = (each for each in trials[at + 1 :] if each.verdict(miss) is None)
                for each in [each for each in later if not each.lock.locked()][:spare]:
                    start(functools.partial(self.works, miss, *each.changes))
            if self.works(miss, *own.changes):
                return at
        return None
