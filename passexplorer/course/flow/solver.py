"""The worklist algorithm.

It reads only the public attributes of the IR, and imports neither pandas nor Graphviz, so that it
also runs inside a pass.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

from passexplorer.course.flow import mistakes
from passexplorer.course.flow.iterations import Iteration, Iterations
from passexplorer.course.flow.solution import Solution
from passexplorer.errors import InputError
from passexplorer.ir.values import Block, Function

T = TypeVar("T")


def _postorder(successors: list[list[int]]) -> list[int]:
    """Returns the indices of the blocks that the entry reaches, in postorder.

    In the reverse of this order, a true branch comes before its false one.
    """
    order = []
    seen = {0}
    stack = [(0, reversed(successors[0]))]
    while stack:
        block, rest = stack[-1]
        following = next((index for index in rest if index not in seen), None)
        if following is None:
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
    blocks = tuple(function.blocks)
    if not blocks:
        raise InputError(f"{function.name} is only declared, so it has no blocks to analyse.")
    allows_none = initial is None or boundary is None
    run_transfer = mistakes.with_checks("transfer", transfer, allows_none=allows_none)
    run_meet = mistakes.with_checks("meet", meet, allows_none=allows_none)
    run_edge = None if edge is None else mistakes.with_checks("edge", edge, allows_none=allows_none)
    initial, boundary = mistakes.copied(initial), mistakes.copied(boundary)

    position = {block: index for index, block in enumerate(blocks)}

    def indices_of(neighbours: Iterable[Block]) -> list[int]:
        """Returns the index of each of these blocks, once."""
        return [position[neighbour] for neighbour in dict.fromkeys(neighbours)]

    successors = [indices_of(block.successors) for block in blocks]
    predecessors = [indices_of(block.predecessors) for block in blocks]
    order = _postorder(successors)
    if not backward:
        order.reverse()
    # Unreachable blocks come last.
    order += sorted(set(range(len(blocks))) - set(order))
    sources, targets = (successors, predecessors) if backward else (predecessors, successors)
    boundary_blocks = {0}
    if backward:
        boundary_blocks = {index for index in range(len(blocks)) if not successors[index]}
    # Which of IN and OUT transfer gives.
    result_side = 0 if backward else 1

    def sides(met: T, result: T) -> tuple[T, T]:
        """Returns (IN, OUT), given the value that entered transfer and the one that it gave."""
        return (result, met) if backward else (met, result)

    values = [
        sides(boundary if current in boundary_blocks else initial, initial)
        for current in range(len(blocks))
    ]
    record = Iterations(function, blocks, backward, list(values), order)

    def arriving(current: int) -> T:
        """Returns the meet of all the values that flow into a block."""
        block = blocks[current]
        incoming = [boundary] if current in boundary_blocks else []
        for source in sources[current]:
            value = values[source][result_side]
            ends_of_edge = (block, blocks[source]) if backward else (blocks[source], block)
            incoming.append(run_edge(block, ends_of_edge, value) if run_edge else value)
        met, *others = incoming or [initial]
        for value in others:
            met = run_meet(block, (), met, value)
        return met

    waiting = set(order)
    visits = [0] * len(blocks)
    # The queue is the worklist, and grows while this loop goes through it.
    for current in record.queue:
        if visits[current] == limit:
            raise mistakes.never_settles_error(record, current)
        visits[current] += 1
        waiting.remove(current)
        met = arriving(current)
        old = values[current]
        new = sides(met, run_transfer(blocks[current], (blocks[current],), met))
        values[current] = new
        changed = not mistakes.is_same(old[0], new[0]), not mistakes.is_same(old[1], new[1])
        if changed[result_side]:
            record.queue += (
                neighbour for neighbour in targets[current] if neighbour not in waiting
            )
            waiting.update(targets[current])
        record.done.append(Iteration(current, new, changed, len(record.queue)))
    return Solution(record)
