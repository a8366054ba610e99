"""Tells, of the nodes that differ after a step, which carry on an earlier difference."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from passexplorer.diffs.parting.pairing import SIDES, CodePairing, Mismatch
from passexplorer.ir.canonical.form import CanonicalFunction, CanonicalNode, NodeKey

# A node, as its side and its key.
NodeId = tuple[int, NodeKey]
# The numbers of the differences that a node comes from.
Origins = frozenset[int]
# Through how many rewritten instructions a difference is followed within one step.
_MOST_HOPS = 5
# What is left of a difference may be twice as large, and this much more, and still be only that.
_SLACK = 4
_DEBUG_LOCATION = re.compile(r"(?:!dbg|debug-location) !(\d+)")


class FreshGroup(NamedTuple):
    """Some connected nodes that have only just come to differ."""

    nodes: list[NodeId]
    # The earlier differences that the step rewrote into these.
    inherited: Origins
    # Whether there is more to it than those differences can account for.
    is_new: bool


class EarlierPoint(NamedTuple):
    """How things stood before a step."""

    functions: tuple[CanonicalFunction, CanonicalFunction]
    partners: tuple[dict[NodeKey, NodeKey], dict[NodeKey, NodeKey]]
    origins: dict[NodeId, Origins]


def values_of(node: CanonicalNode, function: CanonicalFunction) -> list[str]:
    """Return the names of the values that a node defines or uses. Blocks are left out."""
    names = (*node.defines, *node.uses)
    return [name for name in names if name[:1] == "%" and name not in function.block_named]


def connected_groups(pairing: CodePairing, nodes: list[NodeId]) -> Iterator[list[NodeId]]:
    """Split some nodes into groups, which are held together by uses, by blocks and by pairs."""
    members = set(nodes)
    neighbours: dict[NodeId, list[NodeId]] = defaultdict(list)
    for node_id in nodes:
        side, key = node_id
        function = pairing.functions[side]
        node = function.nodes[key]
        definers = map(function.definers.get, (node.block, *node.uses))
        others: list[NodeId] = [(side, definer.key) for definer in definers if definer]
        if key in pairing.partners.keys[side]:
            others.append((1 - side, pairing.partners.keys[side][key]))
        for other in others:
            if other in members:
                neighbours[node_id].append(other)
                neighbours[other].append(node_id)
    for node_id in nodes:
        if node_id not in members:
            continue
        members.remove(node_id)
        group = [node_id]
        for member in group:
            for other in neighbours[member]:
                if other in members:
                    members.remove(other)
                    group.append(other)
        yield group


def _marks_of(side: int, node: CanonicalNode, function: CanonicalFunction) -> list[Hashable]:
    """Return what a node would have in common with its replacement.

    Many instructions share an operand or a place in the source, so in IR those count only together
    with the opcode. Expanding a machine instruction gives other opcodes.
    """
    opcode = "" if function.is_machine_code else node.shape.opcode
    marks: list[Hashable] = [(side, node.key), *node.defines]
    marks += ((opcode, name) for name in values_of(node, function))
    if node.registers:
        marks.append((side, node.block, node.registers[0]))
    if node.instruction and (location := _DEBUG_LOCATION.search(node.instruction.text)):
        marks.append((side, opcode, "at", location[1]))
    return marks


def _sources_by_mark(
    earlier: EarlierPoint, pairing: CodePairing, rewritten: list[NodeId]
) -> dict[Hashable, set[NodeId]]:
    """Follow the differing nodes that a step rewrote through all else that it rewrote.

    It returns, for each mark that they lead to, the nearest of those nodes.
    """
    holders: dict[Hashable, list[list[Hashable]]] = defaultdict(list)
    # A trail goes on only through what the step has made or changed.
    passable: set[Hashable] = set()
    for side in SIDES:
        old, new = earlier.functions[side], pairing.functions[side]
        for function, other in ((old, new), (new, old)) if old is not new else ():
            for node in _rewritten_nodes(function, other):
                marks: list[Hashable] = [(side, node.key), *values_of(node, function)]
                passable.add(marks[0])
                if node.shape.opcode != "block":
                    passable.update(node.defines)
                for mark in marks:
                    holders[mark].append(marks)
    frontier: dict[Hashable, set[NodeId]] = defaultdict(set)
    for side, key in rewritten:
        function = earlier.functions[side]
        node = function.nodes[key]
        for mark in (*_marks_of(side, node, function), *passable.intersection(node.uses)):
            frontier[mark].add((side, key))
    sources = dict(frontier)
    for _ in range(_MOST_HOPS):
        previous, frontier = frontier, defaultdict(set)
        for mark in passable.intersection(previous):
            for marks in holders[mark]:
                for further in marks:
                    if further in passable and further not in sources:
                        frontier[further] |= previous[mark]
        sources |= frontier
    return sources


def _rewritten_nodes(
    function: CanonicalFunction, other: CanonicalFunction
) -> Iterator[CanonicalNode]:
    """Yield the nodes of one version of a function that another version lacks, or has changed."""
    unchanged = set(other.blocks)
    for block in function.blocks:
        if block in unchanged:
            continue
        for key, node in block.nodes.items():
            twin = other.nodes.get(key)
            if not twin or twin.uses != node.uses or twin.shape.label != node.shape.label:
                yield node


def _copy_mark(side: int, node: CanonicalNode) -> Hashable:
    """Return what a node has in common with a copy of it, as unrolling makes; None if nothing."""
    location = _DEBUG_LOCATION.search(node.instruction.text) if node.instruction else None
    return (side, node.shape.label, location[1]) if location else None


def fresh_groups(
    earlier: EarlierPoint, pairing: CodePairing, fresh: list[NodeId], lost: list[NodeId]
) -> Iterator[FreshGroup]:
    """Group the nodes that have come to differ. `lost` are those that have ceased to, or gone."""
    edited = [
        (side, key)
        for side, key in earlier.origins.keys() - set(lost)
        if earlier.functions[side].nodes[key].uses != pairing.functions[side].nodes[key].uses
    ]
    sources = _sources_by_mark(earlier, pairing, [*lost, *edited]) if lost or edited else {}
    originals: dict[Hashable, set[NodeId]] = defaultdict(set)
    fresh_labels = {pairing.functions[side].nodes[key].shape.label for side, key in fresh}
    for side, key in earlier.origins:
        node = earlier.functions[side].nodes[key]
        if node.shape.label in fresh_labels:
            originals[_copy_mark(side, node)].add((side, key))
    originals.pop(None, None)
    for group in connected_groups(pairing, fresh):
        rewritten: set[NodeId] = set()
        copied: set[NodeId] = set()
        copy_count = 0
        for side, key in group:
            function = pairing.functions[side]
            node = function.nodes[key]
            marks = _marks_of(side, node, function)
            if key in earlier.partners[side]:
                marks.append((1 - side, earlier.partners[side][key]))
            rewritten.update(*(sources.get(mark, ()) for mark in marks))
            if alike := originals.get(_copy_mark(side, node)):
                copied |= alike
                copy_count += 1
        is_new = not rewritten or len(group) > 2 * len(rewritten) + _SLACK
        if copy_count == len(group):
            rewritten, is_new = rewritten | copied, False
        if is_new:
            # What is still there goes on by itself, and may yet heal.
            rewritten.difference_update(edited)
        yield FreshGroup(group, origins_of(earlier, rewritten), is_new)


def origins_referred_to(
    pairing: CodePairing, node_id: NodeId, origins: dict[NodeId, Origins]
) -> Origins:
    """Return the origins of the blocks and values that a node or its partner lies in or uses."""
    side, key = node_id
    keys = {side: key, 1 - side: pairing.partners.keys[side].get(key)}
    referred: set[int] = set()
    for owner, owned_key in keys.items():
        if owned_key is None:
            continue
        function = pairing.functions[owner]
        node = function.nodes[owned_key]
        for name in (node.block, *node.uses):
            if definer := function.definers.get(name):
                referred.update(origins.get((owner, definer.key), ()))
    return frozenset(referred)


def origins_of(earlier: EarlierPoint, nodes: Iterable[NodeId]) -> Origins:
    """Return all the differences that some nodes came from before a step."""
    return frozenset().union(*(earlier.origins[node] for node in nodes))


def kind_of_group(kinds: Iterable[Mismatch]) -> str:
    """Return the word for a difference whose nodes have these mismatches. The gravest decides."""
    gravest = min(kinds, key=list(Mismatch).index)
    return "instructions" if gravest in (Mismatch.UNPAIRED, Mismatch.OPERATION) else gravest.value
