"""Finds the function at an offset in a program or a library, in its ELF symbol tables.

This does not use pyelftools, which builds an object for each symbol. Our binding has 200,000, and
pyelftools 0.33 reads them at 42 microseconds each: 8 seconds, against 10 milliseconds for NumPy
here. Even for the headers alone it takes 70 ms, half of what listing a step's edits should take.
"""

import functools
import mmap
import struct
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from passexplorer.store.rows import Rows

# Only 64-bit, little-endian files are read. Fields with no name are skipped.
_MAGIC = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<32xQQ8xH2xH")
_SEGMENT = np.dtype([("type", "<u4"), ("", "V12"), ("address", "<u8"), ("", "V32")])
_SECTION = np.dtype(
    [
        ("", "V4"),
        ("type", "<u4"),
        ("", "V16"),
        ("start", "<u8"),
        ("size", "<u8"),
        ("string_table", "<u4"),
        ("", "V20"),
    ]
)
_SYMBOL = np.dtype(
    [("name", "<u4"), ("info", "u1"), ("", "V3"), ("address", "<u8"), ("size", "<u8")]
)
_PT_LOAD = 1
_SHT_SYMTAB = 2
_SHT_DYNSYM = 11
_STT_FUNC = 2


def _functions_holding(file: mmap.mmap, offsets: Rows) -> Iterator[tuple[int, str]]:
    """Yield an offset and a symbol, for each function that holds one of some sorted offsets."""
    segments_at, sections_at, segment_count, section_count = _HEADER.unpack(file[: _HEADER.size])
    segments = np.frombuffer(file, _SEGMENT, segment_count, segments_at)
    sections = np.frombuffer(file, _SECTION, section_count, sections_at)
    base = int(segments["address"][segments["type"] == _PT_LOAD].min()) & -mmap.PAGESIZE
    addresses = offsets + base
    for table in sections[np.isin(sections["type"], (_SHT_SYMTAB, _SHT_DYNSYM))]:
        count = int(table["size"]) // _SYMBOL.itemsize
        symbols = np.frombuffer(file, _SYMBOL, count, int(table["start"]))
        names_start = sections[table["string_table"]]["start"]
        # The addresses are few and the symbols many, so it is the addresses that are searched.
        firsts = addresses.searchsorted(symbols["address"])
        holds = addresses.take(firsts, mode="clip") - symbols["address"] < symbols["size"]
        for symbol, first in zip(symbols[holds], firsts[holds], strict=True):
            if symbol["info"] % 16 == _STT_FUNC:
                start = int(names_start + symbol["name"])
                name = file[start : file.find(b"\0", start)].decode(errors="replace")
                last = addresses.searchsorted(symbol["address"] + symbol["size"])
                for offset in offsets[first:last].tolist():
                    yield offset, name


@functools.lru_cache(4)
def _map_file(path: str, _modified_ns: int) -> mmap.mmap:
    """Map an ELF file into memory. Its time of modification is only part of the cache's key."""
    with Path(path).open("rb") as file:
        contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if contents[: len(_MAGIC)] != _MAGIC:
        raise ValueError(path)
    return contents


def symbols_at(path: str, offsets: Collection[int]) -> dict[int, list[str]]:
    """Return, for each offset, the symbols of the functions whose code holds it.

    A function that is only near an offset is never given. A file that cannot be read gives {}.
    """
    symbols: dict[int, list[str]] = {offset: [] for offset in offsets}
    try:
        file = _map_file(path, Path(path).stat().st_mtime_ns)
        for offset, name in _functions_holding(file, np.array(sorted(symbols), np.uint64)):
            symbols[offset].append(name)
    except (OSError, ValueError, IndexError, struct.error):
        return {}
    return symbols
