"""Makes sure that all the compiles and links of one Workshop read the same version of each file."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path

from passexplorer.engine import overlay
from passexplorer.errors import InputError
from passexplorer.support.file_changes import digest_of_small_file, is_change_since
from passexplorer.support.markup import list_briefly


class ChangedFilesError(InputError):
    """Files changed on disk while a build was in use. That says nothing about the program."""


def _digest_of(path: str, size: int) -> bytes:
    """Return a digest of one of the user's own files, or b"" if none is kept of it."""
    return b"" if path.startswith("/usr/") else digest_of_small_file(path, size)


class ReadFiles:
    """The state of each file that a tool has read since this object was made."""

    def __init__(self, scratch_folder: Path) -> None:
        self._scratch_prefix = f"{scratch_folder}/"
        self._ignored: set[str] = set()
        self._started_ns = time.time_ns()
        self._states: dict[str, tuple[int, int]] = {}
        self._digests: dict[str, bytes] = {}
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
            if is_change_since(self._started_ns, changed_ns):
                return True
            self._digests[path] = _digest_of(path, size)
        elif self._states[path] != state:
            digest = self._digests[path]
            if not digest or digest != _digest_of(path, size):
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
