"""The folding and the rewrites of terms, against plain Python and NumPy."""

import operator
import random

import numpy as np
import pytest
from matrix import in_matrix

from passexplorer.validation import terms
from passexplorer.validation.terms import FloatFormat, soft_float


def signed(value, width):
    return value - (1 << width) if value >= 1 << (width - 1) else value


def toward_zero(left, right):
    return int(left / right) if right else (1 if left < 0 else -1)


# Each takes two unsigned values and their width.
BINARY = {
    terms.add: lambda a, b, w: a + b,
    terms.sub: lambda a, b, w: a - b,
    terms.mul: lambda a, b, w: a * b,
    terms.bit_and: lambda a, b, w: a & b,
    terms.bit_or: lambda a, b, w: a | b,
    terms.bit_xor: lambda a, b, w: a ^ b,
    terms.shl: lambda a, b, w: a << b,
    terms.lshr: lambda a, b, w: a >> b,
    terms.ashr: lambda a, b, w: signed(a, w) >> b,
    terms.udiv: lambda a, b, w: a // b if b else -1,
    terms.urem: lambda a, b, w: a % b if b else a,
    terms.sdiv: lambda a, b, w: toward_zero(signed(a, w), signed(b, w)),
    terms.srem: lambda a, b, w: a - b * toward_zero(signed(a, w), signed(b, w)),
}
TESTS = {
    terms.equal: lambda a, b, w: a == b,
    terms.ult: lambda a, b, w: a < b,
    terms.ule: lambda a, b, w: a <= b,
    terms.slt: lambda a, b, w: signed(a, w) < signed(b, w),
    terms.sle: lambda a, b, w: signed(a, w) <= signed(b, w),
}


class RandomTerms:
    """Makes terms, each with its values under several assignments, computed without terms."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.assignments = [{} for _ in range(6)]

    def leaf(self, width):
        if self.random.random() < 0.4:
            value = self.random.choice((0, 1, 2, -1, 1 << width >> 1, self.random.getrandbits(8)))
            return terms.constant(value, width), [value % (1 << width)] * len(self.assignments)
        variable = terms.variable(self.random.choice("xy"), width)
        values = [
            known.setdefault(variable, self.random.getrandbits(width)) for known in self.assignments
        ]
        return variable, values

    def number(self, width, depth):
        kind = self.random.randrange(9) if depth else -1
        if kind < 0:
            return self.leaf(width)
        if kind == 0:
            test, truths = self.truth(depth - 1)
            (first, a), (second, b) = self.number(width, depth - 1), self.number(width, depth - 1)
            values = [x if holds else y for holds, x, y in zip(truths, a, b, strict=True)]
            return terms.ite(test, first, second), values
        if kind == 1:
            low = self.random.randrange(3)
            wide, values = self.number(min(width + low + 1, 9), depth - 1)
            low = min(low, wide.sort - width)
            return terms.extract(wide, low, width), [(v >> low) % (1 << width) for v in values]
        if kind < 5 and width > 1:
            part = self.random.randrange(1, width)
            low, values = self.number(part, depth - 1)
            if kind == 2:
                return terms.sign_extend(low, width), [
                    signed(v, part) % (1 << width) for v in values
                ]
            if kind == 3:
                return terms.zero_extend(low, width), values
            high, uppers = self.number(width - part, depth - 1)
            return terms.concat(high, low), [
                u << part | v for u, v in zip(uppers, values, strict=True)
            ]
        build = self.random.choice([*BINARY, terms.add, terms.sub, terms.add, terms.mul])
        (left, a), (right, b) = self.number(width, depth - 1), self.number(width, depth - 1)
        values = [BINARY[build](x, y, width) % (1 << width) for x, y in zip(a, b, strict=True)]
        return build(left, right), values

    def truth(self, depth):
        kind = self.random.randrange(4) if depth else 3
        if kind == 0:
            (left, a), (right, b) = self.truth(depth - 1), self.truth(depth - 1)
            build, combine = self.random.choice(
                [(terms.and_, operator.and_), (terms.or_, operator.or_), (terms.iff, operator.eq)]
            )
            return terms.not_(build(left, right)), [
                not combine(*pair) for pair in zip(a, b, strict=True)
            ]
        width = self.random.randrange(1, 6)
        (left, a), (right, b) = self.number(width, depth), self.number(width, max(depth - 1, 0))
        pairs = list(zip(a, b, strict=True))
        if kind == 1:
            op, is_signed = self.random.choice(("add", "sub", "mul")), self.random.random() < 0.5
            read = signed if is_signed else lambda value, _: value
            exact = [getattr(operator, op)(read(x, width), read(y, width)) for x, y in pairs]
            values = [read(value % (1 << width), width) != value for value in exact]
            return terms.overflows(op, left, right, is_signed), values
        build = self.random.choice(list(TESTS))
        return build(left, right), [TESTS[build](x, y, width) for x, y in pairs]


@pytest.mark.parametrize("count", [1500, in_matrix(60_000)])
def test_a_rewritten_term_has_the_value_of_what_was_asked_for(count):
    for seed in range(count):
        maker = RandomTerms(seed)
        term, values = maker.truth(2) if seed % 3 == 0 else maker.number(1 + seed % 7, 3)
        computed = [terms.evaluate(term, known.__getitem__) for known in maker.assignments]
        assert computed == values, f"seed {seed}: {term.text(9)}"


def test_the_same_sum_is_one_term_however_it_is_written():
    a, b = terms.variable("a", 32), terms.variable("b", 32)
    four = terms.constant(4, 32)
    scaled = terms.shl(terms.add(terms.plus(a, 1), b), terms.constant(2, 32))
    assert scaled is terms.add(terms.plus(terms.mul(four, b), 4), terms.mul(a, four))
    assert terms.distance(terms.add(b, a), terms.add(terms.plus(a, -3), b)) == -3


def test_a_deep_term_needs_no_recursion():
    x = term = terms.variable("x", 16)
    for _ in range(5000):
        term = terms.bit_xor(terms.plus(term, 1), x)
    assert terms.evaluate(term, lambda _: 0) == 5000


FORMATS = {
    np.float16: FloatFormat(5, 11),
    np.float32: FloatFormat(8, 24),
    np.float64: FloatFormat(11, 53),
}
OPERATIONS = {
    soft_float.add: np.add,
    soft_float.multiply: np.multiply,
    soft_float.divide: np.divide,
    soft_float.remainder: np.fmod,
    lambda form, x, _: soft_float.square_root(form, x): lambda x, _: np.sqrt(x),
    lambda form, x, _: soft_float.round_to_integer(form, "RNE", x): lambda x, _: np.rint(x),
    lambda form, x, _: soft_float.round_to_integer(form, "RTN", x): lambda x, _: np.floor(x),
}


@pytest.mark.parametrize("count", [150, in_matrix(10_000)])
@pytest.mark.parametrize("kind", FORMATS)
def test_floats_are_computed_as_the_machine_computes_them(kind, count):
    form = FORMATS[kind]
    generator = random.Random(count)
    edges = [0, 1, form.quiet_bit * 2, form.infinity - 1, form.infinity, form.quiet_nan]
    edges += [form.encode(number) for number in (0.5, 1.0, 2.5)]
    edges += [edge | form.sign_bit for edge in edges]
    pairs = [(left, right) for left in edges for right in edges]
    for _ in range(count):
        left = generator.getrandbits(form.width)
        pairs.append((left, left ^ generator.getrandbits(generator.randrange(1, form.width + 1))))
    patterns = np.array(pairs, dtype=f"u{form.width // 8}")
    for ours, theirs in OPERATIONS.items():
        with np.errstate(all="ignore"):
            results = theirs(*patterns.view(kind).T)
        expected = np.where(np.isnan(results), form.quiet_nan, results.view(patterns.dtype))
        assert [ours(form, *pair) for pair in pairs] == expected.tolist()
