"""Finds the target's promises that neither a term nor its own text shows to hold.

A promise may stay only if it is listed as one that a refinement cannot break, or is checked here.
It may be gained only if it is checked here or by a term. `identity.py` has the other attributes.
"""

from collections import Counter
from collections.abc import Iterator

from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.validation.semantics.attributes import FUNCTION_PROMISES, VALUE_PROMISES
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.identity import changed_attributes
from passexplorer.validation.semantics.origins import BASE_OPERANDS, HARMLESS_INTRINSICS
from passexplorer.validation.semantics.promises import ABOUT_CALLS
from passexplorer.validation.semantics.written_bytes import plainly_initialises

# The execution of each instruction checks these, or `_unchecked_termination` does.
_CHECKED = frozenset((*ABOUT_CALLS, "mustprogress"))
# These bind the callers, or follow from the calls that are made and from what is returned.
_KEPT_BY_REFINEMENT = frozenset(
    ("allockind", "allocsize", "allocptr", "allocalign", "dead_on_return", "dead_on_unwind")
)


def _captures_none_of(side: FunctionContext, user: InstructionModel, names: set[str]) -> bool:
    """Returns whether an instruction keeps no copy of some pointers, other than as its result."""
    if user.opcode == "store":
        return user.operands[0].text not in names
    if not user.call:
        return user.opcode in ("load", "icmp", "ret", *BASE_OPERANDS)
    if user.callee_name.startswith(HARMLESS_INTRINSICS):
        return True
    uses = zip(user.operands, side.origins.contract(user).uses, strict=True)
    return not any(
        "reading" in use.captured | use.returned for operand, use in uses if operand.text in names
    )


def _returns_new_object(side: FunctionContext) -> bool:
    """Returns whether a function plainly returns null, or an object to which nothing else leads."""
    function = side.function
    waiting: list[Expression] = [
        item.operands[0] for item in function.instructions if item.opcode == "ret"
    ]
    names: set[str] = set()
    while waiting:
        pointer = waiting.pop()
        if pointer.form in (Form.ZERO, Form.POISON, Form.UNDEF) or pointer.text in names:
            continue
        names.add(pointer.text)
        definition = function.definitions.get(pointer.text)
        if definition is None:
            return False
        if definition.opcode in BASE_OPERANDS:
            waiting += definition.operands[BASE_OPERANDS[definition.opcode]]
        elif not definition.call or "noalias" not in side.origins.contract(definition).result:
            return False
    while users := [
        item.name
        for item in function.instructions
        if item.opcode in BASE_OPERANDS and item.name not in names and names.intersection(item.uses)
    ]:
        names.update(users)
    return all(
        _captures_none_of(side, item, names)
        for item in function.instructions
        if names.intersection(item.uses)
    )


def _has_endless_call(side: FunctionContext) -> bool:
    """Returns whether a function makes a call that need not come back."""
    calls = (instruction for instruction in side.function.instructions if instruction.call)
    return any("willreturn" not in side.origins.contract(call) for call in calls)


def _unchecked_termination(source: FunctionContext, target: FunctionContext) -> Iterator[str]:
    """Yields the target's new promises to end, unless it plainly keeps them."""
    before, after = source.contract, target.contract
    must_end = {"mustprogress", "willreturn"}
    if not must_end & before.attributes.keys():
        # The execution of a call checks `willreturn`, but not `mustprogress`.
        may_spin = "willreturn" not in after and _has_endless_call(target)
        if "mustprogress" in after and (target.repeated_blocks or may_spin):
            yield "mustprogress"
    if target.repeated_blocks and "willreturn" in after and "willreturn" not in before:
        yield "willreturn"


def _unchecked_function_attributes(
    source: FunctionContext, target: FunctionContext
) -> Iterator[str]:
    """Yields the attributes of the function itself that are not shown to hold."""
    before, after = source.contract.attributes, target.contract.attributes
    for name in (FUNCTION_PROMISES - _CHECKED).intersection(after):
        if name not in _KEPT_BY_REFINEMENT or before.get(name) != after[name]:
            yield name
    yield from changed_attributes(source.function, target.function)


def _unchecked_value_attributes(source: FunctionContext, target: FunctionContext) -> Iterator[str]:
    """Yields the attributes of the result and the parameters that are not shown to hold."""
    before, after = source.contract, target.contract
    for name in VALUE_PROMISES.intersection(after.result):
        if name != "noalias" or not _returns_new_object(target):
            yield name
    for index, parameter in enumerate(target.function.signature.parameters):
        for name in VALUE_PROMISES.intersection(parameter.attributes):
            argument = parameter.attributes[name]
            if name == "initializes":
                holds = plainly_initialises(target, parameter.name, argument)
            else:
                # The target frees, and accesses through `noalias`, only what the source does.
                can_stay = name in ("nofree", "noalias", *_KEPT_BY_REFINEMENT)
                is_unchanged = before.argument(index).get(name) == argument
                holds = name == "returned" or (can_stay and is_unchanged)
            if not holds:
                yield name


def _unchecked_captures(source: FunctionContext, target: FunctionContext) -> Iterator[str]:
    """Yields the target's risks to `captures` that no risk of the source's can excuse.

    The source may have poison where the target has a pointer. So it can only excuse a look at the
    address of a parameter that is never poison.
    """
    lists = source.function.signature.parameters, target.function.signature.parameters
    never_poison = {"null"} | {
        after.name for before, after in zip(*lists, strict=True) if "noundef" in before.attributes
    }
    for instruction, risks in target.risks.items():
        only_reads_address = instruction.opcode in ("icmp", "ptrtoint", "ptrtoaddr")
        if not only_reads_address or any(
            item.text not in never_poison for item in instruction.operands
        ):
            yield from (promise for promise, _ in risks if "`captures`" in promise)


def _unchecked_scopes(source: FunctionContext, target: FunctionContext) -> Iterator[str]:
    """Yields a clause if a scope of `!noalias` is new to a loop, or spans more of its turns."""
    if not target.tags.renewed:
        return
    if not source.tags.renewed or target.tags.lasting_scopes() - source.tags.lasting_scopes():
        yield "the new scopes of `!noalias` hold"


def _unchecked_exposure(source: FunctionContext, target: FunctionContext) -> Iterator[str]:
    """Yields a clause if `ptrtoaddr` may stand for `ptrtoint`, which also exposes an object."""
    before, after = (
        Counter(item.opcode for item in side.function.instructions) for side in (source, target)
    )
    if before["ptrtoint"] and after["ptrtoaddr"] > before["ptrtoaddr"]:
        yield "no pointer is made from the result of the new `ptrtoaddr`"


def unchecked_promises(source: FunctionContext, target: FunctionContext) -> list[str]:
    """Returns a clause for each promise of the target's that is not shown to hold."""
    finders = _unchecked_function_attributes, _unchecked_termination, _unchecked_value_attributes
    names = {name for finder in finders for name in finder(source, target)}
    promises = [f"the function keeps its `{name}`" for name in sorted(names)]
    if "null_pointer_is_valid" in source.contract.attributes.keys() - target.contract.attributes:
        promises.append("the function can do without `null_pointer_is_valid`")
    promises += _unchecked_scopes(source, target)
    promises += _unchecked_exposure(source, target)
    promises += sorted(set(_unchecked_captures(source, target)))
    for call in target.risks:
        # Unlike other calls, a speculatable one may be made where the source does not make it.
        if call.call and "speculatable" in target.origins.contract(call):
            promises.append("a `speculatable` call keeps the function's promises")
    function = target.function
    if any(
        "llvm.loop.parallel_accesses" in function.module.loop_properties(block.terminator)
        for block in function.blocks.values()
    ):
        promises.append(
            "the iterations of a loop with `llvm.loop.parallel_accesses` are independent"
        )
    return promises
