"""Makes a lit test of one step, by finding an input and an opt command that repeat it."""

import dataclasses
import functools
import itertools
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm, reducer
from passexplorer.errors import Error, InputError
from passexplorer.ir import file_check
from passexplorer.ir.modules import is_mir
from passexplorer.ir.names import mentioned_in, name_of
from passexplorer.ir.outline import Outline, without_use_list_orders
from passexplorer.pipeline import command, flags, tuning
from passexplorer.pipeline.plan import Plan
from passexplorer.probes.inside import reasons
from passexplorer.probes.inside.lone_pass import LonePass
from passexplorer.probes.probe import probe
from passexplorer.programs.program import NO_FILE, Program, inherited
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import Replays, execution_of
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.data import StepData, TraceData
from passexplorer.store.points import Point
from passexplorer.store.schema import Document
from passexplorer.support import shell
from passexplorer.tasks.progress import progress, tick

# These count passes from the start of the pipeline that they were given for.
_COUNTING_FLAGS = ("opt-bisect", "opt-bisect-limit")
_PRINTS_USE_LISTS = "-preserve-ll-uselistorder"
# How many of a function's loops, or of a module's SCCs, are tried in search of the step's.
_MOST_UNITS = 40


class LitTest(NamedTuple):
    """A file for lit, and how its result differs from the step's, if it does."""

    text: str
    caveat: str


class _Trial(NamedTuple):
    """A run of the pass alone, which finished."""

    given: str
    plan: Plan
    data: TraceData
    result: Outline


class _Search:
    """Runs the pass alone in ever less likely ways."""

    def __init__(self, run: Execution, replays: Replays, step: StepData) -> None:
        self._run, self.step = run, step
        self._module = replays.modules([Point(step.ordinal, is_after=False)])[0]
        if is_mir(self._module):
            raise _not_for_opt(step, "it is part of the back end, which llc runs")
        self.before = self.after = Outline(self._module)
        if step.changed:
            self.after = Outline(replays.modules([Point(step.number, is_after=True)])[0])
        self.changed = self.before.differences(self.after) if step.changed else []
        defined = self.before.definitions
        self._own = [defined[name] for name in step.functions if name in defined]
        # What the test checks. With none, only the module's very text shows what the step did.
        idle = self._own or list(defined.values()) or list(self.before.globals)
        is_idle = self.before.all_lines == self.after.all_lines
        self.checked = self.changed or (idle if is_idle else [])
        self._passes = LonePass(run, step)
        self.refusal: Error | None = None

    def _plan(self, pipeline: str, *more: str) -> Plan:
        plan = self._run.runner.on_built_in_llvm().plan
        optimiser = dataclasses.replace(plan, settings=plan.settings.replace(codegen=None))
        # The knobs bring their own flags along.
        dropped = {*_COUNTING_FLAGS, *map(flags.name_of, tuning.flags_for(plan.tuning))}
        kept = (each for each in optimiser.flags if flags.name_of(each) not in dropped)
        chosen = plan.settings.for_snapshot(pipeline)
        return Plan(chosen.replace(flags=(*kept, *more), aa_pipeline=plan.alias_analyses))

    def _try(self, given: str, pipeline: str, *more: str) -> _Trial | None:
        tick()
        settings = self._plan(pipeline, *more).settings
        ir, origin = file_check.as_input(given).encode(), inherited(self._run.program.origin)
        try:
            run = execute(Program(ir, NO_FILE, origin=origin, will_be_run=True), settings)
            run.outcome.value(pipeline)
        except Error as problem:
            self.refusal = self.refusal or problem
            return None
        return _Trial(given, run.plan, run.data, Outline(run.data.texts(Document.MODULE)[0]))

    def _cut(self, module: str, *, keeps_order: bool) -> Iterator[str]:
        """The step's functions; those with all that they lead to; and the whole module."""
        kept = {*self._own, *self.checked} & self.before.globals.keys()
        wider, new, defined = set(kept), kept, {*self.before.definitions.values()}
        while new:
            new = {each for own in new for each in mentioned_in(self.before.globals[own])}
            wider |= (new := (new & defined) - wider)
        for spellings in dict.fromkeys(map(frozenset, (kept, wider))):
            if spellings and self.checked:
                names, limits = map(name_of, spellings), self._run.settings.limits
                yield reducer.extract(module, [*names], limits, keeps_use_list_order=keeps_order)
        yield module

    def _with_use_list_orders(self) -> str | None:
        """Some passes go through a value's uses, whose order is lost in plain text."""
        settings = self._run.settings
        plan = dataclasses.replace(
            self._run.plan, settings=settings.replace(flags=(*settings.flags, _PRINTS_USE_LISTS))
        )
        request = self._run.runner.with_plan(plan).request()
        outcome = llvm.run_job(
            "replay",
            request,
            [self.step.ordinal],
            False,
            limits=settings.limits,
            doing="Running passes again",
        )
        for module in outcome.log.texts(Document.MODULE):
            if without_use_list_orders(module).rstrip() == self._module.rstrip() != module.rstrip():
                return module
        return None

    @functools.cached_property
    def _plain_inputs(self) -> list[str]:
        return self._inputs(self._module, keeps_order=False)

    def _inputs(self, module: str, *, keeps_order: bool) -> list[str]:
        return list(dict.fromkeys(self._cut(module, keeps_order=keeps_order)))

    def _on_one_unit(self, given: str, pipeline: str) -> Iterator[_Trial | None]:
        """With -opt-bisect, the pass runs on just one loop or SCC, as the step did."""
        if not (idle := self._try(given, pipeline, "-opt-bisect=0", "-opt-bisect-verbose=false")):
            return
        optional = [s for s in map(idle.data.step, range(len(idle.data.steps))) if s.optional]
        units = [
            (each.unit != self.step.unit, number)
            for number, each in enumerate(optional, 1)
            if each.name == self.step.name and {*each.functions} & {*self.step.functions}
        ]
        # An unnamed block has another number when it is read back.
        is_named = any(not is_other for is_other, _ in units) and not self.step.unit[1:].isdigit()
        for _, number in sorted(units)[: 1 if is_named else _MOST_UNITS]:
            yield self._try(given, pipeline, f"-opt-bisect={number}", "-opt-bisect-verbose=false")

    def _trials(self, inputs: list[str], pipelines: list[str]) -> Iterator[_Trial | None]:
        for given, pipeline in itertools.product(inputs, pipelines):
            yield (whole := self._try(given, pipeline))
            if whole and self.step.scope in ("loop", "cgscc"):
                yield from self._on_one_unit(given, pipeline)

    def trials(self) -> Iterator[_Trial | None]:
        """Small inputs and the pass's likeliest form come first."""
        inputs, likely = self._plain_inputs, self._passes.likely()
        yield from self._trials(inputs[:1], likely)
        if ordered := self._with_use_list_orders():
            inputs = self._inputs(ordered, keeps_order=True)
            yield from self._trials(inputs[:1], likely)
        yield from self._trials(self._plain_inputs[1:], likely)
        yield from self._trials(inputs[:1], self._passes.others())
        if ordered:
            yield from self._trials(inputs[1:], likely)

    def repeats_step(self, trial: _Trial) -> bool:
        """Whether the pass ran, and left what the step left."""
        if not self.checked:
            return trial.result.all_lines == self.after.all_lines
        given = Outline(trial.given)
        return all(
            given.shape(each) == self.before.shape(each) and self._is_as_left(trial, each)
            for each in self.checked
        )

    def _is_as_left(self, trial: _Trial, spelling: str) -> bool:
        # A function that dies is deleted only when the last SCC has been visited.
        if self.step.scope == "cgscc" and spelling not in trial.result.globals:
            return spelling not in self.after.globals or (
                spelling in self.changed and self.after.is_emptied(spelling)
            )
        return trial.result.shape(spelling) == self.after.shape(spelling)

    def changes_anything(self, trial: _Trial) -> bool:
        """Whether the pass did something to what the step changed."""
        given = Outline(trial.given)
        return any(given.shape(each) != trial.result.shape(each) for each in self.checked)


def _not_for_opt(step: StepData, why: str) -> InputError:
    return InputError(f"No test can be written for step {step.number}, {step.name}: {why}.")


def _comment(text: str) -> list[str]:
    return [f"; {line}" for line in textwrap.wrap(text, 98, break_long_words=False)]


def _written(trial: _Trial, checked: list[str], remarks: list[str]) -> str:
    given, result = Outline(trial.given), trial.result
    present = file_check.checks(given, result, checked)
    absent = file_check.absences(given, result, checked)
    if not (present or absent):
        present = file_check.exact_checks(result)
    opt = shell.quoted(command.opt_words(trial.plan)).replace("%", "%%")
    runs = [f"; RUN: {opt} < %s | FileCheck %s"] * bool(present)
    runs += [f"; RUN: {opt} < %s | FileCheck %s --check-prefix={file_check.GONE}"] * bool(absent)
    comments = file_check.as_input("\n".join(line for each in remarks for line in _comment(each)))
    parts = ("\n".join(runs), comments, "\n".join([*present, *absent]).removesuffix("\n;"))
    return "\n\n".join([*filter(None, parts), file_check.as_input(trial.given)])


def _why_no_test(run: RecordedRun, number: int | None) -> str:
    """Why no test can be written for a step, or with None for any step; "" if one can."""
    reason = run.runner.why_not(Need.PASS_ALONE)
    if reason or number is None:
        return reason
    step = run.data.step(number)
    if step.skipped:
        reason = "it was skipped"
    elif reasons.works_on_machine_code(run, step):
        reason = "it works on machine code, and tests are written only for IR"
    elif step.name == "refprune":
        reason = "it is llvmlite's, and opt does not have it"
    elif reasons.is_python_pass(run, step.name):
        reason = "it is written in Python, and opt does not have it"
    else:
        reason = reasons.why_pass_is_missing(run, step)
    return str(_not_for_opt(step, reason)) if reason else ""


@probe("Writing a test", _why_no_test)
def lit_test_for(recorded: RecordedRun, number: int) -> LitTest:
    """The checks are made from what the pass did alone, so they pass even if the step's differs."""
    lit_test_for.require(recorded, number)
    run = execution_of(recorded)
    step, replays = run.data.step(number), Replays(run)
    with progress("Writing a test"):
        search, nearest = _Search(run, replays, step), None
        what = f"{step.name} on {in_words(step.where)}"
        about = f"{what}, {'which changes nothing, ' * (not step.changed)}from {run.data.program}."
        for trial in filter(None, search.trials()):
            if search.repeats_step(trial):
                return LitTest(_written(trial, search.checked, [about]), "")
            if not nearest or (search.changes_anything(trial) > search.changes_anything(nearest)):
                nearest = trial
        if not nearest:
            raise _not_for_opt(
                step, f"opt cannot run it alone.\n{search.refusal}".removesuffix(".")
            )
        is_idle = search.checked and not search.changes_anything(nearest)
        does = "changes nothing here" if is_idle else "gives another result"
        caveat = (
            f"This test differs from step {number}: run alone, {step.name} {does}. The step may "
            "depend on what earlier passes left cached, or on how a compiler set the pass up. The "
            "test checks what the pass does alone."
        )
        return LitTest(_written(nearest, search.checked, [about, caveat]), caveat)
