"""Gives each alloca, and each `byval` or `noalias` parameter, its object on both sides.

The source may put an alloca at any address. Two allocas that are paired share one, which is the
choice that a proof makes for the source. So any pairing is sound, as long as the target's object
is no smaller and no less aligned.
"""

import dataclasses
import itertools

from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.context import FunctionContext
from passexplorer.validation.semantics.objects import OWN, WORLD, LocalObject
from passexplorer.validation.semantics.origins import OUTSIDE
from passexplorer.validation.semantics.undef_in_memory import places_of_undef
from passexplorer.validation.semantics.values import NotModelledError


def _allocas(side: FunctionContext) -> dict[str, InstructionModel]:
    """Returns a function's allocas, by name."""
    allocas = {}
    for label, block in side.function.blocks.items():
        for instruction in block.instructions:
            if instruction.opcode == "alloca":
                if label in side.repeated_blocks:
                    raise NotModelledError("An `alloca` in a loop is not modelled.")
                allocas[instruction.name] = instruction
    return allocas


def _size(alloca: InstructionModel) -> int | None:
    """Returns an alloca's size in bytes, or None if only a run can tell."""
    if alloca.element_type.kind == "other":
        raise NotModelledError(f"The type {alloca.element_type.text} is not modelled.")
    if not alloca.operands:
        return alloca.element_type.size
    count = alloca.operands[0]
    if count.form is not Form.NUMBER:
        return None
    return alloca.element_type.size * (count.number % (1 << count.type.bits))


def _can_pair(before: InstructionModel, after: InstructionModel) -> bool:
    """Returns whether the source's alloca can lie where the target's does, and be the same."""
    return _size(before) == _size(after) and before.align <= after.align


def _escaping_roots(side: FunctionContext) -> set[str]:
    """Returns the roots that code outside the function may see at some time."""
    roots = set[str]().union(*side.origins.escaped.values())
    for instruction in side.function.instructions:
        if instruction.call and not instruction.callee_name.startswith("@llvm."):
            roots.update(*map(side.origins.roots, instruction.operands))
    return roots


def _pair_allocas(source: FunctionContext, target: FunctionContext) -> dict[str, str]:
    """Maps the target's allocas to the source's: by name, and then escaping ones by order."""
    before, after = _allocas(source), _allocas(target)
    pairs = {
        name: name for name in after if name in before and _can_pair(before[name], after[name])
    }
    if len(pairs) < min(len(before), len(after)):
        escaping_in_target, escaping_in_source = _escaping_roots(target), _escaping_roots(source)
        for name, partner in itertools.product(after, before):
            is_free = name not in pairs and partner not in pairs.values()
            do_both_escape = name in escaping_in_target and partner in escaping_in_source
            if is_free and do_both_escape and _can_pair(before[partner], after[name]):
                pairs[name] = partner
    # Two allocas with lifetimes may share an address, so they must not be paired with two that
    # cannot.
    short_lived = pairs.keys() & _with_lifetimes(target)
    if len(short_lived) > 1:
        already_short_lived = _with_lifetimes(source)
        for name in short_lived:
            if pairs[name] not in already_short_lived:
                del pairs[name]
    return pairs


def _with_lifetimes(side: FunctionContext) -> set[str]:
    """Returns the allocas that are dead until their lifetime starts."""
    return {
        instruction.operands[0].text
        for instruction in side.function.instructions
        if instruction.callee_name.startswith("@llvm.lifetime.start.")
    }


def _watched_parts(target: FunctionContext, pairs: dict[str, str]) -> list[str]:
    """Returns the paired allocas that may share an address in the target, where that can be seen.

    The source can only follow it in that if their lifetimes do not overlap there either.
    """
    seen = _escaping_roots(target)
    for instruction in target.function.instructions:
        if instruction.opcode in ("icmp", "ptrtoint", "ptrtoaddr"):
            seen.update(*map(target.origins.roots, instruction.operands))
    names = seen & pairs.keys() & _with_lifetimes(target)
    return sorted(pairs[name] for name in names) if len(names) > 1 else []


def _with_conflicts(side: FunctionContext) -> set[str]:
    """Returns the roots that are accessed with two tags that are apart."""
    numbers: dict[str, set[int]] = {}
    for instruction in side.function.instructions:
        tags = {side.tags.number(instruction)}
        tags.update(field[2] for field in side.tags.fields.get(instruction, ()))
        if tags != {0}:
            pointers = instruction.operands
            if instruction.opcode == "store":
                pointers = pointers[1:]
            for root in frozenset[str]().union(*map(side.origins.roots, pointers)):
                numbers.setdefault(root, set()).update(tags)
    return {
        root
        for root, tags in numbers.items()
        if any(itertools.starmap(side.shared.tags.are_apart, itertools.product(tags, tags)))
    }


class _LocalObjectMaker:
    """Makes local objects. Those with the same part get the same number and the same address."""

    def __init__(self, source: FunctionContext) -> None:
        self._environment = source.environment
        self._width = source.shared.layout.pointer_bits
        self._objects: dict[str, LocalObject] = {}

    def object(self, kind: str, part: str, size: int | None, align: int) -> LocalObject:
        """Returns the object of a part. It is made when it is first asked for."""
        if part not in self._objects:
            provenance = terms.concat(OWN, terms.constant(len(self._objects), WORLD))
            size_term = None if size is None else terms.constant(size, self._width)
            address = None
            if kind != "noalias":
                address = self._environment.address(part, self._width, size_term, align)
            self._objects[part] = LocalObject(kind, part, provenance, address, size_term, align)
        return self._objects[part]


def _assign_parameters(
    source: FunctionContext, target: FunctionContext, maker: _LocalObjectMaker
) -> None:
    """Gives objects to the parameters that the source marks `byval` or `noalias`."""
    lists = (source.function.signature.parameters, target.function.signature.parameters)
    for index, (before, after) in enumerate(zip(*lists, strict=True)):
        part = f"argument {index}"
        if "byval" in before.attributes:
            kind = source.shared.layout.type(before.attributes["byval"])
            align = int(before.attributes.get("align", 1))
            local = maker.object("byval", part, kind.size, align)
        elif "noalias" in before.attributes and before.type.kind == "ptr":
            local = maker.object("noalias", part, None, 1)
        else:
            continue
        source.locals[before.name] = target.locals[after.name] = local


def assign_local_objects(source: FunctionContext, target: FunctionContext) -> None:
    """Fills in `locals` and `without_claims` of both sides, and what they share of those."""
    maker = _LocalObjectMaker(source)
    _assign_parameters(source, target, maker)
    pairs = _pair_allocas(source, target)
    if not source.environment.is_exact:
        source.shared.watched_parts = _watched_parts(target, pairs)
    sizes = {name: _size(alloca) for name, alloca in _allocas(target).items()}
    with_undef = places_of_undef(target, sizes)
    source.shared.tracks_all_undef |= OUTSIDE in with_undef
    parts_with_undef = {pairs.get(name) for name in with_undef}
    source_names = _allocas(source)
    unclaimed = _allocas(target).keys() - _with_conflicts(target) - _escaping_roots(target)
    target.without_claims = unclaimed
    source.without_claims = source_names.keys() - {pairs[name] for name in pairs.keys() - unclaimed}
    # The target comes first, since its alignment decides a shared address.
    for side, paired in ((target, pairs.keys()), (source, set(pairs.values()))):
        with_lifetimes = _with_lifetimes(side)
        for name, alloca in _allocas(side).items():
            part = name
            if side is target and name in pairs:
                part = pairs[name]
            elif side is target and name in source_names:
                part = f"{name} of the target"
            side.locals[name] = dataclasses.replace(
                maker.object("alloca", part, _size(alloca), alloca.align),
                align=alloca.align,
                has_lifetime=name in with_lifetimes,
                tracks_undef=name not in paired or part in parts_with_undef,
            )
