"""Python's numbers as IR's constants."""

import numbers
import re
from dataclasses import dataclass

_INTEGER_TYPE = re.compile(r"(?:<.* x )?i(\d+)>?")


@dataclass(frozen=True)
class Constant:
    """A constant with its type, as in `Constant("i32", 5)`, to give to an edit.

    `value` is a number, None for all zeros, or text as IR writes it, such as "poison" or "null". A
    plain number will do wherever the type is known, as for the second operand of an `add`.
    """

    type: str
    value: int | float | str | None

    def __post_init__(self) -> None:
        # This lets a user give one of llvmlite's types in place of text.
        object.__setattr__(self, "type", str(self.type))


def spelled(value: object, kind: str) -> str:
    """Returns a Python value as IR writes a constant of type `kind`, without the type.

    An integer must fit in the type, as signed or as unsigned.
    """
    if value is None or isinstance(value, str):
        return value or "zeroinitializer"
    if not isinstance(value, numbers.Real):
        raise TypeError(f"Expected a value or a number, not {value!r}.")
    integer = _INTEGER_TYPE.fullmatch(kind)
    if not integer:
        if not re.search(r"half|float|double|fp\d+", kind):
            raise TypeError(f"Expected {kind}, and {value!r} is a number.")
        return repr(float(value))
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"Expected {kind}, and {value!r} is not an integer.")
    number = int(value)
    width = int(integer[1])
    if not -(2 ** (width - 1)) <= number < 2**width:
        raise ValueError(f"{number} does not fit in {kind}. To wrap it round, write % 2**{width}.")
    return str(number)


def c_string(text: str) -> Constant:
    """Returns text as a constant array of bytes, in UTF-8 and with a null at the end."""
    data = text.encode() + b"\0"
    return Constant(f"[{len(data)} x i8]", 'c"' + "".join(f"\\{byte:02X}" for byte in data) + '"')
