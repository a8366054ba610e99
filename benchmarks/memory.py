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


def _peaks(command: list[str]) -> tuple[int, int]:
    """Return the peak MB of a command and its descendants, less the byte count that it prints.

    The first figure adds up resident sizes. The second counts once the pages of files that a worker
    and its forked child both map.
    """
    summed = once = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                workers = [child.memory_info() for child in process.children(recursive=True)]
                total = process.memory_info().rss + sum(worker.rss for worker in workers)
                mapped = sorted(worker.shared for worker in workers)
                summed = max(summed, total)
                once = max(once, total - sum(mapped[:-1]))
            time.sleep(0.002)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        at_start = int(process.stdout.read() or 0)
    return (summed - at_start) // 2**20, (once - at_start) // 2**20


def memory(path: Path, pipeline: str, baseline: list[str]) -> str:
    """Describe the ratio of the workers' memory plus the kernel's growth to a command's memory."""
    summed, once = _peaks([sys.executable, "-c", _KERNEL, str(path), pipeline])
    base, _ = _peaks(baseline)
    return (
        f"{summed / base:.2f}x ({summed} MB against {base} MB); "
        f"{once / base:.2f}x with shared pages counted once"
    )
