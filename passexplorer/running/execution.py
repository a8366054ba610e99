"""Runs a pipeline in a worker, and makes TraceData of its log."""

import dataclasses
import os
import random
import re
from dataclasses import dataclass

import numpy as np

from passexplorer.analysis.agreement import first_disagreement
from passexplorer.engine import llvm
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.engine.refusals import RefusalError
from passexplorer.engine.request import Request
from passexplorer.errors import PipelineError, RunError
from passexplorer.inputs.program import Program, origin_of
from passexplorer.pipeline import flags, machine, names, plugins, syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.progress import progress
from passexplorer.running.hosting import Route, attempt, route_for
from passexplorer.running.trace_data import trace_data
from passexplorer.store.data import TraceData
from passexplorer.store.rows import dtype_of
from passexplorer.store.schema import BeforeRow, Cause, StrayRow, Subject

DETECTOR_VARIABLE = "PASSEXPLORER_DETECTOR"
# A stray edit can renumber what is made after it, so a repeat may watch the wrong thing. After
# this many, one more watches the whole module at every step.
_NARROW_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Execution:
    """A run that got as far as its passes, and what it takes to run it again."""

    # What the user gave, which `route` has worked out.
    program: Program
    chosen: Settings
    route: Route
    request: Request
    outcome: Outcome
    data: TraceData
    file_digests: tuple[bytes, ...]  # see `digests_of_files`
    # How often it had to be run again, to find the steps that made stray edits.
    repeats: int

    @property
    def plan(self) -> Plan:
        """The pipeline that ran."""
        return self.route.plan

    @property
    def settings(self) -> Settings:
        """What the user chose, with any pasted line of opt or llc taken apart."""
        return self.plan.settings

    @property
    def has_strays(self) -> bool:
        """Whether an edit is left that is not known to be on the step that made it."""
        return len(self.outcome.log[StrayRow]) > 0


def digests_of_files(plan: Plan) -> tuple[bytes, ...]:
    """Those of the plugins, and of the files that flags or parameters name, such as profiles."""
    words = [*plan.settings.flags, *re.split("[<>;,()]", syntax.unparse(plan.elements))]
    named = filter(os.path.isfile, (word.partition("=")[2] for word in words))
    return tuple(map(plugins.digest, (*plugins.files_of(plan.settings.plugins), *named)))


def _detector() -> tuple[str, int]:
    """The detector that the environment asks for, and for checking, how many steps; 0 is all."""
    value = os.environ.get(DETECTOR_VARIABLE, "")
    name, _, count = value.partition(":")
    if value not in ("", "fast", "reference", "check") and not (
        name == "check" and count.isdigit()
    ):
        raise PipelineError(
            f"{DETECTOR_VARIABLE} is fast, reference, check or check:STEPS, not {value!r}."
        )
    if name in ("fast", "check") and not llvm.has_fast_detector():
        raise PipelineError(f"{DETECTOR_VARIABLE} is {name}, but this build has no fast detector.")
    return name, int(count or 0)


def _has_started(outcome: Outcome) -> bool:
    # A result can only be an error: the back end may refuse a request after the optimiser has run.
    return not outcome.result and (len(outcome.log[BeforeRow]) > 0 or outcome.is_done)


def _unchecked_end(outcome: Outcome) -> bytes:
    """A run that crashes never has its last check of the whole module. This asks for one."""
    if outcome.is_done or outcome.limit_passed:
        return b""
    clock = outcome.log[BeforeRow]["clock"][-1]
    return np.array([(Subject.MODULE, 0, clock, clock)], dtype_of(StrayRow)).tobytes()


def _place_strays(
    outcome: Outcome, request: Request, plan: Plan, watcher: Watcher | None
) -> tuple[Outcome, int]:
    """Run again until each edit is on its step. See native/record/ChangeDetector.h."""
    may_have_strays = not request.use_reference_detector and _has_started(outcome)
    suspects = _unchecked_end(outcome) if may_have_strays else b""
    repeats = 0
    while repeats <= _NARROW_REPEATS and _has_started(outcome) and not outcome.limit_passed:
        strays = outcome.log[StrayRow].copy()
        if not (len(strays) or (suspects and not repeats)):
            break
        if repeats == _NARROW_REPEATS:
            strays["subject"], strays["first"], strays["last"] = Subject.MODULE, 0, 2**32 - 1
        suspects += strays.tobytes()
        repeats += 1
        again = dataclasses.replace(request, strays=suspects)
        repeat = llvm.record(again, plan.settings.limits, watcher)
        # If the repeat ends otherwise, the first run is still what happened.
        if repeat.is_done != outcome.is_done or repeat.limit_passed or not _has_started(repeat):
            break
        outcome = repeat
    return outcome, repeats


def _refuse(outcome: Outcome, plan: Plan) -> PipelineError:
    """Why a run did not start."""
    printed = outcome.output_tail.decode(errors="replace").strip()
    if outcome.code is not None and outcome.code > 0 and not outcome.limit_passed:
        return PipelineError(f"LLVM refused to set the run up:\n{printed}")
    try:
        outcome.value("Setting the run up")
    except RefusalError as refusal:
        if refusal.cause in (Cause.UNKNOWN_OPTION, Cause.BAD_OPTION_VALUE):
            return PipelineError(flags.explain(refusal, printed))
        return PipelineError(names.explain(refusal, plan.elements, plan.registry))
    return PipelineError(f"A flag made LLVM stop before any pass ran:\n{printed}")


def _check_against_reference(run: Execution, steps: int) -> None:
    """Raise unless the reference detector finds the same, in all steps or in a seeded sample."""
    data, dice = run.data, random.Random(0)
    # Half of a sample are steps that changed something, which are few.
    groups = (data.steps["ordinal"][data.steps["changed"] == each].tolist() for each in (1, 0))
    sample = frozenset(n for own in groups for n in dice.sample(own, min(-(-steps // 2), len(own))))
    request = dataclasses.replace(run.request, use_reference_detector=True, sample=sample)
    with progress("Running the reference detector", "step") as report:
        outcome = llvm.record(request, run.settings.limits, report)
    if outcome.is_done != data.is_complete or outcome.limit_passed:
        name, failed = ("fast", run.outcome) if outcome.is_done else ("reference", outcome)
        raise RunError(f"With the {name} detector alone, the run {failed.cause()}")
    if found := first_disagreement(data, trace_data(outcome, run.route), sample):
        raise RunError(f"The fast detector and the reference detector disagree {found}")


def _execute(
    program: Program, chosen: Settings, route: Route, detector: str, watcher: Watcher
) -> Execution:
    def request_for(route: Route) -> Request:
        return dataclasses.replace(route.request(), use_reference_detector=detector == "reference")

    digests = digests_of_files(route.plan)
    route, outcome = attempt(route, lambda r: llvm.record(request_for(r), chosen.limits, watcher))
    plan, request = route.plan, request_for(route)
    outcome, repeats = _place_strays(outcome, request, plan, watcher)
    if not _has_started(outcome):
        refusal, received = _refuse(outcome, plan), origin_of(program).received
        raise PipelineError(received.explained(str(refusal))) if received else refusal
    data = trace_data(outcome, route)
    # A pass that takes for granted what only loop-mssa offers cannot be known beforehand.
    if outcome.failure == Cause.MEMORY_SSA_LOST and not plan.isolates_licm:
        isolating = dataclasses.replace(plan, isolates_licm=True)
        if isolating.elements != plan.elements:
            route = dataclasses.replace(route, plan=isolating)
            return _execute(program, chosen, route, detector, watcher)
    if outcome.failure == Cause.WRONG_STAGE and data.failing_step:
        raise PipelineError(machine.wrong_stage(data.failing_step.name, outcome.failure_detail))
    return Execution(program, chosen, route, request, outcome, data, digests, repeats)


def execute(program: Program, settings: Settings, watcher: Watcher | None = None) -> Execution:
    """A run that fails once its passes have started is returned, not raised."""
    detector, steps_to_check = _detector()
    with progress("Running passes", "step") as report:
        run = _execute(program, settings, route_for(program, settings), detector, watcher or report)
    if detector == "check" and not run.outcome.limit_passed:
        _check_against_reference(run, steps_to_check)
    return run
