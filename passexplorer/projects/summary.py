"""All that is kept of one file's compile. It is small, and is all that an executor sends back."""

import pickle
import re
import zlib
from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, TypeVar

_Row = TypeVar("_Row", bound=tuple[Any, ...])
OPTIMISER = "optimiser"
BACK_END = "back end"
# What LLVM adds to a name when it copies, splits or renames a function. The number after __uniq is
# the front end's, and so a part of the name.
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:llvm|cold|specialized|lto_priv)|(?<!__uniq)\.\d+)+$")


def original_symbol(symbol: str) -> str:
    """Return the symbol that the front end gave a function, such as "f" for "f.llvm.123"."""
    return _ADDED_SUFFIXES.sub("", symbol)


class PackedRows(Generic[_Row]):
    """Rows that are kept compressed, since a project holds those of thousands of files."""

    def __init__(self, rows: Iterable[_Row] = ()) -> None:
        listed = list(rows)
        self._row_class: Any = type(listed[0]) if listed else None
        self._packed = zlib.compress(pickle.dumps(list(map(tuple, listed))), 1)

    @property
    def size(self) -> int:
        """The bytes that they take."""
        return len(self._packed)

    def unpack(self) -> list[_Row]:
        """Return the rows."""
        return [self._row_class._make(row) for row in pickle.loads(zlib.decompress(self._packed))]


class FunctionSummary(NamedTuple):
    """One function of one file. A figure is None if it is not known."""

    symbol: str
    seconds: float | None
    # This is 0 for a function that has no code of its own, as when it was inlined everywhere.
    code_bytes: int | None
    stack_bytes: int | None = None
    spills: int | None = None
    # Whether the linker keeps only one of its copies.
    is_weak: bool = False
    # Two functions have the same digest if their code is the same, wherever it lies.
    digest: int = 0
    # Where it is defined.
    path: str = ""
    line: int = 0


class PassSummary(NamedTuple):
    """All the runs of one pass or analysis on one file."""

    stage: str
    # Its class; or in the back end its title, and its argument if that is known.
    class_name: str
    argument: str
    # None if the compiler did not say.
    is_analysis: bool | None
    runs: int
    seconds: float
    slowest_function: str


def merged_passes(rows: Iterable[PassSummary]) -> list[PassSummary]:
    """Add up the rows of each pass. A sum has the slowest function of its slowest row."""
    totals: dict[tuple[str, ...], PassSummary] = {}
    for row in sorted(rows, key=lambda row: -row.seconds):
        if total := totals.get(row[:3]):
            row = total._replace(runs=total.runs + row.runs, seconds=total.seconds + row.seconds)
        totals[row[:3]] = row
    return list(totals.values())


class RemarkSummary(NamedTuple):
    """One remark of one file, which may have been made many times and in several functions."""

    path: str
    line: int
    column: int
    kind: str
    pass_name: str
    identifier: str
    callee: str
    # These are of the function in which it ranks highest.
    function: str
    message: str
    loop_depth: int | None
    hotness: int | None
    # How often LLVM expects its code to run for each call of the function.
    frequency: float
    times_made: int
    is_own: bool

    @property
    def identity(self) -> tuple[object, ...]:
        """What two remarks share if they are the same one, in any function or file."""
        # With no line, only the function says where it is.
        return self[:7] if self.line else (*self[:7], self.function)

    @property
    def heat(self) -> tuple[int, int, float]:
        """How much its code runs, as a key to sort by."""
        return self.hotness or 0, self.loop_depth or 0, self.frequency

    def merged_with(self, other: "RemarkSummary") -> "RemarkSummary":
        """Return the hotter of two remarks that have one `identity`, with the count of both."""
        hotter = other if other.heat > self.heat else self
        return hotter._replace(
            times_made=self.times_made + other.times_made, is_own=self.is_own or other.is_own
        )


def merged_remarks(remarks: Iterable[RemarkSummary]) -> list[RemarkSummary]:
    """Return the remarks with those that have one identity merged."""
    distinct: dict[tuple[object, ...], RemarkSummary] = {}
    for remark in remarks:
        identity = remark.identity
        earlier = distinct.get(identity)
        distinct[identity] = earlier.merged_with(remark) if earlier else remark
    return list(distinct.values())


class FileSummary(NamedTuple):
    """The figures of one file, or of a link's own work. A figure is None if it is not known."""

    front_end_seconds: float | None = None
    optimiser_seconds: float | None = None
    back_end_seconds: float | None = None
    seconds: float | None = None
    code_bytes: int | None = None
    data_bytes: int | None = None
    # How many functions have code.
    function_count: int | None = None
    error: str | None = None
    functions: PackedRows[FunctionSummary] = PackedRows()
    passes: PackedRows[PassSummary] = PackedRows()
    remarks: PackedRows[RemarkSummary] = PackedRows()
    # What the user should know about the figures, in whole sentences.
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return self.functions.size + self.passes.size + self.remarks.size + len(self.error or "")
