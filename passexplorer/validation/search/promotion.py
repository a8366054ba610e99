"""Relates a source that stores in every turn of a loop to a target that stores once, after it."""

from typing import NamedTuple

from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation.search.anticipation import anticipate
from passexplorer.validation.search.body import FunctionBody
from passexplorer.validation.search.loops import Cycle
from passexplorer.validation.search.partners import PartnerGuesses
from passexplorer.validation.search.source_walk import SourceWalk
from passexplorer.validation.search.target_walk import Cut
from passexplorer.validation.search.walking import Arrival
from passexplorer.validation.semantics.accesses import MemoryAccess, load_value, store_value
from passexplorer.validation.semantics.memory import MemoryState
from passexplorer.validation.semantics.values import Scalar


class PendingStore(NamedTuple):
    """A store that the source has made at a cut, while the target only carries its value."""

    store: InstructionModel
    pointer: Scalar
    # The name of the target's value.
    carrier: str
    # Whether it has surely been executed, so that what its alias metadata says is known to hold.
    has_run: bool

    def applied(self, walk: SourceWalk, memory: MemoryState, target_state: Arrival) -> MemoryState:
        """A state of memory after the value that the target carries has been stored."""
        state = walk.scratch_state({}, memory)
        access = MemoryAccess(state, self.store, 1, self.pointer)
        if not self.has_run:
            access.tag = 0
        store_value(access, self.store.operands[0].type, target_state.values[self.carrier])
        return state.memory


def sunk_stores(
    source: FunctionBody, target: FunctionBody, partners: PartnerGuesses, old: Cycle, new: Cycle
) -> list[InstructionModel]:
    """The stores of a source's loop to one fixed place that the target's loop no longer has."""
    stores = []
    for instruction in source.instructions_in(old):
        if instruction.opcode != "store" or instruction.flags:
            continue
        others = partners.instructions.get(instruction, ())
        pointer = instruction.operands[1].text
        definition = source.function.definitions.get(pointer)
        is_lost_slot = (
            definition and definition.opcode == "alloca" and definition not in partners.twins
        )
        if is_lost_slot or any(target.block_of(other) in new.blocks for other in others):
            continue
        new_pointers = partners.instructions.get(definition, ()) if definition else ()
        is_hoisted = any(target.block_of(other) not in new.blocks for other in new_pointers)
        if not source.is_defined_in(pointer, old) or is_hoisted:
            stores.append(instruction)
    return stores


def pending_stores(walk: SourceWalk, loop: Cycle, cut: Cut, first: Arrival) -> list[PendingStore]:
    """The sunk stores of a loop whose address starts with a value that the target carries."""
    pending: dict[Scalar, PendingStore] = {}
    for store in sunk_stores(walk.body, walk.target.body, walk.partners, loop, cut.loop):
        state = walk.scratch_state(first.values, first.memory)
        value, place = store.operands
        if place.form is Form.LOCAL and walk.body.is_defined_in(place.text, loop):
            definition = walk.body.function.definitions[place.text]
            if not (result := anticipate(walk, definition, loop, first, {})):
                continue
            state.values[place.text] = result.value
        elif place.form is Form.LOCAL and place.text not in state.values:
            continue
        (pointer,) = state.operand(place)
        held = load_value(MemoryAccess(state, store, 1, pointer), value.type)
        has_run = walk.conditions.implies(first.where, walk.stored_at.get((store, pointer.bits), 0))
        for carried in cut.carried:
            if carried.type.text == value.type.text and cut.first.values[carried.name] == held:
                pending[pointer] = PendingStore(store, pointer, carried.name, has_run)
    return list(pending.values())
