"""All that an overview shows of a project, or of a comparison of two: its summary and tables."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from passexplorer.store.project_data import LINK, ProjectData
from passexplorer.support.markup import counted
from passexplorer.viewer import project_tables
from passexplorer.viewer.project_protocol import (
    FoundRows,
    MapFile,
    MapMeasure,
    ProjectSummary,
    RowQuery,
)
from passexplorer.viewer.project_rows import ProjectTable
from passexplorer.viewer.protocol import FIRST_ROW_COUNT, MOST_FUNCTION_TILES

_SIZE = MapMeasure(
    label="Size",
    column="bytes",
    kind="number",
    legend="Areas are bytes of machine code.",
)
_TIME = MapMeasure(
    label="Time",
    column="time",
    kind="duration",
    legend="Areas are the CPU time that compiling took.",
)
_CHANGE = MapMeasure(
    label="Change",
    column="change",
    kind="change",
    legend="Areas are the bytes by which a function grew (green) or shrank (red) from a to b.",
)


class ProjectContents(NamedTuple):
    """A project's summary, and its tables by name."""

    summary: ProjectSummary
    tables: dict[str, ProjectTable]

    def find(self, query: RowQuery) -> FoundRows:
        """Answer a query. A table that the project no longer has, such as Failed, has no rows."""
        if query["table"] not in self.tables:
            return {"table": {"columns": [], "rows": [], "linkColumn": 0}, "total": 0}
        return self.tables[query["table"]].answer(query)

    def first_queries(self) -> list[RowQuery]:
        """Return the queries that an overview asks as it opens."""
        column = self.summary["measures"][0]["column"]
        for_table = RowQuery(table="functions", scope="", text="", sort=None, count=FIRST_ROW_COUNT)
        for_map = RowQuery(
            table="functions",
            scope="",
            text="",
            sort=(column, "largest"),
            count=MOST_FUNCTION_TILES,
        )
        for_tabs = [
            RowQuery(table=name, scope="", text="", sort=None, count=0) for name in self.tables
        ]
        return [for_table, for_map, *for_tabs]


def _contents(
    title: str,
    facts: list[str],
    notes: Sequence[str],
    measures: list[MapMeasure],
    files: list[MapFile],
    tables: list[ProjectTable],
) -> ProjectContents:
    """Put an overview's parts together. `facts` are what its head says after the title."""
    summary = ProjectSummary(
        title=title,
        detail=" · ".join(facts) if files else "",
        notes=list(notes),
        measures=measures,
        files=files,
        tabs=[{"name": table.name, "label": table.label, "noun": table.noun} for table in tables],
    )
    return ProjectContents(summary, {table.name: table for table in tables})


def _numbers(values: pd.Series) -> list[float]:
    """Return a column as plain numbers. What is not known takes no room in the map."""
    return values.astype(float).fillna(0).round(6).tolist()


def _count_of_files(files: pd.DataFrame) -> str:
    """Return how many files there are, and how many of them failed, in words."""
    text = counted(int((files["file"] != LINK).sum()), "file")
    failed = int(project_tables.has_error(files).sum())
    return f"{text}, {failed:,} failed" if failed else text


def contents_of_project(data: ProjectData) -> ProjectContents:
    """Return what an overview shows of a project."""
    files = data.files
    columns = zip(
        files["file"].tolist(),
        _numbers(files["code_bytes"]),
        _numbers(files["seconds"]),
        _numbers(files["front_end_seconds"]),
        project_tables.has_error(files).tolist(),
        strict=True,
    )
    map_files = [
        MapFile(name, [size, seconds], [size, seconds], front_end_seconds, has_failed)
        for name, size, seconds, front_end_seconds, has_failed in columns
    ]
    facts = [_count_of_files(files)]
    if files["code_bytes"].notna().any():
        facts.append(f"{counted(int(files['code_bytes'].sum()), 'byte')} of code")
    if files["seconds"].notna().any():
        facts.append(f"{files['seconds'].sum():,.1f} s of CPU")
    size = _SIZE.copy()
    if (data.functions["copies"] > 1).any():
        size["legend"] += " A function counts in each file that has a copy."
    tables = project_tables.tables_of_project(data)
    return _contents(data.title, facts, data.notes, [size, _TIME], map_files, tables)


def contents_before_comparing(title: str) -> ProjectContents:
    """Return what an overview shows of a comparison whose projects have yet to be compiled."""
    functions = project_tables.changed_functions_table(
        pd.DataFrame(columns=["file", "function", "source_name"])
    )
    return _contents(title, [], [], [_CHANGE], [], [functions])


def contents_of_comparison(
    title: str, notes: Sequence[str], functions: pd.DataFrame, files: pd.DataFrame
) -> ProjectContents:
    """Return what an overview shows of a comparison, given its `functions` and its `files`."""
    files = project_tables.with_errors_joined(files)
    changes = functions["code_bytes_change"].astype(float)
    areas, values = (
        _numbers(column.groupby(functions["file"]).sum().reindex(files["file"]))
        for column in (changes.abs(), changes)
    )
    failures = project_tables.has_error(files).tolist()
    map_files = [
        MapFile(name, [area], [value], 0, has_failed)
        for name, area, value, has_failed in zip(
            files["file"], areas, values, failures, strict=True
        )
    ]
    facts = [_count_of_files(files), f"{counted(len(functions), 'function')} changed"]
    # A file that failed on one side would pass for a saving.
    on_both_sides = files[["code_bytes_a", "code_bytes_b"]][~project_tables.has_error(files)]
    before, after = map(int, on_both_sides.sum())
    if before:
        share = f"{after / before - 1:+.1%}".replace("-", "\N{MINUS SIGN}")
        which = " in the others" if any(failures) else ""
        facts.append(f"{before:,} → {after:,} bytes of code{which} ({share})")
    tables = project_tables.tables_of_comparison(functions, files)
    return _contents(title, facts, notes, [_CHANGE], map_files, tables)
