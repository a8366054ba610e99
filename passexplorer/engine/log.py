"""Reads the log that native/Log.h writes: frames, each a kind, a length and that many bytes."""

import enum
import os
import struct
from collections import defaultdict

SCOPES = ("module", "cgscc", "function", "loop", "machine")
_FRAME = struct.Struct("QQ")
# The file starts with the writer's buffer, after the three counts of its Head.
_HEAD = struct.Struct("QQQ")
_BODY = 2**16
_PIECE = 2**20
# Reading beside the job saves time. The rest of a long log waits until the job's memory is free.
_MOST_EARLY = 2**25


class Frame(enum.IntEnum):
    """The kinds of frame. Text in a row of numbers is an index into `Log.strings`."""

    STRING = 0
    BEGIN = 1  # a row of FIELDS, as are END, ANALYSES (several rows), REMARK and START
    END = 2
    ANALYSES = 3
    DELTA = 4  # see history.py
    FILE = 5  # two int64, the step and the path, then the contents
    REMARK = 6
    MODULE = 7  # the module's text
    START = 8
    FINAL = 9  # the version of that module
    DONE = 10  # the assembly, if any; or the Measures
    REPLACED = 11


FIELDS = {
    Frame.BEGIN: "name class_name scope function unit version instructions blocks",
    # `begin` is the number of its BEGIN row; `printed` is the size of the output so far.
    Frame.END: "begin changed skipped optional nanoseconds version instructions blocks printed",
    Frame.ANALYSES: "step name nanoseconds",
    Frame.REMARK: "step kind function line message header",
    Frame.START: "has_target retargeted",
    Frame.REPLACED: "version instruction text",
    Frame.FINAL: "version",
}


class Log:
    """The frames of one job, sorted by kind. It can be read while it is being written."""

    def __init__(self) -> None:
        # Kinds that have FIELDS are in `rows`, end to end. The others are in `frames`.
        self.rows = {int(kind): bytearray() for kind in FIELDS}
        self.frames: defaultdict[int, list[bytes]] = defaultdict(list)
        self.strings: list[str] = []
        self.finished = 0  # how many steps have ended
        self._read = 0
        self._rest = b""  # the start of a frame

    def read(self, descriptor: int, *, is_over: bool) -> None:
        """Take in the new whole frames. The writer's buffer waits until its job is over."""
        head = os.pread(descriptor, _BODY if is_over else _HEAD.size, 0)
        if len(head) < _HEAD.size:
            return
        self.finished, flushed, buffered = _HEAD.unpack_from(head)
        size = max(os.fstat(descriptor).st_size - _BODY, 0)
        while self._read < (size if is_over else min(size, _MOST_EARLY)):
            # Small pieces, but growing ones for a large frame.
            count = min(size - self._read, _PIECE + len(self._rest))
            piece = os.pread(descriptor, count, _BODY + self._read)
            self._read += len(piece)
            self._take(piece)
        if is_over:
            # A writer that died as it flushed has left some of its buffer in both places.
            self._take(head[_HEAD.size :][size - flushed : buffered])
        fresh = self.frames.pop(Frame.STRING, ())
        self.strings += (str(text, "utf-8", "backslashreplace") for text in fresh)

    def _take(self, piece: bytes) -> None:
        data, at, rows, frames = self._rest + piece, 0, self.rows, self.frames
        unpack, end = _FRAME.unpack_from, len(data)
        while (start := at + _FRAME.size) <= end:
            kind, size = unpack(data, at)
            if start + size > end:
                break
            at = start + size
            if kind in rows:
                rows[kind] += data[start:at]
            else:
                frames[kind].append(data[start:at])
        self._rest = data[at:]
