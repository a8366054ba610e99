"""Runs a program with changes, and tells whether each run did what the baseline missed."""

import functools
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

from passexplorer.errors import Error, InputError, PipelineError
from passexplorer.programs.editing import compile_again
from passexplorer.runners.program_runner import TrialRun
from passexplorer.runners.table import choose_runner
from passexplorer.running.run import trace_of
from passexplorer.tasks.executor import cores
from passexplorer.unblocking.baselines import Baseline, as_trial, for_trial
from passexplorer.unblocking.changes import Change, apply_changes, has_effect
from passexplorer.unblocking.miss import Miss, TrialSummary
from passexplorer.unblocking.misses import MISSED_REMARK_PASSES, PASSED_REMARK_PASSES, Misses

Changes = tuple[Change, ...]
# Only slower runs than this are tried ahead. A run that proves needless is stopped, and stopping
# one takes as long as finishing a quicker one.
_SLOW_RUN_SECONDS = 0.2


@dataclass
class _ChangeTrial:
    """What is known of the run with one set of changes. Its code is too large to keep."""

    changes: Changes
    baseline: Baseline
    has_failed: bool
    runner_name: str = ""
    summary: TrialSummary | None = None
    # For each miss on which the remarks were not decisive, whether the final code has it fixed.
    is_done_in_code: dict[Miss, bool] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


class ChangeTrials:
    """Runs each set of changes once, however many misses ask, and on the whole program.

    A part of the program would be quicker, but what LLVM does to a function depends on its callers.
    `source_baseline` is the one for changes that compile the source. It differs from `baseline`
    only for a saved trace, whose source this machine's compiler compiles.
    """

    def __init__(self, baseline: Baseline, source_baseline: Baseline) -> None:
        self._baseline = baseline
        self._source_baseline = source_baseline
        self._has_effect = functools.cache(lambda change: has_effect(change, baseline.program))
        self.in_source_baseline = functools.cache(self._find_in_source_baseline)
        self._trials: dict[frozenset[Change], _ChangeTrial] = {}
        self._core_count = cores()
        self._free_cores = threading.Semaphore(self._core_count)
        # The trials that have a core, or wait for one.
        self._busy: set[Changes] = set()
        self._is_slow = baseline.recorded.known_seconds > _SLOW_RUN_SECONDS
        # Each run is judged for all of these misses at once, while its code is at hand.
        self.misses_to_judge: set[Miss] = set()
        # For each miss, the changes that were run for it, alone or with others, and did not do it.
        self.tried_in_vain: dict[Miss, set[str]] = {}
        # The message of each set of changes that could not be run.
        self.failures: dict[Changes, str] = {}
        self.run_count = 0

    def _find_in_source_baseline(self, miss: Miss) -> Miss | None:
        """Return the same miss in the source's baseline, or None if that run does not miss it."""
        if self._source_baseline is self._baseline:
            return miss
        in_source = self._source_baseline.misses
        for counterpart in in_source.find_in([miss.function]):
            if self._baseline.misses.translate(in_source, counterpart) == miss:
                return counterpart
        return None

    def _in_baseline_of(self, trial: _ChangeTrial, miss: Miss) -> Miss | None:
        return miss if trial.baseline is self._baseline else self.in_source_baseline(miss)

    def _has_done(self, trial: _ChangeTrial, miss: Miss) -> bool | None:
        """Tell whether a trial did what was missed; None if it must be run to tell."""
        counterpart = self._in_baseline_of(trial, miss)
        if trial.has_failed or counterpart is None:
            return False
        if miss in trial.is_done_in_code:
            return trial.is_done_in_code[miss]
        return trial.summary.has_done(counterpart) if trial.summary else None

    @functools.cached_property
    def _compiles_unedited(self) -> bool:
        """Whether the source still compiles as it is.

        It does not if its compiler is gone, or if a file that was too large to keep has changed.
        """
        try:
            compile_again(self._baseline.program)
        except InputError:
            return False
        return True

    def _run(self, changes: Changes) -> TrialRun:
        """Apply the changes to the program and the settings, and run the pipeline on the result."""
        program, settings = self._baseline.program, for_trial(self._baseline.settings)
        runner = choose_runner(*apply_changes(changes, program, settings, will_be_run=True))
        if self._baseline.misses.follows_link and not runner.follows_link:
            raise PipelineError("a run with it is of this file alone, and not of the real link.")
        trial = runner.run_trial(self._baseline.run, PASSED_REMARK_PASSES, MISSED_REMARK_PASSES)
        # Only a recorded run can mend a run that did not reach its end, or say why it did not.
        return trial or as_trial(trace_of(*apply_changes(changes, program, settings)).recording)

    def _run_and_judge(self, trial: _ChangeTrial) -> None:
        """Run a trial, and store in it which of the missed optimisations now happen."""
        result = self._run(trial.changes)
        before, after = trial.baseline.misses, Misses(result)
        summary = before.summarise(after)
        for miss in self.misses_to_judge.copy():
            counterpart = self._in_baseline_of(trial, miss)
            if counterpart and summary.has_done(counterpart) is None:
                trial.is_done_in_code[miss] = before.is_done_in_code(after, summary, counterpart)
        trial.runner_name = result.run.runner.name
        trial.summary = summary

    def _run_on_a_free_core(self, trial: _ChangeTrial) -> None:
        """Wait for a core, then run and judge a trial. An error is recorded, not raised."""
        self._busy.add(trial.changes)
        try:
            with self._free_cores:
                self._run_and_judge(trial)
        except Error as problem:
            trial.has_failed = True
            # An edit to the source is a guess, and one that does not compile was a wrong guess.
            edits_source = any(change.source for change in trial.changes)
            if not (edits_source and isinstance(problem, InputError) and self._compiles_unedited):
                self.failures[trial.changes] = str(problem)
        finally:
            self._busy.discard(trial.changes)
        self.run_count += 1

    def _trial_of(self, changes: Iterable[Change]) -> _ChangeTrial:
        """The one trial for those of these changes that have an effect. This does not run it."""
        effective = tuple(filter(self._has_effect, changes))
        needs_compiler = any(change.needs_compiler for change in effective)
        baseline = self._source_baseline if needs_compiler else self._baseline
        trial = _ChangeTrial(effective, baseline, has_failed=not effective)
        return self._trials.setdefault(frozenset(effective), trial)

    def works(self, miss: Miss, *changes: Change) -> bool:
        """Tell whether a run with these changes fixes a miss, which is in `misses_to_judge`."""
        trial = self._trial_of(changes)
        with trial.lock:
            if self._has_done(trial, miss) is None:
                self._run_on_a_free_core(trial)
            has_done = bool(self._has_done(trial, miss))
            if not (has_done or trial.has_failed) and self._in_baseline_of(trial, miss):
                descriptions = (change.words for change in trial.changes)
                self.tried_in_vain.setdefault(miss, set()).update(descriptions)
            return has_done

    def has_failed(self, *changes: Change) -> bool:
        """Tell whether the run with these changes was tried, and did not compile or did not end."""
        return self._trial_of(changes).has_failed

    def runner_name(self, changes: Changes) -> str:
        """Return who ran the trial of these changes, or "" if it has not run."""
        return self._trial_of(changes).runner_name

    def first_that_works(
        self, miss: Miss, choices: Sequence[Changes], pool: Executor
    ) -> int | None:
        """Return the index of the first choice that works, or None.

        Later choices run speculatively on idle cores, in the `pool`.
        """
        trials = [self._trial_of(changes) for changes in choices]
        for index, trial in enumerate(trials):
            if self._is_slow and self._has_done(trial, miss) is None:
                idle_cores = max(self._core_count - len(self._busy | {trial.changes}), 0)
                not_started = [
                    later
                    for later in trials[index + 1 :]
                    if self._has_done(later, miss) is None and not later.lock.locked()
                ]
                for later in not_started[:idle_cores]:
                    pool.submit(self.works, miss, *later.changes)
            if self.works(miss, *trial.changes):
                return index
        return None
