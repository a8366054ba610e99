"""Says why a Python pass failed. This is done in the kernel, which has the cells' text."""

import json
import linecache
import re
import sys
import traceback

from passexplorer.ir.listing import without_attachments

_MOST_COMPLAINT_LINES = 12


def _place(file: str) -> str:
    """A notebook's name for a cell, or else the file."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return " ".join(shell.compile.format_code_name(file) or [file]) if shell else file


def _traceback(frames: list[tuple[str, int, str]]) -> str:
    own = [
        (_place(file), line, name, linecache.getline(file, line).strip())
        for file, line, name in frames
    ]
    lines = "".join(traceback.StackSummary.from_list(own).format())
    return re.sub(r'File "(Cell In ?\[\d+\])"', r"\1", lines)


def in_words(detail: str) -> str:
    """The end of a sentence that begins with the pass, given what python_jobs.py wrote."""
    said = json.loads(detail)
    if "broken" in said:
        lines = without_attachments(said["broken"]).strip().splitlines()
        rest = len(lines) - _MOST_COMPLAINT_LINES
        shown = [*lines[:_MOST_COMPLAINT_LINES], *[f"... and {rest:,} more lines"] * (rest > 0)]
        return "left IR that is not valid. LLVM's verifier says:\n" + "\n".join(shown)
    where = _traceback(said["frames"])
    if "error" in said:
        return f"raised an exception:\nTraceback (most recent call last):\n{where}{said['error']}"
    return (
        f"ran past the time limit of {said['seconds']:g} s. It may be in an endless loop:\n{where}"
        "To allow more, pass limits=px.Limits(seconds=...)."
    )
