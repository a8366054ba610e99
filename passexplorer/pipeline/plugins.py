"""Pass plugins' files."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from passexplorer.errors import PipelineError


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
