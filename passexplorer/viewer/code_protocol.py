"""The shapes of the answers about a function's IR, its blocks and its source."""

from typing import NamedTuple, TypedDict

from passexplorer.analysis.function_spans import FunctionSpan as FunctionSpan
from passexplorer.viewer.protocol import CodeLine


class Code(TypedDict):
    """The lines of one global. `function` is its name if it is a defined function."""

    function: str | None
    lines: list[CodeLine]


class Source(TypedDict):
    """A file of the program as it was written."""

    path: str
    isIR: bool
    lines: list[str]
    note: str
    program: str  # the name of the run's program


class InlinedFrame(NamedTuple):
    """The function and the file of one place that an instruction was inlined through."""

    function: str
    file: str


class FlowBlock(TypedDict):
    """A block, with its immediate dominator, its frontier and its places in the source."""

    key: int
    name: str
    reference: str  # how instructions name it
    knowsEdges: bool  # if not, neither its parent nor its frontier is known
    parent: int
    frontier: list[int]
    places: list[int]
