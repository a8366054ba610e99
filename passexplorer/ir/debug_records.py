"""Reads what tells a debugger where a variable is: debug records, intrinsics and DBG_ instructions.

All three become a `DebugRecord`, so nothing else needs to know which LLVM printed them.
"""

import enum
import re
from typing import NamedTuple

from passexplorer.ir.machine import opcode_of
from passexplorer.ir.names import NAME, STRING, unescaped

_RECORD = re.compile(r"    #dbg_(value|declare|declare_value|assign)\((.*)\)$")
_INTRINSIC = re.compile(r"  .*?@llvm\.dbg\.(value|declare|addr|assign)\((.*)\).*, !dbg (!\d+)")
_PUNCTUATION = re.compile(rf"{STRING}|[(\[{{<]|[)\]}}>]|, ")
_FRAGMENT = re.compile(r"(?:, )?DW_OP_LLVM_fragment, (\d{1,20}), (\d{1,20})$")
_LAST_NAME = re.compile(rf"[%@]{NAME}$")
_LOCATION = re.compile(r",? debug-location (!\d+).*")
_NODE = re.compile(r"!\d{1,9}")
_MACHINE_REGISTER = re.compile(r"(?:[-a-z]+ )*(%\d+|\$\w+)")
_INSTRUCTION_NUMBER = re.compile(r"dbg-instr-ref\((\d{1,9}), (\d{1,9})\)")
_NO_VALUES = ("poison", "undef", "!{}", "$noreg")
# A variable's bytes are the bits of an integer. Those past this many count as the last one.
MOST_BYTES = 4096
ALL_BYTES = -1


class RecordKind(enum.Enum):
    """How a record gives a variable's location."""

    # From here on, the variable has the value of the operands.
    VALUE = enum.auto()
    # From here on, the variable is in memory, at the operands' address.
    INDIRECT = enum.auto()
    # Throughout its scope, the variable is in memory, at the operand's address.
    HOME = enum.auto()
    # From here on, the variable has the value that numbered machine instructions define.
    INSTRUCTION = enum.auto()


class DebugRecord(NamedTuple):
    """One statement of where a variable is."""

    kind: RecordKind
    # The number of the variable's node. Machine code usually gives only its name.
    variable: int | str
    # The number of the DILocation, which says which inlined copy of the variable is meant.
    location: int
    # Values, constants or registers; "7:0" is operand 0 of instruction number 7. There are none if
    # the record says that the variable has no location from here on.
    operands: tuple[str, ...]
    # The operations of its DIExpression, without the fragment.
    expression: str
    # The bytes of the variable that it is about, as the bits of an integer.
    byte_mask: int


def bytes_of_bits(offset: int, size: int) -> int:
    """The mask of the bytes that some bits of a variable lie in."""
    first = min(offset // 8, MOST_BYTES - 1)
    end = min((offset + size + 7) // 8, MOST_BYTES)
    return (1 << max(end, first)) - (1 << first)


def _split_arguments(text: str) -> list[str]:
    """Split text at the commas that are outside brackets and strings."""
    arguments, depth, start = [], 0, 0
    for mark in _PUNCTUATION.finditer(text):
        if mark[0] in "([{<":
            depth += 1
        elif mark[0] in ")]}>":
            depth -= 1
        elif mark[0] == ", " and depth == 0:
            arguments.append(text[start : mark.start()])
            start = mark.end()
    return [*arguments, text[start:]]


def _ir_value(typed_value: str) -> str:
    """An operand of IR without its type. A constant expression or an aggregate is kept whole."""
    if name := _LAST_NAME.search(typed_value):
        return name[0]
    if typed_value.endswith((")", ">", "]", "}")):
        return typed_value
    return typed_value.rpartition(" ")[2]


def _ir_operands(argument: str) -> list[str]:
    """The operands in a record's first argument, which is one value or a DIArgList."""
    if _NODE.fullmatch(argument):
        # An empty node stands for a value that has been deleted.
        return ["undef"]
    if argument.startswith("!DIArgList("):
        values = _split_arguments(argument.removeprefix("!DIArgList(")[:-1])
        return [_ir_value(value) for value in values]
    return [_ir_value(argument)]


def _machine_operand(text: str) -> str:
    """An operand of a DBG_ instruction, without a register's flags and class."""
    if reference := _INSTRUCTION_NUMBER.fullmatch(text):
        return f"{reference[1]}:{reference[2]}"
    if register := _MACHINE_REGISTER.match(text):
        return register[1]
    return text if text.startswith("%") else _ir_value(text)


def _make_record(
    kind: RecordKind, variable: str, location: str, operands: list[str], expression: str
) -> DebugRecord:
    """Put a record together from the text of its parts. Raises `ValueError` if one is malformed."""
    if not _NODE.fullmatch(location) or not (_NODE.fullmatch(variable) or variable[:2] == '!"'):
        raise ValueError(variable)
    operations = expression.removeprefix("!DIExpression(").removesuffix(")")
    byte_mask = ALL_BYTES
    if fragment := _FRAGMENT.search(operations):
        byte_mask = bytes_of_bits(int(fragment[1]), int(fragment[2]))
        operations = operations[: fragment.start()]
    if any(operand in _NO_VALUES for operand in operands):
        operands = []
    elif operands in ([], [""]):
        # The expression alone computes the value.
        operands = [""] if operations else []
    name_or_node = unescaped(variable[1:]) if variable[1] == '"' else int(variable[1:])
    return DebugRecord(
        kind, name_or_node, int(location[1:]), tuple(operands), operations, byte_mask
    )


def _ir_record(name: str, arguments: list[str], location: str) -> DebugRecord:
    """The record of a `#dbg_NAME` or a call of `llvm.dbg.NAME`."""
    value, variable, expression, *assignment = arguments
    kinds = {"declare": RecordKind.HOME, "addr": RecordKind.INDIRECT}
    record = _make_record(
        kinds.get(name, RecordKind.VALUE), variable, location, _ir_operands(value), expression
    )
    if name == "assign":
        _, address, address_expression = assignment
        home = _make_record(
            RecordKind.HOME, variable, location, _ir_operands(address), address_expression
        )
        # Which assignments are really in that memory is only decided in instruction selection.
        if home.operands:
            return home._replace(byte_mask=record.byte_mask)
    return record


def _machine_record(line: str) -> DebugRecord | None:
    """The record of a DBG_ instruction, or None if that is not about a variable."""
    opcode = opcode_of(line)
    location = _LOCATION.search(line)
    if opcode not in ("DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF") or not location:
        return None
    arguments = _split_arguments(line[: location.start()].partition(f"{opcode} ")[2])
    kind = RecordKind.INSTRUCTION if opcode == "DBG_INSTR_REF" else RecordKind.VALUE
    if arguments[0].startswith("!"):
        variable, expression, *operands = arguments
    elif opcode == "DBG_INSTR_REF":
        # LLVM 15 and older print this form.
        number, operand, variable, expression = arguments
        operands = [f"dbg-instr-ref({number}, {operand})"]
    else:
        operand, offset, variable, expression = arguments
        operands = [operand]
        if not offset.endswith("$noreg"):
            kind = RecordKind.INDIRECT
    operands = [_machine_operand(operand) for operand in operands]
    return _make_record(kind, variable, location[1], operands, expression)


def is_for_debugger(line: str) -> bool:
    """Whether a line of IR or machine code is no code, but only tells a debugger something."""
    if line.startswith("    #dbg_") or line.lstrip().startswith("DBG_"):
        return True
    return " @llvm.dbg." in line and "call " in line


def record_in(line: str) -> DebugRecord | None:
    """The record of a line that `is_for_debugger`, or None if it is not about a variable.

    Raises `ValueError` if the line is malformed.
    """
    if match := _RECORD.match(line):
        *arguments, location = _split_arguments(match[2])
        return _ir_record(match[1], arguments, location)
    if line.lstrip().startswith("DBG_"):
        return _machine_record(line)
    if match := _INTRINSIC.match(line):
        arguments = [text.removeprefix("metadata ") for text in _split_arguments(match[2])]
        return _ir_record(match[1], arguments, match[3])
    return None
