"""Asks LLVM what it knows of a function's values, which go by their positions in the recording.

A "fact" is one result of an analysis, such as a value's known bits. A value's "position" is its
index among its function's arguments, blocks and instructions.

The answer comes from an excerpt in which every other function is a stub. The analyses run afresh
and on one function, so they see nothing of a module that such an excerpt lacks.
"""

import functools
import itertools
import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from passexplorer.analysis.excerpt import Excerpt, excerpt_of
from passexplorer.analysis.excerpt_metadata import is_debug_intrinsic
from passexplorer.analysis.module_state import ModuleState
from passexplorer.errors import InputError
from passexplorer.ir import lent_names
from passexplorer.ir.lent_names import Local, local_at, locals_of, with_own_numbers
from passexplorer.ir.renumbering import NUMBER_PREFIX, with_recorded_numbers
from passexplorer.ir.upgrades import positions_before_upgrade
from passexplorer.probes.marks import is_of_other_llvm, marked_word
from passexplorer.probes.probe import probe
from passexplorer.probes.readable_ir import (
    ask_about,
    function_in_ir,
    printed_by_llvm,
    recording_first,
    why_not_analysed,
)
from passexplorer.runners.replays import Replays, answers_in
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.store.points import START, Point
from passexplorer.toolchains.installed import LLVM_MAJOR

# The facts of one value, by name. See native/analysis/Facts.cpp.
Facts = dict[str, Any]
_ALL_VALUES = -1
_PURPOSE = "analyse the function"
_LENT_NAME = re.compile(rf"{re.escape(lent_names.PREFIX)}[\d.]*\d")
_IS_UPGRADED_AWAY = (
    f"LLVM {LLVM_MAJOR} removes or replaces this call of an old intrinsic as it reads the IR, so "
    "it knows nothing of it."
)


class _NoFacts(Facts):
    """Stands for the facts of an instruction that our LLVM's view of a log lacks."""

    def __missing__(self, name: str) -> NoReturn:
        raise InputError(_IS_UPGRADED_AWAY)


class FunctionFacts(NamedTuple):
    """The facts of some values of a function, and what a log left out of the IR behind them.

    Text in a fact has the recording's numbers, and a `clobber` is a position in the recording.
    """

    values: list[Facts]
    omissions: tuple[str, ...] = ()


class ValueRef(NamedTuple):
    """A value at a point of a run, by its position among its function's values."""

    state: ModuleOfRun
    function: GlobalState
    position: int  # -1 means all the function's values


def values_of(run: RecordedRun, function: GlobalState) -> list[Local]:
    """A function's arguments, blocks and instructions, in order. Call it through `run.cached`."""
    return locals_of(run.history.listing(function))


class _FunctionForLlvm:
    """An excerpt of one function, and where each of the recording's values is in it."""

    def __init__(self, state: ModuleOfRun, function: GlobalState, *other_globals: str) -> None:
        self._run, self._function = state.run, function
        names = [function.name, *other_globals]
        self.excerpt: Excerpt = excerpt_of(
            state, names, stubs=True, debug_info=False, numbers_as_names=True
        )
        self.index = self.excerpt.definitions.index(function.name)
        # Maps a position in what LLVM read to one in the recording. None means that they are equal.
        self.recorded_positions = self._find_positions()

    def _find_positions(self) -> dict[int, int] | None:
        """Map each value's position in what LLVM reads to that in the recording.

        Returns None if they are the same.
        """
        may_be_upgraded = is_of_other_llvm(self._run) and "@llvm." in self.excerpt.text
        if not (may_be_upgraded or self.excerpt.left_out):
            return None
        values = values_of(self._run, self._function)
        kept = [at for at, value in enumerate(values) if value.key not in self.excerpt.left_out]
        if not may_be_upgraded:
            return dict(enumerate(kept))
        printed = printed_by_llvm(self._run, self.excerpt)
        among_kept = positions_before_upgrade(
            [values[at] for at in kept], printed, self._function.name
        )
        return {position: kept[at] for position, at in among_kept.items()}

    def position_for_llvm(self, recorded: int) -> int | None:
        """Where a recorded value is in what LLVM read; None if it is not there."""
        if self.recorded_positions is None:
            return recorded
        return next((at for at, old in self.recorded_positions.items() if old == recorded), None)

    def _as_recorded(self, facts: Facts) -> Facts:
        """Rewrite LLVM's facts, in place, to use the recording's value numbers and positions."""
        for name, fact in facts.items():
            if isinstance(fact, str) and "px." in fact:
                # Only a value that an upgrade made can have been without a name.
                facts[name] = _LENT_NAME.sub("<upgraded>", with_recorded_numbers(fact))
        if self.recorded_positions is not None and facts.get("clobber", -1) >= 0:
            clobber = facts.pop("clobber")
            if clobber in self.recorded_positions:
                facts["clobber"] = self.recorded_positions[clobber]
        return facts

    def _ask(self, position: int) -> list[Facts]:
        """Ask LLVM for the facts of the value at a position in the excerpt, or with -1 of all."""
        answer = ask_about(self._run, self.excerpt, "facts", [0], False, [self.index], [position])
        return [self._as_recorded(facts) for facts in answer]

    def facts_of_one(self, recorded: int) -> Facts:
        """The facts of the value at a position in the recording."""
        position = self.position_for_llvm(recorded)
        return _NoFacts() if position is None else self._ask(position)[0]

    def facts_of_all(self) -> list[Facts]:
        """The facts of each of the recording's values, in order."""
        answer = self._ask(_ALL_VALUES)
        values = self._run.cached(values_of, self._function)
        if self.recorded_positions is None:
            if len(answer) != len(values):
                raise InputError(
                    f"LLVM {LLVM_MAJOR} reads other instructions in this function than the trace "
                    "lists, so its facts cannot be matched to them. The trace may be damaged."
                )
            return answer
        facts: list[Facts] = [
            # A debug record, which such a call has become, does nothing.
            _NoFacts(effects=0, attributes=[])
            if is_debug_intrinsic(f"  {value.text}")
            else _NoFacts()
            for value in values
        ]
        for position, recorded in self.recorded_positions.items():
            facts[recorded] = answer[position]
        return facts


def facts_from_recording(ref: ValueRef) -> FunctionFacts:
    """The facts of one value, or of all a function's values, from an excerpt of the recording."""
    function = _FunctionForLlvm(ref.state, ref.function)
    if ref.position == _ALL_VALUES:
        return FunctionFacts(function.facts_of_all(), function.excerpt.omissions)
    return FunctionFacts([function.facts_of_one(ref.position)], function.excerpt.omissions)


def _stop_for(state: ModuleOfRun) -> Point:
    """Where a replay stops to see a version of the module."""
    if state.point:
        return state.point
    step = state.run.data.step_that_made(state.version)
    return START if step is None else Point(step, is_after=True)


def _index_among_definitions(ref: ValueRef) -> int:
    return ref.state.history.defined(ref.state.version).index(ref.function.entity)


def _without_lent_names(ref: ValueRef, answer: list[Facts]) -> FunctionFacts:
    """Replace the temporary names that a replay gave unnamed values with their recorded numbers."""
    listing = functools.cache(lambda: ref.state.history.listing(ref.function))
    value_at: Callable[[int], Local] = functools.cache(lambda at: local_at(listing(), at))
    for facts in answer:
        for name, fact in facts.items():
            if isinstance(fact, str) and lent_names.PREFIX in fact:
                facts[name] = with_own_numbers(
                    fact, lambda at: ref.state.unnamed_globals[at], lambda _, at: value_at(at)
                )
    return FunctionFacts(answer)


def facts_from_replay(run: RecordedRun, refs: list[ValueRef]) -> list[FunctionFacts]:
    """The facts of each value, by running the pipeline again.

    `refs` must be at distinct points, in step order. One replay serves a series of step ends.
    """
    results: list[FunctionFacts] = []
    for is_after, group in itertools.groupby(refs, lambda ref: _stop_for(ref.state).is_after):
        alike = list(group)
        stops = [_stop_for(ref.state) for ref in alike]
        outcome = Replays(run).run_job(
            "facts",
            [stop.step for stop in stops],
            is_after,
            [_index_among_definitions(ref) for ref in alike],
            [ref.position for ref in alike],
            purpose=_PURPOSE,
            stops=stops[-1:],
        )
        results += map(_without_lent_names, alike, answers_in(outcome))
    return results


@probe("Analysing the function", why_not_analysed)
def function_facts(run: RecordedRun, version: int, function: str) -> FunctionFacts:
    """The facts of each argument, block and instruction of a function at a version, in order."""
    state = ModuleState.at(run, version)
    ref = ValueRef(state, function_in_ir(state, function), _ALL_VALUES)
    return recording_first(
        run, lambda: facts_from_recording(ref), lambda: facts_from_replay(run, [ref])[0]
    )


def alias_from_recording(state: ModuleOfRun, function: GlobalState, *pointers: int | str) -> str:
    """LLVM's alias result for two pointers, such as "NoAlias", on IR rebuilt from the recording.

    `state` is the module at the point asked about. Each pointer is a value's position in the
    function, or a global's name.
    """
    names = [pointer for pointer in pointers if isinstance(pointer, str)]
    for_llvm = _FunctionForLlvm(state, function, *names)
    arguments = []
    for pointer in pointers:
        if isinstance(pointer, str):
            arguments.append(f"@{NUMBER_PREFIX}{pointer}" if pointer.isdigit() else f"@{pointer}")
        elif (position := for_llvm.position_for_llvm(pointer)) is not None:
            arguments.append(str(position))
        else:
            raise InputError(_IS_UPGRADED_AWAY)
    answer = ask_about(state.run, for_llvm.excerpt, "alias", *START, for_llvm.index, *arguments)
    return marked_word(answer, state.run, for_llvm.excerpt.omissions)


def alias_from_replay(state: ModuleOfRun, function: GlobalState, *pointers: int | str) -> str:
    """LLVM's alias result for two pointers, such as "NoAlias", by running the pipeline again.

    `state` is the module at the point asked about. Each pointer is a value's position in the
    function, or a global's name.
    """
    arguments = []
    for pointer in pointers:
        if isinstance(pointer, int):
            arguments.append(str(pointer))
        elif pointer in state.unnamed_globals:
            arguments.append(f"@{lent_names.PREFIX}{state.unnamed_globals.index(pointer)}")
        else:
            arguments.append(f"@{pointer}")
    stop, index = _stop_for(state), _index_among_definitions(ValueRef(state, function, _ALL_VALUES))
    outcome = Replays(state.run).run_job(
        "alias", *stop, index, *arguments, purpose=_PURPOSE, stops=[stop]
    )
    return str(answers_in(outcome)[0])


@probe("Analysing the function", why_not_analysed)
def alias_result(
    run: RecordedRun, version: int, function: str, first: int | str, second: int | str
) -> str:
    """Whether two pointers alias. Each is a value's position, or a global's name."""
    state = ModuleState.at(run, version)
    definition = function_in_ir(state, function)
    return recording_first(
        run,
        lambda: alias_from_recording(state, definition, first, second),
        lambda: alias_from_replay(state, definition, first, second),
    )
