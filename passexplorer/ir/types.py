"""What can be told of a type from its text."""

import re
from collections.abc import Mapping

from passexplorer.ir.syntax import Reader

_VECTOR = re.compile(r"<((?:vscale x )?\d+) x (.*)>", re.DOTALL)
_ARRAY = re.compile(r"\[\d+ x (.*)\]", re.DOTALL)


def integer_bits(kind: str) -> int:
    """The width of an integer type, or 0 for any other."""
    return int(kind[1:]) if kind[:1] == "i" and kind[1:].isdigit() else 0


def vector_length(kind: str) -> str:
    """Such as "4" or "vscale x 4", or "" if it is not a vector."""
    match = _VECTOR.fullmatch(kind)
    return match[1] if match else ""


def element_of(kind: str) -> str:
    """The element of a vector or an array. Any other type stays as it is."""
    match = _VECTOR.fullmatch(kind) or _ARRAY.fullmatch(kind)
    return match[match.lastindex or 0] if match else kind


def vector_of(length: str, element: str) -> str:
    """A vector, or for a length of "" just the element."""
    return f"<{length} x {element}>" if length else element


def member_of(kind: str, index: int, bodies: Mapping[str, str]) -> str:
    """A member of a struct or an array. `bodies` has what each named struct stands for."""
    body = bodies.get(kind, kind)
    if body.startswith("["):
        return element_of(body)
    members = Reader(body.removeprefix("<").removesuffix(">")).enter()
    for _ in range(index):
        members.type()
        members.skip(",")
    return members.type()


def bodies_of(definitions: list[str]) -> dict[str, str]:
    """What each named struct stands for, given lines such as `%pair = type { i32, i32 }`."""
    parts = (line.rpartition(" = type ") for line in definitions)
    return {name: body for name, is_type, body in parts if is_type}
