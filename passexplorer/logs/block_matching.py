"""Finds which block of a new dump is which of the last. A log has no identities of its own."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from passexplorer.ir import masks
from passexplorer.ir.masks import HOLE
from passexplorer.logs.blocks import Block
from passexplorer.subsequence import common

# A line that more blocks have says nothing of which is which.
_MOST_SHARERS = 8
Partners = list[Block | None]


def _lines(block: Block, *, is_machine_code: bool) -> dict[str, None]:
    lines = block.mask.split("\n")[1:]
    if is_machine_code and (origin := masks.machine_label_of(block.mask)[1]):
        lines += f"from {origin}", f"made of {origin}"
    return dict.fromkeys(lines)


def _pair_alike(
    old: Sequence[Block], new: Sequence[Block], partners: Partners, *, is_machine_code: bool
) -> None:
    """Pair those that are left and have no name, by the lines that they share."""
    taken = set(partners)
    having = defaultdict(list)
    for i, block in enumerate(old):
        if block not in taken and (is_machine_code or block.mask[0] == HOLE):
            for line in _lines(block, is_machine_code=is_machine_code):
                having[line].append(i)
    position = {block: i for i, block in enumerate(old)}
    offers, expected = list[tuple[float, int, int, int]](), 0
    for j, block in enumerate(new if having else ()):
        if partner := partners[j]:
            expected = position[partner]
        elif is_machine_code or block.mask[0] == HOLE:
            scores = defaultdict[int, float](float)
            for line in _lines(block, is_machine_code=is_machine_code):
                sharers = having.get(line, ())
                if len(sharers) <= _MOST_SHARERS:
                    for i in sharers:
                        scores[i] += 1 / len(sharers)
            if expected < len(old) and old[expected] not in taken:
                here = old[expected]
                if is_machine_code or here.mask[0] == HOLE:
                    scores[expected] += likeness(here, block)
            offers += ((-score, abs(i - expected), i, j) for i, score in scores.items() if score)
        expected += 1
    for _, _, i, j in sorted(offers):
        if partners[j] is None and old[i] not in taken:
            partners[j] = old[i]
            taken.add(old[i])


def likeness(old: Block, new: Block) -> float:
    """The share of their instructions' masks that both have."""
    a, b = (Counter(each.mask.split("\n")[1:]) for each in (old, new))
    return (a & b).total() / max((a | b).total(), 1)


def _key(block: Block) -> str:
    """Its name, or else its instructions."""
    return block.mask.partition("\n")[2] if block.mask[0] == HOLE else masks.label_of(block.mask)


def partners_of(old: list[Block], new: list[Block], *, is_machine_code: bool) -> Partners:
    """For each new block, the old one that it is taken to be."""
    if is_machine_code:
        was, now = ([each.mask.partition(":")[0] for each in side] for side in (old, new))
        if was != now:
            was, now = ([each.mask.partition("\n")[2] for each in side] for side in (old, new))
    elif [each.mask for each in old] == [each.mask for each in new]:
        return [*old]
    else:
        was, now = [*map(_key, old)], [*map(_key, new)]
        if old and new and old[0].mask[0] == new[0].mask[0] == HOLE:
            was[0] = now[0] = "entry"
    if was == now:
        return [*old]
    partners: Partners = [None] * len(new)
    if not is_machine_code:
        named = {key: block for key, block in zip(was, old, strict=True) if key[:1] == "%"}
        partners = [*map(named.get, now)]
        if len(named) == len(old):
            return partners
    for i, j in common(was, now):
        partners[j] = old[i]
    if None in partners:
        _pair_alike(old, new, partners, is_machine_code=is_machine_code)
    return partners
