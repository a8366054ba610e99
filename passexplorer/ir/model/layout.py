"""Types, with their sizes and offsets under a module's data layout."""

import functools
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from passexplorer.ir.syntax import ItemReader

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}
_FLOAT_BITS_OF_ANY_TARGET = FLOAT_BITS | {"ppc_fp128": 128}
_LONGEST_TEXT = 20_000
_SPECIFICATION = re.compile(r"([ifvpa])(\d*):(\d+)(?::(\d+))?(?::(\d+))?(?::(\d+))?")


@dataclass(frozen=True, eq=False)
class TypeModel:
    """A type. `text` spells out named structs, so it compares types of different modules.

    `kind` is "int", "float", "ptr", "vector", "array", "struct", "void" or "other". A scalable
    vector, a pointer of another address space, and whatever holds one, are "other".
    """

    kind: str
    text: str
    bits: int = 0  # of a scalar or a vector
    members: tuple["TypeModel", ...] = ()  # a struct's, or the one of a vector or an array
    count: int = 0  # of a vector's or an array's elements
    offsets: tuple[int, ...] = ()  # of a struct's members
    stored_size: int = 0  # how many bytes a load or a store touches
    align: int = 1

    @property
    def size(self) -> int:
        """Its size with its padding: the distance between the elements of an array."""
        return -(-self.stored_size // self.align) * self.align

    @property
    def scalar(self) -> "TypeModel":
        """A vector's element type, or else the type itself."""
        return self.members[0] if self.kind == "vector" else self

    @functools.cached_property
    def leaf_count(self) -> int:
        """How many scalars it is made of."""
        if self.kind in ("vector", "array"):
            return self.count * self.members[0].leaf_count
        if self.kind in ("struct", "void"):
            return sum(member.leaf_count for member in self.members)
        return 1

    @functools.cached_property
    def leaves(self) -> tuple["TypeModel", ...]:
        """The scalars that it is made of, in order."""
        if self.kind in ("vector", "array"):
            return self.members[0].leaves * self.count
        if self.kind in ("struct", "void"):
            return tuple(leaf for member in self.members for leaf in member.leaves)
        return (self,)

    def member(self, index: int) -> tuple["TypeModel", int]:
        """Returns the type and the byte offset of one member of a struct or an array."""
        if self.kind == "struct":
            return self.members[index], self.offsets[index]
        return self.members[0], index * self.members[0].size


VOID = TypeModel("void", "void")


class DataLayout:
    """Reads the types of one module."""

    def __init__(self, text: str, struct_bodies: Mapping[str, str]) -> None:
        self.text = text
        self.is_big_endian = "E" in text.split("-")
        self.pointer_bits = 64
        self.bodies = struct_bodies
        self._types = {"void": VOID}
        self._has_plain_pointers = True
        # Alignments in bits, by a specification's letter and then by width.
        self._alignments: dict[str, dict[int, int]] = {
            "i": {8: 8, 16: 16, 32: 32, 64: 32},
            "f": {},
            "v": {},
            "a": {0: 8},
            "p": {0: 64},
        }
        for match in filter(None, map(_SPECIFICATION.fullmatch, text.split("-"))):
            letter, width = match[1], int(match[2] or 0)
            if letter != "p":
                self._alignments[letter][width] = int(match[3])
            elif width == 0:
                self.pointer_bits = int(match[3])
                self._alignments["p"][0] = int(match[4])
                self._has_plain_pointers = match[6] in (None, match[3])

    def agrees_with(self, other: "DataLayout") -> bool:
        """Returns whether every type that can be written in both modules is the same in both."""
        names = self.bodies.keys() & other.bodies.keys()
        return self.text == other.text and all(
            self.bodies[name] == other.bodies[name] for name in names
        )

    def type(self, text: str) -> TypeModel:
        """Returns the type that is written so."""
        if text not in self._types:
            self._types[text] = self._read(self.bodies.get(text, text))
        return self._types[text]

    def vector_like(self, shape: TypeModel, element: TypeModel) -> TypeModel:
        """Returns a vector of `element` as long as `shape`, or `element` if that is a scalar."""
        if shape.text.startswith("<") and " x " in shape.text:
            length = shape.text[1:].rpartition(" x ")[0]
            return self.type(f"<{length} x {element.text}>")
        return element

    def _sized(self, letter: str, bits: int) -> tuple[int, int]:
        """Returns the stored size and the alignment of a scalar or a vector, both in bytes."""
        size = (bits + 7) // 8
        listed = self._alignments[letter]
        if letter == "i":
            bits = min((width for width in listed if width >= bits), default=max(listed))
        elif letter == "p":
            bits = 0
        if bits in listed:
            return size, max(listed[bits] // 8, 1)
        return size, 1 << (size - 1).bit_length()

    def _read(self, text: str) -> TypeModel:
        """Reads a type that is not a struct's name."""
        if text[0] == "i" and text[1:].isdigit():
            kind, bits = "int", int(text[1:])
        elif text in _FLOAT_BITS_OF_ANY_TARGET:
            kind, bits = "float", _FLOAT_BITS_OF_ANY_TARGET[text]
        elif text == "ptr" and self._has_plain_pointers:
            kind, bits = "ptr", self.pointer_bits
        elif text.startswith(("{", "<{")):
            return self._read_struct(text)
        elif text[0] in "[<" and not text.startswith("<vscale"):
            return self._read_sequence(text)
        else:
            return TypeModel("other", text)
        size, align = self._sized(kind[0], bits)
        return TypeModel(kind, text, bits, stored_size=size, align=align)

    def _read_sequence(self, text: str) -> TypeModel:
        """Reads an array or a vector."""
        length, _, element_text = text[1:-1].partition(" x ")
        element = self.type(element_text)
        count = int(length)
        text = f"{text[0]}{count} x {element.text}{text[-1]}"
        if element.kind == "other":
            return TypeModel("other", text)
        if text[0] == "[":
            size = count * element.size
            return TypeModel("array", text, 0, (element,), count, (), size, element.align)
        bits = count * element.bits
        return TypeModel("vector", text, bits, (element,), count, (), *self._sized("v", bits))

    def _read_struct(self, text: str) -> TypeModel:
        """Reads a struct, packed or not."""
        is_packed = text[0] == "<"
        reader = ItemReader(text[1:-1] if is_packed else text).enter()
        members = []
        while member_text := reader.type():
            members.append(self.type(member_text))
        text = f"{{ {', '.join(member.text for member in members)} }}"
        if len(text) > _LONGEST_TEXT:
            # Spelling out structs within structs could take all memory.
            digest = hashlib.sha256(text.encode()).hexdigest()
            text = f"{{ {digest}, ptr }}" if "ptr" in text else f"{{ {digest} }}"
        if is_packed:
            text = f"<{text}>"
        if any(member.kind == "other" for member in members):
            return TypeModel("other", text)
        offsets = []
        end = 0
        align = 1
        for member in members:
            if not is_packed:
                end += -end % member.align
                align = max(align, member.align)
            offsets.append(end)
            end += member.size
        end += -end % align
        if not is_packed:
            align = max(align, self._alignments["a"][0] // 8)
        return TypeModel("struct", text, 0, tuple(members), 0, tuple(offsets), end, align)
