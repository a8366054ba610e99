"""Reads DWARF's tree of entries, and its lists of addresses and locations. It knows DWARF 2 to 5.

Malformed DWARF raises `ValueError` or `LookupError`.
"""

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from passexplorer.analysis.variables.dwarf_sections import DwarfSections


class Attribute(enum.IntEnum):
    """The attributes of entries that are needed here."""

    LOCATION = 0x02
    NAME = 0x03
    LOW_PC = 0x11
    HIGH_PC = 0x12
    CONST_VALUE = 0x1C
    ABSTRACT_ORIGIN = 0x31
    DECL_LINE = 0x3B
    SPECIFICATION = 0x47
    RANGES = 0x55
    CALL_COLUMN = 0x57
    CALL_LINE = 0x59
    STR_OFFSETS_BASE = 0x72
    ADDR_BASE = 0x73
    RNGLISTS_BASE = 0x74
    LOCLISTS_BASE = 0x8C


# The forms of attributes, by their numbers in the standard.
_ADDRESS, _STRING, _SIGNED, _STRING_OFFSET, _FAR_REFERENCE = 0x01, 0x08, 0x0D, 0x0E, 0x10
_IMPLICIT_CONSTANT, _LOCATION_INDEX, _RANGE_INDEX = 0x21, 0x22, 0x23
_NEAR_REFERENCES = (0x11, 0x12, 0x13, 0x14, 0x15)
_STRING_INDEXES = (0x1A, 0x25, 0x26, 0x27, 0x28)
_ADDRESS_INDEXES = (0x1B, 0x29, 0x2A, 0x2B, 0x2C)
_OFFSETS = (0x0E, 0x10, 0x17, 0x1F)
_UNSIGNED = (0x0F, 0x15, 0x1A, 0x1B, 0x22, 0x23)
# For each form of a block, the size of its length. 0 is for a length in LEB128.
_BLOCKS = {0x03: 2, 0x04: 4, 0x09: 0, 0x0A: 1, 0x18: 0}
_FIXED_SIZES = {
    0x19: 0,
    **dict.fromkeys((0x0B, 0x0C, 0x11, 0x25, 0x29), 1),
    **dict.fromkeys((0x05, 0x12, 0x26, 0x2A), 2),
    **dict.fromkeys((0x27, 0x2B), 3),
    **dict.fromkeys((0x06, 0x13, 0x28, 0x2C), 4),
    **dict.fromkeys((0x07, 0x14, 0x20), 8),
    0x1E: 16,
}
# The kinds of a list's items, by their numbers.
_INDEXED_KINDS = ("end", "base index", "indexes", "index and length", "offsets")
_DIRECT_KINDS = ("base", "addresses", "address and length")
_RANGE_KINDS = (*_INDEXED_KINDS, *_DIRECT_KINDS)
_LOCATION_KINDS = (*_INDEXED_KINDS, "default", *_DIRECT_KINDS)


class ByteReader:
    """A position in some bytes."""

    def __init__(self, data: bytes | bytearray, position: int = 0) -> None:
        self.data, self.position = data, position

    def take(self, size: int) -> bytes:
        """Read some bytes."""
        self.position += size
        if self.position > len(self.data):
            raise ValueError("The DWARF ends too soon.")
        return bytes(self.data[self.position - size : self.position])

    def number(self, size: int = 0) -> int:
        """Read an unsigned number of a given size or, with 0, in LEB128."""
        if size:
            return int.from_bytes(self.take(size), "little")
        value = shift = 0
        while True:
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value

    def string(self) -> str:
        """Read text that ends with a zero byte."""
        end = self.data.index(0, self.position)
        return self.take(end + 1 - self.position)[:-1].decode(errors="backslashreplace")


@dataclass(slots=True, eq=False)
class DwarfEntry:
    """An entry. `attributes` has the form and the undecoded value of each."""

    unit: "DwarfUnit"
    tag: int
    attributes: dict[int, tuple[int, Any]]
    children: list["DwarfEntry"] = field(default_factory=list)

    def value(self, attribute: Attribute) -> Any:
        """An attribute's value, or None. An entry inherits from the one that it is a copy of."""
        entry = self
        # A concrete entry refers to an abstract one, and that to a declaration.
        for _ in range(3):
            if attribute in entry.attributes:
                return entry.unit.decode(*entry.attributes[attribute])
            origin = entry.attributes.get(Attribute.ABSTRACT_ORIGIN)
            origin = origin or entry.attributes.get(Attribute.SPECIFICATION)
            if origin is None:
                break
            entry = entry.unit.decode(*origin)
        return None

    def ranges(self) -> list[tuple[int, int]]:
        """The start and the end of each stretch of the entry's code."""
        if Attribute.RANGES in self.attributes:
            offset = self.value(Attribute.RANGES)
            return [(start, end) for start, end, _ in self.unit.read_list(offset, "ranges")]
        if Attribute.HIGH_PC not in self.attributes:
            return []
        start, end = self.value(Attribute.LOW_PC), self.value(Attribute.HIGH_PC)
        is_address = self.attributes[Attribute.HIGH_PC][0] in (_ADDRESS, *_ADDRESS_INDEXES)
        return [(start, end if is_address else start + end)]


class DwarfUnit:
    """One compile unit, which is read from where a reader stands."""

    def __init__(
        self, sections: DwarfSections, reader: ByteReader, entries: dict[int, DwarfEntry]
    ) -> None:
        self._contents, self._entries = sections.contents, entries
        self._start = reader.position
        length = reader.number(4)
        self._offset_size = 4
        if length == 0xFFFFFFFF:
            self._offset_size, length = 8, reader.number(8)
        end = reader.position + length
        self._version = reader.number(2)
        if self._version >= 5:
            if reader.number(1) != 1:
                raise ValueError("The unit's entries are in another file.")
            self.address_size = reader.number(1)
            abbreviations = self._read_abbreviations(reader.number(self._offset_size))
        else:
            abbreviations = self._read_abbreviations(reader.number(self._offset_size))
            self.address_size = reader.number(1)
        parents = [DwarfEntry(self, 0, {})]
        holder = parents[0]
        while reader.position < end:
            offset = reader.position
            code = reader.number()
            if code == 0:
                parents.pop()
                continue
            tag, has_children, forms = abbreviations[code]
            attributes = {
                name: (form, self._read_value(reader, form, constant))
                for name, form, constant in forms
            }
            entries[offset] = DwarfEntry(self, tag, attributes)
            parents[-1].children.append(entries[offset])
            if has_children:
                parents.append(entries[offset])
        self._root = holder.children[0]

    def _read_abbreviations(
        self, offset: int
    ) -> dict[int, tuple[int, bool, list[tuple[int, int, int]]]]:
        """By its code: each abbreviation's tag, whether it has children, and its attributes."""
        reader, abbreviations = ByteReader(self._contents["abbrev"], offset), {}
        while code := reader.number():
            tag, has_children, forms = reader.number(), bool(reader.number(1)), []
            while any(pair := (reader.number(), reader.number())):
                forms.append((*pair, reader.number() if pair[1] == _IMPLICIT_CONSTANT else 0))
            abbreviations[code] = tag, has_children, forms
        return abbreviations

    def _read_value(self, reader: ByteReader, form: int, constant: int) -> Any:
        """Read an attribute's value as it is stored."""
        if form in _FIXED_SIZES:
            return reader.number(_FIXED_SIZES[form]) if _FIXED_SIZES[form] else 1
        if form in _UNSIGNED or form == _SIGNED:
            return reader.number()
        if form in _BLOCKS:
            return reader.take(reader.number(_BLOCKS[form]))
        if form == _ADDRESS or (form == _FAR_REFERENCE and self._version == 2):
            return reader.number(self.address_size)
        if form in _OFFSETS:
            return reader.number(self._offset_size)
        if form == _STRING:
            return reader.string()
        if form == _IMPLICIT_CONSTANT:
            return constant
        raise ValueError(f"An attribute has the unknown form {form:#x}.")

    def _indexed(self, section: str, base: Attribute, index: int, size: int) -> int:
        """A number in one of the unit's tables."""
        offset = self._root.attributes[base][1] + index * size
        return ByteReader(self._contents[section], offset).number(size)

    def _address(self, index: int) -> int:
        """The address that has an index."""
        return self._indexed("addr", Attribute.ADDR_BASE, index, self.address_size)

    def decode(self, form: int, value: Any) -> Any:
        """What a stored value stands for: text, an entry, an address or the offset of a list."""
        if form in _STRING_INDEXES:
            value = self._indexed("str_offs", Attribute.STR_OFFSETS_BASE, value, self._offset_size)
        if form in _STRING_INDEXES or form == _STRING_OFFSET:
            return ByteReader(self._contents["str"], value).string()
        if form in _NEAR_REFERENCES or form == _FAR_REFERENCE:
            return self._entries[value if form == _FAR_REFERENCE else self._start + value]
        if form in _ADDRESS_INDEXES:
            return self._address(value)
        if form in (_LOCATION_INDEX, _RANGE_INDEX):
            section, base = "loclists", Attribute.LOCLISTS_BASE
            if form == _RANGE_INDEX:
                section, base = "rnglists", Attribute.RNGLISTS_BASE
            offset = self._indexed(section, base, value, self._offset_size)
            return self._root.attributes[base][1] + offset
        return value

    def read_list(self, offset: int, kind: str) -> Iterator[tuple[int, int, bytes]]:
        """Yield the start, the end and any expression of each item of a list: "ranges" or "loc"."""
        base = self._root.value(Attribute.LOW_PC) or 0
        if self._version >= 5:
            yield from self._read_new_list(offset, base, has_expressions=kind == "loc")
            return
        reader, size = ByteReader(self._contents[kind], offset), self.address_size
        while any(pair := (reader.number(size), reader.number(size))):
            if pair[0] == 256**size - 1:
                base = pair[1]
            else:
                expression = reader.take(reader.number(2)) if kind == "loc" else b""
                yield base + pair[0], base + pair[1], expression

    def _read_new_list(
        self, offset: int, base: int, *, has_expressions: bool
    ) -> Iterator[tuple[int, int, bytes]]:
        """Do as `read_list` does, for DWARF 5."""
        reader = ByteReader(self._contents["loclists" if has_expressions else "rnglists"], offset)
        kinds = _LOCATION_KINDS if has_expressions else _RANGE_KINDS
        while (kind := kinds[reader.number(1)]) != "end":
            if kind == "offsets":
                start, end = base + reader.number(), base + reader.number()
            elif kind in ("base index", "index and length"):
                start = end = self._address(reader.number())
            elif kind in ("base", "address and length"):
                start = end = reader.number(self.address_size)
            else:
                raise ValueError(f"LLVM writes no item of the kind {kind!r}.")
            if kind.startswith("base"):
                base = start
                continue
            if kind.endswith("length"):
                end += reader.number()
            yield start, end, reader.take(reader.number()) if has_expressions else b""


def entries_in(sections: DwarfSections) -> list[DwarfEntry]:
    """All the entries of all the units."""
    reader = ByteReader(sections.contents["info"])
    entries: dict[int, DwarfEntry] = {}
    while reader.position < len(reader.data):
        DwarfUnit(sections, reader, entries)
    return list(entries.values())
