"""Starts a program that has harness.c, and gives it its orders. Only a worker imports this."""

import contextlib
import enum
import os
import re
import signal
import socket
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.calls import BufferAddress
from passexplorer.engine.jit_jobs import SLOT_BYTES, packed_number, unpacked
from passexplorer.engine.timing.arrays import PlacedArrays
from passexplorer.engine.timing.messages import (
    CallEffects,
    CallFailure,
    Layout,
    PointerIntoBuffer,
    TimedCall,
)

_REPLY = struct.Struct("Qqddd")
_TAIL_BYTES = 1500
# The harness catches no panic, so one ends in an abort that says less than this does.
_RUSTS_PANIC = re.compile(r"panicked at .*:\n.*")


class _Order(enum.IntEnum):
    FIRST_CALL = 0
    # A batch after which the harness checks that it restores all that the calls change.
    TRIAL_BATCH = 1
    BATCH = 2
    DUMP = 3


class _ReplyKind(enum.IntEnum):
    DONE = 0
    FAULT = 1
    MISSING = 2


class BatchTimes(NamedTuple):
    """The seconds that some calls took, with the restoring between them.

    If they write memory, the others are the times of the restoring alone, and of empty calls.
    """

    seconds: float
    restoring_seconds: float
    empty_seconds: float


class CallFailedError(Exception):
    """The program ended, or did not answer in time."""

    def __init__(self, failure: CallFailure) -> None:
        self.failure = failure


def _numbers(*values: int) -> bytes:
    return struct.pack(f"{len(values)}Q", *values)


class HarnessProcess:
    """A running program that calls one variant. Each method may raise `CallFailedError`."""

    def __init__(self, program: Path, call: TimedCall, arrays: PlacedArrays, seconds: float):
        self._call, self._arrays, self._seconds = call, arrays, seconds
        self._output = program.with_suffix(".output")
        self._channel, programs_end = socket.socketpair()
        self._channel.settimeout(min(seconds, 1e8))
        with programs_end, self._output.open("wb") as output:
            descriptor = programs_end.fileno()
            self.process = subprocess.Popen(
                ["timed", str(descriptor)],
                executable=program,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[descriptor],
            )

    def close(self) -> None:
        """End the program."""
        self.process.kill()
        self.process.wait()
        self._channel.close()

    def _ending(self) -> CallFailure:
        """How the program ended, with the last that it printed."""
        code = self.process.wait()
        if code >= 0:
            what = f"ended the process, with exit({code})"
        else:
            meaning = (signal.strsignal(-code) or "").lower()
            what = f"crashed with {signal.Signals(-code).name} ({meaning})"
        printed = self._output.read_bytes()[-_TAIL_BYTES:].decode(errors="replace").strip()
        if panic := _RUSTS_PANIC.search(printed):
            return CallFailure(f"{panic[0]}.")
        return CallFailure(f"{what}:\n{printed}" if printed else f"{what}.")

    def _send(self, data: bytes | bytearray) -> None:
        # If the program has ended or hangs, waiting for its reply finds that out.
        with contextlib.suppress(ConnectionError, TimeoutError):
            self._channel.sendall(data)

    def _receive(self, size: int) -> bytearray:
        """Read exactly so many bytes from the program."""
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            try:
                count = self._channel.recv_into(rest)
            except ConnectionError:
                count = 0
            except TimeoutError:
                raise CallFailedError(
                    CallFailure(
                        f"ran past the time limit of {self._seconds:g} s. If one call takes that "
                        "long, pass limits=px.Limits(seconds=...)."
                    )
                ) from None
            if not count:
                raise CallFailedError(self._ending())
            rest = rest[count:]
        return data

    def _reply(self) -> tuple[int, BatchTimes]:
        """Wait until an order is done, and return the reply's number and times."""
        kind, number, *times = _REPLY.unpack(self._receive(_REPLY.size))
        if kind == _ReplyKind.MISSING:
            raise CallFailedError(CallFailure(missing_symbol=self._call.code.missing[number]))
        if kind == _ReplyKind.FAULT:
            overrun = self._arrays.overrun_at(number)
            raise CallFailedError(CallFailure(f"went {overrun}.") if overrun else self._ending())
        return number, BatchTimes(*times)

    def set_up(self, layout: Layout) -> None:
        """Send the arrays and the arguments, and wait until the program is ready."""
        arrays, call = self._arrays, self._call
        self._send(_numbers(layout.stack, layout.heap, arrays.size, len(arrays.pages)))
        for start, contents in arrays.pages.items():
            self._send(_numbers(start, len(contents)))
            self._send(contents)
        self._send(_numbers(len(call.arguments)))
        for (kind, _), value in zip(call.header.arguments, call.arguments, strict=True):
            if isinstance(value, BufferAddress):
                self._send(_numbers(1) + packed_number(kind, arrays.starts[value.number]))
            else:
                self._send(_numbers(0) + packed_number(kind, 0 if value is None else value))
        self._reply()

    def first_call(self) -> float:
        """Call the function for the first time, and return the seconds that it took."""
        self._send(_numbers(_Order.FIRST_CALL, 1))
        return self._reply()[1].seconds

    def batch(self, count: int, *, is_trial: bool = False) -> BatchTimes:
        """Call the function `count` times, each on memory as it was before the first call."""
        self._send(_numbers(_Order.TRIAL_BATCH if is_trial else _Order.BATCH, count))
        return self._reply()[1]

    def effects(self) -> CallEffects:
        """What the first call returned, wrote and printed. No other call must have followed it."""
        self._send(_numbers(_Order.DUMP, 0))
        arrays_address, _ = self._reply()
        returns = self._call.header.returns
        value: int | float | PointerIntoBuffer | None
        value = unpacked(returns, bytes(self._receive(SLOT_BYTES)))
        if returns == "ptr" and isinstance(value, int):
            value = self._arrays.pointer_to(value - arrays_address) or value
        pages = {start: self._receive(len(page)) for start, page in self._arrays.pages.items()}
        variables, written = {}, set()
        for name, size in self._call.code.variables:
            if any(self._receive(1)):
                written.add(name)
            variables[name] = bytes(self._receive(size))
        buffers, overrun = self._arrays.read_back(pages)
        if overrun:
            raise CallFailedError(CallFailure(f"wrote {overrun}."))
        return CallEffects(value, buffers, variables, frozenset(written), self._output.read_bytes())

    def keep_to(self, core: int) -> None:
        """Let the program run only on one core."""
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(self.process.pid, [core])
