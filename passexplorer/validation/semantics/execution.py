"""Executes one instruction on a state, by the table of operations.

Any of these functions may raise NotModelledError.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from passexplorer.ir.model.instructions import FAST_MATH_FLAGS
from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import accesses, table
from passexplorer.validation.semantics.assume_bundles import assume_bundle
from passexplorer.validation.semantics.attributes import (
    Contract,
    contract_of_call,
    contract_of_instruction,
    library_name,
    promises_of_site,
)
from passexplorer.validation.semantics.calls import CallExecution
from passexplorer.validation.semantics.identity import identity_of_call, odd_passing
from passexplorer.validation.semantics.memory import WORLD_PART, alive_part
from passexplorer.validation.semantics.origins import has_pointer
from passexplorer.validation.semantics.promises import ABOUT_CALLS
from passexplorer.validation.semantics.shapes import with_fast_math
from passexplorer.validation.semantics.state import ExecutionState, operation_name
from passexplorer.validation.semantics.value_attributes import apply_value_attributes
from passexplorer.validation.semantics.values import TOKEN, NotModelledError, Scalars, leaves_of
from passexplorer.validation.terms import TRUE, Term

# Makes the object that executes a call. A run on given inputs has its own kind.
CallMaker = Callable[[ExecutionState, InstructionModel, Contract, list[Scalars]], CallExecution]
_TAIL_MARKS = frozenset(("tail", "musttail", "notail"))
OPAQUE_EVENTS = frozenset(("load", "store", "atomicrmw", "cmpxchg", "fence", "va_arg"))
# Only these give a meaning to `!tbaa.struct`. Elsewhere it is a promise that no term checks.
_COPIES = ("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove", "memcpy", "memmove")


def _refuse_unknown_words(
    instruction: InstructionModel, flags: Iterable[str], kinds: Iterable[str]
) -> None:
    """Raises NotModelledError if an instruction has any other flag or kind of metadata."""
    for flag in instruction.flags.difference(flags):
        raise NotModelledError(f"`{instruction.opcode}` with `{flag}` is not modelled.")
    for kind in instruction.metadata:
        if kind not in table.HINTS and kind not in kinds:
            raise NotModelledError(f"`{instruction.opcode}` with `!{kind}` is not modelled.")


def _identity_of_risk(
    state: ExecutionState, instruction: InstructionModel, promise: str
) -> tuple[Term, ...]:
    """Returns what decides whether an instruction breaks a promise.

    A risk that the source takes excuses one of the target's only where all of this is the same.
    """
    if promise.endswith(tuple(f"`{name}`" for name in ABOUT_CALLS)):
        # The target makes only calls, and other events, that the source makes.
        return ()
    operands = [operand for operand in instruction.operands if operand.form is not Form.OTHER]
    pointers = [operand for operand in operands if has_pointer(operand.type)]
    if instruction.opcode in ("load", "store"):
        return (state.operand(pointers[-1])[0].provenance,)
    name = operation_name(instruction)
    identity = [terms.variable(f"risk of {name}", TOKEN)]
    if instruction.call and not is_in_table(instruction) and not name.startswith("mem"):
        operands = pointers
    identity += [field for operand in operands for lane in state.operand(operand) for field in lane]
    return tuple(identity)


def _identity_of_operands(state: ExecutionState, instruction: InstructionModel) -> list[Term]:
    """Returns the terms that tell one execution of an instruction from another."""
    operands = [operand for operand in instruction.operands if operand.form is not Form.OTHER]
    if instruction.call and instruction.call.callee.form is Form.LOCAL:
        operands.append(instruction.call.callee)
    scalars = (scalar for operand in operands for scalar in state.operand(operand))
    return [term for scalar in scalars for term in (scalar.bits, scalar.provenance)]


def _apply_promises(state: ExecutionState, instruction: InstructionModel) -> None:
    """Adds the undefined behaviour of breaking what the function, or some metadata, promises."""
    risks = state.context.risks.get(instruction, ())
    kinds = table.PROMISING_METADATA.intersection(instruction.metadata)
    if "tbaa.struct" in instruction.metadata and operation_name(instruction) not in _COPIES:
        kinds |= {"tbaa.struct"}
    if not risks and not kinds:
        return
    pointers = [operand for operand in instruction.operands if operand.type.kind == "ptr"]
    is_access = instruction.opcode in ("load", "store")
    pointer = state.operand(pointers[-1])[0] if is_access else None
    where: tuple[Term, ...]
    for promise, is_certain in risks:
        where = _identity_of_risk(state, instruction, promise)
        breaks = TRUE if is_certain else state.environment.breaks(promise, *where)
        state.undefined_if(breaks, "it writes where the function's attributes say that it does not")
    module = state.context.function.module
    for kind in sorted(kinds):
        # An access group means something only to a parallel loop, which is never proved.
        items = module.node(instruction.metadata[kind])
        texts = (module.spelled_out(item) if isinstance(item, str) else item.text for item in items)
        node_text = "" if kind == "llvm.access.group" else "".join(f"{text} " for text in texts)
        if pointer:
            where = (pointer.provenance, pointer.bits)
        else:
            where = (state.memory[WORLD_PART], *_identity_of_operands(state, instruction))
        if instruction.opcode == "load":
            where += (terms.constant(instruction.type.stored_size, 64),)
        state.undefined_if(state.environment.breaks(f"`!{kind}` {node_text}holds", *where), "")


def compute(
    instruction: InstructionModel, state: ExecutionState, make_call: CallMaker = CallExecution
) -> Scalars:
    """Executes an instruction that is not a phi or a terminator, and returns its result."""
    leaves_of(instruction.type)  # Raises if the type is not modelled.
    _apply_promises(state, instruction)
    if instruction.call:
        return _execute_call(instruction, state, make_call)
    if instruction.opcode == "landingpad":
        # Its clauses are part of the identity of each invoke that leads to it.
        _refuse_unknown_words(instruction, ("cleanup", "catch", "filter"), ())
        return state.environment.value(("caught",), instruction.type, state.memory[WORLD_PART])
    row = table.INSTRUCTIONS.get(instruction.opcode)
    if instruction.opcode in OPAQUE_EVENTS and (instruction.flags or not row):
        return _execute_event(instruction, state, make_call)
    if not row:
        raise NotModelledError(f"The instruction `{instruction.opcode}` is not modelled.")
    if instruction.flags or instruction.metadata:
        _refuse_unknown_words(instruction, row.flags, row.metadata)
    return row.execute(state, instruction, list(map(state.operand, instruction.operands)))


def execute(
    instruction: InstructionModel, state: ExecutionState, make_call: CallMaker = CallExecution
) -> None:
    """Executes an instruction that is not a phi or a terminator, and keeps its result."""
    result = compute(instruction, state, make_call)
    if instruction.name:
        state.values[instruction.name] = result


def _execute_event(
    instruction: InstructionModel, state: ExecutionState, make_call: CallMaker
) -> Scalars:
    """Executes a volatile or an atomic instruction. A volatile access is also a plain one."""
    _refuse_unknown_words(instruction, instruction.flags, table.ACCESS_METADATA)
    operands = list(map(state.operand, instruction.operands))
    is_volatile = instruction.flags == {"volatile"}
    plain: Scalars = ()
    if is_volatile:
        plain = table.INSTRUCTIONS[instruction.opcode].execute(state, instruction, operands)
    else:
        state.environment.approximate(f"`{instruction.opcode}` is atomic, or is not modelled")
    event = make_call(state, instruction, contract_of_instruction(instruction), operands)
    if state.environment.is_exact:
        event.run()
        return accesses.with_metadata(state, instruction, plain) if plain else ()
    # A device may answer with anything, and ordinary memory with what it holds.
    event.loaded = plain
    return accesses.with_metadata(state, instruction, event.run())


def is_in_table(call: InstructionModel) -> bool:
    """Returns whether a call is of an intrinsic that the table has, and is not volatile."""
    if not call.callee_name.startswith("@llvm."):
        return False
    name = operation_name(call).removeprefix("llvm.")
    is_volatile = name.startswith("mem") and call.operands[-1].text == "true"
    return table.intrinsic_operation(name) is not None and not is_volatile


def _operation_of_call(
    instruction: InstructionModel, state: ExecutionState
) -> Callable[..., Scalars | None] | None:
    """Returns the table's operation for a call, or None if its callee is not there."""
    name = operation_name(instruction).removeprefix("llvm.")
    if is_in_table(instruction):
        return table.intrinsic_operation(name)
    if instruction.callee_name.startswith("@llvm."):
        is_plain = name in table.INTRINSICS or name.startswith(table.PLAIN_INTRINSICS)
        if not is_plain and state.context.origins.contract(instruction).accesses:
            raise NotModelledError(f"The intrinsic `llvm.{name}` is not modelled.")
    elif row := table.LIBRARY.get(library_name(state.context.function, instruction)):
        kinds = (instruction.type, *(operand.type for operand in instruction.operands))
        expected_kinds, operation = row
        if expected_kinds == " ".join(kind.kind for kind in kinds):
            return operation
    return None


def _execute_known_call(
    instruction: InstructionModel, state: ExecutionState, values: list[Scalars]
) -> Scalars | None:
    """Executes a call of a function in the table, or returns None if it is not there.

    Such a call has no identity that is compared, so it may have nothing that is not modelled.
    """
    operation = _operation_of_call(instruction, state)
    if not operation:
        return None
    function = state.context.function
    unmodelled = identity_of_call(function, instruction) + odd_passing(function, instruction)
    if unmodelled and is_in_table(instruction):
        callee = instruction.callee_name
        raise NotModelledError(f"A call of {callee} with {unmodelled[0]} is not modelled.")
    if unmodelled:
        return None
    if not table.takes_fast_math(operation):
        _refuse_unknown_words(instruction, _TAIL_MARKS, table.ACCESS_METADATA)
    return operation(state, instruction, values)


def _contract(call: InstructionModel, state: ExecutionState) -> Contract:
    """Returns what a call promises. For a pointer to a known function, that counts too."""
    context = state.context
    if call.call and not call.callee_name and call.call.callee.form is not Form.OTHER:
        (callee,) = state.operand(call.call.callee)
        known = context.shared.globals.by_provenance.get(callee.provenance)
        if known:
            state.environment.approximate(f"{known.name} is called through a pointer")
        if known and known.address is callee.bits:
            return contract_of_call(context.function, call, known.name)
    return context.origins.contract(call)


def _execute_call(
    instruction: InstructionModel, state: ExecutionState, make_call: CallMaker
) -> Scalars:
    """Executes a call, or the call of an invoke."""
    assert instruction.call
    _refuse_unknown_words(
        instruction, FAST_MATH_FLAGS | _TAIL_MARKS, table.ACCESS_METADATA | {"fpmath"}
    )
    origins = state.context.origins
    contract = _contract(instruction, state)
    for tag, operands in instruction.call.bundles:
        if instruction.callee_name != "@llvm.assume":
            raise NotModelledError(f'The operand bundle "{tag}" is not modelled.')
        assume_bundle(state, tag, operands)
    arguments = []
    for index, operand in enumerate(instruction.operands):
        value = () if operand.type.text == "metadata" else state.operand(operand)
        lists = contract.of_arguments[index]
        if any(lists):
            what = f"argument {index + 1}"
            value = apply_value_attributes(
                state, value, operand.type, lists, origins.roots(operand), what
            )
        arguments.append(value)
    state.unwinds = terms.FALSE
    result = _execute_known_call(instruction, state, arguments)
    if result is None:
        result = make_call(state, instruction, contract, arguments).run()
        result = with_fast_math(state, instruction, result)
    else:
        for promise in sorted(promises_of_site(state.context.function, instruction)):
            clause = f"the call of {instruction.callee_name} keeps its promise: {promise}"
            where = _identity_of_operands(state, instruction)
            state.undefined_if(state.environment.breaks(clause, *where), "")
        if "noreturn" in contract:
            state.undefined_if(TRUE, "a `noreturn` callee returns")
    running = state.running
    state.running = terms.and_(running, terms.not_(state.unwinds))
    roots = origins.roots_of_result(instruction)
    result = apply_value_attributes(
        state, result, instruction.type, contract.of_result, roots, "the result"
    )
    result = accesses.with_metadata(state, instruction, result)
    state.running = running
    return result


def incoming_value(phi: InstructionModel, label: str, state: ExecutionState) -> Scalars:
    """Returns the value that a phi takes when control comes from the block with a label."""
    _refuse_unknown_words(phi, FAST_MATH_FLAGS, ())
    return with_fast_math(state, phi, state.operand(phi.operands[phi.labels.index(label)]))


class Departure(NamedTuple):
    """Where a terminator goes. After undefined behaviour, or an exception, it goes nowhere."""

    # Each successor once, with its condition. Exactly one holds.
    edges: list[tuple[Term, str]]
    # What a `ret` returns, which is empty for void. It is None for any other terminator.
    returned: Scalars | None = None


def _execute_return(instruction: InstructionModel, state: ExecutionState) -> Scalars:
    """Executes ret."""
    context = state.context
    if "noreturn" in context.contract:
        state.undefined_if(TRUE, "a `noreturn` function returns")
    if not instruction.operands:
        return ()
    (operand,) = instruction.operands
    value = state.operand(operand)
    for index, parameter in enumerate(context.function.signature.parameters):
        if "returned" in parameter.attributes and value != state.values[parameter.name]:
            breaks = state.environment.breaks(f"argument {index + 1} is `returned`")
            state.undefined_if(breaks, "")
    roots = context.origins.roots(operand)
    memory = state.memory
    allocas = [local for local in context.locals.values() if local.kind == "alloca"]
    state.memory = memory.with_parts({alive_part(local.part): terms.FALSE for local in allocas})
    value = apply_value_attributes(
        state, value, operand.type, context.contract.of_result, roots, "the result"
    )
    state.memory = memory
    return value


def branch(
    instruction: InstructionModel, state: ExecutionState, make_call: CallMaker = CallExecution
) -> Departure:
    """Executes a terminator."""
    opcode, labels = instruction.opcode, instruction.labels
    if opcode == "invoke":
        execute(instruction, state, make_call)
        return Departure([(terms.not_(state.unwinds), labels[0]), (state.unwinds, labels[1])])
    if opcode not in ("ret", "br", "switch", "unreachable", "resume"):
        raise NotModelledError(f"The instruction `{opcode}` is not modelled.")
    _refuse_unknown_words(instruction, (), ())
    _apply_promises(state, instruction)
    if opcode == "ret":
        return Departure([], _execute_return(instruction, state))
    if opcode == "unreachable":
        state.undefined_if(TRUE, "it is reached")
        return Departure([])
    operands = list(map(state.operand, instruction.operands))
    if opcode == "resume":
        if "nounwind" in state.context.contract:
            state.undefined_if(TRUE, "a `nounwind` function throws")
        make_call(state, instruction, contract_of_instruction(instruction), operands).run()
        return Departure([])
    if not operands:
        return Departure([(TRUE, labels[0])])
    (subject,), *cases = operands
    state.require_defined(subject, "the condition")
    if opcode == "br":
        holds = terms.to_truth(subject.bits)
        conditions = [holds, terms.not_(holds)]
    else:
        matches = [terms.equal(subject.bits, case.bits) for (case,) in cases]
        conditions = [terms.not_(terms.or_(*matches)), *matches]
    by_label: dict[str, list[Term]] = {}
    for condition, label in zip(conditions, labels, strict=True):
        by_label.setdefault(label, []).append(condition)
    return Departure([(terms.or_(*ways), label) for label, ways in by_label.items()])
