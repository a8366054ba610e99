"""Paths that outlast the working folder, and writing a file whole or not at all."""

import contextlib
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from passexplorer.errors import InputError

AnyPath = str | os.PathLike[str]
# How much of a file's start is read to tell its kind.
_TELLING_BYTES = 2**20


class FileKind(NamedTuple):
    """A kind of output: its name in a sentence, and a pattern for how such a file starts."""

    noun: str
    start: bytes


def printable(name: AnyPath) -> str:
    """A file's name for one line of text, with escapes for control characters and stray bytes."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1].replace("udc", "x")
        for character in os.fspath(name)
    )


def with_home(path: AnyPath) -> Path:
    """With the home folder for a leading ~. Unlike Path's own, it leaves ~nobody as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def absolute(path: AnyPath) -> Path:
    """The whole path. Raises `InputError` if it is no path, or its working folder is deleted."""
    if not isinstance(path, str | os.PathLike) or not isinstance(os.fspath(path), str):
        raise InputError(f"A file's path is needed, not {path!r}.")
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", os.fspath(path)):
        raise InputError(f"No file can be named {printable(path)}.")
    try:
        return with_home(path).absolute()
    except FileNotFoundError:
        raise InputError(
            "The working folder has been deleted. Go to another, as with %cd, or give whole paths"
            + (f" in place of {printable(path)}." if os.fspath(path) else " and cwd=.")
        ) from None


def as_typed(path: Path) -> Path:
    """Relative to the working folder, if it is inside that."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return path.relative_to(Path.cwd())
    return path


def for_reading(path: AnyPath) -> Path:
    """The path by which to open a file that the user gave, and to name it in a message."""
    return as_typed(absolute(path))


def _is_same(target: Path, other: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return target.samefile(other)
    return False


def check_may_replace(path: AnyPath, kind: FileKind | None, inputs: Iterable[str]) -> None:
    """Raise `InputError` if `writing` would refuse to replace the file that is at `path`."""
    target, name = absolute(path), printable(path)
    if not target.is_file():
        return
    if any(_is_same(target, source) for source in inputs):
        raise InputError(
            f"{name} is the program itself, or another input of this trace. Name another file."
        )
    if kind is None:
        raise InputError(f"{name} is there already, so it was left. Name another file.")
    with target.open("rb") as file:
        start = file.read(_TELLING_BYTES)
    if start and not re.match(kind.start, start):
        raise InputError(
            f"{name} is there already and is not {kind.noun}, so it was left. Name another file."
        )


@contextlib.contextmanager
def writing(
    path: AnyPath, kind: FileKind | None = None, *, unless: Iterable[str] = ()
) -> Iterator[BinaryIO]:
    """`replacing`, for an output. It replaces only an empty file or one of its own `kind`.

    With no `kind` it replaces nothing. Nor does it ever replace one of the inputs in `unless`.
    """
    with replacing(path) as file:
        check_may_replace(path, kind, unless)
        yield file
        # Making an output can take minutes, in which a file may have appeared.
        check_may_replace(path, kind, ())


def _take_place_of(target: Path, draft: Path) -> bool:
    """Rename a draft over a file, unless the file would lose its owner or its other names."""
    old = target.stat()
    if old.st_nlink > 1 or draft.parent != target.parent:
        return False
    try:
        os.chown(draft, old.st_uid, old.st_gid)
        # The mode, and the extended attributes, which hold any access list.
        shutil.copystat(target, draft)
        os.utime(draft)
        draft.replace(target)
    except OSError:
        # The file is another user's, or is mounted by itself in a container.
        return False
    return True


def _copy_into(target: Path, draft: Path) -> None:
    """Overwrite a file in place. It first grows, so that a full disk leaves its text alone."""
    contents = draft.read_bytes()
    old_size = target.stat().st_size
    try:
        with target.open("ab") as file:
            file.write(contents[old_size:])
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        os.truncate(target, old_size)
        raise
    # If the machine stops from here on, this has the whole of the new contents.
    backup = draft.rename(draft.with_suffix(".saved"))
    try:
        with target.open("r+b") as file:
            file.write(contents)
            file.truncate()
            os.fsync(file.fileno())
    except OSError as problem:
        reason = f"{problem.strerror}. All that it was to hold is in {printable(backup)}"
        raise OSError(problem.errno, reason) from None
    backup.unlink()


def _draft_for(target: Path) -> Path:
    """A new, empty file, which is beside the target unless only the target itself is writable."""
    folder, mode = target.parent, 0o666
    if target.exists():
        # The old file may be private.
        mode = 0o600
        if not os.access(folder, os.W_OK):
            folder = Path(tempfile.gettempdir())
    draft = folder / f".{secrets.token_hex(8)}.part"
    draft.touch(mode, exist_ok=False)
    return draft


@contextlib.contextmanager
def replacing(path: AnyPath) -> Iterator[BinaryIO]:
    """Gives a file to write, whose contents appear at `path` when the block ends without an error.

    A failure, such as a full disk, leaves the old file as it was, and raises `InputError`. The file
    keeps its links, mode and owner. Where a rename would lose one of those, the finished draft is
    copied in, and stays on the disk until that is done.
    """
    target, name = Path(os.path.realpath(absolute(path))), printable(path)
    try:
        if os.path.lexists(target) and not target.is_file():
            raise InputError(f"{name} cannot be written: it is not a regular file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"{name} cannot be written: it is read-only.")
        draft = _draft_for(target)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                # Or a crash soon after the rename could leave an empty file.
                os.fsync(file.fileno())
            if not target.exists():
                draft.replace(target)
            elif not _take_place_of(target, draft):
                _copy_into(target, draft)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as problem:
        raise InputError(f"{name} cannot be written: {problem.strerror}.") from None
