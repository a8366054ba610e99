"""Puts a call of a checking function before each access to memory in a module."""

import itertools
import re
from collections.abc import Iterator

from passexplorer.ir import types
from passexplorer.ir.module_text import ModuleText
from passexplorer.ir.parsing import ParsedInstruction, opcode_of, parse_instruction
from passexplorer.ir.syntax import Operand

_CHECK = '@"passexplorer.check"'
_RANGE_CALL = re.compile(r"@(?:llvm\.)?(memcpy|memmove|memset|memcmp|bcmp)[.(]")
# For each function, whether it writes through each of its pointers. The length is its third.
_RANGE_WRITES = {
    **{"memcpy": (True, False), "memmove": (True, False), "memset": (True,)},
    **{"memcmp": (False, False), "bcmp": (False, False)},
}
_MASKED_CALL = re.compile(r"@llvm\.masked\.(load|store|gather|scatter)\.")


def _check_call(pointer: str, size: object, is_write: bool) -> str:
    """Returns the instruction that checks an access of `size` bytes at a pointer."""
    return f"  call void {_CHECK}(ptr {pointer}, i64 {size}, i32 {int(is_write)})"


class _Instrumenter:
    """Writes the checks for a module's lines, which it must be given in order."""

    def __init__(self, module: ModuleText) -> None:
        self._module = module
        self._names = (f'%"passexplorer.{number}"' for number in itertools.count())
        self._allocas: set[str] = set()

    def _may_be_an_array(self, pointer: Operand) -> bool:
        """Returns whether a pointer needs checking: it is not a global or an alloca itself."""
        return (
            pointer.type == "ptr" and pointer.text[0] != "@" and pointer.text not in self._allocas
        )

    def _range_checks(self, function: str, call: ParsedInstruction) -> Iterator[str]:
        """Yields the checks for a call that touches a range of bytes, such as memcpy."""
        if len(call.operands) < 4 or not types.integer_bits(call.operands[2].type):
            return
        length_type, length = call.operands[2]
        if length_type != "i64":
            conversion = "zext" if types.integer_bits(length_type) < 64 else "trunc"
            original_length = length
            length = next(self._names)
            yield f"  {length} = {conversion} {length_type} {original_length} to i64"
        for pointer, is_write in zip(call.operands, _RANGE_WRITES[function], strict=False):
            if self._may_be_an_array(pointer):
                yield _check_call(pointer.text, length, is_write)

    def _lane_checks(self, call: ParsedInstruction) -> Iterator[str]:
        """Yields a check for each lane of a masked access. A lane that is off has size 0."""
        is_write = call.type == "void"
        vector = call.operands[0].type if is_write else call.type
        pointer_index = 1 if is_write else 0
        pointer = call.operands[pointer_index]
        lanes = types.vector_length(vector)
        element = types.element_of(vector)
        if not lanes.isdigit() or types.element_of(pointer.type) != "ptr":
            return
        mask = next(
            operand
            for operand in call.operands[pointer_index:]
            if operand.type == f"<{lanes} x i1>"
        )
        for lane in range(int(lanes)):
            address, is_on, size = itertools.islice(self._names, 3)
            if pointer.type == "ptr":
                yield f"  {address} = getelementptr {element}, ptr {pointer.text}, i64 {lane}"
            else:
                yield f"  {address} = extractelement {pointer.type} {pointer.text}, i64 {lane}"
            yield f"  {is_on} = extractelement {mask.type} {mask.text}, i64 {lane}"
            yield f"  {size} = select i1 {is_on}, i64 {self._module.layout.size(element)}, i64 0"
            yield _check_call(address, size, is_write)

    def checks_before(self, line: str) -> Iterator[str]:
        """Yields the instructions that check the memory that a line accesses, if any."""
        opcode = opcode_of(line)
        if line.startswith("define "):
            self._allocas.clear()
        elif not line.startswith("  "):
            return
        elif opcode == "alloca":
            self._allocas.add(self._parse(line).result)
        elif opcode in ("load", "store", "atomicrmw", "cmpxchg"):
            access = self._parse(line)
            if opcode == "load":
                pointer = access.operands[0]
                accessed_type = access.type
            elif opcode == "store":
                pointer = access.operands[1]
                accessed_type = access.operands[0].type
            else:
                pointer = access.operands[0]
                accessed_type = access.operands[1].type
            if self._may_be_an_array(pointer):
                yield _check_call(
                    pointer.text, self._module.layout.stored_size(accessed_type), opcode != "load"
                )
        elif opcode == "call" and (called := _RANGE_CALL.search(line)):
            call = self._parse(line)
            if _RANGE_CALL.match(f"{call.operands[-1].text}("):
                yield from self._range_checks(called[1], call)
        elif opcode == "call" and _MASKED_CALL.search(line):
            yield from self._lane_checks(self._parse(line))

    def _parse(self, line: str) -> ParsedInstruction:
        return parse_instruction(line, self._module.struct_bodies)


def _checking_function(guarded: range, allowed: list[range], report: int) -> Iterator[str]:
    """Yields the lines of the function that every check calls."""
    yield f"define internal void {_CHECK}(ptr %pointer, i64 %size, i32 %is_write) nounwind {{"
    yield "  %address = ptrtoint ptr %pointer to i64"
    yield "  br label %range0"
    for index, span in enumerate(allowed):
        yield f"range{index}:"
        yield f"  %offset{index} = sub i64 %address, {span.start}"
        yield f"  %left{index} = sub i64 {len(span)}, %offset{index}"
        yield f"  %starts{index} = icmp ule i64 %offset{index}, {len(span)}"
        yield f"  %ends{index} = icmp ule i64 %size, %left{index}"
        yield f"  %fits{index} = and i1 %starts{index}, %ends{index}"
        yield f"  br i1 %fits{index}, label %fine, label %range{index + 1}"
    yield f"range{len(allowed)}:"
    yield f"  %offset = sub i64 %address, {guarded.start}"
    yield f"  %is_guarded = icmp ult i64 %offset, {len(guarded)}"
    yield "  %is_access = icmp ne i64 %size, 0"
    yield "  %is_wrong = and i1 %is_guarded, %is_access"
    yield "  br i1 %is_wrong, label %wrong, label %fine"
    yield "wrong:"
    yield f"  call void inttoptr (i64 {report} to ptr)(i64 %address, i64 %size, i32 %is_write)"
    yield "  unreachable"
    yield "fine:"
    yield "  ret void"
    yield "}"


def with_access_checks(module: str, guarded: range, allowed: list[range], report: int) -> str:
    """Returns a module that stops before touching an address that is `guarded` and not `allowed`.

    It then calls the function at the address `report` with the address, the size, and 1 for a write
    or 0 for a read. That function must not return.
    """
    instrumenter = _Instrumenter(ModuleText(module))
    lines = []
    for line in module.split("\n"):
        lines += [*instrumenter.checks_before(line), line]
    return "\n".join([*lines, *_checking_function(guarded, allowed, report)])
