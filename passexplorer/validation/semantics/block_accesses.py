"""Intrinsics that access many bytes or lanes at once: memset, memcpy, and the masked ones."""

import math

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import contents, regions
from passexplorer.validation.semantics.accesses import MemoryAccess, load_value, store_value
from passexplorer.validation.semantics.contents import ByteSpan
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import (
    NotModelledError,
    Scalars,
    merge_values,
)
from passexplorer.validation.terms import FALSE, TRUE, Term


def _checked_block_access(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars], position: int
) -> tuple[MemoryAccess, Term]:
    """Checks the access to one operand of memset or memcpy, and returns it with its size."""
    (pointer,), (length,) = operands[position], operands[2]
    state.require_defined(length, "the length")
    size = terms.resize(length.bits, pointer.bits.sort)
    is_huge = terms.differs(terms.resize(size, length.bits.sort), length.bits)
    state.undefined_if(is_huge, "the length is greater than any object")
    access = MemoryAccess(state, instruction, position, pointer, terms.not_(terms.is_zero(size)))
    is_write = position == 0
    access.check(size, 1, is_write)
    access.claim(access.tag, 0, size, is_write)
    for offset, count, tag in state.context.tags.fields.get(instruction, ()):
        access.claim(tag, offset, access.size(count), is_write)
    # A write of no bytes changes nothing, so it needs no condition.
    access.happens = terms.truth(size.value != 0)
    return access, size


def set_memory(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes memset. The library's function also returns its first argument."""
    access, size = _checked_block_access(state, instruction, operands, 0)
    (byte,) = operands[1]
    access.fill(0, size, byte._replace(bits=terms.extract(byte.bits, 0, 8)))
    return operands[0][: instruction.type.leaf_count]


def copy_memory(
    may_overlap: bool, state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes memcpy or memmove. The library's functions also return their first argument."""
    origin, size = _checked_block_access(state, instruction, operands, 1)
    access, _ = _checked_block_access(state, instruction, operands, 0)
    for region in origin.regions:
        for other in access.regions:
            if not may_overlap and region.part == other.part:
                gap = terms.sub(access.pointer.bits, origin.pointer.bits)
                overlaps = terms.and_(
                    region.condition,
                    other.condition,
                    terms.equal(region.provenance, other.provenance),
                    terms.not_(terms.is_zero(gap)),
                    terms.or_(terms.ult(gap, size), terms.ult(terms.negate(gap), size)),
                )
                state.undefined_if(overlaps, "the two blocks overlap")
    copied = regions.contents_of(state, origin.regions[-1])
    provenance = origin.regions[-1].provenance
    for region in reversed(origin.regions[:-1]):
        copied = terms.ite(region.condition, regions.contents_of(state, region), copied)
    start = ByteSpan(provenance, origin.pointer.bits, size)
    access.write(0, size, lambda old, span, tag: contents.copy(old, span, copied, start, tag))
    return operands[0][: instruction.type.leaf_count]


def masked_access(
    is_write: bool, state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes llvm.masked.load, store, gather or scatter."""
    position = 1 if is_write else 0
    pointers, mask = operands[position : position + 2]
    element = instruction.operands[0 if is_write else 2].type.scalar
    if element.bits % 8 or not instruction.call:
        raise NotModelledError("A masked access to partial bytes is not modelled.")
    align = int(instruction.call.argument_attributes[position].get("align", 1))
    is_contiguous = instruction.operands[position].type.kind == "ptr"
    results = []
    for index, bit in enumerate(mask):
        if bit.poison is not FALSE or bit.undef.value != 0:
            is_unclear = terms.or_(bit.poison, state.environment.varies(bit))
            breaks = state.environment.breaks("a mask may have poison", pointers[0].bits)
            state.undefined_if(terms.and_(is_unclear, breaks), "the mask has poison")
        offset = index * element.stored_size if is_contiguous else 0
        pointer = pointers[0 if is_contiguous else index]
        pointer = pointer._replace(bits=terms.plus(pointer.bits, offset))
        access = MemoryAccess(state, instruction, position, pointer, terms.to_truth(bit.bits))
        access.check(access.size(element.stored_size), math.gcd(align, offset), is_write)
        if is_write:
            store_value(access, element, (operands[0][index],))
        elif access.happens is FALSE:
            results.append(operands[2][index])
        else:
            loaded = load_value(access, element)
            results += merge_values([(access.happens, loaded), (TRUE, (operands[2][index],))])
    return tuple(results)
