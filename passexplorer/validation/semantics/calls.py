"""Calls of functions whose bodies are not looked at, and other events.

A call that writes nothing and is sure to return is a function of its arguments and of the memory
that it can read. Any other call is an event.
"""

from passexplorer.ir.model.operands import ranges_in, words_in
from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import contents, regions
from passexplorer.validation.semantics.accesses import MemoryAccess
from passexplorer.validation.semantics.attributes import Contract, library_name
from passexplorer.validation.semantics.contents import BYTE, ByteSpan
from passexplorer.validation.semantics.floating_point import allowed_error
from passexplorer.validation.semantics.identity import identity_of_call
from passexplorer.validation.semantics.memory import (
    FREES,
    SHARED,
    WORLD_PART,
    alive_part,
    size_part,
)
from passexplorer.validation.semantics.objects import ALLOCATED
from passexplorer.validation.semantics.regions import MemoryRegion
from passexplorer.validation.semantics.state import Event, ExecutionState
from passexplorer.validation.semantics.values import (
    TOKEN,
    NotModelledError,
    Scalar,
    Scalars,
    poison_of,
)
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

_MOST_BYVAL_BYTES = 512
_UNSEEN_PLACES = ("inaccessiblemem", "target_mem0", "target_mem1")
_TAIL_MARKS = frozenset(("tail", "musttail"))


class CallExecution:
    """One execution of a call, or of an instruction that is treated as one."""

    def __init__(
        self,
        state: ExecutionState,
        instruction: InstructionModel,
        contract: Contract,
        arguments: list[Scalars],
    ) -> None:
        self.state = state
        self.instruction = instruction
        self.contract = contract
        self.arguments = arguments
        self.world = state.memory[WORLD_PART]
        # What a volatile load finds in memory, which must agree between the sides as operands do.
        self.loaded: Scalars = ()
        self.allocation_kinds = words_in(contract.attributes.get("allockind", ""))
        # The objects that it may access through each argument, with what it may do to them.
        self.passed: list[tuple[MemoryRegion, frozenset[str]]] = []
        for index, (operand, use) in enumerate(
            zip(instruction.operands, contract.uses, strict=True)
        ):
            roots = state.context.origins.roots(operand)
            if roots and use.accesses and "byval" not in contract.argument(index):
                for scalar, leaf in zip(arguments[index], operand.type.leaves, strict=True):
                    if leaf.kind == "ptr":
                        reached = regions.regions_of(state, scalar, roots)
                        self.passed += [(region, use.accesses) for region in reached]

    def run(self) -> Scalars:
        """Executes the call, and returns its result."""
        operands = self.operands()
        if not self.contract.is_event:
            return self.as_function(operands)
        self._claim(self.world)
        self.forget_initialised()
        self.record(operands)
        self.write_memory()
        self.free_memory()
        result = self.result("event", self.world)
        self.state.memory = self.state.memory.with_parts({WORLD_PART: terms.plus(self.world, 1)})
        if "noalias" in self.contract.result and self.instruction.type.kind == "ptr":
            return (self.allocate(result[0]),)
        return result

    def _claim(self, *identity: Term) -> None:
        """Requires a call's alias metadata to be what the source claims for the same call.

        The terms in `identity` tell that call from others.
        """
        context = self.state.context
        for claim in context.shared.tags.claims(context.tags.number(self.instruction)):
            name = ("unclaimed call", claim, self.instruction.callee_name)
            self.state.undefined_if(terms.apply(name, BOOL, *identity), "")

    def operands(self) -> Scalars:
        """Returns the callee and the arguments. A `byval` argument is the bytes of its copy."""
        state, call = self.state, self.instruction.call
        operands: list[Scalar] = []
        if call and call.callee.form not in (Form.GLOBAL, Form.OTHER):
            (callee,) = state.operand(call.callee)
            state.require_defined(callee, "the callee")
            if not state.context.shared.null_is_valid:
                state.undefined_if(terms.is_zero(callee.bits), "the callee is null")
            operands.append(callee)
        elif call and call.callee.form is Form.GLOBAL and not self._is_intrinsic():
            operands += state.operand(call.callee)
        for index, value in enumerate(self.arguments):
            if kind := self.contract.argument(index).get("byval"):
                size = state.context.function.module.layout.type(kind).size
                if size > _MOST_BYVAL_BYTES:
                    raise NotModelledError("A `byval` argument as large as this is not modelled.")
                access = MemoryAccess(state, self.instruction, index, value[0])
                # The alignment is that of the copy, and also of what is copied.
                align = int(self.contract.argument(index).get("align", 1))
                access.check(access.size(size), align, is_write=False)
                value = tuple(access.read(offset, 1, BYTE) for offset in range(size))
            operands += value
        return (*operands, *self.loaded)

    def _is_intrinsic(self) -> bool:
        """Returns whether the callee is an intrinsic, which has a name but no address."""
        return self.instruction.callee_name.startswith("@llvm.")

    def call_form(self) -> str:
        """Returns all that must be the same of two calls besides their operands."""
        instruction, call = self.instruction, self.instruction.call
        words = [operand.type.text for operand in instruction.operands]
        words += [instruction.type.text, self.contract.passing]
        words += sorted(instruction.flags - {"tail", "notail", "nnan", "ninf", "nsz"})
        if not call:
            # A volatile access is also executed as a plain one, which checks its alignment.
            align = 0 if instruction.flags == {"volatile"} else instruction.align
            # The two orderings of a cmpxchg differ only in their places.
            written = instruction.text.replace(",", " ").split()
            words += [word for word in written if word in instruction.flags]
            return " ".join([instruction.opcode, str(align), *words])
        function = self.state.context.function
        others = (operand for operand in instruction.operands if operand.form is Form.OTHER)
        words += [function.module.spelled_out(operand.text) for operand in others]
        if call.callee.form is Form.OTHER or self._is_intrinsic():
            words.append(call.callee.text)
        words += identity_of_call(function, instruction)
        callee = function.module.signature(instruction.callee_name)
        if callee and callee.convention != call.convention:
            self.state.environment.approximate("a call has another convention than its callee")
        if instruction.opcode == "invoke" and "nounwind" not in self.contract:
            block = function.blocks[instruction.labels[1]]
            pad = block.all_instructions[len(block.phis)]
            words += [pad.text.partition("landingpad")[2]]
            words += [function.signature.attributes.get("personality", "")]
        return " ".join(["call", call.convention, call.variadic_type, *words])

    def exposed_parts(self) -> list[str]:
        """Returns the parts of the local objects that it may reach other than by an argument."""
        context = self.state.context
        exposed = context.locals.keys() & context.origins.exposed_at(self.instruction)
        return sorted(context.locals[name].part for name in exposed)

    def visible_memory(self) -> tuple[tuple[str, ...], tuple[Term, ...] | None]:
        """Returns the parts of local objects that it can see, and other objects (None for all)."""
        parts = {region.part for region, _ in self.passed if region.local}
        objects = tuple(region.provenance for region, _ in self.passed if not region.local)
        sees_all = self.contract.touches("other") or ("read", "errnomem") in self.contract.accesses
        if sees_all:
            parts.update(self.exposed_parts())
        elif self.contract.touches("errnomem"):
            objects += (self.state.context.shared.errno,)
        if self.may_unwind_out():
            local_objects = self.state.context.locals.values()
            parts.update(local.part for local in local_objects if local.kind == "noalias")
        if sees_all or self.may_unwind_out():
            return tuple(sorted(parts)), None
        return tuple(sorted(parts)), objects

    def may_unwind_out(self) -> bool:
        """Returns whether an exception may leave the function from here."""
        is_ruled_out = "nounwind" in self.contract or "nounwind" in self.state.context.contract
        return not is_ruled_out and self.instruction.opcode != "invoke"

    def promises(self) -> frozenset[str]:
        """Returns what the call promises that no term checks."""
        promises = self.contract.promises
        if self.instruction.call:
            promises |= set(allowed_error(self.state, self.instruction))
        if library_name(self.state.context.function, self.instruction):
            promises |= {"it is the library's"}
        if any(operand.type.scalar.kind == "float" for operand in self.instruction.operands):
            # These speak of the arguments too, and only the result is checked.
            promises |= self.instruction.flags & {"nnan", "ninf"}
        if not self.instruction.flags & _TAIL_MARKS:
            return promises
        local_objects = self.state.context.locals.values()
        on_stack = {local.part for local in local_objects if local.kind != "noalias"}
        if on_stack.isdisjoint(self.visible_memory()[0]):
            return promises
        self.state.environment.approximate("a `tail` call can reach an alloca")
        return promises | {"tail"}

    def as_function(self, operands: Scalars) -> Scalars:
        """Returns the result of a call that is not an event: a function of what it can read."""
        state = self.state
        parts, objects = self.visible_memory()
        inputs = [field for operand in operands for field in operand]
        names = [name for part in parts for name in (part, alive_part(part), size_part(part))]
        inputs += [state.memory[name] for name in names if name in state.memory.parts]
        if objects != ():
            shared = state.memory[SHARED]
            while objects and contents.kind_of(shared) in contents.WRITES:
                if any(terms.equal(shared.args[1], seen) is not FALSE for seen in objects):
                    break
                shared = shared.args[0]
            inputs.append(shared)
        if any(map(self.contract.touches, _UNSEEN_PLACES)):
            inputs.append(self.world)
        self._claim(*inputs)
        name = f"{self.call_form()} {sorted(self.promises())}"
        if "noreturn" in self.contract:
            state.undefined_if(TRUE, "a `noreturn` callee returns")
        if "speculatable" not in self.contract:
            state.undefined_if(self.is_undefined(name, inputs), "the callee is undefined")
        return self.result(name, *inputs)

    def is_undefined(self, name: str, inputs: list[Term]) -> Term:
        """Returns whether a call that is no event has undefined behaviour."""
        return terms.apply(("undefined call", name), BOOL, *inputs)

    def result(self, name: str, *inputs: Term) -> Scalars:
        """Returns a result that is an unknown function of some inputs."""
        for index, value in enumerate(self.arguments):
            is_alike = self.instruction.operands[index].type.text == self.instruction.type.text
            if "returned" in self.contract.argument(index) and is_alike:
                return value
        return self.state.environment.value(("result", name), self.instruction.type, *inputs)

    def forget_initialised(self) -> None:
        """Forgets the bytes that the callee writes before it can read them."""
        for index, value in enumerate(self.arguments):
            ranges = ranges_in(self.contract.argument(index).get("initializes", ""))
            if not ranges or "nounwind" not in self.contract:
                continue
            access = MemoryAccess(self.state, self.instruction, index, value[0])
            part = access.regions[0].part
            passed_parts = [region.part for region, _ in self.passed]
            is_exposed = part == SHARED or part in self.exposed_parts()
            has_other_way = is_exposed and self.contract.touches("other")
            if len(access.regions) == 1 and passed_parts.count(part) == 1 and not has_other_way:
                access.tag = 0
                for low, high in ranges:
                    access.fill(low, access.size(high - low), poison_of(8))

    def outcome(self) -> tuple[Term, Term]:
        """Returns whether the callee never comes back, and whether it throws instead."""
        read = self.state.environment.read
        halts = read("halts", BOOL, self.world)
        return halts, terms.and_(terms.not_(halts), read("unwinds", BOOL, self.world))

    def record(self, operands: Scalars) -> None:
        """Adds the event to the state, and decides whether the function goes on after it."""
        state, contract = self.state, self.contract
        running = state.running
        halts, unwinds = self.outcome()
        if "willreturn" in contract or "willreturn" in state.context.contract:
            state.undefined_if(halts, "the callee does not return, in spite of `willreturn`")
            halts = FALSE
        is_caught = self.instruction.opcode == "invoke" and "nounwind" not in contract
        if not is_caught and not self.may_unwind_out():
            state.undefined_if(unwinds, "the callee throws, in spite of `nounwind`")
            unwinds = FALSE
        state.unwinds = unwinds if is_caught else FALSE
        returns = terms.not_(halts if is_caught else terms.or_(halts, unwinds))
        visible_parts, visible_objects = self.visible_memory()
        event = Event(
            instruction=self.instruction,
            world=self.world,
            returns=returns,
            call_form=self.call_form(),
            operands=operands,
            promises=self.promises(),
            memory=state.memory,
            visible_parts=visible_parts,
            visible_objects=visible_objects,
        )
        state.events.append(event)
        state.running = terms.and_(running, returns)
        if "noreturn" in contract:
            state.undefined_if(terms.not_(state.unwinds), "a `noreturn` callee returns")

    def write_memory(self) -> None:
        """Lets the callee write all that it may."""
        parts = dict(self.state.memory.parts)
        after = terms.apply("after event", TOKEN, self.world)
        if ("write", "other") in self.contract.accesses:
            parts |= dict.fromkeys((SHARED, *self.exposed_parts()), after)
        elif ("write", "errnomem") in self.contract.accesses:
            parts[SHARED] = contents.clobber(parts[SHARED], self.state.context.shared.errno, after)
        for region, allowed in self.passed:
            before = parts[region.part]
            if "write" in allowed and before is not after:
                changed = after
                if region.part == SHARED:
                    changed = contents.clobber(before, region.provenance, after)
                parts[region.part] = terms.ite(region.condition, changed, before)
        for part, before in self.state.memory.parts.items():
            if parts[part] is not before and alive_part(part) in parts:
                parts[part] = terms.ite(parts[alive_part(part)], parts[part], before)
        self.state.memory = self.state.memory.with_parts(parts)

    def free_memory(self) -> None:
        """Lets the callee free what it may."""
        state = self.state
        frees = state.memory[FREES]
        if "free" in self.allocation_kinds and len(self.arguments) == 1:
            (pointer,) = self.arguments[0]
            is_null = terms.is_zero(pointer.bits)
            if is_null is TRUE:
                return
            roots = state.context.origins.roots(self.instruction.operands[0])
            for region in regions.regions_of(state, pointer, roots):
                is_invalid = terms.and_(terms.not_(is_null), self._cannot_free(region, pointer))
                reason = "what is freed is not a live block of the heap"
                state.undefined_if(terms.and_(region.condition, is_invalid), reason)
            freed = terms.ite(is_null, terms.constant(0, TOKEN), pointer.provenance)
            frees = terms.apply("freed", TOKEN, frees, freed)
        elif self.contract.may_write and "nofree" not in self.contract:
            frees = terms.apply("may have freed", TOKEN, frees, self.world)
        state.memory = state.memory.with_parts({FREES: frees})

    def _cannot_free(self, region: MemoryRegion, pointer: Scalar) -> Term:
        """Returns whether a pointer is not the start of a live object that can be freed."""
        is_global = region.provenance in self.state.context.shared.globals.by_provenance
        if is_global or (region.local and region.local.kind != "noalias"):
            return TRUE
        start, _ = regions.bounds_of(self.state, region)
        is_dead = terms.not_(regions.is_alive(self.state, region))
        return terms.or_(terms.differs(start, pointer.bits), is_dead)

    def allocated_size(self, width: int) -> tuple[Term, Term] | None:
        """Returns how many bytes an allocator is asked for, and whether that number overflows."""
        positions = words_in(self.contract.attributes.get("allocsize", ""))
        if not positions or not {"alloc", "realloc"}.intersection(self.allocation_kinds):
            return None
        factors = [
            terms.resize(self.arguments[int(position)][0].bits, width) for position in positions
        ]
        if len(factors) == 1:
            return factors[0], FALSE
        return terms.mul(*factors), terms.overflows("mul", factors[0], factors[1], is_signed=False)

    def allocate(self, result: Scalar) -> Scalar:
        """Returns a `noalias` result, which is null or points into a new object."""
        state = self.state
        pointer = result._replace(provenance=terms.concat(ALLOCATED, self.world))
        if requested := self.allocated_size(pointer.bits.sort):
            size, overflows = requested
            region = MemoryRegion(TRUE, pointer.provenance, SHARED)
            start, extent = regions.bounds_of(state, region)
            is_as_asked = terms.and_(
                terms.equal(start, pointer.bits),
                terms.equal(extent, size),
                terms.not_(overflows),
                regions.is_alive(state, region),
                regions.is_writable(state, region),
            )
            is_wrong = terms.not_(terms.or_(terms.is_zero(pointer.bits), is_as_asked))
            state.undefined_if(is_wrong, "the allocator does not give what was asked for")
            if "zeroed" in self.allocation_kinds:
                span = ByteSpan(pointer.provenance, pointer.bits, size)
                zeroed = contents.fill(state.memory[SHARED], span, Scalar(terms.constant(0, 8)), 0)
                state.memory = state.memory.with_parts({SHARED: zeroed})
        return pointer
