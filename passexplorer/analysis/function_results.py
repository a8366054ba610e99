"""Reads what a function's IR gives as its result, and what a loop gives to the code after it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from passexplorer.ir.listing import BlockText

_LOCAL_NAME = re.compile(r'%(?:"[^"]*"|[-\w$.]+)')
_DEFINED_NAME = re.compile(rf"\s*({_LOCAL_NAME.pattern}) = ")
_UNDEFINED_RETURN = re.compile(r"ret .* (poison|undef)(?:, !.*)?")


def how_result_is_undefined(blocks: list[BlockText]) -> str:
    """A phrase for a function that returns only poison or undef, or cannot be run; otherwise ""."""
    endings = [block.instructions[-1].own_text.strip() for block in blocks if block.instructions]
    if len(endings) == len(blocks[0].instructions) == 1 and endings[0].startswith("unreachable"):
        return "left only unreachable: any call of it is undefined behaviour"
    returns = [_UNDEFINED_RETURN.fullmatch(text) for text in endings if text.startswith("ret ")]
    values = {match[1] for match in returns if match}
    if returns and all(returns):
        return f"made it return {' or '.join(sorted(values))}: its result is undefined"
    return ""


def _reached(start: int, edges: Mapping[int, Iterable[int]], avoided: set[int]) -> set[int]:
    """The blocks that the edges lead to from one block, without entering the avoided ones."""
    reached = {start}
    pending = [start]
    while pending:
        following = set(edges.get(pending.pop(), ())) - reached - avoided
        reached |= following
        pending += following
    return reached


def values_leaving_loop(blocks: list[BlockText], header_name: str) -> int | None:
    """How many of a loop's values are used outside it; None if no loop has that header."""
    header = next((block.id for block in blocks if block.name == header_name), None)
    if header is None or any(block.lacks_edges for block in blocks):
        return None
    successors = {block.id: [target for target, _ in block.successors] for block in blocks}
    predecessors = defaultdict(list)
    for source, targets in successors.items():
        for target in targets:
            predecessors[target].append(source)
    not_dominated = _reached(blocks[0].id, successors, avoided={header})
    loop = _reached(header, predecessors, avoided=not_dominated)
    if loop.isdisjoint(predecessors[header]):
        return None
    defined_inside = set()
    used_outside = set()
    for block in blocks:
        for instruction in block.instructions:
            if block.id not in loop:
                used_outside.update(_LOCAL_NAME.findall(instruction.own_text))
            elif definition := _DEFINED_NAME.match(instruction.own_text):
                defined_inside.add(definition[1])
    return len(defined_inside & used_outside)
