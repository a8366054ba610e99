"""Finds, from a function's text alone, what is written on every path before it is read."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.operands import ranges_in
from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.origins import COPYING_INTRINSICS, HARMLESS_INTRINSICS

# Ranges of offsets from a pointer. Each has its start, and the offset after its end.
_Ranges = frozenset[tuple[int, int]]
_Place = TypeVar("_Place")
_BLOCK_INTRINSICS = (*COPYING_INTRINSICS, "@llvm.memset.")
_WITH_ACCESSES = frozenset(("load", "store", "atomicrmw", "cmpxchg", "va_arg"))


def unwritten_before(
    function: FunctionModel,
    at_entry: frozenset[_Place],
    after: Callable[[InstructionModel, frozenset[_Place]], frozenset[_Place]],
) -> Iterator[tuple[InstructionModel, frozenset[_Place]]]:
    """Yields each instruction with the places that some path to it leaves unwritten, if any.

    `after` gives what is still unwritten after an instruction. An instruction may be yielded more
    than once, with more places each time.
    """
    at_start = {function.entry.label: at_entry}
    waiting = [function.entry.label]
    while waiting:
        block = function.blocks[waiting.pop()]
        unwritten = at_start[block.label]
        for instruction in (*block.instructions, block.terminator):
            if unwritten:
                yield instruction, unwritten
            unwritten = after(instruction, unwritten)
        for label in block.successors:
            if label not in at_start or not unwritten <= at_start[label]:
                at_start[label] = at_start.get(label, frozenset()) | unwritten
                waiting.append(label)


def offset_from(function: FunctionModel, base: str, pointer: Expression) -> int | None:
    """Returns how many bytes a pointer lies after another, if that is a plain constant."""
    offset = 0
    while pointer.text != base:
        step = function.definitions.get(pointer.text)
        if not step or step.opcode != "getelementptr":
            return None
        pointer, *indices = step.operands
        kind = step.element_type
        for position, index in enumerate(indices):
            if index.form is not Form.NUMBER or kind.kind in ("vector", "other"):
                return None
            number = index.number % (1 << index.type.bits)
            if number >> (index.type.bits - 1):
                number -= 1 << index.type.bits
            if position:
                kind, start = kind.member(number)
                offset += start
            else:
                offset += number * kind.size
    return offset


class _Initialisation:
    """Follows the writes and the reads through one parameter that has `initializes`."""

    def __init__(self, side: FunctionContext, parameter: str) -> None:
        self._side = side
        self._parameter = parameter

    def _offset(self, pointer: Expression) -> int | None:
        """Returns how many bytes a pointer lies after the parameter, if that is plain."""
        return offset_from(self._side.function, self._parameter, pointer)

    def _writes(self, instruction: InstructionModel) -> Iterator[tuple[Expression, int, int]]:
        """Yields each pointer that an instruction is sure to write through, and the offsets."""
        operands = instruction.operands
        if instruction.opcode == "store" and not instruction.flags:
            yield operands[1], 0, operands[0].type.stored_size
        elif instruction.callee_name.startswith(_BLOCK_INTRINSICS):
            if operands[2].form is Form.NUMBER and operands[3].text == "false":
                yield operands[0], 0, operands[2].number
        elif instruction.opcode == "call":
            contract = self._side.origins.contract(instruction)
            for index, operand in enumerate(operands):
                if "byval" not in contract.argument(index):
                    for low, high in ranges_in(contract.argument(index).get("initializes", "")):
                        yield operand, low, high

    def after(self, instruction: InstructionModel, unwritten: _Ranges) -> _Ranges:
        """Returns what is still unwritten after an instruction."""
        for pointer, low, high in self._writes(instruction) if unwritten else ():
            if (offset := self._offset(pointer)) is not None:
                pieces = [(start, min(end, offset + low)) for start, end in unwritten]
                pieces += [(max(start, offset + high), end) for start, end in unwritten]
                unwritten = frozenset((start, end) for start, end in pieces if start < end)
        return unwritten

    def _may_reach(self, pointer: Expression, size: int | None, unwritten: _Ranges) -> bool:
        """Returns whether an access of some size, if that is known, may be to unwritten bytes."""
        if self._parameter not in self._side.origins.roots(pointer):
            return False
        offset = self._offset(pointer)
        if offset is None or size is None:
            return bool(unwritten)
        return any(start < offset + size and offset < end for start, end in unwritten)

    def reads_or_returns_early(self, instruction: InstructionModel, unwritten: _Ranges) -> bool:
        """Returns whether an instruction returns, or may read, while some bytes are unwritten."""
        opcode, operands, callee = instruction.opcode, instruction.operands, instruction.callee_name
        if opcode == "ret":
            return True
        if opcode == "load":
            return self._may_reach(operands[0], instruction.type.stored_size, unwritten)
        if opcode == "store" and not instruction.flags:
            return False
        if opcode in _WITH_ACCESSES:
            return any(self._may_reach(operand, None, unwritten) for operand in operands)
        if not instruction.call or callee.startswith(HARMLESS_INTRINSICS):
            return False
        if callee.startswith(_BLOCK_INTRINSICS) and operands[3].text == "false":
            size = operands[2].number if operands[2].form is Form.NUMBER else None
            return self._may_reach(operands[1], size, unwritten)
        contract = self._side.origins.contract(instruction)
        is_exposed = self._parameter in self._side.origins.exposed_before(instruction)
        if is_exposed and contract.touches("other"):
            return True
        return any(
            self._may_reach(
                operand, None, self._unwritten_for_callee(instruction, operand, unwritten)
            )
            for index, operand in enumerate(operands)
            if "read" in contract.uses[index].accesses or "byval" in contract.argument(index)
        )

    def _unwritten_for_callee(
        self, call: InstructionModel, argument: Expression, unwritten: _Ranges
    ) -> _Ranges:
        """Returns the unwritten bytes that a callee may read through one of its arguments."""
        roots = self._side.origins.roots
        others = [item for item in call.operands if item is not argument]
        has_other_way = any(self._parameter in roots(item) for item in others)
        return unwritten if has_other_way else self.after(call, unwritten)


def plainly_initialises(side: FunctionContext, parameter: str, ranges: str) -> bool:
    """Returns whether every path writes a parameter's `initializes` before it reads or returns."""
    steps = _Initialisation(side, parameter)
    unwritten = unwritten_before(side.function, frozenset(ranges_in(ranges)), steps.after)
    return not any(steps.reads_or_returns_early(*point) for point in unwritten)
