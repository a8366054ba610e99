"""The shapes of the answers about a run's steps: their list, the key ones, output and times."""

from typing import NamedTuple, TypedDict

from passexplorer.viewer.protocol import Drawing, Table


class Fold(NamedTuple):
    """Steps in a row of the list that ran on one function, and its size before and after."""

    start: int
    length: int
    where: str
    first: int
    last: int
    before: int
    after: int


class ListOutline(TypedDict):
    """How long the list is, the step with which each page starts, and how many it leaves out."""

    length: int
    firsts: list[int]
    folds: list[Fold]
    idle: int
    linkStart: int | None  # how many of the listed steps come before the link, if there is one


class StoryStep(NamedTuple):
    """A step that mattered to a function, and what it did."""

    number: int
    name: str
    phrase: str
    is_back_end: bool


class Story(TypedDict):
    """The steps that mattered most to a function, and the chart of its size."""

    steps: list[StoryStep]
    failedPass: str  # the pass that failed on it, or ""
    points: list[tuple[int, int]]


class StepPrintout(NamedTuple):
    """What one step printed, and whether it wrote graphs."""

    step: int
    title: str
    text: str
    has_graphs: bool


class Printouts(TypedDict):
    """The first of a run's steps that printed something, and how many did."""

    rows: list[StepPrintout]
    total: int


class Output(TypedDict):
    """What a step printed and drew."""

    text: str
    graphs: list[Drawing]
    note: str


class Timings(TypedDict):
    """The time of each pass and analysis, their total, and in words what has no time."""

    table: Table
    seconds: float
    notTimed: str
