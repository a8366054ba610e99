"""The shapes of what crosses between the viewer and whoever holds the trace.

Those that many views share are here. Each file named *_protocol.py has those of one feature.

The questions themselves are declared where they are answered: see questions.py and probe_table.py.
TypeScript holds the JavaScript to both, through what scripts/declare_protocol.py makes of them.

Code is asked for by version, so idle steps share their answers. `function=None` means all
functions. The list and the remarks also take MINE, for the functions of the user's own files. A
place is a line of a source file: the file's number times LINES, plus the line.
"""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

# The list of steps is asked for in pages of so many.
STEPS_PER_PAGE = 40
# A project's overview starts with so many rows of a table, and maps so many functions at a time.
FIRST_ROW_COUNT = 200
MOST_FUNCTION_TILES = 1200
# No symbol has a null character.
MINE = "\0mine"
# As a line's tokens, this says that it is assembly, which the browser cuts up itself.
ASSEMBLY_TOKENS = (-1,)


# What a table's column holds. The first three wrap, but never within a word. A "change" has its
# sign, a "step" is a step's number, a "duration" is in seconds, and a "share", from 0 to 1, has a
# bar. A "ratio" is plotted with its row's `interval`. A column of numbers may have a word in some
# rows, such as "input" for a step.
ColumnKind = Literal[
    "name", "prose", "code", "badge", "number", "change", "step", "duration", "share", "ratio"
]


class TableColumn(TypedDict):
    """A column of a table, and a sentence that explains it."""

    title: str
    kind: ColumnKind
    help: NotRequired[str]
    axis: NotRequired[tuple[float, float]]  # of a "ratio": the ends of its plot


class RowLink(TypedDict):
    """What a click on a table's row does: it calls an action if it has one, or selects a step."""

    tooltip: str
    step: NotRequired[int]
    function: NotRequired[str]  # to choose with the step
    action: NotRequired[str]  # a name that was given to `Viewer.offer`
    given: NotRequired[list[Any]]  # the action's arguments


class TableRow(TypedDict):
    """A value for each of a table's columns. A missing one is None."""

    cells: list[str | float | None]
    link: NotRequired[RowLink]
    # Tells the row from the others in a table that gains rows. By default, its position does.
    key: NotRequired[str | int]
    interval: NotRequired[tuple[float, float]]  # around its "ratio"


class Table(TypedDict):
    """The data of the viewer's one table. `tables.make_table` makes it."""

    columns: list[TableColumn]
    rows: list[TableRow]
    linkColumn: int  # the column whose text is drawn as the row's link
    sortedBy: NotRequired[tuple[int, Literal["ascending", "descending"]]]  # a column, at first


Question = list[Any]
# For each piece of a line, its length in characters times KINDS, plus its TokenKind.
Tokens = tuple[int, ...]
# The steps that changed or printed something; those and the ones that made a remark; or all.
Listed = Literal["changes", "remarks", "all"]


class Answer(TypedDict):
    """The value that was asked for, or the text of the error."""

    value: NotRequired[Any]
    error: NotRequired[str]
    isCancelled: NotRequired[bool]  # the user stopped the work, so it may be asked for again


class Symbol(NamedTuple):
    """A global, its short name in the source, and whether it is from the user's files."""

    name: str
    label: str
    mine: bool


class Compared(TypedDict):
    """The earlier run that the shown one is compared with."""

    name: str  # "the pinned run" or "the run before"
    title: str
    whyNoResult: str  # why the two results cannot be compared, or ""
    hasAssembly: bool  # whether both runs have it


class Overview(TypedDict):
    """What holds for the whole trace."""

    run: int  # tells one trace from the next
    live: bool  # whether there is a kernel to ask
    all: bool  # whether all the functions can be shown at once
    canSkip: bool  # whether there is a Switch off button. If it is greyed, whyNot has "skip".
    # Why a question has no answer for this run, by its name or by a table's label.
    whyNot: dict[str, str]
    probeNote: str  # what to say above any answer that LLVM gave, or ""
    isInside: bool  # whether it is of one step's rewrites
    hasDags: bool  # whether it is the inside of instruction selection
    hasScripts: bool  # whether Python or a shell could make it again
    hasBackEnd: bool  # if it has none and cannot be given one, whyNot has "back_end"
    hasLink: bool  # whether the run goes on through a link
    firstViews: tuple[str, str]  # the views that a new viewer shows the whole run in
    title: str
    summary: str
    canPin: bool  # whether it is an Explorer's run, which can be pinned
    pinned: str  # the title of the pinned run, which may be this one; or ""
    compared: Compared | None  # the pinned run, or else the run before
    functions: list[Symbol]  # those that are ever defined, the user's first
    others: list[Symbol]  # the rest of the globals whose names are mangled
    passes: list[str]
    printers: list[str]
    tables: list[str]  # the labels of the views that are plain tables
    answers: list[tuple[Question, Answer]]  # those that are sent ahead


class Selected(TypedDict):
    """What a widget has selected, with the run that this is about."""

    run: int | None
    step: int | None
    # The other end of a range of steps. With no range, it is the same as `step`.
    anchor: int | None
    function: str | None
    # Whether the whole run is shown. `step` is then the one that the viewer goes to next.
    isWholeRun: bool


class Message(TypedDict):
    """From a widget to the kernel: a question, or an action. A reply adds the answer.

    One that has neither is sent straight back, which shows that the kernel is listening.
    """

    run: int
    question: NotRequired[Question]
    action: NotRequired[str]  # a name that was given to `Viewer.offer`
    given: NotRequired[tuple[Any, ...]]  # the action's arguments
    view: NotRequired[str]  # to a widget: bring the view of this name on screen
    place: NotRequired[int]  # with `view`: select this line of the source
    answer: NotRequired[Answer]


class Poll(TypedDict):
    """To a viewer: send one of these after so many milliseconds. See tasks/sender.py."""

    poll: int


class PageData(TypedDict):
    """What an exported page holds."""

    overview: Overview
    step: int | None
    function: str | None
    isWholeRun: bool
    command: str  # the compiler's; "" if there is none
    failure: str
    hints: list[str]
    # For each function: each name that an instruction is given, the version, and the instruction.
    names: dict[str, list[tuple[str, int, int]]]
    questions: list[tuple[Question, int]]  # each with the position of its answer
    answers: list[str]  # as JSON


class StepRow(TypedDict):
    """A step, as its row in the list shows it."""

    number: int
    name: str
    scope: str
    where: str
    seconds: float | None
    changed: bool
    skipped: bool


class StepDetails(StepRow):
    """A step of the list, with what the header shows when it is selected."""

    summary: str
    function: str | None  # if it ran on just one
    mine: bool
    optional: bool
    switchedOff: bool
    whyNot: dict[str, str]  # as in `Overview`, for this step


class Allocation(TypedDict):
    """The step that allocated a function's registers, and the version that it left."""

    step: int
    version: int


class StepRange(TypedDict):
    """What the views need to show a step, a range of steps, or the whole run."""

    first: int | None
    step: StepDetails | None
    before: int  # versions
    after: int
    focus: str | None  # the function to show
    was: int  # the versions in which that last changed, before the step and after it
    now: int
    place: int  # where that function starts
    absence: str  # why it is not there after the step, if it is not
    absentFrom: int | None  # the step that is the reason
    # These two are for the whole run only.
    outcome: str  # what became of the function
    allocation: Allocation | None


class CodeLine(NamedTuple):
    """A line of code. A field that does not apply to it is 0."""

    text: str
    block: int
    instruction: int
    place: int  # in the file of its function: the call's, for code from a header
    tokens: Tokens
    frames: tuple[int, ...]  # its own place, then that of each call that it was inlined at


class DiffRow(NamedTuple):
    """A line of a diff, the index of the row that is its other version or -1, and if it moved."""

    tag: Literal["+", "-", " "]
    line: CodeLine
    partner: int
    moved: bool


class DiffSection(TypedDict):
    """One part of a diff: all the lines of a function that changed, or lines outside functions."""

    title: str
    function: str | None
    fate: Literal["", "new", "deleted"]
    rows: list[DiffRow]


class SectionedDiff(TypedDict):
    """What changed between two versions, and a note on what is not shown."""

    sections: list[DiffSection]
    note: str


class ResultDiff(SectionedDiff):
    """How the results of two runs differ. If no line does, it has those of the shown function."""

    unchanged: list[CodeLine]


class DrawnNode(NamedTuple):
    """A node of a picture, and the values that each line of its text names."""

    key: int
    name: str
    change: str
    values: list[list[str]]
    # For an instruction, its source line and all those that it was inlined through.
    place: int
    frames: tuple[int, ...]


class LegendRow(NamedTuple):
    """What the edges of one look mean. See graphs/edge_kinds.py."""

    meaning: str
    colour: str
    style: str
    width: int


class Drawing(TypedDict):
    """A graph that has been laid out, and its DOT text."""

    title: str
    svg: str
    dot: str


class Picture(Drawing):
    """One of our own graphs, whose nodes are "n0", "n1" and so on, and what was left out of it."""

    nodes: list[DrawnNode]
    markers: int  # how many lifetime markers it has that can be folded
    legend: list[LegendRow]
    note: str


class StepPair(NamedTuple):
    """A step of an earlier run and its counterpart here. At least one of them changed the IR."""

    earlier: int | None
    later: int | None
    name: str
    where: str
    effect: str  # as in `Comparison.steps`
    verdict: str | None  # as the column `code` there; None if it is not known, or has no function
    versions: tuple[int, int]  # that the two runs have come to
    function: str | None  # if it ran on just one


class AlignedSteps(TypedDict):
    """Two runs' steps, and which row is their first difference, or -1."""

    summary: str
    rows: list[StepPair]
    first: int


class EditRow(TypedDict):
    """A row of `Step.edits`, and the instruction's identity, or 0 if no version has it."""

    event: str
    line: CodeLine
    by: str
    stack: list[str]
    owner: str
    key: int
    replacement: str
