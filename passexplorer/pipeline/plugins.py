"""What `plugins` holds: the files of pass plugins, and Python passes."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.errors import PipelineError
from passexplorer.pipeline.python_passes import Definition, PythonPass
from passexplorer.support import files

Plugin = str | Definition
# As a user gives them.
Plugins = Sequence[str | Path | PythonPass]
Pipeline = str | PythonPass | Sequence[str | PythonPass]


def listed(plugins: object) -> list[object]:
    """They may be given as just one."""
    return (
        list(plugins)
        if isinstance(plugins, Iterable) and not isinstance(plugins, str)
        else [plugins]
    )


def resolve(plugin: object) -> str:
    """A plugin's absolute path."""
    if not isinstance(plugin, str | os.PathLike):
        advice = " Put @px.function_pass above its def." * callable(plugin)
        raise PipelineError(f"A plugin is a path or a Python pass, not {plugin!r}.{advice}")
    if not (path := files.absolute(plugin)).is_file():
        raise PipelineError(f"There is no plugin at {path}.")
    return str(path)


def files_of(plugins: Iterable[Plugin]) -> tuple[str, ...]:
    """Those that are not in Python."""
    return tuple(each for each in plugins if isinstance(each, str))


def in_python(plugins: Iterable[Plugin]) -> tuple[Definition, ...]:
    """Those that are."""
    return tuple(each for each in plugins if isinstance(each, Definition))


def with_newer(plugins: Iterable[Plugin], more: Iterable[Plugin]) -> tuple[Plugin, ...]:
    """Both lots. A Python pass takes the place of one that has its word."""
    return tuple({getattr(each, "word", each): each for each in (*plugins, *more)}.values())


def digest(path: str) -> bytes:
    """Tells one build of a plugin from another. It is empty if the file is gone."""
    return hashlib.sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else b""
