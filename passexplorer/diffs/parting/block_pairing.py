"""Pairs the blocks of two functions by the instructions that they have in common."""

from collections import Counter

from passexplorer.diffs.parting.partners import Partners
from passexplorer.ir.canonical.form import CanonicalNode


def _homes_of_partners(partners: Partners, block: str) -> Counter[str]:
    """Count, by the second function's blocks, the partners of the instructions of a block."""
    a, b = partners.functions
    keys = partners.keys[0]
    homes = Counter([b.nodes[keys[key]].block for key in a.block_named[block].nodes if key in keys])
    del homes[""]
    return homes


def pair_blocks_by_contents(
    partners: Partners, blocks: set[str]
) -> list[tuple[CanonicalNode, CanonicalNode]]:
    """Pair some of the first function's blocks with those that have most of their instructions.

    That undoes pairs of blocks that have less in common. It returns the new pairs.
    """
    a, b = partners.functions
    homes = {name: _homes_of_partners(partners, name) for name in sorted(blocks) if name}
    proposals = [
        (count, old_name, new_name)
        for old_name, counts in homes.items()
        for new_name, count in counts.items()
        if count > counts[partners.names.get(old_name, "")]
    ]
    pairs = []
    for count, old_name, new_name in sorted(proposals, key=lambda proposal: -proposal[0]):
        old, new = a.definers[old_name], b.definers[new_name]
        lost = homes[old_name][partners.names.get(old_name, "")]
        if rival := partners.names_back.get(new_name):
            lost += (homes.get(rival) or _homes_of_partners(partners, rival))[new_name]
        if count <= lost or old.shape.label != new.shape.label:
            continue
        for name in (old_name, rival):
            if name in partners.names:
                partners.remove(0, a.definers[name].key)
                partners.forget_names([name])
        partners.add(old, new)
        pairs.append((old, new))
    return pairs
