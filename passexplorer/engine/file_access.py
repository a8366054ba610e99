"""Keeps the user's files from jobs that work on a program that somebody else may have written.

Such a program came from a saved trace or a log, and is called "received": see store/received.py.
Our own LLVM opens files through native/driver/CapturedFiles.cpp, which refuses the rest. Any other
job, such as a compiler's, is held by the operating system.
"""

import contextlib
import contextvars
import dataclasses
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from passexplorer.engine import confinement
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.engine.request import Request
from passexplorer.errors import InputError
from passexplorer.store.received import Received
from passexplorer.support import files

BINDING = "passexplorer.engine.native"
# native/driver/CapturedFiles.cpp reads this: the only paths that LLVM may open, a line each.
_READABLE_VARIABLE = "PASSEXPLORER_READABLE"
_SOFTWARE_FOLDERS = ("bin", "include", "lib", "lib32", "lib64", "libexec")
_SYSTEM_FILES = (
    *("/nix/store", "/etc/ld.so.cache", "/etc/os-release", "/dev/null", "/dev/zero"),
    *("/dev/urandom", "/proc/cpuinfo", "/proc/self/maps", "/proc/self/mem"),
)
# The only variables that a job keeps.
_NEEDED_VARIABLES = {
    *("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH"),
    *("RUSTUP_HOME", "RUSTUP_TOOLCHAIN"),
}
_readable = contextvars.ContextVar[tuple[str, ...] | None]("readable", default=None)


def with_received_mark(request: Request, received: Received | None) -> Request:
    """Return a request whose jobs cannot read the user's files, if its program was received."""
    if not received:
        return request
    return dataclasses.replace(ProgramRequest.of(request), received=received)


@contextlib.contextmanager
def _limiting_reads(readable: tuple[str, ...] | None) -> Iterator[None]:
    """Within the block, jobs can read only these paths and installed software; None is no limit."""
    token = _readable.set(readable)
    try:
        yield
    finally:
        _readable.reset(token)


def without_users_files(*programs: str) -> contextlib.AbstractContextManager[None]:
    """Return a context in which jobs can read only installed software, such as `programs`."""
    return _limiting_reads(programs)


def with_users_files() -> contextlib.AbstractContextManager[None]:
    """Return a context that lifts `without_users_files`, for jobs given nothing of the program."""
    return _limiting_reads(None)


def limited_if_received(
    received: Received | None, *programs: str
) -> contextlib.AbstractContextManager[None]:
    """Return `without_users_files` for a received program, and no limit for the user's own.

    Raises `InputError` if this system could not keep the user's files from the `programs`.
    """
    if not received:
        return contextlib.nullcontext()
    if programs and not (sys.platform == "linux" and confinement.is_available()):
        raise InputError(
            f"This program came from {received.name}, and {Path(programs[0]).name} could put any "
            "of your files in it. Only Linux with Landlock can prevent that. If you trust the "
            "program, write it to a file and load that."
        )
    return without_users_files(*programs)


def _named_by_user(request: Request) -> Iterator[str]:
    """Yield the files that a run's settings name by a path. No saved setting has a slash."""
    yield from request.host[:1]
    yield from request.plugins
    for flag in request.flags:
        value = flag.partition("=")[2]
        if "/" in value and os.path.isfile(value):  # noqa: PTH113
            yield value


def readable_for(arguments: Iterable[object]) -> tuple[str, ...] | None:
    """Return what a job with these arguments may read besides software; None means anything."""
    for argument in arguments:
        if isinstance(argument, ProgramRequest) and argument.received:
            return tuple(_named_by_user(argument))
    return _readable.get()


def _software_under(prefix: Path) -> list[Path]:
    """Return the folders of an installation that hold code and headers, not settings or data."""
    if prefix == files.with_home("~").resolve():
        return []
    return [*(prefix / name for name in _SOFTWARE_FOLDERS), *prefix.glob("*-conda-linux-gnu")]


def _installed_software(programs: Sequence[str]) -> Iterator[Path]:
    """Yield the files and folders that Python and these programs need in order to run."""
    prefixes = {*map(Path, ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix))}
    for program in map(Path, programs):
        folder = program.resolve().parent
        if folder.name == "bin":
            prefixes.add(folder.parent)
    for prefix in prefixes:
        yield from _software_under(prefix.resolve())
    yield from map(Path, _SYSTEM_FILES)
    yield from (Path(folder) for folder in sys.path if folder.endswith("-packages"))
    yield Path(__file__).parents[1]
    yield Path(os.environ.get("RUSTUP_HOME") or files.with_home("~/.rustup"))
    for libraries in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        yield from Path(libraries).glob("*.so*")


def enforce(module: str, readable: Sequence[str], scratch: str) -> None:
    """Limit this process, which is about to run a function of `module`, and all that it starts."""
    if module == BINDING:
        os.environ[_READABLE_VARIABLE] = "\n".join([*readable, "/proc/cpuinfo"])
        return
    confinement.forbid_reads_outside([scratch, *readable, *map(str, _installed_software(readable))])
    # Rust's env! would put any of the others in the program.
    for name in os.environ.keys() - _NEEDED_VARIABLES:
        del os.environ[name]
