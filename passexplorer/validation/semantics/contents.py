"""The contents of memory, as a term that says what was written, and how to read from it.

A read looks back through the writes for as long as it can see that they do not matter. If it then
cannot see what it gets, its result is an uninterpreted function, which `facts.py` defines.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from passexplorer.validation import terms
from passexplorer.validation.semantics.alias_tags import AliasTags
from passexplorer.validation.semantics.environment import Environment
from passexplorer.validation.semantics.objects import exposed_object
from passexplorer.validation.semantics.values import (
    DEFINED,
    NO_OBJECT,
    TOKEN,
    UNDEF,
    Scalar,
    is_tainted,
    pick,
    poison_of,
    undef_of,
)
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

# The provenance of a byte that is not part of a pointer.
PLAIN_BYTE = terms.constant(1, TOKEN)
UNINITIALISED = terms.variable("uninitialised", TOKEN)
# What an alloca holds outside its lifetime.
ALL_POISON = terms.variable("all poison", TOKEN)
# Where undef is not tracked, uninitialised memory reads as one arbitrary value. This variable lets
# a proof cover poison in its place too.
_UNINITIALISED_IS_POISON = terms.variable("uninitialised is poison", BOOL)
_MOST_LISTED_BYTES = 8
WRITES = frozenset(("store", "fill", "copy", "clobber"))
# How a value is read or was stored. A BYTE is as memory holds it, with its provenance and undef.
NUMBER, POINTER, BYTE = "number", "pointer", "byte"


class ByteSpan(NamedTuple):
    """Some bytes of one object."""

    provenance: Term
    address: Term
    size: Term


class Read(NamedTuple):
    """What a load asks for. `tag` is the number of its alias tag."""

    provenance: Term
    address: Term
    size: int
    kind: str
    tag: int = 0
    tracks_undef: bool = False

    def byte(self, offset: int) -> "Read":
        """Returns the read of one of its bytes."""
        return Read(self.provenance, terms.plus(self.address, offset), 1, BYTE, self.tag)


# A write is an `apply` term. Its arguments are the earlier contents, the three terms of its
# ByteSpan, and then what is written. Its params are its kind, its tag and, for a store, how the
# value was stored. A clobber's arguments are the earlier contents, the object and the new contents.
def kind_of(contents: Term) -> str:
    """Returns one of the WRITES, or "ite", or else what names some unknown contents."""
    return str(contents.params[0]) if contents.op == "apply" else contents.op


def _write(
    kind: str, contents: Term, span: ByteSpan, details: tuple[object, ...], *args: Term
) -> Term:
    """Returns contents after a write. An earlier write to just the same bytes is dropped."""
    if kind_of(contents) in WRITES and contents.args[1:4] == span:
        contents = contents.args[0]
    return terms.apply((kind, *details), TOKEN, contents, *span, *args)


def store(contents: Term, span: ByteSpan, value: Scalar, kind: str, tag: int) -> Term:
    """Returns contents after a value of whole bytes is stored."""
    return _write("store", contents, span, (tag, kind), *value)


def fill(contents: Term, span: ByteSpan, byte: Scalar, tag: int) -> Term:
    """Returns contents after a range of bytes is set to the same value."""
    return _write("fill", contents, span, (tag,), *byte._replace(provenance=PLAIN_BYTE))


def copy(contents: Term, span: ByteSpan, origin: Term, start: ByteSpan, tag: int) -> Term:
    """Returns contents after some bytes are copied from `start` in the contents `origin`."""
    return _write("copy", contents, span, (tag,), origin, start.provenance, start.address)


def clobber(contents: Term, provenance: Term, origin: Term) -> Term:
    """Returns contents in which one whole object is as it is in `origin`."""
    return terms.apply(("clobber", 0), TOKEN, contents, provenance, origin)


def unknown_contents(name: str, may_be_undef: bool) -> Term:
    """Returns contents of which nothing is known."""
    return terms.apply(("with undef" if may_be_undef else "unknown", name), TOKEN)


def earlier_contents(contents: Term) -> tuple[Term, ...]:
    """Returns the contents that these are made from."""
    kind = kind_of(contents)
    if kind == "ite":
        return contents.args[1:]
    if kind == "copy":
        return contents.args[0], contents.args[4]
    if kind == "clobber":
        return contents.args[0], contents.args[2]
    return contents.args[:1] if kind in WRITES else ()


def _with_undef_bits_zeroed(byte: Scalar) -> Scalar:
    """Returns a byte with zeros for its bits if it is undef, as the constant undef has."""
    is_undef = terms.equal(byte.undef, UNDEF)
    return byte._replace(bits=terms.ite(is_undef, terms.constant(0, 8), byte.bits))


def pick_byte(condition: Term, first: Scalar, second: Scalar) -> Scalar:
    """Returns one of two bytes. Unlike a value's, the bits of an undef byte may yet be read."""
    return Scalar(*(terms.ite(condition, *fields) for fields in zip(first, second, strict=True)))


class ContentsReader:
    """Reads from contents. `constant_byte` gives a byte of a constant, if it is known."""

    def __init__(
        self,
        environment: Environment,
        tags: AliasTags,
        is_big_endian: bool,
        null_is_valid: bool,
        zero_is_null: bool,
        constant_byte: Callable[[Term, Term], Scalar | None],
    ) -> None:
        self._environment = environment
        self._tags = tags
        self._is_big_endian = is_big_endian
        self._null_is_valid = null_is_valid
        self._zero_is_null = zero_is_null
        self._constant_byte = constant_byte
        self._results: dict[Read, dict[Term, Scalar]] = {}
        self._holds_undef: dict[Term, bool] = {}

    def read(self, contents: Term, read: Read) -> Scalar:
        """Returns what a read gets."""
        results = self._results.setdefault(read, {})
        waiting = [contents]
        while waiting:
            start = node = waiting[-1]
            while node not in results and self.is_unrelated(node, read):
                node = node.args[0]
            if node not in results:
                if node.op != "ite":
                    results[node] = self._read_at(node, read)
                elif missing := [arm for arm in node.args[1:] if arm not in results]:
                    waiting += missing
                    continue
                else:
                    either = pick_byte if read.kind == BYTE else pick
                    arms = results[node.args[1]], results[node.args[2]]
                    results[node] = either(node.args[0], *arms)
            results[start] = results[node]
            waiting.pop()
        return results[contents]

    def is_unrelated(self, write: Term, read: Read) -> bool:
        """Returns whether the last write to some contents plainly does not change a read."""
        kind = kind_of(write)
        if kind not in WRITES:
            return False
        if kind != "clobber":
            if read.tag and self._tags.are_apart(read.tag, write.params[1]):
                return True
            offset = terms.distance(write.args[2], read.address)
            size = write.args[3].value
            if offset is not None and size is not None and not -read.size < offset < size:
                return True
        return terms.equal(write.args[1], read.provenance) is FALSE

    def _read_at(self, contents: Term, read: Read) -> Scalar:
        """Returns what a read gets from contents whose last write may matter."""
        kind = kind_of(contents)
        if kind in WRITES and contents.args[1] is read.provenance:
            if kind == "clobber":
                return self.read(contents.args[2], read._replace(tag=0))
            offset = terms.distance(contents.args[2], read.address)
            size = contents.args[3].value
            if offset is not None and size is not None:
                if 0 <= offset <= size - read.size:
                    return self.written(contents, read, terms.constant(offset, read.address.sort))
                return self.by_bytes(contents, read)
        elif contents is UNINITIALISED:
            value = undef_of(8 * read.size)._replace(provenance=PLAIN_BYTE)
            if not (read.tracks_undef or self._environment.is_exact):
                value = value._replace(poison=_UNINITIALISED_IS_POISON)
            return self._as_read(value, read)
        elif contents is ALL_POISON:
            return poison_of(8 * read.size)
        elif kind == "constant" and (byte := self._constant_byte(contents, read.address)):
            return self._as_read(byte, read) if read.kind == BYTE else self.by_bytes(contents, read)
        return self.unknown(contents, read)

    def written(self, write: Term, read: Read, offset: Term) -> Scalar:
        """Returns what a read gets that lies `offset` bytes into a write, and ends within it."""
        kind = kind_of(write)
        if kind == "copy":
            origin, provenance, address = write.args[4:]
            moved = read._replace(provenance=provenance, address=terms.add(address, offset), tag=0)
            return self.read(origin, moved)
        value = Scalar(*write.args[4:])
        if kind == "fill":
            if value.undef.value not in (0, 1) and read.kind != BYTE:
                return self.by_bytes(write, read)
            return self._as_read(value._replace(bits=terms.concat(*[value.bits] * read.size)), read)
        if write.params[2] != POINTER:
            value = value._replace(provenance=PLAIN_BYTE)
        elif read.kind == BYTE:
            # A pointer that its address alone would give back is the same as that number.
            is_plain = FALSE if self._null_is_valid else terms.is_zero(value.bits)
            if not self._zero_is_null:
                is_plain = terms.and_(is_plain, terms.equal(value.provenance, NO_OBJECT))
            if not self._environment.is_exact:
                exposed = exposed_object(value.bits, self._environment, self._null_is_valid)
                is_plain = terms.or_(is_plain, terms.equal(value.provenance, exposed))
            value = value._replace(provenance=terms.ite(is_plain, PLAIN_BYTE, value.provenance))
        if value.bits.sort != 8 * read.size:
            value = self._part(value, offset, read.size)
        return self._as_read(value, read)

    def byte_after(self, write: Term, read: Read, earlier: Scalar) -> Scalar:
        """Returns the byte that a read gets after a write, given what it would get before."""
        is_hit = terms.equal(write.args[1], read.provenance)
        if is_hit is FALSE:
            return earlier
        if kind_of(write) == "clobber":
            return pick_byte(is_hit, self.read(write.args[2], read), earlier)
        size = write.args[3].value
        if size is not None and size <= _MOST_LISTED_BYTES and kind_of(write) != "fill":
            # Equal addresses are much easier for a solver than a shift by their difference.
            for index in range(size):
                is_here = terms.and_(
                    is_hit, terms.equal(read.address, terms.plus(write.args[2], index))
                )
                byte = self.written(write, read, terms.constant(index, read.address.sort))
                earlier = pick_byte(is_here, byte, earlier)
            return earlier
        offset = terms.sub(read.address, write.args[2])
        is_hit = terms.and_(is_hit, terms.ult(offset, write.args[3]))
        if is_hit is FALSE:
            return earlier
        return pick_byte(is_hit, self.written(write, read, offset), earlier)

    def _part(self, value: Scalar, offset: Term, size: int) -> Scalar:
        """Returns some of the bytes of a stored value."""
        width = value.bits.sort
        # Only the bits that an offset within the value can have are kept.
        offset = terms.resize(offset, (width // 8 - 1).bit_length())
        shift = terms.mul(terms.zero_extend(offset, width), terms.constant(8, width))
        if self._is_big_endian:
            shift = terms.sub(terms.constant(width - 8 * size, width), shift)
        bits = terms.extract(terms.lshr(value.bits, shift), 0, 8 * size)
        undef = value.undef
        if undef.value not in (0, 1):
            part = self._environment.derived(f"{size} bytes", [value, Scalar(offset)])
            undef = terms.ite(terms.ule(undef, UNDEF), undef, part)
        return value._replace(bits=bits, undef=undef)

    def _as_read(self, value: Scalar, read: Read) -> Scalar:
        """Turns what memory holds into what a read gets."""
        is_undef_untracked = not (read.tracks_undef or self._environment.is_exact)
        if value.undef is not DEFINED and is_undef_untracked:
            addresses = [terms.plus(read.address, offset) for offset in range(read.size)]
            junk = self._in_order(
                [terms.apply("junk", 8, value.undef, address) for address in addresses]
            )
            value = value._replace(bits=terms.ite(is_tainted(value), junk, value.bits))
            if read.kind != BYTE:
                value = value._replace(undef=DEFINED)
        if read.kind == BYTE:
            return value
        if read.kind == NUMBER or value.undef is UNDEF or value.poison is TRUE:
            if value.provenance is not PLAIN_BYTE and value.poison is not TRUE:
                self._environment.observe_address(value)
            return value._replace(provenance=NO_OBJECT)
        is_plain = terms.equal(value.provenance, PLAIN_BYTE)
        if is_plain is TRUE:
            exposed = exposed_object(value.bits, self._environment, self._null_is_valid)
            return value._replace(provenance=exposed)
        return value

    def _in_order(self, parts: Sequence[Term]) -> Term:
        """Joins bytes that are given in the order of their addresses."""
        return terms.concat(*(parts if self._is_big_endian else parts[::-1]))

    def by_bytes(self, contents: Term, read: Read) -> Scalar:
        """Returns what a read gets, put together from its bytes."""
        parts = [self.read(contents, read.byte(offset)) for offset in range(read.size)]
        self._environment.observe_joined(parts)
        poison = terms.or_(*(part.poison for part in parts))
        undef = DEFINED
        if (read.tracks_undef or self._environment.is_exact) and poison is not TRUE:
            is_undef = terms.and_(*(terms.equal(part.undef, UNDEF) for part in parts))
            if is_undef is TRUE:
                return undef_of(8 * read.size)._replace(poison=poison)
            has_undef = terms.or_(*map(is_tainted, parts))
            if has_undef is not FALSE:
                mixed = terms.ite(has_undef, self._environment.derived("bytes", parts), DEFINED)
                undef = terms.ite(is_undef, UNDEF, mixed)
                parts = [
                    self._environment.instance(_with_undef_bits_zeroed(part)) for part in parts
                ]
        bits = self._in_order([part.bits for part in parts])
        if read.kind != POINTER or poison is TRUE:
            for part in parts:
                if part.provenance is not PLAIN_BYTE and poison is not TRUE:
                    self._environment.observe_address(part)
            return Scalar(bits, poison, undef)
        provenance = parts[0].provenance
        is_whole = terms.and_(*(terms.equal(provenance, part.provenance) for part in parts[1:]))
        is_plain = terms.equal(provenance, PLAIN_BYTE)
        if is_plain is not FALSE:
            exposed = exposed_object(bits, self._environment, self._null_is_valid)
            provenance = terms.ite(is_plain, exposed, provenance)
        if is_whole is not TRUE:
            self._environment.approximate("a pointer is put together from pieces of others")
        return Scalar(bits, poison, undef, terms.ite(is_whole, provenance, NO_OBJECT))

    def unknown(self, contents: Term, read: Read) -> Scalar:
        """Returns a read's result as uninterpreted functions of the contents and the address."""
        where = (contents, read.provenance, read.address)
        result = self._environment.loaded(read.kind, read.size, *where)
        if (read.kind == BYTE or read.tracks_undef) and self._may_hold_undef(contents):
            result = result._replace(undef=terms.apply(("loaded undef", read.size), TOKEN, *where))
        return result

    def _may_hold_undef(self, contents: Term) -> bool:
        """Returns whether any byte of some contents may be undef."""
        known = self._holds_undef
        waiting = [contents]
        while waiting:
            node = waiting[-1]
            earlier = earlier_contents(node)
            if missing := [inner for inner in earlier if inner not in known]:
                waiting += missing
                continue
            kind = kind_of(waiting.pop())
            stores_undef = kind in ("store", "fill") and node.args[6] is not DEFINED
            is_undef = stores_undef or kind in ("uninitialised", "with undef")
            known[node] = is_undef or any(known[inner] for inner in earlier)
        return known[contents]
