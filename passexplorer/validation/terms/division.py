"""Division, remainders and the tests for overflow. Division by zero gives what SMT-LIB's does."""

import functools

from passexplorer.validation.terms import bits
from passexplorer.validation.terms.core import (
    BOOL,
    FALSE,
    Term,
    by_age,
    constant,
    node,
    or_,
    truth,
)


def _is_power_of_two(value: int | None) -> bool:
    """Returns whether a term's value is known, and has exactly one bit set."""
    return value is not None and value.bit_count() == 1


def udiv(left: Term, right: Term) -> Term:
    """Returns the unsigned quotient."""
    if left.value is not None and right.value is not None:
        return constant(left.value // right.value if right.value else -1, left.sort)
    if right.value and _is_power_of_two(right.value):
        return bits.lshr(left, constant(right.value.bit_length() - 1, left.sort))
    return node("udiv", left.sort, (left, right))


def urem(left: Term, right: Term) -> Term:
    """Returns the unsigned remainder."""
    if left.value is not None and right.value is not None:
        return constant(left.value % right.value if right.value else left.value, left.sort)
    if right.value and _is_power_of_two(right.value):
        return bits.bit_and(left, constant(right.value - 1, left.sort))
    return node("urem", left.sort, (left, right))


def sdiv(left: Term, right: Term) -> Term:
    """Returns the signed quotient, rounded toward zero."""
    if left.value is None or right.value is None:
        return node("sdiv", left.sort, (left, right))
    dividend = bits.signed(left.value, left.sort)
    divisor = bits.signed(right.value, left.sort)
    size = abs(dividend) // abs(divisor) if divisor else -1
    return constant(size if (dividend < 0) == (divisor < 0) else -size, left.sort)


def srem(left: Term, right: Term) -> Term:
    """Returns the signed remainder, which has the sign of the dividend."""
    if left.value is None or right.value is None:
        return node("srem", left.sort, (left, right))
    dividend = bits.signed(left.value, left.sort)
    divisor = bits.signed(right.value, left.sort)
    size = abs(dividend) % abs(divisor) if divisor else abs(dividend)
    return constant(-size if dividend < 0 else size, left.sort)


def _limits(width: int, is_signed: bool) -> tuple[int, int]:
    """Returns the least and the greatest number of a width."""
    if is_signed:
        return -(1 << (width - 1)), (1 << (width - 1)) - 1
    return 0, (1 << width) - 1


def _plain_range(term: Term, is_signed: bool) -> tuple[int, int]:
    """Returns bounds on a term's value that can be seen at a glance."""
    if term.value is not None:
        value = bits.signed(term.value, term.sort) if is_signed else term.value
        return value, value
    if term.op == "concat" and term.args[0].value == 0:
        return _limits(term.args[1].sort, is_signed=False)
    if term.op == "sign_extend" and is_signed:
        return _limits(term.args[0].sort, is_signed=True)
    return _limits(term.sort, is_signed)


def _is_outside(term: Term, least: int, greatest: int, is_signed: bool) -> Term:
    """Returns whether a term is outside a range, which may reach beyond its width."""
    lowest, highest = _plain_range(term, is_signed)
    if least > highest or greatest < lowest:
        return truth(True)
    less = bits.slt if is_signed else bits.ult
    below = less(term, constant(least, term.sort)) if least > lowest else FALSE
    above = less(constant(greatest, term.sort), term) if greatest < highest else FALSE
    return or_(below, above)


def _overflows_with_number(op: str, term: Term, number: int, is_signed: bool) -> Term:
    """Returns whether `term op number` overflows, as a test of the term's range."""
    least, greatest = _limits(term.sort, is_signed)
    if op == "add":
        return _is_outside(term, least - number, greatest - number, is_signed)
    if op == "sub":
        return _is_outside(term, least + number, greatest + number, is_signed)
    if number == 0:
        return FALSE
    if number < 0:
        least, greatest, number = -greatest, -least, -number
    return _is_outside(term, -(-least // number), greatest // number, is_signed)


@functools.cache
def overflows(op: str, left: Term, right: Term, is_signed: bool) -> Term:
    """Returns whether the true result of "add", "sub" or "mul" does not fit the width."""
    if op != "sub" and left.value is not None:
        left, right = right, left
    right_range = _plain_range(right, is_signed)
    if right.value is not None:
        return _overflows_with_number(op, left, right_range[0], is_signed)
    if op == "sub" and not is_signed:
        return bits.ult(left, right)
    combine = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__}[op]
    corners = [combine(x, y) for x in _plain_range(left, is_signed) for y in right_range]
    least, greatest = _limits(left.sort, is_signed)
    if least <= min(corners) and max(corners) <= greatest:
        return FALSE
    operands = (left, right) if op == "sub" else tuple(sorted((left, right), key=by_age))
    return node("overflows", BOOL, operands, (op, is_signed))
