"""All that crosses between the viewer and whoever holds the trace. This is its one definition.

A question is a list: the name of a method of one of the `...Questions` below, then its
arguments. mypy holds the answers to this file. TypeScript holds the JavaScript to it, through the
declarations that scripts/declare_protocol.py makes of it.

Code is asked for by version, so idle steps share their answers. A `function` of None is all. The
list and the remarks also take MINE, for the functions of the user's own files. A place is a line of
a source file: the file's number times LINES, plus the line.
"""

from typing import Any, Literal, NamedTuple, NotRequired, Protocol, TypedDict

from passexplorer.analysis.source_files import LINES
from passexplorer.ir.glossary import explanations
from passexplorer.ir.tokens import KINDS, TokenKind
from passexplorer.probes import overlays

PAGE = 40
# No symbol has a null character.
MINE = "\0mine"
# What the JavaScript imports from protocol.js.
CONSTANTS = {
    "PAGE": PAGE,
    "MINE": MINE,
    "LINES": LINES,
    "KINDS": KINDS,
    "OVERLAYS": list(overlays.KINDS),
    "GLOSSARY": explanations(),
    "TOKEN_KINDS": [kind.name.lower() for kind in TokenKind],
}
# These may run LLVM or Graphviz, or take many diffs.
_SLOW = frozenset(
    {"counts", "graph", "callgraph", "remarks", "output", "analysis", "registers", "history"}
    | {"source_tokens", "assembly", "remarked", "find", "aligned", "between_runs"}
)

Question = list[Any]
# For each piece of a line, its length in characters times KINDS, plus its TokenKind.
Tokens = tuple[int, ...]
# The steps that changed or printed something; those and the ones that made a remark; or all.
Listed = Literal["changes", "remarks", "all"]


class Answer(TypedDict):
    """What was asked for, or what stood in the way."""

    value: NotRequired[Any]
    error: NotRequired[str]


class Symbol(NamedTuple):
    """A global, its short name in the source, and whether it is from the user's files."""

    name: str
    label: str
    mine: bool


class Overview(TypedDict):
    """What holds for the whole trace."""

    run: int  # tells one trace from the next
    live: bool  # whether there is a kernel to ask
    all: bool  # whether all the functions can be shown at once
    canSkip: bool
    canReplay: bool
    canWatch: bool  # whether its steps' edits can be had
    isInside: bool  # whether it is of one step's rewrites
    hasScripts: bool  # whether Python or a shell could make it again
    hasBackEnd: bool
    title: str
    summary: str
    pinned: str  # the title of another run to compare it with, or ""
    functions: list[Symbol]  # those that are ever defined, the user's first
    others: list[Symbol]  # the rest of the globals whose names are mangled
    passes: list[str]
    printers: list[str]
    answers: list[tuple[Question, Answer]]  # those that are sent ahead


class Selected(TypedDict):
    """What a widget has selected, with the run that this is about."""

    run: int | None
    step: int | None
    # The other end of a range of steps. With no range, it is the same as `step`.
    anchor: int | None
    function: str | None


class Message(TypedDict):
    """From a widget to the kernel: a question, or a step to switch. A reply adds the answer.

    One that has neither is sent straight back, which shows that the kernel is listening.
    """

    run: int
    question: NotRequired[Question]
    skip: NotRequired[int]
    answer: NotRequired[Answer]


class Poll(TypedDict):
    """To a viewer: send one of these after so many milliseconds. See widgets/polling.py."""

    poll: int


class FrameMessage(TypedDict):
    """From the box around an Explorer: a key or a link, by the name of what it does."""

    act: str
    given: list[int]


class EditorText(TypedDict):
    """What the editor shows. With no text, it is locked."""

    text: str | None
    language: str


class EditorMessage(TypedDict):
    """From the editor: text to run or, with `tokens`, to colour. The reply fills those in."""

    text: str
    tokens: NotRequired[list[Tokens]]


class PageData(TypedDict):
    """What an exported page holds."""

    overview: Overview
    step: int | None
    function: str | None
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


class Outline(TypedDict):
    """How long the list is, the step with which each page starts, and how many it leaves out."""

    length: int
    firsts: list[int]
    folds: list[Fold]
    idle: int


class StepRow(TypedDict):
    """A step in the list."""

    number: int
    name: str
    scope: str
    where: str
    seconds: float | None
    changed: bool
    skipped: bool


class StepDetails(StepRow):
    """The selected step."""

    summary: str
    function: str | None  # if it ran on just one
    mine: bool
    optional: bool
    switchedOff: bool
    hasInside: bool


class Moment(TypedDict):
    """A step, or a range of steps."""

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


class Line(NamedTuple):
    """A line of code. What does not apply to it is 0."""

    text: str
    block: int
    instruction: int
    place: int  # in the file of its function: the call's, for code from a header
    tokens: Tokens
    frames: tuple[int, ...]  # its own place, then that of each call that it was inlined at


class DiffRow(NamedTuple):
    """A line of a diff, the index of the row that is its other version or -1, and if it moved."""

    tag: Literal["+", "-", " "]
    line: Line
    partner: int
    moved: bool


class Section(TypedDict):
    """A function that changed, whole; or other lines."""

    title: str
    function: str | None
    fate: Literal["", "new", "deleted"]
    rows: list[DiffRow]


class Diff(TypedDict):
    """What changed."""

    sections: list[Section]
    note: str


class Code(TypedDict):
    """A global's lines."""

    function: str | None
    lines: list[Line]


class Source(TypedDict):
    """A file of the program as it was written."""

    path: str
    isIR: bool
    lines: list[str]
    note: str


class Frame(NamedTuple):
    """A place in words."""

    function: str
    file: str


class Block(TypedDict):
    """A block, with its immediate dominator, its frontier and its places in the source."""

    key: int
    name: str
    reference: str  # how instructions name it
    parent: int
    frontier: list[int]
    places: list[int]


class DrawnNode(NamedTuple):
    """A node of a picture, and the values that each line of its text names."""

    key: int
    name: str
    change: str
    values: list[list[str]]


class Drawing(TypedDict):
    """A graph."""

    title: str
    svg: str
    dot: str


class Picture(Drawing):
    """One of our own graphs, whose nodes are "n0", "n1" and so on, and what was left out of it."""

    nodes: list[DrawnNode]
    note: str


class Mention(NamedTuple):
    """A place that a remark points to, and the opcode there if it says so."""

    words: str
    place: int
    column: int
    opcode: str


class Remark(TypedDict):
    """A remark, with the first step that made it, and how many times it was made."""

    step: int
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


class Found(TypedDict):
    """The lines of one function that one step gave some text, or took it from; and the first."""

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


class Interval(TypedDict):
    """A row of `Snapshot.live_intervals`."""

    register: str
    register_class: str
    start: int
    end: int


class Spill(TypedDict):
    """A spill or a reload."""

    kind: str
    position: int


class Registers(TypedDict):
    """A machine function's instructions, live intervals and spills."""

    instructions: list[Line]
    labels: list[tuple[int, Line]]  # each with the position of the instruction below it
    intervals: list[Interval]
    spills: list[Spill]


class Instruction(TypedDict):
    """Enough to ask for an instruction's history."""

    owner: str
    key: int
    version: int


class Event(TypedDict):
    """A row of `Trace.history`. One that is about a copy, or the original, leads to that."""

    step: int | None
    name: str
    event: str
    line: Line
    where: str
    other: Instruction | None


class Timing(TypedDict):
    """A row of `Trace.timings`."""

    name: str
    kind: str
    runs: int
    seconds: float
    share: float


class Pair(NamedTuple):
    """A step of the pinned run and its like in this one, of which one at least changed the IR."""

    pinned: int | None
    own: int | None
    name: str
    where: str
    effect: str  # as in `Comparison.steps`
    growths: tuple[int, int]  # in instructions
    versions: tuple[int, int]  # that the two runs have come to


class Aligned(TypedDict):
    """Two runs' steps, and which row is their first difference, or -1."""

    summary: str
    rows: list[Pair]
    first: int


class Edit(TypedDict):
    """A row of `Step.edits`, and the instruction's identity, or 0 if no version has it."""

    event: str
    line: Line
    by: str
    stack: list[str]
    owner: str
    key: int
    replacement: str


class Facts(TypedDict):
    """What is known of a value or a block, in words, and the instruction that clobbers it, or 0."""

    line: Line
    rows: list[tuple[str, str]]
    clobber: int


class FactChange(TypedDict):
    """The facts that a step changed."""

    step: int | None
    name: str
    rows: list[tuple[str, str]]


class NotedLine(NamedTuple):
    """A line, a fact about it, and how hot it is, from 0 to 1."""

    line: Line
    words: str
    heat: float


class Costs(TypedDict):
    """The rows of `Snapshot.inline_cost` for one call."""

    rows: list[tuple[Line, int, str]]
    total: int
    note: str


class StepQuestions(Protocol):
    """About the list of steps, which may be filtered by a function, a pass's name, and idleness."""

    def outline(self, function: str | None, name: str | None, listed: Listed) -> Outline:
        """The list as a whole."""

    def rows(
        self, function: str | None, name: str | None, listed: Listed, page: int
    ) -> list[StepRow]:
        """One page of it."""

    def counts(
        self, function: str | None, name: str | None, listed: Listed, page: int
    ) -> list[tuple[int, int]]:
        """How many lines each step of a page added and removed."""

    def moment(self, first: int | None, last: int | None, function: str | None) -> Moment:
        """A step or a range or, with no step, the end."""

    def chart(
        self, function: str | None, name: str | None, listed: Listed
    ) -> list[tuple[int, int]]:
        """Steps spread along the list, each with the count of instructions after it."""

    def remarked(self, function: str | None) -> list[tuple[int, int]]:
        """The steps that made remarks, and how many. Until it is answered, no list has them."""


class CodeQuestions(Protocol):
    """What the panes show."""

    def diff(self, before: int, after: int, function: str | None, metadata: bool) -> Diff:
        """What changed between two versions."""

    def ir(self, version: int, function: str | None, metadata: bool) -> list[Code]:
        """One function, or the whole module."""

    def source(self, file: int) -> Source:
        """A file's text."""

    def source_tokens(self, file: int) -> list[Tokens]:
        """The tokens of each of its lines, which take longer."""

    def frames(self, places: list[int]) -> list[Frame]:
        """The frames of a Line."""

    def flow(self, version: int, function: str | None) -> list[Block]:
        """A function's blocks; none if it is not there."""

    def graph(
        self, kind: str, before: int, after: int, function: str, names_only: bool, symbols: bool
    ) -> Picture:
        """A function's cfg, domtree or postdomtree: a graph diff, if the versions differ."""

    def callgraph(self, version: int, function: str | None) -> Picture:
        """The call graph, or the part of it around a function."""

    def remarks(self, first: int, last: int, function: str | None) -> list[Remark]:
        """The remarks of a range of steps, each once."""

    def find(self, text: str, function: str | None) -> list[Found]:
        """Every appearance and disappearance of some text."""

    def output(self, number: int) -> Output:
        """What a step printed and drew."""

    def analysis(self, number: int | None, name: str, function: str | None) -> str:
        """What a printer prints after a step, or at the end."""

    def assembly(self) -> list[Line]:
        """All of it, but for what only a debugger or a linker reads."""

    def registers(self, version: int, function: str) -> Registers:
        """All empty, for a function that is still IR."""

    def history(self, function: str, key: int, value: str | None, version: int) -> list[Event]:
        """The events of an instruction or, if a value was clicked, of the one that defines that."""

    def timings(self) -> list[Timing]:
        """Where the time went."""

    def script(self, language: Literal["python", "shell"]) -> str:
        """How to make this run again."""


class PinnedQuestions(Protocol):
    """About the run that is pinned, beside this one."""

    def aligned(self, function: str | None) -> Aligned:
        """The steps of both."""

    def pinned_diff(self, number: int, function: str | None) -> Diff:
        """What a step of the pinned run changed."""

    def between_runs(self, pinned: int, own: int, function: str | None) -> Diff:
        """From a version of the pinned run to a version of this one."""


class WhyQuestions(Protocol):
    """What takes a replay. A value is given as for `history`, or is an argument or a block."""

    def edits(self, number: int) -> list[Edit]:
        """What a step did, in order."""

    def facts(
        self, now: int, function: str, key: int, value: str | None, version: int
    ) -> Facts | None:
        """At the version `now`, if it is there."""

    def facts_over_time(
        self, function: str, key: int, value: str | None, version: int
    ) -> list[FactChange]:
        """From when it is first there."""

    def ir_with(self, version: int, function: str, kind: str) -> list[NotedLine]:
        """A function with one of OVERLAYS."""

    def graph_with(
        self, version: int, function: str, kind: str, names_only: bool, symbols: bool
    ) -> Picture:
        """Its CFG with one."""

    def instruction_at(
        self, number: int, function: str, place: int, column: int, opcode: str
    ) -> Instruction | None:
        """The one that a step's remark mentions."""

    def inline_cost(self, number: int, function: str, callee: str, cost: int | None) -> Costs:
        """Of the call that a step's remark is about."""

    def cycles(self, function: str, cpu: str | None) -> list[tuple[int, str]]:
        """For each innermost loop: where it starts in `assembly`, and the estimate in words."""


class InsideQuestions(Protocol):
    """About a step's single rewrites, which are a trace of their own."""

    def inside(self, number: int) -> Overview:
        """That trace."""

    def within(self, number: int, question: Question) -> Answer:
        """Any question about it."""


KINDS_OF_QUESTIONS = (StepQuestions, CodeQuestions, PinnedQuestions, WhyQuestions, InsideQuestions)


def names_of(questions: type) -> list[str]:
    """The questions of one kind."""
    return [name for name in vars(questions) if not name.startswith("_")]


def is_slow(question: Question) -> bool:
    """Whether it must not hold the others up."""
    if question[0] == "within":
        return is_slow(question[2])
    return question[0] in (*_SLOW, *names_of(WhyQuestions), "inside")
