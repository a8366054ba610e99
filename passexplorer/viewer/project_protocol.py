"""The shapes of all that crosses between a project's overview and whoever holds the project.

A scope is a part of the project: "" for all of it, a folder's path, or a file's name.
"""

from typing import Literal, NamedTuple, NotRequired, TypedDict

from passexplorer.viewer.protocol import ColumnKind, Table, TableColumn


class MapMeasure(TypedDict):
    """Something that the areas of the treemap can stand for."""

    label: str
    column: str  # the title of its column in the table of functions
    kind: ColumnKind  # "number" and "change" are in bytes
    legend: str


class MapFile(NamedTuple):
    """A file of the treemap. Its lists have an item for each measure."""

    name: str
    areas: list[float]
    # A change has a sign, and what grew and what shrank cancel out in it. Otherwise it is the area.
    values: list[float]
    front_end_seconds: float
    has_failed: bool


class TableTab(TypedDict):
    """One of the tables of an overview."""

    name: str
    label: str
    noun: str  # what one row is


class ProjectSummary(TypedDict):
    """What the overview shows of a whole project. Functions and remarks are asked for."""

    title: str
    detail: str
    notes: list[str]
    measures: list[MapMeasure]
    files: list[MapFile]
    tabs: list[TableTab]


class RowQuery(TypedDict):
    """Asks for the first rows of a table, among those in a scope that have each word of a text."""

    table: str
    scope: str
    text: str
    # A column's title, and an order. "largest" ignores signs. None is the table's own order.
    sort: tuple[str, Literal["ascending", "descending", "largest"]] | None
    count: int


class FoundRows(TypedDict):
    """The answer to a `RowQuery`. Each link has one argument, which is a `ProjectSpot`."""

    table: Table
    total: int  # how many rows there are in all, for this scope and text


class ProjectSpot(TypedDict):
    """What a row or a tile opens: a file, and perhaps a function, a pass's step or a remark."""

    file: str
    function: NotRequired[str]
    passName: NotRequired[str]
    identifier: NotRequired[str]  # a remark's, as are the rest
    path: NotRequired[str]
    line: NotRequired[int]
    message: NotRequired[str]


class ProjectStatus(TypedDict):
    """What an Explorer is doing with its project."""

    isShown: bool  # whether the overview is on screen, and not the viewer
    text: str
    isWorking: bool
    fractionDone: float | None
    isIncomplete: bool
    error: str
    openFile: str  # the file whose trace the viewer has, or ""
    unsavedFiles: list[str]


class ProjectMessage(TypedDict):
    """From the overview to the kernel: queries or an action. A reply has `found` or `error` too.

    One that has neither is sent straight back, which shows that the kernel is listening.
    """

    request: str
    queries: NotRequired[list[RowQuery]]
    action: NotRequired[str]
    given: NotRequired[list[ProjectSpot]]
    found: NotRequired[list[FoundRows]]
    error: NotRequired[str]


class StoredColumn(NamedTuple):
    """The values of a column. If it has `texts`, each number is an index of those."""

    numbers: list[float | None]
    texts: list[str] | None


class StoredTable(TypedDict):
    """A table as a page holds it, for static/project_rows.js to answer queries from."""

    columns: list[TableColumn]
    values: list[StoredColumn]
    files: list[int]  # each row's file, as an index of the summary's
    isSummed: bool  # as in `ProjectTable`


class ProjectPageData(TypedDict):
    """All that the page of a project holds."""

    summary: ProjectSummary
    tables: dict[str, StoredTable]
