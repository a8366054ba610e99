"""One kind of fact, laid beside a function's lines and on its CFG."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from passexplorer.analysis import structure
from passexplorer.graphs.graph import Graph, parts_of, with_parts
from passexplorer.graphs.parts import Edge
from passexplorer.ir.modules import first_line_of
from passexplorer.probes import facts
from passexplorer.probes.facts import Known
from passexplorer.runners.runner import ModuleOfRun

_Facts = dict[str, Any]


def _bits(bits: str | None, plain: str) -> str:
    """Nothing if all are `plain`. A long run at the top is shortened, as in 0…0 1?."""
    if not bits or not bits.strip(plain):
        return ""
    run = len(bits) - len(bits.lstrip(bits[0]))
    return f"{bits[0]}…{bits[0]} {bits[run:]}".strip() if run > 8 else bits


def _range(own: _Facts, name: str) -> str:
    """Nothing if it is the whole of its type's."""
    width = len(own.get("known_bits") or "")
    least = -(2**width // 2) * (name == "signed_range")
    return "" if own.get(name) in (None, f"[{least}, {least + 2**width - 1}]") else str(own[name])


def _trips(own: _Facts) -> str:
    if "trip_count" in own:
        return f"{own['trip_count']:,} trips"
    if own.get("backedge_taken_count"):
        return f"1 + {own['backedge_taken_count']} trips"
    most = (
        f"at most {own['max_trip_count']:,} trips" if "max_trip_count" in own else "trips unknown"
    )
    return most * ("backedge_taken_count" in own)


def _evolution(own: _Facts, spelling: str) -> str:
    return str(own.get("scev") or "") * (own.get("scev") != spelling) or _trips(own)


def _per_call(frequency: float) -> str:
    return f"{frequency:,.0f} per call" if frequency >= 100 else f"{frequency:.3g} per call"


# Each kind's label, and what it says of a value or a block, given its facts and its spelling.
KINDS: dict[str, Callable[[_Facts, str], str]] = {
    "Hot paths": lambda own, _: _per_call(own["frequency"]) if "frequency" in own else "",
    "Costs": lambda own, _: f"cost {own['cost']}" if own.get("cost") else "",
    "Memory dependences": lambda own, _: f"after {own['clobber']}" if "clobber" in own else "",
    "Known bits": lambda own, _: _bits(own.get("known_bits"), "?"),
    "Unsigned ranges": lambda own, _: _range(own, "range"),
    "Signed ranges": lambda own, _: _range(own, "signed_range"),
    "Demanded bits": lambda own, _: _bits(own.get("demanded_bits"), "1"),
    "Poison": lambda own, _: "may be poison" * own.get("may_be_poison", False),
    "Evolution and trips": _evolution,
    "Alignment": lambda own, _: f"align {own['alignment']}" if own.get("alignment", 1) > 1 else "",
}


class Note(NamedTuple):
    """What to say of a block or an instruction, and how hot it is, from 0 to 1."""

    words: str
    heat: float


def _known(state: ModuleOfRun, function: str) -> list[Known]:
    return state.run.cached(facts.known_at, state.version, state.find(function).name)


def _has_profile(state: ModuleOfRun, function: str) -> bool:
    return " !prof !" in first_line_of(state.history.header(state.find(function)))


def notes_on(state: ModuleOfRun, function: str, kind: str) -> dict[int, Note]:
    """By identity. What is known of the arguments is under 0."""
    known, say = _known(state, function), KINDS[kind]
    words = {v.key: say(own, v.spelling) for v, own, _ in known}
    said = ((v.spelling, say(own, v.spelling)) for v, own, _ in known if v.kind == "argument")
    words[0] = ", ".join(f"{name}: {own}" for name, own in said if own)
    blocks = {v.block: v.key for v, _, _ in known if v.kind == "block"}
    if kind == "Hot paths" and not _has_profile(state, function):
        words |= {key: f"{words[key]} (a guess)" for key in list(blocks.values())[1:]}
    weights = dict.fromkeys(blocks, 0.0)
    for value, own, _ in known:
        if value.block and kind in ("Hot paths", "Costs"):
            weights[value.block] += own.get("cost" if kind == "Costs" else "frequency", 0)
    if kind == "Costs":
        words |= {blocks[name]: f"cost {total:g} in all" for name, total in weights.items()}
    most = math.log1p(max(weights.values())) or 1
    heats = {v.key: math.log1p(weights[v.block]) / most for v, _, _ in known if v.block}
    return {key: Note(own, heats.get(key, 0)) for key, own in words.items()}


def graph_with(state: ModuleOfRun, function: str, kind: str, *, names_only: bool) -> Graph:
    """The CFG, with the notes in it."""
    blocks, notes = state.listing(function).blocks, notes_on(state, function, kind)
    graph = structure.graph_of("cfg", function, blocks, names_only=names_only)
    (nodes, edges), known = parts_of(graph), _known(state, function)
    noted = []
    for node, block in zip(nodes, blocks, strict=True):
        lines: list[str] = []
        for each in () if names_only else block.instructions:
            lines += (line.removeprefix("  ") for line in each.lines(metadata=False))
            lines += (f"  ; {words}" for words in [notes[each.id].words] if words)
        own, of_arguments = notes[block.id], notes[0].words * (block is blocks[0])
        above = tuple(filter(None, (of_arguments, own.words)))
        noted.append(replace(node, lines=tuple(lines), above=above, heat=own.heat))
    if kind == "Hot paths":
        shares = (
            (share, notes[v.key].heat * share)
            for v, own, _ in known
            for share in own.get("probabilities", ())
        )
        edges = [
            replace(edge, label=f"{edge.label} {share:.0%}".strip() * (share < 1), heat=heat)
            for edge, (share, heat) in zip(edges, shares, strict=True)
        ]
    if kind == "Memory dependences":
        position = {block.name: at for at, block in enumerate(blocks)}
        pairs = ((clobber.block, v.block) for v, _, clobber in known if clobber)
        edges = edges + [
            Edge(position[a], position[b], "clobbers", is_aside=True)
            for a, b in dict.fromkeys(pairs)
            if a != b
        ]
    return with_parts(graph, noted, edges)
