"""Pairs the nodes of two functions, and says which of them differ.

Finding partners is guesswork, which candidates.py does. Checking them is exact: if no node is left
with a mismatch, the two functions are the same code.
"""

import enum
from collections import Counter
from collections.abc import Iterable

from passexplorer.diffs.parting.candidates import PartnerSearch
from passexplorer.diffs.parting.partners import Partners
from passexplorer.ir.canonical.form import (
    NO_FUNCTION,
    CanonicalBlock,
    CanonicalFunction,
    CanonicalNode,
    MemoryUse,
    NodeKey,
)
from passexplorer.support.subsequence import common

SIDES = (0, 1)


class Mismatch(enum.StrEnum):
    """How a node differs from the other function, from the gravest way to the slightest."""

    UNPAIRED = "unpaired"
    OPERATION = "operation"
    OPERANDS = "operands"
    PLACE = "place"
    ORDER = "order"
    FLAGS = "flags"
    REGISTERS = "registers"
    SCHEDULE = "schedule"


# With these, both functions have the same operations on the same values.
SLIGHT_MISMATCHES = frozenset((Mismatch.FLAGS, Mismatch.REGISTERS, Mismatch.SCHEDULE))
# With these, a node may yet find a better partner.
_WITHOUT_LIKE = frozenset((Mismatch.UNPAIRED, Mismatch.OPERATION, Mismatch.OPERANDS))
# The keys of the first function's paired nodes, and those of their partners.
SavedPairs = tuple[tuple[NodeKey, ...], tuple[NodeKey, ...]]


class CodePairing:
    """The pairs of two functions' nodes. It can be moved on to later versions of the functions.

    `mismatches` has, for each side, how each of its nodes differs, by key.
    """

    def __init__(self) -> None:
        self.partners = Partners(NO_FUNCTION, NO_FUNCTION)
        self.mismatches: tuple[dict[NodeKey, Mismatch], dict[NodeKey, Mismatch]] = {}, {}

    @classmethod
    def of(cls, a: CanonicalFunction, b: CanonicalFunction) -> "CodePairing":
        """Pair two functions, knowing nothing of their past."""
        pairing = cls()
        pairing.move_to(a, b)
        return pairing

    @classmethod
    def restored(
        cls, a: CanonicalFunction, b: CanonicalFunction, pairs: SavedPairs
    ) -> "CodePairing":
        """Return the pairing of two functions whose `saved_pairs` were these."""
        pairing = cls()
        pairing.partners = Partners(a, b)
        for key_a, key_b in zip(*pairs, strict=True):
            pairing.partners.add(a.nodes[key_a], b.nodes[key_b])
        pairing.partners.rebuild_names()
        pairing._check((set(a.blocks), set(b.blocks)))
        return pairing

    @property
    def functions(self) -> tuple[CanonicalFunction, CanonicalFunction]:
        """The two functions as they are now."""
        return self.partners.functions

    @property
    def is_same(self) -> bool:
        """Whether the two functions are the same code."""
        return not (self.mismatches[0] or self.mismatches[1])

    def saved_pairs(self) -> SavedPairs:
        """Return the pairs in a small form that keeps no function alive."""
        keys = self.partners.keys[0]
        return tuple(keys), tuple(keys.values())

    def move_to(self, a: CanonicalFunction, b: CanonicalFunction) -> None:
        """Go on to other versions of the functions. The work follows what has changed in them."""
        was_new = not self.partners.keys[0]
        self._repair(a, b)
        if not (was_new or self.is_same) and self._may_be_same():
            # Pairs from the past may be all that keeps them apart.
            fresh = CodePairing.of(a, b)
            if fresh.count_grave_mismatches() < self.count_grave_mismatches():
                self.partners, self.mismatches = fresh.partners, fresh.mismatches

    def count_grave_mismatches(self) -> int:
        """Return how many nodes differ in more than flags, registers or the schedule."""
        kinds = (kind for side in self.mismatches for kind in side.values())
        return sum(kind not in SLIGHT_MISMATCHES for kind in kinds)

    def _may_be_same(self) -> bool:
        """Return whether the same operations have mismatches on both sides, and none is slight."""
        if len(self.mismatches[0]) != len(self.mismatches[1]):
            return False
        old, new = (
            Counter(
                function.nodes[key].shape.label
                for key, kind in mismatches.items()
                if kind not in SLIGHT_MISMATCHES
            )
            for function, mismatches in zip(self.functions, self.mismatches, strict=True)
        )
        return bool(old) and old == new

    def _repair(self, a: CanonicalFunction, b: CanonicalFunction) -> None:
        """Look again for the partners of all that has changed, and check what that may affect."""
        partners = self.partners
        old_functions, old_names = partners.functions, partners.names
        old_keys = partners.keys[0].copy()
        partners.functions = a, b
        blocks = (
            set(a.blocks) - set(old_functions[0].blocks),
            set(b.blocks) - set(old_functions[1].blocks),
        )
        touched = [_edited_keys(blocks[side], old_functions[side]) for side in SIDES]
        for side in SIDES:
            for key in old_functions[side].nodes.keys() - partners.functions[side].nodes.keys():
                self.mismatches[side].pop(key, None)
                if (partner := partners.remove(side, key)) is not None:
                    touched[1 - side].add(partner)
        for side in SIDES:
            touched[side].intersection_update(partners.functions[side].nodes)
        partners.rebuild_names()
        self._search(touched)
        renamed = {name for pair in old_names.items() ^ partners.names.items() for name in pair}
        repaired = old_keys.items() ^ partners.keys[0].items()
        for side in SIDES:
            keys = {pair[side] for pair in repaired}
            for block in partners.functions[side].blocks:
                if not (block.uses.isdisjoint(renamed) and keys.isdisjoint(block.nodes)):
                    blocks[side].add(block)
        self._check(blocks)

    def _is_doubtful(self, old: CanonicalNode, new: CanonicalNode) -> bool:
        """Return whether two partners, of which one has just changed, may have better ones."""
        if not self.partners.have_same_work(old, new):
            return True
        # Nothing tells one jump or store from another just like it, except its block.
        return not old.defines and self.partners.names.get(old.block, old.block) != new.block

    def _search(self, touched: list[set[NodeKey]]) -> None:
        """Find partners for the touched nodes that lack a good one.

        A node that has differed for some time takes part only if a touched one may be its like.
        """
        partners = self.partners
        a, b = partners.functions
        pairs = {(key, partners.keys[0][key]) for key in touched[0] if key in partners.keys[0]}
        pairs |= {(partners.keys[1][key], key) for key in touched[1] if key in partners.keys[1]}
        released = {pair for pair in pairs if self._is_doubtful(a.nodes[pair[0]], b.nodes[pair[1]])}
        free = [
            (touched[side] - partners.keys[side].keys()) | {pair[side] for pair in released}
            for side in SIDES
        ]
        labels = [
            {partners.functions[side].nodes[key].shape.label for key in free[side]}
            for side in SIDES
        ]
        for side in SIDES:
            nodes = partners.functions[side].nodes
            for key, kind in self.mismatches[side].items() if labels[1 - side] else ():
                if kind not in _WITHOUT_LIKE or nodes[key].shape.label not in labels[1 - side]:
                    continue
                free[side].add(key)
                if (partner := partners.keys[side].get(key)) is not None:
                    free[1 - side].add(partner)
                    released.add((partner, key) if side else (key, partner))
        for key, _ in released:
            partners.remove(0, key)
        if released and a.is_machine_code:
            partners.rebuild_names()
        elif released:
            partners.forget_names(name for key, _ in released for name in a.nodes[key].defines)
        former = [(a.nodes[old], b.nodes[new]) for old, new in released]
        moved = {a.nodes[old].block for old, _ in pairs}
        PartnerSearch(partners, free, former, moved).run()
        if a.is_machine_code:
            partners.rebuild_names()

    def _mismatch_of(self, old: CanonicalNode, new: CanonicalNode) -> Mismatch | None:
        """Return how two partners differ, apart from their order."""
        if old.shape.label != new.shape.label:
            return Mismatch.OPERATION
        if not self.partners.have_same_work(old, new):
            return Mismatch.OPERANDS
        if self.partners.names.get(old.block, old.block) != new.block:
            return Mismatch.PLACE
        if old.shape.flags != new.shape.flags:
            return Mismatch.FLAGS
        return Mismatch.REGISTERS if old.registers != new.registers else None

    def _check(self, blocks: tuple[set[CanonicalBlock], set[CanonicalBlock]]) -> None:
        """Work out the mismatches of the nodes in some blocks, and of their partners."""
        partners = self.partners
        a, b = partners.functions
        old_mismatches, new_mismatches = self.mismatches
        keys_a: set[NodeKey | None] = set()
        for block in blocks[1]:
            keys_a.update(map(partners.keys[1].get, block.nodes))
            new_mismatches.update(
                dict.fromkeys(block.nodes.keys() - partners.keys[1].keys(), Mismatch.UNPAIRED)
            )
        for block in a.blocks:
            if block not in blocks[0] and block.nodes.keys().isdisjoint(keys_a):
                continue
            for key, node in block.nodes.items():
                partner = partners.keys[0].get(key)
                if partner is None:
                    old_mismatches[key] = Mismatch.UNPAIRED
                elif mismatch := self._mismatch_of(node, b.nodes[partner]):
                    old_mismatches[key] = new_mismatches[partner] = mismatch
                else:
                    old_mismatches.pop(key, None)
                    new_mismatches.pop(partner, None)
            if other_block := b.block_named.get(partners.names.get(block.name, "")):
                self._check_order(block, other_block)

    def _check_order(self, old: CanonicalBlock, new: CanonicalBlock) -> None:
        """Mark the partners in two blocks that have changed places with others, if that matters."""
        keys = self.partners.keys[0]
        is_machine_code = self.functions[0].is_machine_code
        nodes = [
            node
            for key, node in old.nodes.items()
            if keys.get(key) in new.nodes
            and (node.shape.memory or (is_machine_code and not node.shape.opcode.endswith("PHI")))
        ]
        position_of = {key: position for position, key in enumerate(new.nodes)}
        positions = [position_of[keys[node.key]] for node in nodes]
        if positions == sorted(positions):
            return
        in_order = {index for index, _ in common(positions, sorted(positions))}
        for index, node in enumerate(nodes):
            if index in in_order:
                continue
            crossed = (
                other
                for other_index, other in enumerate(nodes)
                if (other_index < index) != (positions[other_index] < positions[index])
            )
            known = self.mismatches[0].get(node.key)
            if known and known not in SLIGHT_MISMATCHES:
                continue
            if _conflicts(node, crossed):
                known = Mismatch.ORDER
            elif is_machine_code:
                known = known or Mismatch.SCHEDULE
            if known:
                self.mismatches[0][node.key] = self.mismatches[1][keys[node.key]] = known


def _edited_keys(blocks: set[CanonicalBlock], earlier: CanonicalFunction) -> set[NodeKey]:
    """Return the keys of the nodes in some blocks that are not as an earlier version has them."""
    keys = set()
    for block in blocks:
        for key, node in block.nodes.items():
            old = earlier.nodes.get(key)
            if not (
                old
                and old.uses == node.uses
                and old.shape.label == node.shape.label
                and old.block == node.block
                and old.defines == node.defines
            ):
                keys.add(key)
    return keys


def _conflicts(node: CanonicalNode, others: Iterable[CanonicalNode]) -> bool:
    """Return whether a node's effect on memory may depend on its order with any of the others."""
    use = node.shape.memory
    if use is MemoryUse.NONE:
        return False
    return any(
        other.shape.memory and MemoryUse.WRITES in (use, other.shape.memory) for other in others
    )
