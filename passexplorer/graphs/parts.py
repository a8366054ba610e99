"""What a graph is made of."""

from dataclasses import dataclass
from typing import Literal

Change = Literal["", "same", "new", "changed", "deleted"]
MARK = "\N{BLACK RIGHT-POINTING SMALL TRIANGLE} "


@dataclass(frozen=True)
class Node:
    """A node of a graph: a block, or a function in a call graph."""

    name: str
    # In a graph diff each line begins with "+", "-" or " ".
    lines: tuple[str, ...] = ()
    # Its lasting identity; 0 for a node that is not part of the program.
    key: int = 0
    # Whether it is outside the program, or only declared.
    faint: bool = False
    # The keys of the headers of the loops that it is in, outermost first.
    loops: tuple[int, ...] = ()
    change: Change = ""  # "" unless the graph is a diff
    # What the picture shows in place of the name.
    label: str = ""
    # Notes on either side of its lines. One that starts with MARK stands out.
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()
    heat: float = 0  # from 0 to 1


@dataclass(frozen=True)
class Edge:
    """An edge between two nodes, given by their positions."""

    source: int
    target: int
    label: str = ""
    back: bool = False
    change: Change = ""
    heat: float = 0
    # Whether it is only a remark on the graph, with no say in its layout.
    is_aside: bool = False
