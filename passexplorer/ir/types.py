"""What can be told of a type from its text."""

import re
from collections.abc import Mapping

from passexplorer.ir.syntax import ItemReader

_VECTOR = re.compile(r"<((?:vscale x )?\d+) x (.*)>", re.DOTALL)
_ARRAY = re.compile(r"\[\d+ x (.*)\]", re.DOTALL)


def integer_bits(kind: str) -> int:
    """Returns the width of an integer type such as "i32", or 0 for any other type."""
    return int(kind[1:]) if kind[:1] == "i" and kind[1:].isdigit() else 0


def vector_length(kind: str) -> str:
    """Returns a vector type's length, such as "4" or "vscale x 4", or "" for any other type."""
    match = _VECTOR.fullmatch(kind)
    return match[1] if match else ""


def element_of(kind: str) -> str:
    """Returns the element type of a vector or an array. Any other type is returned as it is."""
    match = _VECTOR.fullmatch(kind) or _ARRAY.fullmatch(kind)
    return match[match.lastindex or 0] if match else kind


def vector_of(length: str, element: str) -> str:
    """Returns the type of a vector of `element`, or just `element` if the length is ""."""
    return f"<{length} x {element}>" if length else element


def member_of(kind: str, index: int, bodies: Mapping[str, str]) -> str:
    """Returns the type of a member of a struct or an array. `bodies` defines each named struct."""
    body = bodies.get(kind, kind)
    if body.startswith("["):
        return element_of(body)
    members = ItemReader(body.removeprefix("<").removesuffix(">")).enter()
    for _ in range(index):
        members.type()
        members.skip(",")
    return members.type()


def bodies_of(definitions: list[str]) -> dict[str, str]:
    """Returns each named struct's body by name, from lines like `%pair = type { i32, i32 }`."""
    parts = (line.rpartition(" = type ") for line in definitions)
    return {name: body for name, is_type, body in parts if is_type}
