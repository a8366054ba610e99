"""Compiles IR with llvmlite's JIT and calls it. Only a worker imports this."""

import ctypes
import mmap
import os
import signal
import struct
import time
from collections.abc import Callable

import llvmlite.binding as llvmlite

from passexplorer.engine import jit_linking, llvmlite_jobs
from passexplorer.engine.calls import (
    FLOAT_FORMATS,
    MOST_BITS,
    Argument,
    Buffer,
    BufferAddress,
    Return,
)
from passexplorer.engine.jit_memory import GuardedMemory
from passexplorer.errors import InputError
from passexplorer.ir.access_checks import with_access_checks
from passexplorer.ir.modules import first_line_of
from passexplorer.ir.parsing import Header, parse_header
from passexplorer.ir.type_layout import scalar_bits

_ENTRY = "passexplorer.call"
# Each argument and the result have a slot of this many bytes.
SLOT_BYTES = MOST_BITS // 8
# The attributes that decide how an argument is passed.
PASSING = ("zeroext", "signext", "inreg", "byval(", "sret(")
# The symbol of C's standard output in glibc, and on macOS.
_STDOUT = ("stdout", "__stdoutp")
_TIMING_SECONDS = 0.005
_C = ctypes.CDLL(None)


def packed_number(kind: str, value: float) -> bytes:
    """Pack a number into its slot. The kernel has checked that the value fits the type."""
    if kind in FLOAT_FORMATS:
        return struct.pack(FLOAT_FORMATS[kind], value).ljust(SLOT_BYTES, b"\0")
    return (int(value) % (1 << scalar_bits(kind))).to_bytes(SLOT_BYTES, "little")


def _packed(kind: str, value: Argument, memory: GuardedMemory) -> bytes:
    """Pack an argument into its slot."""
    if isinstance(value, BufferAddress):
        return packed_number(kind, memory.spans[value.number].start)
    return packed_number(kind, 0 if value is None else value)


def unpacked(kind: str, slot: bytes) -> int | float | None:
    """The value of type `kind` that is in a slot, or None for void."""
    if kind in FLOAT_FORMATS:
        return float(struct.unpack_from(FLOAT_FORMATS[kind], slot)[0])
    if kind == "void":
        return None
    return int.from_bytes(slot, "little") % (1 << scalar_bits(kind))


def _entry_point(function: llvmlite.ValueRef, header: Header) -> str:
    """IR that calls a function, whatever its convention, with arguments from an array of slots."""
    lines, passed = [f'define void @"{_ENTRY}"(ptr %slots) {{'], []
    for number, (argument, attributes) in enumerate(
        zip(header.arguments, header.argument_attributes, strict=True)
    ):
        lines.append(f"%p{number} = getelementptr i8, ptr %slots, i64 {(number + 1) * SLOT_BYTES}")
        lines.append(f"%a{number} = load {argument.type}, ptr %p{number}")
        passing = (attribute for attribute in attributes if attribute.startswith(PASSING))
        passed.append(f"{argument.type} {' '.join(passing)} %a{number}")
    callee = f"{header.convention} {function.global_value_type} {header.spelling}"
    call = f"call {callee}({', '.join(passed)})"
    if header.returns == "void":
        lines.append(call)
    else:
        lines += [f"%r = {call}", f"store {header.returns} %r, ptr %slots"]
    return "\n".join([*lines, "ret void", "}"])


class _Compiled:
    """A module with an entry point, compiled, and with its static constructors run."""

    def __init__(self, module: llvmlite.ModuleRef, memory: GuardedMemory, slots: bytes) -> None:
        self._memory, self._slots = memory, ctypes.create_string_buffer(slots)
        self._engine = llvmlite.create_mcjit_compiler(module, llvmlite_jobs.host_machine())
        self._engine.finalize_object()
        self._engine.run_static_constructors()
        address = self._engine.get_function_address(_ENTRY)
        self._entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)

    def run(self) -> float:
        """Call the function on the buffers as they were sent, and return the seconds it took."""
        self._memory.fill()
        start = time.perf_counter()
        self._entry(self._slots)
        return time.perf_counter() - start

    @property
    def result_slot(self) -> bytes:
        """What the last call returned."""
        return self._slots.raw[:SLOT_BYTES]

    def finish(self) -> None:
        """Run what runs when a program ends: atexit handlers, C++ statics, then destructors."""
        handle = self._engine.get_global_value_address(jit_linking.DSO_HANDLE)
        _C["__cxa_finalize"](ctypes.c_void_p(handle))
        self._engine.run_static_destructors()


def _best_time(compile_for_timing: Callable[[], _Compiled], first_seconds: float | None) -> float:
    """The shortest time of a few runs, made in a forked process so that they change nothing.

    `first_seconds` is the time of a run that has been made already, if that one counts.
    """
    shared = mmap.mmap(-1, 8)
    struct.pack_into("d", shared, 0, float("nan") if first_seconds is None else first_seconds)
    if (child := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(1, 2)
            code = compile_for_timing()
            best = code.run() if first_seconds is None else first_seconds
            struct.pack_into("d", shared, 0, best)
            if best < 10 * _TIMING_SECONDS:
                signal.alarm(1)
                end = time.perf_counter() + max(_TIMING_SECONDS, 2 * best)
                while time.perf_counter() < end:
                    best = min(best, code.run())
                    struct.pack_into("d", shared, 0, best)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return float(struct.unpack_from("d", shared)[0])


def call(
    ir: str, name: str, title: str, arguments: list[Argument], buffers: list[Buffer], timed: bool
) -> Return:
    """Call a function once; with `timed`, also again and again, for a steadier time.

    `title` is what to call the function in a message.
    """
    module = jit_linking.for_this_machine(ir)
    function = next((candidate for candidate in module.functions if candidate.name == name), None)
    if function is None:
        raise InputError(f"@{name} has a number for a name, so it cannot be called. Rename it.")
    header = parse_header(first_line_of(str(function)))
    module = llvmlite.parse_assembly(f"{module}\n{_entry_point(function, header)}")
    jit_linking.link(module, _ENTRY)
    module = jit_linking.without_thread_locals(module)

    memory = GuardedMemory(title, buffers)
    pairs = zip(header.arguments, arguments, strict=True)
    slots = bytes(SLOT_BYTES) + b"".join(_packed(kind, value, memory) for (kind, _), value in pairs)
    # Unbuffered, so that what was printed before a crash is not lost.
    stdout_symbol = next(symbol for symbol in _STDOUT if hasattr(_C, symbol))
    _C.setbuf(ctypes.c_void_p.in_dll(_C, stdout_symbol), None)
    if buffers:
        checked = with_access_checks(
            str(module), memory.guarded, memory.allowed, memory.report_address
        )
        code = _Compiled(llvmlite.parse_assembly(checked), memory, slots)
        memory.catch_faults()
    else:
        code = _Compiled(module, memory, slots)

    seconds = code.run()
    memory.check_pattern()
    value, contents = unpacked(header.returns, code.result_slot), memory.contents()
    if timed and buffers:
        # The checks would take most of the time.
        seconds = _best_time(lambda: _Compiled(module, memory, slots), None)
    elif timed:
        seconds = _best_time(lambda: code, seconds)
    code.finish()
    return Return(value, contents, seconds)
