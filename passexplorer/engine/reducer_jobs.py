"""Runs llvm-reduce, with the kernel as its test of what is interesting."""

import os
import subprocess
from pathlib import Path

from passexplorer.engine.worker import QUESTIONS_FD

# A shell can name only the first ten descriptors, so the socket is handed over as standard input.
_WITH_SOCKET = 'exec "$@" 9<&0 </dev/null'
# Asks about a file, and exits with the answer. With no one to answer, llvm-reduce must stop too.
_TEST = """printf '%s\\n' "$0" >&9 && read -r code <&9 && exit "$code"; kill -9 "$PPID" """


def list_delta_passes(program: str) -> str:
    """What llvm-reduce prints about its ways to cut a module down."""
    command = [program, "--print-delta-passes"]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    ).stdout


def reduce(program: str, module: bytes, only: str | None) -> "subprocess.CompletedProcess[bytes]":
    """Run llvm-reduce on a module, with all its delta passes or `only` some.

    It sends the kernel the path of each candidate, and the answer is 0 if that is interesting.
    """
    folder = Path(os.environ["TMPDIR"])
    (folder / "input").write_bytes(module)
    test = ["--test=/bin/sh", "--test-arg=-c", f"--test-arg={_TEST}"]
    options = ["-o", "output"]
    if only is not None:
        options.append(f"--delta-passes={only}")
    return subprocess.run(
        ["/bin/sh", "-c", _WITH_SOCKET, "sh", program, *test, *options, "input"],
        cwd=folder,
        # Otherwise, a crash of llvm-reduce would start llvm-symbolizer.
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
        stdin=QUESTIONS_FD,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
