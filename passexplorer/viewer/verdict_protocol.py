"""The shapes of the answers about whether a step is right."""

from typing import Literal, NamedTuple, TypedDict

from passexplorer.viewer.protocol import CodeLine, Picture


class VerdictMark(NamedTuple):
    """What is known of whether a step is right, and the longest time that a search was allowed."""

    number: int
    only_function: str | None  # None if it covers all that the step changed
    result: Literal["proved", "bounded", "wrong", "unknown"]
    seconds: float


class VerdictMarks(TypedDict):
    """The marks of a run's steps, with the run that they are about."""

    run: int
    marks: list[VerdictMark]


class ValueRow(NamedTuple):
    """A line of a diff, and its value on each side. That is None where it did not run."""

    tag: Literal["+", "-", " "]
    line: CodeLine
    is_instruction: bool
    before: str | None
    after: str | None
    is_first_difference: bool


class VerdictPath(TypedDict):
    """How one side ended on a counterexample, and the blocks that it went through."""

    ending: str
    blocks: list[str]
    picture: Picture | None
    isSameAsOther: bool  # whether the other side has the same CFG, and took the same path


class ShownVerdict(TypedDict):
    """A `Verdict`, as the Validate view shows it."""

    mark: VerdictMark
    function: str | None
    reason: str
    inputs: list[str]
    memory: list[str]
    rows: list[ValueRow | int]  # a number stands for so many rows that are left out
    paths: tuple[VerdictPath, VerdictPath] | None  # before and after, for a counterexample
    rewrite: tuple[int | None, str, list[str]] | None  # its number, who made it, their callers
    parts: list[tuple[str | None, Literal["proved", "bounded", "wrong", "unknown"], str]]
    pair: str | None
    mayNeedMoreTime: bool  # whether it is neither proved nor wrong, and time may be the reason
