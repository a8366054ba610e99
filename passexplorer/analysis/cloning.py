"""Infers which old instruction each new one is a clone of, for one step and one function.

Evidence either rules a pair out or adds to its score. Clones come in their originals' order, so
the scores are summed over stretches. The weights are held to tests/oracle/test_copies.py.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.alignment import Options, align
from passexplorer.ir.listing import Listing, lines_of
from passexplorer.ir.locations import Chain, Locations, chain_of
from passexplorer.ir.shapes import Shape, shape_of, suffixes_added
from passexplorer.tasks.progress import tick

# By how much an original must beat every other, and being none.
_MARGIN = 1.0
# One that is this far behind on its own evidence is not considered.
_HOPELESS = 4.0


class Item(NamedTuple):
    """An instruction, with the evidence about it."""

    key: int
    entity: int  # of its function
    text: str
    shape: Shape
    kind: tuple[str, ...]
    name: str
    chain: Chain
    block: int
    block_name: str  # "" if it has only a number
    callee: int | None


def kind_of(instruction: str) -> tuple[str, ...]:
    """The `kind` that an Item would have, given the recorded text."""
    return shape_of("".join(lines_of(instruction, metadata=False)[:1])).kind


class Items:
    """Reads instructions, each form of them once."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._known: dict[str, tuple[str, Shape, tuple[str, ...], str, Chain]] = {}

    def of(self, entity: int, listing: Listing, keys: set[int] | None = None) -> list[Item]:
        """A function's instructions in order: all, or those with these ids."""
        found = []
        for block in listing.blocks:
            tick()
            name = "" if block.name.isdigit() else block.name
            for each in block.instructions:
                if keys is None or each.id in keys:
                    if each.text not in self._known:
                        # In a damaged file, an instruction may read as metadata, which is hidden.
                        lines = each.lines(metadata=False) or [each.text]
                        shape, chain = shape_of(lines[0]), chain_of(self._locations.of(each.text))
                        text = "\n".join(lines).strip()
                        self._known[each.text] = text, shape, shape.kind, shape.name, chain
                    parts = self._known[each.text]
                    found.append(Item(each.id, entity, *parts, block.id, name, each.callee))
        return found


def _is_jump(item: Item) -> bool:
    return item.shape.opcode == "br" and len(item.shape.operands) == 1


class Matcher:
    """`calls` are those that were inlined, and are empty if a function's own code was cloned."""

    def __init__(self, originals: list[Item], new: list[Item], calls: list[Item]) -> None:
        self._originals, self._is_inlined = originals, bool(calls)
        self._index = defaultdict(list)
        self._defined = {(each.entity, each.shape.result): each for each in originals}
        self._nested_calls = defaultdict(set)
        for position, each in enumerate(originals):
            self._index[each.kind, each.chain].append(position)
            if each.callee:
                self._nested_calls[each.entity, each.chain].add(each.callee)
        self._calls = defaultdict(set)
        for each in calls:
            self._calls[each.chain].add(each.callee or 0)
        self._direct = {each.callee for each in calls}
        self._sites: dict[Chain, set[int]] = {}
        self._new_names = {each.shape.result: each.name for each in new if each.name}
        self._new = new

    def _inlined_at(self, site: Chain) -> set[int]:
        """The functions whose code has this added to its chains when it is inlined here."""
        if site not in self._sites:
            found = set(self._calls.get(site, ()))
            for cut in range(1, len(site)):
                for host in self._inlined_at(site[cut:]):
                    found |= self._nested_calls.get((host, site[:cut]), set())
            self._sites[site] = found
        return self._sites[site]

    def _candidates(self, copy: Item) -> Iterator[int]:
        """The originals with its shape and a location that agrees."""
        kind, chain = copy.kind, copy.chain
        if not (self._is_inlined and chain):
            yield from self._index.get((kind, chain), ())
            return
        for cut in range(len(chain) + 1):
            for position in self._index.get((kind, chain[:cut]), ()):
                if self._originals[position].entity in self._inlined_at(chain[cut:]):
                    yield position

    def _prior(self, copy: Item) -> float:
        """Lower for what a pass also makes from nothing."""
        opcode = copy.shape.opcode
        if _is_jump(copy):
            return -3.5
        if opcode == "phi" or "@llvm.lifetime." in copy.text:
            return -2
        return 1.5 if self._is_inlined or opcode in ("load", "store", "call") else -2

    def _operands(self, original: Item, copy: Item) -> float | None:
        if copy.shape.opcode == "phi":
            return 0
        old, new, score = original.shape.operands, copy.shape.operands, 0.0
        if len(old) != len(new):
            return None
        for was, now in zip(old, new, strict=True):
            if was[0] != "%":
                # Unrolling sums the constants in a chain of additions.
                if was != now and copy.shape.opcode != "add":
                    return None
                score += 0.25 if was == now else -1
            elif not self._is_inlined and was == now:
                score += 0.5 if _is_jump(copy) else 1.5
        return score

    def _tests_something_else(self, original: Item, copy: Item) -> bool:
        """Whether it is a branch on a condition that the pass made up, going by its name."""
        if copy.shape.opcode != "br" or not (name := self._new_names.get(copy.shape.operands[0])):
            return False
        tested = self._defined.get((original.entity, original.shape.operands[0]))
        if tested and tested.shape.opcode == "phi":
            return False
        return not tested or suffixes_added(tested.name, name, is_inlined=False) is None

    def _score(self, original: Item, copy: Item) -> float | None:
        if (score := self._operands(original, copy)) is None:
            return None
        if original.name or copy.name:
            added = suffixes_added(original.name, copy.name, is_inlined=self._is_inlined)
            # A phi that repairs SSA form takes its value's name too, but with no suffix.
            if added is None or not original.name or (not added and copy.shape.opcode == "phi"):
                return None
            score += 7 - added if added else 4
        if original.block_name and copy.block_name and original.block != copy.block:
            names = original.block_name, copy.block_name
            if added := suffixes_added(*names, is_inlined=self._is_inlined):
                score += 4 if added == 1 else 2
        if not self._is_inlined and self._tests_something_else(original, copy):
            return None
        if original.chain and original.chain[0][1]:
            is_made_up = _is_jump(copy) or copy.shape.opcode == "phi"
            score += 4 if self._is_inlined else 0 if is_made_up else 1.5
        if self._is_inlined and original.entity not in self._direct:
            score -= 1
        return score + self._prior(copy)

    def _data_flow(self, original: Item, copy: Item, found: dict[str, Item]) -> float:
        """Whether its operands are the copies of the original's operands."""
        score = 0.0
        if copy.shape.opcode != "phi":
            for was, now in zip(original.shape.operands, copy.shape.operands, strict=True):
                source = self._defined.get((original.entity, was))
                if source and found.get(now) is source:
                    score += 1.5
                elif source and now in found and source.shape.opcode != "phi":
                    score -= 1
        return score

    def pairs(self) -> list[tuple[Item, Item]]:
        """Each original and its copy, in the order of the copies."""
        originals, copies, options = self._originals, list[Item](), list[Options]()
        for copy in self._new:
            tick()
            scores = ((at, self._score(originals[at], copy)) for at in self._candidates(copy))
            if own := {at: score for at, score in scores if score is not None}:
                copies.append(copy)
                least = max(own.values()) - _HOPELESS
                options.append({at: score for at, score in own.items() if score > least})

        def bonus(first: int, second: int, earlier: int, later: int) -> float:
            a, b = originals[earlier], originals[later]
            if a.entity != b.entity:
                return 0
            score = 3 if later == earlier + 1 else 2 - (later - earlier) / 4
            was_together = a.block == b.block
            if was_together != (copies[first].block == copies[second].block):
                return score / 4
            return score if was_together else score / 2

        chosen = align(options, bonus, _MARGIN)
        found = {
            copy.shape.result: originals[at]
            for copy, at in zip(copies, chosen, strict=True)
            if at is not None
        }
        for copy, own in zip(copies, options, strict=True):
            tick()
            for at in own:
                own[at] += self._data_flow(originals[at], copy, found)
        chosen = align(options, bonus, _MARGIN)
        return [(originals[at], c) for c, at in zip(copies, chosen, strict=True) if at is not None]
