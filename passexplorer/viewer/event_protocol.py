"""The shapes of the answers about remarks, searches for text, and an instruction's history."""

from typing import NamedTuple, TypedDict

from passexplorer.viewer.protocol import CodeLine


class MarginRemark(NamedTuple):
    """A remark at a line of a source file, with the pass and the first step that made it."""

    line: int
    kind: str
    message: str
    name: str  # "" if the step is not known
    step: int | None
    owner: str


class Mention(NamedTuple):
    """A place that a remark points to, and the opcode there if it says so."""

    words: str
    place: int
    column: int
    opcode: str


class ListedRemark(TypedDict):
    """A remark, with the first step that made it, and how many times it was made."""

    step: int | None  # None if that is not known, and then the pass's name is ""
    times: int
    name: str
    kind: str
    where: str
    function: str
    message: str
    details: str
    hotness: int | None
    mentions: list[Mention]  # its own place first, if it has one
    callee: str  # whose inlining it is about, or ""
    cost: int | None


class AppearanceRow(TypedDict):
    """How many lines of a function gained or lost some text in one step, and the first of them."""

    step: int | None
    name: str
    function: str | None
    where: str
    event: str
    count: int
    text: str


class InstructionRef(TypedDict):
    """An instruction: its function, its identity, and a version of the module that has it."""

    owner: str
    key: int
    version: int


class HistoryRow(TypedDict):
    """One event of `Trace.history`. If it is about a copy or the original, `other` names that."""

    step: int | None
    name: str
    event: str
    line: CodeLine
    where: str
    other: InstructionRef | None
