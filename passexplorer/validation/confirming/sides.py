"""The environments of the two sides of a run on given inputs.

The target's makes each choice, since one behaviour of the target is enough. The source's keeps
each choice as a variable, since every behaviour of the source must be ruled out.
"""

import itertools
from collections.abc import Callable

from passexplorer.validation import terms
from passexplorer.validation.confirming.environments import ExactEnvironment, number_of
from passexplorer.validation.confirming.inputs import HiddenFacts, InexactError, Inputs
from passexplorer.validation.semantics.alias_tags import AliasTags
from passexplorer.validation.semantics.environment import InputName
from passexplorer.validation.semantics.values import (
    DEFINED,
    UNDEF,
    Scalar,
    poison_of,
)
from passexplorer.validation.terms import FALSE, TRUE, Term


class TargetEnvironment(ExactEnvironment):
    """The target's environment. `pick` gives each choice, from its name and its width."""

    def __init__(
        self, inputs: Inputs, hidden_facts: HiddenFacts, pick: Callable[[str, int], int]
    ) -> None:
        super().__init__(inputs, hidden_facts)
        self._pick = pick
        self.choice_count = 0
        # The promises that were taken to hold, though they may not.
        self.doubts: list[str] = []

    def choose(self, name: str, sort: int) -> Term:
        """Makes a choice."""
        self.choice_count += 1
        return terms.constant(self._pick(name, sort), sort)

    def breaks(self, promise: str, *args: Term) -> Term:
        """Takes a promise to hold, which can only hide a difference."""
        self.doubts.append(f"it is not known whether {promise}")
        return FALSE

    def misuses_tags(self, tags: AliasTags, tag: int, is_write: bool, *span: Term) -> Term:
        """Returns whether an access overlaps an earlier one from which its tag is apart."""
        others = self.conflicts(tags, tag, is_write, *span)
        # Memory that the function makes may be used again for another type.
        is_sure = not self.is_placed_freely(span[0])
        return terms.truth(is_sure and any(tags.are_apart(tag, other) for other in others))

    def loosened(self, operation: str, exact: Term, *operands: Term) -> Term:
        """Returns the exact result, which fast-math flags always allow."""
        self.doubts.append("what fast-math flags allow is not modelled")
        return exact

    def instance(self, scalar: Scalar) -> Scalar:
        """Returns a scalar in which undef has become some one value."""
        if scalar.undef is UNDEF:
            scalar = scalar._replace(bits=self.choose("undef", scalar.bits.sort))
        return scalar._replace(undef=DEFINED)

    def frozen(self, scalar: Scalar, choice: Term) -> Term:
        """Returns the value that was already picked."""
        return scalar.bits

    def varies(self, scalar: Scalar) -> Term:
        """Returns whether a scalar is undef."""
        return terms.truth(scalar.undef is UNDEF)


class SourceEnvironment(ExactEnvironment):
    """The source's environment, in which each choice is a new variable."""

    # By one reading of the LangRef, padding is poison. That reading allows the target more.
    padding_byte = poison_of(8)

    def __init__(self, inputs: Inputs, hidden_facts: HiddenFacts) -> None:
        super().__init__(inputs, hidden_facts)
        self._numbers = itertools.count()

    def choose(self, name: str, sort: int) -> Term:
        """Returns a variable for a choice."""
        return terms.apply(("choice", next(self._numbers)), sort)

    def read(self, name: InputName, sort: int, *args: Term) -> Term:
        """Returns an input. The bits that pad a stored number to whole bytes are a choice."""
        if name == "padding":
            return terms.apply(("choice", name), sort, *args)
        return super().read(name, sort, *args)

    def _undef(self, sort: int) -> Term:
        """Returns a variable for one use of undef."""
        return terms.apply(("undef", next(self._numbers)), sort)

    def _with_new_undefs(self, term: Term, make: Callable[[int], Term]) -> Term:
        """Returns a term with a new variable for each of its undefs."""
        undefs = [inner for inner in terms.subterms([term]) if inner.params[:1] == ("undef",)]
        return terms.substitute(term, {undef: make(undef.sort) for undef in undefs})

    def instance(self, scalar: Scalar) -> Scalar:
        """Returns a scalar with new variables for its undefs."""
        if scalar.undef is DEFINED:
            return scalar
        bits = self._with_new_undefs(scalar.bits, self._undef)
        is_undef = terms.equal(scalar.undef, UNDEF)
        bits = terms.ite(is_undef, self._undef(bits.sort), bits)
        return scalar._replace(bits=bits, poison=self._with_new_undefs(scalar.poison, self._undef))

    def frozen(self, scalar: Scalar, choice: Term) -> Term:
        """Returns a computation on undef with each undef chosen once and for all."""
        return self._with_new_undefs(scalar.bits, lambda sort: self.choose("", sort))

    def varies(self, scalar: Scalar) -> Term:
        """Returns whether two uses of a scalar see different values, for some choices."""
        if scalar.undef is UNDEF:
            return TRUE
        return terms.differs(self.instance(scalar).bits, self.instance(scalar).bits)

    def loosened(self, operation: str, exact: Term, *operands: Term) -> Term:
        """Returns any value at all, which is more than fast-math flags allow."""
        return self.choose("", exact.sort)

    def misuses_tags(self, tags: AliasTags, tag: int, is_write: bool, *span: Term) -> Term:
        """Returns whether an access may overlap an earlier one from which its tag is apart."""

        def without_renewal(number: int) -> int:
            """Returns a tag as it would be if its scopes never began anew."""
            return tags.number(tags.tags[number]._replace(renewed=frozenset()))

        others = self.conflicts(tags, tag, is_write, *span)
        return terms.truth(
            any(tags.are_apart(without_renewal(tag), without_renewal(other)) for other in others)
        )

    def observe_address(self, pointer: Scalar) -> None:
        """Stops the run if the address is one that the source may choose."""
        super().observe_address(pointer)
        if self.is_placed_freely(pointer.provenance) or pointer.provenance.value is None:
            raise InexactError("the function looks at the address of an object that it made")

    def observe_alignment(self, pointer: Scalar, align: int) -> None:
        """Stops the run if the alignment depends on where the source puts an alloca."""
        local = self.locals.get(pointer.provenance)
        if local and local.address and align > local.align:
            raise InexactError("an access is more aligned than its alloca")

    def _is_inside(self, pointer: Scalar, slack: int) -> bool:
        """Returns whether a pointer is within its object, or no more than `slack` bytes past it."""
        local = self.locals.get(pointer.provenance)
        variable = self.context.shared.globals.by_provenance.get(pointer.provenance)
        key = local.part if local and local.address else pointer.provenance
        start, size = self.inputs.blocks.get(variable.name if variable else key, (0, -1))
        has_size = not (local and local.address and local.size is None)
        return has_size and 0 <= number_of(pointer.bits) - start < size + slack

    def compare_addresses(self, first: Scalar, second: Scalar, flags: frozenset[str]) -> None:
        """Stops the run if the outcome depends on where the source puts an object."""
        super().compare_addresses(first, second, flags)
        pointers = (first, second)
        if first.poison is TRUE or second.poison is TRUE:
            return
        is_equality = flags <= {"eq", "ne"}
        if first.provenance is second.provenance:
            is_unsigned = flags <= {"ult", "ule", "ugt", "uge"}
            is_same_for_any_layout = is_equality or (
                is_unsigned and all(self._is_inside(pointer, 1) for pointer in pointers)
            )
        else:
            local_objects = [self.locals.get(pointer.provenance) for pointer in pointers]
            may_share = all(local and local.has_lifetime for local in local_objects)
            are_inside = all(
                pointer.bits.value == 0 or self._is_inside(pointer, 0) for pointer in pointers
            )
            is_same_for_any_layout = is_equality and are_inside and not may_share
        if not is_same_for_any_layout:
            self.observe_address(first)
            self.observe_address(second)
