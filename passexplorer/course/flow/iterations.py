"""The solver's record of its work. A block is identified by its index in the function."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from passexplorer.ir.values import Block, Function

SIDES = ("IN", "OUT")


class Iteration(NamedTuple):
    """One visit to a block."""

    block: int
    values: tuple[Any, Any]  # its IN and its OUT afterwards
    is_new: tuple[bool, bool]  # whether its IN, and its OUT, differ from before the visit
    queued: int  # how many blocks had been put on the worklist by its end

    @property
    def new_sides(self) -> list[str]:
        """Which of "IN" and "OUT" got a new value."""
        return [side for side, is_new in zip(SIDES, self.is_new, strict=True) if is_new]


@dataclass
class Iterations:
    """The record of every iteration of one solution.

    Iterations are numbered from 1. Number 0 is the start, when no block has been visited.
    """

    function: Function
    blocks: tuple[Block, ...]
    backward: bool
    start: list[tuple[Any, Any]]
    # Every block that was ever put on the worklist, in order. Iteration n took the nth.
    queue: list[int]
    done: list[Iteration] = field(default_factory=list)

    @property
    def result_side(self) -> str:
        """Which of "IN" and "OUT" the transfer function gives."""
        return "IN" if self.backward else "OUT"

    def has_changed(self, iteration: Iteration) -> bool:
        """Returns whether transfer gave a new result, so that other blocks need another visit.

        Every table and caption says "changed" of an iteration just if this is true.
        """
        return self.result_side in iteration.new_sides

    def values_after(self, number: int) -> list[tuple[Any, Any]]:
        """Returns each block's (IN, OUT) as they were after iteration `number`."""
        values = list(self.start)
        for iteration in self.done[:number]:
            values[iteration.block] = iteration.values
        return values

    def worklist_after(self, number: int) -> list[int]:
        """Returns the blocks that still wait after iteration `number`, the next one first."""
        queued = self.done[number - 1].queued if number else len(self.blocks)
        return self.queue[number:queued]
