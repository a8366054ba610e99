"""Names the code at an offset in a program or a library, by its ELF symbol tables."""

import functools
import mmap
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passexplorer.store.rows import Rows

# 64 bits, little-endian.
_MAGIC = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<32xQQ8xH2xH")
_SEGMENT = np.dtype([("type", "<u4"), ("", "V12"), ("address", "<u8"), ("", "V32")])
_SECTION = np.dtype(
    [
        *(("", "V4"), ("type", "<u4"), ("", "V16")),
        *(("start", "<u8"), ("size", "<u8"), ("names", "<u4"), ("", "V20")),
    ]
)
_SYMBOL = np.dtype([("name", "<u4"), ("info", "u1"), ("", "V3"), ("at", "<u8"), ("size", "<u8")])
_LOADED, _SYMBOL_TABLE, _DYNAMIC_SYMBOL_TABLE, _FUNCTION = 1, 2, 11, 2


class _Functions(NamedTuple):
    """A file's symbols of code, by where they start."""

    starts: Rows
    ends: Rows
    names: Rows  # where in the file each starts


def _functions_in(file: mmap.mmap) -> _Functions:
    segments_at, sections_at, segment_count, section_count = _HEADER.unpack(file[: _HEADER.size])

    def rows(start: int, size: int, kind: np.dtype[np.void]) -> Rows:
        return np.frombuffer(file[start : start + size], kind)

    segments = rows(segments_at, segment_count * _SEGMENT.itemsize, _SEGMENT)
    sections = rows(sections_at, section_count * _SECTION.itemsize, _SECTION)
    base = int(segments["address"][segments["type"] == _LOADED].min()) & -mmap.PAGESIZE
    parts = []
    for table in sections[np.isin(sections["type"], (_SYMBOL_TABLE, _DYNAMIC_SYMBOL_TABLE))]:
        symbols = rows(int(table["start"]), int(table["size"]), _SYMBOL)
        is_code = (symbols["info"] % 16 == _FUNCTION) & (symbols["size"] > 0)
        at, size, name = (symbols[each][is_code].astype(int) for each in ("at", "size", "name"))
        parts.append([at - base, at - base + size, name + int(sections[table["names"]]["start"])])
    columns = np.hstack(parts)
    return _Functions(*columns[:, columns[0].argsort()])


@functools.lru_cache(4)
def _opened(path: str, _changed: int) -> tuple[mmap.mmap, _Functions]:
    with Path(path).open("rb") as file:
        contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if contents[: len(_MAGIC)] != _MAGIC:
        raise ValueError(path)
    return contents, _functions_in(contents)


def _symbols_at(file: mmap.mmap, functions: _Functions, offset: int) -> Iterator[str]:
    starts, ends, names = functions
    last = starts.searchsorted(offset, side="right")
    for at in range(starts.searchsorted(starts[last - 1]), last):
        if offset < ends[at]:
            yield file[names[at] : file.find(b"\0", names[at])].decode(errors="replace")


def symbols_at(path: str, offsets: Collection[int]) -> dict[int, list[str]]:
    """The functions whose code holds each offset: never one that is only near it.

    A file that cannot be read has none.
    """
    try:
        opened = _opened(path, Path(path).stat().st_mtime_ns)
        return {offset: list(_symbols_at(*opened, offset)) for offset in offsets}
    except (OSError, ValueError, IndexError, struct.error):
        return {}
