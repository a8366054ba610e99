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
_BYTES_TO_TELL_KIND = 2**20


class FileKind(NamedTuple):
    """A kind of output: its name in a sentence, and a pattern for how such a file starts."""

    noun: str
    start: bytes


def printable(name: AnyPath) -> str:
    """Returns a file's name as one line, with control characters and stray bytes escaped."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1].replace("udc", "x")
        for character in os.fspath(name)
    )


def with_home(path: AnyPath) -> Path:
    """Expands a leading ~ to the home folder. An unknown ~user stays, where Path would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def absolute(path: AnyPath) -> Path:
    """Returns the absolute form of a user's path, with ~ expanded.

    Raises `InputError` if it is not a valid path, or if it is relative and the working folder has
    been deleted.
    """
    if not isinstance(path, str | os.PathLike) or not isinstance(os.fspath(path), str):
        raise InputError(f"A file's path is needed, not {path!r}.")
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", os.fspath(path)):
        raise InputError(f"No file can be named {printable(path)}.")
    try:
        return with_home(path).absolute()
    except FileNotFoundError:
        ending = f"in place of {printable(path)}" if os.fspath(path) else "and cwd="
        raise InputError(
            "The working folder has been deleted. Go to another, as with %cd, or give whole paths "
            f"{ending}."
        ) from None


def as_typed(path: Path) -> Path:
    """Returns the path relative to the working folder if it is inside it, or else unchanged."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return path.relative_to(Path.cwd())
    return path


def for_reading(path: AnyPath) -> Path:
    """Returns the path by which to open a user's file and to name it in messages.

    The path is checked, and is relative if the file is inside the working folder.
    """
    return as_typed(absolute(path))


def _is_same_file(target: Path, other: str) -> bool:
    """Returns whether both paths lead to one file. It is False if either does not exist."""
    with contextlib.suppress(OSError, ValueError):
        return target.samefile(other)
    return False


def holds(path: Path, contents: bytes) -> bool:
    """Returns whether there is a file at a path that can be read, and has exactly these bytes."""
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size == len(contents):
            return path.read_bytes() == contents
    return False


def check_may_replace(path: AnyPath, kind: FileKind | None, inputs: Iterable[str]) -> None:
    """Raises `InputError` if `writing` would refuse to replace the file that is at `path`."""
    target, name = absolute(path), printable(path)
    if not target.is_file():
        return
    if any(_is_same_file(target, source) for source in inputs):
        raise InputError(
            f"{name} is the program itself, or another input of this trace. Name another file."
        )
    if kind is None:
        raise InputError(f"{name} is there already, so it was left as it is. Name another file.")
    with target.open("rb") as file:
        start = file.read(_BYTES_TO_TELL_KIND)
    if start and not re.match(kind.start, start):
        raise InputError(
            f"{name} is there already and is not {kind.noun}, so it was left as it is. "
            "Name another file."
        )


@contextlib.contextmanager
def writing(
    path: AnyPath, kind: FileKind | None = None, *, unless: Iterable[str] = ()
) -> Iterator[BinaryIO]:
    """Opens an output file as `replacing` does, but refuses to overwrite unrelated files.

    An existing file is replaced only if it is empty or of the same `kind`, and never if it is one
    of the inputs listed in `unless`. With `kind=None`, no existing file is replaced.
    """
    with replacing(path) as file:
        check_may_replace(path, kind, unless)
        yield file
        # Making an output can take minutes, in which a file may have appeared.
        check_may_replace(path, kind, ())


def _rename_over(target: Path, draft: Path) -> bool:
    """Renames the draft over the target, and returns whether that could be done.

    It cannot if the target would lose its owner or its other hard links.
    """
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
    """Overwrites the target in place with the draft's contents.

    The target is grown first, so that a full disk leaves its old text alone.
    """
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
    # If the machine stops from here on, the backup has all of the new contents.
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


def _create_draft(target: Path) -> Path:
    """Creates an empty temporary file to write the target's new contents to.

    It is beside the target, unless the target exists in a folder that is not writable.
    """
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
    """Opens a file whose contents appear at `path` only when the block ends without an error.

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
        draft = _create_draft(target)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                # Without this, a crash soon after the rename could leave an empty file.
                os.fsync(file.fileno())
            if not target.exists():
                draft.replace(target)
            elif not _rename_over(target, draft):
                _copy_into(target, draft)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as problem:
        raise InputError(f"{name} cannot be written: {problem.strerror}.") from None
