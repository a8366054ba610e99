"""The worklist algorithm.

It reads only the public attributes of the IR, and imports neither pandas nor Graphviz, so that it
also runs inside a pass.
"""

from collections.abc import Callable
from typing import TypeVar

from passexplorer.course.flow import mistakes
from passexplorer.course.flow.iterations import Iteration, Iterations
from passexplorer.course.flow.solution import Solution
from passexplorer.errors import InputError
from passexplorer.ir.values import Block, Function

T = TypeVar("T")


def _postorder(successors: list[list[int]]) -> list[int]:
    """Of the blocks that the entry reaches. Reversed, it has a true branch ahead of a false one."""
    order, seen, stack = [], {0}, [(0, reversed(successors[0]))]
    while stack:
        block, rest = stack[-1]
        if (following := next((each for each in rest if each not in seen), None)) is None:
            order.append(block)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, reversed(successors[following])))
    return order


def dataflow(
    function: Function,
    transfer: Callable[[Block, T], T],
    meet: Callable[[T, T], T],
    *,
    initial: T,
    boundary: T,
    backward: bool = False,
    edge: Callable[[Block, Block, T], T] | None = None,
    limit: int = 200,
) -> Solution[T]:
    """Solve a data-flow problem on `snapshot.function(name)`, and keep every iteration.

    `transfer(block, value)` gives a block's OUT from its IN or, if `backward`, its IN from its OUT.
    `meet(a, b)` combines the values of two edges. `edge(source, target, value)` may alter a value
    as it crosses an edge; `source` is the block that branches, whichever way values flow. Each
    returns a value, and leaves those that it is given as they are.

    `boundary` flows into the entry or, if `backward`, into each block that has no successor. Every
    other value starts as `initial`, which should be one that changes nothing in a meet.

    Raises `InputError` if a block needs more than `limit` visits.
    """
    if not hasattr(function, "blocks"):
        raise InputError(
            'dataflow takes a function\'s IR, such as trace.final.function("f"), '
            f"not a {type(function).__name__}."
        )
    if not isinstance(limit, int) or limit < 2:
        raise InputError(f"limit is how often a block may be visited: 2 or more, not {limit!r}.")
    if not (blocks := tuple(function.blocks)):
        raise InputError(f"{function.name} is only declared, so it has no blocks to analyse.")
    allows_none = initial is None or boundary is None
    through = mistakes.checked("transfer", transfer, allows_none=allows_none)
    combine = mistakes.checked("meet", meet, allows_none=allows_none)
    cross = None if edge is None else mistakes.checked("edge", edge, allows_none=allows_none)
    initial, boundary = mistakes.copied(initial), mistakes.copied(boundary)

    position = {block: index for index, block in enumerate(blocks)}
    successors = [[position[each] for each in dict.fromkeys(b.successors)] for b in blocks]
    predecessors = [[position[each] for each in dict.fromkeys(b.predecessors)] for b in blocks]
    order = _postorder(successors)[:: 1 if backward else -1]
    order += sorted(set(range(len(blocks))) - set(order))
    sources, targets = (successors, predecessors) if backward else (predecessors, successors)
    ends = {at for at, own in enumerate(successors) if not own} if backward else {0}
    # Which of IN and OUT transfer gives.
    far = 0 if backward else 1

    def sides(met: T, result: T) -> tuple[T, T]:
        return (result, met) if backward else (met, result)

    values = [sides(boundary if at in ends else initial, initial) for at in range(len(blocks))]
    record = Iterations(function, blocks, backward, list(values), order)

    def arriving(at: int) -> T:
        block, found = blocks[at], [boundary] if at in ends else []
        for source in sources[at]:
            value = values[source][far]
            ends_of_edge = (block, blocks[source]) if backward else (blocks[source], block)
            found.append(cross(block, ends_of_edge, value) if cross else value)
        met, *others = found or [initial]
        for value in others:
            met = combine(block, (), met, value)
        return met

    waiting, visits = set(order), [0] * len(blocks)
    for at in record.queue:
        if visits[at] == limit:
            raise mistakes.never_settles(record, at)
        visits[at] += 1
        waiting.remove(at)
        met = arriving(at)
        old, new = values[at], sides(met, through(blocks[at], (blocks[at],), met))
        values[at] = new
        changed = not mistakes.is_same(old[0], new[0]), not mistakes.is_same(old[1], new[1])
        if changed[far]:
            record.queue += (each for each in targets[at] if each not in waiting)
            waiting.update(targets[at])
        record.done.append(Iteration(at, new, changed, len(record.queue)))
    return Solution(record)
