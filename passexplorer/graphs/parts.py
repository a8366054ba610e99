"""What a graph is made of."""

from dataclasses import dataclass
from typing import Literal

Change = Literal["", "same", "new", "changed", "deleted"]
MARK = "\N{BLACK RIGHT-POINTING SMALL TRIANGLE} "


@dataclass(frozen=True)
class Node:
    """A node of a graph: a block, an instruction, or a function in a call graph."""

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
    # A row of small cells along its top, at which edges can end: an instruction's operands.
    ports: tuple[str, ...] = ()
    # What the table of nodes has in place of the lines, if the picture shows that in pieces.
    text: str = ""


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
    # Whether it leaves and enters its nodes on their right sides, and so makes an arc.
    goes_around: bool = False
    # Between instructions, a key of `edge_kinds.EDGE_KINDS`.
    kind: str = ""
    is_critical: bool = False
    # Which of its target's ports it ends at.
    port: int | None = None
