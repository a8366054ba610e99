"""Peak memory, sampled from outside, in the same way for passexplorer and for opt."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

# A fresh kernel. It says how much it holds before it has started a worker.
_KERNEL = """
import psutil, sys
from passexplorer import run
print(psutil.Process().memory_info().rss, flush=True)
run(*sys.argv[1:]).steps
"""


def _peak(command: list[str]) -> int:
    """The most MB held at once by a command and its descendants, less the bytes that it prints."""
    most = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(each.memory_info().rss for each in family))
            time.sleep(0.002)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return (most - int(process.stdout.read() or 0)) // 2**20


def memory(path: Path, pipeline: str, baseline: list[str]) -> str:
    """The workers' memory and the kernel's growth, as a ratio to a command's."""
    ours, theirs = _peak([sys.executable, "-c", _KERNEL, str(path), pipeline]), _peak(baseline)
    return f"{ours / theirs:.2f}x ({ours} MB against {theirs} MB)"
