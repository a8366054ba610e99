"""Runs a front end, so that it is bound by a job's limits and dies with the kernel."""

import os
import subprocess

# In a command, this stands for a folder that is removed when the job ends.
SCRATCH = "\0scratch"


def compile_to_ir(command: list[str], source: bytes) -> "subprocess.CompletedProcess[bytes]":
    """Run a command with `source` on its standard input."""
    command = [os.environ["TMPDIR"] if word == SCRATCH else word for word in command]
    return subprocess.run(command, input=source, capture_output=True, check=False)
