"""Keeps the results of compiles and links for as long as the kernel lives, and there is room."""

import hashlib
import os
import tempfile
import threading
import weakref
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import resources
from passexplorer.projects.dependencies import Dependencies, FilesNow
from passexplorer.projects.orders import JobResult
from passexplorer.projects.summary import FileSummary

MOST_BYTES_IN_MEMORY = 128 * 2**20
MOST_BYTES_ON_DISK = 2 * 2**30
# About what Python's own objects take for one result.
_BYTES_OF_AN_ENTRY = 3000


def _remove(path: Path, creator_pid: int) -> None:
    """Remove a file, unless this is a fork of the process that made it."""
    if os.getpid() == creator_pid:
        path.unlink(missing_ok=True)


class StoredObject:
    """An object for a link, in a temporary file that lasts as long as anything holds this."""

    def __init__(self, contents: bytes) -> None:
        self.size = len(contents)
        self.digest = hashlib.sha256(contents).digest()
        with resources.explained():
            descriptor, name = tempfile.mkstemp(".o", "passexplorer-")
            self.path = Path(name)
            weakref.finalize(self, _remove, self.path, os.getpid())
            with os.fdopen(descriptor, "wb") as file:
                file.write(contents)


class KeptResult(NamedTuple):
    """A `JobResult` as the kernel holds it."""

    summaries: dict[str, FileSummary]
    dependencies: Dependencies | None = None
    stored_object: StoredObject | None = None

    @property
    def bytes_in_memory(self) -> int:
        """About how much memory it takes."""
        path_bytes = self.dependencies.paths.size if self.dependencies else 0
        return path_bytes + sum(_BYTES_OF_AN_ENTRY + row.size for row in self.summaries.values())

    @property
    def bytes_on_disk(self) -> int:
        """The size of its object."""
        return self.stored_object.size if self.stored_object else 0


def key_of(*inputs: object) -> bytes:
    """Return a short key for all that a job is given. Each input's repr must say all of it."""
    return hashlib.sha256(repr(inputs).encode(errors="backslashreplace")).digest()


class ResultCache:
    """The latest result for each key. Those that were used longest ago make room for new ones."""

    def __init__(self) -> None:
        self._results = OrderedDict[bytes, KeptResult]()
        self._bytes_in_memory = 0
        self._bytes_on_disk = 0
        self._lock = threading.Lock()

    def find(self, key: bytes, files: FilesNow) -> KeptResult | None:
        """Return the result for a key, unless anything that its job read has changed."""
        with self._lock:
            result = self._results.get(key)
            if result:
                self._results.move_to_end(key)
        if result and result.dependencies and files.match(result.dependencies):
            return result
        return None

    def _forget(self, key: bytes) -> None:
        if result := self._results.pop(key, None):
            self._bytes_in_memory -= result.bytes_in_memory
            self._bytes_on_disk -= result.bytes_on_disk

    def keep(self, key: bytes, job_result: JobResult) -> KeptResult:
        """Return a job's result in the form that is kept, and keep it if it can be used again."""
        contents = job_result.object_bytes
        stored_object = None if contents is None else StoredObject(contents)
        result = KeptResult(job_result.summaries, job_result.dependencies, stored_object)
        with self._lock:
            self._forget(key)
            if result.dependencies:
                self._results[key] = result
                self._bytes_in_memory += result.bytes_in_memory
                self._bytes_on_disk += result.bytes_on_disk
            while (
                self._bytes_in_memory > MOST_BYTES_IN_MEMORY
                or self._bytes_on_disk > MOST_BYTES_ON_DISK
            ):
                self._forget(next(iter(self._results)))
        return result


CACHE = ResultCache()
