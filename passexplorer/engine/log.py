"""Reads the log that native/record/Log.h writes, whose tables are those of store/schema.py."""

import functools
import os
import struct

import numpy as np

from passexplorer.store.rows import Rows, dtype_of, slices
from passexplorer.store.schema import (
    BUFFER_BYTES,
    TABLES,
    Document,
    DocumentByteRow,
    DocumentRow,
    EndRow,
    StringByteRow,
    StringRow,
)

# The file starts with each table's size, and then each table's buffer.
_SIZES = struct.Struct(f"{len(TABLES)}Q")
_BODY = _SIZES.size + len(TABLES) * BUFFER_BYTES
_TABLE_NUMBER = struct.Struct("Q")


def _sizes(descriptor: int) -> tuple[int, ...]:
    """Return each table's size in bytes. They are all 0 if the job wrote no log."""
    return _SIZES.unpack(os.pread(descriptor, _SIZES.size, 0).ljust(_SIZES.size, b"\0"))


def steps_finished(descriptor: int) -> int:
    """Return how many steps a job has finished so far. The job may still be running."""
    return _sizes(descriptor)[TABLES.index(EndRow)] // dtype_of(EndRow).itemsize


class Log:
    """The tables of a job that is over."""

    def __init__(self, descriptor: int) -> None:
        tables = [np.empty(size, np.uint8) for size in _sizes(descriptor)]
        unread = [table.data for table in tables]
        # A writer that died as it wrote a buffer out has not counted that one.
        flushed = sum(len(table) // BUFFER_BYTES for table in tables)
        for index in range(flushed):
            start = _BODY + index * (_TABLE_NUMBER.size + BUFFER_BYTES)
            [number] = _TABLE_NUMBER.unpack(os.pread(descriptor, _TABLE_NUMBER.size, start))
            os.preadv(descriptor, [unread[number][:BUFFER_BYTES]], start + _TABLE_NUMBER.size)
            unread[number] = unread[number][BUFFER_BYTES:]
        for number, rest in enumerate(unread):
            if rest:
                os.preadv(descriptor, [rest], _SIZES.size + number * BUFFER_BYTES)
        self._tables: dict[type, Rows] = dict(zip(TABLES, tables, strict=True))

    def __getitem__(self, table: type) -> Rows:
        """Return a table's rows, without a last one that was only partly written."""
        data, dtype = self._tables[table], dtype_of(table)
        return data[: len(data) - len(data) % dtype.itemsize].view(dtype)

    @functools.cached_property
    def strings(self) -> list[str]:
        """The text that rows refer to by number."""
        data = self._tables[StringByteRow].tobytes()
        parts = (data[span] for span in slices(self[StringRow]["end"]))
        return [part.decode(errors="backslashreplace") for part in parts]

    def documents(self, kind: Document) -> list[memoryview]:
        """Return the bytes of each document of a kind."""
        rows, data = self[DocumentRow], self._tables[DocumentByteRow].data
        spans_and_kinds = zip(slices(rows["end"]), rows["kind"], strict=True)
        return [data[span] for span, its_kind in spans_and_kinds if its_kind == kind]

    def texts(self, kind: Document) -> list[str]:
        """Return the text of each document of a kind."""
        return [str(document, "utf-8", "backslashreplace") for document in self.documents(kind)]
