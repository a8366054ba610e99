"""Counts a printed function's loops, from the comments that list each block's predecessors."""

import re
from collections import defaultdict

_LABEL = re.compile(r'^("[^"]*"|[^\s:]+):\s+; preds = (.*)$', re.MULTILINE)
_BLOCK = re.compile(r'%("[^"]*"|[^\s,]+)')


def loop_count(function: str) -> int:
    """Returns how many loops a function has: the blocks that a back edge leads to."""
    successors: defaultdict[str, list[str]] = defaultdict(list)
    has_predecessors = set()
    for label, predecessors in _LABEL.findall(function):
        has_predecessors.add(label)
        for predecessor in _BLOCK.findall(predecessors):
            successors[predecessor].append(label)
    entries = [block for block in successors if block not in has_predecessors]
    headers = set()
    visited = set()
    # The blocks from the entry down to the current one, each with the successors still to visit.
    path = {"": iter(entries)}
    while path:
        unvisited = next(reversed(path.values()))
        block = next(unvisited, None)
        if block is None:
            path.popitem()
        elif block in path:
            headers.add(block)
        elif block not in visited:
            visited.add(block)
            path[block] = iter(successors[block])
    return len(headers)
