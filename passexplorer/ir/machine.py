"""Takes a machine instruction apart."""

import re

from passexplorer.errors import InputError
from passexplorer.ir.names import NAME, STRING
from passexplorer.ir.parsing import Parsed
from passexplorer.ir.syntax import Operand

# Flags, such as frame-setup, have no capitals.
_START = re.compile(r" +(?:([^=]*?) = )?(?:[-a-z]+ )*(\w+)")
_OPERAND = re.compile(rf"(?:{STRING}|\([^)]*\)|<[^>]*>|\[[^]]*]|\{{[^}}]*}}|[^,])+")
_REGISTER = re.compile(
    rf"(?:[-a-z]+ )*(%\d+|[%$]{NAME})(?:\.\w+)?(?::(\w+))?(?:\((?!tied)(.*?)\))?"
)
_TRAILERS = (" :: ", ", debug-location ", " debug-location ", ", debug-instr-number ")


def opcode_of(instruction: str) -> str:
    """The opcode alone."""
    match = _START.match(instruction)
    return match[2] if match else ""


def _operand(text: str) -> Operand:
    """A register goes without its flags, and has its class or its generic type as a type."""
    register = _REGISTER.match(text)
    if not register:
        return Operand("", text)
    kind = "label" if register[1].startswith("%bb.") else register[3] or register[2] or ""
    return Operand(kind, register[1])


def parse_instruction(text: str) -> Parsed:
    """Its result is the first register that it defines. Its operands follow its opcode."""
    if not (start := _START.match(text)):
        raise InputError(f"This is no machine instruction, so the trace is damaged: {text!r}")
    rest = text[start.end() :]
    for trailer in _TRAILERS:
        rest = rest.partition(trailer)[0]
    operands = [_operand(each.strip()) for each in _OPERAND.findall(rest) if each.strip()]
    kind, result = _operand(start[1].partition(",")[0]) if start[1] else ("", "")
    return Parsed(result, start[2], kind, operands, [])
