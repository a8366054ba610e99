"""The sizes and offsets of IR's types, on a machine with 64-bit pointers."""

import re
from collections.abc import Mapping

from passexplorer.ir import types
from passexplorer.ir.syntax import ItemReader

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}
# The alignment of an integer by its width, both in bits, where a data layout says nothing.
_DEFAULT_ALIGNMENTS = {8: 8, 16: 16, 32: 32, 64: 32}


def scalar_bits(kind: str) -> int:
    """Returns the width in bits of a number or a pointer, or 0 for any other type."""
    if kind.startswith("ptr"):
        return 64
    return types.integer_bits(kind) or FLOAT_BITS.get(kind, 0)


def _rounded_up(size: int, alignment: int) -> int:
    """Returns the size rounded up to a multiple of the alignment."""
    return (size + alignment - 1) // alignment * alignment


def _whole_bytes(bits: int) -> int:
    """Returns how many bytes are needed to hold this many bits."""
    return (bits + 7) // 8


class TypeLayout:
    """Computes types' sizes and offsets from a module's data layout and its named structs."""

    def __init__(self, data_layout: str, struct_bodies: Mapping[str, str]) -> None:
        self._bodies = struct_bodies
        declared = re.findall(r"\bi(\d+):(\d+)", data_layout)
        self._alignments = _DEFAULT_ALIGNMENTS | {
            int(bits): int(alignment) for bits, alignment in declared
        }

    def _members(self, kind: str) -> list[str]:
        """Returns the types of a struct's members. Any other type has none."""
        body = self._bodies.get(kind, kind).removeprefix("<").removesuffix(">")
        if not body.startswith("{"):
            return []
        reader = ItemReader(body).enter()
        members = []
        while member := reader.type():
            members.append(member)
            reader.skip(",")
        return members

    def _is_packed(self, kind: str) -> bool:
        """Returns whether a type is a packed struct, which has no padding."""
        return self._bodies.get(kind, kind).startswith("<{")

    def _alignment(self, kind: str) -> int:
        """Returns the alignment of a type in bytes."""
        if bits := types.integer_bits(kind):
            wide_enough = [width for width in self._alignments if width >= bits]
            width = min(wide_enough, default=max(self._alignments))
            return max(self._alignments[width] // 8, 1)
        if scalar_bits(kind) or types.vector_length(kind):
            return 1 << (self.stored_size(kind) - 1).bit_length()
        if kind.startswith("["):
            return self._alignment(types.element_of(kind))
        if self._is_packed(kind):
            return 1
        return max(map(self._alignment, self._members(kind)), default=1)

    def offsets(self, struct: str) -> list[int]:
        """Returns the byte at which each member of a struct starts, then where the last ends."""
        starts = []
        end = 0
        for member in self._members(struct):
            starts.append(
                end if self._is_packed(struct) else _rounded_up(end, self._alignment(member))
            )
            end = starts[-1] + self.size(member)
        return [*starts, end]

    def agrees_with(self, other: "TypeLayout", kind: str) -> bool:
        """Returns whether a type has the same size and offsets in another layout."""
        if kind.startswith("["):
            return self.agrees_with(other, types.element_of(kind))
        is_alike = (self.size(kind), self.offsets(kind)) == (other.size(kind), other.offsets(kind))
        return is_alike and all(self.agrees_with(other, member) for member in self._members(kind))

    def stored_size(self, kind: str) -> int:
        """Returns how many bytes a load or a store of this type touches."""
        if length := types.vector_length(kind):
            lanes = int(length.split()[-1])
            return _whole_bytes(lanes * scalar_bits(types.element_of(kind)))
        if kind.startswith("["):
            return int(kind[1:].split()[0]) * self.size(types.element_of(kind))
        return _whole_bytes(scalar_bits(kind)) or self.offsets(kind)[-1]

    def size(self, kind: str) -> int:
        """Returns a type's size with its padding: the distance between elements of an array."""
        return _rounded_up(self.stored_size(kind), self._alignment(kind))
