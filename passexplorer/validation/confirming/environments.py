"""The base of both sides' environments in a run: it gives both of them the same inputs."""

import functools
from collections.abc import Sequence

from passexplorer.ir.model.layout import TypeModel
from passexplorer.validation import terms
from passexplorer.validation.confirming.inputs import HiddenFacts, InexactError, InputPlace, Inputs
from passexplorer.validation.semantics.alias_tags import AliasTags
from passexplorer.validation.semantics.contents import BYTE, PLAIN_BYTE, POINTER, kind_of
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.environment import Environment, InputName
from passexplorer.validation.semantics.objects import LocalObject
from passexplorer.validation.semantics.values import (
    DEFINED,
    NO_OBJECT,
    TOKEN,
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

    def __init__(self, inputs: Inputs, hidden_facts: HiddenFacts) -> None:
        self.inputs = inputs
        self.hidden_facts = hidden_facts
        # Each access: the object, the address, the size, and whether it writes.
        self.accesses: list[tuple[Term, int, int, bool]] = []
        # The function's local objects, and the objects that its calls have allocated.
        self.locals: dict[Term, LocalObject] = {}
        self.allocated: set[Term] = set()
        # The private objects that callees may now read, and those that they may also write.
        self.readable: set[Term] = set()
        self.writable: set[Term] = set()
        self.has_written_by_call = False
        # Whether a load has given poison for some bytes that were not all poison.
        self.has_spread_poison = False
        self._input_objects: set[Term] = set()
        self._tags_by_byte: dict[tuple[Term, int], set[tuple[int, bool]]] = {}

    def attach(self, context: FunctionContext) -> None:
        """Tells the environment which side it belongs to."""
        self.context = context
        self.locals = {local.provenance: local for local in context.locals.values()}

    @functools.cached_property
    def _has_dereferenceable(self) -> bool:
        """Whether an argument, a load or the result of a call is marked `dereferenceable`."""
        function = self.context.function
        lists = [parameter.attributes for parameter in function.signature.parameters]
        for instruction in function.instructions:
            lists.append(instruction.metadata)
            if instruction.call:
                lists.append(instruction.call.result_attributes)
            if callee := function.module.signature(instruction.callee_name):
                lists.append(callee.result_attributes)
        return any(word.startswith("dereferenceable") for words in lists for word in words)

    def is_private(self, provenance: Term) -> bool:
        """Returns whether only this function can reach an object, until it lets it escape."""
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
        """Raises InexactError, since a run may approximate nothing."""
        raise InexactError(reason)

    def read(self, name: InputName, sort: int, *args: Term) -> Term:
        """Returns an input."""
        if name == "padding":
            return terms.constant(0, sort)
        if name == "writable":
            is_read_only = (
                self.inputs.allows_hazards and self.inputs.number(name, sort, *args) is FALSE
            )
            if is_read_only and self.has_written_by_call:
                raise InexactError("a callee may have written to a read-only object")
            return terms.truth(not is_read_only or args[0] in self.allocated)
        if name == "alive":
            return self._is_alive(*args)
        return self.inputs.number(name, sort, *args)

    def _is_alive(self, frees: Term, provenance: Term) -> Term:
        """Returns whether an object other than an alloca or a global is alive."""
        # LLVM takes whatever is `dereferenceable` to stay so until the end of the function.
        stays_alive = self._has_dereferenceable
        may_be_dead = self.inputs.allows_hazards and not self.is_private(provenance)
        while kind_of(frees) in ("freed", "may have freed"):
            is_freed = kind_of(frees) == "freed" and frees.args[1] is provenance
            may_be_freed = kind_of(frees) == "may have freed" and may_be_dead and not stays_alive
            if may_be_freed:
                is_freed = self.inputs.number("alive", BOOL, frees, provenance) is FALSE
            if is_freed and stays_alive and provenance not in self.allocated:
                raise InexactError("an object that may be `dereferenceable` is freed")
            if is_freed:
                return FALSE
            frees = frees.args[0]
        return self.inputs.number("alive", BOOL, frees, provenance) if may_be_dead else TRUE

    def _checked_input(self, scalar: Scalar, is_initial: bool = False) -> Scalar:
        """Returns an input, or raises InexactError if it points to an object it cannot know."""
        provenance = scalar.provenance
        if scalar.poison is TRUE or (scalar.bits.value == 0 and provenance is not PLAIN_BYTE):
            return scalar._replace(provenance=NO_OBJECT)
        is_hidden = self.is_private(provenance) and (is_initial or provenance not in self.writable)
        if is_hidden or (self.hidden_facts.effects and self.is_internal(provenance)):
            raise InexactError("an input points into an object that it cannot know of")
        self._input_objects.add(provenance)
        return scalar

    def allocate(self, provenance: Term) -> None:
        """Notes that a call has made an object."""
        if provenance in self._input_objects:
            raise InexactError("an input points into an object that is made later")
        self.allocated.add(provenance)

    def value(self, name: tuple[str, ...], kind: TypeModel, *args: Term) -> Scalars:
        """Returns the result of a call."""
        leaves = enumerate(leaves_of(kind))
        return tuple(
            self._checked_input(self.inputs.scalar((*name, index), leaf, *args))
            for index, leaf in leaves
        )

    def argument(self, index: int, kind: TypeModel) -> Scalars:
        """Returns an argument."""
        scalars = []
        for position, leaf in enumerate(leaves_of(kind)):
            scalar = self.inputs.scalar((f"argument {index}", position), leaf)
            provenance = terms.zero_extend(terms.extract(scalar.provenance, 0, TOKEN - 2), TOKEN)
            scalars.append(
                self._checked_input(scalar._replace(provenance=provenance), is_initial=True)
            )
        return tuple(scalars)

    def loaded(self, kind: str, size: int, *where: Term) -> Scalar:
        """Returns what lies in unknown contents. Each byte is decided once."""
        contents, provenance, address = where
        inputs = self.inputs
        place = InputPlace(contents, provenance, number_of(address))
        word = inputs.word(place, size, kind == POINTER, address.sort)
        is_big_endian = self.context.shared.layout.is_big_endian
        parts = []
        for offset in range(size):
            byte_place = place._replace(address=place.address + offset)
            if byte_place not in inputs.bytes_read and inputs.by_bytes:
                inputs.bytes_read[byte_place] = inputs.word(byte_place, 1, False, address.sort)
            elif byte_place not in inputs.bytes_read:
                low = 8 * (size - 1 - offset if is_big_endian else offset)
                inputs.bytes_read[byte_place] = Scalar(
                    terms.extract(word.bits, low, 8), word.poison
                )
            parts.append(inputs.bytes_read[byte_place])
        self.observe_joined(parts)
        bits = terms.concat(*(part.bits for part in (parts if is_big_endian else parts[::-1])))
        result = Scalar(bits, terms.or_(*(part.poison for part in parts)), DEFINED, word.provenance)
        if kind == BYTE:
            return result._replace(provenance=PLAIN_BYTE)
        if kind == POINTER and self.hidden_facts.effects and self.is_internal(provenance):
            raise InexactError("the step may rely on facts about an internal variable")
        inputs.loads.setdefault(place, (result, kind))
        return self._checked_input(result, is_initial=kind_of(contents) != "after event")

    def address(
        self, name: str, width: int, size: Term | None, align: int, likely_align: int = 1
    ) -> Term:
        """Returns the address of a variable."""
        preferred_address = terms.evaluate(
            super().address(name, width, size, align), self.inputs.model
        )
        room = min(_ROOM_FOR_ANY_SIZE, 1 << (width - 4)) if size is None else number_of(size)
        align = max(align, likely_align)
        return terms.constant(self.inputs.place(name, preferred_address, room, align, width), width)

    def bounds(self, provenance: Term, width: int) -> tuple[Term, Term]:
        """Returns the address and the size of an object other than an alloca or a global."""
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
            is_changed = self.hidden_facts.effects and self.has_written_by_call
            if self.hidden_facts.module or is_changed:
                raise InexactError("the step may rely on facts about an internal variable")
        self.accesses.append(
            (pointer.provenance, number_of(pointer.bits), number_of(size), is_write)
        )

    def observe_address(self, pointer: Scalar) -> None:
        """Notes that where objects lie may matter."""
        self.inputs.are_addresses_observed = True

    def observe_joined(self, parts: Sequence[Scalar]) -> None:
        """Notes whether a load spreads poison from some bytes to others."""
        self.has_spread_poison |= {TRUE, FALSE} <= {part.poison for part in parts}

    def compare_addresses(self, first: Scalar, second: Scalar, flags: frozenset[str]) -> None:
        """Notes that where objects lie may matter."""
        provenances = {first.provenance, second.provenance} - {NO_OBJECT}
        self.inputs.are_addresses_observed |= len(provenances) > 1

    def conflicts(self, tags: AliasTags, tag: int, is_write: bool, *span: Term) -> set[int]:
        """Notes an access with a tag, and returns the tags of earlier ones that it overlaps.

        Two accesses that both only read do not count.
        """
        provenance, address, size = span[0], number_of(span[1]), number_of(span[2])
        if size > _MOST_TAGGED_BYTES:
            raise InexactError("an access with alias metadata is too large to follow")
        others = set()
        for byte in range(address, address + size):
            earlier = self._tags_by_byte.setdefault((provenance, byte), set())
            others |= {other for other, wrote in earlier if wrote or is_write}
            earlier.add((tag, is_write))
        return others

    def derived(self, name: str, operands: Sequence[Scalar]) -> Term:
        """Returns the token of a value that is computed from undef."""
        return _DERIVED

    def other_instance_has(self, trouble: str, token: Term) -> Term:
        """Returns FALSE, since a run evaluates each use of undef separately."""
        return FALSE
