"""Names the code at an offset in a program or a library, by its ELF symbol tables."""

import mmap
import struct
from collections.abc import Collection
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


def _symbols_in(file: mmap.mmap, offsets: Collection[int]) -> dict[int, list[str]]:
    segments_at, sections_at, segment_count, section_count = _HEADER.unpack(file[: _HEADER.size])

    def rows(start: int, size: int, kind: np.dtype[np.void]) -> Rows:
        return np.frombuffer(file[start : start + size], kind)

    segments = rows(segments_at, segment_count * _SEGMENT.itemsize, _SEGMENT)
    sections = rows(sections_at, section_count * _SECTION.itemsize, _SECTION)
    base = int(segments["address"][segments["type"] == _LOADED].min()) & -mmap.PAGESIZE
    found: dict[int, list[str]] = {offset: [] for offset in offsets}
    for table in sections[np.isin(sections["type"], (_SYMBOL_TABLE, _DYNAMIC_SYMBOL_TABLE))]:
        symbols = rows(int(table["start"]), int(table["size"]), _SYMBOL)
        symbols = symbols[symbols["info"] % 16 == _FUNCTION]
        starts, ends = symbols["at"], symbols["at"] + symbols["size"]
        names_at = int(sections[table["names"]]["start"])
        for offset, names in found.items():
            for name in symbols["name"][(starts <= base + offset) & (base + offset < ends)]:
                start = names_at + int(name)
                names.append(file[start : file.find(b"\0", start)].decode(errors="replace"))
    return found


def symbols_at(path: str, offsets: Collection[int]) -> dict[int, list[str]]:
    """The functions whose code holds each offset: never one that is only near it.

    A file that cannot be read has none.
    """
    try:
        with (
            Path(path).open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents,
        ):
            return _symbols_in(contents, offsets) if contents[: len(_MAGIC)] == _MAGIC else {}
    except (OSError, ValueError, IndexError, struct.error):
        return {}
