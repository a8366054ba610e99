"""Runs one step again under native/inside/InsideJob.h, and makes sure that it does the same.

Only our own LLVM can be watched. So a step that the user's compiler ran is repeated here: within
the same pipeline as opt makes it or, failing that, alone, on the module that the compiler gave it.
A step of the back end is repeated within the back end, on the compiler's optimised module and with
the compiler's target machine.
"""

import dataclasses
import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm, pass_frames
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import Request
from passexplorer.engine.stack import Frame
from passexplorer.errors import Error, RunError
from passexplorer.probes.inside.inside_data import InsideData
from passexplorer.probes.inside.lone_pass import LonePass
from passexplorer.probes.inside.reasons import safe_place_of
from passexplorer.probes.inside.rewrites import RewriteTrace
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import Replays
from passexplorer.store.data import StepData, TraceData
from passexplorer.store.history import History
from passexplorer.store.schema import Document

# Passes that clang adds to its pipeline, in the forms that it gives them by default.
_CLANGS_FORMS = {
    "declare-to-assign": ("module-declare-to-assign",),
    "asan": ("asan<use-after-scope>",),
    # LLVM has one class, and so one name for a step, for this and pgo-instr-gen.
    "ctx-instr-gen": ("pgo-instr-gen",),
    "msan": ("msan<eager-checks>",),
}
_ALONE = -1


class _Attempt(NamedTuple):
    request: Request
    function: str
    earlier: int
    header: int = -1


def _earlier(data: TraceData, step: StepData, function: str, first: int = 0) -> int:
    """How many steps of its class began before it: on a function or, for "", on anything.

    Steps whose ordinal is below `first` are not counted.
    """
    steps, own = data.steps, data.steps[step.number]
    alike = (steps["class_name"] == own["class_name"]) & (steps["ordinal"] < step.ordinal)
    alike &= steps["ordinal"] >= first
    if function:
        name = data.strings.index(function)
        in_scc = data.members["ordinal"][data.members["function"] == name]
        alike &= (steps["function"] == name) | np.isin(steps["ordinal"], in_scc)
    return int(alike.sum())


def _attempts(run: Execution, replays: Replays, step: StepData) -> Iterator[_Attempt]:
    request = replays.request()
    if not run.runner.host:
        yield _Attempt(request, "", _earlier(run.data, step, ""))
        return
    own = dataclasses.replace(
        run.runner.on_built_in_llvm().request(), ir=request.ir, skip=frozenset()
    )
    if step.number >= (first := first_back_end_step(run.data)):
        skip = frozenset(number - first for number in request.skip if number >= first)
        back_end = dataclasses.replace(own, ir=replays.saved_module(first), pipeline="", skip=skip)
        yield _Attempt(back_end, "", _earlier(run.data, step, "", first))
        return
    # LLVM does not know an unnamed function by our number, nor a name by our escapes.
    names = (each for each in step.functions if not each.strip('"').isdigit() and "\\" not in each)
    function = next(names, "")
    own = dataclasses.replace(own, codegen_level=-1)
    if not request.skip:
        yield _Attempt(own, function, _earlier(run.data, step, function))
    module, header = replays.saved_module(step.ordinal), -1
    if step.scope == "loop":
        history = History(run.data)
        [state] = (each for each in history.globals(step.before) if each.name == step.functions[0])
        header = [block.name for block in history.listing(state).blocks].index(step.unit)
    passes = LonePass(run, step)
    for pipeline in (*_CLANGS_FORMS.get(step.name, ()), *passes.likely(), *passes.others()):
        alone = dataclasses.replace(own, ir=module, pipeline=pipeline)
        yield _Attempt(alone, function, _ALONE, header)


def _watched(inside: InsideData, outcome: Outcome) -> RewriteTrace:
    answer = json.loads(outcome.log.texts(Document.ANSWER)[0])
    labels = pass_frames.labels_of(Frame(*each) for each in answer["frames"])
    stacks = [
        pass_frames.attributed([at if isinstance(at, str) else labels[at] for at in each])
        for each in answer["stacks"]
    ]
    return inside.with_edits(answer["edits"], stacks, dict(answer["checkpoints"][::-1]))


def watch(run: Execution, replays: Replays, number: int, *, looks_inside: bool) -> RewriteTrace:
    """Raises `RunError` if no run does what the step did."""
    step = run.data.step(number)
    place = safe_place_of(run, step.name) if looks_inside else ""
    for request, *selector in _attempts(run, replays, step):
        outcome = llvm.run_job(
            "watch_step",
            request,
            step.class_name,
            *selector,
            place,
            limits=run.settings.limits,
            doing="Watching the step",
            unit="",
        )
        try:
            outcome.value(f"Running the pipeline again, to watch step {number},")
        except Error:
            # Out of its own pipeline a pass may crash, for want of an analysis that it expects.
            if outcome.limit_passed or not run.runner.host:
                raise
            continue
        if (inside := InsideData(run.data, step, outcome.log)).does_the_same():
            return _watched(inside, outcome)
    what = in_words(f"step {number}, {step.name} on {step.where},")
    if run.runner.host:
        raise RunError(
            f"Only passexplorer's own LLVM can be watched, and there {what} does not do what it "
            f"did in {run.runner.host.command.compiler}. The step depends on how the compiler set "
            "it up, or on what earlier passes left cached. Its diff is as it was recorded."
        )
    raise RunError(
        f"Run again, {what} did something else than in this trace. A pass is not deterministic, "
        "or a file that it reads has changed. Its diff is as it was recorded."
    )
