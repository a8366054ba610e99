"""Finds the definitions that IR text refers to: metadata nodes, struct types and comdats.

Each goes by its spelling, such as `!12`, `%struct.pair` or `$f`.
"""

import re

from passexplorer.ir.names import NAME, STRING, spelling_of

_NODE = re.compile(rf"{STRING}|(!\d+)")
_LOCAL = re.compile(rf"{STRING}|blockaddress\([^)]*\)|; preds = .*|(%{NAME})")
_COMDAT = re.compile(rf"{STRING}|(?<= )(comdat)(?:\((\${NAME})\)|(?=[ ,]|$))")
_DEFINED = re.compile(rf"[!%$]{NAME}")
# A type may be spelled just as a value is, so only what is on either side tells them apart.
_AFTER_VALUE = (
    *(" = ", " to ", " ]", "(", " unwind ", " syncscope("),
    *(" unordered", " monotonic", " acquire", " release", " acq_rel", " seq_cst"),
)
_BEFORE_VALUE = ("label ", "within ")
_AFTER_TYPE = (" ", "*")
_BEFORE_TYPE = (
    *("(", "{ ", " x ", " alloca ", " inalloca ", " load ", " volatile ", " atomic "),
    *(" getelementptr ", " inbounds ", " nuw ", " nusw ", " landingpad "),
)


def is_type_at(text: str, start: int, end: int) -> bool:
    """Whether the `%name` between two offsets of one instruction or header names a type."""
    if text.startswith(_AFTER_VALUE, end) or text.endswith(_BEFORE_VALUE, 0, start):
        return False
    if text.startswith(_AFTER_TYPE, end) or text.endswith(_BEFORE_TYPE, 0, start):
        return True
    # In a list of types. The one value that follows a comma is the last operand of its instruction.
    is_last = end == len(text) or text.startswith(", !", end)
    return text.endswith(", ", 0, start) and (not is_last or " = va_arg " in text)


def module_flags_in(preamble: str) -> list[int]:
    """Returns the numbers of the metadata nodes that a module's own lines list as its flags."""
    lists = (line for line in preamble.split("\n") if line.startswith("!llvm.module.flags = "))
    return [int(node[1:]) for line in lists for node in nodes_in(line)]


def nodes_in(text: str) -> list[str]:
    """The metadata nodes that some IR or machine code names."""
    return [node for node in _NODE.findall(text) if node]


def types_in(text: str) -> list[str]:
    """The struct types that some IR names."""
    names = (match for match in _LOCAL.finditer(text) if match[1])
    return [match[1] for match in names if is_type_at(text, *match.span())]


def comdats_in(header: str, name: str) -> list[str]:
    """A list with the comdat of a global, given its first line and its name; or an empty list."""
    matches = _COMDAT.findall(header)
    return [named or spelling_of(name, "$") for is_comdat, named in matches if is_comdat]


def parts_of(definition: str) -> tuple[str, list[str]]:
    """The name that a line defines, and the metadata nodes and types that it refers to."""
    match = _DEFINED.match(definition)
    name = match[0] if match else ""
    body = definition[len(name) :]
    types = types_in(body) if "%" in body else []
    return name, nodes_in(body) + types
