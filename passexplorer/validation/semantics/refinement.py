"""When the target's values, memory and events are ones that the source allows.

Memory is compared at one object and one address, which are free variables. So what
`part_refines` and its callers return is something to prove, and never something to assume.
"""

from collections.abc import Iterable, Sequence

from passexplorer.validation import terms
from passexplorer.validation.semantics import contents
from passexplorer.validation.semantics.contents import BYTE, PLAIN_BYTE, ContentsReader, Read
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.memory import (
    OVERLAP,
    SHARED,
    WORLD_PART,
    MemoryState,
    alive_part,
    size_part,
)
from passexplorer.validation.semantics.state import Event
from passexplorer.validation.semantics.values import (
    NO_OBJECT,
    TOKEN,
    UNDEF,
    Scalar,
    Scalars,
    is_tainted,
)
from passexplorer.validation.terms import BOOL, FALSE, TRUE, Term

_ANY_OBJECT = terms.variable("compared object", TOKEN)


def scalar_refines(side: FunctionContext, source: Scalar, target: Scalar) -> Term:
    """Returns whether the target's scalar is one that the source's allows."""
    if source == target:
        return TRUE
    provenance_refines = terms.equal(source.provenance, target.provenance)
    if provenance_refines is not TRUE:
        # Null accesses nothing, and a byte that was stored as a number may be that of a pointer.
        is_free = FALSE
        if source.bits.sort == 8:
            is_free = terms.equal(source.provenance, PLAIN_BYTE)
        elif side.shared.zero_is_null:
            is_free = terms.is_zero(source.bits)
        has_none = terms.equal(source.provenance, NO_OBJECT)
        provenance_refines = terms.or_(provenance_refines, has_none, is_free)
    is_same = terms.ite(
        is_tainted(target),
        terms.equal(source.undef, target.undef),
        terms.equal(source.bits, target.bits),
    )
    is_allowed = terms.or_(
        terms.equal(source.undef, UNDEF), terms.and_(is_same, provenance_refines)
    )
    if source.poison is target.poison:
        return terms.or_(source.poison, is_allowed)
    return terms.or_(source.poison, terms.and_(terms.not_(target.poison), is_allowed))


def value_refines(side: FunctionContext, source: Scalars, target: Scalars) -> Term:
    """Returns whether the target's value is one that the source's allows."""
    if [scalar.bits.sort for scalar in source] != [scalar.bits.sort for scalar in target]:
        return FALSE
    return terms.and_(*(scalar_refines(side, *pair) for pair in zip(source, target, strict=True)))


def _history(latest: Term, common: Iterable[Term] = ()) -> set[Term]:
    """Returns some contents and those that they were made from, back as far as any common ones."""
    ends = set(common)
    reached = {latest}
    waiting = [latest]
    while waiting:
        node = waiting.pop()
        if node not in ends:
            earlier = node.args[1:] if node.op == "ite" else contents.earlier_contents(node)[:1]
            waiting += [inner for inner in earlier if inner not in reached]
            reached.update(earlier)
    return reached


def _byte(reader: ContentsReader, latest: Term, common: set[Term], read: Read) -> Scalar:
    """Returns a byte of some contents, spelled out as far back as the two sides differ."""
    results: dict[Term, Scalar] = {}
    for node in sorted(_history(latest, common), key=lambda term: term.id):
        if node in common and contents.earlier_contents(node):
            results[node] = reader.unknown(node, read)
        elif node.op == "ite":
            results[node] = contents.pick_byte(
                node.args[0], *map(results.__getitem__, node.args[1:])
            )
        elif contents.kind_of(node) in contents.WRITES:
            results[node] = reader.byte_after(node, read, results[node.args[0]])
        else:
            results[node] = reader.read(node, read)
    return results[latest]


def _contents_refine(side: FunctionContext, source: Term, target: Term, provenance: Term) -> Term:
    """Returns whether any byte of one object in the target's contents refines the source's."""
    if source is target:
        return TRUE
    address = terms.variable("compared address", side.shared.layout.pointer_bits)
    read = Read(provenance, address, 1, BYTE)
    common = _history(source) & _history(target)
    before, after = (_byte(side.reader, node, common, read) for node in (source, target))
    return scalar_refines(side, before, after)


def part_refines(
    side: FunctionContext, part: str, source: MemoryState, target: MemoryState
) -> Term:
    """Returns whether one part of the target's memory refines the source's. `side` is either."""
    before, after = source[part], target[part]
    if before is after:
        return TRUE
    if part == SHARED:
        return _contents_refine(side, before, after, _ANY_OBJECT)
    if before.sort == BOOL:
        return terms.implies(before, after)
    for local in side.locals.values():
        if local.part == part:
            refines = _contents_refine(side, before, after, local.provenance)
            if local.address and local.size:
                address = terms.variable("compared address", local.address.sort)
                is_inside = terms.ult(terms.sub(address, local.address), local.size)
                refines = terms.implies(is_inside, refines)
            return terms.implies(source.parts.get(alive_part(part), TRUE), refines)
    return terms.equal(before, after)


def memory_refines(
    side: FunctionContext,
    source: MemoryState,
    target: MemoryState,
    parts: Sequence[str],
) -> Term:
    """Returns whether some parts of the target's memory refine the source's."""
    common = [part for part in parts if part in source.parts and part in target.parts]
    return terms.and_(*(part_refines(side, part, source, target) for part in common))


def event_refines(side: FunctionContext, source: Event, target: Event) -> Term:
    """Returns whether the target's event is one that the source's allows."""
    if source.call_form != target.call_form or not target.promises <= source.promises:
        return FALSE
    parts = [
        name for part in target.visible_parts for name in (part, alive_part(part), size_part(part))
    ]
    shared_refines = TRUE
    if target.visible_objects != ():
        shared_refines = part_refines(side, SHARED, source.memory, target.memory)
    if target.visible_objects:
        is_seen = terms.or_(*(terms.equal(_ANY_OBJECT, seen) for seen in target.visible_objects))
        shared_refines = terms.implies(is_seen, shared_refines)
    return terms.and_(
        value_refines(side, source.operands, target.operands),
        memory_refines(side, source.memory, target.memory, [*parts, OVERLAP]),
        shared_refines,
    )


def visible_after_return(side: FunctionContext) -> list[str]:
    """Returns the parts of memory that the caller can see."""
    local_objects = side.locals.values()
    return [
        SHARED,
        WORLD_PART,
        OVERLAP,
        *(item.part for item in local_objects if item.kind == "noalias"),
    ]
