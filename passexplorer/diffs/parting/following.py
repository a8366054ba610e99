"""Follows each difference between two functions from the step that makes it to its end."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.diffs.parting import lineage
from passexplorer.diffs.parting.lineage import EarlierPoint, FreshGroup, NodeId, Origins
from passexplorer.diffs.parting.listing import lines_of_nodes
from passexplorer.diffs.parting.pairing import (
    SIDES,
    SLIGHT_MISMATCHES,
    CodePairing,
    Mismatch,
    SavedPairs,
)
from passexplorer.diffs.parting.selection import groups_after_selection
from passexplorer.ir.canonical.form import CanonicalFunction, NodeKey
from passexplorer.ir.locations import Locations

# The kind of the difference that only one of the runs has the function.
EXISTENCE = "existence"


@dataclass(eq=False)
class CodeDifference:
    """Some connected instructions that came to differ at one point, and what became of them."""

    number: int
    # The index of the point at which it began; 0 if the inputs have it.
    start: int
    kind: str
    # The lines that each run had for it then.
    lines: tuple[list[str], list[str]]
    # The index of the point at which nothing was left of it.
    end: int | None = None
    # Whether all that there is of it now is in flags, registers or the schedule.
    is_slight: bool = False
    # Whether it was slight, and ended because its instructions came to differ more seriously.
    is_absorbed: bool = False

    @property
    def size(self) -> int:
        """How many lines differed when it began, in both runs together."""
        return len(self.lines[0]) + len(self.lines[1])

    @property
    def fate(self) -> str:
        """What became of it: "lasts", "fades", "heals" or "absorbed"."""
        if self.end is not None:
            return "absorbed" if self.is_absorbed else "heals"
        has_faded = self.is_slight and self.kind not in SLIGHT_MISMATCHES
        return "fades" if has_faded else "lasts"


class PointResult(NamedTuple):
    """How two functions compare at one point."""

    # None if the functions were not paired there.
    pairs: SavedPairs | None = None
    differing_nodes: int = 0
    # Whether other nodes differ than at the point before.
    has_changed: bool = False


class DifferenceFollower:
    """Is shown two functions at one point after another, and keeps the list of `differences`.

    `locations` read the source lines of each run's instructions. `first_index` is that of the first
    point that it will be shown. `has_two_sources` says that the inputs are bound to differ.
    """

    def __init__(
        self, locations: tuple[Locations, Locations], first_index: int, *, has_two_sources: bool
    ) -> None:
        self._has_two_sources = has_two_sources
        self._is_bookkeeping = False
        self.differences: list[CodeDifference] = []
        self._locations = locations
        self._pairing = CodePairing()
        self._index = first_index - 1
        self._is_selection = False
        # For each node that differs now, the differences that it comes from.
        self._grave_origins: dict[NodeId, Origins] = {}
        self._slight_origins: dict[NodeId, Origins] = {}
        self._existence: CodeDifference | None = None

    def _add_difference(self, kind: str, nodes: Iterable[NodeId]) -> CodeDifference:
        keys: tuple[set[NodeKey], set[NodeKey]] = set(), set()
        for side, key in nodes:
            keys[side].add(key)
            if key in self._pairing.partners.keys[side]:
                keys[1 - side].add(self._pairing.partners.keys[side][key])
        old, new = (lines_of_nodes(self._pairing.functions[side], keys[side]) for side in SIDES)
        difference = CodeDifference(len(self.differences), self._index, kind, (old, new))
        self.differences.append(difference)
        return difference

    def _note_existence(self, *, is_one_sided: bool) -> bool:
        """Note whether only one run has the function. Returns whether that has just changed."""
        if is_one_sided == (self._existence is not None):
            return False
        if self._existence:
            self._existence.end = self._index
            self._existence = None
        else:
            self._existence = self._add_difference(EXISTENCE, [])
        return True

    def move_to(
        self,
        a: CanonicalFunction,
        b: CanonicalFunction,
        known: CodePairing | None,
        *,
        is_bookkeeping: bool,
    ) -> PointResult:
        """Go on to the next point. `known` is a pairing that shows these to be the same.

        `is_bookkeeping` says that the step was of a pass that decides nothing, such as lcssa.
        """
        self._index += 1
        self._is_bookkeeping = is_bookkeeping
        has_changed = self._note_existence(is_one_sided=bool(a.blocks) != bool(b.blocks))
        if not (a.blocks and b.blocks):
            return PointResult(has_changed=has_changed)
        functions = self._pairing.functions
        keys = self._pairing.partners.keys
        grave = EarlierPoint(functions, (keys[0].copy(), keys[1].copy()), self._grave_origins)
        slight = grave._replace(origins=self._slight_origins)
        self._is_selection = functions[0].is_machine_code != a.is_machine_code
        if known:
            self._pairing = known
        elif self._is_selection:
            self._pairing = CodePairing.of(a, b)
        else:
            self._pairing.move_to(a, b)
        fresh, fresh_slight = self._keep_origins(grave, slight)
        absorbed = self._explain_grave(grave, slight, fresh)
        self._explain_slight(slight, fresh_slight)
        self._note_ends(absorbed)
        differing = self._grave_origins.keys() | self._slight_origins.keys()
        has_changed |= differing != grave.origins.keys() | slight.origins.keys()
        return PointResult(self._pairing.saved_pairs(), len(differing), has_changed)

    def _keys_not_in_log(self) -> tuple[set[NodeKey], set[NodeKey]]:
        """Return each side's nodes in the blocks whose present text one of the logs lacks."""
        partners = self._pairing.partners
        keys: tuple[set[NodeKey], set[NodeKey]] = set(), set()
        for side, function in enumerate(partners.functions):
            for key in function.stale_blocks:
                block = function.nodes[key]
                for owner, node in ((side, block), (1 - side, partners.partner_of(side, block))):
                    if node:
                        keys[owner].update(
                            partners.functions[owner].block_named[node.defines[0]].nodes
                        )
        return keys

    def _keep_origins(
        self, grave: EarlierPoint, slight: EarlierPoint
    ) -> tuple[list[NodeId], dict[Mismatch, list[NodeId]]]:
        """Leave the nodes that still differ their origins. Returns the others, grave and slight.

        A slight difference is never the origin of a grave one.
        """
        self._grave_origins, self._slight_origins = {}, {}
        fresh: list[NodeId] = []
        fresh_slight: dict[Mismatch, list[NodeId]] = defaultdict(list)
        old_grave = {} if self._is_selection else grave.origins
        old_slight = {} if self._is_selection else slight.origins
        unknown = self._keys_not_in_log()
        for side, mismatches in enumerate(self._pairing.mismatches):
            partners = self._pairing.partners.keys[side]
            for key, kind in mismatches.items():
                if key in unknown[side]:
                    continue
                node = side, key
                partner = 1 - side, partners.get(key, "")
                known = old_grave.get(node) or old_grave.get(partner)
                # Once registers are allocated, they are all that shows of different operands.
                if kind in SLIGHT_MISMATCHES and not (known and kind is Mismatch.REGISTERS):
                    if known := known or old_slight.get(node) or old_slight.get(partner):
                        self._slight_origins[node] = known
                    else:
                        fresh_slight[kind].append(node)
                elif known:
                    self._grave_origins[node] = known
                else:
                    fresh.append(node)
        return fresh, fresh_slight

    def _groups(
        self, earlier: EarlierPoint, fresh: list[NodeId], kept: dict[NodeId, Origins]
    ) -> list[FreshGroup]:
        """Return the groups of some nodes that have just come to differ, with their origins."""
        if not fresh:
            return []
        if self._is_selection and earlier.origins:
            return [*groups_after_selection(earlier, self._pairing, fresh, self._locations)]
        lost = [node for node in earlier.origins if node not in kept]
        return [*lineage.fresh_groups(earlier, self._pairing, fresh, lost)]

    def _causes_of(self, nodes: list[NodeId], older: dict[NodeId, Origins]) -> Origins:
        """Return the differences that some fresh nodes only follow from; none if they are new.

        What a bookkeeping pass adds follows from any difference that it refers to. With two
        sources, so do nodes that all refer to what has differed since the inputs.
        """
        if self._is_selection or not (self._is_bookkeeping or self._has_two_sources):
            return frozenset()
        referred = [lineage.origins_referred_to(self._pairing, node, older) for node in nodes]
        if self._is_bookkeeping:
            return frozenset().union(*referred)
        given = {difference.number for difference in self.differences if difference.start == 0}
        if all(origins & given for origins in referred):
            return frozenset().union(*referred) & given
        return frozenset()

    def _explain_grave(
        self, grave: EarlierPoint, slight: EarlierPoint, fresh: list[NodeId]
    ) -> set[int]:
        """Give origins to fresh nodes. Returns the slight differences that they have replaced."""
        ended_in_block: dict[str, set[int]] = defaultdict(set)
        if fresh and not self._is_selection:
            for side, key in slight.origins.keys() - self._slight_origins.keys():
                block = slight.functions[side].nodes[key].block
                ended_in_block[block] |= slight.origins[side, key]
        absorbed: set[int] = set()
        older = dict(self._grave_origins) if fresh else {}
        for group in self._groups(grave, fresh, self._grave_origins):
            blocks = {self._pairing.functions[side].nodes[key].block for side, key in group.nodes}
            absorbed.update(*(ended_in_block[block] for block in blocks))
            origins = group.inherited
            if group.is_new and (causes := self._causes_of(group.nodes, older)):
                origins |= causes
            elif group.is_new:
                kinds = (self._pairing.mismatches[side][key] for side, key in group.nodes)
                difference = self._add_difference(lineage.kind_of_group(kinds), group.nodes)
                origins |= {difference.number}
            self._grave_origins.update(dict.fromkeys(group.nodes, origins))
        return absorbed

    def _explain_slight(self, slight: EarlierPoint, fresh: dict[Mismatch, list[NodeId]]) -> None:
        """Give origins to nodes with fresh slight mismatches. Each kind makes one difference."""
        all_nodes = [node for nodes in fresh.values() for node in nodes]
        if slight.origins:
            for group in self._groups(slight, all_nodes, self._slight_origins):
                if group.inherited:
                    self._slight_origins.update(dict.fromkeys(group.nodes, group.inherited))
        for kind, nodes in fresh.items():
            if unexplained := [node for node in nodes if node not in self._slight_origins]:
                number = self._add_difference(kind.value, unexplained).number
                self._slight_origins.update(dict.fromkeys(unexplained, frozenset((number,))))

    def _note_ends(self, absorbed: set[int]) -> None:
        """End the differences that no node comes from any more."""
        grave = frozenset[int]().union(*set(self._grave_origins.values()))
        slight = frozenset[int]().union(*set(self._slight_origins.values()))
        for difference in self.differences:
            if difference.end is not None or difference is self._existence:
                continue
            if difference.number in grave or difference.number in slight:
                difference.is_slight = difference.number not in grave
            else:
                difference.end = self._index
                difference.is_absorbed = difference.number in absorbed
