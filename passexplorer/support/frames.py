"""DataFrames whose columns have the same types whether or not there are rows."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from passexplorer.support import markup

# pandas 3's `str`, spelled so that pandas 2 has it too.
TEXT = pd.StringDtype(na_value=np.nan)


class TableWithDollars(pd.DataFrame):
    """A DataFrame with `$` in its text, as in a register's name, which is not mathematics."""

    @property
    def _constructor(self) -> "type[TableWithDollars]":
        return TableWithDollars

    def _repr_html_(self) -> str | None:
        """The table as HTML with MathJax off, so that dollar signs are not read as maths."""
        with pd.option_context("display.html.use_mathjax", False):
            html: str | None = pd.DataFrame(self)._repr_html_()  # type: ignore[operator]
        return html


def shown_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table in a form in which Jupyter does not typeset text between two `$`."""
    for _, column in table.items():
        # A long column has few distinct values.
        if column.dtype == TEXT and "$" in "".join(column.unique().dropna().tolist()):
            return TableWithDollars(table)
    return table


class TableWithNotes(pd.DataFrame):
    """A DataFrame that shows `attrs["notes"]` below it. One that is made from it does not."""

    def __repr__(self) -> str:
        return "\n".join([repr(pd.DataFrame(self)), *self.attrs.get("notes", ())])

    def _repr_html_(self) -> str | None:
        """The table as HTML, and a box for each note."""
        table = TableWithDollars(self)._repr_html_()
        if not table:
            return table
        return markup.output(table, *map(markup.note, self.attrs.get("notes", ())))


def with_notes(table: pd.DataFrame, notes: Sequence[str]) -> pd.DataFrame:
    """Return the table with `attrs["notes"]`, in a form that shows them."""
    noted = TableWithNotes(table) if notes else table
    noted.attrs["notes"] = list(notes)
    return noted


def objects_as_text(cells: Iterable[str]) -> pd.api.extensions.ExtensionArray:
    """Return a column of text that keeps its very objects. With pyarrow, pandas would copy them."""
    return pd.array(list(cells), dtype=pd.StringDtype("python", na_value=np.nan))


def frame(rows: Iterable[Sequence[object]], columns: Mapping[str, object]) -> pd.DataFrame:
    """Return a table of these rows. `columns` maps each name to its type, with `str` for text."""
    types = {name: TEXT if kind is str else kind for name, kind in columns.items()}
    table = pd.DataFrame(list(rows), columns=list(columns)).astype(types)  # type: ignore[arg-type]
    return shown_as_text(table)
