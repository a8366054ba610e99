"""What the kernel can ask of the user's compilers. Each call runs one in a confined worker."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine import overlay, pool, resources
from passexplorer.engine.compiler_jobs import LogResult, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.overlay import Lookups, View
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD
from passexplorer.errors import InputError
from passexplorer.store.schema import Document

_JOBS = "passexplorer.engine.compiler_jobs"
_shared_view: ContextVar[View | None] = ContextVar("shared_view", default=None)


class CapturedModule(NamedTuple):
    """A module as a front end made it."""

    ir: bytes  # as text; empty if the compiler did not get so far
    saved: bytes = b""  # see native/driver/SavedModule.h
    printed: str = ""
    # For one of rustc's codegen units, the JSON that native/plugin/RustcUnits.h describes.
    description: bytes = b""


def environment_of(request: Request) -> tuple[tuple[str, str], ...]:
    """Return the NAME=value words of the command behind a request."""
    return ProgramRequest.of(request).environment


def for_worker(request: Request) -> Request:
    """Return a copy of a request to send to a job, without the contents of the user's files."""
    return ProgramRequest.of(request).for_worker()


@contextlib.contextmanager
def listing_lookups(view: View) -> Iterator[Lookups]:
    """Within the block, record the paths and variables that each program looks up.

    Each program sees the files through `view` (see overlay.py). The `Lookups` that this yields are
    filled in when the block ends.
    """
    lookups = Lookups(set(), set())
    with resources.explained():
        scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
        path = Path(scratch.name, "lookups")
        path.touch()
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
    """Run a function of compiler_jobs.py in a worker, in the view of any `listing_lookups`."""
    if shared := _shared_view.get():
        writable = (*shared.writable, *process.view.writable)
        process = process._replace(view=shared._replace(writable=writable))
    return pool.call(
        _JOBS, function, process, *arguments, writable=process.view.writable, **options
    )


def _result_of(outcome: Outcome, process: Process) -> Any:
    """Return what a job returned. Raises `InputError` if its program could not be started."""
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


def log(process: Process, path: str, limits: Limits, banner: bytes = b"") -> LogResult | str:
    """Run a program, and write what it prints to a file. Returns its exit code and its result.

    If a limit stopped it, this returns the end of a sentence that says so. Given a `banner`, the
    program is stopped when it prints that a second time. It may write in the folder of `path`, so
    that must be a temporary one.
    """
    view = process.view._replace(writable=(*process.view.writable, str(Path(path).parent)))
    process = process._replace(view=view)
    outcome = _call("log", process, path, banner, limits=limits, doing="Compiling")
    if outcome.limit_passed:
        return outcome.cause()
    done: LogResult = _result_of(outcome, process)
    return done


def capture(process: Process, limits: Limits) -> CapturedModule:
    """Run a compiler that loads our plugin, as far as its first pass."""
    outcome = _call("host", process, "capture", Request(), LOG_FD, limits=limits, doing="Compiling")
    if outcome.limit_passed or outcome.result:
        _result_of(outcome, process)
    ir = b"".join(outcome.log.documents(Document.MODULE)) if outcome.is_done else b""
    saved = b"".join(outcome.log.documents(Document.FILE))
    return CapturedModule(ir, saved, outcome.output.decode(errors="replace"))


def capture_each(process: Process, limits: Limits) -> tuple[list[CapturedModule], str]:
    """Run a rustc that loads our plugin. Returns its codegen units, and what it printed."""
    outcome = _call(
        "host", process, "capture_units", Request(), LOG_FD, limits=limits, doing="Compiling"
    )
    if outcome.limit_passed or outcome.result:
        _result_of(outcome, process)
    printed = outcome.output.decode(errors="replace")
    if outcome.code != 0:
        return [], printed or f"It {outcome.cause()}"
    kinds = (Document.MODULE, Document.FILE, Document.ANSWER)
    documents = zip(*(map(bytes, outcome.log.documents(kind)) for kind in kinds), strict=True)
    units = [CapturedModule(ir, saved, "", description) for ir, saved, description in documents]
    return units, printed


def host(job: str, request: Request, *arguments: object, **options: Any) -> Outcome:
    """Have the compiler that a request names do one of our jobs. `options` are `pool.call`'s."""
    view = View()
    request = ProgramRequest.of(request)
    if request.loaded_files:
        view = request.loaded_files.view()
        request.loaded_files.require_files_named_in(request.host[1:])
    # If the command's folder is gone, the overlay has any profile that lay there.
    has_folder = view.entries or os.path.isdir(request.host_folder)  # noqa: PTH112
    folder = request.host_folder if has_folder else ""
    text = request.link.source_text if request.link else b""
    compiler = Process(request.host, folder, request.environment, text, view, captures_files=True)
    return _call("host", compiler, job, request.for_worker(), LOG_FD, *arguments, **options)
