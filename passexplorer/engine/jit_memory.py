"""The memory that called code is given, and the guards around it. Only a worker imports this.

The code's own accesses are checked to the byte, by `ir/access_checks.py`. A library's cannot be, so
each block of memory also lies between pages that fault, and the rest of its own pages holds a
pattern that shows a write.
"""

import ctypes
import mmap
import os
import signal
import struct
import sys
from typing import NoReturn

from passexplorer.engine.calls import OVERRUN_MARK, Buffer

# The size of the range that faults on each side of a block. It takes addresses, but no memory.
_GUARD_BYTES = 2**30
# Enough for the widest vector instruction that needs its operand aligned.
_ALIGNMENT = 64
# The byte that fills the rest of a block's pages. It is not zero, so a string without an end is
# read on as far as the guard.
_PATTERN = 0xA5
# `struct sigaction` as its handler and its flags; SA_SIGINFO | SA_RESETHAND; where `si_addr` is.
_ACTION, _FLAGS, _ADDRESS_OFFSET = (
    ("P4xI", 0x44, 24) if sys.platform == "darwin" else ("P128xI12x", 0x80000004, 16)
)
_C = ctypes.CDLL(None)
_C.mmap.restype = ctypes.c_ssize_t
_C.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
_C.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
_Report = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_int)
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


def _rounded_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _merged(spans: list[range]) -> list[range]:
    """These ranges in order, with those that overlap or touch joined into one."""
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged


class GuardedMemory:
    """A call's buffers. An access outside them ends the process, with a message for the kernel.

    `spans` has the addresses of each buffer, and `allowed` those of all, with overlaps merged.
    `guarded` is all that was set aside for them.
    """

    def __init__(self, function: str, buffers: list[Buffer]) -> None:
        self._function, self._buffers = function, buffers
        sizes: dict[int, int] = {}
        for buffer in buffers:
            end = _rounded_up(buffer.offset + len(buffer.contents), _ALIGNMENT)
            sizes[buffer.block] = max(sizes.get(buffer.block, 0), end)
        total = _GUARD_BYTES + sum(
            _rounded_up(size, mmap.PAGESIZE) + _GUARD_BYTES for size in sizes.values()
        )
        start = _C.mmap(None, total, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)
        if start == -1:
            raise MemoryError
        self.guarded = range(start, start + total)
        self._pages: list[range] = []
        block_starts = {}
        for block, size in sizes.items():
            start += _GUARD_BYTES
            pages = range(start, start + _rounded_up(size, mmap.PAGESIZE))
            if _C.mprotect(start, len(pages), mmap.PROT_READ | mmap.PROT_WRITE):
                raise MemoryError
            ctypes.memset(start, _PATTERN, len(pages))
            self._pages.append(pages)
            block_starts[block], start = pages.stop - size, pages.stop
        starts = [block_starts[buffer.block] + buffer.offset for buffer in buffers]
        self.spans = [
            range(address, address + len(buffer.contents))
            for address, buffer in zip(starts, buffers, strict=True)
        ]
        self.allowed = _merged(self.spans)
        self._report, self._handler = _Report(self._report_access), _Handler(self._handle_fault)
        self.report_address = ctypes.cast(self._report, ctypes.c_void_p).value or 0

    def fill(self) -> None:
        """Give each buffer the contents that it was sent with."""
        for span, buffer in zip(self.spans, self._buffers, strict=True):
            ctypes.memmove(span.start, buffer.contents, len(span))

    def contents(self) -> list[bytes]:
        """What each buffer holds now."""
        return [ctypes.string_at(span.start, len(span)) for span in self.spans]

    def catch_faults(self) -> None:
        """From now on, report a fault on a guard page. Any other still ends the process."""
        action = struct.pack(_ACTION, ctypes.cast(self._handler, ctypes.c_void_p).value, _FLAGS)
        for number in (signal.SIGSEGV, signal.SIGBUS):
            _C.sigaction(number, action, None)

    def check_pattern(self) -> None:
        """Report any write beside the buffers that did not reach a guard page."""
        for pages in self._pages:
            inside = [span for span in self.allowed if pages.start <= span.start <= pages.stop]
            starts = [pages.start, *(span.stop for span in inside)]
            stops = [*(span.start for span in inside), pages.stop]
            for start, stop in zip(starts, stops, strict=True):
                if changed := ctypes.string_at(start, stop - start).lstrip(bytes([_PATTERN])):
                    self._stop("wrote", stop - len(changed), is_exact=False)

    def _handle_fault(self, number: int, information: int, _: int) -> None:
        """Report a fault on a guard page as an overrun, and let any other kill the process."""
        address = ctypes.c_uint64.from_address(information + _ADDRESS_OFFSET).value
        if address in self.guarded:
            self._stop("went", address, is_exact=False)
        # The handler has been reset, so this is fatal once it returns.
        os.kill(os.getpid(), number)

    def _report_access(self, address: int, _size: int, is_write: int) -> None:
        """Report an access that the checks in the code found to be outside the buffers."""
        first_wrong = next((span.stop for span in self.allowed if address in span), address)
        self._stop("wrote" if is_write else "read", first_wrong, is_exact=True)

    def _stop(self, verb: str, address: int, *, is_exact: bool) -> NoReturn:
        """Print which buffer an access at this address overran, and end the process."""
        span, buffer = min(
            zip(self.spans, self._buffers, strict=True),
            key=lambda pair: max(pair[0].start - address, address - pair[0].stop),
        )
        side = "before the start" if address < span.start else "past the end"
        count = len(span) // buffer.item_size
        where = f"at index {(address - span.start) // buffer.item_size:,}"
        message = (
            f"{self._function} {verb} {side} of {buffer.label}, "
            f"{where if is_exact else 'in a function that it called'}. "
            f"That has {count:,} element{'' if count == 1 else 's'}."
        )
        os.write(2, OVERRUN_MARK + message.encode(errors="backslashreplace"))
        os._exit(1)
