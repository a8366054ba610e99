"""The walk through the target, which comes first, and only keeps a record of all that happens."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.conditions import NEVER, Condition
from passexplorer.validation.search.loops import Cycle
from passexplorer.validation.search.reasoning import conjuncts
from passexplorer.validation.search.walking import Arrival, LoopRun, Walk
from passexplorer.validation.semantics.execution import Departure
from passexplorer.validation.semantics.forgetting import fresh_part, fresh_value
from passexplorer.validation.semantics.memory import MemoryState
from passexplorer.validation.semantics.state import Event
from passexplorer.validation.semantics.values import Scalars
from passexplorer.validation.terms import Term


class Occurrence(NamedTuple):
    """One time that an instruction is executed."""

    # How many instructions the walk had executed before.
    time: int
    where: Condition
    # The value of each operand that is an argument or an instruction, by its name.
    operands: dict[str, Scalars]
    result: Scalars
    memory_before: MemoryState
    memory_after: MemoryState
    # Its nondeterministic choices, by what they are for.
    choices: dict[str, Term]


@dataclass(eq=False)
class Cut:
    """One run of a loop that is cut: its state at first, at any turn, and after that turn."""

    loop: Cycle
    time: int
    bit: int
    carried: list[InstructionModel]
    written_parts: list[str]
    first: Arrival
    current: Arrival
    # It is None if no turn can come back.
    following: Arrival | None = None


def arbitrary_state_at_cut(walk: Walk, loop: Cycle, arrival: Arrival, label: str) -> Arrival:
    """A state in which all that a loop carries or writes is a new variable.

    `label` goes into the names of those variables.
    """
    body = walk.body
    carried = body.carried_by(loop)
    known = {**walk.computed_once, **arrival.values}
    for instruction in body.instructions_in(loop):
        known.pop(instruction.name, None)
    state = walk.scratch_state({}, arrival.memory)
    state.values = known
    values = {item.name: fresh_value(state, item, f"{item.name} {label}") for item in carried}
    parts = {part: fresh_part(state, part, label) for part in walk.parts_written_in(loop)}
    return arrival._replace(values=arrival.values | values, memory=arrival.memory.with_parts(parts))


class TargetWalk(Walk):
    """Executes the target, and keeps the record that the source's walk is compared with."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.executions: defaultdict[InstructionModel, list[Occurrence]] = defaultdict(list)
        self.visits: defaultdict[int, list[Arrival]] = defaultdict(list)
        self.cut_runs: dict[LoopRun, Cut] = {}
        self.events: list[tuple[Condition, Event]] = []
        # The returned value is under the name "".
        self.returns: list[Arrival] = []
        # What must hold for its behaviour to be defined, where, and which instruction needs that.
        self.requirements: dict[Term, Condition] = {}
        self.required_by: dict[Term, InstructionModel | None] = {}
        self.beyond_bound: Condition = NEVER
        self.known_values: set[Scalars] = set()
        self.known_parts: set[Term] = set()
        # The first choice for each purpose, by the variable that is named after that purpose.
        self.first_choices: dict[Term, Term] = {}
        self.choices_by_purpose: defaultdict[tuple[str, int], list[Term]] = defaultdict(list)
        self._choices: dict[str, Term] = {}
        self._choice_count = 0
        self._time = 0
        self._cuts_of: dict[Term, int] = {}

    def cut_dependencies(self, *roots: Term) -> int:
        """The bits of the cuts on whose arbitrary values some terms depend."""
        known = self._cuts_of
        for term in terms.subterms(roots, known):
            bits = 0
            for arg in term.args:
                bits |= known[arg]
            known[term] = bits
        bits = 0
        for root in roots:
            bits |= known[root]
        return bits

    def choose(self, what: str, sort: int) -> Term:
        """A new variable, since the source must allow whatever the target chooses."""
        self._choice_count += 1
        choice = terms.apply(("choice", what, self._choice_count), sort)
        self._cuts_of[choice] = self.cuts
        self.first_choices.setdefault(terms.variable(what, sort), choice)
        purpose = what.partition(" ")[2]
        self._choices[purpose] = choice
        self.choices_by_purpose[purpose, sort].append(choice)
        return choice

    def note_undefined(self, condition: Term) -> None:
        """Keep the condition, which is to be proved false once the source has been walked."""
        for part in conjuncts(terms.not_(condition)):
            earlier = self.requirements.get(part, NEVER)
            self.requirements[part] = self.conditions.either(earlier, self.where)
            self.required_by.setdefault(part, self.instruction)

    def enter_block(self, block: int, arrival: Arrival, is_join: bool) -> Arrival:
        """Keep the state in which a block starts."""
        self.visits[block].append(arrival)
        self.known_values.update(arrival.values.values())
        if is_join or not block:
            self.known_parts.update(arrival.memory.parts.values())
        for phi in self.body.blocks[block].phis:
            value, memory = arrival.values[phi.name], arrival.memory
            self.executions[phi].append(
                Occurrence(self._time, arrival.where, {}, value, memory, memory, {})
            )
        return arrival

    def execute(self, instruction: InstructionModel) -> Departure | None:
        """Execute an instruction, and keep what it was given and what it gave."""
        state = self.state
        local = (operand for operand in instruction.all_operands if operand.form is Form.LOCAL)
        operands = {operand.text: state.operand(operand) for operand in local}
        memory, self._choices = state.memory, {}
        result, departure = self.perform(instruction)
        self.executions[instruction].append(
            Occurrence(
                self._time, self.where, operands, result, memory, state.memory, self._choices
            )
        )
        self._choices = {}
        self._time += 1
        self.events += [(self.where, event) for event in state.events]
        if instruction.name:
            self.define(instruction.name, result)
            self.known_values.add(result)
        if state.memory is not memory:
            self.known_parts.update(state.memory.parts.values())
        if departure and departure.returned is not None:
            self.returns.append(Arrival(self.where, {"": departure.returned}, state.memory, 0))
        return departure

    def enter_cut(self, run: LoopRun, arrival: Arrival) -> Arrival:
        """Forget what a loop changes, with a new variable for each thing."""
        loop, _ = run
        bit = 1 << len(self.cut_runs)
        current = arbitrary_state_at_cut(self, loop, arrival, f"at cut {len(self.cut_runs)}")
        current = current._replace(cuts=arrival.cuts | bit)
        carried, parts = self.body.carried_by(loop), self.parts_written_in(loop)
        fresh = [current.memory[part] for part in parts]
        for instruction in carried:
            for old, new in zip(
                arrival.values[instruction.name], current.values[instruction.name], strict=True
            ):
                fresh += [field for field in new if not field.args and field not in old]
        self._cuts_of |= {term: bit for term in fresh if term.value is None}
        self.known_parts.update(current.memory.parts.values())
        self.cut_runs[run] = Cut(loop, self._time, bit, carried, parts, arrival, current)
        return current

    def return_to_cut(self, run: LoopRun, arrival: Arrival) -> None:
        """Keep the state with which the next turn would start."""
        self.cut_runs[run].following = arrival

    def should_unroll(self, loop: Cycle, arrival: Arrival, is_last: bool) -> bool:
        """Unroll up to the last turn, and keep the condition under which there would be more."""
        if is_last and self.treatments[loop].is_bounded:
            self.beyond_bound = self.conditions.either(self.beyond_bound, arrival.where)
        return not is_last
