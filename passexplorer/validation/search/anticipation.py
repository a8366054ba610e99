"""Works out at a loop's cut what a later instruction would give, and what a stack slot holds."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.loops import Cycle
from passexplorer.validation.search.walking import Arrival, Walk
from passexplorer.validation.semantics import contents
from passexplorer.validation.semantics.contents import (
    NUMBER,
    POINTER,
    UNINITIALISED,
    ByteSpan,
    Read,
)
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.execution import compute, is_in_table
from passexplorer.validation.semantics.forgetting import written_parts
from passexplorer.validation.semantics.memory import MemoryState
from passexplorer.validation.semantics.objects import LocalObject
from passexplorer.validation.semantics.values import Scalars
from passexplorer.validation.terms import Term

_MOST_STEPS = 24


class Anticipation(NamedTuple):
    """What an instruction would give, unless it or one that it depends on is undefined."""

    value: Scalars
    undefined: Term


def _has_no_effect(context: FunctionContext, instruction: InstructionModel) -> bool:
    """Whether an instruction only computes a value from its operands and from memory."""
    if instruction.opcode in ("phi", "alloca", "landingpad", "invoke"):
        return False
    if instruction.call and not is_in_table(instruction):
        return False
    return not written_parts(context, instruction)


def anticipate(
    walk: Walk,
    instruction: InstructionModel,
    loop: Cycle,
    at_cut: Arrival,
    known: Mapping[str, Scalars | None],
) -> Anticipation | None:
    """What an instruction would give if it, and all that it depends on, ran at a loop's cut.

    `known` has the values to use for some other instructions. The result is None if a phi, or an
    instruction with a side effect, would have to run.
    """
    state = walk.scratch_state(at_cut.values, at_cut.memory)
    state.values.update({name: value for name, value in known.items() if value})
    computed = set(state.values)
    definitions = walk.body.function.definitions
    pending = [instruction]
    for _ in range(2 * _MOST_STEPS):
        current = pending[-1]
        if not _has_no_effect(walk.context, current):
            return None
        missing = [
            definitions[name]
            for name in current.uses
            if name not in computed
            if walk.body.is_defined_in(name, loop) or name not in state.values
        ]
        if missing:
            pending.append(missing[0])
            continue
        state.values[current.name] = compute(pending.pop(), state)
        computed.add(current.name)
        if not pending:
            return Anticipation(state.values[current.name], state.ub)
    return None


class Slot(NamedTuple):
    """Some bytes of an alloca, which the source loads as one number or pointer."""

    alloca: str
    local: LocalObject
    offset: int
    size: int
    kind: str

    def _span(self) -> ByteSpan:
        assert self.local.address
        address = terms.plus(self.local.address, self.offset)
        return ByteSpan(self.local.provenance, address, terms.constant(self.size, address.sort))

    def read(self, context: FunctionContext, memory: MemoryState) -> Scalars:
        """The value that the slot holds in a state of memory."""
        provenance, address, _ = self._span()
        read = Read(provenance, address, self.size, self.kind, 0, self.local.tracks_undef)
        return (context.reader.read(memory[self.local.part], read),)

    def is_poison_throughout(self, context: FunctionContext, memory: MemoryState) -> Term:
        """The claim that each of its bytes is poison. One is enough to make it read as poison."""
        provenance, address, _ = self._span()
        whole = Read(provenance, address, self.size, self.kind)
        reads = map(whole.byte, range(self.size))
        held = memory[self.local.part]
        return terms.and_(*(context.reader.read(held, read).poison for read in reads))

    def written(self, memory: MemoryState, value: Scalars) -> MemoryState:
        """A state of memory after a value has been stored in the slot."""
        span = self._span()
        earlier = UNINITIALISED if span.size is self.local.size else memory[self.local.part]
        stored = contents.store(earlier, span, value[0], self.kind, 0)
        return memory.with_parts({self.local.part: stored})

    def overlaps(self, other: "Slot") -> bool:
        """Whether two slots have a byte in common."""
        return self.alloca == other.alloca and -self.size < self.offset - other.offset < other.size


def _slot_of(walk: Walk, load: InstructionModel, loop: Cycle, parts: Container[str]) -> Slot | None:
    """The slot that a load reads, or None unless that is at a constant offset in an alloca.

    Only the allocas whose part of memory is among `parts` count.
    """
    pointer, context = load.operands[0], walk.context
    roots = context.origins.roots(pointer)
    local = context.locals.get(min(roots)) if len(roots) == 1 else None
    if not local or not local.address or local.part not in parts or pointer.form is not Form.LOCAL:
        return None
    if load.type.leaf_count != 1 or load.type.kind == "vector" or load.type.bits % 8:
        return None
    offset: int | None = 0
    if pointer.text not in roots:
        definition = walk.body.function.definitions[pointer.text]
        result = anticipate(walk, definition, loop, Arrival(0, {}, walk.state.memory, 0), {})
        offset = terms.distance(local.address, result.value[0].bits) if result else None
    if offset is None:
        return None
    kind = POINTER if load.type.kind == "ptr" else NUMBER
    return Slot(min(roots), local, offset, load.type.bits // 8, kind)


def slots_in(walk: Walk, loop: Cycle, linked: Container[str]) -> dict[Slot, list[InstructionModel]]:
    """The slots of the allocas that a loop writes and that are not linked, with their loads."""
    parts = {part for part in walk.parts_written_in(loop) if part not in linked}
    slots: dict[Slot, list[InstructionModel]] = {}
    for instruction in walk.body.function.instructions if parts else ():
        if instruction.opcode != "load" or instruction.flags:
            continue
        slot = _slot_of(walk, instruction, loop, parts)
        if slot and (slot in slots or not any(map(slot.overlaps, slots))):
            slots.setdefault(slot, []).append(instruction)
    return slots
