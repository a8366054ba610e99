"""The attributes and metadata that put conditions on a value, such as `nonnull` and `!range`."""

from collections.abc import Iterable, Sequence

from passexplorer.ir.model.layout import TypeModel
from passexplorer.ir.model.operands import ranges_in, words_in
from passexplorer.ir.model.parts import Attributes, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import float_classes
from passexplorer.validation.semantics.origins import Roots
from passexplorer.validation.semantics.regions import (
    is_inaccessible,
    is_misaligned,
    is_writable,
    regions_of,
)
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.semantics.values import DEFINED, Scalar, Scalars, is_tainted
from passexplorer.validation.terms import Term

VALUE_METADATA = frozenset(
    (
        *("range", "nonnull", "noundef", "align", "nofpclass"),
        *("dereferenceable", "dereferenceable_or_null"),
    )
)


def metadata_as_attributes(state: ExecutionState, instruction: InstructionModel) -> Attributes:
    """Returns the attributes that say what an instruction's metadata says of its result."""
    attributes = {}
    for kind in VALUE_METADATA.intersection(instruction.metadata):
        items = state.context.function.module.node(instruction.metadata[kind])
        attributes[kind] = ", ".join(
            str(item.number) for item in items if not isinstance(item, str)
        )
    return attributes


def _is_in_ranges(bits: Term, ranges: Iterable[tuple[int, int]]) -> Term:
    """Returns whether a number lies in one of some half-open ranges, which may wrap around."""
    return terms.or_(
        *(
            terms.ult(terms.plus(bits, -low), terms.constant(high - low, bits.sort))
            for low, high in ranges
        )
    )


def _violation(
    state: ExecutionState, scalar: Scalar, kind: TypeModel, name: str, argument: str
) -> Term:
    """Returns whether a scalar is not as one attribute says, which makes it poison."""
    if name == "nonnull":
        return terms.is_zero(scalar.bits)
    if name == "align":
        return is_misaligned(state, scalar, int(argument))
    if name == "range":
        ranges = ranges_in(argument.replace("true", "1").replace("false", "0"))
        return terms.not_(_is_in_ranges(scalar.bits, ranges))
    mask = 0
    for word in words_in(argument):
        mask |= int(word) if word.isdigit() else float_classes.CLASS_MASKS[word]
    return float_classes.is_in_classes(float_classes.format_of(kind), scalar.bits, mask)


def _with_poison(
    state: ExecutionState, value: Scalars, kind: TypeModel, name: str, argument: str, what: str
) -> Scalars:
    """Returns a value that is poison where it is not as one attribute says."""
    results = []
    for scalar, leaf in zip(value, kind.leaves, strict=True):
        violation = _violation(state, state.environment.instance(scalar), leaf, name, argument)
        state.poison_if(violation, f"{what} is not as `{name}` says")
        if scalar.undef is not DEFINED:
            sometimes = state.environment.other_instance_has(f"{name} {argument}", scalar.undef)
            violation = terms.or_(violation, terms.and_(is_tainted(scalar), sometimes))
        results.append(scalar._replace(poison=terms.or_(scalar.poison, violation)))
    return tuple(results)


def _dereferenceable_sizes(state: ExecutionState, attributes: Attributes) -> list[tuple[str, int]]:
    """Returns each attribute that says that a pointer can be loaded from, with its size."""
    sizes = []
    for name, argument in attributes.items():
        if name in ("dereferenceable", "dereferenceable_or_null"):
            sizes.append((name, int(argument)))
        elif name in ("byval", "sret"):
            sizes.append((name, state.context.function.module.layout.type(argument).size))
    return sizes


def apply_value_attributes(
    state: ExecutionState,
    value: Scalars,
    kind: TypeModel,
    lists: Sequence[Attributes],
    roots: Roots,
    what: str,
) -> Scalars:
    """Applies attributes such as `nonnull` to a value, and returns it, perhaps as poison.

    It also adds their undefined behaviour to the state. `what` names the value for a message.
    """
    for attributes in lists:
        for name in ("nonnull", "align", "range", "nofpclass"):
            # With `byval`, the alignment is checked where the copy is made.
            if name in attributes and not (name == "align" and "byval" in attributes):
                value = _with_poison(state, value, kind, name, attributes[name], what)
    for attributes in lists:
        if "noundef" in attributes:
            for scalar in value:
                state.require_defined(scalar, f"{what}, which is `noundef`,")
        for name, size in _dereferenceable_sizes(state, attributes):
            (pointer,) = value
            state.require_defined(pointer, f"{what}, which is `{name}`,")
            regions = regions_of(state, pointer, roots)
            extent = terms.constant(size, pointer.bits.sort)
            fails = is_inaccessible(state, regions, pointer.bits, extent)
            if "writable" in attributes or name == "sret":
                for region in regions:
                    is_read_only = terms.not_(is_writable(state, region))
                    fails = terms.or_(fails, terms.and_(region.condition, is_read_only))
            if name == "sret" and not any("align" in others for others in lists):
                align = state.context.function.module.layout.type(attributes[name]).align
                state.undefined_if(is_misaligned(state, pointer, align), f"{what} is not aligned")
            if name == "dereferenceable_or_null":
                fails = terms.and_(fails, terms.not_(terms.is_zero(pointer.bits)))
            if size:
                state.undefined_if(fails, f"{what} is `{name}`, but lacks {size} bytes")
    return value
