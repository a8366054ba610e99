"""The values of the IR, as terms."""

from collections.abc import Sequence
from typing import NamedTuple

from passexplorer.errors import Error
from passexplorer.ir.model.layout import TypeModel
from passexplorer.validation import terms
from passexplorer.validation.terms import FALSE, TRUE, Term

# The sort of what is only ever compared: memory, an object, a set of values.
TOKEN = 32
_MOST_SCALARS = 4096

DEFINED = terms.constant(0, TOKEN)
UNDEF = terms.constant(1, TOKEN)
NO_OBJECT = terms.constant(0, TOKEN)


class NotModelledError(Error):
    """The IR has something whose meaning is not modelled. The message names it."""


class Scalar(NamedTuple):
    """An integer, a float or a pointer.

    `bits` has the number, the bit pattern or the address. The other fields mean nothing where
    `poison` holds. `undef` is DEFINED for one value and UNDEF for all values. Any other token
    stands for the set of values that some computation on undef gives, and `bits` is one of them.
    `provenance` is the object that a pointer may access.
    """

    bits: Term
    poison: Term = FALSE
    undef: Term = DEFINED
    provenance: Term = NO_OBJECT


# The scalars of a value, in order. A vector, an array and a struct are flat, and void has none.
Scalars = tuple[Scalar, ...]


def leaves_of(kind: TypeModel) -> tuple[TypeModel, ...]:
    """Returns the scalar types that a type is made of, if values of it are modelled."""
    if kind.kind == "other":
        raise NotModelledError(f"The type {kind.text} is not modelled.")
    if kind.leaf_count > _MOST_SCALARS:
        raise NotModelledError(f"A value of more than {_MOST_SCALARS} scalars is not modelled.")
    return kind.leaves


def poison_of(width: int) -> Scalar:
    """Returns poison."""
    return Scalar(terms.constant(0, width), TRUE)


def undef_of(width: int) -> Scalar:
    """Returns undef."""
    return Scalar(terms.constant(0, width), FALSE, UNDEF)


def is_tainted(scalar: Scalar) -> Term:
    """Returns whether a scalar is undef, or was computed from undef."""
    return terms.differs(scalar.undef, DEFINED)


def pick(condition: Term, first: Scalar, second: Scalar) -> Scalar:
    """Returns one of two scalars. Fields that mean nothing on one side come from the other."""
    if condition is TRUE or first == second:
        return first
    if condition is FALSE:
        return second
    poison = terms.ite(condition, first.poison, second.poison)
    if first.poison is TRUE:
        return second._replace(poison=poison)
    if second.poison is TRUE:
        return first._replace(poison=poison)
    undef = terms.ite(condition, first.undef, second.undef)
    if first.undef is UNDEF:
        return Scalar(second.bits, poison, undef, second.provenance)
    if second.undef is UNDEF:
        return Scalar(first.bits, poison, undef, first.provenance)
    return Scalar(
        terms.ite(condition, first.bits, second.bits),
        poison,
        undef,
        terms.ite(condition, first.provenance, second.provenance),
    )


def merge_values(choices: Sequence[tuple[Term, Scalars]]) -> Scalars:
    """Returns the first value whose condition holds. The last one's condition is not looked at."""
    merged = choices[-1][1]
    for condition, value in reversed(choices[:-1]):
        if value != merged:
            merged = tuple(pick(condition, *pair) for pair in zip(value, merged, strict=True))
    return merged
