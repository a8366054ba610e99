"""Runs a compiler, so that it is bound by a job's limits and dies with the kernel.

Every compiler starts here, in a job that may write only in its own folders, and with an overlay
that takes whatever else it writes.
"""

import contextlib
import dataclasses
import importlib.util
import json
import os
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine import overlay
from passexplorer.engine.process import LinkRequest
from passexplorer.engine.process import Process as Process
from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD

# In a command's words, this stands for a folder that is removed when the job ends.
WORK = "\0"
# Our plugin, which native/plugin/Plugin.cpp describes.
PLUGIN = f"{WORK}/recorder.plugin"
# A file that holds the process's `text`.
TEXT = f"{WORK}/text"
# The file to which a program is told to write its result.
OUTPUT = f"{WORK}/output"
# The file to which a host compiles, if its job goes on in a linker.
OBJECT = f"{WORK}/object.o"
# rustc loads a plugin only with this.
_UNSTABLE_RUSTC = {"RUSTC_BOOTSTRAP": "1"}
# A cache would answer in the compiler's place, and rustup would fetch a toolchain for one job.
_NO_CACHES = {"CCACHE_DISABLE": "1", "RUSTUP_AUTO_INSTALL": "0"}
# The prefixes of the environment variables that we set for every process.
OUR_VARIABLES = (*_NO_CACHES, "SCCACHE_SERVER_UDS", "TMPDIR", "LD_PRELOAD", "PASSEXPLORER_")


def _work_folder() -> Path:
    return Path(os.environ["TMPDIR"], "work")


class LogResult(NamedTuple):
    """How a program that printed a log ended."""

    code: int
    output: bytes  # what it wrote to OUTPUT


def _linked_into_work_folder(name: str) -> str:
    """Return a new link to one of our libraries, since a path with a space cannot be preloaded."""
    binding = importlib.util.find_spec("passexplorer._native")
    assert binding
    link = _work_folder() / name
    link.unlink(missing_ok=True)
    link.symlink_to(Path(str(binding.origin)).with_name(name))
    return str(link)


def subprocess_options(process: Process, extra_variables: Mapping[str, str]) -> dict[str, Any]:
    """Fill the work folder, and return the arguments with which subprocess starts the process."""
    work = _work_folder()
    work.mkdir(exist_ok=True)
    (work / "text").write_bytes(process.text)
    plugin = _linked_into_work_folder(Path(PLUGIN).name)
    variables = {**os.environ, **dict(process.view.variables), **dict(process.environment)}
    environment = {name: value for name, value in variables.items() if value is not None}
    environment |= {**extra_variables, **_NO_CACHES, "TMPDIR": os.environ["TMPDIR"]}
    # If a build script starts an sccache server, no build of the user's must find it.
    environment["SCCACHE_SERVER_UDS"] = str(work / "sccache")
    preloaded = environment.get("LD_PRELOAD", "").split()
    if process.captures_files:
        preloaded.append(plugin)
        environment["PASSEXPLORER_WORK"] = str(work)
    folder = process.folder.replace(WORK, str(work))
    if overlay.IS_AVAILABLE:
        preloaded.append(_linked_into_work_folder(overlay.LIBRARY))
        environment |= overlay.set_up(process.view, work.parent)
        folder = folder and overlay.working_folder(folder, process.view, work.parent)
    return {
        "args": [word.replace(WORK, str(work)) for word in process.words],
        "cwd": folder or None,
        "env": environment | {"LD_PRELOAD": " ".join(preloaded)},
    }


def _run_to_end(
    process: Process, extra_variables: Mapping[str, str], output: int | None
) -> "subprocess.CompletedProcess[bytes]":
    """Run a process, with `extra_variables` added to its environment, and wait for it to end."""
    return subprocess.run(
        **subprocess_options(process, extra_variables),
        input=process.text,
        stdout=output,
        stderr=output,
        pass_fds=[LOG_FD],
        check=False,
    )


def run(process: Process) -> "subprocess.CompletedProcess[bytes]":
    """Run a program to its end, and return its exit code and what it printed."""
    done = _run_to_end(process, {}, subprocess.PIPE)
    if done.returncode == -signal.SIGXFSZ:
        signal.raise_signal(signal.SIGXFSZ)
    return done


def log(process: Process, path: str, banner: bytes) -> LogResult:
    """Write what a program prints to a file. Stop it if it prints `banner` a second time."""
    options = subprocess_options(process, {})
    with (
        Path(path).open("wb") as file,
        (_work_folder() / "text").open("rb") as text,
        subprocess.Popen(
            **options,
            stdin=text,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE if banner else file,
        ) as program,
    ):
        banner_count = 0
        for line in program.stderr or ():
            if banner in line[: 2 * len(banner)]:
                banner_count += 1
            if banner_count == 2:
                program.kill()
                return LogResult(0, b"")
            file.write(line)
    output = Path(OUTPUT.replace(WORK, str(_work_folder())))
    return LogResult(program.returncode, output.read_bytes() if output.is_file() else b"")


def _as_json(name: str, value: object) -> object:
    """Return a request's field in a form for JSON. Bytes go to a file, whose path is returned."""
    if isinstance(value, bytes):
        path = _work_folder() / name
        path.write_bytes(value)
        return str(path)
    return sorted(value) if isinstance(value, frozenset) else value


def _link_as_json(link: LinkRequest) -> dict[str, object]:
    """Return what native/plugin/JobFile.h reads of a link, for the first of its processes."""
    work = str(_work_folder())
    has_compile = bool(link.later_processes)
    return {
        "is_compile": has_compile,
        "first_step": link.first_step,
        "state": f"{work}/state" if has_compile else "",
        "object": _as_json("followed_object", link.followed_object),
        "replacement": OBJECT.replace(WORK, work) if has_compile else "",
        "real_paths": dict(link.real_paths),
        "codegen_unit": link.codegen_unit,
        "own_crates": link.own_crates,
        "plugin": PLUGIN.replace(WORK, work),
    }


def _run_with_job(process: Process, description: Mapping[str, object]) -> int:
    """Run a process whose plugin is to do a job, and return its exit code."""
    path = _work_folder() / "job.json"
    path.write_text(json.dumps(description))
    return _run_to_end(process, {"PASSEXPLORER_JOB": str(path), **_UNSTABLE_RUSTC}, None).returncode


def host(process: Process, job: str, request: Request, *arguments: object) -> None:
    """Have a compiler that loads our plugin do a job, and end as the compiler ends.

    A job that it hands over goes on in the later processes of the request's link.
    """
    _work_folder().mkdir()
    names = (field.name for field in dataclasses.fields(Request))
    fields = {name: _as_json(name, getattr(request, name)) for name in names}
    description = {"job": job, "arguments": arguments, "request": fields}
    link: LinkRequest | None = getattr(request, "link", None)
    link_fields = _link_as_json(link) if link else None
    code = _run_with_job(process, {**description, "link": link_fields})
    # A job that ends as its handover begins has made the file, and left it empty.
    state = _work_folder() / "state"
    if link and link_fields and state.exists() and state.stat().st_size:
        later = {**description, "link": {**link_fields, "is_compile": False}}
        for later_process in link.later_processes:
            code = code or _run_with_job(later_process, later)
    if code < 0:
        # SIGKILL has no handler to reset.
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)
