"""Runs a compiler, so that it is bound by a job's limits and dies with the kernel."""

import contextlib
import importlib.util
import json
import os
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.request import Request
from passexplorer.engine.worker import LOG_FD

# In a command's words, this stands for a folder that is removed when the job ends.
WORK = "\0"
# Ours, which native/plugin/Plugin.cpp describes.
PLUGIN = f"{WORK}/recorder.plugin"
# A file that holds the process's `text`.
TEXT = f"{WORK}/text"
# A file for what a program makes.
OUTPUT = f"{WORK}/output"
# rustc loads a plugin only with this.
_UNSTABLE_RUSTC = {"RUSTC_BOOTSTRAP": "1"}


class Process(NamedTuple):
    """A program to run, without a shell."""

    words: tuple[str, ...]
    folder: str = ""
    environment: tuple[tuple[str, str], ...] = ()
    text: bytes = b""  # its standard input
    # Whether the files that it writes outside WORK are kept out of the file system.
    captures_files: bool = False


def _work_folder() -> Path:
    return Path(os.environ["TMPDIR"], "work")


class Logged(NamedTuple):
    """How a program that printed a log ended."""

    code: int
    output: bytes  # what it wrote to OUTPUT


def _start(
    process: Process, more: Mapping[str, str], output: int | None
) -> "subprocess.CompletedProcess[bytes]":
    work = _work_folder()
    work.mkdir(exist_ok=True)
    (work / "text").write_bytes(process.text)
    binding = importlib.util.find_spec("passexplorer._native")
    assert binding
    # By a link, since a path with a space in it can be neither preloaded nor given to rustc.
    plugin = Path(PLUGIN.replace(WORK, str(work)))
    plugin.symlink_to(Path(str(binding.origin)).with_name(plugin.name))
    environment = {**os.environ, **dict(process.environment), **more}
    if process.captures_files:
        preloaded = [*environment.get("LD_PRELOAD", "").split(), str(plugin)]
        environment |= {"LD_PRELOAD": " ".join(preloaded), "PASSEXPLORER_WORK": str(work)}
    return subprocess.run(
        [word.replace(WORK, str(work)) for word in process.words],
        cwd=process.folder or None,
        env=environment,
        input=process.text,
        stdout=output,
        stderr=output,
        pass_fds=[LOG_FD],
        check=False,
    )


def run(process: Process) -> "subprocess.CompletedProcess[bytes]":
    """Return what a program printed."""
    done = _start(process, {}, subprocess.PIPE)
    if done.returncode == -signal.SIGXFSZ:
        signal.raise_signal(signal.SIGXFSZ)
    return done


def log(process: Process, path: str, banner: bytes) -> Logged:
    """Write what a program prints to a file. Given a `banner`, stop it at the second of those."""
    (work := _work_folder()).mkdir()
    words = [word.replace(WORK, str(work)) for word in process.words]
    with (
        Path(path).open("wb") as file,
        subprocess.Popen(
            words,
            cwd=process.folder.replace(WORK, str(work)) or None,
            env={**os.environ, **dict(process.environment)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE if banner else file,
        ) as program,
    ):
        count = 0
        for line in program.stderr or ():
            if (count := count + (banner in line[: 2 * len(banner)])) == 2:
                program.kill()
                return Logged(0, b"")
            file.write(line)
    made = Path(OUTPUT.replace(WORK, str(work)))
    return Logged(program.returncode, made.read_bytes() if made.is_file() else b"")


def _as_json(name: str, value: object) -> object:
    if isinstance(value, bytes):
        (path := _work_folder() / name).write_bytes(value)
        return str(path)
    return sorted(value) if isinstance(value, frozenset) else value


def host(process: Process, job: str, request: Request, *arguments: object) -> None:
    """Have a compiler that loads our plugin do a job, and end as the compiler ends."""
    _work_folder().mkdir()
    fields = {name: _as_json(name, value) for name, value in vars(request).items()}
    order = _work_folder() / "job.json"
    order.write_text(json.dumps({"job": job, "arguments": arguments, "request": fields}))
    code = _start(process, {"PASSEXPLORER_JOB": str(order), **_UNSTABLE_RUSTC}, None).returncode
    if code < 0:
        # SIGKILL has no handler to reset.
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)
