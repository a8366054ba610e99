"""The shapes of all that crosses between the viewer and whoever holds the trace.

The questions themselves are declared where they are answered: see questions.py and probe_table.py.
TypeScript holds the JavaScript to both, through what scripts/declare_protocol.py makes of them.

Code is asked for by version, so idle steps share their answers. `function=None` means all
functions. The list and the remarks also take MINE, for the functions of the user's own files. A
place is a line of a source file: the file's number times LINES, plus the line.
"""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from passexplorer.analysis.function_spans import FunctionSpan as FunctionSpan
from passexplorer.analysis.source_files import LINES
from passexplorer.ir.glossary import explanations
from passexplorer.ir.lifetime import MARKER_PATTERN
from passexplorer.ir.tokens import KINDS, TokenKind
from passexplorer.probes import overlays
from passexplorer.support import palette

PAGE = 40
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


class ShownAnswer(TypedDict):
    """The answer to a question of the Ask panel, or as much of it as has been found."""

    question: str  # its title
    heading: str
    detail: str
    notes: list[str]  # caveats, and then the error if there was one
    table: Table | None
    canMeasure: bool  # whether its rows stand for runs that can be timed


class AnswerStatus(TypedDict):
    """What changes about the shown answer while its rows stay the same."""

    question: str
    asked: list[str]  # the titles of all the questions that have an answer
    text: str  # the progress, or why the answer is incomplete or stale; or ""
    isWorking: bool
    isStale: bool
    canAskAgain: bool
    rowInUse: str | None  # the key of the row whose change the shown run has


class EditorText(TypedDict):
    """The source of the program that an Explorer has open."""

    viewer: str  # the id of the viewer's model
    version: int  # tells one program, or edit of it, from another
    original: int  # the same for all the edits of one program
    name: str
    text: str | None  # None if it cannot be edited
    language: str
    whyNot: str


class Diagnostic(NamedTuple):
    """What a compiler's front end says about a line."""

    line: int
    kind: Literal["error", "warning"]
    message: str


class EditorStatus(TypedDict):
    """All that the editor shows besides the text, which is too long to send as often."""

    version: int  # the one that `diagnostics` and `editedLines` are about
    diagnostics: list[Diagnostic] | None  # None until it has been compiled
    editedLines: tuple[int, ...]  # by Try it
    runProgram: str  # `Source.program` of the shown run, or "" if that is of another program
    takenEdit: tuple[str, int] | None  # the id of the last edit that came, and its version
    reveals: int  # how often the main file has been asked onto the screen
    isUnsaved: bool
    savePath: str
    runsOnPause: bool


class PartingChoice(TypedDict):
    """What an Explorer was opened to compare. See `viewer/parting.py`."""

    other: str | None
    shown: str
    where: Literal["earlier", "same"]


class SessionParts(TypedDict):
    """What an Explorer's viewer shows besides the run. Each part crosses whole when it changes."""

    answer: ShownAnswer | None
    answerStatus: AnswerStatus | None
    editor: EditorText | None
    editor_status: EditorStatus | None
    parting: PartingChoice | None


# What the JavaScript imports from protocol.js.
CONSTANTS = {
    "PAGE": PAGE,
    "FIRST_ROW_COUNT": FIRST_ROW_COUNT,
    "MOST_FUNCTION_TILES": MOST_FUNCTION_TILES,
    "MINE": MINE,
    "LINES": LINES,
    "ASSEMBLY_MARK": ASSEMBLY_TOKENS[0],
    "MARKER_PATTERN": MARKER_PATTERN,
    "SESSION_PARTS": list(SessionParts.__annotations__),
    "KINDS": KINDS,
    "LIGHT_COLOURS": palette.LIGHT,
    "OVERLAYS": list(overlays.KINDS),
    "GLOSSARY": explanations(),
    "TOKEN_KINDS": [kind.name.lower() for kind in TokenKind],
}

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


class FrameMessage(TypedDict):
    """From the box around an Explorer: a key or a link, by the name of what it does."""

    act: str
    given: list[int | str]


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


class Printout(NamedTuple):
    """What one step printed, and whether it wrote graphs."""

    step: int
    title: str
    text: str
    has_graphs: bool


class Printouts(TypedDict):
    """The first of a run's steps that printed something, and how many did."""

    rows: list[Printout]
    total: int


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


class MarginRemark(NamedTuple):
    """A remark at a line of a source file, with the pass and the first step that made it."""

    line: int
    kind: str
    message: str
    name: str  # "" if the step is not known
    step: int | None
    owner: str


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


class Output(TypedDict):
    """What a step printed and drew."""

    text: str
    graphs: list[Drawing]
    note: str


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


class Timings(TypedDict):
    """The time of each pass and analysis, their total, and in words what has no time."""

    table: Table
    seconds: float
    notTimed: str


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
