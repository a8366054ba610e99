"""The sizes and offsets of IR's types, on a machine with 64-bit pointers."""

import re
from collections.abc import Mapping

from passexplorer.ir import types
from passexplorer.ir.syntax import Reader

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}
# By width in bits, where a data layout says nothing.
_DEFAULT_ALIGNMENTS = {8: 8, 16: 16, 32: 32, 64: 32}


def scalar_bits(kind: str) -> int:
    """The width of a number or a pointer, or 0 for any other type."""
    return 64 if kind.startswith("ptr") else types.integer_bits(kind) or FLOAT_BITS.get(kind, 0)


def _rounded_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class TypeLayout:
    """Given a module's data layout, and what each of its named structs stands for."""

    def __init__(self, data_layout: str, struct_bodies: Mapping[str, str]) -> None:
        self._bodies = struct_bodies
        given = re.findall(r"\bi(\d+):(\d+)", data_layout)
        self._alignments = _DEFAULT_ALIGNMENTS | {int(bits): int(own) for bits, own in given}

    def _members(self, kind: str) -> list[str]:
        body = self._bodies.get(kind, kind).removeprefix("<").removesuffix(">")
        if not body.startswith("{"):
            return []
        reader, members = Reader(body).enter(), []
        while member := reader.type():
            members.append(member)
            reader.skip(",")
        return members

    def _is_packed(self, kind: str) -> bool:
        return self._bodies.get(kind, kind).startswith("<{")

    def _alignment(self, kind: str) -> int:
        if bits := types.integer_bits(kind):
            wide_enough = [width for width in self._alignments if width >= bits]
            return max(self._alignments[min(wide_enough, default=max(self._alignments))] // 8, 1)
        if scalar_bits(kind) or types.vector_length(kind):
            return 1 << (self.stored_size(kind) - 1).bit_length()
        if kind.startswith("["):
            return self._alignment(types.element_of(kind))
        if self._is_packed(kind):
            return 1
        return max(map(self._alignment, self._members(kind)), default=1)

    def offsets(self, struct: str) -> list[int]:
        """Where each member of a struct starts, and then where the last one ends."""
        starts, end = [], 0
        for member in self._members(struct):
            starts.append(
                end if self._is_packed(struct) else _rounded_up(end, self._alignment(member))
            )
            end = starts[-1] + self.size(member)
        return [*starts, end]

    def agrees_with(self, other: "TypeLayout", kind: str) -> bool:
        """Whether a type has the same size and offsets in another layout."""
        if kind.startswith("["):
            return self.agrees_with(other, types.element_of(kind))
        is_alike = (self.size(kind), self.offsets(kind)) == (other.size(kind), other.offsets(kind))
        return is_alike and all(self.agrees_with(other, member) for member in self._members(kind))

    def stored_size(self, kind: str) -> int:
        """How many bytes a load or a store of this type touches."""
        if length := types.vector_length(kind):
            return -(-int(length.split()[-1]) * scalar_bits(types.element_of(kind)) // 8)
        if kind.startswith("["):
            return int(kind[1:].split()[0]) * self.size(types.element_of(kind))
        return -(-scalar_bits(kind) // 8) or self.offsets(kind)[-1]

    def size(self, kind: str) -> int:
        """How many bytes apart two elements of an array of this type are."""
        return _rounded_up(self.stored_size(kind), self._alignment(kind))
