"""What a compiler told of its work, in one form whether our plugin or its own reports told it."""

from typing import NamedTuple

from passexplorer.projects.summary import PassSummary


class StageFunction(NamedTuple):
    """A function that a stage's passes ran on."""

    symbol: str
    seconds: float
    # Where it is defined, and the file that was compiled to define it, if those are known.
    path: str = ""
    line: int = 0
    compiled_file: str = ""


class StageRemark(NamedTuple):
    """A remark on one function, and what the stage's result says of its place."""

    function: str
    kind: str
    pass_name: str
    identifier: str
    message: str
    path: str
    line: int
    column: int
    times_made: int
    # The arguments that have a key of their own, such as Callee.
    values: dict[str, str]
    # Whether its function, and the load or the call that it is about, are still there.
    is_subject_left: bool = True
    loop_depth: int | None = None
    hotness: int | None = None
    frequency: float = 0.0
    # The path, line and column of each call that its code was inlined at, from the inside out.
    inlined_at: tuple[tuple[str, int, int], ...] = ()


class StageReport(NamedTuple):
    """One run of a pipeline, or of the back end, on one module."""

    # `summary.OPTIMISER` or `summary.BACK_END`.
    stage: str
    module: str
    seconds: float
    # For clang's optimiser, the time that the front end took before it. For others it is useless.
    seconds_before: float
    passes: list[PassSummary]
    functions: list[StageFunction]
    # Those of one function are in the order in which they were first made.
    remarks: list[StageRemark]
    # Whether a function's spills are in a remark, if it has any.
    counts_spills: bool


def counts_spills(passes: list[PassSummary]) -> bool:
    """Whether some passes include the one register allocator that reports its spills."""
    return any(row.class_name == "Greedy Register Allocator" for row in passes)


class MachineFunction(NamedTuple):
    """A function in an object file. See native/binding/ObjectCode.h."""

    # It has several if some are aliases.
    symbols: list[str]
    size: int
    is_weak: bool
    digest: int


class ObjectCode(NamedTuple):
    """The contents of an object file, an archive or a program."""

    functions: list[MachineFunction]
    data_bytes: int | None
