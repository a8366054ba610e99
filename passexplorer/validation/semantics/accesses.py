"""Allocas and their lifetimes, loads and stores."""

from collections.abc import Callable, Iterator

from passexplorer.ir.model.layout import TypeModel
from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import contents, regions
from passexplorer.validation.semantics.contents import (
    ALL_POISON,
    NUMBER,
    POINTER,
    UNINITIALISED,
    ByteSpan,
    Read,
)
from passexplorer.validation.semantics.memory import OVERLAP, alive_part, size_part
from passexplorer.validation.semantics.regions import MemoryRegion
from passexplorer.validation.semantics.shapes import repack
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.value_attributes import (
    apply_value_attributes,
    metadata_as_attributes,
)
from passexplorer.validation.semantics.values import (
    TOKEN,
    UNDEF,
    Scalar,
    Scalars,
    leaves_of,
    merge_values,
)
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

_MOST_VOUCHED_BYTES = 256


class MemoryAccess:
    """A pointer that an instruction reads or writes through, if `happens` holds."""

    def __init__(
        self,
        state: ExecutionState,
        instruction: InstructionModel,
        position: int,
        pointer: Scalar,
        happens: Term = TRUE,
    ) -> None:
        self.state = state
        self.instruction = instruction
        self.pointer = pointer
        self.happens = happens
        roots = state.context.origins.roots(instruction.operands[position])
        self.regions = regions.regions_of(state, pointer, roots)
        self.tag = state.context.tags.number(instruction)
        # Whether a speculated load breaks its tag or `noalias`. It is then poison, not undefined.
        self.is_poisoned_by_aliasing = FALSE

    def _undefined_if(self, condition: Term, reason: str) -> None:
        """Makes the behaviour undefined if the access happens, and a condition holds."""
        self.state.undefined_if(terms.and_(self.happens, condition), reason)

    def size(self, count: int) -> Term:
        """Returns a number of bytes as a term."""
        return terms.constant(count, self.pointer.bits.sort)

    def check(self, size: Term, align: int, is_write: bool) -> None:
        """Adds the undefined behaviour of accessing some bytes."""
        state, pointer = self.state, self.pointer
        if size.value == 0:
            return
        self._undefined_if(pointer.poison, "the pointer is poison")
        self._undefined_if(state.environment.varies(pointer), "the pointer is undef")
        if self.happens is FALSE or state.ub is TRUE:
            return
        state.environment.observe_access(pointer, size, is_write)
        for region in self.regions:
            violations = [
                (regions.is_outside(state, region, pointer.bits, size), "is outside its object"),
            ]
            # A load from an alloca outside its lifetime gives poison.
            if is_write or not (region.local and region.local.kind == "alloca"):
                is_dead = terms.not_(regions.is_alive(state, region))
                violations.append((is_dead, "is to an object that is not alive"))
            if is_write:
                is_constant = terms.not_(regions.is_writable(state, region))
                violations.append((is_constant, "writes to an object that is read-only"))
            for violation, reason in violations:
                is_invalid = terms.and_(region.condition, violation)
                if "volatile" not in self.instruction.flags:
                    self._undefined_if(is_invalid, f"the access {reason}")
                elif is_invalid is not FALSE:
                    # It may be to a device, at any address, so it tells nothing of the pointer.
                    state.environment.approximate(f"a volatile access {reason}")
        is_misaligned = regions.is_misaligned(state, pointer, align)
        self._undefined_if(is_misaligned, f"the address is not a multiple of {align}")
        if state.context.shared.has_noalias and not state.environment.is_exact:
            self._restrict_to_source_bytes(size, is_write)

    def _restrict_to_source_bytes(self, size: Term, is_write: bool) -> None:
        """Requires the target to access only bytes that the source accesses in the same object.

        A `noalias` parameter has an object to itself, but other pointers may reach the bytes that
        the source leaves alone. One arbitrary byte stands for all that the source does not write,
        and another for all that it does not access. A speculated load gives poison instead of
        undefined behaviour, and several may do so at once. So for those, an arbitrary set of bytes
        stands for all that the source does not access.
        """
        context = self.state.context
        for region in self.regions:
            if region.local and region.local.address:
                continue
            if self.instruction in context.speculated_loads:
                self.is_poisoned_by_aliasing = terms.or_(
                    self.is_poisoned_by_aliasing, self._touches_unaccessed_bytes(region, size)
                )
                continue
            reason = "a `noalias` parameter may share these bytes"
            if context.vouches_for_bytes and 0 < (size.value or 0) <= _MOST_VOUCHED_BYTES:
                self._undefined_if(self._touches_unaccessed_bytes(region, size), reason)
            for name in ("unaccessed", "unwritten") if is_write else ("unaccessed",):
                offset = terms.sub(terms.variable(f"{name} address", size.sort), self.pointer.bits)
                strays = terms.and_(
                    region.condition,
                    terms.equal(terms.variable(f"{name} object", TOKEN), region.provenance),
                    terms.ult(offset, size),
                )
                self._undefined_if(strays, reason)

    def _touches_unaccessed_bytes(self, region: MemoryRegion, size: Term) -> Term:
        """Returns whether an access of constant size touches a byte that the source does not."""
        assert size.value is not None
        addresses = (terms.plus(self.pointer.bits, offset) for offset in range(size.value))
        are_in_set = (
            terms.apply("is unaccessed", BOOL, region.provenance, address) for address in addresses
        )
        return terms.and_(region.condition, terms.or_(*are_in_set))

    def claim(self, tag: int, offset: int, size: Term, is_write: bool) -> None:
        """Adds the undefined behaviour of an alias tag on some of the bytes."""
        if not tag or self.happens is FALSE or self.state.ub is TRUE:
            return
        context = self.state.context
        is_speculated = self.instruction in context.speculated_loads
        if is_speculated and context.environment.is_exact:
            return
        address = terms.plus(self.pointer.bits, offset)
        for region in self.regions:
            if self._has_claims(region) or context.environment.is_exact:
                span = ByteSpan(region.provenance, address, size)
                misuse = context.environment.misuses_tags(context.shared.tags, tag, is_write, *span)
                reason = "it overlaps an access from which its alias metadata sets it apart"
                misuse = terms.and_(region.condition, misuse)
                if is_speculated:
                    self.is_poisoned_by_aliasing = terms.or_(self.is_poisoned_by_aliasing, misuse)
                else:
                    self._undefined_if(misuse, reason)

    def _has_claims(self, region: MemoryRegion) -> bool:
        """Returns whether alias tags count in an object."""
        return region.root not in self.state.context.without_claims

    def _tag_in(self, region: MemoryRegion) -> int:
        """Returns the tag by which reads may look past writes in an object."""
        return self.tag if self._has_claims(region) and not self.state.environment.is_exact else 0

    def read(self, offset: int, size: int, kind: str) -> Scalar:
        """Returns some bytes as a NUMBER, a POINTER or a BYTE."""
        address = terms.plus(self.pointer.bits, offset)
        choices = []
        for region in self.regions:
            tracks_undef = self.state.context.shared.tracks_all_undef
            tracks_undef |= bool(region.local and region.local.tracks_undef)
            read = Read(region.provenance, address, size, kind, self._tag_in(region), tracks_undef)
            value = self.state.context.reader.read(regions.contents_of(self.state, region), read)
            choices.append((region.condition, (value,)))
        return merge_values(choices)[0]

    def write(self, offset: int, size: Term, change: Callable[[Term, ByteSpan, int], Term]) -> None:
        """Changes some bytes. `change` gets the contents, those bytes and a tag."""
        memory = self.state.memory
        address = terms.plus(self.pointer.bits, offset)
        changes = {}
        for region in self.regions:
            before = earlier = memory[region.part]
            if region.local and region.local.address is address and region.local.size is size:
                earlier = UNINITIALISED
            after = change(
                earlier, ByteSpan(region.provenance, address, size), self._tag_in(region)
            )
            changes[region.part] = terms.ite(
                terms.and_(self.happens, region.condition), after, before
            )
        self.state.memory = memory.with_parts(changes)

    def store(self, offset: int, value: Scalar, kind: str) -> None:
        """Stores a scalar of whole bytes."""
        size = self.size(value.bits.sort // 8)
        self.write(offset, size, lambda old, span, tag: contents.store(old, span, value, kind, tag))

    def fill(self, offset: int, size: Term, byte: Scalar) -> None:
        """Sets a range of bytes to the same value."""
        self.write(offset, size, lambda old, span, tag: contents.fill(old, span, byte, tag))


def _stored_units(kind: TypeModel, offset: int = 0) -> Iterator[tuple[TypeModel, int]]:
    """Yields the scalars of a type with their offsets. A vector of partial bytes stays whole."""
    if kind.kind in ("struct", "array"):
        for index in range(kind.count if kind.kind == "array" else len(kind.members)):
            member, start = kind.member(index)
            yield from _stored_units(member, offset + start)
    elif kind.kind == "vector" and kind.scalar.bits % 8 == 0:
        for index in range(kind.count):
            yield kind.scalar, offset + index * kind.scalar.stored_size
    else:
        yield kind, offset


def _padding(state: ExecutionState, bits: Term) -> Term:
    """Returns the bits that fill up the last byte of a number that is stored."""
    return state.environment.read("padding", -bits.sort % 8, bits)


def _unpadded(state: ExecutionState, stored: Scalar, width: int) -> Scalar:
    """Returns a loaded number whose width is not a whole number of bytes, without its padding.

    Its value is only known if it was stored with the same type.
    """
    bits = terms.extract(stored.bits, 0, width)
    has_same_type = terms.equal(terms.concat(_padding(state, bits), bits), stored.bits)
    if has_same_type is not TRUE and stored.poison is not TRUE and stored.undef is not UNDEF:
        state.environment.approximate(f"an i{width} is loaded from what may be another type")
        bits = terms.ite(has_same_type, bits, terms.apply("unpadded", width, stored.bits))
    return stored._replace(bits=bits)


def load_value(access: MemoryAccess, kind: TypeModel) -> Scalars:
    """Reads a value of any type."""
    leaves_of(kind)  # Raises if the type is not modelled.
    state = access.state
    scalars: list[Scalar] = []
    for unit, offset in _stored_units(kind):
        access.claim(access.tag, offset, access.size(unit.stored_size), is_write=False)
        scalar = access.read(offset, unit.stored_size, POINTER if unit.kind == "ptr" else NUMBER)
        scalar = scalar._replace(poison=terms.or_(scalar.poison, access.is_poisoned_by_aliasing))
        if unit.bits % 8:
            scalar = _unpadded(state, scalar, unit.bits)
        if unit.kind == "vector":
            _refuse_packed_poison(state, scalar)
        scalars += repack(state, access.instruction, (scalar,), unit.scalar.bits)
    return tuple(scalars)


def _refuse_packed_poison(state: ExecutionState, scalar: Scalar) -> None:
    """Gives up where a vector of partial bytes has poison, since memory keeps it by the byte."""
    if scalar.poison is not FALSE:
        breaks = state.environment.breaks("the poison lanes of a packed vector matter", scalar.bits)
        state.undefined_if(terms.and_(scalar.poison, breaks), "a packed vector has poison")


def store_value(access: MemoryAccess, kind: TypeModel, value: Scalars) -> None:
    """Writes a value of any type. The padding of an aggregate becomes undef."""
    state = access.state
    leaves_stored = end = 0
    for unit, offset in (*_stored_units(kind), (None, kind.stored_size)):
        if offset > end:
            access.fill(end, access.size(offset - end), state.environment.padding_byte)
        if unit is None:
            break
        lanes = value[leaves_stored : leaves_stored + unit.leaf_count]
        (scalar,) = repack(state, access.instruction, lanes, unit.bits)
        if unit.kind == "vector":
            _refuse_packed_poison(state, scalar)
        if unit.bits % 8:
            if unit.bits > 8 and state.context.shared.layout.is_big_endian:
                reason = f"the LangRef does not say where big-endian memory has an i{unit.bits}"
                state.environment.approximate(reason)
            scalar = scalar._replace(bits=terms.concat(_padding(state, scalar.bits), scalar.bits))
        access.claim(access.tag, offset, access.size(unit.stored_size), is_write=True)
        access.store(offset, scalar, POINTER if unit.kind == "ptr" else NUMBER)
        leaves_stored += unit.leaf_count
        end = offset + unit.stored_size


def with_metadata(state: ExecutionState, instruction: InstructionModel, value: Scalars) -> Scalars:
    """Returns a loaded value, or the result of a call, as the instruction's metadata leaves it."""
    if attributes := metadata_as_attributes(state, instruction):
        roots = state.context.origins.roots_of_result(instruction)
        return apply_value_attributes(
            state, value, instruction.type, [attributes], roots, "the result"
        )
    return value


def load(state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]) -> Scalars:
    """Executes a load that is not atomic. For a volatile one, this is only the plain access."""
    access = MemoryAccess(state, instruction, 0, operands[0][0])
    access.check(access.size(instruction.type.stored_size), instruction.align, is_write=False)
    if state.ub is TRUE and state.environment.is_exact:
        return ()
    for region in access.regions:
        is_dead = regions.contents_of(state, region) is ALL_POISON
        state.poison_if(terms.truth(is_dead), "the alloca is outside its lifetime")
    value = load_value(access, instruction.type)
    # The metadata of a volatile load speaks of its result, which a device may decide.
    return value if instruction.flags else with_metadata(state, instruction, value)


def store(state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]) -> Scalars:
    """Executes a store that is neither volatile nor atomic."""
    kind = instruction.operands[0].type
    access = MemoryAccess(state, instruction, 1, operands[1][0])
    access.check(access.size(kind.stored_size), instruction.align, is_write=True)
    store_value(access, kind, operands[0])
    return ()


def alloca(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars:
    """Executes alloca."""
    local = state.context.locals[instruction.name]
    assert local.address
    if local.size is None:
        (count,) = operands[0]
        state.require_defined(count, "the number of elements")
        width = local.address.sort
        factors = (
            terms.resize(count.bits, width),
            terms.constant(instruction.element_type.size, width),
        )
        size = terms.mul(*factors)
        is_huge = terms.or_(terms.overflows("mul", *factors, False), terms.is_negative(size))
        state.undefined_if(is_huge, "the object is too large")
        state.memory = state.memory.with_parts({size_part(local.part): size})
    return (Scalar(local.address, provenance=local.provenance),)


def mark_lifetime(
    starts: bool, state: ExecutionState, instruction: InstructionModel, _: list[Scalars]
) -> Scalars:
    """Executes llvm.lifetime.start or llvm.lifetime.end. Either forgets the contents."""
    pointer = instruction.operands[0]
    if pointer.form is not Form.POISON:
        part = state.context.locals[pointer.text].part
        changes = {
            part: UNINITIALISED if starts else ALL_POISON,
            alive_part(part): terms.truth(starts),
        }
        if starts and part in state.context.shared.watched_parts:
            changes[OVERLAP] = terms.or_(state.memory[OVERLAP], _overlaps(state, part))
        state.memory = state.memory.with_parts(changes)
    return ()


def _overlaps(state: ExecutionState, part: str) -> Term:
    """Returns whether an alloca is in the arbitrary set of OVERLAP, with another that is alive."""
    watched = state.context.shared.watched_parts
    is_in_set = {name: terms.variable(f"{name} is in the set", BOOL) for name in watched}
    others = (
        terms.and_(is_in_set[name], state.memory[alive_part(name)])
        for name in watched
        if name != part
    )
    return terms.and_(is_in_set[part], terms.or_(*others))
