"""The headers, modules and variables that a compile read, as they were then.

A program's source is compiled again for another level, or for a change that `unblock` tries. With
these, that compile reads the same program, whatever has happened to the files since.
"""

import dataclasses
import functools
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.overlay import Lookups, OverlayEntry, View
from passexplorer.errors import InputError

# A file's contents are kept up to these limits. Past them, and for an executable or a library, only
# its size and its time are kept.
MOST_BYTES_OF_A_FILE = 8 * 2**20
MOST_BYTES_IN_ALL = 64 * 2**20
_ELF = b"\x7fELF"
_SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/")


class _Status(NamedTuple):
    """What tells one state of a path from another. The default is that of a missing file."""

    kind: int = 0
    size: int = 0
    modified_ns: int = 0
    # Unlike `modified_ns`, this cannot be set back. But it differs for a copy on another machine.
    changed_ns: int = 0


def _status_of(path: str) -> _Status:
    """Return a file's type, size and times, which tell whether it has changed."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return _Status()
    if not stat.S_ISREG(status.st_mode):
        return _Status(stat.S_IFMT(status.st_mode))
    return _Status(stat.S_IFREG, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _has_other_contents(path: str, loaded_status: _Status) -> bool:
    """Whether a file that was not kept seems to have changed, by its size and its time."""
    return _status_of(path)._replace(changed_ns=0) != loaded_status._replace(changed_ns=0)


@functools.lru_cache(4096)
def _shared_copy(contents: bytes) -> bytes:
    """Return an earlier equal object, so that a program's versions share their headers."""
    return contents


def _entry_for(path: str, status: _Status, bytes_left: int) -> OverlayEntry | None:
    """Return the entry that shows a path as it is now; None if it is not worth keeping."""
    if status.kind != stat.S_IFREG:
        return OverlayEntry(path, is_folder=status.kind == stat.S_IFDIR)
    if status.size > min(MOST_BYTES_OF_A_FILE, bytes_left):
        return None
    try:
        contents = Path(path).read_bytes()
    except OSError:
        return None
    if contents.startswith(_ELF):
        return None
    return OverlayEntry(path, _shared_copy(contents), status.modified_ns)


@dataclass(frozen=True, eq=False)
class LoadedFiles:
    """All that a compiler looked up. It is empty if the compiler could not be watched."""

    time_ns: int
    # The arguments and the source of that compile, with which it can be repeated.
    arguments: tuple[str, ...] = ()
    source_text: bytes = field(default=b"", repr=False)
    kept: dict[str, tuple[_Status, OverlayEntry]] = field(default_factory=dict)
    # The compiler's own files, the system's headers, and others that are too large to keep.
    not_kept: dict[str, _Status] = field(default_factory=dict)
    variables: dict[str, str | None] = field(default_factory=dict)

    @property
    def is_watched(self) -> bool:
        """Whether the compiler loaded the overlay, which a statically linked one does not."""
        return bool(self.kept or self.not_kept)

    def files(self) -> list[str]:
        """Return the paths of the files that are kept, which are the user's own and few others."""
        return [path for path, (status, _) in self.kept.items() if status.kind == stat.S_IFREG]

    def paths_and_contents(self) -> tuple[tuple[str, bytes], ...]:
        """Return the path of each kept file, and its contents as the compiler read them."""
        entries = (entry for _, entry in self.kept.values())
        return tuple(
            (entry.path, entry.contents) for entry in entries if entry.contents is not None
        )

    def digests(self) -> dict[str, str]:
        """Return a SHA-256 digest of each file as it was loaded, by its path.

        For a file that was not kept, the digest is of its size and its time.
        """
        contents = {path: entry.contents for path, (_, entry) in self.kept.items()}
        for path, status in self.not_kept.items():
            contents[path] = f"{status.size} {status.modified_ns}".encode()
        return {
            path: hashlib.sha256(data).hexdigest()
            for path, data in contents.items()
            if data is not None
        }

    def changed_entries(self) -> list[OverlayEntry]:
        """Return the overlay's entries that show each changed path as it was."""
        return [
            entry
            for path, (loaded_status, entry) in self.kept.items()
            if _status_of(path) != loaded_status
        ]

    def edited_files(self) -> list[str]:
        """Return the kept files that now hold something else, or are gone."""
        edited = []
        for loaded in self.changed_entries():
            current = _entry_for(loaded.path, _status_of(loaded.path), MOST_BYTES_OF_A_FILE)
            if current is None or current.contents != loaded.contents:
                edited.append(loaded.path)
        return edited

    def lost_files(self) -> list[str]:
        """Return the files that have changed, and that cannot be shown as they were."""
        return [
            path
            for path, loaded_status in self.not_kept.items()
            if _has_other_contents(path, loaded_status)
        ]

    def require_files_named_in(self, words: Sequence[str]) -> None:
        """Raise `InputError` if an option names a file that has changed and was not kept.

        A large profile is an example. Plugins do not count.
        """
        named = {word.rpartition("=")[2].rpartition("/")[2] for word in words}
        for path, loaded_status in self.not_kept.items():
            # A plugin is loaded anew for each run, so that a rebuilt one is picked up.
            is_read = path.rpartition("/")[2] in named and ".so" not in Path(path).suffixes
            if is_read and _has_other_contents(path, loaded_status):
                raise InputError(
                    f"{path} changed after it was loaded, and is too large to have been kept. "
                    "The result would be of another program, so load the source again."
                )

    def with_entries(self, entries: Iterable[OverlayEntry]) -> "LoadedFiles":
        """Return a copy whose view shows these entries too, whatever is on the disk."""
        never_on_disk = _Status(size=-1)
        added = {entry.path: (never_on_disk, entry) for entry in entries}
        return dataclasses.replace(self, kept=self.kept | added)

    def view(self) -> View:
        """Return the view in which all is as it was, but for the `lost_files`."""
        variables = self.variables.items()
        return View(
            tuple(self.changed_entries()),
            tuple((name, value) for name, value in variables if os.environ.get(name) != value),
        )

    def unknown_files(self, lookups: Lookups) -> list[str]:
        """Return the files that a later compile found, and the first did not look for."""
        unknown = lookups.paths - self.kept.keys() - self.not_kept.keys()
        return sorted(path for path in unknown if _status_of(path).kind == stat.S_IFREG)

    def displaced_files(self, lookups: Lookups) -> list[str]:
        """Return the files that a later compile did not read, having found others of their names.

        The overlay knows a file by its real folder, so this is how a link to a folder shows that
        it leads elsewhere now. Another -I has the same effect.
        """
        new_names = {Path(path).name for path in self.unknown_files(lookups)}
        unread = {*self.files(), *self.not_kept} - lookups.paths
        return sorted(path for path in unread if Path(path).name in new_names)

    def changed_since(self, paths: Iterable[str]) -> list[str]:
        """Return those of the paths that were written after the first compile began."""
        now = time.time_ns()
        # A time in the future is that of a file server whose clock is ahead.
        return [path for path in paths if self.time_ns < _status_of(path).changed_ns <= now]


def keep(
    lookups: Lookups, started_ns: int, compiler: str, arguments: tuple[str, ...], source_text: bytes
) -> LoadedFiles:
    """Keep what a compile has just looked up. `compiler` is the path of the program that ran."""
    loaded = LoadedFiles(started_ns, arguments, source_text)
    if not lookups.paths:
        return loaded
    program = Path(compiler).resolve()
    installed = (*_SYSTEM_FOLDERS, f"{program.parent.parent}/lib/clang/")
    statuses = {path: _status_of(path) for path in (*lookups.paths, str(program))}
    bytes_left = MOST_BYTES_IN_ALL
    for path, status in sorted(statuses.items(), key=lambda item: item[1].size):
        is_installed = path.startswith(installed) or "/lib/rustlib/" in path
        if not is_installed and (entry := _entry_for(path, status, bytes_left)):
            loaded.kept[path] = status, entry
            bytes_left -= status.size
        elif status.kind == stat.S_IFREG:
            loaded.not_kept[path] = status
    loaded.variables.update((name, os.environ.get(name)) for name in lookups.variables)
    return loaded
