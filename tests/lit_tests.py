"""Runs a lit test's RUN lines with LLVM's own opt and FileCheck."""

import functools
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from oracles import tool


@functools.cache
def file_check():
    """Debian's is beside opt, and conda-forge's in libexec. An older one does as well."""
    prefix = Path(tool("opt")).resolve().parents[1]
    places = [prefix / "bin/FileCheck", prefix / "libexec/llvm/FileCheck"]
    places += sorted(Path("/usr/lib").glob("llvm-*/bin/FileCheck"), reverse=True)
    found = next(filter(None, map(shutil.which, [*places, "FileCheck"])), None)
    assert found, "FileCheck is missing: sudo apt-get install llvm-22-tools"
    return str(found)


def run_lines(path):
    lines = re.findall(r"RUN:(.*)", path.read_text())
    assert lines
    return lines


def complaints(path, *, without_the_pass=False):
    """What the RUN lines that fail print."""
    said = []
    for line in run_lines(path):
        line = re.sub(r"-passes=\S+", "-passes=verify", line) if without_the_pass else line
        line = re.sub("%[s%]", lambda m: "%" if m[0] == "%%" else shlex.quote(str(path)), line)
        line = line.replace(" opt ", f" {shlex.quote(tool('opt'))} ", 1)
        line = line.replace("| FileCheck", f"| {shlex.quote(file_check())} --dump-input=never")
        command = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        # 2 is for a file that FileCheck cannot make sense of.
        assert done.returncode in (0, 1), done.stderr[-2000:]
        said += [done.stderr or "failed"] * done.returncode
    return said
