"""Where a call's arrays lie in the program that is timed, and what went outside them."""

import mmap

from passexplorer.engine.calls import Buffer, BufferAddress
from passexplorer.engine.timing.messages import Layout, PointerIntoBuffer

# The size of the range that faults on each side of an array. It takes addresses, but no memory.
_GUARD_BYTES = 2**30
# What the rest of an array's pages hold. It shows a write, and does not end a string.
_PATTERN = b"\xa5"


class PlacedArrays:
    """The pages that hold a call's buffers. Every address here counts from the first guard.

    `pages` has the contents of each run of pages by its start, and `starts` each buffer's address.
    """

    def __init__(self, buffers: list[Buffer], layout: Layout) -> None:
        self._buffers = buffers
        self.pages: dict[int, bytearray] = {}
        self.starts = [0] * len(buffers)
        self._page_starts = [0] * len(buffers)
        self.size = _GUARD_BYTES
        for block, gap in layout.gaps.items():
            members = {
                number: buffer for number, buffer in enumerate(buffers) if buffer.block == block
            }
            used = max(buffer.offset + len(buffer.contents) for buffer in members.values())
            length = ((used + gap) // mmap.PAGESIZE + 1) * mmap.PAGESIZE
            origin = (length - gap - used) // layout.alignment * layout.alignment
            contents = self.pages[self.size] = bytearray(_PATTERN * length)
            for number, buffer in members.items():
                start = origin + buffer.offset
                contents[start : start + len(buffer.contents)] = buffer.contents
                self.starts[number], self._page_starts[number] = self.size + start, self.size
            self.size += length + _GUARD_BYTES

    def pointer_to(self, address: int) -> PointerIntoBuffer | None:
        """The buffer that an address is in, or just past; None if there is none."""
        for number, (start, buffer) in enumerate(zip(self.starts, self._buffers, strict=True)):
            if start <= address <= start + len(buffer.contents):
                return PointerIntoBuffer(BufferAddress(number), address - start)
        return None

    def overrun_at(self, address: int) -> str:
        """Which buffer an address lies beside, as in "past the end of argument 1"; or ""."""
        if not self._buffers or not 0 <= address < self.size:
            return ""
        start, buffer = min(
            zip(self.starts, self._buffers, strict=True),
            key=lambda pair: max(pair[0] - address, address - pair[0] - len(pair[1].contents)),
        )
        return f"{'before the start' if address < start else 'past the end'} of {buffer.label}"

    def read_back(self, pages: dict[int, bytearray]) -> tuple[list[bytes], str]:
        """What each buffer holds in these pages, and `overrun_at` of any write outside them."""
        places = [
            (pages[page], slice(start - page, start - page + len(buffer.contents)))
            for page, start, buffer in zip(
                self._page_starts, self.starts, self._buffers, strict=True
            )
        ]
        contents = [bytes(memory[span]) for memory, span in places]
        for memory, span in places:
            memory[span] = _PATTERN * (span.stop - span.start)
        for start, memory in pages.items():
            if written := memory.lstrip(_PATTERN):
                return contents, self.overrun_at(start + len(memory) - len(written))
        return contents, ""
