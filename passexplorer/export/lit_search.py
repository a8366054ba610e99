"""Finds an input and an opt command with which a step's pass, run alone, repeats the step.

It goes through the setups of probes/inside/setups.py, as watching a step does. A test can hold only
a module and one pass, so from a setup that runs more it takes the module that the pass is given.
"""

import dataclasses
import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.excerpt import Excerpt
from passexplorer.engine import llvm, reducer
from passexplorer.engine.request import Request
from passexplorer.errors import Error, InputError
from passexplorer.ir import file_check
from passexplorer.ir.listing import without_predecessors
from passexplorer.ir.modules import is_mir
from passexplorer.ir.names import mentioned_in, name_of, spelling_of
from passexplorer.ir.outline import ModuleOutline, without_use_list_orders
from passexplorer.probes.inside import own_llvm
from passexplorer.probes.inside.lone_pass import LonePass, PassForm
from passexplorer.probes.inside.recorded_step import RecordedStep
from passexplorer.probes.inside.setups import Setup, loop_header_of, recorded_change, setups_for
from passexplorer.programs.program import NO_FILE, Program
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.native import Execution
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.data import StepData
from passexplorer.store.schema import BeforeRow, BeginRow, Document, MemberRow, Scope
from passexplorer.tasks.progress import tick

_PRINTS_USE_LISTS = "-preserve-ll-uselistorder"
# How many SCCs or loops are tried in search of the step's, if none is known to be it.
_MOST_UNITS = 40


class _InputAndForm(NamedTuple):
    """An input, printed with the order of its use-lists, and a form of the pass to run on it."""

    module: str
    form: PassForm
    excerpt: Excerpt | None


@dataclasses.dataclass(frozen=True)
class LoneRun:
    """A run of the pass alone, which finished."""

    module: str
    run: Execution
    # What a log did not show of the input.
    omissions: tuple[str, ...]
    # The spellings of the globals that the recorded step was given or changed.
    globals_of_step: frozenset[str]

    @functools.cached_property
    def before(self) -> ModuleOutline:
        """The module that the pass was given."""
        return ModuleOutline(self.module)

    @functools.cached_property
    def after(self) -> ModuleOutline:
        """The module that the pass left."""
        return ModuleOutline(self.run.data.texts(Document.MODULE)[0])

    @functools.cached_property
    def changed_globals(self) -> list[str]:
        """The step's globals, and any new or unnamed ones, that changed in more than names."""
        return [
            spelling
            for spelling in self.before.differences(self.after)
            if spelling in self.globals_of_step
            or spelling not in self.before.globals
            or spelling[1:].isdigit()
        ]

    @property
    def changes_anything(self) -> bool:
        """Whether the pass did something that a test of the step can check."""
        if self.changed_globals:
            return True
        changes_other_globals = bool(self.before.differences(self.after))
        return not changes_other_globals and self.before.all_lines != self.after.all_lines


class SearchResult(NamedTuple):
    """The run that repeats a step or, failing that, the nearest one."""

    lone_run: LoneRun | None
    repeats_step: bool
    # The first error that a run of the pass gave, if any did.
    refusal: Error | None
    # Why a log's own result is not known, if it is not.
    unknown_result: InputError | None


def _reachable_definitions(module: ModuleOutline, spellings: set[str]) -> set[str]:
    """Some globals, and every function with a body that they lead to."""
    defined = set(module.definitions.values())
    reached, pending = set(spellings), list(spellings)
    while pending:
        callees = (set(mentioned_in(module.globals[pending.pop()])) & defined) - reached
        reached |= callees
        pending += callees
    return reached


def _changes_any_line(run: RecordedRun, step: StepData) -> bool:
    """Whether a step changed more than the order in which comments list predecessors."""
    change = recorded_change(run, step)
    names = change.changed_globals()
    if not names:
        return step.changed
    before, after = (
        [
            without_predecessors(line.text)
            for state in side.globals
            if state.name in names
            for line in side.lines(state, metadata=True)
        ]
        for side in (change.before, change.after)
    )
    return before != after


class LoneRunSearch:
    """Runs one step's pass alone, as opt would, in ever less likely ways."""

    def __init__(self, run: RecordedRun, step: StepData) -> None:
        self._run = run
        self._step = step
        self._setup = setup_of(run)
        self._recorded = RecordedStep(run, step)
        self._spellings = frozenset(spelling_of(name, "@") for name in self._recorded.names)
        self._refusal: Error | None = None
        # The inputs that have been made of each setup's module.
        self._inputs: dict[bytes, list[str]] = {}

    def _printed_module(self, request: Request, ordinal: int) -> str | None:
        """The module of a run as a step begins, with its uses' order; None if that is not IR."""
        request = dataclasses.replace(request, flags=(*request.flags, _PRINTS_USE_LISTS))
        limits, doing = self._setup.limits, "Printing the IR"
        outcome = llvm.run_job("replay", request, [ordinal], False, limits=limits, doing=doing)
        try:
            outcome.value(doing)
        except Error as problem:
            self._refusal = self._refusal or problem
            return None
        modules = outcome.log.texts(Document.MODULE)
        return modules[0] if modules and not is_mir(modules[0]) else None

    def _ordinal_in(self, setup: Setup) -> int | None:
        """How many steps begin before ours in a setup's run; None if that run never comes to it."""
        if setup.is_same_run:
            return self._step.ordinal
        limits, doing = self._setup.limits, "Running passes again"
        log = llvm.run_job("record", setup.request, limits=limits, doing=doing).log
        strings = list(log.strings)
        members = {(ordinal, strings[name]) for ordinal, name in log[MemberRow].tolist()}
        steps = zip(
            log[BeginRow]["class_name"].tolist(), log[BeforeRow]["function"].tolist(), strict=False
        )
        ordinals = [
            ordinal
            for ordinal, (class_name, function) in enumerate(steps)
            if strings[class_name] == setup.class_name
            if setup.function in ("", strings[function]) or (ordinal, setup.function) in members
        ]
        return ordinals[setup.earlier_runs] if setup.earlier_runs < len(ordinals) else None

    def _cut_down(self, module: str) -> list[str]:
        """The step's globals alone; those with all the functions they lead to; the whole module."""
        outline = ModuleOutline(module)
        needed = set(self._spellings & outline.globals.keys())
        if not (needed and self._step.functions):
            return [module]
        extracts = [
            reducer.extract(module, [*map(name_of, spellings)], self._setup.limits)
            for spellings in (needed, _reachable_definitions(outline, needed))
        ]
        return list(dict.fromkeys([*extracts, module]))

    def _inputs_of(self, setup: Setup) -> list[str]:
        """The inputs for a test that a setup offers, the smallest first."""
        if setup.form:
            module = self._printed_module(dataclasses.replace(setup.request, pipeline=""), 0)
        else:
            ordinal = self._ordinal_in(setup)
            module = None if ordinal is None else self._printed_module(setup.request, ordinal)
        if module is None:
            return []
        return [module] if setup.excerpt else self._cut_down(module)

    def _candidates(self) -> Iterator[_InputAndForm]:
        """Each input that the setups offer, with each form of the pass that is worth trying."""
        for setup in setups_for(self._run, self._step):
            if setup.form is None:
                inputs = self._inputs_of(setup)
                forms = LonePass(self._run, self._step).likely_forms()
            else:
                if setup.request.ir not in self._inputs:
                    self._inputs[setup.request.ir] = self._inputs_of(setup)
                inputs = self._inputs[setup.request.ir]
                forms = [setup.form]
            for module in inputs:
                for form in forms:
                    yield _InputAndForm(module, form, setup.excerpt)

    def _run_alone(self, candidate: _InputAndForm) -> LoneRun | None:
        """Run the pass on a candidate's module. Returns None if LLVM refuses that, or fails."""
        tick()
        ir = file_check.as_input(candidate.module).encode()
        program = Program(ir, NO_FILE, origin=self._setup.origin, will_be_run=True)
        try:
            run = execute(program, own_llvm.plan_for_pass(self._run, *candidate.form).settings)
            run.outcome.value(candidate.form.pipeline)
        except Error as problem:
            self._refusal = self._refusal or problem
            return None
        omissions = candidate.excerpt.omissions if candidate.excerpt else ()
        return LoneRun(candidate.module, run, omissions, self._spellings)

    def _is_unit_of_step(self, run: Execution, other: StepData) -> bool:
        """Whether a step of a run that changed nothing was given our step's SCC or loop."""
        if set(other.functions).isdisjoint(self._step.functions):
            return False
        return loop_header_of(run, other) == loop_header_of(self._run, self._step)

    def _on_one_unit(self, candidate: _InputAndForm) -> Iterator[_InputAndForm]:
        """The candidate with -opt-bisect, so that the pass runs on just one loop or SCC."""

        def with_only(number: int) -> _InputAndForm:
            """The candidate in which only the optional pass with a number, from 1, runs."""
            flags = (*candidate.form.flags, f"-opt-bisect={number}", "-opt-bisect-verbose=false")
            return candidate._replace(form=candidate.form._replace(flags=flags))

        idle = self._run_alone(with_only(0))
        if idle is None:
            return
        data = idle.run.data
        optional = map(data.step, data.steps["optional"].nonzero()[0].tolist())
        units = {n: step for n, step in enumerate(optional, 1) if step.name == self._step.name}
        matching = [
            number for number, step in units.items() if self._is_unit_of_step(idle.run, step)
        ]
        yield from map(with_only, matching[:1] or list(units)[:_MOST_UNITS])

    def _runs(self) -> Iterator[tuple[_InputAndForm, LoneRun]]:
        """Each candidate that LLVM can run, and its run."""
        tried = set()
        for candidate in self._candidates():
            if (candidate.module, candidate.form) in tried:
                continue
            tried.add((candidate.module, candidate.form))
            lone_run = self._run_alone(candidate)
            if lone_run is None:
                continue
            yield candidate, lone_run
            scopes = lone_run.run.data.steps["scope"]
            if np.isin(scopes, (Scope.LOOP, Scope.CGSCC)).sum() > 1:
                for narrowed in self._on_one_unit(candidate):
                    if narrowed_run := self._run_alone(narrowed):
                        yield narrowed, narrowed_run

    @functools.cached_property
    def _is_change_visible(self) -> bool:
        """Whether a test of the step has to fail without the pass."""
        return _changes_any_line(self._run, self._step)

    def _repeats_step(self, candidate: _InputAndForm, lone_run: LoneRun) -> bool:
        """Whether a run was given the step's globals, and left them as the step did."""
        if self._recorded.compare(lone_run.run, candidate.excerpt) is None:
            return False
        # That comparison overlooks names, which may be all that the step changed.
        return lone_run.changes_anything or not self._is_change_visible

    def _without_use_list_orders(self, candidate: _InputAndForm) -> LoneRun | None:
        """The candidate's run on plain IR; None if its module has no `uselistorder` line anyway."""
        plain = without_use_list_orders(candidate.module)
        if plain == candidate.module:
            return None
        return self._run_alone(candidate._replace(module=plain))

    def find(self) -> SearchResult:
        """Run the pass until it repeats the step, or there is no other way to try."""
        unknown_result = None
        try:
            _ = self._recorded.change
        except InputError as problem:
            unknown_result = problem
        nearest = None
        for candidate, lone_run in self._runs():
            if unknown_result is None and self._repeats_step(candidate, lone_run):
                plain = self._without_use_list_orders(candidate)
                is_plain_enough = plain is not None and self._repeats_step(candidate, plain)
                return SearchResult(plain if is_plain_enough else lone_run, True, None, None)
            if nearest is None or (lone_run.changes_anything and not nearest[1].changes_anything):
                nearest = candidate, lone_run
            if unknown_result and lone_run.changes_anything:
                break
        if nearest is None:
            return SearchResult(None, False, self._refusal, unknown_result)
        candidate, lone_run = nearest
        plain = self._without_use_list_orders(candidate)
        return SearchResult(plain or lone_run, False, self._refusal, unknown_result)
