"""Pass plugins: their files, and the names that they may answer to."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from passexplorer.errors import PipelineError

_WORD = re.compile(rb"[-\w.]{1,64}")
# Far enough to span the instructions between one comparison and the next.
_REACH = 40


def resolve(plugins: Sequence[str | Path]) -> tuple[str, ...]:
    """The plugins' absolute paths."""
    listed = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    paths = [Path(plugin).expanduser().absolute() for plugin in listed]
    for path in paths:
        if not path.is_file():
            raise PipelineError(f"There is no plugin at {path}.")
    return tuple(map(str, paths))


def digest(path: str) -> bytes:
    """Tells one build of a plugin from another. It is empty if the file is gone."""
    return hashlib.sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else b""


def likely_names(path: str) -> Iterator[str]:
    """Strings that may be the names of a plugin's passes, for LLVM to try.

    A plugin lists nothing: it only compares a name with its own. Those are strings in its file
    or, once optimised, pieces of up to eight bytes in neighbouring instructions.
    """
    data = Path(path).read_bytes()
    for word in _WORD.finditer(data):
        if len(word[0]) >= 2 and not word[0].startswith(b"_Z"):
            yield word[0].decode()
        if 2 <= len(word[0]) <= 10:
            yield from _joined(data, word)


def _joined(data: bytes, first: re.Match[bytes]) -> Iterator[str]:
    yield from ()
