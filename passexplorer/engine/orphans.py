"""Ends the processes that a job leaves behind, even those that have left its process group.

A compiler's cache, such as sccache, starts a server. One that outlived its job would keep the
job's confinement and its deleted temporary folder, and so fail the user's next build.
"""

import contextlib
import ctypes
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Become the parent of each descendant whose own parent ends. Only Linux allows this."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> Iterator[int]:
    """Yield the ids of this process's children."""
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            # The program's name, in brackets, is followed by its state and its parent.
            if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(status.parent.name)


def end_children() -> None:
    """Kill this process's children, and then those that it adopts from them."""
    with contextlib.suppress(ChildProcessError):
        while True:
            # This raises if there is no child, which is usual, and saves the search.
            os.waitpid(-1, os.WNOHANG)
            for child in _children():
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
