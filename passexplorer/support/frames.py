"""DataFrames whose columns have the same types whether or not there are rows."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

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


def frame(rows: Iterable[Sequence[object]], columns: Mapping[str, object]) -> pd.DataFrame:
    """Return a table of these rows. `columns` maps each name to its type, with `str` for text."""
    types = {name: TEXT if kind is str else kind for name, kind in columns.items()}
    table = pd.DataFrame(list(rows), columns=list(columns)).astype(types)  # type: ignore[arg-type]
    return shown_as_text(table)
