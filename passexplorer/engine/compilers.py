"""What the kernel can ask of the user's compilers. Each call runs one in a confined worker."""

import contextlib
import dataclasses
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine import file_access, overlay, pool, resources
from passexplorer.engine.compiler_jobs import Logged, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.loaded_files import LoadedFiles
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.overlay import Lookups, View
from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD
from passexplorer.errors import InputError
from passexplorer.store.received import Received
from passexplorer.store.schema import Document

_JOBS = "passexplorer.engine.compiler_jobs"
_shared_view: ContextVar[View | None] = ContextVar("shared_view", default=None)


class Captured(NamedTuple):
    """A module as a front end made it."""

    ir: bytes  # as text; empty if the compiler did not get so far
    saved: bytes = b""  # see native/driver/SavedModule.h
    printed: str = ""


@dataclass(frozen=True, kw_only=True)
class ProgramRequest(Request):
    """A request, with what decides the surroundings of the process that runs it."""

    environment: tuple[tuple[str, str], ...] = ()
    # For a hosting compiler, whose passes may read a profile that was loaded with the source.
    loaded_files: LoadedFiles | None = None
    received: Received | None = None


def environment_of(request: Request) -> tuple[tuple[str, str], ...]:
    """The NAME=value words of the command behind a request."""
    return request.environment if isinstance(request, ProgramRequest) else ()


def for_worker(request: Request) -> Request:
    """The request without those surroundings, as a job's argument."""
    if not isinstance(request, ProgramRequest):
        return request
    names = (field.name for field in dataclasses.fields(Request))
    plain = Request(**{name: getattr(request, name) for name in names})
    return file_access.marked(plain, request.received)


@contextlib.contextmanager
def listing_lookups(view: View) -> Iterator[Lookups]:
    """Give a view to each program that this block runs, and afterwards list their lookups."""
    lookups = Lookups(set(), set())
    with resources.explained():
        scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
        (path := Path(scratch.name, "lookups")).touch()
    with scratch:
        token = _shared_view.set(view._replace(writable=(scratch.name,), lookups=str(path)))
        try:
            yield lookups
        finally:
            _shared_view.reset(token)
        paths, variables = overlay.read_lookups(path)
    lookups.paths.update(paths)
    lookups.variables.update(variables)


def _call(function: str, process: Process, *arguments: object, **options: Any) -> Outcome:
    process = process._replace(view=_shared_view.get() or process.view)
    return pool.call(
        _JOBS, function, process, *arguments, writable=process.view.writable, **options
    )


def _result_of(outcome: Outcome, process: Process) -> Any:
    try:
        return outcome.value(process.words[0])
    except (OSError, ValueError) as problem:
        raise InputError(f"{process.words[0]} cannot be run: {problem}") from None


def run(
    process: Process, limits: Limits, doing: str = "Compiling"
) -> "subprocess.CompletedProcess[bytes]":
    """Run a program to its end, whatever its exit code."""
    done: subprocess.CompletedProcess[bytes] = _result_of(
        _call("run", process, limits=limits, doing=doing), process
    )
    return done


def log(process: Process, path: str, limits: Limits, banner: bytes = b"") -> Logged | str:
    """See `compiler_jobs.log`. If a limit stopped it, gives the end of a sentence that says so.

    The program may write in the folder of `path`, so that must be a temporary one.
    """
    view = process.view._replace(writable=(*process.view.writable, str(Path(path).parent)))
    process = process._replace(view=view)
    outcome = _call("log", process, path, banner, limits=limits, doing="Compiling")
    if outcome.limit_passed:
        return outcome.cause()
    done: Logged = _result_of(outcome, process)
    return done


def capture(process: Process, limits: Limits) -> Captured:
    """Run a compiler that loads our plugin, as far as its first pass."""
    outcome = _call("host", process, "capture", Request(), LOG_FD, limits=limits, doing="Compiling")
    if outcome.limit_passed or outcome.result:
        _result_of(outcome, process)
    ir, saved = (b"".join(outcome.log.documents(k)) for k in (Document.MODULE, Document.FILE))
    return Captured(ir if outcome.is_done else b"", saved, outcome.output.decode(errors="replace"))


def host(job: str, request: Request, *arguments: object, **options: Any) -> Outcome:
    """Have the compiler that a request names do one of our jobs. `options` are `pool.call`'s."""
    view = View()
    if isinstance(request, ProgramRequest) and request.loaded_files:
        view = request.loaded_files.view()
        request.loaded_files.require_files_named_in(request.host[1:])
    # If the command's folder is gone, the overlay has any profile that lay there.
    is_there = view.entries or os.path.isdir(request.host_folder)  # noqa: PTH112
    folder = request.host_folder if is_there else ""
    compiler = Process(
        request.host, folder, environment_of(request), view=view, captures_files=True
    )
    return _call("host", compiler, job, for_worker(request), LOG_FD, *arguments, **options)
