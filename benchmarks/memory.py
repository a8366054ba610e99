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
    """Return the peak MB of a command and its descendants, less the byte count that it prints."""
    most = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(member.memory_info().rss for member in family))
            time.sleep(0.002)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return (most - int(process.stdout.read() or 0)) // 2**20


def memory(path: Path, pipeline: str, baseline: list[str]) -> str:
    """Describe the ratio of the workers' memory plus the kernel's growth to a command's memory."""
    our_peak = _peak([sys.executable, "-c", _KERNEL, str(path), pipeline])
    their_peak = _peak(baseline)
    return f"{our_peak / their_peak:.2f}x ({our_peak} MB against {their_peak} MB)"
