"""Executes one function on terms, along all its paths at once, with its loops cut or unrolled.

Blocks are visited in topological order, a block in a loop once for each turn. Paths are merged
where they meet. At the cut of a loop, all that the loop changes is forgotten, so that one turn
stands for every turn.
"""

import abc
import heapq
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.body import FunctionBody
from passexplorer.validation.search.conditions import ALWAYS, NEVER, Condition, TooLargeError
from passexplorer.validation.search.loops import Cycle, LoopTree
from passexplorer.validation.search.reasoning import Reasoner
from passexplorer.validation.semantics import execution
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.forgetting import written_parts
from passexplorer.validation.semantics.memory import MemoryState, merge_memories
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import Scalars, merge_values
from passexplorer.validation.terms import FALSE, TRUE, Term

_MOST_INSTRUCTIONS = 40_000
# A loop that nothing has left yet is unrolled this far, since stopping would cover no execution.
_MOST_FORCED_TURNS = 300

# For each loop around a block, how often its cut has been entered.
Turns = tuple[int, ...]
# One time that a loop is entered: the loop, and the turns of those around it.
LoopRun = tuple[Cycle, Turns]


class Treatment(NamedTuple):
    """What is done with a loop: so many turns are unrolled, and then it is cut, or given up."""

    unrolled: int
    is_cut: bool
    # Whether the bound may leave out the executions that go further. Otherwise there must be none.
    is_bounded: bool = False
    # How many turns lie between the cut and the return to it.
    stride: int = 1


class Values(dict[str, Scalars]):
    """The values on one path. One that has been computed only once is the same on all paths."""

    def __init__(self, computed_once: Mapping[str, Scalars], values: Mapping[str, Scalars]) -> None:
        super().__init__(values)
        self._computed_once = computed_once

    def __missing__(self, name: str) -> Scalars:
        return self._computed_once[name]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._computed_once


class Arrival(NamedTuple):
    """Control at the start of a block, with the values of its phis and all others that it needs."""

    where: Condition
    values: dict[str, Scalars]
    memory: MemoryState
    # A bit for each cut that may have been passed on the way.
    cuts: int


class Walk(abc.ABC):
    """One side's execution. A subclass says what happens at instructions, cuts and ends."""

    def __init__(
        self,
        body: FunctionBody,
        context: FunctionContext,
        tree: LoopTree,
        treatments: Mapping[Cycle, Treatment],
        reasoner: Reasoner,
    ) -> None:
        self.body, self.context, self.tree = body, context, tree
        self.treatments = treatments
        self.reasoner, self.conditions = reasoner, reasoner.conditions
        self.computed_once: dict[str, Scalars] = {}
        # Every value that each name has had.
        self.history: dict[str, list[Scalars]] = {}
        # The condition under which a bounded loop is entered.
        self.unrolls: Condition = NEVER
        # The current path condition, cuts passed, turns and instruction.
        self.where: Condition = ALWAYS
        self.cuts = 0
        self.turns: Turns = ()
        self.instruction: InstructionModel | None = None
        self.state = reasoner.pair.entry_state(context, self.choose)
        self._waiting: dict[tuple[int, ...], tuple[int, Turns, list[Arrival]]] = {}
        self._queue: list[tuple[int, ...]] = []
        self._exited_loops: set[LoopRun] = set()
        self._parts_written_by_block: dict[int, set[str]] = {}
        self._executed_count = 0

    @abc.abstractmethod
    def choose(self, what: str, sort: int) -> Term:
        """The term for a nondeterministic choice of the current instruction."""

    @abc.abstractmethod
    def note_undefined(self, condition: Term) -> None:
        """Record that the behaviour is undefined here if a condition holds."""

    @abc.abstractmethod
    def enter_block(self, block: int, arrival: Arrival, is_join: bool) -> Arrival:
        """Record that a block is entered, and return the state in which it starts."""

    @abc.abstractmethod
    def execute(self, instruction: InstructionModel) -> execution.Departure | None:
        """Execute an instruction other than a phi, by way of `perform`."""

    @abc.abstractmethod
    def enter_cut(self, run: LoopRun, arrival: Arrival) -> Arrival:
        """Return the state that stands for any turn of a loop, given that of the first."""

    @abc.abstractmethod
    def return_to_cut(self, run: LoopRun, arrival: Arrival) -> None:
        """Record the state in which a turn comes back to its cut."""

    @abc.abstractmethod
    def should_unroll(self, loop: Cycle, arrival: Arrival, is_last: bool) -> bool:
        """Whether to unroll another turn of a loop that is not cut. With `is_last`, it must not."""

    def define(self, name: str, value: Scalars) -> None:
        """Give a name its value on the current path."""
        self.state.values[name] = value
        earlier = self.history.setdefault(name, [])
        if earlier:
            self.computed_once.pop(name, None)
        else:
            self.computed_once[name] = value
        earlier.append(value)

    def scratch_state(self, values: Mapping[str, Scalars], memory: MemoryState) -> ExecutionState:
        """A state on which to try an instruction, with no effect on the walk."""
        state = ExecutionState(self.context, memory, lambda _, sort: terms.constant(0, sort))
        state.values = Values(self.computed_once, values)
        return state

    def parts_written_in(self, loop: Cycle) -> list[str]:
        """The parts of memory that a loop may change."""
        for block in loop.blocks - self._parts_written_by_block.keys():
            instructions = self.body.blocks[block].all_instructions
            parts = (written_parts(self.context, instruction) for instruction in instructions)
            self._parts_written_by_block[block] = set[str]().union(*parts)
        return sorted(
            set[str]().union(*(self._parts_written_by_block[block] for block in loop.blocks))
        )

    def perform(self, instruction: InstructionModel) -> tuple[Scalars, execution.Departure | None]:
        """Apply an instruction's meaning to the state. Returns its result, and where it goes."""
        state = self.state
        self.instruction = instruction
        state.ub, state.running, state.events = FALSE, TRUE, []
        departure = None
        if instruction is self.body.blocks[self.body.block_of(instruction)].terminator:
            departure = execution.branch(instruction, state)
            result = state.values[instruction.name] if instruction.name else ()
        else:
            result = execution.compute(instruction, state)
        if instruction.opcode == "fcmp":
            self.conditions.keep_whole(terms.to_truth(result[0].bits))
        if state.ub is not FALSE:
            self.note_undefined(state.ub)
        return result, departure

    def _order_of(self, block: int, turns: Turns) -> tuple[int, ...]:
        """A key that sorts each visit after all the visits that lead to it."""
        ranks = (loop.rank for loop in self.tree.around[block])
        pairs = zip(ranks, turns, strict=True)
        return (*(number for pair in pairs for number in pair), self.tree.ranks[block])

    def _send(self, block: int, turns: Turns, arrival: Arrival) -> None:
        """Queue a visit of a block, or add an arrival to the visit that is already queued."""
        order = self._order_of(block, turns)
        if order not in self._waiting:
            self._waiting[order] = block, turns, []
            heapq.heappush(self._queue, order)
        self._waiting[order][2].append(arrival)

    def _follow_edge(self, block: int, successor: int, where: Condition) -> None:
        """Send the current state along an edge, on which a condition holds."""
        loops_here, loops_there = self.tree.around[block], self.tree.around[successor]
        turns = [
            self.turns[depth] if depth < len(loops_here) and loops_here[depth] is loop else 0
            for depth, loop in enumerate(loops_there)
        ]
        if loops_there and loops_there[-1].cut == successor:
            turns[-1] += 1
        for depth, loop in enumerate(loops_here):
            if loop not in loops_there:
                self._exited_loops.add((loop, self.turns[:depth]))
        state, label = self.state, self.body.blocks[block].label
        values = {name: state.values[name] for name in self.body.live_values[successor]}
        for phi in self.body.blocks[successor].phis:
            self.instruction = phi
            values[phi.name] = execution.incoming_value(phi, label, state)
        self._send(successor, tuple(turns), Arrival(where, values, state.memory, self.cuts))

    def merged(self, arrivals: Sequence[Arrival]) -> Arrival:
        """The state where several paths meet. On each of those paths, it equals that path's."""
        if len(arrivals) == 1:
            return arrivals[0]
        conditions = self.conditions
        arrivals = sorted(arrivals, key=lambda arrival: -arrival.where)
        where, cuts = NEVER, 0
        tests = []
        for arrival in reversed(arrivals):
            where = conditions.joined(where, arrival.where)
            cuts |= arrival.cuts
            # Only what tells the paths apart, so that a value does not depend on the way here.
            tests.append(conditions.term_of(conditions.simplified_within(arrival.where, where)))
        ways = list(zip(reversed(tests), arrivals, strict=True))
        values = {
            name: merge_values([(test, arrival.values[name]) for test, arrival in ways])
            for name in arrivals[0].values
        }
        memory = merge_memories([(test, arrival.memory) for test, arrival in ways])
        return Arrival(where, values, memory, cuts)

    def _at_cut(self, loop: Cycle, arrival: Arrival) -> Arrival | None:
        """The state with which a turn of a loop starts, or None if the walk ends here."""
        treatment, turn = self.treatments[loop], self.turns[-1]
        run = loop, self.turns[:-1]
        if not treatment.is_cut:
            if turn == 1 and treatment.is_bounded:
                self.unrolls = self.conditions.either(self.unrolls, arrival.where)
            is_forced = (
                run not in self._exited_loops and turn <= _MOST_FORCED_TURNS and treatment.unrolled
            )
            is_last = turn > treatment.unrolled and not is_forced
            return arrival if self.should_unroll(loop, arrival, is_last) else None
        if turn == treatment.unrolled + 1:
            current = self.enter_cut(run, arrival)
            # What was computed on the way to the cut is not what it is in any later turn.
            for instruction in self.body.instructions_in(loop):
                self.computed_once.pop(instruction.name, None)
            return current
        if turn <= treatment.unrolled + treatment.stride:
            return arrival
        self.return_to_cut(run, arrival)
        return None

    def _visit(self, block: int, arrivals: list[Arrival]) -> None:
        """Execute a block once, and send the state on to its successors."""
        arrival: Arrival | None = self.merged(arrivals)
        assert arrival
        around, model = self.tree.around[block], self.body.blocks[block]
        is_cut_block = bool(around) and around[-1].cut == block
        if is_cut_block and not (arrival := self._at_cut(around[-1], arrival)):
            return
        if arrival.where == NEVER:
            return
        arrival = self.enter_block(block, arrival, len(arrivals) > 1)
        self.where, self.cuts = arrival.where, arrival.cuts
        state = self.state
        state.values, state.memory = Values(self.computed_once, arrival.values), arrival.memory
        for name, value in arrival.values.items():
            if value != self.computed_once.get(name) and value not in self.history.get(name, ()):
                self.define(name, value)
        self._executed_count += len(model.instructions) + 1
        if self._executed_count > _MOST_INSTRUCTIONS:
            raise TooLargeError
        departure = None
        for instruction in (*model.instructions, model.terminator):
            departure = self.execute(instruction)
            if state.running is not TRUE:
                self.where = self.conditions.narrowed(self.where, state.running)
        assert departure
        for condition, label in departure.edges:
            where = self.conditions.narrowed(
                self.where, condition, is_case=len(departure.edges) > 2
            )
            if where != NEVER:
                self._follow_edge(block, self.body.index_of[label], where)

    def run(self) -> None:
        """Execute the whole function."""
        self.note_undefined(self.state.ub)
        for name, value in list(self.state.values.items()):
            self.define(name, value)
        self._send(0, (), Arrival(ALWAYS, {}, self.state.memory, 0))
        while self._queue:
            self.reasoner.solver.seconds_left()
            block, self.turns, arrivals = self._waiting.pop(heapq.heappop(self._queue))
            self._visit(block, arrivals)
