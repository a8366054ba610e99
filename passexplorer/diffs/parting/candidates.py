"""Looks for the partners of the nodes that have none, from the surest signs to the weakest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from passexplorer.diffs.parting.partners import Partners
from passexplorer.ir.canonical.form import CanonicalBlock, CanonicalNode, NodeKey
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import tick

_NodePair = tuple[CanonicalNode, CanonicalNode]
_Likeness = Callable[[int, CanonicalNode], Hashable]
# What stands for a local name that has no partner yet.
_UNKNOWN = "?"
# How many edges away from a node its surroundings are looked at.
_DEPTH = 3
_MOST_ROUNDS = 8


class PartnerSearch:
    """Pairs the free nodes of some blocks. `former` are pairs to fall back on."""

    def __init__(
        self,
        partners: Partners,
        blocks: tuple[set[CanonicalBlock], set[CanonicalBlock]],
        former: list[_NodePair],
    ) -> None:
        self._partners = partners
        self._former = former
        self._blocks = [
            [block for block in function.blocks if block in chosen]
            for function, chosen in zip(partners.functions, blocks, strict=True)
        ]
        self._free = [
            [node for block in side for key, node in block.nodes.items() if key not in paired]
            for side, paired in zip(self._blocks, partners.keys, strict=True)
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
        return True

    def _has_free_nodes(self) -> bool:
        """Forget the nodes that have been paired, and return whether both sides have others."""
        for side, paired in enumerate(self._partners.keys):
            self._free[side] = [node for node in self._free[side] if node.key not in paired]
        return all(self._free)

    def _shared_name(self, side: int, name: str) -> str:
        """Return a constant, or the second function's form of a paired name, or `_UNKNOWN`."""
        if name[:1] != "%":
            return name
        if side:
            return name if name in self._partners.names_back else _UNKNOWN
        return self._partners.names.get(name, _UNKNOWN)

    def _shared_uses(self, side: int, node: CanonicalNode) -> Hashable:
        return node.shape.arranged(tuple([self._shared_name(side, use) for use in node.uses]))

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
            block = self._shared_name(side, node.block)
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
        for depth in reversed(range(min(map(len, levels)))):
            hashes = levels[0][depth], levels[1][depth]
            if self._pair_unique(lambda side, node: hashes[side][node.key]):  # noqa: B023
                return True
        return False

    def _operand_pairs(self, old: CanonicalNode, new: CanonicalNode) -> Iterator[tuple[str, str]]:
        """Yield the names that two partners use in the same role."""
        shape = old.shape
        if (shape.group_size, shape.ordered_uses) != (new.shape.group_size, new.shape.ordered_uses):
            return
        size = shape.group_size
        ordered = shape.ordered_uses if size else len(old.uses)
        if shape.opcode == new.shape.opcode:
            yield from zip(old.uses[:ordered], new.uses[:ordered], strict=False)
        if not size:
            return
        groups: tuple[dict[Hashable, list[tuple[str, ...]]], ...] = (
            defaultdict(list),
            defaultdict(list),
        )
        for side, node in enumerate((old, new)):
            for start in range(ordered, len(node.uses), size):
                group = node.uses[start : start + size]
                groups[side][tuple([self._shared_name(side, use) for use in group])].append(group)
        for key, old_groups in groups[0].items():
            new_groups = groups[1].get(key, [])
            if _UNKNOWN not in key:  # type: ignore[operator]
                continue
            if len(old_groups) == len(new_groups) == 1:
                yield from zip(old_groups[0], new_groups[0], strict=False)
            elif len(old_groups) == len(new_groups) == 2 and size == 1:
                yield from self._two_operands([group[0] for group in (*old_groups, *new_groups)])

    def _two_operands(self, names: list[str]) -> list[tuple[str, str]]:
        """Pair the two free operands of two commutative nodes, if their operations tell how."""
        functions = self._partners.functions
        nodes = [functions[index // 2].definers.get(name) for index, name in enumerate(names)]
        labels = [node.shape.label if node else "" for node in nodes]
        if labels[0] == labels[1] and labels[2] == labels[3]:
            return []
        if labels[0] == labels[3] or labels[1] == labels[2]:
            return [(names[0], names[3]), (names[1], names[2])]
        return [(names[0], names[2]), (names[1], names[3])]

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
            for old_name, new_name in list(self._operand_pairs(old, new)):
                used_a, used_b = a.definers.get(old_name), b.definers.get(new_name)
                if not (used_a and used_b):
                    continue
                # A branch may lead to a block that only one side has, so a block's contents decide.
                is_alike = used_a.shape.label == used_b.shape.label != "block"
                if is_alike or not must_be_alike:
                    has_paired |= self._pair(used_a, used_b)
        return has_paired

    def _find_anchors(self) -> None:
        """Take as anchors the pairs that use what a free node of the first function defines."""
        free_names = {name for node in self._free[0] for name in node.defines}
        for block in self._partners.functions[0].blocks:
            if block.uses.isdisjoint(free_names):
                continue
            for node in block.nodes.values():
                if free_names.isdisjoint(node.uses):
                    continue
                if partner := self._partners.partner_of(0, node):
                    self._anchors.append((node, partner))

    def _pair_blocks_by_contents(self) -> bool:
        """Pair each block with the one that has most of its partners. That may undo pairs."""
        partners = self._partners
        a, b = partners.functions
        keys = partners.keys[0]
        votes = Counter(
            (node.block, b.nodes[keys[key]].block)
            for block in self._blocks[0]
            for key, node in block.nodes.items()
            if node.block and key in keys
        )
        has_paired = False
        for (old_name, new_name), count in votes.most_common():
            if not new_name or partners.names.get(old_name) == new_name:
                continue
            old, new = a.definers[old_name], b.definers[new_name]
            rivals = [
                (old_name, partners.names.get(old_name)),
                (partners.names_back.get(new_name), new_name),
            ]
            if old.shape.label != new.shape.label or count <= sum(
                self._shared_count(*rival) for rival in rivals
            ):
                continue
            for side, node in enumerate((old, new)):
                if rival := partners.partner_of(side, node):
                    partners.remove(side, node.key)
                    self._free[1 - side].append(rival)
                    pair = (rival, node) if side else (node, rival)
                    partners.names.pop(pair[0].defines[0], None)
                    partners.names_back.pop(pair[1].defines[0], None)
            has_paired |= self._pair(old, new)
        return has_paired

    def _shared_count(self, old_name: str | None, new_name: str | None) -> int:
        """Return how many instructions of one block have their partners in another."""
        if old_name is None or new_name is None:
            return 0
        a, b = self._partners.functions
        keys = self._partners.keys[0]
        members = b.block_named[new_name].nodes
        return sum(keys.get(key) in members for key in a.block_named[old_name].nodes) - 1

    def _pair_by_position(self, likeness: Callable[[CanonicalNode], Hashable]) -> bool:
        """Pair the free nodes of paired blocks as a diff would, if they have the same likeness."""
        if not self._has_free_nodes():
            return False
        partners = self._partners
        a, b = partners.functions
        has_paired = False
        free_blocks = {node.block for node in self._free[1]}
        for name in dict.fromkeys(node.block for node in self._free[0]):
            if (other_name := partners.names.get(name)) not in free_blocks:
                continue
            olds = list(a.block_named[name].nodes.values())
            news = list(b.block_named[str(other_name)].nodes.values())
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

    def _pair_what_follows(self) -> None:
        """Pair all that can be told from the pairs so far, and has the same operation."""
        for _ in range(_MOST_ROUNDS):
            tick()
            if not self._has_free_nodes():
                return
            self._pair_exact_copies()
            has_paired = self._pair_operands(must_be_alike=True)
            if any(node.shape.opcode == "block" for node in self._free[0]):
                has_paired |= self._pair_blocks_by_contents()
            if not self._has_free_nodes() or not (has_paired or self._pair_by_surroundings()):
                return

    def _pair_former(self) -> bool:
        return any([self._pair(old, new) for old, new in self._former])  # noqa: C419

    def _pair_operands_of_any_kind(self) -> bool:
        self._anchors += self._old_anchors
        self._old_anchors = []
        return self._pair_operands(must_be_alike=False)

    def run(self) -> None:
        """Pair as many of the free nodes as can be."""
        if all(self._free) and not self._pair_all_in_order():
            self._find_anchors()
            self._pair_what_follows()
            weaker_signs: list[Callable[[], bool]] = [
                lambda: self._pair_by_position(lambda node: (node.shape.label, node.registers)),
                lambda: self._pair_unique(
                    lambda side, node: (node.shape.label, self._shared_uses(side, node))
                ),
                self._pair_former,
                self._pair_operands_of_any_kind,
                lambda: self._pair_by_position(lambda node: (node.shape.label, node.registers)),
                lambda: self._pair_by_position(lambda node: node.shape.label),
                lambda: self._pair_by_position(lambda node: node.shape.opcode),
            ]
            for pair_by_sign in weaker_signs:
                if not self._has_free_nodes():
                    break
                if pair_by_sign():
                    self._pair_what_follows()
        self._pair_blocks_by_contents()
