"""Checks Python's values against a function's parameters, and makes them ready for a worker."""

import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passexplorer.engine.calls import FLOAT_FORMATS, Argument, Buffer, BufferAddress
from passexplorer.errors import InputError
from passexplorer.ir.types import integer_bits
from passexplorer.probes.calls import array_types
from passexplorer.probes.calls.array_types import Array, bytes_of
from passexplorer.probes.calls.signatures import Parameter, Signature
from passexplorer.support.markup import counted

Value = int | float | str | bytes | Array | None
# A view keeps its address modulo this, so that views of several dtypes all stay aligned.
_VIEW_ALIGNMENT = 16


class Memory(NamedTuple):
    """What one pointer argument points to. A string has an array of its own, which is read-only."""

    array: Array
    label: str  # as in "argument 1 (a)"
    is_string: bool


def plain_value(value: object, position: int) -> Value:
    """An argument as a number, a string, an array or None. Raises `InputError` for any other."""
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.integer | np.bool_):
        return int(value)
    if isinstance(value, bytearray):
        return np.frombuffer(value, np.uint8)
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if not isinstance(value, np.ndarray) or value.dtype.hasobject or not value.itemsize:
        what = f"a value of type {type(value).__name__}"
        if isinstance(value, np.ndarray):
            what = "an array of objects"
        elif isinstance(value, list | tuple):
            what = f"a {type(value).__name__}. Make an array of it, with np.array(values, dtype)"
        raise InputError(
            f"Argument {position} must be a number, a string or a NumPy array of numbers, "
            f"not {what}."
        )
    if not value.flags.c_contiguous or not value.dtype.isnative:
        raise InputError(
            f"Argument {position} must be C-contiguous, and in this machine's byte order. Pass "
            "np.ascontiguousarray(array, array.dtype.newbyteorder('='))."
        )
    if isinstance(value, np.ma.MaskedArray):
        raise InputError(
            f"Argument {position} has a mask, which the code would not see. Pass .filled()."
        )
    return value


def _description_of(value: Value) -> str:
    """What to call an argument in a message, as in "an array of int32"."""
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype}"
    if isinstance(value, str | bytes):
        return "a str" if isinstance(value, str) else "bytes"
    if isinstance(value, int) and abs(value) >= 2**256:
        return "a larger number"
    return repr(value)


def _find_attribute(parameter: Parameter, pattern: str) -> re.Match[str] | None:
    """The first of a parameter's attributes that matches a pattern, or None."""
    return next(filter(None, (re.fullmatch(pattern, word) for word in parameter.attributes)), None)


def _checked_integer(parameter: Parameter, value: Value, subject: str) -> int:
    """The integer to pass for a value. Raises `InputError` if the parameter cannot hold it."""
    source = parameter.type
    bits = integer_bits(parameter.ir_type)
    width = 1 if source.kind == "bool" else min(bits, source.bits)
    least = 0 if source.kind in ("unsigned", "bool") else -(2 ** (width - 1))
    most = 2 ** (width - 1) - 1 if source.kind == "signed" else 2**width - 1
    if source.is_character and isinstance(value, str | bytes) and len(value) == 1:
        code = ord(value)
        if isinstance(value, bytes):
            value = code if code <= most else code - 256
        elif code < 128 or source.size > 1:
            value = code
    if not isinstance(value, int) or not least <= value <= most:
        wanted = f"an integer that fits, from {least:,} to {most:,}"
        if source.kind == "bool":
            wanted = "True or False"
        raise InputError(
            f"{subject} is {source.name}, so it takes {wanted}, not {_description_of(value)}."
        )
    if allowed_range := _find_attribute(parameter, r"range\(i\d+ (-?\d+), (-?\d+)\)"):
        start, stop = map(int, allowed_range.groups())
        if (value - start) % 2**bits >= (stop - start) % 2**bits:
            raise InputError(
                f"{subject} is {source.name}, whose values are from {start:,} to {stop - 1:,}, "
                f"so it cannot be {value:,}."
            )
    return value


def _checked_float(parameter: Parameter, value: Value, subject: str) -> float:
    """The float to pass for a value. Raises `InputError` if the parameter cannot hold it."""
    try:
        if isinstance(value, int | float):
            struct.pack(f"={FLOAT_FORMATS[parameter.ir_type]}", float(value))
            return float(value)
    except OverflowError:
        pass
    raise InputError(
        f"{subject} is {parameter.type.name}, so it takes a number that fits, "
        f"not {_description_of(value)}."
    )


def _string_array(parameter: Parameter, text: str | bytes, subject: str) -> Array:
    """A string as an array of UTF-8, or of wide characters for a pointer to those.

    It ends in a 0, unless it is for a Rust slice.
    """
    target = parameter.type.element
    width = target.size if isinstance(text, str) and target and target.is_character else 1
    encoding = "utf-8" if width == 1 else f"utf-{8 * width}-le"
    try:
        data = text.encode(encoding) if isinstance(text, str) else text
    except UnicodeEncodeError:
        raise InputError(
            f"{subject} has a lone surrogate, so it is not text. Pass bytes."
        ) from None
    if not parameter.slice_name:
        data += bytes(width)
    return np.frombuffer(data, "S1" if width == 1 else _wide_dtype(parameter, width))


def _wide_dtype(parameter: Parameter, width: int) -> str:
    """The NumPy integer type of `width` bytes, signed if what the parameter points to is."""
    is_signed = parameter.type.element and parameter.type.element.kind == "signed"
    return f"{'i' if is_signed else 'u'}{width}"


def _owner(array: Array) -> object:
    """The object whose memory an array is a view of."""
    owner: object = array
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    return owner.obj if isinstance(owner, memoryview) else owner


def _may_overlap(first: Memory, second: Memory) -> bool:
    """Whether two arguments may be views of one array. A string never is."""
    if first.is_string or second.is_string:
        return False
    has_same_owner = _owner(first.array) is _owner(second.array)
    return has_same_owner or np.may_share_memory(first.array, second.array)


def address_of(array: Array) -> int:
    """The address of an array's first element, in this process."""
    return int(array.ctypes.data)


class BoundArguments:
    """The `values` to give a worker, and the `memories` that the pointers among them point to."""

    def __init__(self, signature: Signature, given: Sequence[Value]) -> None:
        self._signature = signature
        self.memories: list[Memory] = []
        self.values: list[Argument] = []
        parameters = signature.parameters
        slices = sum(bool(parameter.slice_name) for parameter in parameters)
        has_lengths = len(given) == len(parameters)
        if not has_lengths and len(given) != len(parameters) - slices:
            raise self._wrong_count_error(len(given))
        remaining = enumerate(given, 1)
        for previous, parameter in zip([None, *parameters], parameters, strict=False):
            is_length = bool(previous and previous.slice_name)
            if is_length and not has_lengths:
                assert previous
                self.values.append(self._length_of_slice(previous))
                continue
            position, value = next(remaining)
            label = f"argument {position}" + (f" ({parameter.name})" if parameter.name else "")
            self.values.append(self._bind(parameter, value, label))
            if previous and is_length:
                self._check_length(previous, value, label)

    def _wrong_count_error(self, count: int) -> InputError:
        """The error for a call with the wrong number of arguments. It lists the parameters."""
        title, parameters = self._signature.title, self._signature.parameters
        listed = [
            parameter.slice_name or parameter.type.name.partition(", which")[0]
            for previous, parameter in zip([None, *parameters], parameters, strict=False)
            if not (previous and previous.slice_name)
        ]
        has_result_pointer = bool(parameters and _find_attribute(parameters[0], r"sret\(.*"))
        advice = " The first is for its result." if has_result_pointer else ""
        if count > len(listed):
            advice += " A variadic function can be given only its fixed ones."
        return InputError(
            f"{title} takes ({', '.join(listed)}), which is {counted(len(listed), 'argument')} "
            f"and not {count}.{advice}"
        )

    def _length_of_slice(self, pointer: Parameter) -> int:
        """The number of elements of the slice whose pointer was the last to be bound."""
        address = next(value for value in reversed(self.values) if isinstance(value, BufferAddress))
        element = pointer.type.element
        array = self.memories[address.number].array
        return array.nbytes // element.size if element and element.size else array.size

    def _check_length(self, pointer: Parameter, length: Value, label: str) -> None:
        """Raise `InputError` if the length given for a Rust slice exceeds its array's."""
        most = self._length_of_slice(pointer)
        if isinstance(length, int) and length > most:
            raise InputError(
                f"A{label[1:]} is the length of a {pointer.slice_name} of "
                f"{counted(most, 'element')}, so it cannot be {length:,}. "
                "Leave out all slices' lengths, and they are filled in."
            )

    def _bind(self, parameter: Parameter, value: Value, label: str) -> Argument:
        """The argument to give a worker for a value. An array joins `memories`."""
        subject = f"A{label[1:]}"
        if parameter.ir_type in FLOAT_FORMATS:
            return _checked_float(parameter, value, subject)
        if parameter.ir_type != "ptr":
            return _checked_integer(parameter, value, subject)
        name, target = parameter.slice_name or parameter.type.name, parameter.type.element
        dereferenceable = _find_attribute(parameter, r"dereferenceable(_or_null)?\((\d+)\)")
        if value is None:
            is_reference = name.startswith("&") or name.endswith(("&", "by its address"))
            is_never_null = _find_attribute(parameter, r"nonnull|(byval|sret|dereferenceable)\(.*")
            if is_reference or is_never_null or parameter.slice_name:
                raise InputError(f"{subject} is {name}, which is never null. Pass an array.")
            return None
        if target and target.kind == "function":
            raise InputError(
                f"{subject} is a pointer to a function, so it can only be None. Add a function "
                "that passes the one you want, and call that."
            )
        if isinstance(value, int | float):
            raise InputError(
                f"{subject} is {name}, so it takes a NumPy array, a string or None, not {value!r}."
            )
        array = value if isinstance(value, np.ndarray) else _string_array(parameter, value, subject)
        array_types.check(array, parameter, subject, _description_of(value))
        if name.endswith(("&str", " str")):
            _check_is_utf8(array, subject)
        least_bytes = int(dereferenceable[2]) if dereferenceable else 0
        if target and name.endswith("by its address"):
            least_bytes = max(least_bytes, target.size)
        if array.nbytes < least_bytes:
            raise InputError(
                f"{subject} is {name}, so it takes at least {least_bytes:,} bytes, "
                f"and this has {array.nbytes:,}."
            )
        if not array.size and not parameter.slice_name:
            self._check_empty_view(array, subject)
        for number, memory in enumerate(self.memories):
            if memory.array is array:
                return BufferAddress(number)
        self.memories.append(Memory(array, label, array is not value))
        return BufferAddress(len(self.memories) - 1)

    def _check_empty_view(self, view: Array, subject: str) -> None:
        """Raise `InputError` for an empty view of another argument: its address is unreliable."""
        for array, label, _ in self.memories:
            if array.size and _owner(array) is _owner(view):
                raise InputError(
                    f"{subject} is an empty view of the same array as {label}, and NumPy does not "
                    "keep where an empty view starts. For a pointer to the end, give the array one "
                    "more element, and pass array[-1:]. For no elements, pass a copy."
                )

    def buffers(self) -> list[Buffer]:
        """A copy of each memory as it is now. Views of one array keep their distances."""
        arrays = [memory.array for memory in self.memories]
        # For each array, the block of memory that it shares with those that it may overlap.
        blocks = list(range(len(arrays)))
        for later, memory in enumerate(self.memories):
            for earlier, other in enumerate(self.memories[:later]):
                if _may_overlap(memory, other):
                    merged, kept = blocks[later], blocks[earlier]
                    blocks = [kept if block == merged else block for block in blocks]
        buffers = []
        for (array, label, _), block in zip(self.memories, blocks, strict=True):
            starts = [
                address_of(view)
                for view, its_block in zip(arrays, blocks, strict=True)
                if its_block == block
            ]
            origin = min(starts)
            if len(starts) > 1:
                origin -= origin % _VIEW_ALIGNMENT
            buffers.append(
                Buffer(
                    bytes_of(array).tobytes(),
                    block,
                    address_of(array) - origin,
                    array.itemsize,
                    label,
                )
            )
        return buffers


def _check_is_utf8(array: Array, subject: str) -> None:
    """Raise an InputError unless the bytes given for a Rust `str` are valid UTF-8."""
    try:
        array.tobytes().decode()
    except UnicodeDecodeError:
        raise InputError(f"{subject} is a str in Rust, so it must be UTF-8.") from None
