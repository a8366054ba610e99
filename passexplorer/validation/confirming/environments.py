"""The environments of the two sides of a run on given inputs.

The target's makes each choice, since one behaviour of the target is enough. The source's keeps
each choice as a variable, since every behaviour of the source must be ruled out.
"""

import itertools
from collections.abc import Callable, Sequence

from passexplorer.ir.model.layout import TypeModel
from passexplorer.validation import terms
from passexplorer.validation.confirming.inputs import InexactError, Inputs, Place, Secrets
from passexplorer.validation.semantics.alias_tags import AliasTags
from passexplorer.validation.semantics.contents import BYTE, PLAIN_BYTE, POINTER, kind_of
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.environment import Environment, InputName
from passexplorer.validation.semantics.objects import LocalObject
from passexplorer.validation.semantics.values import (
    DEFINED,
    NO_OBJECT,
    TOKEN,
    UNDEF,
    Scalar,
    Scalars,
    leaves_of,
)
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

# The token of every value that is computed from undef. Its bits have variables for the undefs.
_DERIVED = terms.constant(2, TOKEN)
_MOST_TAGGED_BYTES = 1 << 16
_ROOM_FOR_ANY_SIZE = 1 << 20


def number_of(term: Term) -> int:
    """Returns a constant's value, and stops the run for any other term."""
    if term.value is None:
        raise InexactError("an address depends on a nondeterministic choice")
    return term.value


class ExactEnvironment(Environment):
    """What the environments of both sides do alike. `attach` must be called before a run."""

    is_exact = True
    context: FunctionContext

    def __init__(self, inputs: Inputs, secrets: Secrets) -> None:
        self.inputs = inputs
        self.secrets = secrets
        # Each access: the object, the address, the size, and whether it writes.
        self.accesses: list[tuple[Term, int, int, bool]] = []
        # The objects that the function has made, or that are its alone.
        self.locals: dict[Term, LocalObject] = {}
        self.allocated: set[Term] = set()
        # Those that callees may now read, and those that they may also write.
        self.readable: set[Term] = set()
        self.writable: set[Term] = set()
        self.has_written_by_call = False
        self._given: set[Term] = set()
        self._tagged: dict[tuple[Term, int], set[tuple[int, bool]]] = {}

    def attach(self, context: FunctionContext) -> None:
        """Tells the environment which side it belongs to."""
        self.context = context
        self.locals = {local.provenance: local for local in context.locals.values()}

    def is_private(self, provenance: Term) -> bool:
        """Returns whether only this function can reach an object, unless it lets it out."""
        return provenance in self.locals or provenance in self.allocated

    def is_placed_freely(self, provenance: Term) -> bool:
        """Returns whether an object's address is the function's own choice."""
        local = self.locals.get(provenance)
        return provenance in self.allocated or bool(local and local.address)

    def is_internal(self, provenance: Term) -> bool:
        """Returns whether an object is a variable that no other module can name."""
        known = self.context.shared.globals.by_provenance.get(provenance)
        variable = known.variable if known and known.is_writable else None
        return bool(variable and variable.linkage & {"internal", "private"})

    def approximate(self, reason: str) -> None:
        """Stops the run."""
        raise InexactError(reason)

    def read(self, name: InputName, sort: int, *args: Term) -> Term:
        """Returns an input."""
        if name == "padding":
            return terms.constant(0, sort)
        if name == "writable":
            is_fixed = self.inputs.is_harsh and self.inputs.number(name, sort, *args) is FALSE
            if is_fixed and self.has_written_by_call:
                raise InexactError("a callee may have written to a read-only object")
            return terms.truth(not is_fixed or args[0] in self.allocated)
        if name == "alive":
            return self._is_alive(*args)
        return self.inputs.number(name, sort, *args)

    def _is_alive(self, frees: Term, provenance: Term) -> Term:
        """Returns whether an object that is no variable is alive."""
        # LLVM takes what a `dereferenceable` argument points to to outlast the function.
        parameters = self.context.function.signature.parameters
        is_kept = any(word.startswith("deref") for item in parameters for word in item.attributes)
        is_harsh = self.inputs.is_harsh and not self.is_private(provenance)
        while kind_of(frees) in ("freed", "may have freed"):
            is_freed = kind_of(frees) == "freed" and frees.args[1] is provenance
            may_be_freed = kind_of(frees) == "may have freed" and is_harsh and not is_kept
            if may_be_freed:
                is_freed = self.inputs.number("alive", BOOL, frees, provenance) is FALSE
            if is_freed:
                return FALSE
            frees = frees.args[0]
        return self.inputs.number("alive", BOOL, frees, provenance) if is_harsh else TRUE

    def _checked(self, scalar: Scalar, is_initial: bool = False) -> Scalar:
        """Returns an input, if it does not point where no input can."""
        provenance = scalar.provenance
        if scalar.poison is TRUE or (scalar.bits.value == 0 and provenance is not PLAIN_BYTE):
            return scalar._replace(provenance=NO_OBJECT)
        is_hidden = self.is_private(provenance) and (is_initial or provenance not in self.writable)
        if is_hidden or (self.secrets.effects and self.is_internal(provenance)):
            raise InexactError("an input points into an object that it cannot know of")
        self._given.add(provenance)
        return scalar

    def allocate(self, provenance: Term) -> None:
        """Notes that a call has made an object."""
        if provenance in self._given:
            raise InexactError("an input points into an object that is made later")
        self.allocated.add(provenance)

    def value(self, name: tuple[str, ...], kind: TypeModel, *args: Term) -> Scalars:
        """Returns the result of a call."""
        leaves = enumerate(leaves_of(kind))
        return tuple(
            self._checked(self.inputs.scalar((*name, index), leaf, *args)) for index, leaf in leaves
        )

    def argument(self, index: int, kind: TypeModel) -> Scalars:
        """Returns an argument."""
        scalars = []
        for position, leaf in enumerate(leaves_of(kind)):
            scalar = self.inputs.scalar((f"argument {index}", position), leaf)
            provenance = terms.zero_extend(terms.extract(scalar.provenance, 0, TOKEN - 2), TOKEN)
            scalars.append(self._checked(scalar._replace(provenance=provenance), is_initial=True))
        return tuple(scalars)

    def loaded(self, kind: str, size: int, *where: Term) -> Scalar:
        """Returns what lies in unknown contents. Each byte is decided once."""
        contents, provenance, address = where
        inputs = self.inputs
        place = Place(contents, provenance, number_of(address))
        word = inputs.word(place, size, kind == POINTER, address.sort)
        is_big_endian = self.context.shared.layout.is_big_endian
        parts = []
        for offset in range(size):
            at = place._replace(address=place.address + offset)
            if at not in inputs.bytes_read and inputs.by_bytes:
                inputs.bytes_read[at] = inputs.word(at, 1, False, address.sort)
            elif at not in inputs.bytes_read:
                low = 8 * (size - 1 - offset if is_big_endian else offset)
                inputs.bytes_read[at] = Scalar(terms.extract(word.bits, low, 8), word.poison)
            parts.append(inputs.bytes_read[at])
        bits = terms.concat(*(part.bits for part in (parts if is_big_endian else parts[::-1])))
        result = Scalar(bits, terms.or_(*(part.poison for part in parts)), DEFINED, word.provenance)
        if kind == BYTE:
            return result._replace(provenance=PLAIN_BYTE)
        inputs.loads.setdefault(place, (result, kind))
        return self._checked(result, is_initial=kind_of(contents) != "after event")

    def address(self, name: str, width: int, size: Term | None, align: int) -> Term:
        """Returns the address of a variable."""
        wish = terms.evaluate(super().address(name, width, size, align), self.inputs.model)
        room = min(_ROOM_FOR_ANY_SIZE, 1 << (width - 4)) if size is None else number_of(size)
        return terms.constant(self.inputs.place(name, wish, room, align, width), width)

    def bounds(self, provenance: Term, width: int) -> tuple[Term, Term]:
        """Returns the address and the size of an object that is no variable."""
        number_of(provenance)
        if provenance not in self.inputs.blocks:
            start, size = self.inputs.bounds(provenance, width)
            if start == 0 or start + size >= 1 << width or size >> (width - 1):
                raise InexactError("the solver's object lies at no valid address")
            self.inputs.blocks[provenance] = start, size
        start, size = self.inputs.blocks[provenance]
        return terms.constant(start, width), terms.constant(size, width)

    def part_of(self, provenance: Term) -> str:
        """Returns the part of memory of an object that a call has made, or ""."""
        return f"allocation {provenance.value}" if provenance in self.allocated else ""

    def observe_access(self, pointer: Scalar, size: Term, is_write: bool) -> None:
        """Notes an access."""
        number_of(pointer.provenance)
        if self.is_internal(pointer.provenance):
            is_changed = self.secrets.effects and self.has_written_by_call
            if self.secrets.module or is_changed:
                raise InexactError("the step may rely on facts about an internal variable")
        self.accesses.append(
            (pointer.provenance, number_of(pointer.bits), number_of(size), is_write)
        )

    def observe_address(self, pointer: Scalar) -> None:
        """Notes that where objects lie may matter."""
        self.inputs.are_addresses_observed = True

    def compare_addresses(self, first: Scalar, second: Scalar, flags: frozenset[str]) -> None:
        """Notes that where objects lie may matter."""
        provenances = {first.provenance, second.provenance} - {NO_OBJECT}
        self.inputs.are_addresses_observed |= len(provenances) > 1

    def conflicts(self, tags: AliasTags, tag: int, is_write: bool, *span: Term) -> set[int]:
        """Notes an access with a tag. Returns the tags of those that it must not be apart from."""
        provenance, address, size = span[0], number_of(span[1]), number_of(span[2])
        if size > _MOST_TAGGED_BYTES:
            raise InexactError("an access with alias metadata is too large to follow")
        others = set()
        for byte in range(address, address + size):
            earlier = self._tagged.setdefault((provenance, byte), set())
            others |= {other for other, wrote in earlier if wrote or is_write}
            earlier.add((tag, is_write))
        return others

    def derived(self, name: str, operands: Sequence[Scalar]) -> Term:
        """Returns the token of a value that is computed from undef."""
        return _DERIVED

    def other_instance_has(self, trouble: str, token: Term) -> Term:
        """Returns FALSE, since each use of undef is followed by itself."""
        return FALSE


class TargetEnvironment(ExactEnvironment):
    """The target's environment. `pick` gives each choice, from its name and its width."""

    def __init__(self, inputs: Inputs, secrets: Secrets, pick: Callable[[str, int], int]) -> None:
        super().__init__(inputs, secrets)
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

    def __init__(self, inputs: Inputs, secrets: Secrets) -> None:
        super().__init__(inputs, secrets)
        self._numbers = itertools.count()

    def choose(self, name: str, sort: int) -> Term:
        """Returns a variable for a choice."""
        return terms.apply(("choice", next(self._numbers)), sort)

    def read(self, name: InputName, sort: int, *args: Term) -> Term:
        """Returns an input. What pads a number that is stored is a choice."""
        if name == "padding":
            return terms.apply(("choice", name), sort, *args)
        return super().read(name, sort, *args)

    def _undef(self, sort: int) -> Term:
        """Returns a variable for one use of undef."""
        return terms.apply(("undef", next(self._numbers)), sort)

    def _renewed(self, term: Term, make: Callable[[int], Term]) -> Term:
        """Returns a term with a new variable for each of its undefs."""
        undefs = [inner for inner in terms.subterms([term]) if inner.params[:1] == ("undef",)]
        return terms.substitute(term, {undef: make(undef.sort) for undef in undefs})

    def instance(self, scalar: Scalar) -> Scalar:
        """Returns a scalar with new variables for its undefs."""
        if scalar.undef is DEFINED:
            return scalar
        bits = self._renewed(scalar.bits, self._undef)
        is_undef = terms.equal(scalar.undef, UNDEF)
        bits = terms.ite(is_undef, self._undef(bits.sort), bits)
        return scalar._replace(bits=bits, poison=self._renewed(scalar.poison, self._undef))

    def frozen(self, scalar: Scalar, choice: Term) -> Term:
        """Returns a computation on undef with each undef chosen once and for all."""
        return self._renewed(scalar.bits, lambda sort: self.choose("", sort))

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

        def lasting(number: int) -> int:
            """Returns a tag as it would be if its scopes never began anew."""
            return tags.number(tags.tags[number]._replace(renewed=frozenset()))

        others = self.conflicts(tags, tag, is_write, *span)
        return terms.truth(any(tags.are_apart(lasting(tag), lasting(other)) for other in others))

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
            is_fixed = is_equality or (is_unsigned and all(self._is_inside(p, 1) for p in pointers))
        else:
            known = [self.locals.get(pointer.provenance) for pointer in pointers]
            may_share = all(local and local.has_lifetime for local in known)
            are_inside = all(p.bits.value == 0 or self._is_inside(p, 0) for p in pointers)
            is_fixed = is_equality and are_inside and not may_share
        if not is_fixed:
            self.observe_address(first)
            self.observe_address(second)
