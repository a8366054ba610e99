"""Defines the tables of a run's log. The build generates their C++ structs from this file.

A log is a set of tables to which rows are only appended. A class here is a table, and its fields
are packed in order. The worker imports this file, so it uses the standard library alone.
"""

import enum
from typing import Annotated, NamedTuple

# The version of these tables, and of `TraceData`, which holds them.
FORMAT_VERSION = 1
# Each table has a buffer of this size at the head of the log's file. See native/record/Log.h.
BUFFER_BYTES = 2**14
# The exit code of a job that could not allocate.
OUT_OF_MEMORY = 98

Flag = Annotated[bool, "?"]
U8 = Annotated[int, "u1"]
U32 = Annotated[int, "u4"]
U64 = Annotated[int, "u8"]
# The number of a row of StringRow. 0 is the empty string.
String = U32
# Identifies a global, block or instruction for the whole run. 0 means none.
Id = U32
# Numbers the successive states of the module. The input is version 1.
Version = U32


class Scope(enum.IntEnum):
    """The kind of unit that a pass is given."""

    MODULE = 0
    CGSCC = 1
    FUNCTION = 2
    LOOP = 3
    MACHINE = 4


class Kind(enum.IntEnum):
    """The kind of thing that a delta describes. Aliases and ifuncs count as variables."""

    GONE = 0
    VARIABLE = 1
    DECLARATION = 2  # also a defined function that the run does not follow
    DEFINITION = 3
    MACHINE = 4  # a function, from instruction selection on
    PREAMBLE = 5  # the target, inline assembly and named metadata
    METADATA = 6  # definitions of metadata nodes, whose ids are their numbers
    TYPES = 7  # definitions of struct types and of comdats


class Document(enum.IntEnum):
    """The kind of a whole text that the log holds."""

    MODULE = 0
    ASSEMBLY = 1
    FILE = 2  # a file that a pass wrote, or a saved module
    ANSWER = 3  # JSON, from a job that was asked a question, such as for registers or facts


class RemarkKind(enum.IntEnum):
    """Whether a remark reports an optimisation, a missed one, or the result of an analysis."""

    PASSED = 0
    MISSED = 1
    ANALYSIS = 2


class Subject(enum.IntEnum):
    """The part of the module that a stray edit changed."""

    GLOBAL = 0
    METADATA = 1
    TYPES = 2
    GLOBAL_LIST = 3  # the order of the globals, or the preamble
    MODULE = 4  # anything


class Cause(enum.IntEnum):
    """Why LLVM refused a request, or stopped a run with a fatal error."""

    OTHER = 0
    BAD_OPTION_VALUE = 1
    UNKNOWN_OPTION = 2
    UNKNOWN_ALIAS_ANALYSIS = 3
    UNKNOWN_PASS = 4
    UNKNOWN_TARGET_NAME = 5  # a CPU or a feature
    BAD_PIPELINE = 6  # known passes, wrongly nested or with wrong parameters
    BROKEN_IR = 7
    MEMORY_SSA_LOST = 8
    UNSUPPORTED_TARGET = 9
    WRONG_STAGE = 10  # a machine pass; the detail lists the properties that the function lacks
    NOT_REACHED = 11  # a replay ended before the point that it was to stop at
    NEWER_BITCODE = 12  # or damaged bitcode that looks newer
    PYTHON = 13  # a Python pass failed; the detail is JSON, as engine/python_jobs.py writes it


class StringRow(NamedTuple):
    """Where one string ends in StringByteRow."""

    end: U64


class StringByteRow(NamedTuple):
    """One byte of the strings, which are concatenated."""

    byte: U8


class StartRow(NamedTuple):
    """Describes the run's target. It is written once the run has been set up."""

    has_target: Flag
    retargeted: Flag  # the request overrode the module's data layout, or a function's CPU


class BeginRow(NamedTuple):
    """A step has begun. The number of this row is the step's ordinal."""

    name: String
    class_name: String
    scope: Annotated[Scope, "u1"]


class EndRow(NamedTuple):
    """A step has ended. The number of this row is the step's number."""

    ordinal: U32
    skipped: Flag
    optional: Flag
    signature: U32  # a hash of the pass, its functions' names, and whether it claimed a change


class BeforeRow(NamedTuple):
    """The unit and the sizes that a step was given. There is one for each BeginRow."""

    function: String  # the step's function, if it has just one
    unit: String
    version: Version
    instructions: U32
    blocks: U32
    clock: U32  # see native/record/ChangeDetector.h


class MemberRow(NamedTuple):
    """One function of a step that was given several."""

    ordinal: U32
    function: String


class AfterRow(NamedTuple):
    """The version and the sizes that a step left. There is one for each EndRow."""

    changed: Flag
    version: Version
    instructions: U32
    blocks: U32


class TimeRow(NamedTuple):
    """The time spent in a step's pass itself. There is one for each EndRow."""

    nanoseconds: U64


class AnalysisRow(NamedTuple):
    """The time that one run of an analysis took, and the step that it belongs to."""

    step: U32
    name: String
    nanoseconds: U64


class OutputRow(NamedTuple):
    """How many bytes the run had printed when a step ended. There is one for each EndRow."""

    end: U64


class PauseRow(NamedTuple):
    """Passes on functions that are not followed have begun, or have ended.

    The rows alternate, so an odd number of them means that the run stopped in such a pass.
    """

    printed: U64  # how many bytes the run has printed


class DeltaRow(NamedTuple):
    """A change to a global, the preamble or definitions, and how the global stands after it.

    A global is a tree of nodes: a function has blocks, which have instructions. A delta holds the
    nodes that are new or different. They end at `nodes_end`, and begin where the last delta's end.
    """

    version: Version
    entity: Id  # of the global, which is also that of its root node
    kind: Annotated[Kind, "u1"]
    name: String
    instructions: U32
    blocks: U32
    fingerprint: U32  # a hash of the global's text without its numbers
    nodes_end: U64
    numbers_end: U64
    text_end: U64


class NodeRow(NamedTuple):
    """A piece of text. Its counts say how many rows of NumberRow and NodeByteRow belong to it.

    A block's links are each successor's id, then the edge's label. A call's link is the id of the
    global that it calls, or 0 if it is indirect.
    """

    id: Id
    name: String  # the name of a block, and empty for any other node
    children: U32
    links: U32
    size: U32


class NumberRow(NamedTuple):
    """One child or link of a node. Each node's children come first, and then its links."""

    number: U32


class NodeByteRow(NamedTuple):
    """One byte of the nodes' texts, which are concatenated."""

    byte: U8


class PlacementRow(NamedTuple):
    """A global has been put in the module's list, or moved in it."""

    version: Version
    entity: Id
    after: Id  # the global that it now follows, or 0 if it is the first


class ReplacementRow(NamedTuple):
    """An instruction's uses went to another value."""

    version: Version
    instruction: Id
    text: String


class StrayRow(NamedTuple):
    """A stray edit: any pass between the clock readings `first` and `last` may have made it."""

    subject: Annotated[Subject, "u1"]
    key: U32  # a metadata node's number, or how many globals were seen before this one
    first: U32
    last: U32


class DocumentRow(NamedTuple):
    """A whole text, and where it ends in DocumentByteRow."""

    kind: Annotated[Document, "u1"]
    step: U32  # how many steps had ended
    version: Version
    end: U64


class DocumentByteRow(NamedTuple):
    """One byte of the documents, which are concatenated."""

    byte: U8


class RemarkRow(NamedTuple):
    """An optimisation remark, and the step that made it."""

    step: U32
    kind: Annotated[RemarkKind, "u1"]
    function: String
    line: U32
    message: String
    file: String  # the path of the file that `line` is in
    column: U32
    identifier: String
    has_hotness: Flag
    hotness: U64


class RemarkArgumentRow(NamedTuple):
    """A piece of a remark. Those past the end of its message are its extra arguments."""

    remark: U32
    key: String
    value: String
    file: String
    line: U32
    column: U32


class MeasuresRow(NamedTuple):
    """The sizes and the time of a run that was measured and not recorded."""

    instructions: U32
    blocks: U32
    nanoseconds: U64
    code_bytes: U64
    digest: U64  # a hash of the final module's text


class FailureRow(NamedTuple):
    """LLVM is stopping with a fatal error."""

    cause: Annotated[Cause, "u1"]
    detail: String


class DoneRow(NamedTuple):
    """The job has done all that was asked."""

    steps: U32


ENUMS = (Scope, Kind, Document, RemarkKind, Subject, Cause)
TABLES = (
    *(StringRow, StringByteRow, StartRow, BeginRow, EndRow, BeforeRow, MemberRow, AfterRow),
    *(TimeRow, AnalysisRow, OutputRow, DeltaRow, NodeRow, NumberRow, NodeByteRow, PlacementRow),
    *(ReplacementRow, StrayRow, DocumentRow, DocumentByteRow, RemarkRow, MeasuresRow),
    *(FailureRow, DoneRow, RemarkArgumentRow, PauseRow),
)


def fields_of(table: type) -> list[tuple[str, type, str]]:
    """Return the name, the Python type and the NumPy type code of each field of a table."""
    fields = table.__annotations__.items()
    return [(name, kind.__origin__, kind.__metadata__[0]) for name, kind in fields]
