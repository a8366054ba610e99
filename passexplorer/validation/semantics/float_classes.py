"""The formats of floats, and the tests on their bit patterns."""

from passexplorer.ir.model.layout import TypeModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.values import NotModelledError
from passexplorer.validation.terms import FloatFormat, Term

FORMATS = {
    "half": FloatFormat(5, 11),
    "bfloat": FloatFormat(8, 8),
    "float": FloatFormat(8, 24),
    "double": FloatFormat(11, 53),
    "fp128": FloatFormat(15, 113),
}
# The bits of a mask of classes, as `llvm.is.fpclass` takes it, by the words of `nofpclass`.
CLASS_MASKS = {
    **{"snan": 1, "qnan": 2, "ninf": 4, "nnorm": 8, "nsub": 16, "nzero": 32, "pzero": 64},
    **{"psub": 128, "pnorm": 256, "pinf": 512},
    **{"nan": 3, "inf": 516, "norm": 264, "sub": 144, "zero": 96, "all": 1023},
}


def format_of(kind: TypeModel) -> FloatFormat:
    """Returns the format of a float, or of the lanes of a vector."""
    if kind.scalar.text not in FORMATS:
        raise NotModelledError(f"Arithmetic on {kind.scalar.text} is not modelled.")
    return FORMATS[kind.scalar.text]


def magnitude_of(bits: Term) -> Term:
    """Returns a float without its sign bit."""
    return terms.extract(bits, 0, bits.sort - 1)


def with_sign(is_negative: Term, bits: Term) -> Term:
    """Returns a float with another sign."""
    return terms.concat(terms.from_truth(is_negative), magnitude_of(bits))


def negated(bits: Term) -> Term:
    """Returns a float with its sign flipped."""
    return with_sign(terms.not_(terms.is_negative(bits)), bits)


def is_nan(form: FloatFormat, bits: Term) -> Term:
    """Returns whether a float is a NaN."""
    return terms.ult(terms.constant(form.infinity, bits.sort - 1), magnitude_of(bits))


def is_infinite(form: FloatFormat, bits: Term) -> Term:
    """Returns whether a float is an infinity."""
    return terms.equal(terms.constant(form.infinity, bits.sort - 1), magnitude_of(bits))


def _is_quiet(form: FloatFormat, bits: Term) -> Term:
    """Returns whether a NaN is quiet."""
    return terms.to_truth(terms.extract(bits, form.precision - 2, 1))


def is_in_classes(form: FloatFormat, bits: Term, mask: int) -> Term:
    """Returns whether a float is in one of the classes of a mask."""
    magnitude = magnitude_of(bits)
    is_zero = terms.is_zero(magnitude)
    is_small = terms.ult(magnitude, terms.constant(1 << (form.precision - 1), magnitude.sort))
    is_finite = terms.ult(magnitude, terms.constant(form.infinity, magnitude.sort))
    sizes = [
        is_zero,
        terms.and_(is_small, terms.not_(is_zero)),
        terms.and_(is_finite, terms.not_(is_small)),
        is_infinite(form, bits),
    ]
    negative = terms.is_negative(bits)
    nan_kind = terms.ite(_is_quiet(form, bits), _has_bit(mask, 1), _has_bit(mask, 0))
    matches = [terms.and_(is_nan(form, bits), nan_kind)]
    for rank, has_size in enumerate(sizes):
        is_wanted = terms.ite(negative, _has_bit(mask, 5 - rank), _has_bit(mask, 6 + rank))
        matches.append(terms.and_(has_size, is_wanted))
    return terms.or_(*matches)


def _has_bit(mask: int, position: int) -> Term:
    """Returns whether one bit of a number is set."""
    return terms.truth(bool(mask >> position & 1))
