"""The operations on bit-vectors other than sums and products. They mean what SMT-LIB's do."""

import functools

from passexplorer.validation.terms.core import (
    BOOL,
    FALSE,
    TRUE,
    Term,
    and_,
    by_age,
    constant,
    from_truth,
    iff,
    ite,
    node,
    not_,
    or_,
    to_truth,
    truth,
)
from passexplorer.validation.terms.sums import known_zeros, mul, split_offset


def signed(value: int, width: int) -> int:
    """Returns an unsigned value read as two's complement."""
    return value - (1 << width) if value >> (width - 1) else value


def _all_ones(width: int) -> int:
    """Returns the greatest unsigned value of a width."""
    return (1 << width) - 1


def _picks_constants(term: Term) -> bool:
    """Returns whether a term is a choice between two constants."""
    return term.op == "ite" and term.args[1].value is not None and term.args[2].value is not None


def _greatest(term: Term) -> int:
    """Returns a bound on a term's unsigned value that can be seen at a glance."""
    if term.value is not None:
        return term.value
    if term.op == "concat" and term.args[0].value == 0:
        return _all_ones(term.args[1].sort)
    if term.op == "bitand" and term.args[1].value is not None:
        return term.args[1].value
    return _all_ones(term.sort)


@functools.cache
def equal(left: Term, right: Term) -> Term:
    """Returns whether two terms of the same sort are equal."""
    if left is right:
        return TRUE
    if left.sort == BOOL:
        return iff(left, right)
    if left.sort == 1:
        return iff(to_truth(left), to_truth(right))
    if left.value is not None:
        left, right = right, left
    left_base, left_offset = split_offset(left)
    if left_base is split_offset(right)[0]:
        return FALSE
    if right.value is not None:
        if left_base is not None and left_offset:
            return equal(left_base, constant(right.value - left_offset, left.sort))
        if left.op == "ite" and (left.args[1].value, left.args[2].value) != (None, None):
            return _equal_to_choice(left, right)
        if left.op == "concat" and left.args[0].value is not None:
            return _equal_by_halves(left, right)
        return node("equal", BOOL, (left, right))
    if left.op == right.op == "concat" and left.args[0].sort == right.args[0].sort:
        return _equal_by_halves(left, right)
    if left.op == right.op == "sign_extend" and left.args[0].sort == right.args[0].sort:
        return equal(left.args[0], right.args[0])
    return node("equal", BOOL, tuple(sorted((left, right), key=by_age)))


def _equal_to_choice(choice: Term, number: Term) -> Term:
    """Compares a constant with a chain of choices that each have a constant on one side."""
    chain = []
    while choice.op == "ite" and (choice.args[1].value, choice.args[2].value) != (None, None):
        condition, first, rest = choice.args
        if first.value is None:
            condition, first, rest = not_(condition), rest, first
        chain.append((condition, truth(first is number)))
        choice = rest
    result = equal(choice, number)
    for condition, is_equal in reversed(chain):
        result = ite(condition, is_equal, result)
    return result


def _equal_by_halves(joined: Term, other: Term) -> Term:
    """Compares a concatenation with a term, part by part."""
    high, low = joined.args
    return and_(
        equal(high, extract(other, low.sort, high.sort)), equal(low, extract(other, 0, low.sort))
    )


def differs(left: Term, right: Term) -> Term:
    """Returns whether two terms of the same sort are not equal."""
    return not_(equal(left, right))


def is_zero(term: Term) -> Term:
    """Returns whether a bit-vector is zero."""
    return equal(term, constant(0, term.sort))


def is_negative(term: Term) -> Term:
    """Returns whether a bit-vector's highest bit is set."""
    return to_truth(extract(term, term.sort - 1, 1))


@functools.cache
def ult(left: Term, right: Term) -> Term:
    """Returns whether `left < right`, as unsigned numbers."""
    if left is right or right.value == 0:
        return FALSE
    if right.value is not None and _greatest(left) < right.value:
        return TRUE
    if left.value is not None:
        if left.value >= _greatest(right):
            return FALSE
        return not_(ult(right, constant(left.value + 1, left.sort)))
    if right.value == 1:
        return is_zero(left)
    return node("ult", BOOL, (left, right))


def slt(left: Term, right: Term) -> Term:
    """Returns whether `left < right`, as signed numbers."""
    width = left.sort
    if left is right:
        return FALSE
    if left.value is not None:
        if right.value is not None:
            return truth(signed(left.value, width) < signed(right.value, width))
        if left.value == _all_ones(width - 1):
            return FALSE
        return not_(slt(right, constant(left.value + 1, width)))
    if right.value == 0:
        return is_negative(left)
    return node("slt", BOOL, (left, right))


def ule(left: Term, right: Term) -> Term:
    """Returns whether `left <= right`, as unsigned numbers."""
    return not_(ult(right, left))


def sle(left: Term, right: Term) -> Term:
    """Returns whether `left <= right`, as signed numbers."""
    return not_(slt(right, left))


@functools.cache
def extract(term: Term, low: int, width: int) -> Term:
    """Returns `width` bits of a term, from bit `low` upward."""
    if width == term.sort:
        return term
    if term.value is not None:
        return constant(term.value >> low, width)
    if term.op == "extract":
        return extract(term.args[0], term.params[0] + low, width)
    if term.op == "concat":
        upper, lower = term.args
        if low >= lower.sort:
            return extract(upper, low - lower.sort, width)
        if low + width <= lower.sort:
            return extract(lower, low, width)
        taken = lower.sort - low
        return concat(extract(upper, 0, width - taken), extract(lower, low, taken))
    if term.op == "sign_extend":
        inner = term.args[0]
        start = min(low, inner.sort - 1)
        return sign_extend(extract(inner, start, min(width, inner.sort - start)), width)
    if _picks_constants(term):
        condition, first, second = term.args
        return ite(condition, extract(first, low, width), extract(second, low, width))
    if term.op in ("add", "sub", "mul") and low + width <= known_zeros(term):
        return constant(0, width)
    return node("extract", width, (term,), (low,))


def _joined(high: Term, low: Term) -> Term | None:
    """Returns two neighbouring parts as one constant or extraction, or None if they are not."""
    width = high.sort + low.sort
    if high.value is not None and low.value is not None:
        return constant(high.value << low.sort | low.value, width)
    if high.op == low.op == "extract" and high.args == low.args:
        start = low.params[0]
        if high.params[0] == start + low.sort:
            return extract(low.args[0], start, width)
    return None


def concat(*parts: Term) -> Term:
    """Returns the parts side by side. The first has the highest bits."""
    result = parts[-1]
    for high in reversed(parts[:-1]):
        if high.op == "concat":
            result = concat(*high.args, result)
        elif whole := _joined(high, result):
            result = whole
        elif result.op == "concat" and (upper := _joined(high, result.args[0])):
            result = concat(upper, result.args[1])
        else:
            result = node("concat", high.sort + result.sort, (high, result))
    return result


def zero_extend(term: Term, width: int) -> Term:
    """Returns a term widened with zeros."""
    if width == term.sort:
        return term
    return concat(constant(0, width - term.sort), term)


def sign_extend(term: Term, width: int) -> Term:
    """Returns a term widened with copies of its highest bit."""
    if width == term.sort:
        return term
    if term.value is not None:
        return constant(signed(term.value, term.sort), width)
    if term.op == "sign_extend":
        return sign_extend(term.args[0], width)
    if term.op == "concat" and term.args[0].value == 0:
        return zero_extend(term, width)
    return node("sign_extend", width, (term,))


def resize(term: Term, width: int, is_signed: bool = False) -> Term:
    """Returns a term truncated or extended to a width."""
    if width <= term.sort:
        return extract(term, 0, width)
    return sign_extend(term, width) if is_signed else zero_extend(term, width)


def _bitwise(op: str, left: Term, right: Term) -> Term:
    """Returns the node for and, or or xor, with a constant last and the rest in order of age."""
    if right.value is None and left.id > right.id:
        left, right = right, left
    return node(op, left.sort, (left, right))


def bit_and(left: Term, right: Term) -> Term:
    """Returns the bits that are set in both terms."""
    width = left.sort
    if width == 1:
        return from_truth(and_(to_truth(left), to_truth(right)))
    if left.value is not None:
        left, right = right, left
    if right.value is None:
        return left if left is right else _bitwise("bitand", left, right)
    if left.value is not None:
        return constant(left.value & right.value, width)
    if right.value == 0:
        return right
    if right.value & (right.value + 1) == 0:
        return zero_extend(extract(left, 0, right.value.bit_length()), width)
    if left.op == "bitand" and left.args[1].value is not None:
        return bit_and(left.args[0], bit_and(left.args[1], right))
    return _bitwise("bitand", left, right)


def bit_or(left: Term, right: Term) -> Term:
    """Returns the bits that are set in either term."""
    if left.sort == 1:
        return from_truth(or_(to_truth(left), to_truth(right)))
    if left.value is not None:
        left, right = right, left
    if left.value is not None and right.value is not None:
        return constant(left.value | right.value, left.sort)
    if left is right or right.value == 0:
        return left
    if right.value == _all_ones(left.sort):
        return right
    return _bitwise("bitor", left, right)


def bit_xor(left: Term, right: Term) -> Term:
    """Returns the bits that are set in just one of the terms."""
    if left.sort == 1:
        return from_truth(not_(iff(to_truth(left), to_truth(right))))
    if left.value is not None:
        left, right = right, left
    if left.value is not None and right.value is not None:
        return constant(left.value ^ right.value, left.sort)
    if left is right:
        return constant(0, left.sort)
    if right.value == 0:
        return left
    if right.value is not None and left.op == "bitxor" and left.args[1].value is not None:
        return bit_xor(left.args[0], bit_xor(left.args[1], right))
    return _bitwise("bitxor", left, right)


def bit_not(term: Term) -> Term:
    """Returns a term with every bit flipped."""
    return bit_xor(term, constant(-1, term.sort))


def shl(term: Term, amount: Term) -> Term:
    """Returns a term shifted left. A shift by its width or more gives zero."""
    if amount.value is None:
        return node("shl", term.sort, (term, amount))
    return mul(term, constant(1 << min(amount.value, term.sort), term.sort))


def lshr(term: Term, amount: Term) -> Term:
    """Returns a term shifted right, with zeros shifted in."""
    if amount.value is None:
        return node("lshr", term.sort, (term, amount))
    if amount.value >= term.sort:
        return constant(0, term.sort)
    return zero_extend(extract(term, amount.value, term.sort - amount.value), term.sort)


def ashr(term: Term, amount: Term) -> Term:
    """Returns a term shifted right, with copies of its highest bit shifted in."""
    if amount.value is None:
        return node("ashr", term.sort, (term, amount))
    low = min(amount.value, term.sort - 1)
    return sign_extend(extract(term, low, term.sort - low), term.sort)


def distance(start: Term, end: Term) -> int | None:
    """Returns `end - start` as a signed number, or None if that is not plainly constant."""
    start_base, start_offset = split_offset(start)
    end_base, end_offset = split_offset(end)
    if start_base is not end_base:
        return None
    return signed((end_offset - start_offset) & _all_ones(start.sort), start.sort)
