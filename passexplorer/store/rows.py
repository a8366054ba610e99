"""The schema's tables as NumPy arrays."""

import functools
from typing import Any

import numpy as np
import numpy.typing as npt

from passexplorer.store import schema

Rows = npt.NDArray[Any]


@functools.cache
def dtype_of(table: type) -> np.dtype[Any]:
    """The NumPy type for a row of one of `schema.TABLES`."""
    return np.dtype([(name, code) for name, _, code in schema.fields_of(table)])


def slices(ends: Rows) -> list[slice]:
    """The slice of a byte table that each row owns, given where each row's bytes end."""
    listed = ends.tolist()
    return list(map(slice, [0, *listed], listed))
