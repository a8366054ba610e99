"""Makes a project's DataFrames of its files' summaries."""

import functools
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from passexplorer.analysis.symbols import readable, source_names_of
from passexplorer.projects.ranking import FileRemark, distinct_remarks, ranked
from passexplorer.projects.summary import BACK_END, FileSummary, FunctionSummary, PassSummary
from passexplorer.runners.log import pass_names
from passexplorer.runners.log.banners import is_structure
from passexplorer.store import project_data
from passexplorer.support.frames import frame

_ROWS_AT_A_TIME = 20_000


@functools.lru_cache(4096)
def _name_of_pass(
    stage: str, class_name: str, argument: str, is_analysis: bool | None
) -> tuple[str, bool] | None:
    """Return a pass's name in a trace, and whether it is an analysis; None for a pass manager."""
    is_legacy = stage == BACK_END
    if is_structure(class_name) or class_name.endswith("Pass Manager"):
        return None
    analysis = pass_names.analysis_name(class_name, is_legacy=is_legacy)
    if is_analysis is None:
        is_analysis = bool(analysis)
    if argument:
        return argument, is_analysis
    return analysis or pass_names.name_of(class_name, "", is_legacy=is_legacy), is_analysis


def _named_passes(summary: FileSummary) -> Iterator[tuple[str, bool, PassSummary]]:
    """Yield the name of each of a file's passes, whether it is an analysis, and its row."""
    for row in summary.passes.unpack():
        if named := _name_of_pass(row.stage, row.class_name, row.argument, row.is_analysis):
            yield *named, row


def _identity_of(file: str, function: FunctionSummary) -> tuple[object, ...]:
    """Return what the copies of one function in several files share."""
    if function.line:
        return function.symbol, function.path, function.line
    return (function.symbol,) if function.is_weak else (function.symbol, file)


class ProjectTables:
    """The tables of some files' summaries. Each table is made when it is first read.

    Paths under `root` are shown from there.
    """

    def __init__(self, summaries: Mapping[str, FileSummary], root: str) -> None:
        self.summaries = summaries
        self._root = os.path.join(os.path.realpath(root), "")  # noqa: PTH118

    def _shown_path(self, path: str) -> str:
        return path.removeprefix(self._root) if self._root != "/" else path

    @functools.cached_property
    def files(self) -> pd.DataFrame:
        """A row for each file."""
        rows = (
            (
                name,
                summary.front_end_seconds,
                summary.optimiser_seconds,
                summary.back_end_seconds,
                summary.seconds,
                summary.code_bytes,
                summary.data_bytes,
                summary.function_count,
                summary.error,
            )
            for name, summary in self.summaries.items()
        )
        return frame(rows, project_data.FILE_COLUMNS)

    def _function_rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield the rows of `functions`, in the build's order."""
        functions = [
            (file, function)
            for file, summary in self.summaries.items()
            for function in summary.functions.unpack()
        ]
        source_names = source_names_of({function.symbol for _, function in functions})
        copies = Counter(_identity_of(file, function) for file, function in functions)
        weak_symbols: set[str] = set()
        for file, function in functions:
            is_first_copy = not (function.is_weak and function.symbol in weak_symbols)
            if function.is_weak:
                weak_symbols.add(function.symbol)
            yield (
                file,
                function.symbol,
                source_names[function.symbol],
                function.seconds,
                function.code_bytes,
                function.stack_bytes,
                function.spills,
                copies[_identity_of(file, function)],
                is_first_copy,
                f"{self._shown_path(function.path)}:{function.line}" if function.line else None,
            )

    @functools.cached_property
    def functions(self) -> pd.DataFrame:
        """A row for each function in each file, the largest first."""
        table = frame(self._function_rows(), project_data.FUNCTION_COLUMNS)
        return table.sort_values("code_bytes", ascending=False, kind="stable", ignore_index=True)

    @functools.cached_property
    def timings(self) -> pd.DataFrame:
        """A row for each pass and analysis, the slowest first."""
        seconds = Counter[tuple[str, str, bool]]()
        runs = Counter[tuple[str, str, bool]]()
        slowest: dict[tuple[str, str, bool], tuple[float, str, str]] = {}
        for file, summary in self.summaries.items():
            for name, is_analysis, row in _named_passes(summary):
                key = name, row.stage, is_analysis
                seconds[key] += row.seconds  # type: ignore[assignment]
                runs[key] += row.runs
                if key not in slowest or row.seconds > slowest[key][0]:
                    slowest[key] = row.seconds, file, row.slowest_function
        rows = []
        for key, total in seconds.most_common():
            name, stage, is_analysis = key
            _, file, function = slowest[key]
            rows.append((name, total, runs[key], stage, is_analysis, file, function or None))
        return frame(rows, project_data.TIMING_COLUMNS)

    @functools.cached_property
    def file_timings(self) -> pd.DataFrame:
        """A row for each pass and analysis in each file."""
        rows = (
            (
                file,
                name,
                row.seconds,
                row.runs,
                row.stage,
                is_analysis,
                row.slowest_function or None,
            )
            for file, summary in self.summaries.items()
            for name, is_analysis, row in _named_passes(summary)
        )
        # There are 250 rows for each file, which as tuples would take most of the kernel's memory.
        parts: list[pd.DataFrame] = []
        while not parts or len(parts[-1]) == _ROWS_AT_A_TIME:
            some_rows = itertools.islice(rows, _ROWS_AT_A_TIME)
            parts.append(frame(some_rows, project_data.FILE_TIMING_COLUMNS))
        return pd.concat(parts, ignore_index=True)

    @functools.cached_property
    def remarks(self) -> pd.DataFrame:
        """A row for each distinct remark, in the order of their rank."""
        remarks = ranked(
            distinct_remarks(
                FileRemark(file, remark)
                for file, summary in self.summaries.items()
                for remark in summary.remarks.unpack()
            )
        )
        source_names = source_names_of({remark.function for _, remark in remarks})
        texts = list({remark.message for _, remark in remarks})
        messages = dict(zip(texts, readable(*texts), strict=True))
        paths = {path: self._shown_path(path) for path in {remark.path for _, remark in remarks}}
        rows = (
            (
                file,
                remark.function,
                source_names[remark.function],
                f"{paths[remark.path]}:{remark.line}:{remark.column}" if remark.line else None,
                remark.kind,
                remark.pass_name,
                messages[remark.message],
                remark.loop_depth,
                remark.hotness,
                remark.times_made,
                remark.is_own,
                remark.identifier,
                remark.path or None,
                remark.line or None,
            )
            for file, remark in remarks
        )
        return frame(rows, project_data.REMARK_COLUMNS)
