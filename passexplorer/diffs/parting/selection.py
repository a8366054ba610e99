"""Follows differences through instruction selection, which no instruction outlives."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from passexplorer.diffs.parting.lineage import (
    EarlierPoint,
    FreshGroup,
    NodeId,
    connected_groups,
    origins_of,
    values_of,
)
from passexplorer.diffs.parting.pairing import SIDES, CodePairing
from passexplorer.ir.canonical.form import CanonicalFunction, CanonicalNode, NodeKey
from passexplorer.ir.locations import Locations

# An instruction may be selected as part of a user of its, up to so many uses away.
_DEEPEST_PATTERN = 3
_WITHOUT_PLACE = "without a place"


def _place_of(locations: Locations, side: int, node: CanonicalNode) -> Hashable:
    """Return a node's line and column in the source; None if it has none."""
    location = locations.of(node.instruction.text) if node.instruction else None
    return (side, location.line, location.column) if location and location.line else None


def _blocks_in_ir(side: int, function: CanonicalFunction) -> dict[NodeKey, Hashable]:
    """Return the name that each node's block has in IR, by the node's key."""
    names: dict[NodeKey, Hashable] = {}
    for block in function.listing.blocks:
        name = block.name
        if function.is_machine_code:
            name = ".".join(name.split(".")[2:])
        elif name.isdigit():
            name = ""
        keys = [block.id, *(instruction.id for instruction in block.instructions)]
        names |= dict.fromkeys(keys, (side, name))
    return names


def _selected_with(
    node: CanonicalNode, function: CanonicalFunction, users: dict[str, list[CanonicalNode]]
) -> list[CanonicalNode]:
    """Return the instructions that may become one machine instruction together with a node."""
    nodes = list(filter(None, map(function.definers.get, values_of(node, function))))
    layer = [node]
    for _ in range(_DEEPEST_PATTERN):
        layer = [user for used in layer for name in used.defines for user in users[name]]
        nodes += layer
        layer = list({user.key: user for user in layer if user.block == node.block}.values())
    return [node, *nodes]


def _sources_by_place(
    earlier: EarlierPoint, locations: tuple[Locations, Locations]
) -> dict[Hashable, set[NodeId]]:
    """Return the differing nodes of IR, by each place and block where their machine code may be."""
    sources: dict[Hashable, set[NodeId]] = defaultdict(set)
    for side, function in enumerate(earlier.functions):
        blocks = _blocks_in_ir(side, function)
        users: dict[str, list[CanonicalNode]] = defaultdict(list)
        for node in function.nodes.values():
            for name in node.uses:
                users[name].append(node)
        for node in function.nodes.values():
            if (side, node.key) not in earlier.origins:
                continue
            for other in _selected_with(node, function, users):
                sources[_place_of(locations[side], side, other)].add((side, node.key))
                sources[blocks.get(other.key)].add((side, node.key))
            if _place_of(locations[side], side, node) is None:
                sources[blocks.get(node.key), _WITHOUT_PLACE].add((side, node.key))
    sources.pop(None, None)
    return sources


def _users_of(
    pairing: CodePairing, side: int, node: CanonicalNode
) -> Iterator[tuple[int, CanonicalNode]]:
    """Yield the instructions that use a node of a machine function's header, with their side."""
    for block in pairing.functions[side].blocks if isinstance(node.key, str) else ():
        if not block.uses.isdisjoint(node.defines):
            yield from (
                (side, user) for user in block.nodes.values() if set(node.defines) & set(user.uses)
            )


def groups_after_selection(
    earlier: EarlierPoint,
    pairing: CodePairing,
    fresh: list[NodeId],
    locations: tuple[Locations, Locations],
) -> Iterator[FreshGroup]:
    """Group the differing nodes of machine code that has just been made of the earlier IR.

    A group comes from the differences at its places in the source, or else in its blocks. A stack
    object, a constant or a jump table is where its users are.
    """
    sources = _sources_by_place(earlier, locations)
    blocks_by_side = [_blocks_in_ir(side, pairing.functions[side]) for side in SIDES]
    for group in connected_groups(pairing, fresh):
        nodes = [(side, pairing.functions[side].nodes[key]) for side, key in group]
        nodes += [user for side, node in nodes for user in _users_of(pairing, side, node)]
        places = {_place_of(locations[side], side, node) for side, node in nodes} - {None}
        blocks = {blocks_by_side[side].get(node.key) for side, node in nodes} - {None}
        marks: set[Hashable] = blocks
        if places:
            marks = places | {(block, _WITHOUT_PLACE) for block in blocks}
        selected = set[NodeId]().union(*(sources.get(mark, ()) for mark in marks))
        yield FreshGroup(group, origins_of(earlier, selected), not selected)
