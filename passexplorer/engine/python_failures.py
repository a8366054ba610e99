"""Says why a Python pass failed. This is done in the kernel, which has the cells' text.

A `detail` is the JSON that python_jobs.py or native/ir/PythonPass.cpp wrote.
"""

import json

from passexplorer.errors import traceback_of
from passexplorer.ir.listing import without_attachments

_MOST_COMPLAINT_LINES = 12
_MOST_PRINTED_LINES, _MOST_PRINTED_BYTES = 20, 2000


def limit_passed(detail: str) -> str | None:
    """The end of a sentence that names the limit that the pass was stopped at, if it was."""
    failure = json.loads(detail)
    if "seconds" in failure:
        return f"ran past the time limit of {failure['seconds']:g} s"
    if "megabytes" in failure:
        return f"printed more than {failure['megabytes']:g} MB"
    return None


def _reason(detail: str) -> str:
    """The end of a sentence that says how a pass failed: invalid IR, an exception or a limit."""
    failure = json.loads(detail)
    if "broken" in failure:
        lines = without_attachments(failure["broken"]).strip().splitlines()
        if (rest := len(lines) - _MOST_COMPLAINT_LINES) > 0:
            lines[-rest:] = [f"... and {rest:,} more lines"]
        return "left IR that is not valid. LLVM's verifier says:\n" + "\n".join(lines)
    where = traceback_of(failure["frames"])
    if "error" in failure:
        heading = "raised an exception:\nTraceback (most recent call last):"
        return f"{heading}\n{where}{failure['error']}"
    setting = "seconds" if "seconds" in failure else "memory_mb"
    return (
        f"{limit_passed(detail)}. It may be in an endless loop. It was stopped at:\n{where}"
        f"To allow more, pass limits=px.Limits({setting}=...)."
    )


def in_words(detail: str, printed: bytes) -> str:
    """The end of a sentence that says how a pass failed, then the last that it printed."""
    if not printed.strip():
        return _reason(detail)
    lines = printed[-_MOST_PRINTED_BYTES:].decode(errors="replace").splitlines()
    heading = "It printed:"
    if len(lines) > _MOST_PRINTED_LINES or len(printed) > _MOST_PRINTED_BYTES:
        heading = "The end of what it printed follows. The error's .output has all of it."
    return "\n".join([_reason(detail), heading, *lines[-_MOST_PRINTED_LINES:]])
