"""The sizes and offsets of IR's types, in code that runs on a machine with 64-bit pointers."""

import re
from collections.abc import Mapping

from passexplorer.ir import types
from passexplorer.ir.model.layout import FLOAT_BITS, DataLayout, TypeModel


def scalar_bits(kind: str) -> int:
    """Returns the width in bits of a number or a pointer, or 0 for any other type."""
    if kind.startswith("ptr"):
        return 64
    return types.integer_bits(kind) or FLOAT_BITS.get(kind, 0)


class RunnableLayout(DataLayout):
    """A `DataLayout` in which every type has a size, for code that is to be called.

    Every pointer has 64 bits, a scalable vector has its least length, and an unknown type has no
    bytes. Only the alignments of integers are taken from the module's data layout.
    """

    def __init__(self, data_layout: str, struct_bodies: Mapping[str, str]) -> None:
        super().__init__("-".join(re.findall(r"\bi\d+:\d+", data_layout)), struct_bodies)

    def _read(self, text: str) -> TypeModel:
        if text.startswith("ptr") or text.endswith("*"):
            text = "ptr"
        elif text.startswith("<vscale x "):
            text = "<" + text.removeprefix("<vscale x ")
        if text and (model := super()._read(text)).kind != "other":
            return model
        return TypeModel("void", text)

    def offsets(self, struct: str) -> tuple[int, ...]:
        """Returns the byte at which each member of a struct starts."""
        return self.type(struct).offsets

    def size(self, kind: str) -> int:
        """Returns a type's size with its padding: the distance between elements of an array."""
        return self.type(kind).size

    def stored_size(self, kind: str) -> int:
        """Returns how many bytes a load or a store touches, which omits a struct's last padding."""
        model = self.type(kind)
        if model.kind == "struct" and model.members:
            return model.offsets[-1] + model.members[-1].size
        return model.stored_size

    def lays_out_alike(self, other: "RunnableLayout", kind: str) -> bool:
        """Returns whether a type has the same size and offsets in another layout."""
        return _are_alike(self.type(kind), other.type(kind))


def _are_alike(first: TypeModel, second: TypeModel) -> bool:
    """Returns whether two layouts of one type agree in all their sizes and offsets."""
    if first.kind != "array" and (first.size, first.offsets) != (second.size, second.offsets):
        return False
    return first.kind == "vector" or all(map(_are_alike, first.members, second.members))
