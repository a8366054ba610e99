"""Functions of the C library that passes fold, in the cases in which they do."""

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.accesses import MemoryAccess
from passexplorer.validation.semantics.contents import NUMBER
from passexplorer.validation.semantics.integers import count_zeros
from passexplorer.validation.semantics.state import ExecutionState, ResultLane
from passexplorer.validation.semantics.values import DEFINED, Scalar, Scalars
from passexplorer.validation.terms import FALSE, Term

_MOST_COMPARED = 64
_LONGEST_STRING = 4096


def first_set_bit(lane: ResultLane, value: Term) -> Term:
    """Computes ffs."""
    position = terms.plus(count_zeros(False, lane, value, terms.constant(0, 1)), 1)
    return terms.resize(
        terms.ite(terms.is_zero(value), value, position), lane.instruction.type.bits
    )


def free_null(_: ExecutionState, __: InstructionModel, operands: list[Scalars]) -> Scalars | None:
    """Executes free if its argument is plainly null, which does nothing. Else it returns None."""
    return () if operands[0][0].bits.value == 0 else None


def string_length(
    state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars | None:
    """Executes strlen, or returns None if the bytes of the string are not constants."""
    access = MemoryAccess(state, instruction, 0, operands[0][0])
    for length in range(_LONGEST_STRING):
        byte = access.read(length, 1, NUMBER)
        if byte.bits.value is None or byte.poison is not FALSE or byte.undef is not DEFINED:
            return None
        if byte.bits.value == 0:
            access.check(access.size(length + 1), 1, is_write=False)
            return (Scalar(terms.constant(length, instruction.type.bits)),)
    return None


def compare_blocks(
    has_sign: bool, state: ExecutionState, instruction: InstructionModel, operands: list[Scalars]
) -> Scalars | None:
    """Executes memcmp or bcmp, or returns None if the length is not a small constant."""
    (length,) = operands[2]
    count = length.bits.value
    is_defined = length.poison is FALSE and length.undef is DEFINED
    if count is None or count > _MOST_COMPARED or not is_defined:
        return None
    scalars = []
    for position in (0, 1) if count else ():
        access = MemoryAccess(state, instruction, position, operands[position][0])
        access.check(access.size(count), 1, is_write=False)
        scalars += [access.read(offset, 1, NUMBER) for offset in range(count)]
    lane = ResultLane(state, instruction, 0, scalars)
    width = instruction.type.bits
    widened = [terms.zero_extend(operand.bits, width) for operand in lane.operands]
    difference = terms.constant(0, width)
    for left, right in reversed(list(zip(widened[:count], widened[count:], strict=True))):
        difference = terms.ite(terms.equal(left, right), difference, terms.sub(left, right))
    # Any other number with the same sign will do as well, and for bcmp any but zero.
    choice = lane.choose("size", width)
    is_choice_allowed = terms.not_(terms.or_(terms.is_zero(difference), terms.is_zero(choice)))
    if has_sign:
        signs = terms.is_negative(choice), terms.is_negative(difference)
        is_choice_allowed = terms.and_(is_choice_allowed, terms.iff(*signs))
    return (lane.result(terms.ite(is_choice_allowed, choice, difference)),)
