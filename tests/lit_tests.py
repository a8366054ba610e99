"""Runs a lit test's RUN lines with LLVM's own opt and FileCheck."""

import re
import shlex
import subprocess

from oracles import tool


def run_lines(path):
    """Returns the command of each RUN line of a lit test."""
    lines = re.findall(r"RUN:(.*)", path.read_text())
    assert lines
    return lines


def complaints(path, *, without_the_pass=False):
    """Runs a test's RUN lines, and returns what each one that fails prints.

    With `without_the_pass`, opt only verifies the input.
    """
    messages = []
    for line in run_lines(path):
        if without_the_pass:
            line = re.sub(r"-passes=\S+", "-passes=verify", line)
        line = re.sub("%[s%]", lambda m: "%" if m[0] == "%%" else shlex.quote(str(path)), line)
        line = line.replace(" opt ", f" {shlex.quote(tool('opt'))} ", 1)
        line = line.replace("| FileCheck", f"| {shlex.quote(tool('FileCheck'))} --dump-input=never")
        command = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        # 2 is for a file that FileCheck cannot make sense of.
        assert done.returncode in (0, 1), done.stderr[-2000:]
        if done.returncode == 1:
            messages.append(done.stderr or "failed")
    return messages
