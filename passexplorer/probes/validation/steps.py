"""The probe of whether a step is right, for one step or for all of a trace's."""

import contextlib
import dataclasses
import itertools
import math
import time
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from numbers import Real

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import function_named
from passexplorer.errors import Error, InputError
from passexplorer.probes.inside import edits, reasons, rewrites
from passexplorer.probes.probe import probe
from passexplorer.probes.validation import blame
from passexplorer.probes.validation.deciding import decide_all
from passexplorer.probes.validation.questions import (
    IS_MACHINE_CODE,
    FunctionQuestion,
    questions_between,
)
from passexplorer.probes.validation.sides import FaultyRewrite
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.runners.runner import ModuleOfRun, Need, RecordedRun
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.link_steps import is_link_step
from passexplorer.support.frames import frame
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import TICK_SECONDS, progress, tick
from passexplorer.validation.problem import Knowledge

DEFAULT_SECONDS = 10
# The share of the time that goes to a step as a whole, if it can be split into single rewrites.
_SHARE_FOR_WHOLE = 0.8
# How many steps an executor is handed ahead of their results. Each holds its functions' text.
_MOST_PENDING = 256
_COLUMNS = {
    "step": int,
    "name": str,
    "function": str,
    "result": str,
    "reason": str,
    "seconds": float,
    "verdict": object,
}


def checked_seconds(seconds: object) -> float:
    """The user's `seconds=` as a float. Raises `InputError` unless it is a time."""
    if (
        isinstance(seconds, bool)
        or not isinstance(seconds, Real)
        or not 0 < float(seconds) < math.inf
    ):
        raise InputError(f"seconds takes a number above 0, not {seconds!r}.")
    return float(seconds)


def _first_step_with_globals_aa(run: RecordedRun) -> float:
    """The number of the first step that may have had GlobalsAA's facts; infinity if none did."""
    data = run.data
    if is_from_log(data):
        return 0
    names = [index for index, text in enumerate(data.strings) if "GlobalsAA" in text]
    steps = (number for name in names for number in (data.steps["class_name"] == name).nonzero()[0])
    return float(min(steps, default=math.inf))


def knowledge_of(run: RecordedRun, number: int) -> Knowledge:
    """How much of the module a step's pass may have relied on."""
    step = run.data.step(number)
    # A log's stretch, such as "(passes up to gvn)", may hold passes of any scope.
    if step.scope in ("module", "cgscc") or step.name.startswith("("):
        return Knowledge.MODULE
    if rewrites.is_inside_of_step(run.data) or number >= run.cached(_first_step_with_globals_aa):
        return Knowledge.EFFECTS
    return Knowledge.FUNCTION


def _questions_of(
    run: RecordedRun, number: int, function: str | None, knowledge: Knowledge | None = None
) -> list[FunctionQuestion | Verdict]:
    """What must be decided for a step to be right, in the whole module or in one function."""
    step = run.data.step(number)
    if step.before == step.after:
        return [Verdict(result="proved", reason="The step changed nothing.")]
    if reasons.works_on_machine_code(run, step):
        return [Verdict(result="unknown", reason=IS_MACHINE_CODE)]
    if is_link_step(step):
        reason = (
            f"{step.name} is the linker's own work. Whether it is right depends on all the files "
            "of the program, and only one module is validated."
        )
        return [Verdict(result="unknown", reason=reason)]
    before, after = ModuleState.before(run, number), ModuleState.after(run, number)
    if not run.history.between(step.before, step.after):
        reason = "The step changed only metadata or the module's own lines, which is not validated."
        return [Verdict(result="unknown", reason=reason)]
    return questions_between(before, after, knowledge or knowledge_of(run, number), function)


def changed_steps(run: RecordedRun, function: str | None = None) -> list[int]:
    """The numbers of the steps that changed the IR, or that changed the function of this symbol."""
    numbers: list[int] = run.data.steps["changed"].nonzero()[0].tolist()
    if function is None:
        return numbers
    versions = run.data.steps[["version_before", "version_after"]]
    return [
        number
        for number in numbers
        if any(state.name == function for state in run.history.between(*versions[number].item()))
    ]


def _inside_if_possible(run: RecordedRun, number: int) -> RecordedRun | None:
    """The run of a step's single rewrites, or None if the step cannot be taken apart."""
    if edits.inside_of.why_not(run, number):
        return None
    try:
        return edits.inside_of(run, number)
    except Error:
        # The pass did something else when it was run again, so its rewrites would not be these.
        return None


def _faulty_rewrite(
    inside: RecordedRun, function: str, knowledge: Knowledge, deadline: float
) -> FaultyRewrite | None:
    """The first of a wrong step's single rewrites that is itself wrong, if one is found in time."""
    candidates = changed_steps(inside, function)
    for done, rewrite in enumerate(candidates):
        if len(candidates) > 1:
            share = (deadline - time.monotonic()) / min(len(candidates) - done, 4)
            if share <= 0:
                break
            questions = _questions_of(inside, rewrite, function, knowledge)
            if decide_all(questions, share).result != "wrong":
                continue
        return blame.author_of_rewrite(inside, rewrite)
    return None


def _is_proved_by_chain(states: list[ModuleOfRun], function: str, deadline: float) -> bool:
    """Whether a function is proved, in time, to refine itself from each state to the next."""
    for before, after in itertools.pairwise(states):
        questions = questions_between(before, after, Knowledge.FUNCTION, function)
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0 or decide_all(questions, seconds_left).result != "proved":
            return False
    return True


def _seconds_for_whole(run: RecordedRun, number: int, seconds: float) -> float:
    """How long a step may take as a whole. The rest is kept for its single rewrites."""
    return seconds if edits.inside_of.why_not(run, number) else seconds * _SHARE_FOR_WHOLE


def _with_rewrites(run: RecordedRun, number: int, verdict: Verdict, seconds: float) -> Verdict:
    """A verdict, improved by looking at the step's single rewrites one by one.

    A wrong verdict gains the rewrite that is at fault. An undecided one becomes "proved" if every
    rewrite is proved.
    """
    function = verdict.function
    is_undecided = verdict.result in ("bounded", "unknown") and verdict.before and not verdict.parts
    if not function or not (is_undecided or verdict.result == "wrong"):
        return verdict
    start = time.monotonic()
    deadline = start + seconds - verdict.seconds
    if is_undecided and deadline <= start:
        return verdict
    inside = _inside_if_possible(run, number)
    if verdict.result == "wrong":
        rewrite = None
        if inside:
            rewrite = _faulty_rewrite(inside, function, knowledge_of(run, number), deadline)
        rewrite = rewrite or blame.author_of_first_difference(run, number, verdict)
        verdict = dataclasses.replace(verdict, rewrite=rewrite)
    elif inside and len(chain := changed_steps(inside, function)) > 1:
        # The pass was run again to get its rewrites, and may not have started and ended as the step
        # did. So the links to the step's own states are proved too.
        states = [ModuleState.before(run, number), ModuleState.initial(inside)]
        states += [ModuleState.after(inside, rewrite) for rewrite in chain]
        if _is_proved_by_chain([*states, ModuleState.after(run, number)], function, deadline):
            reason = f"Each of its {len(chain)} rewrites is right for all inputs."
            verdict = dataclasses.replace(verdict, result="proved", reason=reason, bound=None)
    return dataclasses.replace(verdict, seconds=verdict.seconds + time.monotonic() - start)


def _why_not_validated(run: RecordedRun, _: int | None) -> str:
    """Why no step of a run can be validated; "" if its steps can be."""
    return run.runner.why_not(Need.IR)


@probe("Validating the step", _why_not_validated)
def verdict_of(run: RecordedRun, number: int, seconds: float) -> Verdict:
    """Whether a step is right, as far as can be told in so many seconds."""
    verdict = decide_all(_questions_of(run, number, None), _seconds_for_whole(run, number, seconds))
    return _with_rewrites(run, number, verdict, seconds)


def verdicts_as_they_come(
    run: RecordedRun,
    numbers: Iterable[int],
    seconds: float = DEFAULT_SECONDS,
    function: str | None = None,
    executor: Executor | None = None,
) -> Generator[tuple[int, Verdict], None, None]:
    """Validate some steps, and yield each one's number and verdict as soon as it is decided.

    They start in the order given, on the executor or else on this machine's cores. Closing the
    iterator, or cancelling the current task, stops the work.
    """
    verdict_of.require(run)
    waiting = list(numbers)[::-1]
    pending: dict[Future[Verdict], int] = {}
    with contextlib.ExitStack() as stack:
        most_pending = _MOST_PENDING
        if executor is None:
            executor = stack.enter_context(TaskPool(cores()))
            most_pending = 2 * cores()
        stack.callback(lambda: [future.cancel() for future in pending])
        while waiting or pending:
            tick()
            if waiting and len(pending) < most_pending:
                number = waiting.pop()
                questions = _questions_of(run, number, function)
                share = _seconds_for_whole(run, number, seconds)
                pending[executor.submit(decide_all, questions, share)] = number
            has_room = waiting and len(pending) < most_pending
            for future in wait(pending, 0 if has_room else TICK_SECONDS, FIRST_COMPLETED).done:
                number = pending.pop(future)
                yield number, _with_rewrites(run, number, _verdict_in(future), seconds)


def _verdict_in(future: Future[Verdict]) -> Verdict:
    """A finished future's verdict. One step's failure must not lose the results of the others."""
    try:
        return future.result()
    except Exception as problem:
        return Verdict(result="unknown", reason=f"The search failed: {problem!r}")


def verdicts_table(
    run: RecordedRun, function: str | None, executor: Executor | None, seconds: float
) -> pd.DataFrame:
    """The DataFrame of `Trace.validate`."""
    if not (executor is None or hasattr(executor, "submit")):
        raise InputError(
            "executor takes a concurrent.futures.Executor, such as a Dask client's "
            f"get_executor(), not {executor!r}."
        )
    if function is not None:
        function = function_named(str(function), run.cached(SourceFiles).is_mine_by_function)
    numbers = changed_steps(run, function)
    verdicts: dict[int, Verdict] = {}
    with (
        progress(f"Validating {len(numbers):,} steps", "step") as report,
        contextlib.closing(
            verdicts_as_they_come(run, numbers, seconds, function, executor)
        ) as results,
    ):
        for number, verdict in results:
            verdicts[number] = verdict
            report(len(verdicts))
    rows = []
    for number in numbers:
        step, verdict = run.data.step(number), verdicts[number]
        name = verdict.function or (step.functions[0] if len(step.functions) == 1 else None)
        rows.append(
            (number, step.name, name, verdict.result, verdict.reason, verdict.seconds, verdict)
        )
    return frame(rows, _COLUMNS).set_index("step")
