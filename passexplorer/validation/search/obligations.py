"""What must be proved of the events that the source causes, and of what it returns."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.conditions import NEVER, Condition
from passexplorer.validation.search.reasoning import Effort, Reasoner
from passexplorer.validation.search.refining import are_plainly_equal, part_refines, value_refines
from passexplorer.validation.search.target_walk import TargetWalk
from passexplorer.validation.semantics.memory import SHARED, WORLD_PART, MemoryState
from passexplorer.validation.semantics.state import Event
from passexplorer.validation.semantics.values import Scalars
from passexplorer.validation.terms import FALSE, TRUE, Term


class _Observation(NamedTuple):
    """The values and the memory that one side shows to the outside world at some point."""

    where: Condition
    values: Scalars
    memory: MemoryState


# Given the source's values and memory, the claim that one point of the target refines them.
_Claim = Callable[[Scalars, MemoryState], Term]


class Obligation(NamedTuple):
    """Something that must hold wherever a condition does, and a clause that says what it means."""

    goal: Term
    where: Condition
    meaning: str
    # Tries to prove it in smaller pieces.
    is_proved_in_pieces: Callable[[], bool] = lambda: False


def quoted(instruction: InstructionModel) -> str:
    """An instruction as a reason quotes it."""
    return f"`{instruction.text.partition(', !')[0][:100]}`"


def _is_matched(
    reasoner: Reasoner, source: _Observation, other: _Observation, claim: _Claim, where: Condition
) -> bool:
    """Whether one point of the target is proved to refine the source's, value by value."""
    if not value_refines(reasoner, source.values, other.values, where, Effort.NEEDED):
        return False
    memory = source.memory
    for part in (WORLD_PART, SHARED):
        if claim(other.values, memory) is TRUE:
            return True
        if part_refines(reasoner, part, memory, other.memory, where, Effort.NEEDED):
            memory = memory.with_parts({part: other.memory[part]})
    return reasoner.holds(claim(other.values, memory), where, Effort.NEEDED)


def _matches_one_of(
    reasoner: Reasoner,
    source: _Observation,
    candidates: Sequence[tuple[_Observation, _Claim]],
    meaning: str,
) -> Obligation:
    """The obligation that the target gets to one of some points, and refines the source there."""
    conditions = reasoner.conditions

    def is_proved_in_pieces() -> bool:
        uncovered = source.where
        for other, claim in candidates:
            here = conditions.both(uncovered, other.where)
            worlds = source.memory[WORLD_PART], other.memory[WORLD_PART]
            if here != NEVER and (
                len(candidates) == 1 or are_plainly_equal(reasoner, *worlds, here)
            ):
                if not _is_matched(reasoner, source, other, claim, here):
                    return False
                uncovered = conditions.without(uncovered, here)
        return reasoner.is_unreachable(uncovered, Effort.NEEDED, source.where)

    options = (
        terms.and_(
            conditions.term_of(conditions.simplified_within(other.where, source.where)),
            claim(source.values, source.memory),
        )
        for other, claim in candidates
    )
    return Obligation(terms.or_(*options), source.where, meaning, is_proved_in_pieces)


def same_event(target: TargetWalk, event: Event, where: Condition) -> Obligation:
    """The obligation that the target causes the same event, at the same place in the order."""
    reasoner, conditions = target.reasoner, target.conditions
    alike = [
        (its_condition, other)
        for its_condition, other in target.events
        if other.instruction.callee_name == event.instruction.callee_name
    ]
    chosen = [
        (its_condition, other)
        for its_condition, other in alike
        if other.world is event.world and conditions.implies(where, its_condition)
    ]
    if not chosen:
        chosen = [
            (its_condition, other)
            for its_condition, other in alike
            if terms.equal(other.world, event.world) is not FALSE
            and conditions.both(its_condition, where) != NEVER
        ]

    def claim_for(other: Event) -> _Claim:
        def claim(values: Scalars, memory: MemoryState) -> Term:
            source = dataclasses.replace(event, operands=values, memory=memory)
            is_in_order = terms.equal(memory[WORLD_PART], other.world)
            return terms.and_(is_in_order, reasoner.pair.event_refines(source, other))

        return claim

    candidates = [
        (_Observation(its_condition, other.operands, other.memory), claim_for(other))
        for its_condition, other in chosen
    ]
    meaning = f"the new code does what {quoted(event.instruction)} does"
    return _matches_one_of(
        reasoner, _Observation(where, event.operands, event.memory), candidates, meaning
    )


def same_return(
    target: TargetWalk, value: Scalars, memory: MemoryState, where: Condition
) -> Obligation:
    """The obligation that the target returns too, with a value and memory that are allowed."""
    refines = target.reasoner.pair.return_refines

    def claim_for(other: _Observation) -> _Claim:
        return lambda values, memory: refines((values, memory), (other.values, other.memory))

    ends = [_Observation(end.where, end.values[""], end.memory) for end in target.returns]
    meaning = "both sides return the same, and leave the same in memory"
    candidates = [(end, claim_for(end)) for end in ends]
    return _matches_one_of(target.reasoner, _Observation(where, value, memory), candidates, meaning)
