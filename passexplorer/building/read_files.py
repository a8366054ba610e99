"""Makes sure that all the compiles and links of one Workshop read the same version of each file."""

import hashlib
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from passexplorer.engine import overlay
from passexplorer.errors import InputError
from passexplorer.support.markup import list_briefly

# Of a larger file no digest is kept, so it counts as changed even if it was only saved again.
_MOST_BYTES_TO_DIGEST = 2**20


class ChangedFilesError(InputError):
    """Files changed on disk while a build was in use. That says nothing about the program."""


def _digest_of(path: str, size: int) -> bytes | None:
    """Return a digest of one of the user's own files; None if it is not worth one, or is gone."""
    if size > _MOST_BYTES_TO_DIGEST or path.startswith("/usr/"):
        return None
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except OSError:
        return None


class ReadFiles:
    """The state of each file that a tool has read, since this was made."""

    def __init__(self, scratch_folder: Path) -> None:
        self._scratch_prefix = f"{scratch_folder}/"
        self._ignored: set[str] = set()
        self._started_ns = time.time_ns()
        self._states: dict[str, tuple[int, int]] = {}
        self._digests: dict[str, bytes | None] = {}
        self._lock = threading.Lock()

    def ignore(self, path: Path) -> None:
        """Let a file be new or change, since it is one that our caller has made."""
        if not str(path).startswith(self._scratch_prefix):
            self._ignored.add(overlay.entry_path(path))

    def _has_changed(self, path: str, state: tuple[int, int]) -> bool:
        """Whether a file may differ from what it was at the start. A new path is remembered."""
        size, changed_ns = state
        if path.startswith(self._scratch_prefix) or path in self._ignored:
            return False
        if path not in self._states:
            # A time in the future is that of a file server whose clock is ahead.
            if self._started_ns < changed_ns <= time.time_ns():
                return True
            self._digests[path] = _digest_of(path, size)
        elif self._states[path] != state:
            digest = self._digests[path]
            if digest is None or digest != _digest_of(path, size):
                return True
        self._states[path] = state
        return False

    def states(self) -> dict[str, tuple[int, int]]:
        """Return the size and the change time of each file that has been read, by its path."""
        with self._lock:
            return dict(self._states)

    def check(self, states: Mapping[str, tuple[int, int]]) -> None:
        """Take the size and change time of each file that a tool read. Raises if any changed."""
        with self._lock:
            changed = sorted(path for path in states if self._has_changed(path, states[path]))
        if changed:
            raise ChangedFilesError(
                f"{list_briefly(changed)} changed while the project was being built, so the "
                "program would be a mixture of old and new. Run this again."
            )
