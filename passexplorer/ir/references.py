"""The definitions that text refers to: metadata nodes, struct types and comdats.

Each goes by its spelling, such as `!12`, `%struct.pair` or `$f`.
"""

import re

from passexplorer.ir.names import NAME, STRING, spelling_of

_NODE = re.compile(rf"{STRING}|(!\d+)")
_LOCAL = re.compile(rf"{STRING}|blockaddress\([^)]*\)|; preds = .*|(%{NAME})")
_COMDAT = re.compile(rf"{STRING}|(?<= )(comdat)(?:\((\${NAME})\)|(?=[ ,]|$))")
_DEFINED = re.compile(rf"[!%$]{NAME}")
# A type may be spelled just as a value is, so only what is on either side tells them apart.
_AFTER_VALUE = (" = ", " to ", " ]", "(", " unwind ")
_BEFORE_VALUE = ("label ", "within ")
_BEFORE_TYPE = (
    *("(", "{ ", " x ", " alloca ", " inalloca ", " load ", " volatile ", " atomic "),
    *(" getelementptr ", " inbounds ", " nuw ", " nusw ", " landingpad "),
)


def _is_type(text: str, start: int, end: int) -> bool:
    if text.startswith(_AFTER_VALUE, end) or text.endswith(_BEFORE_VALUE, 0, start):
        return False
    if text.startswith(" ", end) or text.endswith(_BEFORE_TYPE, 0, start):
        return True
    # In a list of types. The one value that follows a comma is the last operand of its instruction.
    is_last = end == len(text) or text.startswith(", !", end)
    return text.endswith(", ", 0, start) and (not is_last or " = va_arg " in text)


def nodes_in(text: str) -> list[str]:
    """The metadata nodes that some IR or machine code names."""
    return [node for node in _NODE.findall(text) if node]


def types_in(text: str) -> list[str]:
    """The struct types that some IR names."""
    return [each[1] for each in _LOCAL.finditer(text) if each[1] and _is_type(text, *each.span())]


def comdats_in(header: str, name: str) -> list[str]:
    """The comdat of a global, if it has one, given its own line and its name."""
    found = _COMDAT.findall(header)
    return [named or spelling_of(name, "$") for is_comdat, named in found if is_comdat]


def parts_of(definition: str) -> tuple[str, list[str]]:
    """What a line defines, and the definitions that it refers to."""
    match = _DEFINED.match(definition)
    own = match[0] if match else ""
    rest = definition[len(own) :]
    return own, nodes_in(rest) + (types_in(rest) if "%" in rest else [])
