"""Names the code at an offset in a program or a library, by its ELF symbol tables."""

import functools
import mmap
import struct
from collections.abc import Collection, Iterator
from pathlib import Path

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


def _symbols_in(file: mmap.mmap, offsets: Rows) -> Iterator[tuple[int, str]]:
    """The offsets are in order. They are few and the symbols many, so those are not sorted."""
    segments_at, sections_at, segment_count, section_count = _HEADER.unpack(file[: _HEADER.size])
    segments = np.frombuffer(file, _SEGMENT, segment_count, segments_at)
    sections = np.frombuffer(file, _SECTION, section_count, sections_at)
    base = int(segments["address"][segments["type"] == _LOADED].min()) & -mmap.PAGESIZE
    addresses = offsets + base
    for table in sections[np.isin(sections["type"], (_SYMBOL_TABLE, _DYNAMIC_SYMBOL_TABLE))]:
        count, names = int(table["size"]) // _SYMBOL.itemsize, sections[table["names"]]["start"]
        symbols = np.frombuffer(file, _SYMBOL, count, int(table["start"]))
        firsts = addresses.searchsorted(symbols["at"])
        holds = addresses.take(firsts, mode="clip") - symbols["at"] < symbols["size"]
        for own, first in zip(symbols[holds], firsts[holds], strict=True):
            if own["info"] % 16 == _FUNCTION:
                start = int(names + own["name"])
                name = file[start : file.find(b"\0", start)].decode(errors="replace")
                last = addresses.searchsorted(own["at"] + own["size"])
                yield from ((offset, name) for offset in offsets[first:last].tolist())


@functools.lru_cache(4)
def _opened(path: str, _changed: int) -> mmap.mmap:
    with Path(path).open("rb") as file:
        contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if contents[: len(_MAGIC)] != _MAGIC:
        raise ValueError(path)
    return contents


def symbols_at(path: str, offsets: Collection[int]) -> dict[int, list[str]]:
    """The functions whose code holds each offset: never one that is only near it.

    A file that cannot be read has none.
    """
    found: dict[int, list[str]] = {offset: [] for offset in offsets}
    try:
        file = _opened(path, Path(path).stat().st_mtime_ns)
        for offset, name in _symbols_in(file, np.array(sorted(found), np.uint64)):
            found[offset].append(name)
    except (OSError, ValueError, IndexError, struct.error):
        return {}
    return found
