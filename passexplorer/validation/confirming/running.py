"""Runs one function from its entry to its end, on given inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from passexplorer.ir.model.parts import BlockModel, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.confirming.calls import CallLog
from passexplorer.validation.confirming.inputs import InexactError
from passexplorer.validation.confirming.sides import SourceEnvironment, TargetEnvironment
from passexplorer.validation.semantics.execution import branch, execute, incoming_value
from passexplorer.validation.semantics.pair import FunctionPair
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import NotModelledError, Scalars
from passexplorer.validation.terms import FALSE, TRUE, Term

MOST_STEPS = 20_000
_MOST_FOLLOWED_BYTES = 64

# "halts" is a call that never returns, "loops" a loop that never ends. A "stuck" run is inexact.
Ending = Literal["returns", "throws", "halts", "undefined", "loops", "stuck"]


class RunStep(NamedTuple):
    """One executed instruction."""

    instruction: InstructionModel
    value: Scalars
    # Why it made poison, if it did so itself.
    poison_reason: str
    # The index of the step that gave each local operand that it used, or a value that it loaded.
    inputs: tuple[int, ...]
    # The object, the address and the size of each block that it wrote.
    writes: tuple[tuple[Term, int, int], ...]

    @property
    def has_poison(self) -> bool:
        """Whether its value has poison in it."""
        return any(scalar.poison is TRUE for scalar in self.value)


@dataclass
class Run:
    """What one side did. `reason` says why it is "undefined" or "stuck"."""

    environment: SourceEnvironment | TargetEnvironment
    calls: CallLog
    state: ExecutionState
    steps: list[RunStep] = field(default_factory=list)
    # The label of each block that it entered, in order.
    path: list[str] = field(default_factory=list)
    ending: Ending = "stuck"
    reason: str = ""
    returned: Scalars = ()
    # The condition on the source's choices that leads along this path. Each other path is given as
    # the index of the edge to take at each branch that depends on a choice.
    condition: Term = TRUE
    other_paths: list[tuple[int, ...]] = field(default_factory=list)
    # The index of the step of each call that writes.
    event_steps: list[int] = field(default_factory=list)


class _Interpreter:
    """Executes one function. Where a branch depends on a choice, `edge_choices` decides it."""

    def __init__(self, run: Run, edge_choices: Sequence[int], most_steps: int) -> None:
        self._run = run
        self._state = run.state
        self._edge_choices = edge_choices
        self._most_steps = most_steps
        self._edges_taken: tuple[int, ...] = ()
        self._latest_step_by_name: dict[str, int] = {}
        self._access_count = 0
        # The step that gave the value that each byte holds, if a store put it there.
        self._step_by_stored_byte: dict[tuple[Term, int], int | None] = {}
        self._checkpoint: object = None

    def _step_for(self, instruction: InstructionModel, uses: Sequence[str]) -> RunStep:
        """Returns the step for an instruction that has just been executed."""
        state = self._state
        reason, state.poison_reason = state.poison_reason, ""
        inputs = tuple(
            self._latest_step_by_name[name] for name in uses if name in self._latest_step_by_name
        )
        value = state.values.get(instruction.name, ()) if state.ub is not TRUE else ()
        accesses = self._run.environment.accesses
        writes = []
        for provenance, address, size, is_write in accesses[self._access_count :]:
            places = [
                (provenance, address + offset) for offset in range(min(size, _MOST_FOLLOWED_BYTES))
            ]
            if is_write:
                writes.append((provenance, address, size))
                origin = None
                if instruction.opcode == "store":
                    origin = self._latest_step_by_name.get(instruction.operands[0].text)
                self._step_by_stored_byte |= dict.fromkeys(places, origin)
            elif instruction.opcode == "load":
                origins = dict.fromkeys(map(self._step_by_stored_byte.get, places))
                inputs += tuple(origin for origin in origins if origin is not None)
        self._access_count = len(accesses)
        return RunStep(instruction, value, reason, inputs, tuple(writes))

    def _add(self, step: RunStep) -> bool:
        """Adds a step to the run, and returns whether the run goes on."""
        run, state = self._run, self._state
        self._latest_step_by_name[step.instruction.name] = len(run.steps)
        if len(run.calls.events) > len(run.event_steps):
            run.event_steps.append(len(run.steps))
        run.steps.append(step)
        if state.ub is TRUE:
            run.ending, run.reason = "undefined", state.ub_reason
        elif state.running is FALSE:
            throws = run.environment.inputs.outcomes[len(run.calls.events) - 1][1] is TRUE
            run.ending = "throws" if throws else "halts"
        return state.ub is not TRUE and state.running is not FALSE

    def _enter(self, block: BlockModel) -> None:
        """Gives all of a block's phis their values at once."""
        run, state = self._run, self._state
        steps = []
        for phi in block.phis:
            value = incoming_value(phi, run.path[-1], state)
            used = phi.operands[phi.labels.index(run.path[-1])].text
            steps.append(self._step_for(phi, [used])._replace(value=value))
        for step in steps:
            state.values[step.instruction.name] = step.value
            self._add(step)
        run.path.append(block.label)

    def _is_repeating(self) -> bool:
        """Returns whether the whole state is as it was at an earlier entry to the same block.

        The state to compare with is saved whenever the path's length is a power of two.
        """
        run, state = self._run, self._state
        now = (run.path[-1], len(run.calls.events), state.memory, state.values)
        if now == self._checkpoint:
            return True
        if len(run.path).bit_count() == 1:
            self._checkpoint = (*now[:3], dict(state.values))
        return False

    def _next_label(self, edges: list[tuple[Term, str]]) -> str:
        """Returns the block to go to."""
        edges = [edge for edge in edges if edge[0] is not FALSE]
        if len(edges) == 1:
            return edges[0][1]
        edge_index = 0
        if len(self._edges_taken) < len(self._edge_choices):
            edge_index = self._edge_choices[len(self._edges_taken)]
        else:
            self._run.other_paths += [(*self._edges_taken, other) for other in range(1, len(edges))]
        self._edges_taken += (edge_index,)
        self._run.condition = terms.and_(self._run.condition, edges[edge_index][0])
        return edges[edge_index][1]

    def run_to_end(self) -> None:
        """Runs the function to its end."""
        run, state = self._run, self._state
        function = state.context.function
        block = function.entry
        while len(run.steps) < self._most_steps:
            self._enter(block)
            if self._is_repeating():
                run.ending = "loops"
                return
            for instruction in block.instructions:
                execute(instruction, state, run.calls.make_call)
                if not self._add(self._step_for(instruction, instruction.uses)):
                    return
            departure = branch(block.terminator, state, run.calls.make_call)
            if not self._add(self._step_for(block.terminator, block.terminator.uses)):
                return
            if departure.returned is not None:
                run.ending, run.returned = "returns", departure.returned
                return
            block = function.blocks[self._next_label(departure.edges)]
        raise InexactError(f"the run takes more than {self._most_steps} steps")


def run_side(
    pair: FunctionPair,
    environment: SourceEnvironment | TargetEnvironment,
    edge_choices: Sequence[int] = (),
    most_steps: int = MOST_STEPS,
) -> Run:
    """Runs the side of a pair that was given this environment."""
    side = pair.source if pair.source.environment is environment else pair.target
    environment.attach(side)
    run = Run(environment, CallLog(environment), pair.entry_state(side, environment.choose))
    if run.state.ub is TRUE:
        run.ending, run.reason = "undefined", run.state.ub_reason
        return run
    try:
        _Interpreter(run, edge_choices, most_steps).run_to_end()
    except InexactError as problem:
        run.reason = str(problem)
    except NotModelledError as problem:
        run.reason = str(problem)[0].lower() + str(problem)[1:].removesuffix(".")
    return run
