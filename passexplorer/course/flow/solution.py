"""What `px.dataflow` found. pandas and Graphviz are imported only for a table or a picture."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Generic, TypeVar

from passexplorer.course.flow.iterations import SIDES, Iterations
from passexplorer.course.flow.mistakes import copied
from passexplorer.errors import InputError
from passexplorer.graphs.notes import name_among, name_and_suggestions, text_of
from passexplorer.ir.values import Block

if TYPE_CHECKING:
    import pandas as pd

    from passexplorer.course.flow.pictures import Pictures
    from passexplorer.graphs.graph import Graph

T = TypeVar("T")


class _NoSuchBlockError(InputError, KeyError):
    """The error for an unknown block. It is a KeyError too, so that `in` and `get` work."""

    __str__ = Exception.__str__


class _ByBlock(Mapping[Block | str, T]):
    """A read-only mapping from a Block, or its name, to a copy of the block's value."""

    def __init__(self, function: str, values: dict[Block, T]) -> None:
        self._function = function
        self._values = values
        self._named = {block.name: block for block in values}

    def __getitem__(self, key: Block | str) -> T:
        if not (isinstance(key, Block) and key in self._values):
            name = name_among(key, self._named)
            if name is None:
                raise _NoSuchBlockError(
                    f"{self._function} has no block {name_and_suggestions(key, self._named)}"
                )
            key = self._named[name]
        value: T = copied(self._values[key])
        return value

    def __iter__(self) -> Iterator[Block]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return "\n".join(f"{block.name}: {text_of(value)}" for block, value in self._values.items())


class Solution(Generic[T]):
    """A solved data-flow problem. Get one from `px.dataflow`.

    `IN[block]` is the value at a block's top and `OUT[block]` at its foot, whichever way values
    flowed. Both take a Block or its name. As a cell's last line, it is a picture to step through.
    """

    def __init__(self, record: Iterations) -> None:
        self._record = record
        self._name = record.function.name
        final = dict(zip(record.blocks, record.values_after(len(record.done)), strict=True))
        self.IN: Mapping[Block | str, T] = _ByBlock(
            self._name, {block: sides[0] for block, sides in final.items()}
        )
        self.OUT: Mapping[Block | str, T] = _ByBlock(
            self._name, {block: sides[1] for block, sides in final.items()}
        )
        self._drawn: dict[bool, Pictures] = {}

    def _rows(self) -> list[tuple[str, str, str]]:
        """Returns each block's name, and its final IN and OUT as text."""
        return [(b.name, text_of(self.IN[b]), text_of(self.OUT[b])) for b in self._record.blocks]

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """A DataFrame of each block's final `IN` and `OUT` as text, indexed by `block`."""
        from passexplorer.support.frames import frame

        return frame(self._rows(), dict.fromkeys(("block", *SIDES), str)).set_index("block")

    @functools.cached_property
    def iterations(self) -> pd.DataFrame:
        """A row for each visit to a block, indexed by `iteration` from 1.

        The columns are the `block`, its `IN` and `OUT` afterwards as text, whether what transfer
        gave `changed`, the `worklist` afterwards as a list of names, and `new`, which lists those
        of "IN" and "OUT" that got a new value. The pictures mark those.
        """
        from passexplorer.support.frames import frame

        record = self._record
        names = [block.name for block in record.blocks]
        rows = (
            (
                *(number, names[iteration.block], *map(text_of, iteration.values)),
                record.has_changed(iteration),
                [names[index] for index in record.worklist_after(number)],
                iteration.new_sides,
            )
            for number, iteration in enumerate(record.done, 1)
        )
        columns = {"iteration": int, "block": str, "IN": str, "OUT": str, "changed": bool}
        return frame(rows, columns | {"worklist": object, "new": object}).set_index("iteration")

    def _pictures(self, *, names_only: bool) -> Pictures:
        """Returns the object that draws this solution, which is made on first use."""
        from passexplorer.course.flow.pictures import Pictures

        if names_only not in self._drawn:
            self._drawn[names_only] = Pictures(self._record, names_only=names_only)
        return self._drawn[names_only]

    def graph(self, iteration: int | None = None, *, names_only: bool = False) -> Graph:
        """Returns the control-flow graph, with IN and OUT written on each block.

        By default it shows the result. With `iteration`, it shows the values after that iteration
        and marks those that it changed; 0 is the start. Blocks keep their places from one iteration
        to the next. `names_only=True` leaves out the instructions.
        """
        last = len(self._record.done)
        if iteration is not None:
            if not hasattr(iteration, "__index__") or not 0 <= iteration <= last:
                raise InputError(f"There is no iteration {iteration!r}: they go from 0 to {last}.")
            iteration = operator.index(iteration)
        return self._pictures(names_only=names_only).graph(iteration)

    def __str__(self) -> str:
        return "\n".join(f"{name}:\n  IN  {top}\n  OUT {foot}" for name, top, foot in self._rows())

    def __repr__(self) -> str:
        direction = "backward" if self._record.backward else "forward"
        sizes = f"{len(self._record.blocks):,} blocks, {len(self._record.done):,} iterations"
        return f"<Solution of {direction} data flow in {self._name}: {sizes}>"

    def _repr_html_(self) -> str:
        """The solution and its pictures, as HTML for a notebook."""
        from passexplorer.course.flow import display

        return display.html_of(self._record, self._pictures)
