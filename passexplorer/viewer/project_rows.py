"""One table of a project's overview, and how a query picks and orders its rows.

A page has no kernel, so static/project_rows.js does the same there.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from passexplorer.store.project_data import LINK
from passexplorer.store.rows import Rows
from passexplorer.viewer.project_protocol import FoundRows, ProjectSpot, RowQuery
from passexplorer.viewer.protocol import ColumnKind, RowLink, Table
from passexplorer.viewer.tables import make_table

_TEXT_KINDS = ("name", "prose", "code", "badge")


class ShownColumn(NamedTuple):
    """A column of a DataFrame, with the title, the kind and the help that it is shown with."""

    name: str
    title: str
    kind: ColumnKind
    help: str = ""


def _summed(rows: pd.DataFrame, columns: list[ShownColumn]) -> pd.DataFrame:
    """Add up the rows that have the same texts. Each sum keeps the file of its slowest row."""
    keys = [column.name for column in columns if column.kind in _TEXT_KINDS]
    sums = {column.name for column in columns if column.kind not in _TEXT_KINDS}
    ways = {name: "sum" if name in sums else "first" for name in rows if name not in keys}
    slowest_first = rows.sort_values("seconds", ascending=False, kind="stable")
    totals = slowest_first.groupby(keys, sort=False, as_index=False).agg(ways)
    totals["share"] = totals["seconds"] / totals["seconds"].sum()
    return totals.sort_values("seconds", ascending=False, kind="stable")


def _sort_keys(values: pd.Series, order: str) -> pd.Series:
    """Return what a column is sorted by. In text, case does not count, and "" is missing."""
    if not pd.api.types.is_numeric_dtype(values):
        return values.str.lower().where(values != "")
    return values.abs() if order == "largest" else values


@dataclass(kw_only=True, eq=False)
class ProjectTable:
    """The rows of one table in their own order, each of which has a `file`."""

    name: str
    label: str
    noun: str
    rows: pd.DataFrame
    # The first is the one whose text is the row's link.
    columns: list[ShownColumn]
    # For each key of a row's `ProjectSpot` but the file, the column that has its value.
    spot_columns: Mapping[str, str] = field(default_factory=dict)
    link_tooltip: str = ""
    # Whether the rows of a scope that have the same texts are shown as one, as those of a pass are.
    is_summed: bool = False

    def __post_init__(self) -> None:
        first, *others = self.columns
        self.columns = [first, *filter(self._has_values, others)]
        self._rows_matching = functools.lru_cache(4)(self._find_rows)

    def _has_values(self, column: ShownColumn) -> bool:
        if self.rows.empty:
            return False
        values = self.rows[column.name]
        return bool((values.notna() & (values != "")).any())

    @functools.cached_property
    def _numbered_files(self) -> tuple[Rows, Any]:
        """A number for each row's file, and the files' names by those numbers."""
        return pd.factorize(self.rows["file"])

    @functools.cached_property
    def _searched_texts(self) -> list[str]:
        """All the text that each row shows, in small letters."""
        names = [column.name for column in self.columns if column.kind in _TEXT_KINDS]
        texts = (self.rows[name].fillna("").tolist() for name in names)
        return [" ".join(cells).lower() for cells in zip(*texts, strict=True)]

    def _find_rows(self, scope: str, text: str) -> pd.DataFrame:
        """Return the rows that are in a scope, and have each word of a text."""
        positions = np.arange(len(self.rows))
        if scope:
            numbers, names = self._numbered_files
            is_inside = [name == scope or name.startswith(f"{scope}/") for name in names]
            positions = positions[np.array(is_inside, bool)[numbers]]
        for word in text.lower().split():
            texts = self._searched_texts
            has_word = [word in texts[position] for position in positions.tolist()]
            positions = positions[np.array(has_word, bool)]
        rows = self.rows.iloc[positions]
        return _summed(rows, self.columns) if self.is_summed else rows

    def answer(self, query: RowQuery) -> FoundRows:
        """Return the rows that a query asks for, with their links."""
        rows = self._rows_matching(query["scope"], query["text"])
        total = len(rows)
        names = {column.title: column.name for column in self.columns}
        if query["count"] and query["sort"] and query["sort"][0] in names:
            title, order = query["sort"]
            keys = _sort_keys(rows[names[title]], order).reset_index(drop=True)
            in_order = keys.sort_values(ascending=order == "ascending", kind="stable").index
            rows = rows.iloc[in_order[: query["count"]]]
        rows = rows.head(query["count"])
        table = self.table_of(rows)
        for table_row, link in zip(table["rows"], self._links_of(rows), strict=True):
            if link:
                table_row["link"] = link
        return {"table": table, "total": total}

    def table_of(self, rows: pd.DataFrame) -> Table:
        """Return some of the rows as the viewer's table, with no links."""
        return make_table(
            rows[[column.name for column in self.columns]].astype(object).to_numpy().tolist(),
            {column.title: column.kind for column in self.columns},
            helps={column.title: column.help for column in self.columns if column.help},
            keeps_empty_columns=True,
        )

    def _links_of(self, rows: pd.DataFrame) -> list[RowLink | None]:
        """Return the link of each row. What the linker did for no one file has no trace to open."""
        keys = ["file", *self.spot_columns]
        links: list[RowLink | None] = []
        spots = rows[["file", *self.spot_columns.values()]]
        for values in spots.astype(object).where(spots.notna(), None).to_numpy().tolist():
            given = {key: value for key, value in zip(keys, values, strict=True) if value}
            spot = cast(ProjectSpot, given)
            if self.link_tooltip and spot.get("file", LINK) != LINK:
                links.append({"tooltip": self.link_tooltip, "given": [spot]})
            else:
                links.append(None)
        return links
