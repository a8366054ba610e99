"""Compiles IR with llvmlite's JIT and calls it. Only a worker imports this."""

import contextlib
import ctypes
import mmap
import os
import signal
import struct
import time
from collections.abc import Callable

import llvmlite.binding as llvmlite

from passexplorer.engine import jit_linking, llvmlite_jobs
from passexplorer.engine.calls import Argument, ArrayNumber, Return
from passexplorer.errors import InputError
from passexplorer.ir.modules import first_line_of
from passexplorer.ir.parsing import Header, parse_header
from passexplorer.ir.types import integer_bits

_ENTRY = "passexplorer.call"
# Each argument and the result have a slot of this many bytes.
_SLOT = 16
_FLOATS = {"half": "e", "float": "f", "double": "d"}
_PASSING = ("zeroext", "signext", "inreg", "byval(", "sret(")
# In glibc, and on macOS.
_STDOUT = ("stdout", "__stdoutp")
_TIMING_SECONDS = 0.005


def _bits(kind: str) -> int:
    """The width of an integer type that fits a slot, or else 0."""
    width = integer_bits(kind)
    return width if width <= 8 * _SLOT else 0


def _packed(kind: str, value: Argument, addresses: list[int], position: int) -> bytes:
    bits = _bits(kind)
    if kind == "ptr" and (value is None or isinstance(value, ArrayNumber)):
        return struct.pack("P", 0 if value is None else addresses[value.number])
    if bits and isinstance(value, int) and -(2 ** (bits - 1)) <= value < 2**bits:
        return (value % (1 << bits)).to_bytes(_SLOT, "little")
    if kind in _FLOATS and isinstance(value, int | float):
        with contextlib.suppress(OverflowError, struct.error):
            return struct.pack(_FLOATS[kind], value)
    wanted = (
        "a NumPy array" if kind == "ptr" else f"{'an integer' if bits else 'a number'} that fits"
    )
    if not (bits or kind == "ptr" or kind in _FLOATS):
        raise InputError(f"Argument {position} is a {kind}, which cannot be passed from Python.")
    given = "an array" if isinstance(value, ArrayNumber) else repr(value)
    raise InputError(f"Argument {position} is {kind}, so it takes {wanted}, not {given}.")


def _unpacked(kind: str, data: bytes, *, is_unsigned: bool) -> int | float | None:
    if kind in _FLOATS:
        return float(struct.unpack_from(_FLOATS[kind], data)[0])
    if kind == "void":
        return None
    bits = _bits(kind) or 8 * struct.calcsize("P")
    value = int.from_bytes(data, "little") & (1 << bits) - 1
    is_negative = not is_unsigned and value >> (bits - 1)
    return bool(value) if bits == 1 else value - (1 << bits) if is_negative else value


def _entry_point(function: llvmlite.ValueRef, header: Header, returned: str) -> str:
    """IR that calls a function, whatever its convention, with arguments from an array of slots."""
    lines, passed = [f'define void @"{_ENTRY}"(ptr %slots) {{'], []
    for n, (each, attributes) in enumerate(
        zip(header.arguments, header.argument_attributes, strict=True)
    ):
        lines.append(f"%p{n} = getelementptr i8, ptr %slots, i64 {(n + 1) * _SLOT}")
        lines.append(f"%a{n} = load {each.type}, ptr %p{n}")
        how = (attribute for attribute in attributes if attribute.startswith(_PASSING))
        passed.append(f"{each.type} {' '.join(how)} %a{n}")
    callee = f"{header.convention} {function.global_value_type} {header.spelling}"
    call = f"call {callee}({', '.join(passed)})"
    lines += [call] if returned == "void" else [f"%r = {call}", f"store {returned} %r, ptr %slots"]
    return "\n".join([*lines, "ret void", "}"])


def _best_time(attempt: Callable[[], float], first: float) -> float:
    """The least of a few runs. They are made in a copy of this process, so they leave no mark."""
    shared = mmap.mmap(-1, 8)
    struct.pack_into("d", shared, 0, best := first)
    if first < 10 * _TIMING_SECONDS:
        if (copy := os.fork()) == 0:
            signal.alarm(1)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(1, 2)
            end = time.perf_counter() + max(_TIMING_SECONDS, 2 * first)
            while time.perf_counter() < end:
                struct.pack_into("d", shared, 0, best := min(best, attempt()))
            os._exit(0)
        os.waitpid(copy, 0)
    return float(struct.unpack_from("d", shared)[0])


def call(ir: str, name: str, arguments: list[Argument], arrays: list[bytes], timed: bool) -> Return:
    """Call a function once; with `timed`, also again and again, for a steadier time."""
    machine, module = llvmlite_jobs.host_machine(), jit_linking.for_this_machine(ir)
    function = next((f for f in module.functions if f.name == name and not f.is_declaration), None)
    if function is None:
        raise InputError(f"No function {name!r} is defined here.")
    kinds = [str(each.type) for each in function.arguments]
    if len(kinds) != len(arguments):
        raise InputError(
            f"In IR, {name} takes ({', '.join(kinds)}), which is {len(kinds)} arguments and not "
            f"{len(arguments)}. A front end may add a pointer for the result, and a variadic "
            "function can be given only its fixed ones."
        )
    returned = str(next(iter(function.global_value_type.elements)))
    if not (_bits(returned) or returned in (*_FLOATS, "ptr", "void")):
        raise InputError(f"{name} returns {returned}, which cannot be passed to Python.")

    buffers = [mmap.mmap(-1, max(len(array), 1), mmap.MAP_PRIVATE) for array in arrays]
    addresses = [ctypes.addressof(ctypes.c_char.from_buffer(buffer)) for buffer in buffers]
    pairs = enumerate(zip(kinds, arguments, strict=True), 1)
    packed = (_packed(kind, value, addresses, n).ljust(_SLOT, b"\0") for n, (kind, value) in pairs)
    slots = ctypes.create_string_buffer(bytes(_SLOT) + b"".join(packed))

    header = parse_header(first_line_of(str(function)))
    module = llvmlite.parse_assembly(f"{module}\n{_entry_point(function, header, returned)}")
    jit_linking.link(module, _ENTRY)
    engine = llvmlite.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    c = ctypes.CDLL(None)
    # Unbuffered, so that what was printed before a crash is not lost.
    c.setbuf(ctypes.c_void_p.in_dll(c, next(n for n in _STDOUT if hasattr(c, n))), None)
    engine.run_static_constructors()
    entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address(_ENTRY))

    def attempt() -> float:
        for buffer, array in zip(buffers, arrays, strict=True):
            buffer[: len(array)] = array
        start = time.perf_counter()
        entry(slots)
        return time.perf_counter() - start

    seconds = attempt()
    is_unsigned = returned == "ptr" or "zeroext" in header.before_name
    value = _unpacked(returned, slots.raw[:_SLOT], is_unsigned=is_unsigned)
    after = [buffer[: len(array)] for buffer, array in zip(buffers, arrays, strict=True)]
    seconds = _best_time(attempt, seconds) if timed else seconds
    # As when a program ends: what was given to atexit, C++'s static objects, and then destructors.
    c["__cxa_finalize"](ctypes.c_void_p(engine.get_global_value_address(jit_linking.DSO_HANDLE)))
    engine.run_static_destructors()
    is_unsure = _bits(returned) in (8, 16) and not {"zeroext", "signext"} & {*header.before_name}
    return Return(value, after, seconds, _bits(returned) * is_unsure)
