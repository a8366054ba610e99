"""What LLVM's analyses know of a function, under the names that its diffs use."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.provenance import has_argument, keys_called
from passexplorer.errors import InputError, did_you_mean, is_text
from passexplorer.ir.lent_names import (
    PREFIX,
    Local,
    arguments_of,
    local_at,
    locals_of,
    with_own_numbers,
)
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.parsing import parse_instruction
from passexplorer.ir.values import Instruction
from passexplorer.probes import value_facts
from passexplorer.probes.objects import position_of
from passexplorer.probes.value_facts import ValueRef, facts_of_values, raw_facts
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.store.schema import Kind
from passexplorer.support.frames import frame

OF_VALUES: dict[str, object] = {
    **dict.fromkeys(("known_bits", "range", "signed_range", "demanded_bits"), str),
    **{"may_be_poison": "boolean", "scev": str, "exit_value": str, "alignment": "Int64"},
    **{"clobber": str, "cost": "Int64"},
}
OF_LOOPS: dict[str, object] = {
    **dict.fromkeys(("trip_count", "max_trip_count"), "Int64"),
    **dict.fromkeys(("backedge_taken_count", "max_backedge_taken_count"), str),
}
# MemorySSA's word for memory as it was when the function was called.
ON_ENTRY = "liveOnEntry"


class Known(NamedTuple):
    """A value and its facts, by the names of their columns. See native/analysis/Facts.cpp."""

    value: Local
    facts: dict[str, Any]
    clobber: Local | None = None


# What was known of a value after each step that changed that. None stands for the input.
Changes = list[tuple[int | None, Known]]


def _in_words(
    state: ModuleOfRun, local: Callable[[int], Local], facts: dict[str, Any]
) -> tuple[dict[str, Any], Local | None]:
    """The facts and the clobber of a `Known`. `local` gives the value at a position."""
    facts = dict(facts)
    for name, fact in facts.items():
        if isinstance(fact, str) and PREFIX in fact:
            facts[name] = with_own_numbers(
                fact, lambda at: state.unnamed_globals[at], lambda _, at: local(at)
            )
    clobber = local(facts["clobber"]) if facts.get("clobber", -1) >= 0 else None
    if clobber and clobber.kind == "block":
        facts["clobber"] = f"MemoryPhi in {clobber.spelling}"
    elif "clobber" in facts:
        facts["clobber"] = clobber.text if clobber else ON_ENTRY
    return facts, clobber


def _locals_at(run: RecordedRun, own: GlobalState) -> list[Local]:
    return locals_of(run.history.listing(own))


def known_at(run: RecordedRun, version: int, function: str) -> list[Known]:
    """For `run.cached`: each value of a function, in order."""
    state = ModuleState.at(run, version)
    found = raw_facts(run, version, function)
    values = run.cached(_locals_at, state.find(function))
    return [
        Known(values[at], *_in_words(state, values.__getitem__, facts))
        for at, facts in enumerate(found)
    ]


def _cells(facts: dict[str, Any], columns: dict[str, object]) -> list[object]:
    return [facts.get(name) for name in columns]


def table(state: ModuleOfRun, function: str | None, of: str) -> pd.DataFrame:
    """See `Snapshot.facts`."""
    if of not in (kinds := ("values", "blocks", "edges", "loops")):
        nearest = did_you_mean(str(of), kinds)
        raise InputError(f"Facts are of {', '.join(kinds)}, not {of!r}.{nearest}")
    known = state.run.cached(known_at, state.version, state.find(function).name)
    blocks = [(value.block, facts) for value, facts, _ in known if value.kind == "block"]
    if of == "values":
        own = (each for each in known if each.value.kind != "block")
        rows = (
            (v.label, *_cells(facts, OF_VALUES), v.block or None, v.text) for v, facts, _ in own
        )
        columns = {"value": str, **OF_VALUES, "block": str, "text": str}
        return frame(rows, columns).set_index("value")
    if of == "blocks":
        often = ((name, facts["frequency"]) for name, facts in blocks)
        return frame(often, {"block": str, "frequency": float}).set_index("block")
    if of == "loops":
        loops = (
            (name, *_cells(facts, OF_LOOPS))
            for name, facts in blocks
            if "backedge_taken_count" in facts
        )
        return frame(loops, {"header": str, **OF_LOOPS}).set_index("header")
    listed = state.listing(function).blocks
    names = {block.id: block.name for block in listed}
    edges = (
        (name, names[target], label, share, share * facts["frequency"])
        for block, (name, facts) in zip(listed, blocks, strict=True)
        for (target, label), share in zip(block.successors, facts["probabilities"], strict=True)
    )
    ends = dict.fromkeys(("source", "target", "label"), str)
    return frame(edges, {**ends, "probability": float, "frequency": float})


class _Stop(NamedTuple):
    """Where a replay stops to look at a value."""

    step: int | None
    state: ModuleOfRun
    function: GlobalState
    asked: ValueRef


def _stops(run: RecordedRun, function: str, key: int, argument: str) -> Iterator[_Stop]:
    """In the input, and after each step that changed the function, if the value is there.

    A large function has hundreds of versions, so none of them is decoded here.
    """
    history, data = run.history, run.data
    entities = history.entities_named(function)
    lives = (history.life(entity)[0] for entity in entities)
    versions = {each.version for life in lives for each in life if each.kind == Kind.DEFINITION}
    steps = {data.step_that_made(each) for each in versions if each <= data.last_version}
    for step in sorted(steps, key=lambda each: -1 if each is None else each):
        state = ModuleState.initial(run) if step is None else ModuleState.after(run, step)
        for own in history.states(entities, state.version):
            if own.name != function or own.kind != Kind.DEFINITION:
                continue
            arguments = [each.spelling for each in arguments_of(history.header(own))]
            if key and (at := history.position(own, key)) is not None:
                position = len(arguments) + at
            elif not key and argument in arguments:
                position = arguments.index(argument)
            else:
                continue
            index = history.defined(state.version).index(own.entity)
            yield _Stop(step, state, own, ValueRef(state.point, index, position))


def _raw_facts_at(run: RecordedRun, stops: list[_Stop]) -> dict[ValueRef, dict[str, Any]]:
    """A replay looks at one value after a step, so values share one unless they meet."""
    replays: list[dict[int, ValueRef]] = []
    for stop in stops:
        step = -1 if stop.step is None else stop.step
        if all(step in each for each in replays):
            replays.append({})
        next(each for each in replays if step not in each)[step] = stop.asked
    found: dict[ValueRef, dict[str, Any]] = {}
    for replay in replays:
        asked = [replay[step] for step in sorted(replay)]
        found.update(zip(asked, (facts for [facts] in facts_of_values(run, asked)), strict=True))
    return found


def _changes(stops: list[_Stop], raw: dict[ValueRef, dict[str, Any]]) -> Changes:
    def local_in(stop: _Stop) -> Callable[[int], Local]:
        listing = functools.cache(lambda: stop.state.history.listing(stop.function))
        return lambda position: local_at(listing(), position)

    changes: Changes = []
    for stop in stops:
        facts, clobber = _in_words(stop.state, local := local_in(stop), raw[stop.asked])
        if not changes or _cells(changes[-1][1].facts, OF_VALUES) != _cells(facts, OF_VALUES):
            changes.append((stop.step, Known(local(stop.asked.position), facts, clobber)))
    return changes


def _over_time(run: RecordedRun, function: str, keys: tuple[int, ...], argument: str) -> Changes:
    stops = [list(_stops(run, function, key, argument)) for key in keys]
    raw = _raw_facts_at(run, [stop for own in stops for stop in own])
    return [change for own in stops for change in _changes(own, raw)]


def over_time(run: RecordedRun, function: str, key: int, argument: str) -> Changes:
    """An instruction's facts, or an argument's, and each step that changed them."""
    return run.cached(_over_time, function, (key,), argument)


def table_over_time(
    run: RecordedRun, function: str, value: str, version: int | None
) -> pd.DataFrame:
    """See `Trace.facts`."""
    argument = _spelled(value) * has_argument(run, function, _spelled(value))
    keys = (0,) if argument else run.cached(keys_called, function, value, version)
    rows = (
        (
            step,
            None if step is None else run.data.step(step).name,
            *_cells(facts, OF_VALUES),
            v.text,
        )
        for step, (v, facts, _) in run.cached(_over_time, function, keys, argument)
    )
    return frame(rows, {"step": "Int64", "name": str, **OF_VALUES, "text": str})


def _spelled(name: str) -> str:
    return name if name.startswith(("%", "@")) else spelling_of(name)


def _opcode_and_type(state: ModuleOfRun, function: str, value: Local) -> tuple[str, str]:
    if value.kind == "block":
        return "", "label"
    if value.kind == "argument":
        return "", value.text.removesuffix(f" {value.spelling}")
    members = (each for block in state.listing(function).blocks for each in block.instructions)
    text = next(each.own_text for each in members if each.id == value.key)
    parsed = parse_instruction(text, state.struct_bodies)
    return parsed.opcode, parsed.type


def _located(state: ModuleOfRun, function: str, given: object) -> int | str:
    """A pointer, a load or a store, as `value_facts.aliasing` takes it."""
    wanted = (
        given.text if isinstance(given, Instruction) and not given.name else str(given)
    ).strip()
    if not is_text(wanted):
        raise InputError(f"{wanted!a} is no value's name.")
    if wanted.startswith("@"):
        known = [each.name for each in state.globals]
        if (name := name_of(wanted)) not in known:
            raise InputError(
                f"There is no global {wanted} {state.when}.{did_you_mean(name, known)}"
            )
        return name
    values, spelling = state.run.cached(_locals_at, state.find(function)), _spelled(wanted)
    if (at := position_of(state, function, given)) is None:
        alike = (n for n, v in enumerate(values) if v.spelling == spelling or v.text == wanted)
        at = next(alike, None)
    if at is None:
        nearest = did_you_mean(wanted, (each.spelling for each in values))
        raise InputError(f"{function} has no value {wanted!r} {state.when}.{nearest}")
    opcode, kind = _opcode_and_type(state, function, values[at])
    if opcode not in ("load", "store") and kind.partition(" ")[0] != "ptr":
        raise InputError(f"{wanted} is not a pointer, a load or a store. Its type is {kind}.")
    return at


def aliasing(state: ModuleOfRun, function: str | None, a: object, b: object) -> str:
    """See `Snapshot.alias`."""
    name = state.find(function).name
    value_facts.function_ref(state, name)
    return value_facts.aliasing(state, name, *(_located(state, name, each) for each in (a, b)))
