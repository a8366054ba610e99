"""A project's overview, with the rows of all its tables, as one HTML file."""

from pathlib import Path

import pandas as pd

from passexplorer.support.files import writing
from passexplorer.viewer.page import PAGE, page_bytes
from passexplorer.viewer.project_protocol import ProjectPageData, StoredColumn, StoredTable
from passexplorer.viewer.project_summary import ProjectContents

# A large project has millions. The other tables are held whole.
MOST_REMARKS = 50_000


def _stored(values: pd.Series) -> StoredColumn:
    """Return a column with each text only once, and with times to the microsecond."""
    if not pd.api.types.is_numeric_dtype(values):
        numbers, texts = pd.factorize(values.fillna(""))
        return StoredColumn([*numbers.tolist()], texts.tolist())
    return StoredColumn(values.round(6).astype(object).where(values.notna(), None).tolist(), None)


def write_project_page(contents: ProjectContents, path: str | Path) -> str:
    """Write an overview as HTML. Returns a note if the page lacks some remarks, or else ""."""
    summary = contents.summary.copy()
    file_numbers = {file.name: number for number, file in enumerate(summary["files"])}
    omission = ""
    tables: dict[str, StoredTable] = {}
    for name, table in contents.tables.items():
        rows = table.rows
        if name == "remarks" and len(rows) > MOST_REMARKS:
            omission = (
                f"This page has the {MOST_REMARKS:,} remarks that rank highest, of {len(rows):,}. "
                "The Explorer and project.remarks have them all."
            )
            summary["notes"] = [omission, *summary["notes"]]
            rows = rows.head(MOST_REMARKS)
        tables[name] = {
            "columns": table.table_of(rows.head(0))["columns"],
            "values": [_stored(rows[column.name]) for column in table.columns],
            "files": [file_numbers[file] for file in rows["file"].tolist()],
            "isSummed": table.is_summed,
        }
    data = ProjectPageData(summary=summary, tables=tables)
    with writing(path, PAGE) as file:
        file.write(page_bytes(summary["title"], "project_page.js", data))
    return omission
