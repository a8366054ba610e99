"""The walk through the source, which reuses the target's terms wherever that is proved sound.

When the target's value, memory or path condition is proved to refine the source's, the source goes
on with the target's term. The code calls that following the target. It only narrows what the source
may do, as the semantics is monotone. Unchanged code after an edit then gives the very same terms on
both sides, and needs no solver.
"""

from collections import Counter
from typing import Any

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.conditions import NEVER, Condition
from passexplorer.validation.search.lemmas import accessed_pointers, passed_pointers
from passexplorer.validation.search.loops import Cycle
from passexplorer.validation.search.obligations import Obligation, same_event, same_return
from passexplorer.validation.search.partners import PartnerGuesses
from passexplorer.validation.search.reasoning import Effort
from passexplorer.validation.search.refining import are_plainly_equal, part_refines, value_refines
from passexplorer.validation.search.target_walk import Occurrence, TargetWalk
from passexplorer.validation.search.walking import Arrival, Walk
from passexplorer.validation.semantics.execution import Departure, is_in_table
from passexplorer.validation.semantics.memory import SHARED, WORLD_PART, MemoryState
from passexplorer.validation.semantics.values import DEFINED, Scalar, Scalars
from passexplorer.validation.terms import Term

# What these do is more than their result, so it is their operands that are matched.
_WITH_EFFECTS = frozenset(("load", "store", "call", "invoke", "br", "switch", "ret"))
_MOST_CANDIDATES = 3
# A value of the target that may refine one of the source, and how hard to try to prove that.
_Candidate = tuple[Scalars | None, Effort]


def _plainly_differ(source: Scalars, target: Scalars) -> bool:
    """Whether two values are never equal, so that only poison could make one refine the other."""
    old, new = source[0], target[0]
    if old.bits.sort != new.bits.sort:
        return True
    is_definite = old.poison is not terms.TRUE and old.undef is DEFINED
    return is_definite and terms.equal(old.bits, new.bits) is terms.FALSE


class SourceWalk(Walk):
    """Executes the source, and gathers what must hold for the target to refine it.

    With `keeps_poison`, a value stays poison where the target's no longer is. More terms then
    differ, but a proof can still use the undefined behaviour that the poison leads to.
    """

    def __init__(
        self, *arguments: Any, target: TargetWalk, partners: PartnerGuesses, keeps_poison: bool
    ) -> None:
        self.target, self.partners = target, partners
        self._keeps_poison = keeps_poison
        # Whether the target has unrolled a loop around this block. Its identities then say little.
        self._is_in_copied_loop = False
        self._choice_counts: Counter[tuple[str, int]] = Counter()
        super().__init__(*arguments)
        self.obligations: list[Obligation] = []
        # The condition under which it returns, or stops in a call that does not.
        self.finishes: Condition = NEVER
        # The condition under which each store has been executed with each address.
        self.stored_at: dict[tuple[InstructionModel, Term], Condition] = {}
        self._unproved: set[tuple[Scalars, Scalars | None, Condition, Effort]] = set()
        # For each part of memory: how often in a row it has been seen to differ from the target's.
        self._mismatches: dict[str, int] = {}

    def is_available_here(self, *roots: Term) -> bool:
        """Whether some of the target's terms depend on no loop that the source has yet to reach."""
        return not (self.target.cut_runs and self.target.cut_dependencies(*roots) & ~self.cuts)

    def _counterparts(
        self, instruction: InstructionModel
    ) -> list[tuple[InstructionModel, Occurrence]]:
        """The executions of the target that may stand for this one, the likeliest first."""
        candidates = [
            (partner, execution)
            for partner in self.partners.instructions.get(instruction, ())
            for execution in self.target.executions.get(partner, ())
        ]
        exact = [entry for entry in candidates if entry[1].where == self.where]
        if self._is_in_copied_loop:
            return exact[:_MOST_CANDIDATES]
        if len(candidates) > _MOST_CANDIDATES:
            # In an unrolled loop, the turn that matters is the latest that has surely begun.
            implies = self.conditions.implies
            surely = [entry for entry in candidates if implies(self.where, entry[1].where)]
            turn = len(self.history.get(instruction.name, ()))
            candidates = candidates[turn : turn + 1] + surely[::-1] + candidates
        both = self.conditions.both
        likely: list[tuple[InstructionModel, Occurrence]] = []
        for entry in exact[:1] + candidates:
            is_new = all(entry[1] is not other for _, other in likely)
            if is_new and both(entry[1].where, self.where) != NEVER:
                likely.append(entry)
                if len(likely) == _MOST_CANDIDATES:
                    break
        return likely

    def choose(self, what: str, sort: int) -> Term:
        """The target's choice for the same purpose, or else the value that replaced this one."""
        purpose = what.partition(" ")[2]
        counterparts = self._counterparts(self.instruction) if self.instruction else []
        witnesses = [run.choices[purpose] for _, run in counterparts if purpose in run.choices]
        lane = purpose.rpartition(" ")[2].partition(".")[0]
        results = [execution.result for _, execution in counterparts]
        if self.instruction and (constant := self.constant_for(self.instruction)):
            results.append(constant)
        if lane.isdigit():
            witnesses += [result[int(lane)].bits for result in results if int(lane) < len(result)]
        # Failing that, choices for one purpose are paired in their order.
        count = self._choice_counts[purpose, sort]
        self._choice_counts[purpose, sort] += 1
        witnesses += self.target.choices_by_purpose[purpose, sort][count : count + 1]
        fitting = (term for term in witnesses if term.sort == sort and self.is_available_here(term))
        return next(fitting, terms.constant(0, sort))

    def note_undefined(self, condition: Term) -> None:
        """Assume that the condition is false, since otherwise the target may do anything."""
        self.reasoner.assume(terms.not_(condition), self.where)

    def constant_for(self, instruction: InstructionModel) -> Scalars | None:
        """The argument or the constant that the target uses in an instruction's place, if any."""
        operand = self.partners.constants.get(instruction)
        return self._value_in_target(operand, self.target.computed_once) if operand else None

    def _value_in_target(self, operand: Expression, values: dict[str, Scalars]) -> Scalars | None:
        """The value of one of the target's operands, if it has one."""
        if operand.form is Form.LOCAL:
            return values.get(operand.text)
        return None if operand.form is Form.OTHER else self.target.context.constant(operand)

    def _effort_for(self, execution: Occurrence) -> Effort:
        """How hard to try a candidate. One that does not run on all these paths seldom fits."""
        covers = self.conditions.implies(
            self.conditions.both(self.where, self.reasoner.care), execution.where
        )
        return Effort.GUESS if covers else Effort.FIRST

    def _followed(self, value: Scalars, candidates: list[_Candidate]) -> Scalars:
        """The first candidate from the target that is proved to refine `value`, or else `value`."""
        if any(value == candidate for candidate, _ in candidates):
            self.reasoner.share_value(value)
            return value
        for candidate, effort in candidates:
            question = value, candidate, self.where, effort
            if not value or not candidate or question in self._unproved:
                continue
            if _plainly_differ(value, candidate):
                continue
            is_usable = self.is_available_here(*(field for scalar in candidate for field in scalar))
            if is_usable and value_refines(self.reasoner, value, candidate, self.where, effort):
                self.reasoner.share_value(candidate)
                if self._keeps_poison:
                    pairs = zip(value, candidate, strict=True)
                    return tuple(new._replace(poison=old.poison) for old, new in pairs)
                return candidate
            self._unproved.add(question)
        return value

    def _followed_result(self, instruction: InstructionModel, value: Scalars) -> Scalars:
        """What an instruction gives from here on: the target's value if that is allowed."""
        twin = self.partners.twins.get(instruction)
        if all(scalar == Scalar(scalar.bits) and scalar.bits.value is not None for scalar in value):
            return value
        if value in self.target.known_values:
            executions = self.target.executions.get(twin, ()) if twin else ()
            is_repeat = instruction.name in self.history
            if is_repeat or len(executions) != 1 or executions[0].result == value:
                self.reasoner.share_value(value)
                return value
        candidates: list[_Candidate] = []
        for partner, execution in self._counterparts(instruction):
            result = execution.result
            if (instruction, partner) in self.partners.opposites:
                result = (result[0]._replace(bits=terms.bit_not(result[0].bits)),)
            candidates.append((result, self._effort_for(execution)))
        effort = Effort.FIRST if twin else Effort.GUESS
        return self._followed(value, [*candidates, (self.constant_for(instruction), effort)])

    def _follow_operands(self, instruction: InstructionModel, most_effort: Effort) -> bool:
        """Give an instruction the operands of its counterpart, where those are allowed.

        Returns whether any has changed.
        """
        has_changed = False
        state = self.state
        counterparts = [
            (partner, execution)
            for partner, execution in self._counterparts(instruction)
            if partner.opcode == instruction.opcode
            and len(partner.all_operands) == len(instruction.all_operands)
            and not self.partners.are_swapped(instruction, partner)
        ]
        for position, operand in enumerate(instruction.all_operands if counterparts else ()):
            if operand.form is Form.LOCAL:
                candidates = [
                    (
                        self._value_in_target(partner.all_operands[position], execution.operands),
                        min(most_effort, self._effort_for(execution)),
                    )
                    for partner, execution in counterparts
                ]
                value = state.values[operand.text]
                if (followed := self._followed(value, candidates)) is not value:
                    state.values[operand.text] = followed
                    has_changed = True
        return has_changed

    def _may_follow(self, part: str, memory: MemoryState, other: MemoryState) -> bool:
        """Whether a part of the target's memory is proved, at little cost, to refine this one's."""
        if not self.is_available_here(other[part]):
            return False
        if are_plainly_equal(self.reasoner, memory[part], other[part], self.where):
            return True
        # A store that was moved leaves many states different. Few are worth a query.
        count = self._mismatches[part] = self._mismatches.get(part, 0) + 1
        # So a query is only made for the 1st, 2nd, 4th, 8th... mismatch in a row.
        is_due = count.bit_count() == 1 or part == WORLD_PART
        return is_due and part_refines(self.reasoner, part, memory, other, self.where, Effort.GUESS)

    def _followed_memory(
        self, memory: MemoryState, other: MemoryState, parts: list[str]
    ) -> MemoryState:
        """Memory with each of some parts replaced by the target's, where that is allowed."""
        changes = {}
        for part in parts:
            if part not in other.parts:
                continue
            if memory[part] is not other[part] and memory[part] not in self.target.known_parts:
                if not self._may_follow(part, memory, other):
                    continue
                changes[part] = other[part]
            self._mismatches.pop(part, None)
            self.reasoner.share_memory(changes.get(part, memory[part]))
        return memory.with_parts(changes) if changes else memory

    def _follow_visible_memory(self, instruction: InstructionModel) -> None:
        """Follow the target's memory before an instruction that lets others see it."""
        state = self.state
        for _, execution in self._counterparts(instruction)[:1]:
            other = execution.memory_before
            for part in (WORLD_PART, SHARED):
                if state.memory[part] is other[part] or not self.is_available_here(other[part]):
                    continue
                if part_refines(self.reasoner, part, state.memory, other, self.where, Effort.GUESS):
                    state.memory = state.memory.with_parts({part: other[part]})
                    self.reasoner.share_memory(other[part])

    def _matching_visit(self, block: int, arrival: Arrival) -> Arrival | None:
        """The target's visit of the same block that is proved to happen in the same cases."""
        visits = self.target.visits.get(self.partners.blocks.get(block, -1), [])
        same = [visit for visit in visits if visit.where == arrival.where]
        if same:
            return same[0]
        conditions = self.conditions
        if self._is_in_copied_loop:
            return None
        near = [visit for visit in visits if conditions.both(visit.where, arrival.where) != NEVER]
        for visit in (near or visits)[:_MOST_CANDIDATES]:
            if visit.cuts & ~arrival.cuts:
                continue
            if self.reasoner.are_equivalent(arrival.where, visit.where, Effort.GUESS):
                return visit
        return None

    def enter_block(self, block: int, arrival: Arrival, is_join: bool) -> Arrival:
        """Follow the target's path condition, its memory and its phis."""
        treatments = (self.treatments[loop] for loop in self.tree.around[block])
        self._is_in_copied_loop = any(not (item.is_cut or item.is_bounded) for item in treatments)
        visit = self._matching_visit(block, arrival)
        self.where, self.cuts = (visit or arrival).where, arrival.cuts
        memory = arrival.memory
        if is_join or not block or (visit and visit.memory != memory):
            other = visit.memory if visit else memory
            memory = self._followed_memory(memory, other, list(memory.parts))
        values = dict(arrival.values)
        for phi in self.body.blocks[block].phis:
            values[phi.name] = self._followed_result(phi, values[phi.name])
        if is_join and visit:
            for name in self.body.live_values[block]:
                if name in visit.values and values[name] not in self.target.known_values:
                    values[name] = self._followed(
                        values[name], [(visit.values[name], Effort.GUESS)]
                    )
        return Arrival(self.where, values, memory, arrival.cuts)

    def execute(self, instruction: InstructionModel) -> Departure | None:
        """Execute an instruction, follow the target, and note what the outside world sees."""
        state, conditions = self.state, self.conditions
        if instruction.opcode in _WITH_EFFECTS:
            is_branch = instruction.opcode == "br"
            self._follow_operands(instruction, Effort.FIRST if is_branch else Effort.GUESS)
        if instruction.call and not is_in_table(instruction):
            self._follow_visible_memory(instruction)
        before = state.memory
        result, departure = self.perform(instruction)
        is_pure = (
            instruction.name and not instruction.call and instruction.opcode not in _WITH_EFFECTS
        )
        is_new = is_pure and state.memory is before and result not in self.target.known_values
        if is_new and self._follow_operands(instruction, Effort.NONE):
            result, departure = self.perform(instruction)
        for event in state.events:
            self._require(same_event(self.target, event, self.where))
            stops = conditions.narrowed(self.where, terms.not_(event.returns))
            self.finishes = conditions.either(self.finishes, stops)
        if instruction.opcode == "store":
            place = instruction, state.operand(instruction.operands[1])[0].bits
            self.stored_at[place] = conditions.either(self.stored_at.get(place, NEVER), self.where)
        for address in (
            *accessed_pointers(instruction, state),
            *passed_pointers(instruction, state),
        ):
            self.reasoner.assume(terms.not_(terms.is_zero(address)), self.where)
        if instruction.name:
            self.define(instruction.name, self._followed_result(instruction, result))
        if state.memory is not before:
            parts = [part for part, term in state.memory.parts.items() if term is not before[part]]
            counterparts = self._counterparts(instruction)
            other = counterparts[0][1].memory_after if counterparts else state.memory
            state.memory = self._followed_memory(state.memory, other, parts)
        if departure and departure.returned is not None:
            self._require(same_return(self.target, departure.returned, state.memory, self.where))
            self.finishes = conditions.either(self.finishes, self.where)
        return departure

    def _require(self, obligation: Obligation) -> None:
        if obligation.goal is not terms.TRUE:
            self.obligations.append(obligation)

    def label_of(self, loop: Cycle) -> str:
        """How a reason names a loop."""
        return f"the loop at {self.body.blocks[loop.header].label}"
