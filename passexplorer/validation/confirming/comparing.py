"""Tells whether what the target did in a run is something that the source may do.

Each answer is a term over the source's nondeterministic choices. An answer that cannot be known is
TRUE, so that no difference is reported.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from passexplorer.validation import terms
from passexplorer.validation.confirming.environments import ExactEnvironment
from passexplorer.validation.confirming.inputs import InexactError
from passexplorer.validation.semantics.contents import BYTE, PLAIN_BYTE, Read
from passexplorer.validation.semantics.memory import SHARED, MemoryState
from passexplorer.validation.semantics.objects import OWN, origin_of
from passexplorer.validation.semantics.values import DEFINED, NO_OBJECT, UNDEF, Scalar, Scalars
from passexplorer.validation.terms import TRUE, Term

# Of a larger write, only the two ends are compared.
_MOST_COMPARED = 256


class VisibleMemory(NamedTuple):
    """One side's memory at some point, and which objects can be seen then."""

    environment: ExactEnvironment
    memory: MemoryState
    is_visible: Callable[[Term], bool]

    def read(
        self, provenance: Term, address: int, size: int = 1, kind: str = BYTE
    ) -> Scalar | None:
        """Returns some bytes, or None if this side has no such object."""
        environment = self.environment
        local = environment.locals.get(provenance)
        part = local.part if local else environment.part_of(provenance) or SHARED
        is_missing = part == SHARED and origin_of(provenance) is OWN
        if is_missing or part not in self.memory.parts:
            return None
        at = terms.constant(address, environment.context.shared.layout.pointer_bits)
        return environment.context.reader.read(self.memory[part], Read(provenance, at, size, kind))


def _is_replaceable(source: ExactEnvironment, before: Term, after: Term) -> bool:
    """Returns whether a pass may put one object in the place of another with the same contents."""
    known_globals = source.context.shared.globals.by_provenance
    are_constants = all(
        provenance in known_globals and not known_globals[provenance].is_writable
        for provenance in (before, after)
    )
    is_function = before in known_globals and known_globals[before].variable is None
    return source.is_placed_freely(before) or (are_constants and not is_function)


def allows(environment: ExactEnvironment, source: Scalar, target: Scalar) -> Term:
    """Returns whether the source's scalar may be, or be refined by, the target's.

    It raises InexactError if they point into objects of which one may stand for the other.
    """
    source = environment.instance(source)
    if source.bits.sort != target.bits.sort or source.provenance.value is None:
        return TRUE
    if target.poison is TRUE:
        return source.poison
    if source.undef is UNDEF or source.poison is TRUE:
        return TRUE
    if target.undef is UNDEF:
        if source.undef is DEFINED:
            return source.poison
        # The target may give any value, so the source must at least be able to give -1.
        return terms.or_(
            source.poison, terms.equal(source.bits, terms.constant(-1, target.bits.sort))
        )
    is_equal = terms.equal(source.bits, target.bits)
    if source.provenance is not target.provenance:
        if _is_replaceable(environment, source.provenance, target.provenance):
            raise InexactError("the step may have put one object in the place of another")
        # LLVM may replace a pointer by null, or by a global, if the two compare equal.
        is_harmless = (
            source.provenance in (NO_OBJECT, PLAIN_BYTE)
            or target.provenance in (NO_OBJECT, PLAIN_BYTE)
            or target.provenance in environment.context.shared.globals.by_provenance
        )
        is_equal = terms.and_(is_equal, terms.truth(is_harmless))
    return terms.or_(source.poison, is_equal)


def allows_all(environment: ExactEnvironment, source: Scalars, target: Scalars) -> Term:
    """Returns whether the source's value may be, or be refined by, the target's."""
    pairs = zip(source, target, strict=False)
    return terms.and_(*(allows(environment, *pair) for pair in pairs))


class ByteComparison(NamedTuple):
    """One byte that may differ between the two sides."""

    is_allowed: Term
    provenance: Term
    address: int
    # The source's memory, and the target's.
    snapshots: tuple[VisibleMemory, VisibleMemory]


def differing_bytes(source: VisibleMemory, target: VisibleMemory) -> Iterator[ByteComparison]:
    """Yields the visible bytes that either side writes, unless the source plainly allows them."""
    accesses = (*source.environment.accesses, *target.environment.accesses)
    places: dict[tuple[Term, int], None] = {}
    for provenance, address, size, is_write in dict.fromkeys(accesses):
        if is_write and source.is_visible(provenance) and target.is_visible(provenance):
            half = min(size, _MOST_COMPARED // 2)
            offsets = (*range(half), *range(size - half, size))
            places |= dict.fromkeys((provenance, address + offset) for offset in offsets)
    for place in places:
        before, after = source.read(*place), target.read(*place)
        if before and after and before != after:
            is_allowed = allows(source.environment, before, after)
            if is_allowed is not TRUE:
                yield ByteComparison(is_allowed, *place, (source, target))
