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


class Remark(NamedTuple):
    """An optimisation remark. See `schema.RemarkRow`."""

    step: int
    kind: str
    function: str
    line: int
    message: str
    file: str


class Place(NamedTuple):
    """Finds a function again in a printed module, where unnamed ones have other numbers."""

    name: str
    among_unnamed: int | None


class Inputs(NamedTuple):
    """What a run was given, as plain data."""

    module: bytes
    settings: dict[str, Any]
    compiler: str  # that ran the passes, unless our own LLVM did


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
