"""Counts a printed function's loops, from the comments that list each block's predecessors."""

import re
from collections import defaultdict

_LABEL = re.compile(r'^("[^"]*"|[^\s:]+):\s+; preds = (.*)$', re.MULTILINE)
_BLOCK = re.compile(r'%("[^"]*"|[^\s,]+)')


def loop_count(function: str) -> int:
    """How many blocks a depth-first walk comes back to while it is still below them."""
    successors, has_predecessors = defaultdict[str, list[str]](list), set()
    for label, predecessors in _LABEL.findall(function):
        has_predecessors.add(label)
        for predecessor in _BLOCK.findall(predecessors):
            successors[predecessor].append(label)
    entries = [block for block in successors if block not in has_predecessors]
    headers, visited = set(), set()
    # The blocks from the entry down to the current one, each with the successors still to visit.
    path = {"": iter(entries)}
    while path:
        block = next(next(reversed(path.values())), None)
        if block is None:
            path.popitem()
        elif block in path:
            headers.add(block)
        elif block not in visited:
            visited.add(block)
            path[block] = iter(successors[block])
    return len(headers)
