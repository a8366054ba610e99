"""Compiles IR with llvmlite's JIT and calls it. Only a worker imports this."""

import contextlib
import ctypes
import ctypes.util
import mmap
import os
import signal
import struct
import time
from collections.abc import Callable

import llvmlite.binding as llvmlite

from passexplorer.engine import llvmlite_jobs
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
_LIBRARIES = [ctypes.util.find_library(name) for name in ("c", "m", "stdc++", "gcc_s")]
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


def _stand_in(declared: llvmlite.ValueRef) -> str:
    """The symbol of the C library that will do for this one. In Rust, a panic is an abort."""
    name: str = declared.name
    is_rusts = name.startswith(("_R", "_ZN4core", "_ZN3std", "_ZN5alloc"))
    never_returns = any(b"noreturn" in each.split() for each in declared.attributes)
    if name == "rust_eh_personality" or (is_rusts and never_returns):
        return "abort"
    return "environ" if name == "__dso_handle" else name


def _link(module: llvmlite.ModuleRef) -> None:
    """Drop what the call cannot reach, and find the rest: the JIT would link a gap in silence."""
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != _ENTRY and not each.name.startswith("llvm."):
            each.visibility = "default"
            each.linkage = "internal"
    manager = llvmlite.create_new_module_pass_manager()
    manager.add_global_dead_code_eliminate_pass()
    llvmlite_jobs.run(manager, module)
    libraries = [ctypes.CDLL(path, os.RTLD_GLOBAL) for path in _LIBRARIES if path]
    missing = []
    for each in (*module.functions, *module.global_variables):
        if each.is_declaration and not each.name.startswith("llvm."):
            name = _stand_in(each)
            if library := next((own for own in libraries if hasattr(own, name)), None):
                llvmlite.add_symbol(each.name, ctypes.cast(library[name], ctypes.c_void_p).value)
            elif each.linkage.name != "external_weak":
                missing.append(each.name)
    if missing:
        raise InputError(
            f"The code uses {', '.join(missing)}, which is not in it, nor in the C or C++ library."
        )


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
    machine, module = llvmlite_jobs.host_machine(), llvmlite.parse_assembly(ir)
    host = llvmlite.get_process_triple()
    if module.triple.partition("-")[0] not in ("", "unknown", host.partition("-")[0]):
        raise InputError(f"This code is for {module.triple}, so it cannot run on {host}.")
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
    module = llvmlite.parse_assembly(f"{ir}\n{_entry_point(function, header, returned)}")
    module.triple = host
    _link(module)
    engine = llvmlite.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    c = ctypes.CDLL(None)
    # Unbuffered, so that what was printed before a crash is not lost.
    c.setbuf(ctypes.c_void_p.in_dll(c, "stdout"), None)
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
    return Return(value, after, _best_time(attempt, seconds) if timed else seconds)
