"""The inputs of a run, which are looked up as they are needed and are the same for both sides."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from passexplorer.errors import Error
from passexplorer.ir.model.layout import TypeModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.values import NO_OBJECT, TOKEN, Scalar
from passexplorer.validation.terms import BOOL, Term

# Gives the value of a variable, or of an uninterpreted function.
Model = Callable[[Term], int]


class InexactError(Error):
    """A run cannot go on exactly. The message is a clause that says why."""


@dataclass(frozen=True)
class HiddenFacts:
    """What a pass may have known that the two functions do not show. No run may depend on it."""

    # The functions whose bodies it may have seen.
    bodies: frozenset[str] = frozenset()
    # Whether it knew which functions touch internal variables, and which pointers cannot point to
    # them.
    effects: bool = False
    # Whether it knew an internal function's callers, and what internal variables hold.
    module: bool = False


class InputPlace(NamedTuple):
    """An address in an object, in some unknown contents."""

    contents: Term
    provenance: Term
    address: int


@dataclass
class Inputs:
    """Inputs that come from a solver's model.

    A model may describe memory by whole loads or by bytes, and `by_bytes` says which to believe.
    With `allows_hazards`, the model may make an object dead or read-only, and make a call throw out
    of the function. Without it, none of that happens.
    """

    model: Model
    by_bytes: bool = False
    allows_hazards: bool = False
    # The number of the event that does not return, if any.
    last_event: int | None = None
    bytes_read: dict[InputPlace, Scalar] = field(default_factory=dict)
    # What was loaded from unknown contents, as the source or the target asked for it.
    loads: dict[InputPlace, tuple[Scalar, str]] = field(default_factory=dict)
    # The address and the size of each variable by its name, and of other objects by provenance.
    blocks: dict[str | Term, tuple[int, int]] = field(default_factory=dict)
    # For each event that writes: its world in the model, and whether it halts or throws.
    worlds: dict[int, Term] = field(default_factory=dict)
    outcomes: dict[int, tuple[Term, Term]] = field(default_factory=dict)
    # Each `SeenCall` that writes nothing, with its result. `calls.py` defines that class.
    read_only_calls: list[Any] = field(default_factory=list)
    are_addresses_observed: bool = False

    def number(self, name: str | tuple[Any, ...], sort: int, *args: Term) -> Term:
        """Returns the constant that the model has for a variable or a function."""
        return terms.constant(int(self.model(terms.apply(name, sort, *args))), sort)

    def scalar(self, name: tuple[Any, ...], kind: TypeModel, *args: Term) -> Scalar:
        """Returns one scalar of an argument, or of a call's result."""
        bits = self.number(name, kind.bits, *args)
        scalar = Scalar(bits, self.number((*name, "poison"), BOOL, *args))
        if kind.kind == "ptr" and bits.value:
            return scalar._replace(provenance=self.number((*name, "provenance"), TOKEN, *args))
        return scalar

    def word(self, place: InputPlace, size: int, is_pointer: bool, width: int) -> Scalar:
        """Returns what a load gets, if none of its bytes has been read before."""
        where = (place.contents, place.provenance, terms.constant(place.address, width))
        bits = self.number(("loaded", size), 8 * size, *where)
        scalar = Scalar(bits, self.number(("loaded poison", size), BOOL, *where))
        if is_pointer:
            provenance = self.number(("loaded provenance", "pointer"), TOKEN, *where)
            return scalar._replace(provenance=provenance)
        return scalar

    def bounds(self, provenance: Term, width: int) -> tuple[int, int]:
        """Returns the address and the size of an object other than an alloca or a global."""
        start, size = (self.number(name, width, provenance) for name in ("start", "size"))
        return start.params[0], size.params[0]

    def is_free(self, start: int, size: int, width: int, ignored_key: object = None) -> bool:
        """Returns whether a block is valid, and overlaps none that has been placed."""
        if start <= 0 or start + size >= 1 << width or size >> (width - 1):
            return False
        others = (block for key, block in self.blocks.items() if key is not ignored_key)
        return all(start + size <= other or other + extent <= start for other, extent in others)

    def place(
        self, key: str | Term, preferred_address: int, size: int, align: int, width: int
    ) -> int:
        """Returns an object's address, which is the preferred one if that is free.

        Otherwise it is an address that has the given alignment and no more.
        """
        if key not in self.blocks:
            start = preferred_address
            if start % align or not self.is_free(start, size, width):
                start = 3 << (width - 2)
                for other, extent in sorted(self.blocks.values()):
                    if other <= start + 3 * align + size and start <= other + extent:
                        start = other + extent + 1
                start += -start % (2 * align) + align
            if not self.is_free(start, size, width):
                raise InexactError("there is no room for an object")
            self.blocks[key] = start, size
        return self.blocks[key][0]

    def check_layout(self, width: int) -> None:
        """Raises InexactError if the run depended on addresses that no real memory has."""
        if self.are_addresses_observed:
            for key, (start, size) in self.blocks.items():
                if size and not self.is_free(start, size, width, ignored_key=key):
                    raise InexactError("the solver's objects overlap")


_OBJECT_SIZE = 1 << 16


@dataclass
class RoomyInputs(Inputs):
    """A model's inputs, but with every pointer well inside an object.

    A model says nothing useful of the pointers that its query left out.
    """

    _starts: dict[Term, int] = field(default_factory=dict)

    def _moved_inside_object(self, pointer: Scalar) -> Scalar:
        """Returns a pointer that is not null, and notes where its object must lie."""
        address, provenance = pointer.bits.params[0], pointer.provenance
        if address < _OBJECT_SIZE:
            address += 4 * _OBJECT_SIZE
        if provenance is NO_OBJECT:
            provenance = terms.constant(2 + address // _OBJECT_SIZE % (1 << 20), TOKEN)
        self._starts.setdefault(provenance, address - address % _OBJECT_SIZE)
        return Scalar(
            terms.constant(address, pointer.bits.sort), pointer.poison, provenance=provenance
        )

    def scalar(self, name: tuple[Any, ...], kind: TypeModel, *args: Term) -> Scalar:
        """Returns one scalar of an argument, or of a call's result."""
        scalar = super().scalar(name, kind, *args)
        return self._moved_inside_object(scalar) if kind.kind == "ptr" else scalar

    def word(self, place: InputPlace, size: int, is_pointer: bool, width: int) -> Scalar:
        """Returns what a load gets, if none of its bytes has been read before."""
        scalar = super().word(place, size, is_pointer, width)
        return self._moved_inside_object(scalar) if is_pointer else scalar

    def bounds(self, provenance: Term, width: int) -> tuple[int, int]:
        """Returns the address and the size of an object other than an alloca or a global."""
        return self._starts.get(provenance, _OBJECT_SIZE), 2 * _OBJECT_SIZE


@dataclass
class SeededInputs(Inputs):
    """Pseudo-random inputs, mostly small, with no poison. `arguments` fixes some, by position."""

    model: Model = lambda _: 0
    seed: int = 0
    arguments: Mapping[int, int] = field(default_factory=dict)

    def _random(self, *key: object) -> random.Random:
        """Returns the generator for one input."""
        return random.Random(f"{self.seed} {key}")

    def _any_scalar(self, width: int, is_pointer: bool, *key: object) -> Scalar:
        """Returns a number, or a pointer into the middle of a large object."""
        generator = self._random(*key)
        if is_pointer:
            # With every third seed, pointers often point into the same object.
            number = generator.randrange(2, 4 if self.seed % 3 == 2 else 1024)
            address = 2 * number * _OBJECT_SIZE + _OBJECT_SIZE // 4
            return Scalar(terms.constant(address, width), provenance=terms.constant(number, TOKEN))
        limit = generator.choice((2, 4, 8, 8, 40, 256, 1 << width))
        return Scalar(terms.constant(generator.randrange(limit), width))

    def scalar(self, name: tuple[Any, ...], kind: TypeModel, *args: Term) -> Scalar:
        """Returns one scalar of an argument, or of a call's result."""
        for position, number in self.arguments.items():
            if name == (f"argument {position}", 0):
                return Scalar(terms.constant(number, kind.bits), provenance=NO_OBJECT)
        if kind.text in ("float", "double"):
            form = terms.FloatFormat(*((8, 24) if kind.bits == 32 else (11, 53)))
            number = form.encode(self._random(name, args).randrange(-64, 64) / 4)
            return Scalar(terms.constant(number, kind.bits))
        return self._any_scalar(kind.bits, kind.kind == "ptr", name, args)

    def word(self, place: InputPlace, size: int, is_pointer: bool, width: int) -> Scalar:
        """Returns what a load gets, if none of its bytes has been read before."""
        return self._any_scalar(8 * size, is_pointer, place)

    def bounds(self, provenance: Term, width: int) -> tuple[int, int]:
        """Returns the address and the size of an object other than an alloca or a global."""
        return 2 * provenance.params[0] * _OBJECT_SIZE, _OBJECT_SIZE
