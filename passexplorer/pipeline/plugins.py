"""What `plugins` holds: the files of pass plugins, and Python passes."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.errors import PipelineError
from passexplorer.pipeline.python_passes import Definition, PythonPass
from passexplorer.support import files

Plugin = str | Definition
# The types of the arguments `plugins` and `pipeline`, as a user gives them.
Plugins = Sequence[str | Path | PythonPass]
Pipeline = str | PythonPass | Sequence[str | PythonPass]


def listed(plugins: object) -> list[object]:
    """Returns the `plugins` argument as a list, since a user may give just one plugin."""
    if isinstance(plugins, Iterable) and not isinstance(plugins, str):
        return list(plugins)
    return [plugins]


def resolve(plugin: object) -> str:
    """Returns a plugin file's absolute path, or raises `PipelineError` if there is no such file."""
    if not isinstance(plugin, str | os.PathLike):
        advice = " Put @px.function_pass above its def." if callable(plugin) else ""
        raise PipelineError(f"A plugin is a path or a Python pass, not {plugin!r}.{advice}")
    path = files.absolute(plugin)
    if not path.is_file():
        raise PipelineError(f"There is no plugin at {path}.")
    return str(path)


def files_of(plugins: Iterable[Plugin]) -> tuple[str, ...]:
    """Returns the paths of the plugins that are compiled files, leaving out Python passes."""
    return tuple(plugin for plugin in plugins if isinstance(plugin, str))


def in_python(plugins: Iterable[Plugin]) -> tuple[Definition, ...]:
    """Returns the Python passes among the plugins."""
    return tuple(plugin for plugin in plugins if isinstance(plugin, Definition))


def with_newer(plugins: Iterable[Plugin], newer: Iterable[Plugin]) -> tuple[Plugin, ...]:
    """Returns `plugins` and then `newer`. A Python pass replaces an earlier one of its name."""
    by_word_or_path = {getattr(plugin, "word", plugin): plugin for plugin in (*plugins, *newer)}
    return tuple(by_word_or_path.values())


def digest(path: str) -> bytes:
    """Returns a hash that tells builds of a plugin apart. It is empty if the file is gone."""
    return hashlib.sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else b""
