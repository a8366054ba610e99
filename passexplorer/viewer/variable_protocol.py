"""The shapes of the answers about the source's variables. protocol.py has the others.

A variable's `key` is the same for all its inlined copies, and means nothing in another run.
"""

from typing import NamedTuple, TypedDict

from passexplorer.viewer.protocol import Table


class VariableName(TypedDict):
    """What tells which variable a word of the source is."""

    key: int
    name: str
    place: int  # of its declaration
    end: int  # the place of the last line of its scope
    # Whether its name means an earlier variable in its own initialiser, as in Rust.
    startsAfterDeclaration: bool


class VariableChoice(TypedDict):
    """A variable that can be selected. `row` picks one of several copies: see `VariableList`."""

    key: int
    name: str
    place: int
    owner: str  # the function among whose variables it is
    row: int | None


class VariableList(TypedDict):
    """A table of a function's variables, and what each of its rows selects."""

    table: Table
    choices: list[VariableChoice]
    summary: str
    note: str


class VariableLife(TypedDict):
    """A table of the steps that did something to a variable."""

    table: Table
    summary: str
    note: str


class VariableHolders(NamedTuple):
    """Where a variable is at one step, in words and as what to mark in the code."""

    key: int
    text: str
    # An instruction's key, or 0 for every instruction; and a value or register in it.
    marks: list[tuple[int, str]]


class LostVariable(TypedDict):
    """A variable that some steps lost. `extent` is "" if they lost it wholly."""

    choice: VariableChoice
    label: str
    extent: str


class StepLosses(TypedDict):
    """What some steps took from a debugger."""

    variables: list[LostVariable]
    lines: list[tuple[int, str]]  # a place, and its name
    note: str
