"""Turns the DWARF in a file of assembly into bytes, without an assembler.

Each instruction is given a size of 1, so an address is the number of an instruction.
"""

import re
from collections import defaultdict
from typing import NamedTuple

_SECTION = re.compile(r"(?:\.|__DWARF,__)debug_(\w+)(\.dwo)?")
_LABEL = re.compile(r'"([^"]*)":|([^\s:#;]+):')
_ASSIGNMENT = re.compile(r"\s*(?:\.set\s+)?([\w.$]+)(?:,| =) (\S+)")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_TERM = re.compile(r'([-+]?)\(?("[^"]*"|[^-+()]+)')
_LISTS = ("loc", "loclists", "ranges", "rnglists")
_NEEDED = ("info", "abbrev", "str", "str_offsets", "str_offs", "addr", *_LISTS)
_SIZES = {
    **dict.fromkeys((".byte", ".int8"), 1),
    **dict.fromkeys((".short", ".hword", ".half", ".2byte", ".int16"), 2),
    **dict.fromkeys((".long", ".word", ".4byte", ".int32", ".secrel32"), 4),
    **dict.fromkeys((".quad", ".xword", ".dword", ".8byte", ".int64"), 8),
}


class DwarfSections(NamedTuple):
    """The DWARF of a file. Numbers are little-endian, whatever the target."""

    # By the name after "debug_".
    contents: dict[str, bytearray]
    # The address of each label in the code, or its offset in a section of DWARF.
    labels: dict[str, int]
    # The source line of the instruction at each address.
    lines: list[int]


def _leb128(number: int, *, is_signed: bool) -> bytes:
    """A number in DWARF's encoding of variable length."""
    encoded = bytearray()
    while not (-64 <= number < 64 if is_signed else number < 128):
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number & 127])


class _Assembler:
    """Reads assembly line by line."""

    def __init__(self) -> None:
        # No code is at address 0, which ends some of DWARF's lists.
        self.sections = DwarfSections(defaultdict(bytearray), {}, [0])
        self._section: bytearray | None = None
        self._is_in_dwarf = False
        self._line = 0
        self._assignments: dict[str, str] = {}
        # The numbers that depend on labels: a section, an offset, a size and an expression.
        self._unresolved: list[tuple[bytearray, int, int, str]] = []

    def _value_of(self, expression: str) -> int:
        """The value of a sum of labels and numbers. A symbol of another file counts as 0."""
        total = 0
        for sign, term in _TERM.findall(self._assignments.get(expression, expression)):
            value = int(term, 0) if term[0].isdigit() else self.sections.labels.get(term.strip('"'))
            total += -(value or 0) if sign == "-" else value or 0
        return total

    def _enter(self, name: str) -> None:
        """Go on in the section that a directive names."""
        dwarf = _SECTION.match(name.lstrip('"'))
        self._is_in_dwarf = dwarf is not None
        self._section = None
        # Type units are in sections of the same name, each in a group of its own.
        if dwarf and dwarf[1] in _NEEDED and "comdat" not in name:
            kind = dwarf[1].replace("str_offsets", "str_offs")
            self._section = self.sections.contents[kind + (dwarf[2] or "")]

    def _add_data(self, section: bytearray, directive: str, rest: str) -> None:
        """Add the bytes of a directive to a section of DWARF."""
        if size := _SIZES.get(directive):
            expression = rest.split(None, 1)[0]
            if expression.isdigit():
                section += int(expression).to_bytes(size, "little")
            else:
                self._unresolved.append((section, len(section), size, expression))
                section += bytes(size)
        elif directive in (".uleb128", ".sleb128"):
            value = self._value_of(rest.split(None, 1)[0])
            section += _leb128(value, is_signed=directive == ".sleb128")
        elif directive in (".ascii", ".asciz", ".string") and (string := _STRING.match(rest)):
            section += string[1].encode().decode("unicode_escape").encode("latin-1")
            if directive != ".ascii":
                section.append(0)
        elif directive in (".zero", ".space", ".skip"):
            count, _, filling = rest.split(None, 1)[0].partition(",")
            section += bytes([int(filling or 0)]) * min(int(count), 2**16)

    def read(self, line: str) -> None:
        """Read one line."""
        if not line.startswith(("\t", " ")):
            if label := _LABEL.match(line):
                place = self.sections.lines if self._section is None else self._section
                self.sections.labels[label[1] or label[2]] = len(place)
            elif assignment := _ASSIGNMENT.match(line):
                self._assignments[assignment[1]] = assignment[2]
            return
        first, *others = line.split(None, 1) or ["#"]
        rest = others[0] if others else ""
        if first in (".section", ".text", ".data", ".bss"):
            self._enter(rest)
        elif first == ".set" and (assignment := _ASSIGNMENT.match(line)):
            self._assignments[assignment[1]] = assignment[2]
        elif self._section is not None:
            self._add_data(self._section, first, rest)
        elif first == ".loc":
            self._line = int(rest.split()[1])
        elif first[0] not in ".#;/@" and not self._is_in_dwarf:
            self.sections.lines.append(self._line)

    def resolve(self) -> None:
        """Fill in the numbers that depend on labels."""
        for section, offset, size, expression in self._unresolved:
            value = self._value_of(expression) % 256**size
            section[offset : offset + size] = value.to_bytes(size, "little")


def dwarf_in(assembly: str) -> DwarfSections:
    """The DWARF of some assembly. Raises `ValueError` or `LookupError` if that is malformed."""
    assembler = _Assembler()
    for line in assembly.split("\n"):
        assembler.read(line)
    assembler.resolve()
    return assembler.sections
