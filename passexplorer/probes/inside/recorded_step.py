"""A recorded step in the form in which a repeat of it can be held against it."""

import functools

from passexplorer.analysis.excerpt import Excerpt, excerpt_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine import llvm
from passexplorer.engine.log import Log
from passexplorer.probes.inside import own_llvm
from passexplorer.probes.inside.comparison import ModuleChange, StepComparison
from passexplorer.probes.inside.setups import globals_of_step, recorded_change
from passexplorer.probes.readable_ir import printed_by_llvm
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.trace_data import versions_alone
from passexplorer.store.data import StepData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.recording import Recording


def whole_change_of(recording: Recording) -> ModuleChange:
    """A recording's first version and its last."""
    last_version = int(recording.data.deltas["version"].max(initial=1))
    return ModuleChange(ModuleState(recording, 1), ModuleState(recording, last_version))


def recording_in(log: Log, like: RecordedRun) -> Recording:
    """The versions of the module in a job's log, with no steps, described as another run is."""
    return Recording(versions_alone(like.data, log, list(log.strings)))


class RecordedStep:
    """Judges repeats of one step."""

    def __init__(self, run: RecordedRun, step: StepData) -> None:
        self._run = run
        self._step = step
        self._is_from_log = is_from_log(run.data)
        self.names = globals_of_step(run, step)

    def _read_again(self, state: ModuleState) -> tuple[ModuleState, dict[str, str]]:
        """The step's globals in a log, as our LLVM spells them once it has read them.

        Also returns the log's number for each unnamed global of the result.
        """
        present = {item.name for item in state.globals}
        excerpt = excerpt_of(state, sorted(self.names & present), debug_info=False)
        request = own_llvm.request_for_pass(self._run, excerpt.text.encode(), "")
        limits, doing = setup_of(self._run).limits, "Reading the IR"
        outcome = llvm.run_job("record", request, limits=limits, doing=doing, unit="")
        if not outcome.is_done:
            # If LLVM cannot read the excerpt, this raises an error that says what is behind that.
            printed_by_llvm(self._run, excerpt)
        outcome.value(doing)
        read = ModuleState(recording_in(outcome.log, self._run), 1)
        return read, dict(zip(read.unnamed_globals, excerpt.unnamed_globals, strict=False))

    @functools.cached_property
    def change(self) -> ModuleChange:
        """The two sides to compare with. Raises `InputError` if a log's cannot be read."""
        change = recorded_change(self._run, self._step)
        if not self._is_from_log:
            return change
        before, numbers_before = self._read_again(change.before)
        after, numbers_after = self._read_again(change.after)
        return ModuleChange(before, after, numbers_before, numbers_after)

    def compare(self, repeat: Recording, excerpt: Excerpt | None) -> StepComparison | None:
        """How a repeat's globals pair with the step's, if it changed those as the step did.

        `excerpt` is the repeat's input, if that was built from the recording.
        """
        comparison = StepComparison(
            whole_change_of(repeat),
            self.change,
            unnamed_globals=excerpt.unnamed_globals if excerpt else None,
            is_from_log=self._is_from_log,
        )
        return comparison if comparison.agrees_on(self.names) else None
