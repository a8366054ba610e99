"""The shapes of the answers about what LLVM's analyses know, and about the cost of inlining."""

from typing import NamedTuple, TypedDict

from passexplorer.viewer.protocol import CodeLine


class Facts(TypedDict):
    """What is known of a value or a block, in words, and the instruction that clobbers it, or 0."""

    line: CodeLine
    rows: list[tuple[str, str]]
    clobber: int


class FactChange(TypedDict):
    """A step, and the facts of a value that it changed."""

    step: int | None
    name: str
    rows: list[tuple[str, str]]


class NotedLine(NamedTuple):
    """A line, a fact about it, and how hot it is, from 0 to 1."""

    line: CodeLine
    words: str
    heat: float


class Costs(TypedDict):
    """The rows of `Snapshot.inline_cost` for one call."""

    rows: list[tuple[CodeLine, int, str]]
    total: int
    note: str
