"""Counts a function's loops, as the blocks that a back edge leads to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

_Block = TypeVar("_Block", int, str)
_LABEL = re.compile(r'^("[^"]*"|[^\s:]+):\s+; preds = (.*)$', re.MULTILINE)
_BLOCK = re.compile(r'%("[^"]*"|[^\s,]+)')


def count_loop_headers(
    entries: Iterable[_Block], successors: Mapping[_Block, Iterable[_Block]]
) -> int:
    """Returns how many blocks a depth-first walk from the entries finds a way back to."""
    headers = set()
    visited = set()
    # The blocks from the entry down to the current one, each with the successors still to visit.
    path: dict[_Block | None, Iterator[_Block]] = {None: iter(entries)}
    while path:
        unvisited = next(reversed(path.values()))
        block = next(unvisited, None)
        if block is None:
            path.popitem()
        elif block in path:
            headers.add(block)
        elif block not in visited:
            visited.add(block)
            path[block] = iter(successors.get(block, ()))
    return len(headers)


def loop_count(function: str) -> int:
    """Returns how many loops a printed function has, by its comments that list predecessors."""
    successors: defaultdict[str, list[str]] = defaultdict(list)
    has_predecessors = set()
    for label, predecessors in _LABEL.findall(function):
        has_predecessors.add(label)
        for predecessor in _BLOCK.findall(predecessors):
            successors[predecessor].append(label)
    entries = [block for block in successors if block not in has_predecessors]
    return count_loop_headers(entries, successors)
