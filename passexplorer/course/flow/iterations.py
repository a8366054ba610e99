"""What the solver keeps of its work. Blocks go by their positions in the function."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from passexplorer.ir.values import Block, Function

SIDES = ("IN", "OUT")


class Iteration(NamedTuple):
    """One visit to a block."""

    block: int
    values: tuple[Any, Any]  # its IN and its OUT afterwards
    changed: tuple[bool, bool]
    queued: int  # how many blocks had been put on the worklist by its end


@dataclass
class Iterations:
    """They are numbered from 1. Number 0 is the start, when no block has been visited."""

    function: Function
    blocks: tuple[Block, ...]
    backward: bool
    start: list[tuple[Any, Any]]
    # Every block that was ever put on the worklist, in order. Iteration n took the nth.
    queue: list[int]
    done: list[Iteration] = field(default_factory=list)

    def values_after(self, number: int) -> list[tuple[Any, Any]]:
        """Each block's IN and OUT."""
        values = list(self.start)
        for each in self.done[:number]:
            values[each.block] = each.values
        return values

    def worklist_after(self, number: int) -> list[int]:
        """The blocks that are still to be visited, the next one first."""
        return self.queue[number : self.done[number - 1].queued if number else len(self.blocks)]
