"""The schema's tables as NumPy arrays."""

import functools
from typing import Any

import numpy as np
import numpy.typing as npt

from passexplorer.store import schema

Rows = npt.NDArray[Any]


@functools.cache
def dtype_of(table: type) -> np.dtype[Any]:
    """A row of one of `schema.TABLES`."""
    return np.dtype([(name, code) for name, _, code in schema.fields_of(table)])


def slices(ends: Rows) -> list[slice]:
    """The stretch that each row has of a table of bytes, given where each ends."""
    listed = ends.tolist()
    return list(map(slice, [0, *listed], listed))
