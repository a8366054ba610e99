"""Helps to tell whether a file that a compiler read has changed since."""

import hashlib
import time
from pathlib import Path

# Of a larger file no digest is kept, so it counts as changed even if it was only saved again.
_MOST_BYTES_TO_DIGEST = 4 * 2**20


def digest_of_small_file(path: str, size: int) -> bytes:
    """Return a digest of a file that has this size, or b"" if it is large or cannot be read."""
    if size > _MOST_BYTES_TO_DIGEST:
        return b""
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except OSError:
        return b""


def is_change_since(started_ns: int, changed_ns: int) -> bool:
    """Whether the time of a file's last change lies between some start and now.

    A time in the future does not count, since it is that of a file server whose clock is ahead.
    """
    return started_ns < changed_ns <= time.time_ns()
