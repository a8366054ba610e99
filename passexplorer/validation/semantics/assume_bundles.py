"""The operand bundles of llvm.assume."""

from passexplorer.ir.model.parts import Expression
from passexplorer.validation import terms
from passexplorer.validation.semantics import regions
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import NotModelledError

_VALUE_BUNDLES = ("nonnull", "align", "dereferenceable", "noundef")


def assume_bundle(state: ExecutionState, tag: str, operands: tuple[Expression, ...]) -> None:
    """Adds the undefined behaviour of one operand bundle of llvm.assume."""
    if tag in ("ignore", "cold"):
        return
    if tag not in _VALUE_BUNDLES:
        raise NotModelledError(f'The operand bundle "{tag}" is not modelled.')
    values = [state.operand(operand) for operand in operands]
    for value in values:
        for scalar in value:
            state.require_defined(scalar, "an operand of the assumption")
    if tag == "noundef":
        return
    pointer = values[0][0]
    numbers = [terms.resize(value[0].bits, pointer.bits.sort) for value in values[1:]]
    if tag == "nonnull":
        fails = terms.is_zero(pointer.bits)
    elif tag == "align":
        state.environment.observe_address(pointer)
        address = terms.sub(pointer.bits, numbers[1]) if numbers[1:] else pointer.bits
        mask = terms.plus(numbers[0], -1)
        is_power_of_two = terms.is_zero(terms.bit_and(numbers[0], mask))
        mask = terms.ite(is_power_of_two, mask, terms.constant(-1, mask.sort))
        fails = terms.not_(terms.is_zero(terms.bit_and(address, mask)))
    else:
        reached = regions.regions_of(state, pointer, state.context.origins.roots(operands[0]))
        fails = regions.is_inaccessible(state, reached, pointer.bits, numbers[0])
        fails = terms.and_(fails, terms.not_(terms.is_zero(numbers[0])))
    state.undefined_if(fails, f'the assumption "{tag}" is false')
