"""DataFrames whose columns have the same types whether or not there are rows."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

# pandas 3's `str`, spelled so that pandas 2 has it too.
TEXT = pd.StringDtype(na_value=np.nan)


def frame(rows: Iterable[Sequence[object]], columns: Mapping[str, object]) -> pd.DataFrame:
    """A table of these rows. `columns` maps each name to its type, with `str` for text."""
    types = {name: TEXT if kind is str else kind for name, kind in columns.items()}
    return pd.DataFrame(list(rows), columns=list(columns)).astype(types)  # type: ignore[arg-type]
