"""How the source's state at the cut of a loop follows from the target's.

Each link is a guess. It is proved for the first turn before it is used, and for the next turn when
the walk comes back. A guess that fails then is ruled out, and the walk starts again.
"""

from collections.abc import Hashable, Iterator

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.anticipation import Slot, anticipate, slots_in
from passexplorer.validation.search.guesses import (
    Guess,
    counter_guesses,
    same_as,
    same_in_other_width,
    unchanging,
)
from passexplorer.validation.search.loops import Cycle
from passexplorer.validation.search.partners import stem_of
from passexplorer.validation.search.promotion import pending_stores
from passexplorer.validation.search.reasoning import Effort
from passexplorer.validation.search.refining import part_refines, value_refines
from passexplorer.validation.search.source_walk import SourceWalk
from passexplorer.validation.search.target_walk import Cut, arbitrary_state_at_cut
from passexplorer.validation.search.walking import Arrival
from passexplorer.validation.semantics import refinement
from passexplorer.validation.semantics.memory import SHARED, MemoryState
from passexplorer.validation.semantics.values import Scalars
from passexplorer.validation.terms import TRUE, Term

# What the source carries round a loop: a value, by its name, or a stack slot.
Carrier = str | Slot


class Relation:
    """The links between the two sides at one run of a pair of loops."""

    def __init__(
        self, walk: SourceWalk, loop: Cycle, cut: Cut, first: Arrival, ruled_out: set[Hashable]
    ) -> None:
        self._walk, self._loop, self.cut = walk, loop, cut
        self._reasoner, self._partners = walk.reasoner, walk.partners
        self._ruled_out = ruled_out
        self._first = first
        self._links: dict[Carrier, Guess] = {}
        self._linked_parts: list[str] = []
        # Instructions still to come that are known to give a value that the target already has.
        self._lemmas: dict[InstructionModel, Guess] = {}
        self._arbitrary = arbitrary_state_at_cut(
            walk, loop, first, f"of the source at cut {cut.bit}"
        )
        self._pending_stores = (
            pending_stores(walk, loop, cut, first) if walk.treatments[loop].unrolled else []
        )
        self._link_memory()
        self._link_values()
        self.current = self._state_for(cut.current, self._arbitrary)
        # What may be assumed of the current turn, once the state at the cut is `current`.
        self.claims: list[Term] = []
        self._find_lemmas()

    def _key(self, subject: object, label: Hashable) -> Hashable:
        """What identifies a guess from one walk to the next."""
        return self._loop, subject, label

    def _memory_for(
        self, target_state: Arrival, source_memory: MemoryState, parts: list[str]
    ) -> MemoryState:
        """The source's memory, with some parts as they follow from a state of the target."""
        memory = source_memory.with_parts({part: target_state.memory[part] for part in parts})
        stored = memory
        for pending in self._pending_stores:
            stored = pending.applied(self._walk, stored, target_state)
        return memory.with_parts({part: stored[part] for part in parts})

    def _link_memory(self) -> None:
        """Link each part of memory that both sides have, and that either loop writes."""
        first, target_state = self._first, self.cut.first
        written = dict.fromkeys([*self._walk.parts_written_in(self._loop), *self.cut.written_parts])
        common = [
            part
            for part in written
            if part in first.memory.parts and part in target_state.memory.parts
        ]
        expected = self._memory_for(target_state, first.memory, common)
        for part in common:
            if self._key(part, "memory") in self._ruled_out:
                continue
            if part_refines(
                self._reasoner, part, first.memory, expected, first.where, Effort.NEEDED
            ):
                self._linked_parts.append(part)
                self._reasoner.share_memory(self.cut.current.memory[part])

    def _value_of(self, carrier: Carrier, state: Arrival) -> Scalars:
        """What a carrier holds in a state of the source."""
        if isinstance(carrier, str):
            return state.values[carrier]
        return carrier.read(self._walk.context, state.memory)

    def _may_hold(self, carrier: Carrier, state: Arrival, value: Scalars, effort: Effort) -> bool:
        """Whether it is proved that a carrier may be given a value in a state of the source."""
        held = self._value_of(carrier, state)
        if not value_refines(self._reasoner, held, value, state.where, effort):
            return False
        if isinstance(carrier, str):
            return True
        # The value takes the place of all the bytes, and a narrower load may yet read a good one.
        is_all_poison = carrier.is_poison_throughout(self._walk.context, state.memory)
        claim = terms.implies(held[0].poison, is_all_poison)
        return held[0].poison is is_all_poison or self._reasoner.holds(claim, state.where, effort)

    def _is_available(self, value: Scalars | None) -> bool:
        """Whether a value of the target's depends on nothing after this cut."""
        fields = (field for scalar in value or () for field in scalar)
        return (
            bool(value) and not self._walk.target.cut_dependencies(*fields) & ~self.cut.current.cuts
        )

    def _is_fixed(self, value: Scalars) -> bool:
        """Whether a value of the target's depends only on what comes before this cut."""
        fields = (field for scalar in value for field in scalar)
        return not self._walk.target.cut_dependencies(*fields) & ~self.cut.first.cuts

    def _link_by_first_proved(self, carrier: Carrier, guesses: Iterator[Guess]) -> None:
        """Link a carrier by the first of some guesses that is proved for the first turn."""
        for guess in guesses:
            if self._key(carrier, guess.label) in self._ruled_out:
                continue
            value = guess.formula(self.cut.first)
            if not value or not self._is_available(guess.formula(self.cut.current)):
                continue
            if self._may_hold(carrier, self._first, value, guess.effort):
                self._links[carrier] = guess
                return

    def _computed_by(self, partner: InstructionModel) -> Guess:
        """The guess that a value is what one of the target's instructions gives from its cut."""
        target, loop = self._walk.target, self.cut.loop

        def formula(state: Arrival) -> Scalars | None:
            result = anticipate(target, partner, loop, state, {})
            return result.value if result else None

        return Guess(("computed", partner.name), formula)

    def _guesses_from_partners(
        self, instructions: list[InstructionModel], name: str
    ) -> Iterator[Guess]:
        """Yield the guesses for a carrier that follow from what replaced some instructions."""
        kind, carried = instructions[0].type, self.cut.carried
        partners = [new for old in instructions for new in self._partners.instructions.get(old, ())]
        named = [new for new in carried if new.name.startswith(f"{name}.")]
        is_slot = instructions[0].name != name
        for partner in dict.fromkeys(named + partners if is_slot else partners):
            if partner.type.text != kind.text:
                continue
            if partner in carried:
                is_twin = partner is self._partners.twins.get(instructions[0])
                yield same_as(partner.name, Effort.NEEDED if is_twin else Effort.GUESS)
            elif not is_slot and self._walk.target.body.block_of(partner) == self.cut.loop.cut:
                yield self._computed_by(partner)

    def _guesses_by_first_value(
        self, carrier: Carrier, among: list[InstructionModel]
    ) -> Iterator[Guess]:
        """Yield a guess for each of the target's carried values that starts as a carrier does."""
        start = self._value_of(carrier, self._first)
        for other in among:
            value = self.cut.first.values[other.name]
            if [scalar.bits for scalar in value] == [scalar.bits for scalar in start]:
                yield same_as(other.name)

    def _guesses_by_type(
        self, old: InstructionModel, among: list[InstructionModel]
    ) -> Iterator[Guess]:
        """Yield the guesses that a value is now one of some others, perhaps in another width."""
        for new in sorted(among, key=lambda new: stem_of(new.name) != stem_of(old.name)):
            if new.type.text == old.type.text:
                yield same_as(new.name, Effort.GLANCE)
            elif new.type.kind == old.type.kind == "int":
                is_narrowed = old.type.bits < new.type.bits
                for is_signed in (None, True, False) if is_narrowed else (True, False):
                    yield same_in_other_width(new.name, old.type.bits, is_signed, is_narrowed)

    def _unlinked_target_values(self) -> list[InstructionModel]:
        """The target's carried values to which nothing is linked yet."""
        labels = [guess.label for guess in self._links.values()]
        names = {label[0] if isinstance(label, tuple) else label for label in labels}
        return [item for item in self.cut.carried if item.name not in names]

    def _is_replaced_from_outside(self, load: InstructionModel) -> bool:
        """Whether the target seems to use a value from outside its loop in a load's place."""
        is_inside = self._walk.body.block_of(load) in self._loop.blocks
        new_blocks = map(self._walk.target.body.block_of, self._partners.instructions.get(load, ()))
        is_outside = any(block not in self.cut.loop.blocks for block in new_blocks)
        return is_inside and (is_outside or load in self._partners.constants)

    def is_essential(self, key: Hashable) -> bool:
        """Whether a guess is one that a proof can hardly do without."""
        twins = [
            self._key(name, guess.label)
            for name, guess in self._links.items()
            if guess.effort is Effort.NEEDED
        ]
        return key in twins or key == self._key(SHARED, "memory")

    def _link_values(self) -> None:
        """Link what the source carries, with the likeliest kinds of guess first."""
        carried = self._walk.body.carried_by(self._loop)
        slots = slots_in(self._walk, self._loop, self._linked_parts)
        for instruction in carried:
            self._link_by_first_proved(
                instruction.name, self._guesses_from_partners([instruction], instruction.name)
            )
        for slot, loads in slots.items():
            self._link_by_first_proved(slot, self._guesses_from_partners(loads, slot.alloca))
        carriers: list[Carrier] = [*(instruction.name for instruction in carried), *slots]
        for carrier in carriers:
            if carrier not in self._links:
                self._link_by_first_proved(
                    carrier, self._guesses_by_first_value(carrier, self._unlinked_target_values())
                )
        for slot, loads in slots.items():
            if slot not in self._links and any(map(self._is_replaced_from_outside, loads)):
                self._link_by_first_proved(
                    slot, iter([unchanging("unchanged", self._value_of(slot, self._first))])
                )
        for instruction in carried:
            name = instruction.name
            if name not in self._links:
                self._link_by_first_proved(
                    name, self._guesses_by_type(instruction, self._unlinked_target_values())
                )
            if name not in self._links and self._partners.instructions.get(instruction):
                self._link_by_first_proved(
                    name, self._guesses_by_first_value(name, self.cut.carried)
                )
            if name not in self._links:
                function = self._walk.body.function
                self._link_by_first_proved(
                    name, counter_guesses(function, instruction, self._first.values[name], self.cut)
                )
            if name not in self._links:
                self._link_by_first_proved(
                    name, iter([unchanging("unchanged", self._first.values[name])])
                )

    def _state_for(self, target_state: Arrival, source_state: Arrival) -> Arrival:
        """The source's state at the cut, with what is linked taken from a state of the target."""
        carried = self._walk.body.carried_by(self._loop)
        values = self._first.values | {
            item.name: source_state.values[item.name] for item in carried
        }
        memory = self._memory_for(target_state, source_state.memory, self._linked_parts)
        for carrier, guess in self._links.items():
            value = guess.formula(target_state)
            assert value
            if isinstance(carrier, str):
                values[carrier] = value
            else:
                memory = carrier.written(memory, value)
        return Arrival(source_state.where, values, memory, self._first.cuts | self.cut.bit)

    def _lemma(
        self,
        instruction: InstructionModel,
        guess: Guess,
        target_state: Arrival,
        source_state: Arrival,
    ) -> Term | None:
        """The claim that an instruction, if it ran in a state, would give what is guessed."""
        known = {}
        for earlier, earlier_guess in self._lemmas.items():
            if earlier is instruction:
                break
            known[earlier.name] = earlier_guess.formula(target_state)
        result = anticipate(self._walk, instruction, self._loop, source_state, known)
        value = guess.formula(target_state)
        if not result or not value:
            return None
        refines = refinement.value_refines(self._walk.context, result.value, value)
        return terms.or_(result.undefined, refines)

    def _lemma_guesses(self) -> Iterator[tuple[InstructionModel, Guess]]:
        """Yield each instruction that may lie ahead, and whose value the target may have now."""
        walk, target = self._walk, self._walk.target
        has_writes = bool(self._linked_parts)
        lost_allocas = self._lost_allocas()
        for old in self._partners.displaced:
            has_run = old.name in walk.history and not walk.body.is_defined_in(old.name, self._loop)
            if has_run or old.name in self._first.values:
                continue
            is_load = old.opcode == "load" and has_writes
            if old.opcode == "load" and walk.context.origins.roots(old.operands[0]) <= lost_allocas:
                continue
            for new in self._partners.instructions.get(old, ()):
                if new.type.text != old.type.text:
                    continue
                if new in self.cut.carried:
                    yield old, same_as(new.name)
                elif is_load and not target.body.is_defined_in(new.name, self.cut.loop):
                    runs = target.executions.get(new, [])
                    earlier = [run for run in runs if run.time < self.cut.time]
                    if earlier and self._is_fixed(earlier[-1].result):
                        yield old, unchanging(new.name, earlier[-1].result)
            if is_load and (constant := walk.constant_for(old)) and self._is_fixed(constant):
                yield old, unchanging("constant", constant)

    def _lost_allocas(self) -> set[str]:
        """The source's allocas that the target does not have."""
        parts = self.cut.first.memory.parts
        return {
            name for name, local in self._walk.context.locals.items() if local.part not in parts
        }

    def _find_lemmas(self) -> None:
        """Assume, for any turn, each lemma that is proved for the first and is not plain anyway."""
        where = self._first.where
        first: Arrival | None = None
        for instruction, guess in self._lemma_guesses():
            if (
                instruction in self._lemmas
                or self._key(instruction, guess.label) in self._ruled_out
            ):
                continue
            claim = self._lemma(instruction, guess, self.cut.current, self.current)
            if claim is None or claim is TRUE:
                continue
            first = first or self._state_for(self.cut.first, self._first)
            at_first = self._lemma(instruction, guess, self.cut.first, first)
            if at_first is not None and self._reasoner.holds(at_first, where, Effort.GUESS):
                self._lemmas[instruction] = guess
                self.claims.append(claim)

    def refuted_by(self, following: Arrival) -> list[Hashable]:
        """The guesses that are not proved for the next turn, given the source's state for it."""
        reasoner, where, target_state = self._reasoner, following.where, self.cut.following
        assert target_state
        refuted = []
        for carrier, guess in self._links.items():
            value = guess.formula(target_state)
            effort = Effort.NEEDED if guess.effort is Effort.NEEDED else Effort.GUESS
            if not value or not self._may_hold(carrier, following, value, effort):
                refuted.append(self._key(carrier, guess.label))
        if refuted:
            return refuted
        source_state = self._state_for(target_state, following)
        for instruction, guess in self._lemmas.items():
            claim = self._lemma(instruction, guess, target_state, source_state)
            if claim is None or not reasoner.holds(claim, where, Effort.NEEDED):
                refuted.append(self._key(instruction, guess.label))
        expected = self._memory_for(target_state, following.memory, self._linked_parts)
        return refuted or [
            self._key(part, "memory")
            for part in self._linked_parts
            if not part_refines(reasoner, part, following.memory, expected, where, Effort.NEEDED)
        ]
