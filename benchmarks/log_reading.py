"""Measures how fast a log is read, and in how much memory. It can be run by itself."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from oracles import tool
from real_code import real
from timing import report

_ROUNDS, _COPIES = 3, 20
# Each log's program, and the command that prints it.
_LOGS = {
    "after": ("bmp-g", "opt", "-print-after-all"),
    "changed": ("bmp-g", "opt", "-print-changed"),
    "modules": ("rects", "opt", "-print-after-all", "-print-module-scope"),
    "machine": ("containers", "llc", "-print-after-all"),
}
# A fresh kernel, which has read a line's worth of log, so that it knows the passes' names. The
# reader works in the kernel alone, so its CPU time is all the time, whatever else is running.
_KERNEL = """
import psutil, re, sys, time
from pathlib import Path
from passexplorer import read_log
read_log(sys.argv[1]).steps
before, start = psutil.Process().memory_info().rss, time.process_time()
read_log(sys.argv[2]).steps
peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
print(time.process_time() - start, peak - before)
"""
_WARM_UP_LOG = "*** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n"


def _write_log(path: Path, program: str, printer: str, *options: str) -> None:
    ir = real(program).ir.encode()
    if printer == "llc":
        ir = subprocess.check_output([tool("opt"), "-O2"], input=ir)
    command = [tool(printer), "-O2", *options, "-o", f"{path}.out"]
    with path.open("wb") as log:
        subprocess.run(command, input=ir, stderr=log, check=True)


def _report_reading(name: str, path: Path, rounds: int) -> None:
    warm_up = path.with_name("first.log")
    warm_up.write_text(_WARM_UP_LOG)
    command = [sys.executable, "-c", _KERNEL, str(warm_up), str(path)]
    rows = [map(float, subprocess.check_output(command).split()) for _ in range(rounds)]
    seconds, growth = map(statistics.median, zip(*rows, strict=True))
    size = path.stat().st_size
    memory = f"{growth / 1e6:.0f} MB of memory, {growth / size:.2f} of its size"
    report(name, f"log of {size / 1e6:.0f} MB", f"{size / 1e6 / seconds:.1f} MB/s; {memory}")


def reading_logs(folder: Path) -> None:
    """Report on each kind of log, and on one repeated as a build of several files would."""
    one, several = folder / "one.log", folder / "several.log"
    for name, recipe in _LOGS.items():
        _write_log(one, *recipe)
        _report_reading(name, one, _ROUNDS)
        if name == "after":
            with several.open("wb") as copies:
                for _ in range(_COPIES):
                    with one.open("rb") as copy:
                        shutil.copyfileobj(copy, copies)
            _report_reading(f"{name} x{_COPIES}", several, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reading_logs(Path(scratch))
