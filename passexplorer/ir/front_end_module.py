"""A front end's IR as text, in which instructions are found by their place in the source.

It reads the IR of LLVM 14 and later, with typed pointers or without, and with full debug
information. The edited text goes back to the compiler that wrote it.
"""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.ir.locations import Frame, Location, Locations
from passexplorer.ir.names import unescaped

# A value's name, with its sigil.
VALUE = r'[%@](?:"[^"]*"|[-\w$.]+)'
_METADATA = re.compile(r"!(\d+) = ")
_CONTINUED_INVOKE = re.compile(r"\n +(?=to label )")
_DECLARATION_RECORD = re.compile(rf"dbg[_.]declare\(.*?({VALUE}), (?:metadata )?!(\d+),")
_VARIABLE = re.compile(r'DILocalVariable\(name: ("[^"]*").*? line: (\d+)')
_ALLOCA = re.compile(rf"  ({VALUE}) = alloca (.*), align \d+")
_VARIABLE_COUNT = re.compile(r", i\d+ [%\w.]+$")


class SourceInstruction(NamedTuple):
    """An instruction that has a place in the source."""

    # The indexes of its line, and of its function's first line.
    line_index: int
    header: int
    frame: Frame


class StackSlot(NamedTuple):
    """An `alloca` of a fixed size."""

    line_index: int
    header: int
    value: str
    type: str


class StackVariable(NamedTuple):
    """A variable of the source that has a stack slot."""

    name: str
    line: int
    slot: StackSlot
    # The index of the line at which it is declared, before it is given any value.
    declaration: int


@functools.lru_cache(4096)
def _real_path(path: str) -> str:
    return os.path.realpath(path)


def is_same_file(whole_path: str, path: str) -> bool:
    """Whether a whole path is the file that another path names, which may be only its end."""
    if path.startswith("/"):
        return _real_path(whole_path) == _real_path(path)
    return whole_path.endswith("/" + re.sub(r"^(\.\./)+", "", os.path.normpath(path)))


class FrontEndModule:
    """The lines of a module, and where each instruction came from."""

    def __init__(self, text: str) -> None:
        self.lines = _CONTINUED_INVOKE.sub(" ", text).split("\n")
        self.has_typed_pointers = not re.search(r"[ (]ptr[ ,)]", text) and "*" in text
        self._metadata = {
            int(number[1]): line for line in self.lines if (number := _METADATA.match(line))
        }
        self.locations = Locations("", self._metadata.get)
        self._by_source_line: dict[int, list[SourceInstruction]] = defaultdict(list)
        self.instructions: list[SourceInstruction] = []
        header = 0
        for index, line in enumerate(self.lines):
            if line.startswith("define "):
                header = index
            elif line.startswith("  ") and (frames := self.locations.frames_of(line)):
                instruction = SourceInstruction(index, header, frames[0])
                self.instructions.append(instruction)
                self._by_source_line[frames[0].line].append(instruction)

    def pointer_to(self, type_text: str) -> str:
        """Return how this module writes the type of a pointer to some type."""
        return f"{type_text}*" if self.has_typed_pointers else "ptr"

    def body_of(self, header: int) -> range:
        """Return the indexes of a function's lines, given that of its first."""
        return range(header + 1, self.lines.index("}", header))

    def on_line(self, place: Location, pattern: str) -> list[SourceInstruction]:
        """Return the instructions of a source line whose text has a pattern."""
        return [
            instruction
            for instruction in self._by_source_line.get(place.line, ())
            if is_same_file(instruction.frame.file.path, place.file)
            and re.search(pattern, self.lines[instruction.line_index])
        ]

    def at(self, place: Location, pattern: str) -> list[SourceInstruction]:
        """Return a line's matching instructions at the place's column, or all if none is there."""
        on_line = self.on_line(place, pattern)
        in_column = [
            instruction for instruction in on_line if instruction.frame.column == place.column
        ]
        return in_column or on_line

    def slots_of(self, header: int) -> dict[str, StackSlot]:
        """Return a function's stack slots of a fixed size, by their values' names."""
        slots = {}
        for index in self.body_of(header):
            alloca = _ALLOCA.match(self.lines[index])
            if alloca and not _VARIABLE_COUNT.search(alloca[2]):
                slots[alloca[1]] = StackSlot(index, header, alloca[1], alloca[2])
        return slots

    def _functions_in(self, file: str) -> Iterator[int]:
        """Yield the index of the first line of each function that a source file defines."""
        for index, line in enumerate(self.lines):
            start = self.locations.of_function(line) if line.startswith("define ") else None
            if start and is_same_file(start.file.path, file):
                yield index

    def functions_at(self, place: Location) -> list[int]:
        """Return the index of the first line of each function that starts on a source line."""
        starts = {
            header: self.locations.of_function(self.lines[header])
            for header in self._functions_in(place.file)
        }
        return [header for header, start in starts.items() if start and start.line == place.line]

    def variables_named(self, name: str, place: Location) -> list[StackVariable]:
        """Return the variable of a name that is declared at a place, or first after it.

        There are several if its function is a template.
        """
        variables = []
        for header in self._functions_in(place.file):
            for index in self.body_of(header):
                record = _DECLARATION_RECORD.search(self.lines[index])
                described = record and _VARIABLE.search(self._metadata.get(int(record[2]), ""))
                if not (record and described) or unescaped(described[1]) != name:
                    continue
                slot = self.slots_of(header).get(record[1])
                if slot and int(described[2]) >= place.line:
                    variables.append(StackVariable(name, int(described[2]), slot, index))
        first_line = min((variable.line for variable in variables), default=0)
        return [variable for variable in variables if variable.line == first_line]

    def lifetime_markers_of(self, slot: StackSlot) -> list[int]:
        """Return the indexes of the calls that begin and end a slot's lifetime."""
        pointers = {slot.value}
        markers = []
        for index in self.body_of(slot.header):
            line = self.lines[index]
            values = re.findall(VALUE, line)
            if " = bitcast " in line and slot.value in values[1:]:
                pointers.add(values[0])
            elif "@llvm.lifetime." in line and pointers.intersection(values):
                markers.append(index)
        return markers

    def temporaries_at(self, place: Location) -> list[StackSlot]:
        """Return the slots whose lifetime begins on a source line."""
        starts = self.on_line(place, r"@llvm\.lifetime\.start")
        indexes = {start.line_index for start in starts}
        return [
            slot
            for header in dict.fromkeys(start.header for start in starts)
            for slot in self.slots_of(header).values()
            if indexes.intersection(self.lifetime_markers_of(slot))
        ]


class ModuleEditor:
    """Changes to a module, which itself stays as it is. Any number can be made to one line."""

    def __init__(self, module: FrontEndModule) -> None:
        self.module = module
        self._replaced: dict[int, str] = {}
        self._before: dict[int, list[str]] = defaultdict(list)
        self._after: dict[int, list[str]] = defaultdict(list)
        self._appended: dict[str, None] = {}
        self._name_count = 0

    def line(self, index: int) -> str:
        """Return a line with the changes made to it so far."""
        return self._replaced.get(index, self.module.lines[index])

    def replace(self, index: int, text: str) -> None:
        """Put other text in the place of a line."""
        if text != self.line(index):
            self._replaced[index] = text

    def remove_from(self, index: int, pattern: str) -> None:
        """Take each match of a pattern out of a line."""
        self.replace(index, re.sub(pattern, "", self.line(index)))

    def insert_before(self, index: int, instruction: str) -> None:
        """Add an instruction just before a line."""
        self._before[index].append(f"  {instruction}")

    def insert_after(self, index: int, instruction: str) -> None:
        """Add an instruction after a line, and after any that were added there before."""
        self._after[index].append(f"  {instruction}")

    def append(self, line: str) -> None:
        """Add a line at the end of the module, unless it has been added already."""
        self._appended[line] = None

    def new_name(self, sigil: str = "%") -> str:
        """Return a name that nothing in the module has."""
        self._name_count += 1
        return f"{sigil}passexplorer.{self._name_count}"

    @property
    def changes(self) -> tuple[object, ...]:
        """The replaced and inserted lines, in a form that can be hashed. It is empty if none."""
        inserted = (*self._before.items(), *self._after.items())
        return (
            *sorted(self._replaced.items()),
            *((index, tuple(instructions)) for index, instructions in inserted),
        )

    def text(self) -> str:
        """Return the module with the changes."""
        lines = []
        for index in range(len(self.module.lines)):
            lines += [*self._before.get(index, ()), self.line(index), *self._after.get(index, ())]
        return "\n".join([*lines, *self._appended, ""])
