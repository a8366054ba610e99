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
        changed = [
            set(new.blocks) - set(old.blocks)
            for old, new in zip(old_functions, (a, b), strict=True)
        ]
        widowed: tuple[set[NodeKey], set[NodeKey]] = set(), set()
        for side in SIDES:
            for key in old_functions[side].nodes.keys() - partners.functions[side].nodes.keys():
                self.mismatches[side].pop(key, None)
                if (partner := partners.remove(side, key)) is not None:
                    widowed[1 - side].add(partner)
        partners.rebuild_names()
        active = self._blocks_to_search(changed, widowed)
        PartnerSearch(partners, active, self._release_mismatched(active)).run()
        partners.rebuild_names()
        renamed = {name for pair in old_names.items() ^ partners.names.items() for name in pair}
        repaired = old_keys.items() ^ partners.keys[0].items()
        for side in SIDES:
            keys = {pair[side] for pair in repaired}
            for block in partners.functions[side].blocks:
                if not (block.uses.isdisjoint(renamed) and block.nodes.keys().isdisjoint(keys)):
                    active[side].add(block)
        self._check(active)

    def _blocks_to_search(
        self, changed: list[set[CanonicalBlock]], widowed: tuple[set[NodeKey], set[NodeKey]]
    ) -> tuple[set[CanonicalBlock], set[CanonicalBlock]]:
        """Return the blocks that have changed, and those in which their partners may be."""
        partners = self.partners
        active = set(changed[0]), set(changed[1])
        for side in SIDES:
            other = 1 - side
            keys = widowed[other].union(
                *(map(partners.keys[side].get, block.nodes) for block in changed[side])  # type: ignore[arg-type]
            )
            has_loose_block = None in (
                partners.name_for(side, block.name) for block in changed[side]
            )
            for block in partners.functions[other].blocks:
                is_loose = has_loose_block and partners.name_for(other, block.name) is None
                has_mismatch = is_loose and not block.nodes.keys().isdisjoint(
                    self.mismatches[other]
                )
                if has_mismatch or not block.nodes.keys().isdisjoint(keys):
                    active[other].add(block)
        return active

    def _release_mismatched(
        self, blocks: tuple[set[CanonicalBlock], set[CanonicalBlock]]
    ) -> list[tuple[CanonicalNode, CanonicalNode]]:
        """Take apart the pairs in some blocks whose operations or operands differ. Returns them."""
        partners = self.partners
        nodes_b = partners.functions[1].nodes
        keys_b = {key for block in blocks[1] for key in block.nodes}
        released = []
        for block in partners.functions[0].blocks:
            if block not in blocks[0]:
                continue
            for key, node in block.nodes.items():
                partner = partners.keys[0].get(key)
                if partner in keys_b and not partners.have_same_work(node, nodes_b[partner]):
                    released.append((node, nodes_b[partner]))
        for node, _ in released:
            partners.remove(0, node.key)
        if released:
            partners.rebuild_names()
        return released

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


def _conflicts(node: CanonicalNode, others: Iterable[CanonicalNode]) -> bool:
    """Return whether a node's effect on memory may depend on its order with any of the others."""
    use = node.shape.memory
    if use is MemoryUse.NONE:
        return False
    return any(
        other.shape.memory and MemoryUse.WRITES in (use, other.shape.memory) for other in others
    )
