"""Addition, subtraction and multiplication, with short sums in one normal form.

So `(a + 4) + b` and `(b + a) + 4` are one term, and the distance between two addresses with the
same base is a constant.
"""

import functools

from passexplorer.validation.terms.core import Term, by_age, constant, node

# A sum of more terms than this is left as it is written, which keeps the sharing in long chains.
_MOST_SUMMANDS = 6

# The factor of each summand, and the constant that is added.
_Sum = tuple[dict[Term, int], int]
_sums: dict[Term, _Sum] = {}


def _as_sum(term: Term) -> _Sum:
    """Returns a term's summands and its constant. The caller must not change them."""
    if term.value is not None:
        return {}, term.value
    return _sums.get(term) or ({term: 1}, 0)


def _scaled(term: Term, factor: int) -> Term:
    """Returns the node for a term times a positive constant."""
    if factor == 1:
        return term
    return node("mul", term.sort, (term, constant(factor, term.sort)))


def _from_sum(factors: dict[Term, int], offset: int, width: int) -> Term:
    """Returns the term for a sum: what is added, then what is subtracted, then the constant."""
    modulus = 1 << width
    offset %= modulus
    factors = {term: factor % modulus for term, factor in factors.items() if factor % modulus}
    if not factors:
        return constant(offset, width)
    ordered = sorted(factors, key=by_age)
    total = None
    for term in ordered:
        if factors[term] <= modulus // 2:
            summand = _scaled(term, factors[term])
            total = summand if total is None else node("add", width, (total, summand))
    total = total or constant(0, width)
    for term in ordered:
        if factors[term] > modulus // 2:
            total = node("sub", width, (total, _scaled(term, modulus - factors[term])))
    if len(factors) > _MOST_SUMMANDS:
        factors = {total: 1}
    elif total not in factors:
        _sums[total] = (factors, 0)
    if offset:
        total = node("add", width, (total, constant(offset, width)))
        _sums[total] = (factors, offset)
    return total


@functools.cache
def _combine(left: Term, right: Term, sign: int) -> Term:
    """Returns `left + sign * right`."""
    left_factors, left_offset = _as_sum(left)
    right_factors, right_offset = _as_sum(right)
    factors = dict(left_factors)
    for term, factor in right_factors.items():
        factors[term] = factors.get(term, 0) + sign * factor
    return _from_sum(factors, left_offset + sign * right_offset, left.sort)


def add(left: Term, right: Term) -> Term:
    """Returns the sum, which wraps around."""
    if right.value == 0:
        return left
    if left.value is not None and right.value is not None:
        return constant(left.value + right.value, left.sort)
    return _combine(left, right, 1)


def sub(left: Term, right: Term) -> Term:
    """Returns the difference, which wraps around."""
    if left.value is not None and right.value is not None:
        return constant(left.value - right.value, left.sort)
    return _combine(left, right, -1)


def plus(term: Term, offset: int) -> Term:
    """Returns a term plus a number."""
    return add(term, constant(offset, term.sort))


def negate(term: Term) -> Term:
    """Returns zero minus the term."""
    return sub(constant(0, term.sort), term)


def _without_factor(term: Term) -> tuple[Term, int]:
    """Splits a multiple of one term into that term and its factor."""
    factors, offset = _as_sum(term)
    if len(factors) == 1 and not offset:
        return next(iter(factors.items()))
    return term, 1


@functools.cache
def mul(left: Term, right: Term) -> Term:
    """Returns the product, which wraps around."""
    if left.value is not None:
        left, right = right, left
    if right.value is not None:
        factors, offset = _as_sum(left)
        scaled = {term: factor * right.value for term, factor in factors.items()}
        return _from_sum(scaled, offset * right.value, left.sort)
    left, left_factor = _without_factor(left)
    right, right_factor = _without_factor(right)
    product = node("mul", left.sort, tuple(sorted((left, right), key=by_age)))
    return _from_sum({product: left_factor * right_factor}, 0, left.sort)


def split_offset(term: Term) -> tuple[Term | None, int]:
    """Splits a term into a base and the constant that is added to it. A constant has no base."""
    if term.value is not None:
        return None, term.value
    if term.op == "add" and term.args[1].value is not None:
        return term.args[0], term.args[1].value
    return term, 0


@functools.cache
def known_zeros(term: Term) -> int:
    """Returns how many of a term's lowest bits are plainly zero."""
    factors, offset = _as_sum(term)
    counts = [_trailing_zeros(offset, term.sort)]
    for summand, factor in factors.items():
        count = _trailing_zeros(factor, term.sort)
        if summand.op == "concat" and summand.args[1].value is not None:
            count += _trailing_zeros(summand.args[1].value, summand.args[1].sort)
        counts.append(count)
    return min(counts)


def _trailing_zeros(value: int, width: int) -> int:
    """Returns how many of a number's lowest bits are zero."""
    return (value & -value).bit_length() - 1 if value else width
