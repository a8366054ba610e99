"""The state of one function while it is executed, and the events that it causes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.environment import Chooser
from passexplorer.validation.semantics.memory import MemoryState
from passexplorer.validation.semantics.values import (
    DEFINED,
    UNDEF,
    Scalar,
    Scalars,
    is_tainted,
    undef_of,
)
from passexplorer.validation.terms import FALSE, TRUE, Term

_OVERLOADS = re.compile(r"(\.(v\d+)?(i\d+|b?f\d+|ppcf128|p\d+))+$")


def operation_name(instruction: InstructionModel) -> str:
    """Returns an opcode, or a callee's name without the types that an intrinsic's ends in."""
    return _OVERLOADS.sub("", instruction.callee_name[1:]) or instruction.opcode


@dataclass(frozen=True, eq=False)
class Event:
    """Something that the outside world sees: a call, or a volatile or atomic access.

    What it gives back, and what it does to memory, depend on `world` alone. So a proof must show
    that the events of the two sides with the same `world` agree: see `event_refines`.
    """

    instruction: InstructionModel
    world: Term
    # Whether it comes back, normally or to the landing pad of its own invoke.
    returns: Term
    # What must be the same text on both sides, such as types and the calling convention.
    call_form: str
    # The callee, if there is one, and then the arguments.
    operands: Scalars
    promises: frozenset[str]
    memory: MemoryState
    # The parts of local objects that it can see.
    visible_parts: tuple[str, ...]
    # The objects of the shared memory that it can see. None means all.
    visible_objects: tuple[Term, ...] | None


class ExecutionState:
    """The values, the memory and the undefined behaviour of one function, up to some point.

    `running` says whether every event so far has returned, and `ub` whether something undefined
    has happened while that held. Neither includes the conditions of branches.
    """

    def __init__(self, context: FunctionContext, memory: MemoryState, chooser: Chooser) -> None:
        self.context = context
        self.environment = context.environment
        self.chooser = chooser
        self.values: dict[str, Scalars] = {}
        self.memory = memory
        self.ub = FALSE
        self.running = TRUE
        self.events: list[Event] = []
        # Whether the last invoke went to its landing pad.
        self.unwinds = FALSE
        # Why the latest certain poison arose, and why the first certain undefined behaviour did.
        self.poison_reason = ""
        self.ub_reason = ""

    def operand(self, operand: Expression) -> Scalars:
        """Returns an operand's value."""
        if operand.form is Form.LOCAL:
            return self.values[operand.text]
        return self.context.constant(operand)

    def choose(self, instruction: InstructionModel, what: str, sort: int) -> Term:
        """Returns a nondeterministic choice, which is named after its instruction."""
        return self.chooser(f"{instruction.name or instruction.opcode} {what}", sort)

    def undefined_if(self, condition: Term, reason: str) -> None:
        """Makes the behaviour undefined under a condition."""
        if condition is FALSE:
            return
        if condition is TRUE and not self.ub_reason:
            self.ub_reason = reason
        self.ub = terms.or_(self.ub, terms.and_(self.running, condition))

    def poison_if(self, condition: Term, reason: str) -> Term:
        """Returns a condition under which a result is poison, and notes why if it is certain."""
        if condition is TRUE:
            self.poison_reason = reason
        return condition

    def require_defined(self, scalar: Scalar, what: str) -> None:
        """Makes it undefined behaviour for a scalar to be poison, or to vary with undef."""
        self.undefined_if(scalar.poison, f"{what} is poison")
        if scalar.undef is not DEFINED:
            self.undefined_if(self.environment.varies(scalar), f"{what} is undef")

    def use(self, instruction: InstructionModel, scalar: Scalar, position: str) -> Scalar:
        """Returns a scalar as an instruction that computes with it sees it."""
        if scalar.undef is DEFINED:
            return scalar
        if scalar.undef is UNDEF and not self.environment.is_exact:
            bits = self.choose(instruction, f"undef {position}", scalar.bits.sort)
            return scalar._replace(bits=bits)
        return self.environment.instance(scalar)


class ResultLane:
    """Computes one scalar of an instruction's result, and gathers what makes it poison."""

    def __init__(
        self,
        state: ExecutionState,
        instruction: InstructionModel,
        index: int,
        operands: Sequence[Scalar],
    ) -> None:
        self.state = state
        self.instruction = instruction
        self.flags = instruction.flags
        self.index = index
        self.operands = [
            state.use(instruction, operand, f"{index}.{position}")
            for position, operand in enumerate(operands)
        ]
        self._has_undef = any(operand.undef is UNDEF for operand in operands)
        self._poisons: list[Term] = []
        self._can_be_undefined = False

    def poison_if(self, condition: Term, reason: str) -> None:
        """Makes the result poison under a condition."""
        self._poisons.append(self.state.poison_if(condition, reason))

    def undefined_if(self, condition: Term, reason: str) -> None:
        """Makes the behaviour undefined under a condition."""
        self._can_be_undefined = True
        self.state.undefined_if(condition, reason)

    def choose(self, what: str, sort: int) -> Term:
        """Returns a nondeterministic choice for this lane."""
        return self.state.choose(self.instruction, f"{what} {self.index}", sort)

    def result(self, bits: Term, name: str = "") -> Scalar:
        """Returns the result, which is poison if any operand is. `name` tells it from others."""
        poison = terms.or_(*(operand.poison for operand in self.operands), *self._poisons)
        if (
            self._has_undef
            and self.instruction.opcode in _UNDEF_SPREADING_OPCODES
            and not self.flags
        ):
            return undef_of(bits.sort)._replace(poison=poison)
        return self.with_taint(Scalar(bits, poison), self.operands, name)

    def _can_make_poison(self) -> bool:
        """Returns whether the operation may make poison for some choice of undef.

        A condition that folded to false speaks only of the one choice that the bits show.
        """
        is_shift = self.instruction.opcode in ("shl", "lshr", "ashr")
        if is_shift and self.operands[1].undef is DEFINED:
            return any(condition is not FALSE for condition in self._poisons)
        return bool(self._poisons)

    def with_taint(self, result: Scalar, deciding: Sequence[Scalar], name: str = "") -> Scalar:
        """Returns a result that stands for a set of values if a deciding operand is tainted."""
        if all(operand.undef is DEFINED for operand in deciding):
            return result
        instruction = self.instruction
        environment = self.state.environment
        tainted = terms.or_(*map(is_tainted, deciding))
        # Flags that only add poison do not change the set, so a pass may drop them.
        words = sorted(instruction.flags - _POISON_FLAGS)
        what = operation_name(instruction)
        name = f"{what} {words} {instruction.element_type.text} {result.bits.sort} {name}"
        token = environment.derived(name, self.operands)
        poison = result.poison
        may_be_poison = len(deciding) < len(self.operands) or self._can_make_poison()
        if may_be_poison or instruction.flags & _POISON_FLAGS:
            trouble = f"poison by {sorted(instruction.flags)}"
            is_poison = environment.other_instance_has(trouble, token)
            poison = terms.or_(poison, terms.and_(tainted, is_poison))
        if self._can_be_undefined:
            is_undefined = environment.other_instance_has("undefined", token)
            self.state.undefined_if(terms.and_(tainted, is_undefined), "an operand is undef")
        if instruction.opcode in _UNDEF_SPREADING_OPCODES:
            is_undef = terms.or_(*(terms.equal(operand.undef, UNDEF) for operand in deciding))
            token = terms.ite(is_undef, UNDEF, token)
        return result._replace(poison=poison, undef=terms.ite(tainted, token, result.undef))


_POISON_FLAGS = frozenset(
    ("nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nnan", "ninf")
)
# If any operand of these is undef, their result can be any value.
_UNDEF_SPREADING_OPCODES = frozenset(("add", "sub", "xor", "trunc", "fneg"))

# Executes an instruction, given the values of its operands, and returns its result.
Operation = Callable[[ExecutionState, InstructionModel, list[Scalars]], Scalars]


def lanewise(formula: Callable[..., Term]) -> Operation:
    """Makes an operation from a formula that takes a ResultLane, and each operand's bits there.

    An operand that is a scalar is given to every lane.
    """

    def execute(
        state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
    ) -> Scalars:
        results = []
        for index in range(instruction.type.leaf_count):
            lane = ResultLane(
                state, instruction, index, [lane_of(value, index) for value in operands]
            )
            results.append(lane.result(formula(lane, *(operand.bits for operand in lane.operands))))
        return tuple(results)

    return execute


def lane_of(value: Scalars, index: int) -> Scalar:
    """Returns one lane of a vector. A scalar is the same in every lane."""
    return value[index] if len(value) > 1 else value[0]
