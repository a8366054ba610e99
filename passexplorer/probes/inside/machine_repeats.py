"""Watches one step of the back end again, until a run has the recorded code on both sides of it.

Only our own LLVM can be watched, whoever ran the step. `machine_setups.py` has the ways that are
tried, and native/inside/MachineStep.h what the jobs share.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm, pass_frames
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.stack import StackFrame
from passexplorer.errors import Error, RunError
from passexplorer.probes.inside.machine_setups import MachineSetup, is_hosted, machine_setups_for
from passexplorer.probes.inside.machine_text import MachineTextMatcher, RecordedInstruction
from passexplorer.probes.marks import is_of_other_llvm
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.replays import answers_in
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import StepData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.toolchains.installed import LLVM_MAJOR

# The instructions of some functions, by their names.
_Code = dict[str, list[RecordedInstruction]]


class NotRepeatedError(RunError):
    """No run of our own LLVM has the machine code that a step has in the recording."""


@dataclass(frozen=True)
class MachineRepeat:
    """A repeat of a step of the back end, which has been found to have the recorded code."""

    outcome: Outcome
    # The job's JSON.
    answer: dict[str, Any]
    matcher: MachineTextMatcher
    # The instructions of each of the step's functions, in order, without those for a debugger.
    before: _Code
    after: _Code
    # What a log did not show of the IR on which the step was repeated.
    omissions: tuple[str, ...]

    def translate(self, text: str) -> str:
        """Some text of the repeat, with the recording's unnamed globals and temporary symbols."""
        return self.matcher.translate(text)

    @functools.cached_property
    def stacks(self) -> list[list[str]]:
        """The names of the functions in each call stack of the answer, from the inside out."""
        labels = pass_frames.labels_of(StackFrame(*frame) for frame in self.answer["frames"])
        return [[labels[frame] for frame in stack] for stack in self.answer["stacks"]]


def _run_watched(
    run: RecordedRun, step: StepData, setup: MachineSetup, job: str, arguments: tuple[object, ...]
) -> Outcome | None:
    """Run a job on a setup. Returns None if the back end failed there, or never ran the pass."""
    wanted = {
        "pass": step.name,
        "function": setup.function,
        "earlier": setup.earlier_runs,
        "empties_others": setup.empties_others,
        "starts_at_selection": setup.starts_at_selection,
    }
    limits = setup_of(run).limits
    outcome = llvm.run_job(
        job, setup.request, wanted, *arguments, limits=limits, doing="Watching the step", unit=""
    )
    try:
        outcome.value(f"Running the back end again, to watch step {step.number},")
    except Error:
        if outcome.limit_passed or setup.is_same_run:
            raise
        return None
    return outcome if outcome.is_done else None


def _matched_sides(
    step: StepData, answer: dict[str, Any], matcher: MachineTextMatcher
) -> tuple[_Code, _Code] | None:
    """The recorded code before and after a step; None if a repeat's answer has other code."""
    before = matcher.match(answer["before"], step.before, step.functions)
    after = matcher.match(answer["after"], step.after, step.functions)
    if before is None or after is None:
        return None
    return before, after


def _why_it_differs(run: RecordedRun, step: StepData, omissions: tuple[str, ...]) -> str:
    """The message for a step that no setup repeats."""
    what = in_words(f"step {step.number}, {step.name} on {step.where}")
    if run.runner.can(Need.SAME_RUN) and not is_hosted(run):
        return (
            f"Run again, the back end had other code at {what}, than in this trace. A pass is not "
            "deterministic, or a file that it reads has changed. The diff is as it was recorded."
        )
    start = (
        f"Only the built-in LLVM {LLVM_MAJOR} can be watched, and its back end does not have the "
        f"code that this trace has at {what}."
    )
    if not is_from_log(run.data):
        return (
            f"{start} The code depends on how the compiler or a plugin set the back end up, or on "
            "a file that it read. The diff is as it was recorded."
        )
    cause = "A log does not tell the back end's options, and may lack the function's IR."
    if is_of_other_llvm(run):
        cause = f"A back end changes from one release of LLVM to the next. {cause}"
    if omissions:
        cause += f" Also, {'; '.join(omissions)}."
    return (
        f"{start} {cause} To have LLVM {LLVM_MAJOR}'s back end compile the same IR, use "
        "px.run(trace.final, '', codegen=True)."
    )


def repeat_machine_step(
    run: RecordedRun,
    number: int,
    job: str,
    *arguments: object,
    accepts: Callable[[MachineRepeat], bool] = lambda _: True,
) -> MachineRepeat:
    """Watch a step of the back end with a native job, whose first argument is a `WantedStep`.

    `accepts` may hold more of a repeat against the recording. Raises `NotRepeatedError` if no
    run of our own LLVM has the recorded code before and after the step.
    """
    step = run.data.step(number)
    omissions: tuple[str, ...] = ()
    for setup in machine_setups_for(run, step):
        omissions = omissions or setup.omissions
        outcome = _run_watched(run, step, setup, job, arguments)
        if outcome is None:
            continue
        answer, matcher = answers_in(outcome)[0], MachineTextMatcher(run)
        sides = _matched_sides(step, answer, matcher)
        if sides is None:
            continue
        repeat = MachineRepeat(outcome, answer, matcher, *sides, setup.omissions)
        if accepts(repeat):
            return repeat
    raise NotRepeatedError(_why_it_differs(run, step, omissions))
