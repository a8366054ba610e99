"""What a function does with an argument, for code whose source's types are not known.

An argument is followed through phis, selects, address arithmetic, the allocas of unoptimised code,
and the functions that it is passed to.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.ir import types
from passexplorer.ir.module_text import ModuleText, Statement
from passexplorer.ir.names import name_of
from passexplorer.ir.parsing import first_type_in, words_after_opcode
from passexplorer.ir.syntax import Operand, constant_of
from passexplorer.ir.type_layout import scalar_bits

_FORWARDING_OPCODES = ("phi", "select", "freeze")
_CALLS = ("call", "invoke")
_TBAA_TYPES = {
    **{"_Bool": "i8", "bool": "i8", "short": "i16", "int": "i32", "long": "i64"},
    **{"long long": "i64", "_Float16": "half", "float": "float", "double": "double"},
}
# The C library's functions whose first argument is a string, and those whose second is one too.
_TAKES_A_STRING = re.compile(r"str(n?len|r?chr|n?dup|to\w+)|ato[ilf]+|f?puts|printf")
_TAKES_TWO_STRINGS = re.compile(r"str(n?(case)?cmp|n?cpy|n?cat|str|c?spn|pbrk)|sprintf")
_SIGNED = {"nsw", "sdiv", "srem", "ashr", "sext", "sitofp", "slt", "sle", "sgt", "sge"}
_UNSIGNED = {"nuw", "udiv", "urem", "lshr", "zext", "uitofp", "ult", "ule", "ugt", "uge"}


class Access(NamedTuple):
    """A scalar that is loaded or stored, at `offset` plus any multiple of `stride`, in bytes."""

    type: str
    offset: int
    stride: int


class _Use(NamedTuple):
    """An instruction that uses the argument, or a pointer at an offset from it."""

    function: str
    value: str
    statement: Statement
    offset: int
    stride: int


def _callee(statement: Statement) -> str:
    """Returns the name of the function that is called, or "" if this is no direct call."""
    if statement.parsed.opcode not in _CALLS:
        return ""
    callee = statement.parsed.operands[-1].text
    return name_of(callee) if callee.startswith("@") else ""


def _displacement(module: ModuleText, gep: Statement) -> tuple[int, int]:
    """Returns the bytes that a getelementptr adds: a constant, and the stride of the rest."""
    indexed_type = f"[0 x {first_type_in(gep.text)}]"
    offset = stride = 0
    for operand in gep.parsed.operands[1:]:
        index = constant_of(operand)
        if indexed_type.startswith("[") or types.vector_length(indexed_type):
            indexed_type = types.element_of(indexed_type)
            if index is None:
                stride = math.gcd(stride, module.layout.size(indexed_type))
            else:
                offset += int(index) * module.layout.size(indexed_type)
        else:
            offset += module.layout.offsets(indexed_type)[int(index or 0)]
            indexed_type = types.member_of(indexed_type, int(index or 0), module.struct_bodies)
    return offset, stride


def _derived_values(module: ModuleText, use: _Use) -> Iterator[tuple[str, str, int, int]]:
    """Yields the (function, name, offset, stride) of each value that a use derives from it."""
    function, value, statement, offset, stride = use
    parsed = statement.parsed
    body = module.body(function)
    if parsed.opcode in _FORWARDING_OPCODES and parsed.type != "i1":
        yield function, parsed.result, offset, stride
    elif parsed.opcode == "getelementptr" and parsed.operands[0].text == value:
        added_bytes, step = _displacement(module, statement)
        yield function, parsed.result, offset + added_bytes, math.gcd(stride, step)
    elif parsed.opcode == "store" and parsed.operands[0].text == value:
        slot = body.definitions.get(parsed.operands[1].text)
        if slot and slot.parsed.opcode == "alloca":
            for _, user in body.users[slot.parsed.result]:
                if user.opcode == "load" and user.type == parsed.operands[0].type:
                    yield function, user.result, offset, stride
    elif (callee := _callee(statement)) in module.functions:
        for passed, parameter in zip(
            parsed.operands[:-1], module.header(callee).arguments, strict=False
        ):
            if passed.text == value:
                yield callee, parameter.text, offset, stride


def _all_uses(module: ModuleText, function: str, argument: str) -> list[_Use]:
    """Returns every use of an argument and of the values derived from it, in callees too."""
    positions = {(function, argument): (0, 0)}
    waiting = list(positions)

    def uses_of(function: str, value: str) -> list[_Use]:
        users = module.body(function).users[value]
        return [_Use(function, value, user, *positions[function, value]) for user in users]

    while waiting:
        for use in uses_of(*waiting.pop()):
            for holder, value, offset, stride in _derived_values(module, use):
                # A value with several offsets, as in a loop, gets a stride that covers them all.
                known = positions.get((holder, value))
                if known:
                    known_offset, known_stride = known
                    stride = math.gcd(known_stride, stride, offset - known_offset)
                    offset = known_offset
                if (offset, stride) != known:
                    positions[holder, value] = offset, stride
                    waiting.append((holder, value))
    return [use for key in positions for use in uses_of(*key)]


def _type_by_tbaa(module: ModuleText, instruction: str) -> str:
    """Returns the scalar type that a load's or a store's TBAA tag names, or ""."""
    tag = re.search(r"!tbaa (!\d+)", instruction)
    access = re.match(r"!\{!\d+, (!\d+)", module.nodes.get(tag[1], "")) if tag else None
    name = re.match(r'!\{!"([^"]*)"', module.nodes.get(access[1], "")) if access else None
    return _TBAA_TYPES.get(name[1], "") if name else ""


def _is_copied(module: ModuleText, function: str, value: Operand) -> bool:
    """Returns whether a stored value is a constant, or was only loaded from elsewhere."""
    definition = module.body(function).definitions.get(value.text)
    is_loaded = definition is not None and definition.parsed.opcode == "load"
    return is_loaded or not value.text.startswith("%")


def _takes_string_at(callee: str, position: int) -> bool:
    """Returns whether a C library function takes a string as its argument at this position."""
    if _TAKES_TWO_STRINGS.fullmatch(callee):
        return position < 2
    return position == 0 and bool(_TAKES_A_STRING.fullmatch(callee))


def _accessed_type(module: ModuleText, use: _Use) -> tuple[str, bool]:
    """Returns the type as which a use treats the memory, or "", and whether that is sure.

    It is not sure for bytes that are only moved, since LLVM moves any of them as integers.
    """
    text, parsed = use.statement
    position = [operand.text for operand in parsed.operands].index(use.value)
    callee = _callee(use.statement)
    if parsed.opcode == "load":
        users = module.body(use.function).users[parsed.result]
        accessed_type = parsed.type
        is_sure = any(user.parsed.opcode != "store" for user in users)
    elif parsed.opcode == "store" and position == 1:
        accessed_type = parsed.operands[0].type
        is_sure = not _is_copied(module, use.function, parsed.operands[0])
    elif parsed.opcode in ("atomicrmw", "cmpxchg") and position == 0:
        accessed_type = parsed.operands[1].type
        is_sure = True
    elif parsed.opcode == "getelementptr" and position == 0 and first_type_in(text) != "i8":
        stepped = first_type_in(text)
        return (stepped if scalar_bits(stepped) else ""), False
    elif callee.startswith("llvm.masked."):
        accessed_type = parsed.operands[0].type if parsed.type == "void" else parsed.type
        is_sure = True
    elif _takes_string_at(callee, position):
        return "i8", True
    else:
        return "", True
    if named := _type_by_tbaa(module, text):
        return named, True
    return types.element_of(accessed_type), is_sure


def accesses_through(module: ModuleText, function: str, pointer: str) -> list[Access]:
    """Returns the scalars that a function reads or writes through an argument such as "%p"."""
    sure: set[Access] = set()
    unsure: set[Access] = set()
    for use in _all_uses(module, function, pointer):
        kind, is_sure = _accessed_type(module, use)
        if scalar_bits(kind):
            accesses = sure if is_sure else unsure
            accesses.add(Access(kind, use.offset, use.stride))
    return sorted(sure or unsure, key=lambda access: (access.offset, access))


def is_used_as_signed(module: ModuleText, function: str, integer: str) -> bool:
    """Returns whether an argument is compared as signed, or only computed with as signed."""
    words = set()
    for use in _all_uses(module, function, integer):
        text, parsed = use.statement
        flags = words_after_opcode(text)
        if parsed.opcode == "icmp" and _SIGNED.intersection(flags):
            # LLVM tests the top bit of an unsigned number in these two ways.
            if (flags[-1], parsed.operands[1].text) not in (("slt", "0"), ("sgt", "-1")):
                return True
        elif parsed.opcode in ("shl", "lshr", "ashr") and parsed.operands[0].text != use.value:
            continue
        if "nneg" not in flags and not {"nuw", "nsw"} <= set(flags):
            words |= {parsed.opcode, *flags}
    return bool(words & _SIGNED) and not words & _UNSIGNED
