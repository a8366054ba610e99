"""One kind of fact, laid beside a function's lines and on its CFG."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from passexplorer.analysis import structure
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Edge
from passexplorer.ir.listing import BlockText
from passexplorer.ir.modules import first_line_of
from passexplorer.probes.facts import ValueFacts, facts_of_all_values
from passexplorer.probes.value_facts import Facts
from passexplorer.runners.runner import ModuleOfRun

_HOT_PATHS, _COSTS, _MEMORY = "Hot paths", "Costs", "Memory dependences"
# A longer run of equal bits at the top of a value is shortened.
_LONGEST_RUN = 8


def _bits_in_words(bits: str | None, uninteresting: str) -> str:
    """Some bits, shortened as in 0…0 1?; or "" if each is the `uninteresting` one."""
    if not bits or not bits.strip(uninteresting):
        return ""
    top = bits[0]
    rest = bits.lstrip(top)
    if len(bits) - len(rest) <= _LONGEST_RUN:
        return bits
    return f"{top}…{top} {rest}".strip()


def _range_in_words(facts: Facts, name: str) -> str:
    """The fact "range" or "signed_range"; or "" if it has every value of its type."""
    count = 2 ** len(facts.get("known_bits", ""))
    least = -(count // 2) if name == "signed_range" else 0
    whole_range = f"[{least}, {least + count - 1}]"
    return "" if facts.get(name) in (None, whole_range) else str(facts[name])


def _trips_in_words(facts: Facts) -> str:
    """How often the loop of a header runs; "" for any other block or value."""
    if "backedge_taken_count" not in facts:
        return ""
    if "trip_count" in facts:
        return f"{facts['trip_count']:,} trips"
    if facts["backedge_taken_count"]:
        return f"1 + {facts['backedge_taken_count']} trips"
    if "max_trip_count" in facts:
        return f"at most {facts['max_trip_count']:,} trips"
    return "trips unknown"


def _evolution_in_words(facts: Facts, spelling: str) -> str:
    """A value's scalar evolution, unless that is only the value itself; or a loop's trips."""
    if facts.get("scev") not in (None, spelling):
        return str(facts["scev"])
    return _trips_in_words(facts)


def _frequency_in_words(facts: Facts) -> str:
    """The frequency among the facts, as in "12.5 per call", or "" if there is none."""
    if "frequency" not in facts:
        return ""
    frequency = facts["frequency"]
    return f"{frequency:,.0f} per call" if frequency >= 100 else f"{frequency:.3g} per call"


def _alignment_in_words(facts: Facts) -> str:
    return f"align {facts['alignment']}" if facts.get("alignment", 1) > 1 else ""


# Each kind's label, and what it says of a value or a block, given its facts and its spelling.
KINDS: dict[str, Callable[[Facts, str], str]] = {
    _HOT_PATHS: lambda facts, _: _frequency_in_words(facts),
    _COSTS: lambda facts, _: f"cost {facts['cost']}" if facts.get("cost") else "",
    _MEMORY: lambda facts, _: f"after {facts['clobber']}" if "clobber" in facts else "",
    "Known bits": lambda facts, _: _bits_in_words(facts.get("known_bits"), "?"),
    "Unsigned ranges": lambda facts, _: _range_in_words(facts, "range"),
    "Signed ranges": lambda facts, _: _range_in_words(facts, "signed_range"),
    "Demanded bits": lambda facts, _: _bits_in_words(facts.get("demanded_bits"), "1"),
    "Poison": lambda facts, _: "may be poison" if facts.get("may_be_poison") else "",
    "Evolution and trips": _evolution_in_words,
    "Alignment": lambda facts, _: _alignment_in_words(facts),
}


class OverlayNote(NamedTuple):
    """What to say of a block or an instruction, and how hot it is, from 0 to 1."""

    words: str
    heat: float


def _has_profile(state: ModuleOfRun, function: str) -> bool:
    return " !prof !" in first_line_of(state.history.header(state.find(function)))


def _block_weights(values: list[ValueFacts], kind: str) -> dict[str, float]:
    """By name, each block's frequency or total cost. For other kinds of overlay, all are 0."""
    weights = {item.value.block: 0.0 for item in values if item.value.kind == "block"}
    if kind in (_HOT_PATHS, _COSTS):
        name = "cost" if kind == _COSTS else "frequency"
        for value, facts, _ in values:
            if value.block:
                weights[value.block] += facts.get(name, 0)
    return weights


def notes_on(state: ModuleOfRun, function: str, kind: str) -> dict[int, OverlayNote]:
    """Returns each block's and instruction's note by its id, and the arguments' note under 0."""
    values, describe = facts_of_all_values(state, function), KINDS[kind]
    weights = _block_weights(values, kind)
    hottest = math.log1p(max(weights.values())) or 1
    entry_block = next(iter(weights))
    is_guessed = kind == _HOT_PATHS and not _has_profile(state, function)
    notes, on_arguments = {}, []
    for value, facts, _ in values:
        words = describe(facts, value.spelling)
        if value.kind == "argument":
            if words:
                on_arguments.append(f"{value.spelling}: {words}")
            continue
        if value.kind == "block" and kind == _COSTS:
            words = f"cost {weights[value.block]:g} in all"
        elif value.kind == "block" and is_guessed and value.block != entry_block:
            words += " (a guess)"
        notes[value.key] = OverlayNote(words, math.log1p(weights[value.block]) / hottest)
    return {0: OverlayNote(", ".join(on_arguments), 0), **notes}


def _lines_with_notes(block: BlockText, notes: dict[int, OverlayNote]) -> tuple[str, ...]:
    """A block's instructions, each with its note as a comment below it."""
    lines: list[str] = []
    for instruction in block.instructions:
        lines += (line.removeprefix("  ") for line in instruction.lines(metadata=False))
        if words := notes[instruction.id].words:
            lines.append(f"  ; {words}")
    return tuple(lines)


def _with_probabilities(
    edges: list[Edge], values: list[ValueFacts], notes: dict[int, OverlayNote]
) -> list[Edge]:
    """The edges, each with its probability in its label, and as hot as it is taken."""
    shares = (
        (share, notes[value.key].heat * share)
        for value, facts, _ in values
        for share in facts.get("probabilities", ())
    )
    return [
        replace(edge, label=f"{edge.label} {share:.0%}".strip() if share < 1 else "", heat=heat)
        for edge, (share, heat) in zip(edges, shares, strict=True)
    ]


def _clobber_edges(blocks: list[BlockText], values: list[ValueFacts]) -> list[Edge]:
    """An edge from each block that writes memory to each other block that reads what it wrote."""
    positions = {block.name: position for position, block in enumerate(blocks)}
    pairs = ((clobber.block, value.block) for value, _, clobber in values if clobber)
    return [
        Edge(positions[writer], positions[reader], "clobbers", is_aside=True)
        for writer, reader in dict.fromkeys(pairs)
        if writer != reader
    ]


def graph_with(state: ModuleOfRun, function: str, kind: str, *, names_only: bool) -> Graph:
    """A function's CFG, with the notes of one kind of overlay in its blocks and on its edges."""
    blocks, notes = state.listing(function).blocks, notes_on(state, function, kind)
    graph = structure.graph_of("cfg", function, blocks, names_only=names_only)
    nodes, edges = graph.parts
    noted_nodes = []
    for node, block in zip(nodes, blocks, strict=True):
        lines = () if names_only else _lines_with_notes(block, notes)
        keys = (0, block.id) if block is blocks[0] else (block.id,)
        above = tuple(notes[key].words for key in keys if notes[key].words)
        noted_nodes.append(replace(node, lines=lines, above=above, heat=notes[block.id].heat))
    if kind == _HOT_PATHS:
        edges = _with_probabilities(edges, facts_of_all_values(state, function), notes)
    elif kind == _MEMORY:
        edges = edges + _clobber_edges(blocks, facts_of_all_values(state, function))
    return graph.with_parts(noted_nodes, edges)
