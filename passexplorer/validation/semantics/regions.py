"""Finds the object that a pointer points into: its bounds, its lifetime and its contents."""

from typing import NamedTuple

from passexplorer.validation import terms
from passexplorer.validation.semantics.contents import kind_of
from passexplorer.validation.semantics.memory import FREES, SHARED, alive_part, size_part
from passexplorer.validation.semantics.objects import LocalObject
from passexplorer.validation.semantics.origins import Roots
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import NO_OBJECT, Scalar
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term


class MemoryRegion(NamedTuple):
    """An object that a pointer points into if `condition` holds. `root` names a local object."""

    condition: Term
    provenance: Term
    part: str
    root: str = ""
    local: LocalObject | None = None


def regions_of(state: ExecutionState, pointer: Scalar, roots: Roots) -> list[MemoryRegion]:
    """Returns the objects that a pointer may point into. Exactly one's condition holds."""
    local_objects = state.context.locals
    if state.environment.is_exact:
        # The provenance is a constant, and is all that counts.
        roots = frozenset((*local_objects, SHARED))
    names = sorted(
        local_objects.keys() & roots, key=lambda name: local_objects[name].provenance.params
    )
    regions = []
    for name in names:
        local = local_objects[name]
        condition = terms.equal(pointer.provenance, local.provenance)
        if len(roots) == 1 or condition is TRUE:
            return [MemoryRegion(TRUE, local.provenance, local.part, name, local)]
        if condition is not FALSE:
            regions.append(MemoryRegion(condition, local.provenance, local.part, name, local))
    is_shared = terms.not_(terms.or_(*(region.condition for region in regions)))
    part = state.environment.part_of(pointer.provenance) or SHARED
    return [*regions, MemoryRegion(is_shared, pointer.provenance, part)]


def bounds_of(state: ExecutionState, region: MemoryRegion) -> tuple[Term, Term]:
    """Returns the address at which an object starts, and its size. They outlast the object."""
    if region.local and region.local.address:
        return region.local.address, region.local.size or state.memory[size_part(region.part)]
    shared = state.context.shared
    width = shared.layout.pointer_bits
    if variable := shared.globals.by_provenance.get(region.provenance):
        return variable.address, variable.size
    if region.provenance is NO_OBJECT:
        return terms.constant(0, width), terms.constant(0, width)
    return state.environment.bounds(region.provenance, width)


def is_alive(state: ExecutionState, region: MemoryRegion) -> Term:
    """Returns whether an object has been made, and is not yet freed or out of its lifetime."""
    if region.local and region.local.address:
        return state.memory[alive_part(region.part)]
    if region.provenance in state.context.shared.globals.by_provenance:
        return TRUE
    frees = state.memory[FREES]
    others = []
    while kind_of(frees) == "freed":
        frees, freed = frees.args
        others.append(terms.differs(freed, region.provenance))
    return terms.and_(*others, state.environment.read("alive", BOOL, frees, region.provenance))


def is_writable(state: ExecutionState, region: MemoryRegion) -> Term:
    """Returns whether an object may be stored to."""
    if region.local and region.local.address:
        return TRUE
    if variable := state.context.shared.globals.by_provenance.get(region.provenance):
        return terms.truth(variable.is_writable)
    return state.environment.read("writable", BOOL, region.provenance)


def contents_of(state: ExecutionState, region: MemoryRegion) -> Term:
    """Returns the contents that a load from an object reads."""
    variable = state.context.shared.globals.by_provenance.get(region.provenance)
    if variable and variable.contents:
        return variable.contents
    return state.memory[region.part]


def is_outside(
    state: ExecutionState, region: MemoryRegion, address: Term, size: Term | None = None
) -> Term:
    """Returns whether some bytes lie outside an object. With no size, its end counts as inside."""
    start, extent = bounds_of(state, region)
    offset = terms.sub(address, start)
    if size is None:
        return terms.ult(extent, offset)
    variable = state.context.shared.globals.by_provenance.get(region.provenance)
    end = None if offset.value is None or size.value is None else offset.value + size.value
    if variable and end is not None and end <= variable.least_size:
        return FALSE
    return terms.or_(terms.ult(extent, size), terms.ult(terms.sub(extent, size), offset))


def is_misaligned(state: ExecutionState, pointer: Scalar, align: int) -> Term:
    """Returns whether a pointer's address is not a multiple of a power of two."""
    zeros = min(align.bit_length() - 1, pointer.bits.sort)
    if not zeros:
        return FALSE
    state.environment.observe_alignment(pointer, align)
    if terms.known_zeros(pointer.bits) >= zeros:
        return FALSE
    base, offset = terms.split_offset(pointer.bits)
    # Leaving out whole steps gives one term for all the fields of a struct.
    address = terms.plus(base, offset % align) if base else pointer.bits
    return terms.not_(terms.is_zero(terms.extract(address, 0, zeros)))


def is_inaccessible(
    state: ExecutionState, regions: list[MemoryRegion], address: Term, size: Term
) -> Term:
    """Returns whether some bytes are not all within a live object."""
    violations = []
    for region in regions:
        is_dead = terms.not_(is_alive(state, region))
        violation = terms.or_(is_outside(state, region, address, size), is_dead)
        violations.append(terms.and_(region.condition, violation))
    return terms.or_(*violations)
