"""What the DWARF in a run's own assembly says of its variables, which is what a debugger will read.

Writing DWARF can lose a location that the machine code still had, so this has the last word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.variables.catalogue import NO_LINE, VariableCatalogue, bits_in
from passexplorer.analysis.variables.coverage import LineCoverage
from passexplorer.analysis.variables.dwarf_entries import (
    Attribute,
    ByteReader,
    DwarfEntry,
    entries_in,
)
from passexplorer.analysis.variables.dwarf_sections import dwarf_in
from passexplorer.ir.debug_records import ALL_BYTES, bytes_of_bits
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document

_PARAMETER, _BLOCK, _INLINED, _SUBPROGRAM, _VARIABLE = 0x05, 0x0B, 0x1D, 0x2E, 0x34
_ADDRESS, _PIECE, _BIT_PIECE = 0x03, 0x93, 0x9D
_WITH_BLOCK = (0x9E, 0xA3, 0xF3)
# The sizes of the operands of an expression's other operations. 0 is for a number in LEB128.
_OPERAND_SIZES = {
    **dict.fromkeys((0x08, 0x09, 0x15, 0x94, 0x95), (1,)),
    **dict.fromkeys((0x0A, 0x0B, 0x28, 0x2F), (2,)),
    **dict.fromkeys((0x0C, 0x0D), (4,)),
    **dict.fromkeys((0x0E, 0x0F), (8,)),
    **dict.fromkeys((0x10, 0x11, 0x23, *range(0x70, 0x92), 0xA1, 0xA2, 0xA8, 0xA9), (0,)),
    **dict.fromkeys((0x92, 0xA5, 0xED), (0, 0)),
    0xA6: (1, 0),
}
# For each inlined call that leads to some code: the callee's name, and the call's line and column.
_NamedCalls = tuple[tuple[str, int, int], ...]
# DWARF tells a variable by its calls, its name and its line.
_VariableKey = tuple[_NamedCalls, str, int]


class _EmittedDwarf(NamedTuple):
    """A run's DWARF: each function's entry by its address, with the labels and the lines."""

    functions: dict[int, DwarfEntry]
    labels: dict[str, int]
    lines: list[int]


def _read_dwarf(run: Recording) -> _EmittedDwarf | None:
    """The DWARF of a run, or None if it has none that can be read. Call it through `run.cached`."""
    try:
        sections = dwarf_in("".join(run.data.texts(Document.ASSEMBLY)))
        subprograms = [entry for entry in entries_in(sections) if entry.tag == _SUBPROGRAM]
        functions = {start: entry for entry in subprograms for start, _ in entry.ranges()}
    except (ValueError, LookupError, OverflowError, TypeError):
        return None
    if "info.dwo" in sections.contents:
        return None
    return _EmittedDwarf(functions, sections.labels, sections.lines)


def _bytes_described_by(expression: bytes, address_size: int) -> int:
    """The mask of the bytes of a variable that a DWARF expression gives a location to."""
    reader = ByteReader(expression)
    byte_mask = offset = 0
    has_location = False
    while reader.position < len(expression):
        operation = reader.number(1)
        if operation in (_PIECE, _BIT_PIECE):
            size = reader.number() * (8 if operation == _PIECE else 1)
            if operation == _BIT_PIECE:
                reader.number()
            if has_location:
                byte_mask |= bytes_of_bits(offset, size)
            offset, has_location = offset + size, False
            continue
        has_location = True
        if operation == _ADDRESS:
            reader.take(address_size)
        elif operation in _WITH_BLOCK:
            reader.take(reader.number())
        for size in _OPERAND_SIZES.get(operation, ()):
            reader.number(size)
    return ALL_BYTES if has_location and not offset else byte_mask


class _EmittedFunction:
    """The variables of one function's DWARF. A set of addresses is the bits of an integer."""

    def __init__(self, dwarf: _EmittedDwarf, entry: DwarfEntry) -> None:
        self._lines = dwarf.lines
        self._start = min(start for start, _ in entry.ranges())
        # For each variable and each line of its scope, the bytes that can be read there.
        self.variables: defaultdict[_VariableKey, dict[int, int]] = defaultdict(dict)
        self.lines_with_code: defaultdict[_NamedCalls, set[int]] = defaultdict(set)
        self._read_copy(entry, ())

    def _addresses(self, ranges: list[tuple[int, int]]) -> int:
        """The set of the addresses in some ranges."""
        addresses = 0
        for start, end in ranges:
            if self._start <= start < end <= len(self._lines):
                addresses |= (1 << end - self._start) - (1 << start - self._start)
        return addresses

    def _members(self, scope: DwarfEntry, addresses: int) -> Iterator[tuple[DwarfEntry, int]]:
        """Yield each entry in a scope or its blocks, with the addresses of the scope around it."""
        for child in scope.children:
            if child.tag == _BLOCK:
                yield from self._members(child, self._addresses(child.ranges()))
            else:
                yield child, addresses

    def _read_copy(self, entry: DwarfEntry, calls: _NamedCalls) -> None:
        """Read the function's own code, or one inlined copy of another, and the copies in that."""
        own_code = self._addresses(entry.ranges())
        members = list(self._members(entry, own_code))
        code_of_line: defaultdict[int, int] = defaultdict(int)
        for member, _ in members:
            if member.tag == _INLINED:
                line = member.value(Attribute.CALL_LINE) or NO_LINE
                column = member.value(Attribute.CALL_COLUMN) or 0
                inlined_code = self._addresses(member.ranges())
                code_of_line[line] |= inlined_code
                own_code &= ~inlined_code
                self._read_copy(member, (*calls, (member.value(Attribute.NAME), line, column)))
        for address in bits_in(own_code):
            code_of_line[self._lines[self._start + address]] |= 1 << address
        self.lines_with_code[calls].update(code_of_line)
        for member, scope in members:
            if member.tag in (_PARAMETER, _VARIABLE):
                name, declared_at = member.value(Attribute.NAME), member.value(Attribute.DECL_LINE)
                readable = self.variables[calls, name or "", declared_at or 0]
                for byte_mask, addresses in self._locations_of(member).items():
                    for line, code in code_of_line.items():
                        if byte_mask and code & scope & addresses:
                            readable[line] = readable.get(line, 0) | byte_mask

    def _locations_of(self, variable: DwarfEntry) -> dict[int, int]:
        """For each mask of a variable's bytes, the addresses at which just those can be read."""
        unit = variable.unit
        if Attribute.CONST_VALUE in variable.attributes:
            return {ALL_BYTES: -1}
        if Attribute.LOCATION not in variable.attributes:
            return {}
        location = variable.value(Attribute.LOCATION)
        if isinstance(location, bytes):
            return {_bytes_described_by(location, unit.address_size): -1}
        locations: defaultdict[int, int] = defaultdict(int)
        for start, end, expression in unit.read_list(location, "loc"):
            byte_mask = _bytes_described_by(expression, unit.address_size)
            locations[byte_mask] |= self._addresses([(start, end)])
        return locations


def _emitted_function(run: Recording, function: str) -> _EmittedFunction | None:
    """What the DWARF says of a function, or None if that cannot be read."""
    dwarf = run.cached(_read_dwarf)
    if dwarf is None:
        return None
    # Mach-O puts an underscore before each name, and private names get a prefix.
    for label in (function, f"_{function}", f".L{function}", f"l_{function}"):
        if entry := dwarf.functions.get(dwarf.labels.get(label, -1)):
            try:
                return _EmittedFunction(dwarf, entry)
            except (ValueError, LookupError, TypeError):
                return None
    return None


def emitted_coverage(
    run: Recording, function: str, catalogue: VariableCatalogue, last: LineCoverage
) -> LineCoverage | None:
    """The coverage that a function's DWARF gives, or None if the run has no DWARF that can be read.

    `last` is that of its last machine code. It stands for the variables that DWARF does not tell
    apart, which are those of one name on one line.
    """
    emitted = _emitted_function(run, function)
    if emitted is None:
        return None
    nodes = catalogue.nodes
    named_calls = [
        tuple((nodes.name_of(call.subprogram), call.line, call.column) for call in calls)
        for calls in catalogue.chains
    ]
    keys = {}
    for number, variable in catalogue.variables.items():
        declaration = nodes.declaration(variable.node)
        keys[number] = named_calls[catalogue.copy_of(number)], declaration.name, declaration.line
    namesakes = Counter(keys.values())
    in_scope: defaultdict[tuple[int, int], int] = defaultdict(int)
    for (copy, line), pieces in last.in_scope.items():
        if line in emitted.lines_with_code.get(named_calls[copy], ()):
            in_scope[copy, line] = pieces
    undecided = sum(
        1 << piece
        for number, key in keys.items()
        if namesakes[key] > 1
        for piece in catalogue.pieces_of[number]
    )
    readable = defaultdict(int, {line: last.readable[line] & undecided for line in in_scope})
    for number, key in keys.items():
        if namesakes[key] == 1:
            copy = catalogue.copy_of(number)
            for line, byte_mask in emitted.variables.get(key, {}).items():
                # The line table also has lines that no instruction has, such as the prologue's.
                in_scope[copy, line] |= 1 << number
                readable[copy, line] |= 1 << catalogue.piece_number(number, byte_mask)
    return LineCoverage(dict(in_scope), dict(readable), 0)
