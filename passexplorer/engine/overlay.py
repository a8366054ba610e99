"""A compiler's private view of the files, which native/overlay/ gives it on Linux.

The view is the real file system under a folder of ours, the overlay. What the compiler writes goes
to the overlay, so a command succeeds whatever files it makes, and leaves none. What we put in the
overlay hides the real file, so a compiler can be shown a header as it once was.
"""

import contextlib
import hashlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

IS_AVAILABLE = sys.platform == "linux"
# The name of the library, which lies beside the binding.
LIBRARY = "overlay.preload"


class OverlayEntry(NamedTuple):
    """What a compiler finds at a path, whatever is really there."""

    path: str  # see `entry_path`
    contents: bytes | None = None  # None for a folder, or for nothing at all
    modified_ns: int = 0
    is_folder: bool = False


class View(NamedTuple):
    """The files and variables that a process sees. By default, it sees the real ones."""

    entries: tuple[OverlayEntry, ...] = ()
    # Variables that differ from the kernel's. None is one that is not set.
    variables: tuple[tuple[str, str | None], ...] = ()
    # Folders that it may really write in, besides its job's temporary one.
    writable: tuple[str, ...] = ()
    # An overlay that outlasts the job. It must be in a `writable` folder.
    lasting_overlay: str = ""
    # A file, in a `writable` folder, that is to list all that it looks up. See `read_lookups`.
    lookups: str = ""


class Lookups(NamedTuple):
    """The paths and the variables that some processes asked about, whether or not they exist."""

    paths: set[str]
    variables: set[str]


def entry_path(path: str | Path) -> str:
    """The path by which the overlay knows a file: its folder's real path, and its name."""
    folder, name = os.path.split(path)
    return str(Path(os.path.realpath(folder), name))


def _fill(overlay: Path, entries: Iterable[OverlayEntry]) -> None:
    """Create these entries in an overlay folder. A named pipe marks a file as absent."""
    latest = {entry.path: entry for entry in entries}
    # A header that is reached by a link too must stay one file, or #pragma once would fail.
    written: dict[tuple[str, bytes], Path] = {}
    for entry in sorted(latest.values(), key=lambda entry: entry.path):
        copy = Path(f"{overlay}{entry.path}")
        # An entry inside a hidden folder is hidden already.
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            copy.parent.mkdir(parents=True, exist_ok=True)
            if entry.is_folder:
                copy.mkdir()
            elif entry.contents is None:
                os.mkfifo(copy)
            elif (identity := (os.path.realpath(entry.path), entry.contents)) in written:
                copy.hardlink_to(written[identity])
            else:
                written[identity] = copy
                copy.write_bytes(entry.contents)
                # clang checks the time of each file that went into a precompiled header.
                os.utime(copy, ns=(entry.modified_ns, entry.modified_ns))


def _overlay_of(view: View, temporary_folder: Path) -> Path:
    """The folder that holds a view's overlay."""
    return Path(view.lasting_overlay or temporary_folder / "overlay").resolve()


def working_folder(folder: str, view: View, temporary_folder: Path) -> str:
    """Where to start a process: in a folder or, if that is gone, in the overlay's copy of it."""
    if os.path.isdir(folder) or not view.entries:  # noqa: PTH112
        return folder
    copy = Path(f"{_overlay_of(view, temporary_folder)}{os.path.realpath(folder)}")
    copy.mkdir(parents=True, exist_ok=True)
    return str(copy)


def set_up(view: View, temporary_folder: Path) -> dict[str, str]:
    """Fill the overlay, and return the variables that tell the library of it."""
    overlay = _overlay_of(view, temporary_folder)
    _fill(overlay, view.entries)
    variables = {"PASSEXPLORER_OVERLAY": str(overlay)}
    for number, folder in enumerate((str(temporary_folder), *view.writable)):
        variables[f"PASSEXPLORER_WRITABLE_{number}"] = os.path.realpath(folder)
    if view.lookups:
        variables["PASSEXPLORER_LOOKUPS"] = view.lookups
    return variables


def read_lookups(path: Path) -> Lookups:
    """Read the file that `View.lookups` named. It is empty if the library was not loaded."""
    listed = set(os.fsdecode(path.read_bytes()).split("\0"))
    return Lookups(
        {text for text in listed if text.startswith("/")},
        {text[1:] for text in listed if text.startswith("$")},
    )


def _files_in(overlay: Path) -> Iterator[tuple[Path, Path]]:
    """Each entry of an overlay that is no folder, and the real path that it stands for."""
    for folder, _, names in os.walk(overlay):
        for name in names:
            copy = Path(folder, name)
            yield copy, "/" / copy.relative_to(overlay)


def clear(overlay: Path, keeping: str) -> bool:
    """Empty a lasting overlay, but for files of one name that are newer than the real ones.

    Returns whether it had a file of another name.
    """
    has_others = False
    for copy, real in _files_in(overlay):
        has_others |= copy.name != keeping
        is_outdated = real.exists() and real.lstat().st_ctime_ns >= copy.lstat().st_mtime_ns
        if copy.name != keeping or is_outdated:
            copy.unlink()
    for folder, _, _ in os.walk(overlay, topdown=False):
        with contextlib.suppress(OSError):
            Path(folder).rmdir()
    return has_others


def written_files(overlay: Path) -> Iterator[OverlayEntry]:
    """The files that processes have written to a lasting overlay."""
    for copy, real in _files_in(overlay):
        if stat.S_ISREG((status := copy.lstat()).st_mode):
            yield OverlayEntry(str(real), copy.read_bytes(), status.st_mtime_ns)


def written_digests(view: View, temporary_folder: Path) -> dict[str, str]:
    """A digest of each file that a process wrote to its overlay, by the path that it meant."""
    digests = {}
    for copy, real in _files_in(_overlay_of(view, temporary_folder)):
        # A program may have made a file unreadable.
        with contextlib.suppress(PermissionError):
            if stat.S_ISREG(copy.lstat().st_mode):
                with copy.open("rb") as file:
                    digests[str(real)] = hashlib.file_digest(file, "sha256").hexdigest()
    return dict(sorted(digests.items()))
