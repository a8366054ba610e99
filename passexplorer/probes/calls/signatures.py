"""What a function takes and returns: its IR's parameters, each with its type in the source.

Where the source's types are not known, the IR's own stand in for them.
"""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from passexplorer.engine.calls import FLOAT_FORMATS, MOST_BITS
from passexplorer.errors import InputError
from passexplorer.ir import argument_uses
from passexplorer.ir.argument_uses import Access
from passexplorer.ir.model.layout import FLOAT_BITS
from passexplorer.ir.module_text import ModuleText
from passexplorer.ir.names import name_of
from passexplorer.ir.parsing import Header, parse_header
from passexplorer.ir.source_types import (
    POINTER_BYTES,
    VOID,
    SourceDeclaration,
    SourceType,
    SourceTypeKind,
)
from passexplorer.ir.type_layout import scalar_bits
from passexplorer.ir.types import integer_bits

_INTEGERS = ("signed", "unsigned", "integer", "bool")
# A larger struct is passed by its address, under each convention that can be called here.
_MOST_BYTES_IN_REGISTERS = 16


class Parameter(NamedTuple):
    """One parameter in IR. A struct or a slice of the source may be two."""

    name: str  # "" if it has none
    ir_type: str
    attributes: list[str]
    type: SourceType
    # For a pointer: what the IR reads and writes through it, which takes a while to find.
    accesses: Callable[[], list[Access]]
    # For the pointer of a Rust slice, whose length is the next parameter: the slice's type.
    slice_name: str = ""


class Signature(NamedTuple):
    """A function that can be called. `title` is what to call it in a message."""

    title: str
    parameters: list[Parameter]
    returns: str  # in IR
    result: SourceType


class _SourceParameter(NamedTuple):
    """What the source says of one parameter in IR."""

    type: SourceType
    slice_name: str = ""


def type_from_ir(ir_type: str, attributes: list[str]) -> SourceType:
    """The best guess at a source type that can be made from an IR type and its attributes."""
    size = (scalar_bits(ir_type) + 7) // 8
    if ir_type == "ptr":
        return SourceType(ir_type, "pointer", size, element=VOID)
    if ir_type in FLOAT_BITS:
        return SourceType(ir_type, "float", 16 if ir_type == "x86_fp80" else size)
    if ir_type == "i1":
        return SourceType(ir_type, "bool", size)
    if not integer_bits(ir_type):
        return SourceType(ir_type, "void" if ir_type == "void" else "opaque")
    signs: dict[str, SourceTypeKind] = {"zeroext": "unsigned", "signext": "signed"}
    for attribute, sign in signs.items():
        if attribute in attributes:
            return SourceType(f"{ir_type} {attribute}", sign, size, is_character=size == 1)
    return SourceType(ir_type, "integer", size, is_character=size == 1)


def _can_be_passed(ir_type: str) -> bool:
    """Whether a call from Python can pass or return a value of this IR type."""
    return ir_type == "ptr" or ir_type in FLOAT_FORMATS or 0 < integer_bits(ir_type) <= MOST_BITS


def _is_passed_as(source: SourceType, ir_type: str) -> bool:
    """Whether a scalar of the source is passed as one value of this IR type."""
    if source.kind in _INTEGERS:
        # AArch64 widens a struct's last bytes to a whole register.
        return integer_bits(ir_type) > 0 and (source.size <= 8 or integer_bits(ir_type) > 64)
    if source.kind == "float":
        return FLOAT_BITS.get(ir_type) == 8 * source.size
    return source.kind == "pointer" and ir_type == "ptr"


def _fields_passed_apart(whole: SourceType, ir_types: list[str]) -> list[SourceType]:
    """The one or two fields of a small struct, if each is one of the next parameters in IR."""
    scalars = list(whole.scalars())
    offsets = [scalar.offset for scalar in scalars]
    fields = [scalar.type for scalar in scalars]
    has_array = any(member.type.kind == "array" for member in whole.members)
    if whole.kind != "struct" or has_array or not 0 < len(fields) <= min(2, len(ir_types)):
        return []
    if offsets != sorted(offsets) or whole.size > _MOST_BYTES_IN_REGISTERS:
        return []
    if len(fields) == 2 and offsets[1] < 8 and scalar_bits(ir_types[0]) > 8 * fields[0].size:
        # Both are in one register.
        return []
    return fields if all(map(_is_passed_as, fields, ir_types)) else []


def _may_hold_a_pointer(source: SourceType) -> bool:
    """Whether a type has a pointer in it, or a part whose layout is not known."""
    return any(scalar.type.kind in ("pointer", "opaque") for scalar in source.scalars())


def _pointer_to(target: SourceType) -> SourceType:
    """The type of the pointer by which the ABI passes a value that is in memory."""
    return SourceType(f"{target.name}, by its address", "pointer", POINTER_BYTES, element=target)


def _match_parameters(
    title: str, declaration: SourceDeclaration, header: Header
) -> Iterator[_SourceParameter]:
    """Yield the source type of each IR parameter of a function as the front end emitted it.

    It follows the ABI: a result may become a pointer parameter, and a struct several parameters. It
    stops at the first parameter on which the source and the IR do not agree.
    """
    ir_types = [argument.type for argument in header.arguments]
    position = 0
    if ir_types and any(word.startswith("sret(") for word in header.argument_attributes[0]):
        yield _SourceParameter(_pointer_to(declaration.result))
        position += 1
    for number, source in enumerate(declaration.parameters, 1):
        is_empty = source.kind == "struct" and not source.members and source.size <= 1
        if source.kind == "void" or is_empty:
            continue
        if position == len(ir_types):
            return
        is_scalar = source.kind in (*_INTEGERS, "float", "pointer")
        attributes = " ".join(header.argument_attributes[position])
        is_large = source.size > _MOST_BYTES_IN_REGISTERS or "byval(" in attributes
        is_in_memory = is_large or not _may_hold_a_pointer(source)
        if is_scalar and (
            _is_passed_as(source, ir_types[position]) or not _can_be_passed(ir_types[position])
        ):
            parts = [_SourceParameter(source)]
        elif ir_types[position] == "ptr" and is_in_memory:
            parts = [_SourceParameter(_pointer_to(source))]
        elif fields := _fields_passed_apart(source, ir_types[position:]):
            is_slice = [member.name for member in source.members] == ["data_ptr", "length"]
            parts = [
                _SourceParameter(fields[0], source.name if is_slice else ""),
                *map(_SourceParameter, fields[1:]),
            ]
        elif source.kind == "float" and ir_types[position] == "double":
            # C promotes it, in a definition without a prototype.
            parts = [_SourceParameter(source)]
        elif ir_types[position] == "ptr" and source.name.startswith("Option<&"):
            if source.size != POINTER_BYTES:
                raise _by_value_error(title, number, source)
            parts = [
                _SourceParameter(SourceType(source.name, "pointer", POINTER_BYTES, element=VOID))
            ]
        else:
            raise _by_value_error(title, number, source)
        yield from parts
        position += len(parts)


def _by_value_error(title: str, number: int, source: SourceType) -> InputError:
    """The error for a parameter that is passed by value in a form that Python cannot supply."""
    return InputError(
        f"Parameter {number} of {title} is {source.name}, passed by value in a form that no "
        f"Python value has. Add a function that takes its fields, or a pointer to it, and calls "
        f"{title}. Then call that."
    )


def _result_type(title: str, source: SourceType, ir_type: str) -> SourceType:
    """The source's type for the value that a function returns in IR."""
    if ir_type == "void":
        return VOID
    if source.kind in (*_INTEGERS, "float", "pointer"):
        return source
    fields = _fields_passed_apart(source, [ir_type])
    if not fields:
        raise InputError(
            f"{title} returns {source.name} by value, in a form that no Python value has. Add a "
            f"function that calls {title}, and stores the result through a pointer. Then call that."
        )
    return fields[0]


def _plain_name(argument: str) -> str:
    """An argument's name without what a front end adds for a struct's parts; "" if unnamed."""
    name = re.sub(r"\.(coerce\d*|\d)$", "", name_of(argument))
    return "" if name.isdigit() else name


def has_same_parameters(a: Header, b: Header) -> bool:
    """Whether two versions of a function have the same parameters, by type and by any name."""
    return len(a.arguments) == len(b.arguments) and all(
        first.type == second.type
        and (first.text == second.text or "" in (_plain_name(first.text), _plain_name(second.text)))
        for first, second in zip(a.arguments, b.arguments, strict=True)
    )


def _source_parameters(
    title: str, header: Header, declaration: SourceDeclaration | None
) -> list[_SourceParameter | None]:
    """The source type of each IR parameter that a function has now, or None where it is unknown.

    If a pass has changed the parameters, they are matched to the original ones by name.
    """
    if declaration is None:
        return [None] * len(header.arguments)
    original = parse_header(declaration.header)
    source_parameters: list[_SourceParameter | None] = [
        *_match_parameters(title, declaration, original)
    ]
    source_parameters += [None] * (len(original.arguments) - len(source_parameters))
    if has_same_parameters(original, header):
        return source_parameters
    by_name = {
        argument: _SourceParameter(source.type)
        for argument, source in zip(original.arguments, source_parameters, strict=True)
        if source and _plain_name(argument.text)
    }
    return [by_name.get(argument) for argument in header.arguments]


def signature_of(
    module: ModuleText, function: str, title: str, declaration: SourceDeclaration | None
) -> Signature:
    """The parameters and the result of a function, with their types in the source where known.

    Raises `InputError` if the function takes or returns what Python has no value for.
    """
    header = module.header(function)
    parameters: list[Parameter] = []
    for (ir_type, value), attributes, source in zip(
        header.arguments,
        header.argument_attributes,
        _source_parameters(title, header, declaration),
        strict=True,
    ):
        if not _can_be_passed(ir_type):
            raise InputError(
                f"Argument {len(parameters) + 1} is a {ir_type}, which cannot be passed from "
                f"Python. Add a function that loads it through a pointer and calls {title}. "
                "Then call that."
            )
        source_type, slice_name = source or _SourceParameter(type_from_ir(ir_type, attributes))
        is_signless = source_type.kind == "integer"
        if is_signless and argument_uses.is_used_as_signed(module, function, value):
            name = f"{ir_type}, which the code takes for signed"
            source_type = SourceType(name, "signed", source_type.size)
        accesses = functools.partial(argument_uses.accesses_through, module, function, value)
        parameters.append(
            Parameter(_plain_name(value), ir_type, attributes, source_type, accesses, slice_name)
        )
    result = type_from_ir(header.returns, header.before_name)
    if declaration and parse_header(declaration.header).returns == header.returns:
        result = _result_type(title, declaration.result, header.returns)
    if not (_can_be_passed(header.returns) or header.returns == "void"):
        raise InputError(
            f"{title} returns {header.returns}, which cannot be passed to Python. Add a function "
            f"that calls {title}, and stores the result through a pointer. Then call that."
        )
    return Signature(title, parameters, header.returns, result)
