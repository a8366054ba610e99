"""Looks for the partners of the nodes that have none, from the surest signs to the weakest."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from passexplorer.diffs.parting.block_pairing import pair_blocks_by_contents
from passexplorer.diffs.parting.operand_roles import operands_in_same_role
from passexplorer.diffs.parting.partners import Partners
from passexplorer.ir.canonical.form import CanonicalNode, NodeKey
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import tick

_NodePair = tuple[CanonicalNode, CanonicalNode]
_Likeness = Callable[[int, CanonicalNode], Hashable]
# How many edges away from a node its surroundings are looked at.
_DEPTH = 3
_MOST_ROUNDS = 4


class PartnerSearch:
    """Pairs some free nodes, which are given by their keys.

    `former` are pairs to fall back on. `edited_blocks` are those of the first function whose
    partners may no longer be the best.
    """

    def __init__(
        self,
        partners: Partners,
        free: list[set[NodeKey]],
        former: list[_NodePair],
        edited_blocks: set[str],
    ) -> None:
        self._partners = partners
        self._former = former
        self._edited_blocks = edited_blocks
        self._free = [
            [
                node
                for block in function.blocks
                if not keys.isdisjoint(block.nodes)
                for key, node in block.nodes.items()
                if key in keys
            ]
            for function, keys in zip(partners.functions, free, strict=True)
        ]
        # The pairs whose operands have yet to be looked at, and all that have been.
        self._anchors: list[_NodePair] = []
        self._old_anchors: list[_NodePair] = []

    def _pair(self, old: CanonicalNode, new: CanonicalNode) -> bool:
        """Pair two free nodes, unless just one is a block. Returns whether it did."""
        keys = self._partners.keys
        if old.key in keys[0] or new.key in keys[1]:
            return False
        if (old.shape.opcode == "block") != (new.shape.opcode == "block"):
            return False
        self._partners.add(old, new)
        self._anchors.append((old, new))
        self._edited_blocks.add(old.block)
        return True

    def _has_free_nodes(self) -> bool:
        """Forget the nodes that have been paired, and return whether both sides have others."""
        for side, paired in enumerate(self._partners.keys):
            self._free[side] = [node for node in self._free[side] if node.key not in paired]
        return all(self._free)

    def _shared_uses(self, side: int, node: CanonicalNode) -> Hashable:
        return node.shape.arranged(
            tuple([self._partners.shared_name(side, use) for use in node.uses])
        )

    def _pair_all_in_order(self) -> bool:
        """Pair the free nodes in their order, if that makes each the same as its partner."""
        olds, news = self._free
        if [node.shape.label for node in olds] != [node.shape.label for node in news]:
            return False
        partners = self._partners
        pairs = list(zip(olds, news, strict=True))
        for old, new in pairs:
            partners.add(old, new)
        if all(
            partners.have_same_work(old, new) and partners.names.get(old.block, "") == new.block
            for old, new in pairs
        ):
            return True
        for old in olds:
            partners.remove(0, old.key)
        partners.rebuild_names()
        return False

    def _pair_exact_copies(self) -> None:
        """Pair each node whose operands and block are paired with the one copy that it has."""
        names = self._partners.names
        copies: tuple[dict[Hashable, list[CanonicalNode]], ...] = (
            defaultdict(list),
            defaultdict(list),
        )
        for side, nodes in enumerate(self._free):
            for node in nodes:
                shape = node.shape
                key = shape.label, node.block, node.registers, shape.arranged(node.uses)
                copies[side][key].append(node)
        for olds in copies[0].values():
            node = olds[0]
            uses = node.shape.arranged(tuple(map(names.get, node.uses, node.uses)))
            block = names.get(node.block, node.block)
            news = copies[1].get((node.shape.label, block, node.registers, uses), [])
            is_certain = len(olds) == 1 or node.shape.memory or node.registers
            if len(olds) == len(news) and is_certain and node.shape.label != "block":
                for old, new in zip(olds, news, strict=True):
                    self._pair(old, new)

    def _pair_unique(self, likeness: _Likeness) -> bool:
        """Pair the nodes whose likeness is that of just one free node on each side."""
        if not self._has_free_nodes():
            return False
        unique: tuple[dict[Hashable, CanonicalNode | None], ...] = {}, {}
        for side, nodes in enumerate(self._free):
            for node in nodes:
                key = likeness(side, node)
                unique[side][key] = None if key in unique[side] else node
        has_paired = False
        for key, old in unique[0].items():
            if old and (new := unique[1].get(key)):
                has_paired |= self._pair(old, new)
        return has_paired

    def _surroundings(self, side: int) -> list[dict[NodeKey, int]]:
        """Return a hash of each free node, and then hashes that take in ever more neighbours."""
        nodes = self._free[side]
        definers = {name: node.key for node in nodes for name in node.defines}
        hashes = {}
        edges = []
        for node in nodes:
            block = self._partners.shared_name(side, node.block)
            hashes[node.key] = hash((node.shape.label, block, self._shared_uses(side, node)))
            is_ordered = not node.shape.group_size
            for position, name in enumerate((node.block, *node.uses)):
                if name in definers:
                    edges.append(
                        (node.key, definers[name], position if is_ordered else min(position, 1))
                    )
        levels = [hashes]
        for _ in range(_DEPTH if edges else 0):
            wider = hashes.copy()
            for user, definer, position in edges:
                wider[user] += hash((hashes[definer], position, 0))
                wider[definer] += hash((hashes[user], position, 1))
            hashes = wider
            levels.append(hashes)
        return levels

    def _pair_by_surroundings(self) -> bool:
        """Pair the nodes that are alike, and whose neighbours are, as far out as possible."""
        levels = self._surroundings(0), self._surroundings(1)
        has_paired = False
        for depth in reversed(range(min(map(len, levels)))):
            if depth or not has_paired:
                hashes = levels[0][depth], levels[1][depth]
                # The lambda is called before the loop goes on.
                has_paired |= self._pair_unique(lambda side, node: hashes[side].get(node.key))  # noqa: B023
        return has_paired

    def _pair_operands(self, *, must_be_alike: bool) -> bool:
        """Pair the free nodes that partners use in the same role."""
        a, b = self._partners.functions
        names = self._partners.names
        has_paired = False
        while self._anchors:
            old, new = anchor = self._anchors.pop()
            if all(use in names or use[:1] != "%" for use in old.uses):
                continue
            self._old_anchors.append(anchor)
            for old_name, new_name in operands_in_same_role(self._partners, old, new):
                used_a, used_b = a.definers.get(old_name), b.definers.get(new_name)
                if not (used_a and used_b):
                    continue
                # A branch may lead to a block that only one side has, so a block's contents decide.
                is_alike = used_a.shape.label == used_b.shape.label != "block"
                if is_alike or not must_be_alike:
                    has_paired |= self._pair(used_a, used_b)
        return has_paired

    def _find_anchors(self) -> None:
        """Take as anchors the pairs that use what a free node defines."""
        anchors: dict[NodeKey, _NodePair] = {}
        for side, function in enumerate(self._partners.functions):
            free_names = {name for node in self._free[side] for name in node.defines}
            for block in function.blocks:
                if block.uses.isdisjoint(free_names):
                    continue
                for node in block.nodes.values():
                    if free_names.isdisjoint(node.uses):
                        continue
                    if partner := self._partners.partner_of(side, node):
                        pair = (partner, node) if side else (node, partner)
                        anchors[pair[0].key] = pair
        self._anchors += anchors.values()

    def _pair_blocks_by_contents(self) -> bool:
        """Pair the blocks in which pairs have been made by what they hold."""
        pairs = pair_blocks_by_contents(self._partners, self._edited_blocks)
        self._edited_blocks = set()
        self._anchors += pairs
        return bool(pairs)

    def _pair_by_position(self, likeness: Callable[[CanonicalNode], Hashable]) -> bool:
        """Pair the free nodes of paired blocks as a diff would, if they have the same likeness."""
        self._has_free_nodes()
        partners = self._partners
        a, b = partners.functions
        has_paired = False
        names = [node.block for node in self._free[0]]
        names += (partners.names_back.get(node.block, "") for node in self._free[1])
        for name in dict.fromkeys(names):
            if name not in partners.names:
                continue
            old_block, new_block = a.block_named[name], b.block_named[partners.names[name]]
            if (
                old_block.nodes.keys() <= partners.keys[0].keys()
                or new_block.nodes.keys() <= partners.keys[1].keys()
            ):
                continue
            olds, news = list(old_block.nodes.values()), list(new_block.nodes.values())
            # Pairs keep the rest in step. A second diff finds those that have passed such a pair.
            for _ in range(2):
                old_marks = [partners.keys[0].get(node.key) or (likeness(node),) for node in olds]
                new_marks = [
                    node.key if node.key in partners.keys[1] else (likeness(node),) for node in news
                ]
                for i, j in common(old_marks, new_marks):
                    has_paired |= self._pair(olds[i], news[j])
                olds = [node for node in olds if node.key not in partners.keys[0]]
                news = [node for node in news if node.key not in partners.keys[1]]
        return has_paired

    def _pair_what_follows(self) -> bool:
        """Pair the alike nodes that other pairs lead to. Returns whether both sides have more."""
        for _ in range(_MOST_ROUNDS):
            tick()
            if not self._has_free_nodes():
                break
            self._pair_exact_copies()
            self._pair_operands(must_be_alike=True)
            if not self._pair_blocks_by_contents():
                break
        return self._has_free_nodes()

    def _pair_former(self) -> bool:
        paired = [self._pair(old, new) for old, new in self._former]
        return any(paired)

    def _pair_operands_of_any_kind(self) -> bool:
        self._anchors += self._old_anchors
        self._old_anchors = []
        return self._pair_operands(must_be_alike=False)

    def run(self) -> None:
        """Pair as many of the free nodes as can be."""
        if any(self._free) and not self._pair_all_in_order():
            self._find_anchors()
            for _ in range(_MOST_ROUNDS):
                if not (self._pair_what_follows() and self._pair_by_surroundings()):
                    break
            self._pair_what_follows()
            weaker_signs: list[Callable[[], bool]] = [
                lambda: self._pair_by_position(lambda node: (node.shape.label, node.registers)),
                lambda: self._pair_unique(
                    lambda side, node: (node.shape.label, self._shared_uses(side, node))
                ),
                self._pair_former,
                self._pair_operands_of_any_kind,
                lambda: self._pair_by_position(lambda node: node.shape.label),
                lambda: self._pair_by_position(lambda node: node.shape.opcode),
            ]
            for pair_by_sign in weaker_signs:
                if pair_by_sign():
                    self._pair_what_follows()
        self._pair_blocks_by_contents()
