"""Compiles source that came in a saved trace, with its own headers and none of the user's files."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import PurePath

from passexplorer.engine import compilers, file_access
from passexplorer.engine.overlay import OverlayEntry, View
from passexplorer.errors import is_text
from passexplorer.inputs.commands import Command
from passexplorer.store.received import HEADERS_ROOT, Received


def _under_root(path: str) -> PurePath:
    return PurePath(HEADERS_ROOT, os.path.normpath(f"/{path}").lstrip("/"))


def _with_search_paths(command: Command, received: Received, headers: list[PurePath]) -> Command:
    """A saved trace does not say how its headers were found, so every folder above one is tried."""
    if command.language == "rust":
        return command.replace(folder=str(_under_root(received.source_folder)))
    folders = dict.fromkeys(folder for header in headers for folder in header.parents[:-1])
    options = (
        f"-iquote{_under_root(received.source_folder)}",
        *(f"-idirafter{folder}" for folder in folders),
        f"-ffile-prefix-map={HEADERS_ROOT}=",
    )
    # clang would look for a header in the working folder first.
    return command.replace(defaults=(*command.defaults, *options), folder="/")


@contextlib.contextmanager
def compiling(command: Command, received: Received) -> Iterator[Command]:
    """Gives the command to run within the block, in the place of this one."""
    headers = {_under_root(path): text for path, text in received.headers if is_text(path)}
    entries = tuple(
        OverlayEntry(str(path), text.encode(errors="replace")) for path, text in headers.items()
    )
    with file_access.suited_to(received, command.program), compilers.listing_lookups(View(entries)):
        yield _with_search_paths(command, received, [*headers]) if headers else command
