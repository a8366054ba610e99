"""Works out what is to be compared, from a dict, a comparison, or a table whose rows can run."""

import abc
import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

from passexplorer.errors import InputError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.running.run import trace_of
from passexplorer.trace.trace import Trace

_TAKES = (
    'benchmark takes a dict of Traces or of Projects, as in {"before": a, "after": b}, a '
    "comparison, or a table from px.unblock or px.sweep"
)


class RunnableText(str, abc.ABC):
    """The text of a table's cell, which stands for a run. A pickle has only the text."""

    __slots__ = ()

    @abc.abstractmethod
    def inputs(self) -> tuple[Program, Settings]:
        """Return the program and the settings of the run. This may run a compiler."""

    def run(self) -> Trace:
        """Make the run, and return its Trace. Raises as `px.run` does."""
        return trace_of(*self.inputs())

    def run_with_back_end(self) -> Trace:
        """Make the run, and go on through the back end."""
        program, settings = self.inputs()
        return trace_of(program, settings.replace(codegen=settings.codegen or Codegen()))

    @property
    def row_name(self) -> str:
        """What a benchmark calls this run."""
        return str(self)

    @property
    def identity(self) -> Hashable:
        """What two cells of one table have in common if they stand for the same run."""
        return id(self)

    @property
    def baseline(self) -> "RunnableText | None":
        """The run that this is to be held against, if its table has no row for that."""
        return None

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Candidates(NamedTuple):
    """What to compare, by name, with the baseline first. One of the two dicts is empty."""

    # Each is run only when its turn comes.
    traces: dict[str, Callable[[], Trace]]
    projects: dict[str, Any]
    # Whether one that cannot be timed is left out, where it would otherwise stop the rest.
    keeps_going: bool = False


def unique_names(names: Iterable[str]) -> list[str]:
    """Return these names, with a number after each that has come before."""
    unique: dict[str, None] = {}
    for name in names:
        numbered, count = name, 1
        while numbered in unique:
            count += 1
            numbered = f"{name} ({count})"
        unique[numbered] = None
    return list(unique)


def _candidates_of_table(table: pd.DataFrame) -> Candidates:
    """Return the runs of a table's rows."""
    if table.empty:
        raise InputError(
            " ".join(["This table has no rows to measure.", *table.attrs.get("notes", ())])
        )
    columns = (list(column) for _, column in table.items())
    runs = next((cells for cells in columns if any(map(_is_runnable, cells))), None)
    if runs is None or not all(map(_is_runnable, runs)):
        raise InputError(
            f"{_TAKES}. Not every row of this table can be run. Keep its `change` or `pipeline` "
            "column, and leave out rows whose program did not load. A pickle keeps only the text."
        )
    return candidates_of_runs(runs)


def candidates_of_runs(runs: Sequence[RunnableText]) -> Candidates:
    """Return these runs, after their baseline if they have one."""
    if (baseline := runs[0].baseline) is not None:
        runs = [baseline, *{run.identity: run for run in runs}.values()]
    names = unique_names(run.row_name for run in runs)
    traces = {name: run.run_with_back_end for name, run in zip(names, runs, strict=True)}
    return Candidates(dict(traces), {}, keeps_going=True)


def _is_runnable(cell: object) -> bool:
    return isinstance(cell, RunnableText)


def _as_it_is(trace: Trace) -> Trace:
    return trace


def candidates_in(given: Any) -> Candidates:
    """Return what the first argument of `benchmark` stands for, or raise `InputError`."""
    if isinstance(given, pd.DataFrame):
        return _candidates_of_table(given)
    if not isinstance(given, Mapping):
        if not (hasattr(given, "a") and hasattr(given, "b")):
            raise InputError(f"{_TAKES}, not {type(given).__name__}.")
        given = {"a": given.a, "b": given.b}
    named = dict(zip(unique_names(map(str, given)), given.values(), strict=True))
    if not named:
        raise InputError(f"{_TAKES}. This dict is empty.")
    if all(hasattr(variant, "build") for variant in named.values()):
        return Candidates({}, named)
    traces: dict[str, Callable[[], Trace]] = {}
    for name, variant in named.items():
        if isinstance(variant, RunnableText):
            traces[name] = variant.run_with_back_end
        elif isinstance(variant, Trace):
            traces[name] = functools.partial(_as_it_is, variant)
        else:
            raise InputError(
                "benchmark compares Traces with Traces, or Projects with Projects, and "
                f"{name} is a {type(variant).__name__}."
            )
    return Candidates(traces, {})
