"""What is true of the uninterpreted functions in a query.

Each fact holds of every real execution, so any of them may be given to a solver or left out.
More facts prove more, and take longer.
"""

import enum
import itertools
from collections.abc import Iterable, Iterator

from passexplorer.validation import terms
from passexplorer.validation.semantics import contents
from passexplorer.validation.semantics.contents import BYTE, NUMBER, POINTER, Read
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.objects import EARLIER, GlobalObject, LocalObject, origin_of
from passexplorer.validation.semantics.values import NO_OBJECT, TOKEN, Scalar
from passexplorer.validation.terms import BOOL, TRUE, Term

INITIAL_FREES = terms.variable("frees", TOKEN)
_FIELDS = {
    "loaded": "bits",
    "loaded poison": "poison",
    "loaded undef": "undef",
    "loaded provenance": "provenance",
}
_MOST_ROUNDS = {0: 2, 1: 12, 2: 400}  # by Level
_MOST_FACTS = 20_000
_MOST_TABLE_ENTRIES = 1024
_MOST_PAIRED = 24


class Level(enum.IntEnum):
    """How many facts are wanted."""

    # Objects lie at valid addresses, and what is freed stays so.
    BASIC = 0
    # A load gets the last store to its address, and tables hold what they were given.
    WORDS = 1
    # This adds facts about single bytes, about alias tags, and that objects do not overlap.
    BYTES = 2


def _are_disjoint(first: tuple[Term, Term], second: tuple[Term, Term]) -> Term:
    """Returns whether two blocks, each an address and a size, have no byte in common."""
    gap = terms.sub(second[0], first[0])
    return terms.and_(terms.ule(first[1], gap), terms.ule(second[1], terms.negate(gap)))


def _is_placed(start: Term, size: Term) -> Term:
    """Returns whether an object is less than half of all memory, and does not wrap around."""
    return terms.and_(terms.not_(terms.is_negative(size)), terms.ule(start, terms.bit_not(size)))


class FactFinder:
    """Gathers the facts about some terms, and about the terms of those facts."""

    def __init__(self, source: FunctionContext, target: FunctionContext, level: int) -> None:
        self._sides = (source, target)
        self._shared = source.shared
        self._reader = source.reader
        self._width = source.shared.layout.pointer_bits
        self._level = level
        self._seen: set[Term] = set()
        self._globals = {item.name: item for item in self._shared.globals.by_provenance.values()}
        self._locals = {local.part: local for side in self._sides for local in side.locals.values()}
        self._placed: list[GlobalObject | LocalObject] = []
        self._unknown_objects: list[Term] = []
        self._claims: list[Term] = []
        # The terms that say whether an object is alive, by its provenance.
        self._liveness_terms: dict[Term, list[Term]] = {}
        self._base_bytes: list[tuple[Term, Read]] = []

    def facts(self, roots: Iterable[Term], free: Iterable[Term] = ()) -> list[Term]:
        """Returns the facts about some terms. It does not look into those that are `free`."""
        self._seen.update(free)
        facts = self._closure(list(roots))
        relations = [*self._facts_linking_globals()]
        if self._level >= Level.BYTES:
            relations += [
                *self._facts_about_layout(),
                *self._facts_about_alias_tags(),
                *self._facts_about_constants(),
            ]
        relations = [fact for fact in relations if fact is not TRUE]
        return [*facts, *relations, *self._closure(relations)]

    def likely_layout(self) -> Iterator[Term]:
        """Yields claims that make the objects met so far easy to run with. They are not facts."""
        for placed in self._placed:
            if isinstance(placed, GlobalObject):
                mask = terms.constant(placed.likely_align - 1, self._width)
                yield terms.is_zero(terms.bit_and(placed.address, mask))
        objects = self._unknown_objects[:_MOST_PAIRED]
        for provenance in objects:
            _, size = self._bounds(provenance)
            yield terms.ult(size, terms.constant(1 << min(20, self._width - 2), self._width))
        for first, second in itertools.combinations(objects, 2):
            are_disjoint = _are_disjoint(self._bounds(first), self._bounds(second))
            yield terms.or_(terms.equal(first, second), are_disjoint)

    def _closure(self, waiting: list[Term]) -> list[Term]:
        """Returns the facts about each new function in some terms, and then in those facts."""
        facts: list[Term] = []
        for _ in range(_MOST_ROUNDS[self._level]):
            new = terms.subterms(waiting, self._seen)
            self._seen.update(new)
            applications = [term for term in new if term.op == "apply"]
            waiting = [
                fact
                for term in applications
                for fact in self._facts_about(term)
                if fact is not TRUE
            ]
            facts += waiting
            if not waiting or len(facts) > _MOST_FACTS:
                break
        return facts

    def _bounds(self, provenance: Term) -> tuple[Term, Term]:
        """Returns the address and the size of an object."""
        return self._sides[0].environment.bounds(provenance, self._width)

    def _facts_about(self, term: Term) -> Iterator[Term]:
        """Yields the facts about one application of an uninterpreted function."""
        name = term.params[0]
        if name in _FIELDS:
            if self._level >= Level.WORDS:
                yield from self._facts_about_load(term)
        elif name in ("start", "size") and term.args[0] not in self._unknown_objects:
            (provenance,) = term.args
            self._unknown_objects.append(provenance)
            start, size = self._bounds(provenance)
            yield _is_placed(start, size)
            is_nothing = terms.equal(provenance, NO_OBJECT)
            yield terms.implies(is_nothing, terms.and_(terms.is_zero(size), terms.is_zero(start)))
            if not self._shared.null_is_valid:
                yield terms.implies(terms.is_zero(start), is_nothing)
        elif name == "address":
            placed = self._globals.get(term.params[1]) or self._locals[term.params[1]]
            self._placed.append(placed)
            yield terms.not_(terms.is_zero(term))
            if placed.address and placed.size:
                yield _is_placed(placed.address, placed.size)
        elif name == "global size":
            yield terms.ule(
                terms.constant(self._globals[term.params[1]].least_size, term.sort), term
            )
        elif name == "alive":
            if contents.kind_of(term.args[0]) not in ("ite", "freed"):
                self._liveness_terms.setdefault(term.args[1], []).append(term)
            yield self._fact_about_liveness(term, *term.args)
        elif name == "unclaimed":
            self._claims.append(term)

    def _fact_about_liveness(self, is_alive: Term, frees: Term, provenance: Term) -> Term:
        """Returns the fact that says how being alive follows from earlier frees."""
        kind = contents.kind_of(frees)
        if kind not in ("ite", "freed", "may have freed"):
            return TRUE
        if kind == "ite":
            arms = (terms.apply("alive", BOOL, arm, provenance) for arm in frees.args[1:])
            return terms.iff(is_alive, terms.ite(frees.args[0], *arms))
        was_alive = terms.apply("alive", BOOL, frees.args[0], provenance)
        if kind == "freed":
            return terms.iff(
                is_alive, terms.and_(was_alive, terms.differs(frees.args[1], provenance))
            )
        return terms.implies(is_alive, was_alive)

    def _facts_about_load(self, term: Term) -> Iterator[Term]:
        """Yields what one field of a load's result is, in terms of earlier contents."""
        field = _FIELDS[term.params[0]]
        node, provenance, address = term.args
        if field == "provenance":
            size = self._width // 8 if term.params[1] == POINTER else 1
            read = Read(provenance, address, size, term.params[1])
        else:
            size = term.params[1]
            read = Read(
                provenance, address, size, BYTE if size == 1 else NUMBER, 0, field == "undef"
            )

        def agrees(value: Scalar) -> Term:
            """Returns whether the field is that of a value, as far as it has a meaning."""
            is_equal = terms.equal(term, getattr(value, field))
            if field == "poison" or is_equal is TRUE:
                return is_equal
            is_null = terms.is_zero(value.bits) if read.kind == POINTER else terms.FALSE
            return terms.or_(value.poison, is_null, is_equal)

        resolved = self._reader.read(node, read)
        if getattr(resolved, field) is not term:
            yield agrees(resolved)
            return
        kind = contents.kind_of(node)
        if kind in contents.WRITES and read.kind == BYTE:
            yield agrees(self._reader.byte_after(node, read, self._reader.read(node.args[0], read)))
        elif kind in contents.WRITES:
            for condition, value in self._cases(node, read):
                yield terms.implies(condition, agrees(value))
        elif kind == "constant":
            for condition, value in self._entries(self._shared.constants[node], read):
                yield terms.implies(condition, agrees(value))
        elif read.kind == BYTE and field == "bits":
            self._base_bytes.append((node, read))
        if read.kind != BYTE and self._level >= Level.BYTES:
            by_bytes = self._reader.by_bytes(node, read)
            yield agrees(by_bytes)
            if read.kind == POINTER and self._shared.zero_is_null:
                yield terms.implies(terms.is_zero(by_bytes.bits), terms.equal(term, NO_OBJECT))

    def _cases(self, write: Term, read: Read) -> Iterator[tuple[Term, Scalar]]:
        """Yields what a read gets if it misses the last write, and if it lies within it."""
        is_same_object = terms.equal(write.args[1], read.provenance)
        earlier = self._reader.read(write.args[0], read)
        if contents.kind_of(write) == "clobber":
            yield terms.not_(is_same_object), earlier
            yield is_same_object, self._reader.read(write.args[2], read)
            return
        address, size = write.args[2:4]
        wanted = terms.constant(read.size, self._width)
        misses = _are_disjoint((address, size), (read.address, wanted))
        yield terms.or_(terms.not_(is_same_object), misses), earlier
        if size is wanted:
            is_hit = terms.and_(is_same_object, terms.equal(address, read.address))
            yield is_hit, self._reader.written(write, read, terms.constant(0, self._width))
        elif size.value is None or size.value > read.size:
            offset = terms.sub(read.address, address)
            fits = terms.and_(terms.ule(wanted, size), terms.ule(offset, terms.sub(size, wanted)))
            yield terms.and_(is_same_object, fits), self._reader.written(write, read, offset)

    def _entries(self, table: GlobalObject, read: Read) -> Iterator[tuple[Term, Scalar]]:
        """Yields what a read from a constant gets at each offset that is a multiple of its size."""
        if table.initializer and table.contents:
            offsets = range(0, table.least_size - read.size + 1, read.size)
            for offset in offsets[:_MOST_TABLE_ENTRIES]:
                address = terms.plus(table.address, offset)
                entry = self._reader.read(table.contents, read._replace(address=address))
                read_offset = terms.sub(read.address, table.address)
                yield terms.equal(read_offset, terms.constant(offset, self._width)), entry

    def _facts_linking_globals(self) -> Iterator[Term]:
        """Yields what is known of an unknown object if it turns out to be one of the globals."""
        variables = [placed for placed in self._placed if isinstance(placed, GlobalObject)]
        if self._level < Level.WORDS:
            # Only a choice among globals is plain enough to be worth a fact.
            objects = [term for term in self._unknown_objects if term.op == "ite"]
        else:
            objects = self._unknown_objects
        for provenance, variable in itertools.product(objects, variables[:_MOST_PAIRED]):
            start, size = self._bounds(provenance)
            is_writable = terms.apply("writable", BOOL, provenance)
            yield terms.implies(
                terms.equal(provenance, variable.provenance),
                terms.and_(
                    terms.equal(start, variable.address),
                    terms.equal(size, variable.size),
                    terms.iff(is_writable, terms.truth(variable.is_writable)),
                    *self._liveness_terms.get(provenance, ()),
                ),
            )

    def _facts_about_constants(self) -> Iterator[Term]:
        """Yields that a pointer which turns out to point into a constant reads its contents."""
        variables = [placed for placed in self._placed if isinstance(placed, GlobalObject)]
        for (node, read), variable in itertools.product(self._base_bytes, variables):
            if variable.initializer and variable.contents:
                byte = self._reader.read(node, read)
                known = self._reader.read(variable.contents, read)
                is_same = terms.and_(*map(terms.equal, byte[:2], known[:2]))
                yield terms.implies(terms.equal(read.provenance, variable.provenance), is_same)

    def _may_share(
        self, first: GlobalObject | LocalObject, second: GlobalObject | LocalObject
    ) -> bool:
        """Returns whether two variables may lie at the same address."""
        if isinstance(first, GlobalObject) and isinstance(second, GlobalObject):
            return not (first.is_unique and second.is_unique)
        if isinstance(first, GlobalObject) or isinstance(second, GlobalObject):
            return False
        local_objects = self._sides[1].locals.values()
        short_lived = {local.part for local in local_objects if local.has_lifetime}
        return first.part in short_lived and second.part in short_lived

    def _facts_about_layout(self) -> Iterator[Term]:
        """Yields that variables do not overlap each other, nor allocas what the caller has."""
        blocks = []
        for placed in self._placed[:_MOST_PAIRED]:
            size = placed.size
            if isinstance(placed, GlobalObject):
                size = terms.constant(placed.least_size, self._width)
            if placed.address and size and size.value:
                blocks.append((placed, (placed.address, size)))
        for (first, one), (second, other) in itertools.combinations(blocks, 2):
            if not self._may_share(first, second):
                yield _are_disjoint(one, other)
        for (placed, block), provenance in itertools.product(blocks, self._unknown_objects):
            if isinstance(placed, LocalObject):
                bounds = self._bounds(provenance)
                was_there = terms.and_(
                    terms.equal(origin_of(provenance), EARLIER),
                    terms.apply("alive", BOOL, INITIAL_FREES, provenance),
                    terms.not_(terms.is_zero(bounds[1])),
                )
                yield terms.implies(was_there, _are_disjoint(block, bounds))

    def _facts_about_alias_tags(self) -> Iterator[Term]:
        """Yields that a write does not overlap an access whose tag is apart from its own."""
        writes = [claim for claim in self._claims if claim.params[2]]
        reads = [claim for claim in self._claims if not claim.params[2]]
        for write, read in itertools.islice(itertools.product(writes, reads), _MOST_FACTS):
            if self._shared.tags.are_apart(write.params[1], read.params[1]):
                blocks = [(claim.args[1], claim.args[2]) for claim in (write, read)]
                is_other = terms.differs(write.args[0], read.args[0])
                is_empty = terms.or_(*(terms.is_zero(size) for _, size in blocks))
                yield terms.or_(write, read, is_other, is_empty, _are_disjoint(*blocks))
