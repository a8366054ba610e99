"""Keeps the user's files from the jobs that work on a received program. See store/received.py.

Our own LLVM opens files through native/driver/CapturedFiles.cpp, which refuses the rest. Any other
job, such as a compiler's, is held by the operating system.
"""

import contextlib
import contextvars
import os
from collections.abc import Iterable, Iterator, Sequence

from passexplorer.engine.request import Request
from passexplorer.store.received import Received

BINDING = "passexplorer.engine.native"
# native/driver/CapturedFiles.cpp reads this: the only paths that LLVM may open, a line each.
_READABLE_VARIABLE = "PASSEXPLORER_READABLE"
_readable = contextvars.ContextVar[tuple[str, ...] | None]("readable", default=None)


class _ReceivedRequest(Request):
    """A request for a received program. It stays one when it is copied with other values."""


def marked(request: Request, received: Received | None) -> Request:
    """The request. If its program was received, no job that is given it reads the user's files."""
    return _ReceivedRequest(**vars(request)) if received else request


@contextlib.contextmanager
def _reading(readable: tuple[str, ...] | None) -> Iterator[None]:
    token = _readable.set(readable)
    try:
        yield
    finally:
        _readable.reset(token)


def without_users_files(*programs: str) -> contextlib.AbstractContextManager[None]:
    """The jobs that this thread starts can read only installed software, such as `programs`."""
    return _reading(programs)


def with_users_files() -> contextlib.AbstractContextManager[None]:
    """Lifts `without_users_files`, for jobs that are given nothing of the program."""
    return _reading(None)


def suited_to(received: Received | None, *programs: str) -> contextlib.AbstractContextManager[None]:
    """`without_users_files` for a program that was received, and no limit for the user's own."""
    return without_users_files(*programs) if received else contextlib.nullcontext()


def _named_by_user(request: Request) -> Iterator[str]:
    """The files that a run's settings name. No saved setting has a slash: see running/saved.py."""
    yield from request.host[:1]
    yield from request.plugins
    for flag in request.flags:
        if "/" in (value := flag.partition("=")[2]) and os.path.isfile(value):  # noqa: PTH113
            yield value


def readable_for(arguments: Iterable[object]) -> tuple[str, ...] | None:
    """What a job with these arguments may read besides installed software; None for anything."""
    for argument in arguments:
        if isinstance(argument, _ReceivedRequest):
            return tuple(_named_by_user(argument))
    return _readable.get()


def enforce(module: str, readable: Sequence[str], scratch: str) -> None:
    """Limit this process, which is about to run a function of `module`, and all that it starts."""
    if module == BINDING:
        os.environ[_READABLE_VARIABLE] = "\n".join([*readable, "/proc/cpuinfo"])
