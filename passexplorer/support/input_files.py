"""Reads a file that the user gave as input, and refuses one that cannot be used."""

import codecs
import stat
from pathlib import Path

from passexplorer.errors import InputError, did_you_mean
from passexplorer.support import files

MOST_BYTES = 256 * 2**20


def check_size(size: int, name: str) -> None:
    """Raise `InputError` if an input of this many bytes is past the size limit."""
    if size > MOST_BYTES:
        raise InputError(f"{name} is past the size limit of {MOST_BYTES // 2**20} MB.")


def check_text(data: bytes, name: str) -> None:
    """Refuse source or IR that is empty or in UTF-16, since parsers explain those badly."""
    text = data.removeprefix(codecs.BOM_UTF8)
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    # Without a byte order mark, UTF-16 shows itself by a zero in every other byte.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or data[:8].count(0) == 4:
        raise InputError(f"{name} is saved as UTF-16. Save it as UTF-8.")


def read_input(path: Path) -> bytes:
    """Return a file's contents. Raises `InputError` if it is missing, unreadable or too large."""
    name = files.printable(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{name} is not a regular file.")
        check_size(status.st_size, name)
        return path.read_bytes()
    except FileNotFoundError:
        # This raises a better error if the cause is that the working folder has been deleted.
        files.absolute(path)
        siblings = (sibling.name for sibling in path.parent.glob("*"))
        raise InputError(f"There is no file {name}.{did_you_mean(path.name, siblings)}") from None
    except (OSError, ValueError) as problem:
        raise InputError(f"{name} cannot be read: {problem}") from None
