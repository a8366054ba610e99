"""Reads the log that native/Log.h writes: frames, each a kind, a length and that many bytes."""

import enum
import os
import struct
from collections import defaultdict

SCOPES = ("module", "cgscc", "function", "loop", "machine")
_HEAD = struct.Struct("QQ")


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
    Frame.ANALYSES: "name nanoseconds",
    Frame.REMARK: "step kind function line message header",
    Frame.START: "has_target retargeted",
    Frame.REPLACED: "version instruction text",
    Frame.FINAL: "version",
}


class Log:
    """The frames of one job, sorted by kind. It can be read while it is being written."""

    def __init__(self) -> None:
        self.frames: defaultdict[int, list[memoryview]] = defaultdict(list)
        self.strings: list[str] = []
        self._offset = 0

    @property
    def finished(self) -> int:
        """How many steps have ended."""
        return len(self.frames[Frame.END])

    def read(self, descriptor: int) -> None:
        """Take in the whole frames that have been added to the file."""
        while self._take(os.pread(descriptor, self._unread(descriptor), self._offset)):
            pass
        fresh = self.frames.pop(Frame.STRING, ())
        self.strings += (str(text, "utf-8", "backslashreplace") for text in fresh)

    def _unread(self, descriptor: int) -> int:
        return os.fstat(descriptor).st_size - self._offset

    def _take(self, chunk: bytes) -> bool:
        data, at, frames = memoryview(chunk), 0, self.frames
        while (start := at + _HEAD.size) <= len(data):
            kind, size = _HEAD.unpack_from(data, at)
            if start + size > len(data):
                break
            at = start + size
            frames[kind].append(data[start:at])
        self._offset += at
        # One read returns 2 GB at the most.
        return at > 2**30
