"""All that a function does not decide for itself: its inputs, and what undef may be."""

from collections.abc import Callable, Sequence
from typing import Any

from passexplorer.ir.model.layout import TypeModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.alias_tags import AliasTags
from passexplorer.validation.semantics.values import (
    DEFINED,
    TOKEN,
    UNDEF,
    Scalar,
    Scalars,
    is_tainted,
    leaves_of,
    undef_of,
)
from passexplorer.validation.terms import FALSE, Term

# Gives the term for one nondeterministic choice, from a name for it and its sort.
Chooser = Callable[[str, int], Term]
InputName = str | tuple[Any, ...]


class Environment:
    """The environment of a proof, in which every input is unknown.

    A run on given inputs has another, in `confirming/`.
    """

    # Whether inputs are constants, and nothing may be approximated.
    is_exact = False
    # What storing an aggregate leaves between its members.
    padding_byte = undef_of(8)

    def read(self, name: InputName, sort: int, *args: Term) -> Term:
        """Returns an input, which may depend on some terms."""
        return terms.apply(name, sort, *args)

    def value(self, name: tuple[str, ...], kind: TypeModel, *args: Term) -> Scalars:
        """Returns an input of some type. It may be poison, but is not undef."""
        scalars = []
        for index, leaf in enumerate(leaves_of(kind)):
            bits = self.read((*name, index), leaf.bits, *args)
            scalar = Scalar(bits, self.read((*name, index, "poison"), terms.BOOL, *args))
            if leaf.kind == "ptr":
                provenance = self.read((*name, index, "provenance"), TOKEN, *args)
                scalar = scalar._replace(provenance=provenance)
            scalars.append(scalar)
        return tuple(scalars)

    def argument(self, index: int, kind: TypeModel) -> Scalars:
        """Returns an argument. A pointer points into an object that was there before the call."""
        scalars = list(self.value((f"argument {index}",), kind))
        for position, leaf in enumerate(kind.leaves):
            if leaf.kind == "ptr":
                number = terms.extract(scalars[position].provenance, 0, TOKEN - 2)
                provenance = terms.zero_extend(number, TOKEN)
                scalars[position] = scalars[position]._replace(provenance=provenance)
        return tuple(scalars)

    def loaded(self, kind: str, size: int, *where: Term) -> Scalar:
        """Returns what lies in unknown contents. `where` has those, an object and an address."""
        bits = self.read(("loaded", size), 8 * size, *where)
        poison = self.read(("loaded poison", size), terms.BOOL, *where)
        if kind == "number":
            return Scalar(bits, poison)
        return Scalar(bits, poison, DEFINED, self.read(("loaded provenance", kind), TOKEN, *where))

    def approximate(self, reason: str) -> None:
        """Notes that what follows is good enough for a proof, but not to confirm a difference."""

    def observe_address(self, pointer: Scalar) -> None:
        """Notes that the function's behaviour may depend on where a pointer's object lies."""

    def observe_alignment(self, pointer: Scalar, align: int) -> None:
        """Notes that the function's behaviour depends on whether a pointer is aligned."""

    def observe_access(self, pointer: Scalar, size: Term, is_write: bool) -> None:
        """Notes that some bytes are about to be read or written."""

    def observe_joined(self, parts: Sequence[Scalar]) -> None:
        """Notes that some bytes are read as one value."""

    def compare_addresses(self, first: Scalar, second: Scalar, flags: frozenset[str]) -> None:
        """Notes that two pointers are compared. The flags are those of the icmp."""

    def breaks(self, promise: str, *args: Term) -> Term:
        """Returns whether an instruction breaks a promise that is not modelled.

        The result is an unknown that both sides share. A proof assumes that the source is well
        defined, so the unknown is false wherever the source has it. The target can then be proved
        only if it takes no risk that the source does not take.
        """
        self.approximate(f"it is not known whether {promise}")
        return terms.apply(("breaks", promise), terms.BOOL, *args)

    def misuses_tags(self, tags: AliasTags, tag: int, is_write: bool, *span: Term) -> Term:
        """Returns whether an access to some bytes is undefined for what its alias tag claims."""
        kinds = (False, True) if is_write else (False,)
        names = [("unclaimed", claim, kind) for claim in tags.claims(tag) for kind in kinds]
        return terms.or_(*(terms.apply(name, terms.BOOL, *span) for name in names))

    def address(
        self, name: str, width: int, size: Term | None, align: int, likely_align: int = 1
    ) -> Term:
        """Returns the address of a variable. Only a run gives it the `likely_align` too."""
        zeros = min(align.bit_length() - 1, width - 1)
        high = terms.apply(("address", name), width - zeros)
        return terms.concat(high, terms.constant(0, zeros)) if zeros else high

    def bounds(self, provenance: Term, width: int) -> tuple[Term, Term]:
        """Returns the address and the size of an object that the function did not make."""
        return self.read("start", width, provenance), self.read("size", width, provenance)

    def part_of(self, provenance: Term) -> str:
        """Returns the part of memory that an object has to itself, or ""."""
        return ""

    def loosened(self, operation: str, exact: Term, *operands: Term) -> Term:
        """Returns what fast-math flags may make of an operation, in the place of its result."""
        return terms.apply(("loosened", operation), exact.sort, *operands)

    def instance(self, scalar: Scalar) -> Scalar:
        """Returns a scalar as one use of it sees it."""
        return scalar

    def frozen(self, scalar: Scalar, choice: Term) -> Term:
        """Returns the value that `freeze` picks from a computation on undef."""
        return terms.apply("frozen", choice.sort, scalar.undef, choice)

    def derived(self, name: str, operands: Sequence[Scalar]) -> Term:
        """Returns the token for the set of values that an operation on tainted operands gives."""
        fields = []
        for operand in operands:
            zero = terms.constant(0, operand.bits.sort)
            is_defined = terms.not_(is_tainted(operand))
            fields += [operand.undef, terms.ite(is_defined, operand.bits, zero), operand.poison]
            fields.append(terms.ite(is_defined, operand.provenance, terms.constant(0, TOKEN)))
        token = terms.apply(("derived", name), TOKEN - 1, *fields)
        return terms.concat(terms.constant(1, 1), token)

    def other_instance_has(self, trouble: str, token: Term) -> Term:
        """Returns whether a computation on undef has some trouble for another choice of undef."""
        return terms.apply(("some instance", trouble), terms.BOOL, token)

    def varies(self, scalar: Scalar) -> Term:
        """Returns whether two uses of a scalar may see different values, because of undef."""
        if scalar.undef is DEFINED:
            return FALSE
        differs = terms.and_(is_tainted(scalar), self.other_instance_has("differs", scalar.undef))
        return terms.or_(terms.equal(scalar.undef, UNDEF), differs)
