"""Makes the data of the viewer's one table, which static/table.js draws."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from passexplorer.viewer.protocol import ColumnKind, RowLink, Table, TableColumn, TableRow

# A column of text is prose if some value has more words than this, and names otherwise.
_MOST_WORDS_IN_A_NAME = 3


def _cell(value: object) -> str | float | None:
    """A value as JSON can hold it. One that is missing is None, and a truth value is a word."""
    if pd.isna(value) is True or value == "":
        return None
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    # JavaScript would round a larger number.
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**53:
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    return str(value)


def _kind_of(cells: list[str | float | None]) -> ColumnKind:
    """The kind of a column that was given none, going by its values."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if not texts:
        return "number"
    if any(len(text.split()) > _MOST_WORDS_IN_A_NAME for text in texts):
        return "prose"
    return "name"


def make_table(
    rows: pd.DataFrame | Iterable[Sequence[object]],
    kinds: Mapping[str, ColumnKind] | None = None,
    *,
    links: Sequence[RowLink | None] | None = None,
    link_column: str | None = None,
    helps: Mapping[str, str] | None = None,
    keeps_empty_columns: bool = False,
) -> Table:
    """Return the table of a DataFrame, or of rows that have a value for each title in `kinds`.

    A DataFrame's column that `kinds` leaves out gets a kind from its values, and "_" in its name
    becomes a space. A column with no value in any row is left out, unless `keeps_empty_columns`.
    `links` has each row's link, or None, which is drawn in `link_column`, or else in the first.
    `helps` explains some columns.
    """
    kinds = kinds or {}
    if isinstance(rows, pd.DataFrame):
        names = {str(name): str(name).replace("_", " ") for name in rows.columns}
        rows = rows.astype(object).to_numpy().tolist()
    else:
        names = {title: title for title in kinds}
    cells_of_rows = [dict(zip(names, map(_cell, row), strict=True)) for row in rows]

    columns: dict[str, TableColumn] = {}
    for name, title in names.items():
        cells = [row[name] for row in cells_of_rows]
        is_empty = bool(cells) and all(cell is None for cell in cells)
        if name == link_column or keeps_empty_columns or not is_empty:
            columns[name] = {"title": title, "kind": kinds.get(name) or _kind_of(cells)}
            if helps and name in helps:
                columns[name]["help"] = helps[name]

    table_rows: list[TableRow] = [
        {"cells": [row[name] for name in columns]} for row in cells_of_rows
    ]
    if links is not None:
        for table_row, link in zip(table_rows, links, strict=True):
            if link is not None:
                table_row["link"] = link
    return {
        "columns": list(columns.values()),
        "rows": table_rows,
        "linkColumn": 0 if link_column is None else list(columns).index(link_column),
    }
