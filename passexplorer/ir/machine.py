"""Takes a machine instruction apart."""

import re

from passexplorer.errors import InputError
from passexplorer.ir.names import NAME, STRING
from passexplorer.ir.parsing import ParsedInstruction
from passexplorer.ir.syntax import Operand

# Flags, such as frame-setup, have no capitals.
_START = re.compile(r" +(?:([^=]*?) = )?(?:[-a-z]+ )*(\w+)")
_OPERAND = re.compile(rf"(?:{STRING}|\([^)]*\)|<[^>]*>|\[[^]]*]|\{{[^}}]*}}|[^,])+")
_REGISTER = re.compile(
    rf"(?:[-a-z]+ )*(%\d+|[%$]{NAME})(?:\.\w+)?(?::(\w+))?(?:\((?!tied)(.*?)\))?"
)
_TRAILERS = (" :: ", ", debug-location ", " debug-location ", ", debug-instr-number ")


def opcode_of(instruction: str) -> str:
    """Returns a machine instruction's opcode, without parsing the rest of it."""
    match = _START.match(instruction)
    return match[2] if match else ""


def _operand(text: str) -> Operand:
    """Parses one operand. A register loses its flags, and its class or generic type is its type."""
    register = _REGISTER.match(text)
    if not register:
        return Operand("", text)
    name, register_class, generic_type = register.groups()
    if name.startswith("%bb."):
        return Operand("label", name)
    return Operand(generic_type or register_class or "", name)


def parse_instruction(text: str) -> ParsedInstruction:
    """Parses a machine instruction. Its result is the first register that it defines."""
    start = _START.match(text)
    if not start:
        raise InputError(f"This is not a machine instruction, so the trace is damaged: {text!r}")
    rest = text[start.end() :]
    for trailer in _TRAILERS:
        rest = rest.partition(trailer)[0]
    operands = [_operand(piece.strip()) for piece in _OPERAND.findall(rest) if piece.strip()]
    kind, result = _operand(start[1].partition(",")[0]) if start[1] else ("", "")
    return ParsedInstruction(result, start[2], kind, operands, [])
