"""Integer instructions and intrinsics. Each formula computes one lane."""

import functools
from collections.abc import Callable

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.state import ExecutionState, ResultLane
from passexplorer.validation.semantics.values import DEFINED, NO_OBJECT, Scalars
from passexplorer.validation.terms import Term

_YES = terms.constant(1, 1)
_Binary = Callable[[Term, Term], Term]
WRAPPING: dict[str, _Binary] = {"add": terms.add, "sub": terms.sub, "mul": terms.mul}
COMPARISONS: dict[str, _Binary] = {
    "eq": terms.equal,
    "ne": terms.differs,
    "ult": terms.ult,
    "ule": terms.ule,
    "ugt": lambda left, right: terms.ult(right, left),
    "uge": lambda left, right: terms.ule(right, left),
    "slt": terms.slt,
    "sle": terms.sle,
    "sgt": lambda left, right: terms.slt(right, left),
    "sge": lambda left, right: terms.sle(right, left),
}


def _least_signed(width: int) -> Term:
    """Returns the most negative number of a width."""
    return terms.constant(1 << (width - 1), width)


def _result_width(lane: ResultLane) -> int:
    """Returns the width of one lane of the result."""
    return lane.instruction.type.scalar.bits


def wrapping(lane: ResultLane, left: Term, right: Term) -> Term:
    """Computes add, sub or mul."""
    opcode = lane.instruction.opcode
    if "nsw" in lane.flags:
        overflows = terms.overflows(opcode, left, right, is_signed=True)
        lane.poison_if(overflows, "it has `nsw`, and overflows as a signed number")
    if "nuw" in lane.flags:
        overflows = terms.overflows(opcode, left, right, is_signed=False)
        lane.poison_if(overflows, "it has `nuw`, and overflows as an unsigned number")
    return WRAPPING[opcode](left, right)


def division(lane: ResultLane, left: Term, right: Term) -> Term:
    """Computes udiv, sdiv, urem or srem."""
    opcode = lane.instruction.opcode
    dividend, divisor = lane.operands
    lane.state.undefined_if(divisor.poison, "the divisor is poison")
    is_fixed = divisor.undef is DEFINED
    if not (is_fixed and right.value):
        lane.undefined_if(terms.is_zero(right), "it divides by zero")
    quotient, remainder = terms.udiv, terms.urem
    if opcode[0] == "s":
        quotient, remainder = terms.sdiv, terms.srem
        by_minus_one = terms.equal(right, terms.constant(-1, right.sort))
        is_least = terms.or_(dividend.poison, terms.equal(left, _least_signed(left.sort)))
        if by_minus_one is not terms.FALSE:
            lane.undefined_if(terms.and_(by_minus_one, is_least), "dividing by -1 overflows")
    if "exact" in lane.flags:
        is_inexact = terms.not_(terms.is_zero(remainder(left, right)))
        lane.poison_if(is_inexact, "it has `exact`, and there is a remainder")
    return quotient(left, right) if opcode.endswith("div") else remainder(left, right)


def _check_amount(lane: ResultLane, amount: Term) -> None:
    """Makes a shift poison if it is by the width or more."""
    is_too_far = terms.ule(terms.constant(amount.sort, amount.sort), amount)
    lane.poison_if(is_too_far, "it shifts by the number of bits, or more")


def _shift_overflows(value: Term, amount: Term, is_signed: bool) -> Term:
    """Returns whether a shift to the left loses information."""
    if amount.value is not None and amount.value < value.sort - 1:
        factor = terms.constant(1 << amount.value, value.sort)
        return terms.overflows("mul", value, factor, is_signed)
    back = terms.ashr if is_signed else terms.lshr
    return terms.differs(back(terms.shl(value, amount), amount), value)


def shift_left(lane: ResultLane, value: Term, amount: Term) -> Term:
    """Computes shl."""
    if "nsw" in lane.flags:
        reason = "it has `nsw`, and shifts out a bit that differs from the result's sign"
        lane.poison_if(_shift_overflows(value, amount, is_signed=True), reason)
    if "nuw" in lane.flags:
        reason = "it has `nuw`, and shifts out a bit that is set"
        lane.poison_if(_shift_overflows(value, amount, is_signed=False), reason)
    _check_amount(lane, amount)
    return terms.shl(value, amount)


def shift_right(lane: ResultLane, value: Term, amount: Term) -> Term:
    """Computes lshr or ashr."""
    if "exact" in lane.flags:
        mask = terms.bit_not(terms.shl(terms.constant(-1, value.sort), amount))
        loses_bits = terms.not_(terms.is_zero(terms.bit_and(value, mask)))
        lane.poison_if(loses_bits, "it has `exact`, and shifts out a bit that is set")
    _check_amount(lane, amount)
    return (terms.lshr if lane.instruction.opcode == "lshr" else terms.ashr)(value, amount)


def bitwise_or(lane: ResultLane, left: Term, right: Term) -> Term:
    """Computes or."""
    if "disjoint" not in lane.flags:
        return terms.bit_or(left, right)
    overlaps = terms.not_(terms.is_zero(terms.bit_and(left, right)))
    lane.poison_if(overlaps, "it has `disjoint`, and a bit is set in both operands")
    # This is the same where it is not poison, and keeps the distance between addresses plain.
    return terms.add(left, right) if right.value is not None else terms.bit_or(left, right)


def compare(lane: ResultLane, left: Term, right: Term) -> Term:
    """Computes icmp. Pointers are compared by their addresses."""
    (predicate,) = lane.flags & COMPARISONS.keys()
    first, second = lane.operands
    if first.provenance is not NO_OBJECT or second.provenance is not NO_OBJECT:
        lane.state.environment.compare_addresses(first, second, lane.flags)
    if "samesign" in lane.flags:
        signs_differ = terms.differs(terms.is_negative(left), terms.is_negative(right))
        lane.poison_if(signs_differ, "it has `samesign`, and the operands' signs differ")
    return terms.from_truth(COMPARISONS[predicate](left, right))


def truncate(lane: ResultLane, value: Term) -> Term:
    """Computes trunc."""
    result = terms.extract(value, 0, _result_width(lane))
    for flag, extend in (("nuw", terms.zero_extend), ("nsw", terms.sign_extend)):
        if flag in lane.flags:
            changes = terms.differs(extend(result, value.sort), value)
            lane.poison_if(changes, f"it has `{flag}`, and the value does not fit")
    return result


def check_not_negative(lane: ResultLane, value: Term) -> None:
    """Makes the result poison if the instruction has `nneg`, and the value is negative."""
    if "nneg" in lane.flags:
        lane.poison_if(terms.is_negative(value), "it has `nneg`, and the operand is negative")


def zero_extend(lane: ResultLane, value: Term) -> Term:
    """Computes zext."""
    check_not_negative(lane, value)
    return terms.zero_extend(value, _result_width(lane))


def sign_extend(lane: ResultLane, value: Term) -> Term:
    """Computes sext."""
    return terms.sign_extend(value, _result_width(lane))


def extreme(predicate: str, left: Term, right: Term) -> Term:
    """Returns the operand for which a comparison with the other holds."""
    if left.value is not None or (right.value is None and left.id > right.id):
        left, right = right, left
    return terms.ite(COMPARISONS[predicate](left, right), left, right)


def absolute(lane: ResultLane, value: Term, least_is_poison: Term = _YES) -> Term:
    """Computes llvm.abs, or C's abs."""
    is_least = terms.equal(value, _least_signed(value.sort))
    is_poison = terms.and_(terms.to_truth(least_is_poison), is_least)
    lane.poison_if(is_poison, "the most negative number has no absolute value")
    return terms.ite(terms.is_negative(value), terms.negate(value), value)


def three_way(is_signed: bool, lane: ResultLane, left: Term, right: Term) -> Term:
    """Computes llvm.scmp or llvm.ucmp."""
    less = terms.slt if is_signed else terms.ult
    below, same, above = (terms.constant(sign, _result_width(lane)) for sign in (-1, 0, 1))
    return terms.ite(less(left, right), below, terms.ite(less(right, left), above, same))


def _signed_limit(is_negative: Term, width: int) -> Term:
    """Returns the least or the greatest signed number."""
    return terms.ite(is_negative, _least_signed(width), terms.bit_not(_least_signed(width)))


def saturating(op: str, is_signed: bool, lane: ResultLane, left: Term, right: Term) -> Term:
    """Computes a saturating add, sub or shl."""
    if op == "shl":
        _check_amount(lane, right)
        overflows, result = _shift_overflows(left, right, is_signed), terms.shl(left, right)
    else:
        overflows, result = terms.overflows(op, left, right, is_signed), WRAPPING[op](left, right)
    limit = terms.constant(0 if op == "sub" else -1, left.sort)
    if is_signed:
        limit = _signed_limit(terms.is_negative(left), left.sort)
    return terms.ite(overflows, limit, result)


def fixed_point_product(
    is_signed: bool, saturates: bool, lane: ResultLane, left: Term, right: Term, scale: Term
) -> Term:
    """Computes llvm.smul.fix and its kin, which may round either way."""
    width = left.sort
    product = terms.mul(*(terms.resize(term, 2 * width + 1, is_signed) for term in (left, right)))
    amount = terms.resize(scale, product.sort)
    scaled = terms.ashr(product, amount)
    is_inexact = terms.differs(terms.shl(scaled, amount), product)
    rounds_up = terms.and_(is_inexact, terms.to_truth(lane.choose("rounding", 1)))
    scaled = terms.ite(rounds_up, terms.plus(scaled, 1), scaled)
    result = terms.extract(scaled, 0, width)
    overflows = terms.differs(terms.resize(result, scaled.sort, is_signed), scaled)
    if not saturates:
        lane.undefined_if(overflows, "the product does not fit")
        return result
    limit = terms.constant(-1, width)
    if is_signed:
        limit = _signed_limit(terms.is_negative(scaled), width)
    return terms.ite(overflows, limit, result)


def with_overflow(
    op: str,
    is_signed: bool,
    state: ExecutionState,
    instruction: InstructionModel,
    operands: list[Scalars],
) -> Scalars:
    """Computes llvm.sadd.with.overflow and its kin."""
    results, flags = [], []
    for index, pair in enumerate(zip(*operands, strict=True)):
        lane = ResultLane(state, instruction, index, pair)
        left, right = (operand.bits for operand in lane.operands)
        results.append(lane.result(WRAPPING[op](left, right)))
        overflows = terms.overflows(op, left, right, is_signed)
        flags.append(lane.result(terms.from_truth(overflows), "overflow"))
    return (*results, *flags)


def _pieces(value: Term, width: int) -> list[Term]:
    """Cuts a value into pieces of one width, the lowest first."""
    return [terms.extract(value, low, width) for low in range(0, value.sort, width)]


def reversed_pieces(width: int, _: ResultLane, value: Term) -> Term:
    """Computes llvm.bswap or llvm.bitreverse."""
    return terms.concat(*_pieces(value, width))


def population(_: ResultLane, value: Term) -> Term:
    """Computes llvm.ctpop."""
    narrow = value.sort.bit_length()
    ones = (terms.zero_extend(bit, narrow) for bit in _pieces(value, 1))
    return terms.zero_extend(functools.reduce(terms.add, ones), value.sort)


def count_zeros(from_top: bool, lane: ResultLane, value: Term, zero_is_poison: Term) -> Term:
    """Computes llvm.ctlz or llvm.cttz."""
    is_poison = terms.and_(terms.to_truth(zero_is_poison), terms.is_zero(value))
    lane.poison_if(is_poison, "the operand is zero")
    bits = _pieces(value, 1)
    if from_top:
        bits.reverse()
    count = terms.constant(value.sort, value.sort)
    for position in reversed(range(value.sort)):
        is_set = terms.to_truth(bits[position])
        count = terms.ite(is_set, terms.constant(position, value.sort), count)
    return count


def funnel_shift(is_left: bool, _: ResultLane, high: Term, low: Term, amount: Term) -> Term:
    """Computes llvm.fshl or llvm.fshr."""
    width = high.sort
    amount = terms.urem(terms.zero_extend(amount, 2 * width), terms.constant(width, 2 * width))
    if is_left:
        amount = terms.sub(terms.constant(width, 2 * width), amount)
    return terms.extract(terms.lshr(terms.concat(high, low), amount), 0, width)
