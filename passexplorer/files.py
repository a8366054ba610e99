"""Writes a file whole, or not at all."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from passexplorer.errors import InputError


@contextlib.contextmanager
def writing(path: str | Path, *, unless: str = "") -> Iterator[BinaryIO]:
    """The file appears when the block ends. It may not be the program at the path `unless`."""
    try:
        target = Path(path).expanduser().resolve()
        if str(target) == unless:
            raise InputError(f"{path} is the program itself. Name another file.")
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
