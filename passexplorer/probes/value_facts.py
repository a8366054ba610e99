"""Asks LLVM what it knows of a function's values, which go by their positions."""

import itertools
from typing import Any, NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine import llvm
from passexplorer.errors import InputError
from passexplorer.ir.lent_names import PREFIX
from passexplorer.probes.analyses import request_for
from passexplorer.probes.probe import needs, probe
from passexplorer.runners.replays import Replays, analysis_context, answers_in
from passexplorer.runners.runner import ModuleOfRun, Need, RecordedRun
from passexplorer.store.points import START, Point
from passexplorer.store.schema import Document, Kind

_PURPOSE = "analyse the function"


class ValueRef(NamedTuple):
    """A value in a run, by position: see native/analysis/Facts.h."""

    point: Point | None  # None means the final module
    function: int
    position: int  # -1 means all the function's values


def function_ref(state: ModuleOfRun, function: str) -> ValueRef:
    """Where a job finds a function of IR."""
    if state.definitions[function].kind == Kind.MACHINE:
        raise InputError("This is machine code, and these analyses are of IR. See live_intervals.")
    return ValueRef(state.point, list(state.definitions).index(function), -1)


def _ask_of_final_module(run: RecordedRun, job: str, *where: object) -> list[Any]:
    context = analysis_context(run)
    request = request_for(context, run.data.texts(Document.MODULE)[0])
    outcome = llvm.run_job(job, request, *where, limits=context.settings.limits, doing="Analysing")
    outcome.value("Analysing the function")
    return answers_in(outcome)


def facts_of_values(run: RecordedRun, refs: list[ValueRef]) -> list[list[dict[str, Any]]]:
    """The facts of each value, in step order. One replay serves all the points after steps."""
    facts = []
    for _, group in itertools.groupby(refs, lambda ref: ref.point and ref.point.is_after):
        alike = list(group)
        functions, positions = [ref.function for ref in alike], [ref.position for ref in alike]
        if last := alike[-1].point:
            steps = [(ref.point or START).step for ref in alike]
            where = steps, last.is_after, functions, positions
            facts += answers_in(
                Replays(run).run_job("facts", *where, purpose=_PURPOSE, stops=[last])
            )
        else:
            facts += _ask_of_final_module(run, "facts", [0], False, functions[:1], positions[:1])
    return facts


@probe("Analysing the function", needs(Need.IR))
def raw_facts(run: RecordedRun, version: int, function: str) -> list[dict[str, Any]]:
    """The facts of each value of a function, as native/analysis/Facts.cpp gives them."""
    return facts_of_values(run, [function_ref(ModuleState.at(run, version), function)])[0]


@probe("Analysing the function", needs(Need.IR))
def _alias(run: RecordedRun, ref: ValueRef, first: str, second: str) -> str:
    if ref.point is None:
        return str(_ask_of_final_module(run, "alias", *START, ref.function, first, second)[0])
    where = *ref.point, ref.function, first, second
    outcome = Replays(run).run_job("alias", *where, purpose=_PURPOSE, stops=[ref.point])
    return str(answers_in(outcome)[0])


def aliasing(state: ModuleOfRun, function: str, *pointers: int | str) -> str:
    """Whether two pointers alias. Each is a value's position, or a global's name."""
    unnamed = state.unnamed_globals
    names = (f"{PREFIX}{unnamed.index(p)}" if p in unnamed else p for p in pointers)
    first, second = (str(name) if isinstance(name, int) else f"@{name}" for name in names)
    return _alias(state.run, function_ref(state, function), first, second)
