"""Calls in a run on given inputs. A callee does only what some real function could."""

from collections.abc import Callable
from typing import NamedTuple

from passexplorer.ir.model.operands import ranges_in
from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.confirming.comparing import VisibleMemory, allows_all, differing_bytes
from passexplorer.validation.confirming.environments import ExactEnvironment, number_of
from passexplorer.validation.confirming.inputs import InexactError
from passexplorer.validation.semantics import contents
from passexplorer.validation.semantics.accesses import MemoryAccess
from passexplorer.validation.semantics.attributes import Contract, library_name
from passexplorer.validation.semantics.calls import CallExecution
from passexplorer.validation.semantics.memory import FREES, WORLD_PART, MemoryState, alive_part
from passexplorer.validation.semantics.objects import ALLOCATED
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import DEFINED, TOKEN, Scalar, Scalars, poison_of
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

_ALLOCATORS = ("malloc", "calloc")
# These write nothing that the program can read, and a pass knows nothing of their results.
_OUTPUT = ("printf", "fprintf", "puts", "fputs", "putchar", "fputc", "fwrite", "fflush")
_ENDINGS = ("exit", "abort", "_exit", "_Exit", "__assert_fail", "llvm.trap", "llvm.ubsantrap")
_HIDDEN_STATE_ACCESSES = {("read", "inaccessiblemem"), ("write", "inaccessiblemem")}
_LARGEST_ALLOCATION = 1 << 24


class SeenCall(NamedTuple):
    """A call as the callee sees it, and what it gave back."""

    instruction: InstructionModel
    call_form: str
    operands: Scalars
    promises: frozenset[str]
    snapshot: VisibleMemory
    # Whether a pass may know the callee, and so may put other calls in its place.
    is_known: bool
    # Whether it may read and write inaccessible memory, so that the order of its calls matters.
    has_hidden_state: bool
    may_halt: bool
    # If it may read any memory: which call was the last that could write any memory.
    epoch: Term | None
    # The objects that it was given to write, and the private ones that it can reach otherwise.
    reach: frozenset[Term]
    result: Scalars = ()


class CallLog:
    """The calls of one side of a run."""

    def __init__(self, environment: ExactEnvironment) -> None:
        self.environment = environment
        # The calls that may write memory, in order.
        self.events: list[SeenCall] = []
        # The calls that write nothing, and that differ from every earlier call of either side.
        self.new_read_only_calls: list[SeenCall] = []
        self.epoch = terms.constant(0, TOKEN)

    def make_call(
        self,
        state: ExecutionState,
        instruction: InstructionModel,
        contract: Contract,
        values: list[Scalars],
    ) -> CallExecution:
        """Returns the object that executes a call."""
        return ExactCall(self, state, instruction, contract, values)

    def note_escapes_through_memory(self, state: ExecutionState) -> None:
        """Notes the private objects to which memory that others can read now holds a pointer."""
        environment = self.environment
        snapshot = VisibleMemory(environment, state.memory, lambda _: True)
        size = state.context.shared.layout.pointer_bits // 8
        stores = {
            (provenance, address)
            for provenance, address, accessed_size, is_write in environment.accesses
            if is_write and accessed_size == size
        }
        count = None
        while count != len(environment.writable):
            count = len(environment.writable)
            for provenance, address in stores:
                if not environment.is_private(provenance) or provenance in environment.readable:
                    byte = snapshot.read(provenance, address)
                    if byte and byte.poison is FALSE and environment.is_private(byte.provenance):
                        environment.readable.add(byte.provenance)
                        environment.writable.add(byte.provenance)


class ExactCall(CallExecution):
    """A call whose callee answers as the inputs say."""

    def __init__(
        self,
        log: CallLog,
        state: ExecutionState,
        instruction: InstructionModel,
        contract: Contract,
        arguments: list[Scalars],
    ) -> None:
        super().__init__(state, instruction, contract, arguments)
        self._log = log
        self._environment = log.environment
        self._inputs = log.environment.inputs
        self._library = library_name(state.context.function, instruction)
        if instruction.callee_name.startswith("@llvm."):
            self._library = instruction.callee_name[1:]
        self._outcome = FALSE, FALSE

    def _check_is_exact(self) -> None:
        """Raises InexactError if the real callee might be unable to give an arbitrary result."""
        instruction, hidden_facts = self.instruction, self._environment.hidden_facts
        name = instruction.callee_name
        if self._library not in ("", "free", *_ALLOCATORS, *_OUTPUT, *_ENDINGS):
            raise InexactError(f"what {name} does is not modelled")
        if instruction.call and instruction.call.callee.form is Form.OTHER:
            raise InexactError("inline assembly is not modelled")
        callee = self.state.context.function.module.signature(name)
        has_body = name in hidden_facts.bodies or bool(callee and callee.is_defined)
        is_indirect = instruction.call is not None and not name
        if (hidden_facts.effects and has_body) or (hidden_facts.module and is_indirect):
            raise InexactError(f"the step may rely on facts about {name or 'the callee'}")
        if (self.allocation_kinds or "allocsize" in self.contract) and not self._library:
            raise InexactError(f"{name} allocates or frees memory, in a way that is not modelled")
        if instruction.call and self.state.context.tags.number(instruction):
            raise InexactError("the alias metadata of a call is not modelled")
        for index in range(len(self.arguments)):
            for word in self.contract.argument(index).keys() & {"dead_on_return", "dead_on_unwind"}:
                raise InexactError(f"`{word}` is not modelled")

    def exposed_parts(self) -> list[str]:
        """Returns the parts of the private objects that the callee has been given to write."""
        return sorted(map(self._part, self._environment.writable))

    def _part(self, provenance: Term) -> str:
        """Returns the part of memory that a private object has."""
        local = self._environment.locals.get(provenance)
        return local.part if local else self._environment.part_of(provenance)

    def _visibility_test(self) -> Callable[[Term], bool]:
        """Returns the test of whether the callee can read an object."""
        environment = self._environment
        passed = {region.provenance for region, allowed in self.passed if "read" in allowed}
        reads_all = ("read", "other") in self.contract.accesses
        readable = set(environment.readable)
        memory = self.state.memory

        def is_visible(provenance: Term) -> bool:
            if self._library or not is_still_alive(environment, memory, provenance):
                return False
            if environment.hidden_facts.effects and environment.is_internal(provenance):
                return False
            is_reachable = not environment.is_private(provenance) or provenance in readable
            return provenance in passed or (reads_all and is_reachable)

        return is_visible

    def run(self) -> Scalars:
        """Executes the call, and returns its result."""
        state = self.state
        self._check_is_exact()
        operands = self.operands()
        if state.ub is TRUE:
            return self.result("event", self.world)
        if self.contract.touches("other"):
            self._log.note_escapes_through_memory(state)
        self._forget_initialised()
        must_return = "willreturn" in self.contract or "willreturn" in state.context.contract
        seen = SeenCall(
            self.instruction,
            self.call_form(),
            operands,
            self.promises(),
            VisibleMemory(self._environment, state.memory, self._visibility_test()),
            is_known=bool(self._library),
            has_hidden_state=self.contract.accesses >= _HIDDEN_STATE_ACCESSES
            or "noreturn" in self.contract,
            may_halt=not must_return and self._library in ("", *_OUTPUT, *_ENDINGS),
            epoch=self._log.epoch if ("read", "other") in self.contract.accesses else None,
            reach=frozenset(self._environment.writable).union(
                region.provenance for region, allowed in self.passed if "write" in allowed
            ),
        )
        is_event = self.contract.may_write or "noreturn" in self.contract
        result = self._execute_event(seen) if is_event else self._execute_read_only(seen)
        if self.contract.is_event:
            world = terms.plus(state.memory[WORLD_PART], 1)
            state.memory = state.memory.with_parts({WORLD_PART: world})
        return result

    def _forget_initialised(self) -> None:
        """Makes the bytes that the callee initialises poison, so that they are not compared."""
        for index, value in enumerate(self.arguments):
            for low, high in ranges_in(self.contract.argument(index).get("initializes", "")):
                access = MemoryAccess(self.state, self.instruction, index, value[0])
                access.check(access.size(high), 1, is_write=True)
                access.fill(low, access.size(high - low), poison_of(8))

    def _execute_read_only(self, seen: SeenCall) -> Scalars:
        """Executes a call that writes nothing. It gives the same result as any equal call did."""
        for scalar in seen.operands:
            is_defined = scalar.poison is FALSE and scalar.undef is DEFINED
            if not is_defined or scalar.bits.value is None:
                raise InexactError("a call that writes nothing is given poison, undef or a choice")
        if self.contract.touches("inaccessiblemem"):
            seen = seen._replace(epoch=terms.constant(len(self._log.events), TOKEN))
        for earlier_call in self._inputs.read_only_calls:
            if earlier_call.instruction.callee_name == seen.instruction.callee_name:
                if (
                    earlier_call.promises != seen.promises
                    or earlier_call.call_form != seen.call_form
                ):
                    raise InexactError("two calls of one function have different attributes")
                is_alike = allows_all(
                    earlier_call.snapshot.environment, earlier_call.operands, seen.operands
                )
                is_changed = any(differing_bytes(earlier_call.snapshot, seen.snapshot))
                if is_alike is not FALSE and earlier_call.epoch is seen.epoch and not is_changed:
                    return tuple(earlier_call.result)
        if self.contract.is_event:
            result = self.result("event", self.world)
        else:
            result = self.as_function(seen.operands)
        self._inputs.read_only_calls.append(seen._replace(result=result))
        if "speculatable" not in self.contract:
            self._log.new_read_only_calls.append(seen)
        return result

    def is_undefined(self, name: str, inputs: list[Term]) -> Term:
        """Returns FALSE: the callee is one that is defined for these inputs."""
        return FALSE

    def outcome(self) -> tuple[Term, Term]:
        """Returns whether the callee never comes back, and whether it throws instead."""
        return self._outcome

    def _decide_outcome(self, seen: SeenCall, number: int) -> tuple[Term, Term]:
        """Picks an outcome that the attributes allow."""
        if self.instruction.opcode == "resume":
            return FALSE, TRUE
        is_caught = self.instruction.opcode == "invoke"
        may_throw = "nounwind" not in self.contract and not self._library
        may_throw &= is_caught or (self._inputs.allows_hazards and self.may_unwind_out())
        if may_throw and self._inputs.number("unwinds", BOOL, self.world) is TRUE:
            return FALSE, TRUE
        is_ending = "noreturn" in self.contract or self._library in _ENDINGS
        is_last = is_ending or number == self._inputs.last_event
        return terms.truth(is_last and seen.may_halt), FALSE

    def _execute_event(self, seen: SeenCall) -> Scalars:
        """Executes a call that may write."""
        inputs, environment = self._inputs, self._environment
        number = len(self._log.events)
        self._log.events.append(seen)
        # Both sides get the same answer, even if only one made some call that writes nothing.
        self.world = inputs.worlds.setdefault(number, self.world)
        self._outcome = inputs.outcomes.setdefault(number, self._decide_outcome(seen, number))
        self.record(seen.operands)
        self._note_escaping_arguments()
        if not self._library and self.instruction.call:
            self.write_memory()
            environment.has_written_by_call = True
            if ("write", "other") in self.contract.accesses:
                self._log.epoch = self.world
        self.free_memory()
        if "noalias" in self.contract.result and self.instruction.type.kind == "ptr":
            return (self._new_object(),)
        return self.result("event", self.world)

    def _note_escaping_arguments(self) -> None:
        """Notes the private objects to which the callee may keep a pointer."""
        environment = self._environment
        for index, use in enumerate(self.contract.uses):
            if "byval" in self.contract.argument(index) or self._library:
                continue
            for scalar in self.arguments[index]:
                if environment.is_private(scalar.provenance) and scalar.poison is FALSE:
                    if "reading" in use.captured and "read" in use.accesses:
                        environment.readable.add(scalar.provenance)
                    if "writing" in use.captured and len(use.accesses) == 2:
                        environment.writable.add(scalar.provenance)

    def _new_object(self) -> Scalar:
        """Returns a pointer to a new object. malloc fails only if it is asked for a great deal."""
        state, inputs = self.state, self._inputs
        width = self.instruction.type.bits
        provenance = terms.concat(ALLOCATED, self.world)
        requested = self.allocated_size(width)
        preferred_address = inputs.scalar(
            ("result", "event", 0), self.instruction.type, self.world
        ).bits
        size = number_of(requested[0]) if requested else inputs.bounds(provenance, width)[1]
        is_refused = inputs.allows_hazards and preferred_address.value == 0
        if is_refused or size > _LARGEST_ALLOCATION or (requested and requested[1] is not FALSE):
            return Scalar(terms.constant(0, width))
        self._environment.allocate(provenance)
        address = terms.constant(inputs.place(provenance, 0, size, 16, width), width)
        initial = terms.apply("after event", TOKEN, self.world)
        if self._library == "malloc":
            initial = contents.UNINITIALISED
        elif self._library == "calloc":
            span = contents.ByteSpan(provenance, address, terms.constant(size, width))
            initial = contents.fill(contents.UNINITIALISED, span, Scalar(terms.constant(0, 8)), 0)
        state.memory = state.memory.with_parts({self._part(provenance): initial})
        return Scalar(address, provenance=provenance)


def is_still_alive(environment: ExactEnvironment, memory: MemoryState, provenance: Term) -> bool:
    """Returns whether an object has neither been freed nor left its lifetime."""
    local = environment.locals.get(provenance)
    if local and local.address:
        return memory[alive_part(local.part)] is TRUE
    if provenance in environment.context.shared.globals.by_provenance:
        return True
    return environment.read("alive", BOOL, memory[FREES], provenance) is TRUE
