"""What a trace can have only by running LLVM again."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    import pandas as pd


class Point(NamedTuple):
    """A place in a run: as the step with an ordinal begins, or as the one with a number ends."""

    step: int
    is_after: bool


START = Point(0, is_after=False)


class RemarkArgument(NamedTuple):
    """See `schema.RemarkArgumentRow`."""

    key: str
    value: str
    file: str
    line: int
    column: int


class Remark(NamedTuple):
    """An optimisation remark. See `schema.RemarkRow`."""

    step: int
    kind: str
    function: str
    line: int
    message: str
    file: str
    column: int
    identifier: str
    hotness: int | None
    arguments: tuple[RemarkArgument, ...]

    @property
    def named(self) -> dict[str, str]:
        """The values of its arguments, by their keys."""
        return {each.key: each.value for each in self.arguments}


class Asked(NamedTuple):
    """A value in a run, by position: see native/analysis/Facts.h. No point is the final module."""

    point: Point | None
    function: int
    position: int


class Edit(NamedTuple):
    """A row of `Step.edits`, and the instruction's identity, or 0 if no version has it."""

    event: str
    text: str
    by: str
    stack: tuple[str, ...]
    function: str
    replacement: str
    key: int


class Watched(NamedTuple):
    """A step's rewrites as TraceData, with the edits of each; and all those in the step's terms."""

    data: Any
    edits_by_step: list[list[Edit]]
    edits: list[Edit]


class Place(NamedTuple):
    """Finds a function again in a printed module, where unnamed ones have other numbers."""

    name: str
    among_unnamed: int | None


class Inputs(NamedTuple):
    """What a run was given, as plain data."""

    module: bytes
    settings: dict[str, Any]
    compiler: str  # that ran the passes, unless our own LLVM did
    types: str = ""  # those of the source, for calls: see inputs/types_of_programs.py
    arguments: tuple[str, ...] = ()  # the compiler's, for an edit: see inputs/received_sources.py


class LitTest(NamedTuple):
    """A file for lit, and how its result differs from the step's, if it does."""

    text: str
    caveat: str


class Replayer(Protocol):
    """Each method raises `RunError` if LLVM takes another course than in the recorded run."""

    def module(self, point: Point) -> str:
        """The whole module, as LLVM prints it."""

    def remarks(self) -> list[Remark]:
        """Those of all the finished steps."""

    def registers(self, step: int | None, function: str) -> Any:
        """A machine function after a step, or as it was read. See native/analysis/Registers.h."""

    def printers(self) -> list[str]:
        """What may stand in `print<...>`."""

    def analysis(
        self, name: str, module: Callable[[], str], place: Callable[[], Place], *, is_named: bool
    ) -> str:
        """What a printer prints. `is_named` says whether the user named a function."""

    def with_lent_names(self, module: str) -> str:
        """A printed module, with the names that ir/lent_names.py reads."""

    def facts(self, asked: list[Asked]) -> list[list[dict[str, Any]]]:
        """For each, which are in order: the facts of its value, or of all its function's."""

    def alias(self, function: Asked, a: str, b: str) -> str:
        """Whether two pointers of a function alias."""

    def watch(self, step: int, *, looks_inside: bool) -> Watched:
        """Unless it `looks_inside`, the whole step is one rewrite."""

    def can_look_inside(self, name: str) -> bool:
        """Whether a pass has a safe place for that."""

    def frequencies(self, module: str, place: Place) -> list[float]:
        """How often each block of a function runs per call."""

    def hints(self, watcher: Callable[[int], None] | None = None) -> list[str]:
        """What held a chosen pass back. `watcher` is told how far each trial run has come."""

    def quick_hints(self) -> list[str]:
        """Those of the hints that take no trial run."""

    def call(
        self, module: Callable[[], str], function: str, values: Sequence[object], limits: Any
    ) -> int | float | None:
        """Run a function of a module."""

    def evaluate(self, function: str, values: Sequence[object], limits: Any) -> "pd.DataFrame":
        """Run a function after each step that changed the IR."""

    def python_script(self) -> str:
        """Python that makes the same trace."""

    def shell_script(self) -> str:
        """Shell lines that print the same result."""

    def inputs(self) -> Inputs:
        """What to save with the trace."""

    def lit_test(self, step: int) -> LitTest:
        """A test of a finished step, which has been run."""

    def program(self) -> Any:
        """The Program that was run."""
