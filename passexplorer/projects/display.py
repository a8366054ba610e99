"""How a project, and a comparison of two, are shown in a cell."""

from collections.abc import Sequence

import pandas as pd

from passexplorer.ir.source_names import shortened
from passexplorer.projects.tables import ProjectTables
from passexplorer.store.project_data import LINK
from passexplorer.support import markup
from passexplorer.support.markup import counted

_MOST_ROWS = 8


def summary_of_files(files: pd.DataFrame, total: int) -> str:
    """Describe in a phrase the table of files of a project that has `total` files."""
    sources = files[files["file"] != LINK]
    parts = [counted(total, "file")]
    if len(sources) < total:
        parts = [f"{len(sources):,} of {parts[0]}"]
    if failures := int(sources["error"].notna().sum()):
        parts.append(f"{failures:,} failed")
    if files["error"].count() > failures:
        parts.append("the link failed")
    if files["code_bytes"].notna().any():
        parts.append(f"{counted(int(files['code_bytes'].sum()), 'byte')} of code")
    if files["seconds"].notna().any():
        parts.append(f"{files['seconds'].sum():,.2f} s of CPU")
    return ", ".join(parts)


def first_rows(title: str, rows: pd.DataFrame, columns: Sequence[str], where: str) -> str:
    """Return the HTML of a heading and a table's first rows. `where` says how to get them all."""
    if rows.empty:
        return ""
    shown = rows.head(_MOST_ROWS)[list(columns)].dropna(axis="columns", how="all").round(3)
    if "source_name" in shown:
        shown["source_name"] = shown["source_name"].map(shortened)
    detail = f"{len(shown)} of {len(rows):,} in {where}" if len(rows) > len(shown) else where
    table = markup.table(shown).replace("<td>", '<td style="text-align:left">')
    table = table.replace("<th>", '<th style="text-align:left">')
    return f'<div style="margin-top:10px">{markup.heading(title, detail)}{table}</div>'


def failures(files: pd.DataFrame, column: str = "error", title: str = "Failed") -> str:
    """Return the HTML of the first line of each error in a column of a table of files."""
    failed = files[files[column].notna()]
    first_lines = failed.assign(**{column: failed[column].str.split("\n").str[0]})
    return first_rows(title, first_lines, ["file", column], f".files.{column}")


def project_html(title: str, summary: str, notes: Sequence[str], tables: ProjectTables) -> str:
    """Return the HTML of a project: its notes, its failures, and the top of each table."""
    files, functions, remarks = tables.files, tables.functions, tables.remarks
    slowest_files = files[files["error"].isna()].sort_values("seconds", ascending=False)
    return markup.output(
        markup.heading(title, summary),
        *map(markup.note, notes),
        failures(files),
        first_rows("Slowest files", slowest_files, files.columns.drop("error").tolist(), ".files"),
        first_rows(
            "Largest functions",
            functions[functions["is_first_copy"]],
            ["source_name", "file", "code_bytes", "seconds", "stack_bytes", "spills"],
            ".functions",
        ),
        first_rows(
            "Missed",
            remarks[remarks["kind"] == "missed"],
            ["location", "source_name", "message", "loop_depth", "hotness"],
            ".remarks",
        ),
    )
