"""Arbitrary values and memory, from which to start at a cut point, such as a loop's header."""

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.attributes import contract_of_instruction
from passexplorer.validation.semantics.contents import unknown_contents
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.execution import OPAQUE_EVENTS, is_in_table
from passexplorer.validation.semantics.memory import (
    FREES,
    OVERLAP,
    SHARED,
    WORLD_PART,
    alive_part,
    size_part,
)
from passexplorer.validation.semantics.origins import BASE_OPERANDS, has_pointer
from passexplorer.validation.semantics.state import ExecutionState, operation_name
from passexplorer.validation.semantics.values import TOKEN, Scalars
from passexplorer.validation.terms import Term


def _underlying(side: FunctionContext, instruction: InstructionModel) -> Expression | None:
    """Returns the one operand on which a pointer is based through phis and offsets, if any."""
    bases: dict[str, Expression] = {}
    seen = {instruction.name}
    waiting = [instruction]
    while waiting:
        derived = waiting.pop()
        operands = derived.operands[BASE_OPERANDS[derived.opcode]]
        for operand in operands:
            definition = side.function.definitions.get(operand.text)
            if definition is None or definition.opcode not in BASE_OPERANDS:
                bases[operand.text] = operand
            elif operand.text not in seen:
                seen.add(operand.text)
                waiting.append(definition)
    return next(iter(bases.values())) if len(bases) == 1 else None


def fresh_value(state: ExecutionState, instruction: InstructionModel, name: str) -> Scalars:
    """Returns a value that stands for all that an instruction may give. `name` tells it apart.

    A pointer that can only be based on one other, which the state has, gets its provenance.
    """
    side = state.context
    value = side.environment.value(("fresh", name), instruction.type)
    if instruction.name in side.tainted:
        value = tuple(
            scalar._replace(undef=terms.apply(("fresh", name, index, "undef"), TOKEN))
            for index, scalar in enumerate(value)
        )
    if instruction.type.kind == "ptr" and instruction.opcode in BASE_OPERANDS:
        base = _underlying(side, instruction)
        if base and (base.form is not Form.LOCAL or base.text in state.values):
            return (value[0]._replace(provenance=state.operand(base)[0].provenance),)
    return value


def fresh_part(state: ExecutionState, part: str, name: str) -> Term:
    """Returns a term that stands for all that one part of memory may be."""
    side = state.context
    holders = [local for local in side.locals.values() if local.part == part]
    if part == SHARED or holders:
        tracks_undef = side.shared.tracks_all_undef or any(item.tracks_undef for item in holders)
        return unknown_contents(f"{part} {name}", tracks_undef)
    return terms.variable(f"{part} {name}", state.memory[part].sort)


def _parts_behind(side: FunctionContext, pointer: Expression) -> set[str]:
    """Returns the parts that a write through a pointer may change."""
    roots = side.origins.roots(pointer)
    parts = {side.locals[root].part if root in side.locals else SHARED for root in roots}
    if len(parts) != 1 and has_pointer(pointer.type):
        parts.add(SHARED)
    return parts


def written_parts(side: FunctionContext, instruction: InstructionModel) -> set[str]:
    """Returns the parts of memory that executing an instruction may change."""
    opcode, operands = instruction.opcode, instruction.operands
    name = operation_name(instruction)
    if opcode == "alloca":
        local = side.locals[instruction.name]
        return set() if local.size else {size_part(local.part)}
    if opcode in ("load", "store") and instruction.flags <= {"volatile"}:
        parts = _parts_behind(side, operands[1]) if opcode == "store" else set()
        return parts | {WORLD_PART} if instruction.flags else parts
    if name.startswith("llvm.lifetime."):
        marked = side.locals.get(operands[0].text)
        if not marked:
            return set()
        parts = {marked.part, alive_part(marked.part)}
        is_watched = name.endswith("start") and marked.part in side.shared.watched_parts
        return parts | {OVERLAP} if is_watched else parts
    if instruction.call:
        contract = side.origins.contract(instruction)
    elif opcode in OPAQUE_EVENTS or opcode == "resume":
        contract = contract_of_instruction(instruction)
    else:
        return set()
    parts = set()
    for operand, use in zip(operands, contract.uses, strict=True):
        if "write" in use.accesses:
            parts |= _parts_behind(side, operand)
    if is_in_table(instruction):
        if name == "llvm.masked.scatter":
            return _parts_behind(side, operands[1])
        return parts
    if ("write", "other") in contract.accesses:
        exposed = side.locals.keys() & side.origins.exposed_at(instruction)
        parts |= {SHARED, *(side.locals[root].part for root in exposed)}
    allocation = contract.attributes.get("allockind", "")
    if ("write", "errnomem") in contract.accesses or "zeroed" in allocation:
        parts.add(SHARED)
    if "free" in allocation or (contract.may_write and "nofree" not in contract):
        parts.add(FREES)
    if contract.is_event:
        parts.add(WORLD_PART)
    return parts
