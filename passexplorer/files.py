"""Paths that outlast the working folder, and writing a file whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from passexplorer.errors import InputError

# Debug information does not name a header that has only macros or types, and there may be none.
_SOURCE_ENDINGS = {
    *(".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".cppm", ".ii", ".m", ".mm", ".cu", ".hip"),
    *(".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def"),
    *(".rs", ".py", ".jl"),
}


def absolute(path: str | os.PathLike[str]) -> Path:
    """Raises `InputError` if it is relative, and the working folder has been deleted."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file's path is needed, not {path!r}.")
    try:
        return Path(path).expanduser().absolute()
    except FileNotFoundError:
        raise InputError(
            "The working folder has been deleted. Go to another, as with %cd, or give whole paths"
            + (f" in place of {os.fspath(path)}." if os.fspath(path) else " and cwd=.")
        ) from None


def as_typed(path: Path) -> Path:
    """Relative to the working folder, if it is inside that."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        return path.relative_to(Path.cwd())
    return path


def for_reading(path: str | os.PathLike[str]) -> Path:
    """The path by which to open a file that the user gave, and to name it in a message."""
    return as_typed(absolute(path))


def _is_same(target: Path, other: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return target.samefile(other)
    return False


@contextlib.contextmanager
def writing(path: str | Path, *, unless: Iterable[str] = ()) -> Iterator[BinaryIO]:
    """As `replacing`, but never over source code, or over the program's files in `unless`."""
    with replacing(path) as file:
        if (target := absolute(path).resolve()).exists():
            if any(_is_same(target, own) for own in unless):
                raise InputError(f"{path} is the program itself, or part of it. Name another file.")
            if target.suffix.lower() in _SOURCE_ENDINGS:
                raise InputError(f"{path} is source code, which would be lost. Name another file.")
        yield file


@contextlib.contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """The file appears when the block ends."""
    try:
        target = absolute(path).resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"{path} cannot be written: it is not a regular file.")
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as problem:
        raise InputError(f"{path} cannot be written: {problem.strerror}.") from None
