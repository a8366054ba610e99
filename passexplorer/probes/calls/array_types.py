"""Whether a NumPy array holds what a pointer parameter points to, and if not, what would."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from passexplorer.errors import InputError
from passexplorer.ir.source_types import POINTER_BYTES, SourceType, StructField
from passexplorer.probes.calls.signatures import Parameter, type_from_ir

Array = npt.NDArray[Any]
# The kinds of dtype that will do for each kind of scalar.
_DTYPE_KINDS = {
    "signed": "iMm",
    "unsigned": "uU",
    "integer": "iubSUMm",
    "bool": "b",
    "float": "f",
    "pointer": "iu",
}
# The kind of dtype to advise for each kind of scalar. For any other, it is "u".
_DTYPE_CODES = {"signed": "i", "integer": "i", "bool": "b", "float": "f", "opaque": "V"}
_MOST_SCALARS = 10_000
_LONGEST_ADVICE = 300


class _Pointee(NamedTuple):
    """What a pointer is taken to point to."""

    scalars: list[StructField]
    size: int  # after which the scalars repeat; 0 if that is not known
    is_record: bool  # whether it is a struct, or at least has scalars of several types
    reason: str  # as in "is const int *"
    advice: str  # as in "an array of np.int32"


def _dtype_of(source: SourceType) -> np.dtype[Any]:
    """The dtype that has the layout of a type of the source."""
    if source.kind == "struct":
        members = [member for member in source.members if member.type.size]
        names = [member.name for member in members]
        if len(set(names)) < len(names) or not all(names):
            names = [f"f{number}" for number in range(len(members))]
        formats = [_dtype_of(member.type) for member in members]
        offsets = [member.offset for member in members]
        layout: Any = {
            "names": names,
            "formats": formats,
            "offsets": offsets,
            "itemsize": source.size,
        }
        dtype: np.dtype[Any] = np.dtype(layout)
        return dtype
    if source.kind == "array" and source.element and source.element.size:
        return np.dtype((_dtype_of(source.element), source.size // source.element.size))
    code = _DTYPE_CODES.get(source.kind, "u")
    is_long_double = code == "f" and source.size == np.longdouble().itemsize
    has_dtype = source.size in (1, 2, 4, 8) or is_long_double
    return np.dtype(f"{code if has_dtype else 'V'}{source.size}")


def _expression_for(dtype: np.dtype[Any]) -> str:
    """The Python expression for a dtype, such as np.int32."""
    return f"np.{dtype.name}" if dtype.kind in "iubfc" else f"np.{dtype!r}"


def _pointee_from_source(pointer: SourceType, target: SourceType) -> _Pointee:
    """What a pointer points to, by its type in the source."""
    while target.kind == "array" and target.element:
        target = target.element
    try:
        advice = f"an array of {_expression_for(_dtype_of(target))}"
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"NumPy has no dtype for what {pointer.name} points to.") from None
    if target.size == 1 and target.is_character:
        advice += ", a str or bytes"
    scalars = list(itertools.islice(target.scalars(), _MOST_SCALARS))
    if len(advice) > _LONGEST_ADVICE:
        advice = (
            f"an array of the same layout, of {target.size:,} bytes each (it is easier to add a "
            "function that builds one from plain arrays, and to call that)"
        )
    is_record = target.kind in ("struct", "opaque")
    return _Pointee(scalars, target.size, is_record, f"is {pointer.name}", advice)


def _pointee_from_accesses(parameter: Parameter) -> _Pointee:
    """What a pointer points to, by what the IR loads and stores through it."""
    scalars = []
    for kind, offset, stride in parameter.accesses():
        scalar = type_from_ir("i8" if kind == "i1" else kind, [])
        offsets = {offset, offset + stride} if stride >= scalar.size else {offset}
        scalars += [StructField("", start, scalar) for start in sorted(offsets)]
    distinct = {scalar.type.name: scalar.type for scalar in scalars}
    if len(distinct) == 1:
        [only] = distinct.values()
        reason = only.name
        advice = f"an array of {_expression_for(_dtype_of(only))}"
    else:
        reason = ", ".join(f"{scalar.type.name} at byte {scalar.offset}" for scalar in scalars[:8])
        advice = "an array of a structured dtype that has those, or its bytes: .view(np.uint8)"
    return _Pointee(scalars, 0, len(distinct) > 1, f"is read or written as {reason}", advice)


def _scalar_at(dtype: np.dtype[Any], offset: int) -> np.dtype[Any] | None:
    """The dtype of the scalar that starts at a byte offset in an array, or None if none does."""
    offset %= dtype.itemsize
    if dtype.fields is not None:
        for field, start, *_ in dtype.fields.values():
            if start <= offset < start + field.itemsize:
                return _scalar_at(field, offset - start)
        return None
    if dtype.subdtype:
        return _scalar_at(dtype.base, offset)
    part_code = {"c": f"f{dtype.itemsize // 2}", "S": "S1", "U": "U1", "V": "V1"}.get(dtype.kind)
    scalar = np.dtype(part_code) if part_code else dtype
    return None if offset % scalar.itemsize else scalar


def _can_stand_for(given: np.dtype[Any] | None, wanted: SourceType) -> bool:
    """Whether a scalar of the `given` dtype can be passed where the source has `wanted`."""
    if wanted.kind == "opaque" or _dtype_of(wanted).kind == "V":
        return True
    if given is None or not given.isnative:
        return False
    if wanted.is_plain_char or (wanted.kind != "bool" and wanted.size == 1 and given.kind == "S"):
        return given.itemsize == 1
    if wanted.is_character and given.kind == "U":
        return given.itemsize == wanted.size
    if given.kind == "V":
        return True
    return given.kind in _DTYPE_KINDS[wanted.kind] and given.itemsize == wanted.size


def _has_same_values(array: Array, wanted: SourceType) -> bool:
    """Whether integers of the other sign, which are only read, mean the same to the callee."""
    if not (wanted.is_const and wanted.kind in ("signed", "unsigned")):
        return False
    is_alike = array.dtype.kind in "iub" and array.itemsize == wanted.size
    return is_alike and bool((array.view(f"i{wanted.size}") >= 0).all())


def _fits(array: Array, pointee: _Pointee) -> bool:
    """Whether an array has a suitable number wherever the callee expects one."""
    dtype, pointee_size = array.dtype, pointee.size
    if pointee.is_record and dtype.itemsize == 1 and dtype.kind in "uS":
        # Bytes that were packed by hand.
        return True
    if dtype.fields is None and not pointee.is_record:
        return all(
            _can_stand_for(_scalar_at(dtype, 0), scalar.type)
            or _has_same_values(array, scalar.type)
            for scalar in pointee.scalars
        )
    if pointee_size and pointee_size % dtype.itemsize and dtype.itemsize % pointee_size:
        return False
    if pointee_size > dtype.itemsize and dtype.fields is not None:
        return False
    starts = range(0, min(dtype.itemsize, _MOST_SCALARS), pointee_size) if pointee_size else [0]
    return all(
        _can_stand_for(_scalar_at(dtype, start + scalar.offset), scalar.type)
        for start in starts
        for scalar in pointee.scalars
    )


def bytes_of(array: Array) -> Array:
    """A flat view of a contiguous array's bytes, with any padding."""
    return np.asarray(array).reshape(-1).view(np.uint8)


def _holds_addresses(array: Array, pointee: _Pointee) -> bool:
    """Whether anything but zero lies where the callee expects a pointer."""
    period = pointee.size or max(array.itemsize, POINTER_BYTES)
    contents = bytes_of(array)
    return any(
        contents[(scalar.offset + byte) % period :: period].any()
        for scalar in pointee.scalars
        if scalar.type.kind == "pointer"
        for byte in range(POINTER_BYTES)
    )


def check(array: Array, parameter: Parameter, label: str, given: str) -> None:
    """Raise `InputError` unless a contiguous array holds what a parameter points to.

    `label` names the argument, and `given` says what it was, for the message.
    """
    target = parameter.type.element
    if target and target.size:
        pointee = _pointee_from_source(parameter.type, target)
        if parameter.slice_name:
            pointee = pointee._replace(reason=f"is {parameter.slice_name}")
    else:
        pointee = _pointee_from_accesses(parameter)
        is_bytewise = all(scalar.type.size == 1 for scalar in pointee.scalars)
        if is_bytewise and parameter.type.name != "ptr":
            # A `void *` that is read as bytes may point to anything.
            return
    if not _fits(array, pointee) or (given == "a str" and pointee.is_record):
        raise InputError(f"{label} {pointee.reason}, so it takes {pointee.advice}, not {given}.")
    if _holds_addresses(array, pointee):
        raise InputError(
            f"{label} {pointee.reason}, so it holds pointers. An address means nothing in the "
            "process that makes the call, so they must be 0. To pass such data, add a function "
            "that builds it from plain arrays, and call that."
        )
