"""Finds, from the target's text alone, where its loads may give undef.

Tracking undef makes proofs harder, so all other memory reads as one value. The source may make that
choice anywhere, but for the target it is only right where there can be no undef.
"""

from collections.abc import Iterator

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.control_flow import has_undef, tainted_values
from passexplorer.validation.semantics.origins import COPYING_INTRINSICS, OUTSIDE
from passexplorer.validation.semantics.values import NotModelledError
from passexplorer.validation.semantics.written_bytes import offset_from, unwritten_before

# Ranges of bytes. Each has the name of its alloca, its start, and the offset after its end.
_Ranges = frozenset[tuple[str, int, int]]
_LARGER_THAN_ANY_OBJECT = 1 << 64
_COPIES = (*COPYING_INTRINSICS, "@memcpy", "@memmove")
_FILLS = ("@llvm.memset.", "@memset")
_MASKED_LOADS = ("@llvm.masked.load.", "@llvm.masked.gather.")
_MASKED_STORES = ("@llvm.masked.store.", "@llvm.masked.scatter.")
_ATOMIC_UPDATES = ("atomicrmw", "cmpxchg")


def _length(call: InstructionModel) -> int | None:
    """Returns how many bytes a copy or a fill writes, if that is a constant."""
    length = call.operands[2]
    return length.number % (1 << length.type.bits) if length.form is Form.NUMBER else None


def _calls(instruction: InstructionModel, names: tuple[str, ...]) -> bool:
    """Returns whether an instruction calls one of some copying or filling functions."""
    return instruction.callee_name.startswith(names) and len(instruction.operands) >= 3


def _read_by(instruction: InstructionModel) -> tuple[Expression, int | None] | None:
    """Returns the pointer that an instruction loads or copies from, and any known size."""
    if instruction.opcode == "load":
        return instruction.operands[0], instruction.type.stored_size
    if instruction.opcode in _ATOMIC_UPDATES or instruction.callee_name.startswith(_MASKED_LOADS):
        return instruction.operands[0], None
    if _calls(instruction, _COPIES):
        return instruction.operands[1], _length(instruction)
    return None


class _UnwrittenBytes:
    """Follows which bytes of a function's allocas may not have been written yet."""

    def __init__(self, side: FunctionContext, sizes: dict[str, int | None]) -> None:
        self._side = side
        self._all = frozenset(
            (name, 0, _LARGER_THAN_ANY_OBJECT if size is None else size)
            for name, size in sizes.items()
        )

    def _writes(self, instruction: InstructionModel) -> Iterator[tuple[Expression, int | None]]:
        """Yields each pointer that is surely written through, and the size; None is everything."""
        operands = instruction.operands
        if instruction.opcode == "store":
            yield operands[1], operands[0].type.stored_size
        elif _calls(instruction, (*_COPIES, *_FILLS)):
            yield operands[0], _length(instruction) or 0
        elif instruction.call and not instruction.callee_name.startswith("@llvm."):
            # What a callee may have written is assumed not to be undef.
            contract = self._side.origins.contract(instruction)
            for index, (operand, use) in enumerate(zip(operands, contract.uses, strict=True)):
                if "write" in use.accesses and "byval" not in contract.argument(index):
                    yield operand, None

    def _after(self, instruction: InstructionModel, unwritten: _Ranges) -> _Ranges:
        """Returns what is still unwritten after an instruction."""
        if instruction.callee_name.startswith("@llvm.lifetime.start."):
            name = instruction.operands[0].text
            return unwritten | {whole for whole in self._all if whole[0] == name}
        for pointer, size in self._writes(instruction) if unwritten else ():
            roots = self._side.origins.roots(pointer)
            ranges = {item for item in unwritten if roots == {item[0]}}
            if ranges and size is None:
                unwritten -= ranges
            elif ranges and size:
                offset = offset_from(self._side.function, min(roots), pointer)
                if offset is not None:
                    pieces = [(name, low, min(high, offset)) for name, low, high in ranges]
                    pieces += [(name, max(low, offset + size), high) for name, low, high in ranges]
                    unwritten = unwritten - ranges | {item for item in pieces if item[1] < item[2]}
        return unwritten

    def readers(self) -> dict[InstructionModel, set[str]]:
        """Returns the instructions that may read unwritten bytes, with the allocas of those."""
        function = self._side.function
        readers: dict[InstructionModel, set[str]] = {}
        for instruction, unwritten in unwritten_before(function, self._all, self._after):
            if not (read := _read_by(instruction)):
                continue
            pointer, size = read
            roots = self._side.origins.roots(pointer)
            for name, low, high in unwritten:
                if name in roots:
                    offset = offset_from(function, name, pointer)
                    if offset is None or size is None or low - size < offset < high:
                        readers.setdefault(instruction, set()).add(name)
        return readers


def _written_with_undef(
    side: FunctionContext, readers: set[InstructionModel]
) -> Iterator[Expression]:
    """Yields the pointers through which undef may be written, if some instructions read it."""
    tainted = tainted_values(side.function, {reader.name for reader in readers if reader.name})
    for instruction in side.function.instructions:
        operands = instruction.operands
        if instruction.opcode == "store" or instruction.callee_name.startswith(_MASKED_STORES):
            value, pointer = operands[:2]
        elif _calls(instruction, _FILLS):
            pointer, value = operands[:2]
        elif instruction.opcode in _ATOMIC_UPDATES:
            pointer, value = operands[0], operands[-1]
        else:
            if instruction in readers and _calls(instruction, _COPIES):
                yield operands[0]
            continue
        if value.text in tainted or has_undef(value):
            yield pointer


def _refuse_events(side: FunctionContext, readers: set[InstructionModel]) -> None:
    """Raises NotModelledError if undef may pass through an access that is treated as a call."""
    for instruction in side.function.instructions:
        flags = instruction.flags if instruction.opcode in ("load", "store") else frozenset()
        if instruction.opcode in ("fence", *_ATOMIC_UPDATES) or flags - {"volatile"}:
            raise NotModelledError("Atomics in a function that may load undef are not modelled.")
        if flags and instruction in readers:
            raise NotModelledError("A volatile load that may give undef is not modelled.")


def places_of_undef(side: FunctionContext, sizes: dict[str, int | None]) -> set[str]:
    """Returns the allocas from which undef may be read, and OUTSIDE if it may be from elsewhere.

    `sizes` has the size of each alloca, where that is a constant.
    """
    readers_of_unwritten = _UnwrittenBytes(side, sizes).readers()
    origins = {
        instruction: {root if root in sizes else OUTSIDE for root in side.origins.roots(read[0])}
        for instruction in side.function.instructions
        if (read := _read_by(instruction))
    }
    # The places to which undef may be written, or that hold it from the start.
    holders = {*sizes, OUTSIDE} if side.shared.tracks_all_undef else set()
    while True:
        readers = {
            *readers_of_unwritten,
            *(item for item, places in origins.items() if places & holders),
        }
        written = {
            root if root in sizes else OUTSIDE
            for pointer in _written_with_undef(side, readers)
            for root in side.origins.roots(pointer)
        }
        if written <= holders:
            break
        holders |= written
    if readers and not side.environment.is_exact:
        _refuse_events(side, readers)
    places = set[str]().union(*readers_of_unwritten.values())
    return places.union(*(origins[reader] & holders for reader in readers))
