"""What LLVM's analyses know of a function, under the names that its diffs use."""

from typing import Any, NamedTuple

import pandas as pd

from passexplorer.analysis.module_state import ModuleState, raw_facts
from passexplorer.analysis.provenance import Provenance
from passexplorer.errors import InputError, did_you_mean, is_text
from passexplorer.frames import frame
from passexplorer.ir.lent_names import PREFIX, Local, locals_of, with_own_numbers
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.values import Instruction
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Asked
from passexplorer.store.schema import Kind

OF_VALUES: dict[str, object] = {
    **dict.fromkeys(("known_bits", "range", "signed_range", "demanded_bits"), str),
    **{"may_be_poison": "boolean", "scev": str, "exit_value": str, "alignment": "Int64"},
    **{"clobber": str, "cost": "Int64"},
}
OF_LOOPS: dict[str, object] = {
    **dict.fromkeys(("trip_count", "max_trip_count"), "Int64"),
    **dict.fromkeys(("backedges", "most_backedges"), str),
}
# MemorySSA's word for memory as it was when the function was called.
ON_ENTRY = "liveOnEntry"


class Known(NamedTuple):
    """A value and its facts, by the names of their columns. See native/analysis/Facts.cpp."""

    value: Local
    facts: dict[str, Any]
    clobber: Local | None = None


def _in_words(state: ModuleState, values: list[Local], at: int, facts: dict[str, Any]) -> Known:
    for name, fact in facts.items():
        if isinstance(fact, str) and PREFIX in fact:
            facts[name] = with_own_numbers(fact, state.unnamed_globals, lambda _: values)
    clobber = values[facts["clobber"]] if facts.get("clobber", -1) >= 0 else None
    if clobber and clobber.kind == "block":
        facts["clobber"] = f"MemoryPhi in {clobber.spelling}"
    elif "clobber" in facts:
        facts["clobber"] = clobber.text if clobber else ON_ENTRY
    return Known(values[at], facts, clobber)


def known_at(run: Recording, version: int, function: str) -> list[Known]:
    """For `run.derived`: each value of a function, in order."""
    state = ModuleState.at(run, version)
    found, values = run.derived(raw_facts, version, function), locals_of(state.listing(function))
    return [_in_words(state, values, at, dict(facts)) for at, facts in enumerate(found)]


def _cells(facts: dict[str, Any], columns: dict[str, object]) -> list[object]:
    return [facts.get(name) for name in columns]


def table(state: ModuleState, function: str | None, of: str) -> pd.DataFrame:
    """See `Snapshot.facts`."""
    if of not in (kinds := ("values", "blocks", "edges", "loops")):
        raise InputError(f"Facts are of {', '.join(kinds)}, not {of!r}.{did_you_mean(of, kinds)}")
    known = state.run.derived(known_at, state.version, state.find(function).name)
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
        loops = ((name, *_cells(facts, OF_LOOPS)) for name, facts in blocks if "backedges" in facts)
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


def over_time(
    run: Recording, function: str, key: int, argument: str
) -> list[tuple[int | None, Known]]:
    """For `run.derived`: an instruction's facts, or an argument's, and each step that changed them.

    They are looked at in the input, and after each step that changed the function.
    """
    history, data = run.history, run.data
    lives = (history.life(entity)[0] for entity in history.entities_named(function))
    versions = {each.version for life in lives for each in life if each.kind == Kind.DEFINITION}
    steps = {data.step_that_made(each) for each in versions if each <= data.last_version}
    places: list[tuple[int | None, ModuleState, list[Local], Asked]] = []
    for step in sorted(steps, key=lambda each: -1 if each is None else each):
        state = ModuleState.initial(run) if step is None else ModuleState.after(run, step)
        if (own := state.definitions.get(function)) and own.kind == Kind.DEFINITION:
            asked, values = state.asked(function), locals_of(state.listing(function))
            places += (
                (step, state, values, asked._replace(position=at))
                for at, each in enumerate(values)
                if each.key == key and (key or each.spelling == argument)
            )
    changes: list[tuple[int | None, Known]] = []
    answers = run.replayer.facts([asked for *_, asked in places])
    for (step, state, values, asked), [facts] in zip(places, answers, strict=True):
        known = _in_words(state, values, asked.position, facts)
        if not changes or _cells(changes[-1][1].facts, OF_VALUES) != _cells(known.facts, OF_VALUES):
            changes.append((step, known))
    return changes


def table_over_time(run: Recording, function: str, value: str, version: int | None) -> pd.DataFrame:
    """See `Trace.facts`."""
    provenance, wanted = run.derived(Provenance, function), _spelled(value)
    keys = [0] if provenance.has_argument(wanted) else provenance.called(value, version)
    rows = (
        (
            step,
            None if step is None else run.data.step(step).name,
            *_cells(facts, OF_VALUES),
            v.text,
        )
        for key in keys
        for step, (v, facts, _) in run.derived(over_time, function, key, wanted * (not key))
    )
    return frame(rows, {"step": "Int64", "name": str, **OF_VALUES, "text": str})


def _spelled(name: str) -> str:
    return name if name.startswith(("%", "@")) else spelling_of(name)


def _located(
    state: ModuleState, function: str | None, values: list[Local], given: object
) -> int | str:
    """A pointer, a load or a store, as `ModuleState.aliasing` takes it."""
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
    parsed = state.function(function)
    objects = [*parsed.arguments, *(v for b in parsed.blocks for v in (b, *b.instructions))]
    found = [at for at, each in enumerate(objects) if each is given] or [
        at for at, v in enumerate(values) if v.spelling == _spelled(wanted) or v.text == wanted
    ]
    if not found:
        nearest = did_you_mean(wanted, (each.spelling for each in values))
        raise InputError(f"{parsed.name} has no value {wanted!r} {state.when}.{nearest}")
    own = objects[found[0]]
    is_access = isinstance(own, Instruction) and own.opcode in ("load", "store")
    if not is_access and own.type.partition(" ")[0] != "ptr":
        raise InputError(f"{wanted} is not a pointer, a load or a store. Its type is {own.type}.")
    return found[0]


def aliasing(state: ModuleState, function: str | None, a: object, b: object) -> str:
    """See `Snapshot.alias`."""
    name = state.find(function).name
    state.asked(name)
    values = locals_of(state.listing(name))
    return state.aliasing(name, *(_located(state, name, values, each) for each in (a, b)))
