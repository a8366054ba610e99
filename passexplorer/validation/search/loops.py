"""A function's cycles, as a tree of loops, each of which is cut open at one block.

Any block of a cycle can be its cut. What still goes round without passing the cut is an inner
loop. So a loop can be cut where its rotated copy starts, two loops with one header can be taken
as one, and irreducible control flow needs no special case.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

Successors = Sequence[Sequence[int]]


@dataclass(eq=False)
class Cycle:
    """A set of blocks that can all reach one another. Blocks go by their indexes."""

    blocks: frozenset[int]
    # The block at which control first enters it.
    header: int
    cut: int = -1
    # Its position in the topological order of the enclosing loop's blocks and inner loops.
    rank: int = 0
    inner: list["Cycle"] = field(default_factory=list)


def _postorder(
    successors: Successors, starts: Sequence[int], members: Collection[int]
) -> list[int]:
    """The `members` that can be reached from `starts`, in the postorder of a depth-first search."""
    order, seen = [], set()
    stack = [(-1, iter(starts))]
    while stack:
        for block in stack[-1][1]:
            if block in members and block not in seen:
                seen.add(block)
                stack.append((block, iter(successors[block][::-1])))
                break
        else:
            order.append(stack.pop()[0])
    return order[:-1]


class LoopTree:
    """The loops of a function, and an order of its blocks in which every back edge is to a cut."""

    def __init__(self, successors: Successors) -> None:
        self.successors = successors
        self.order = _postorder(successors, [0], range(len(successors)))[::-1]
        self._place = {block: place for place, block in enumerate(self.order)}
        self.predecessors: list[list[int]] = [[] for _ in successors]
        for block in self.order:
            for successor in successors[block]:
                self.predecessors[successor].append(block)
        # For each block: the loops around it, outermost first, and its rank in the innermost.
        self.around: dict[int, tuple[Cycle, ...]] = {}
        self.ranks: dict[int, int] = {}
        self.loops: list[Cycle] = []
        self.outermost = self._arrange(frozenset(self.order), ())

    def _arrange(self, members: frozenset[int], around: tuple[Cycle, ...]) -> list[Cycle]:
        """Rank some blocks in topological order, and return their cycles as loops with no cut."""
        starts = sorted(members, key=self._place.__getitem__)
        unassigned, loops = set(members), []
        for rank, first in enumerate(_postorder(self.successors, starts, members)[::-1], 1):
            if first not in unassigned:
                continue
            cycle = _postorder(self.predecessors, [first], unassigned)
            unassigned.difference_update(cycle)
            if len(cycle) > 1 or first in self.successors[first]:
                loops.append(
                    Cycle(frozenset(cycle), min(cycle, key=self._place.__getitem__), rank=rank)
                )
            else:
                self.around[first], self.ranks[first] = around, rank
        return loops

    def cut(self, loop: Cycle, block: int, around: tuple[Cycle, ...]) -> None:
        """Cut a loop at one of its blocks, and find the loops inside it, which have no cut yet."""
        loop.cut = block
        self.loops.append(loop)
        loop.inner = self._arrange(loop.blocks - {block}, (*around, loop))
        self.around[block], self.ranks[block] = (*around, loop), 0

    def cut_at_headers(self, loops: Sequence[Cycle], around: tuple[Cycle, ...] = ()) -> None:
        """Cut some loops, and all the loops inside them, at their headers."""
        for loop in loops:
            self.cut(loop, loop.header, around)
            self.cut_at_headers(loop.inner, (*around, loop))


def _cuts_for(source: Cycle, target: Cycle, same_blocks: Mapping[int, int]) -> tuple[int, int]:
    """A block of each of two loops, such that both are entered equally often."""
    for block in sorted(source.blocks, key=lambda block: block != source.header):
        if same_blocks.get(block) == target.header:
            return block, target.header
    if same_blocks.get(source.header) in target.blocks:
        return source.header, same_blocks[source.header]
    return source.header, target.header


def pair_loops(
    source: LoopTree,
    target: LoopTree,
    same_blocks: Mapping[int, int],
    likeness: Callable[[Cycle, Cycle], int],
) -> dict[Cycle, Cycle]:
    """Cut every loop of two functions, and return the target's loop for each source's that has one.

    `same_blocks` maps a source's block to the target's. The pairs are only guesses, which the
    proof then checks.
    """
    pairs: dict[Cycle, Cycle] = {}

    def pair_level(
        olds: list[Cycle],
        news: list[Cycle],
        old_around: tuple[Cycle, ...],
        new_around: tuple[Cycle, ...],
    ) -> None:
        """Pair the loops that lie directly in two paired loops, the most alike first."""
        scores = [(likeness(old, new), old, new) for old in olds for new in news]
        olds, news, chosen = list(olds), list(news), []
        for score, old, new in sorted(scores, key=lambda entry: -entry[0]):
            if score and old in olds and new in news:
                olds.remove(old)
                news.remove(new)
                chosen.append((old, new))
        if len(olds) == len(news):
            chosen += zip(olds, news, strict=True)
        else:
            source.cut_at_headers(olds, old_around)
            target.cut_at_headers(news, new_around)
        for old, new in chosen:
            old_cut, new_cut = _cuts_for(old, new, same_blocks)
            source.cut(old, old_cut, old_around)
            target.cut(new, new_cut, new_around)
            pairs[old] = new
            pair_level(old.inner, new.inner, (*old_around, old), (*new_around, new))

    pair_level(source.outermost, target.outermost, (), ())
    return pairs
