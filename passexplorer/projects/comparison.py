"""`px.compare` of two projects: which functions changed, and by how much?"""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, overload

import pandas as pd

from passexplorer.analysis.symbols import source_names_of
from passexplorer.errors import InputError
from passexplorer.projects import display
from passexplorer.projects.overview import contents_of_changes
from passexplorer.projects.pairing import paired_files, paired_functions
from passexplorer.projects.project import Project, file_and_function
from passexplorer.projects.summary import FileSummary, FunctionSummary, original_symbol
from passexplorer.queries import comparison as trace_comparison
from passexplorer.queries.comparison import Comparison, FunctionChoice
from passexplorer.store.project_data import LINK
from passexplorer.support import markup
from passexplorer.support.frames import frame
from passexplorer.support.markup import counted, list_briefly
from passexplorer.trace.trace import Trace
from passexplorer.viewer.project_page import write_project_page

_BYTES_COLUMNS = dict.fromkeys(("code_bytes_a", "code_bytes_b", "code_bytes_change"), "Int64")
_SECONDS_COLUMNS = dict.fromkeys(("seconds_a", "seconds_b"), float)
_FUNCTION_COLUMNS = {
    **dict.fromkeys(("file", "function", "source_name", "change"), str),
    **_BYTES_COLUMNS,
    **dict.fromkeys(("stack_bytes_a", "stack_bytes_b", "spills_a", "spills_b"), "Int64"),
    **_SECONDS_COLUMNS,
}
_FILE_COLUMNS = {
    "file": str,
    **_BYTES_COLUMNS,
    **_SECONDS_COLUMNS,
    "functions_changed": "Int64",
    **dict.fromkeys(("error_a", "error_b"), str),
}
# These stand for a file, and a function, that one of the projects does not have.
_ABSENT_FILE = FileSummary(code_bytes=0)
_ABSENT_FUNCTION = FunctionSummary("", None, 0)


class _FileChange(NamedTuple):
    """One file on both sides."""

    name: str
    a: FileSummary
    b: FileSummary
    # The functions whose code differs; None if the code of either side is not known.
    functions: list[tuple[FunctionSummary, FunctionSummary]] | None


def _file_change(name: str, a: FileSummary, b: FileSummary) -> _FileChange:
    """Return which functions differ between two summaries of a file."""
    if a.code_bytes is None or b.code_bytes is None:
        return _FileChange(name, a, b, None)
    pairs = [
        (of_a or _ABSENT_FUNCTION, of_b or _ABSENT_FUNCTION)
        for of_a, of_b in paired_functions(a.functions.unpack(), b.functions.unpack())
    ]
    changed = [
        (of_a, of_b)
        for of_a, of_b in pairs
        if (of_a.code_bytes, of_a.digest) != (of_b.code_bytes, of_b.digest)
    ]
    return _FileChange(name, a, b, changed)


def _why_not_compared(file: _FileChange) -> str:
    """Return why a file's functions cannot be compared, as words to follow "since"."""
    if file.a.error and file.b.error:
        return "both builds fail there"
    if file.a.error or file.b.error:
        return f"build {'a' if file.a.error else 'b'} fails there"
    if file.a.code_bytes is None and file.b.code_bytes is None:
        return "the code of neither side is known"
    return "the code of one side is not known"


def _kind_of_change(a: FunctionSummary, b: FunctionSummary) -> str:
    if not a.code_bytes:
        return "added"
    return "changed" if b.code_bytes else "removed"


def _byte_cells(bytes_a: int | None, bytes_b: int | None) -> tuple[int | None, ...]:
    """Return the cells under `_BYTES_COLUMNS`."""
    if bytes_a is None or bytes_b is None:
        return bytes_a, bytes_b, None
    return bytes_a, bytes_b, bytes_b - bytes_a


def _largest_change_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values(
        "code_bytes_change", key=lambda sizes: -sizes.abs(), kind="stable", ignore_index=True
    )


class ProjectComparison:
    """Two projects side by side. Get one from `px.compare`. `a` and `b` are the projects.

    Its tables call a file what b does, unless only a has it.
    """

    def __init__(self, a: Project, b: Project) -> None:
        self.a, self.b = a, b
        self._compared_tables: tuple[object, object] = (None, None)
        self._known_changes: list[_FileChange] = []

    @property
    def title(self) -> str:
        """The titles of a and of b, as in "zlib → zlib with -Os"."""
        return " → ".join(dict.fromkeys([self.a.title, self.b.title]))

    @functools.cached_property
    def file_pairs(self) -> dict[str, tuple[str | None, str | None]]:
        """For each file of the tables, its name in a and in b; None in one that lacks it."""
        pairs = paired_files(self.a.build, self.b.build)
        order = {unit.name: index for index, unit in enumerate(self.b.build.units)}
        pairs.sort(key=lambda pair: order.get(pair[1] or "", len(order)))
        by_name: dict[str, tuple[str | None, str | None]] = {}
        for name_a, name_b in pairs:
            name = name_b or name_a or ""
            by_name[f"{name} (only in a)" if name in by_name else name] = name_a, name_b
        return by_name

    def _file_changes(self) -> Iterator[_FileChange]:
        """Yield each file on both sides. One that an interrupt left out has no known figures."""
        of_a, of_b = self.a.tables.summaries, self.b.tables.summaries
        for name, (name_a, name_b) in self.file_pairs.items():
            summary_a = of_a.get(name_a, FileSummary()) if name_a else _ABSENT_FILE
            summary_b = of_b.get(name_b, FileSummary()) if name_b else _ABSENT_FILE
            yield _file_change(name, summary_a, summary_b)
        if LINK in of_a or LINK in of_b:
            yield _file_change(LINK, of_a.get(LINK, _ABSENT_FILE), of_b.get(LINK, _ABSENT_FILE))

    @property
    def _changes(self) -> list[_FileChange]:
        """Each file on both sides. They are compared again once an interrupted project goes on."""
        tables = self.a.tables, self.b.tables
        if tables != self._compared_tables:
            self._known_changes = list(self._file_changes())
            self._compared_tables = tables
        return self._known_changes

    @property
    def functions(self) -> pd.DataFrame:
        """The functions whose machine code differs, the largest change first.

        The columns are `file`, `function` and `source_name`; `change`, which is "changed", "added"
        or "removed"; `code_bytes_a`, `code_bytes_b` and `code_bytes_change`, which is 0 for other
        code of the same size; and each side's `stack_bytes`, `spills` and `seconds`. A function
        that is now inlined everywhere is "removed", since it has no code of its own.
        """
        pairs = [(file.name, *pair) for file in self._changes for pair in file.functions or ()]
        source_names = source_names_of({b.symbol or a.symbol for _, a, b in pairs})
        rows = (
            (
                file,
                b.symbol or a.symbol,
                source_names[b.symbol or a.symbol],
                _kind_of_change(a, b),
                *_byte_cells(a.code_bytes, b.code_bytes),
                *(a.stack_bytes, b.stack_bytes, a.spills, b.spills, a.seconds, b.seconds),
            )
            for file, a, b in pairs
        )
        return _largest_change_first(frame(rows, _FUNCTION_COLUMNS))

    @property
    def files(self) -> pd.DataFrame:
        """Each file on both sides, the largest change first.

        The columns are `file`, `code_bytes_a`, `code_bytes_b`, `code_bytes_change`, `seconds_a`,
        `seconds_b`, `functions_changed`, `error_a` and `error_b`.
        """
        rows = (
            (
                name,
                *_byte_cells(a.code_bytes, b.code_bytes),
                *(a.seconds, b.seconds),
                None if functions is None else len(functions),
                *(a.error, b.error),
            )
            for name, a, b, functions in self._changes
        )
        return _largest_change_first(frame(rows, _FILE_COLUMNS))

    @property
    def notes(self) -> list[str]:
        """Which files could not be compared, and then the notes of both projects."""
        notes = []
        files_by_reason: dict[str, list[str]] = {}
        for file in self._changes:
            if file.functions is None:
                files_by_reason.setdefault(_why_not_compared(file), []).append(file.name)
        for reason, names in files_by_reason.items():
            notes.append(
                f"The functions of {list_briefly(names)} are not compared, since {reason}."
            )
        return list(dict.fromkeys([*notes, *self.a.notes, *self.b.notes]))

    def _names_of(self, file: str) -> tuple[str, str]:
        """Return what each project calls a file. Raises `InputError` if one of them lacks it."""
        names = self.file_pairs.get(file)
        if names is None:
            name_in_b = self.b.build.unit_for(file).name
            names = self.file_pairs[name_in_b]
        name_a, name_b = names
        if name_a and name_b:
            return name_a, name_b
        side = "a" if name_a else "b"
        raise InputError(
            f"Only project {side} has {file}, so there is nothing to compare it with. "
            f".{side}.trace({name_a or name_b!r}) records it."
        )

    def comparison(self, file: object, function: str | None = None) -> Comparison:
        """Record one file on both sides, and compare the two traces.

        `file` may be a row of a table, as in `changes.comparison(changes.functions.iloc[0])`. With
        a `function` that both sides define, only the passes on that function are steps. Raises
        `InputError` if the file has been edited since a side was measured.
        """
        name, function = file_and_function(file, function)
        name_a, name_b = self._names_of(name)
        for side, project, name_on_side in (("a", self.a, name_a), ("b", self.b, name_b)):
            if changed := project.changed_files(name_on_side):
                raise InputError(
                    f"{list_briefly(changed)} changed after project {side} was measured, so a "
                    "trace would not be of the code in its tables. Compare with its replace(). To "
                    "see an edit step by step, keep the old files in another checkout."
                )
        if function:
            function = self._name_to_follow(name_a, name_b, function)
        return Comparison(self.a.trace(name_a, function), self.b.trace(name_b, function))

    def _name_to_follow(self, name_a: str, name_b: str, function: str) -> str | None:
        """Return a name that both sides know a function by; None if only one of them has it."""
        of_a = self.a.tables.summaries.get(name_a, _ABSENT_FILE).functions.unpack()
        of_b = self.b.tables.summaries.get(name_b, _ABSENT_FILE).functions.unpack()
        source_names = source_names_of(row.symbol for row in (*of_a, *of_b))
        for pair in paired_functions(of_a, of_b):
            symbols = [side.symbol for side in pair if side]
            if function in symbols or function in map(source_names.get, symbols):
                if len(symbols) == 1:
                    return None
                is_same = original_symbol(symbols[0]) == original_symbol(symbols[1])
                return function if is_same else source_names[symbols[1]]
        return function

    def to_html(self, path: str | Path) -> None:
        """Write the overview of the changed functions as one page that works offline."""
        write_project_page(contents_of_changes(self), path)

    def _summary(self) -> str:
        """Describe the difference in a phrase."""
        compared = [file for file in self._changes if file.functions is not None]
        if not compared:
            return "no file's code is known on both sides"
        count = sum(len(file.functions or ()) for file in compared)
        bytes_a = sum(file.a.code_bytes or 0 for file in compared)
        bytes_b = sum(file.b.code_bytes or 0 for file in compared)
        summary = f"no function differs in {counted(len(compared), 'file')}"
        if count:
            summary = f"{counted(count, 'function')} changed, {bytes_a:,} to {bytes_b:,} bytes"
        if count and bytes_a:
            summary += f" ({bytes_b / bytes_a - 1:+.1%})"
        if others := len(self._changes) - len(compared):
            summary += f", {counted(others, 'file')} not compared"
        return summary

    def __repr__(self) -> str:
        return f"<ProjectComparison: {self._summary()}>"

    def _repr_html_(self) -> str:
        columns = ["source_name", "file", "change", *_BYTES_COLUMNS]
        return markup.output(
            markup.heading(self.title, self._summary()),
            *map(markup.note, self.notes),
            display.failures(self.files, "error_a", "Failed in a"),
            display.failures(self.files, "error_b", "Failed in b"),
            display.first_rows("Largest changes", self.functions, columns, ".functions"),
        )


@overload
def compare(a: Trace, b: Trace, *, function: FunctionChoice = None) -> Comparison: ...
@overload
def compare(a: Project, b: Project) -> ProjectComparison: ...
def compare(a: Any, b: Any, *, function: FunctionChoice = None) -> Comparison | ProjectComparison:
    """Find where two runs part: of two compilers, levels, knobs, orders or inputs.

    With `function="f"`, it is about that function alone. `function=("f", "g")` compares a's f with
    b's g. For two functions of one run, give that run twice.

    Of two Projects, under other flags, by another compiler or of another checkout, it lists the
    functions whose code changed.
    """
    if isinstance(a, Project) and isinstance(b, Project):
        if function is not None:
            raise InputError(
                "function= is for Traces. Of two Projects, use "
                "px.compare(a, b).comparison(file, function)."
            )
        return ProjectComparison(a, b)
    if isinstance(a, Project) or isinstance(b, Project):
        raise InputError(
            "compare takes two Projects, or two Traces. project.trace(file) gives a file's Trace."
        )
    return trace_comparison.compare(a, b, function)
