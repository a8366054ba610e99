"""Says why a Python pass failed. This is done in the kernel, which has the cells' text."""

import json

from passexplorer.errors import traceback_of
from passexplorer.ir.listing import without_attachments

_MOST_COMPLAINT_LINES = 12


def in_words(detail: str) -> str:
    """The end of a sentence that begins with the pass, given what python_jobs.py wrote."""
    said = json.loads(detail)
    if "broken" in said:
        lines = without_attachments(said["broken"]).strip().splitlines()
        rest = len(lines) - _MOST_COMPLAINT_LINES
        shown = [*lines[:_MOST_COMPLAINT_LINES], *[f"... and {rest:,} more lines"] * (rest > 0)]
        return "left IR that is not valid. LLVM's verifier says:\n" + "\n".join(shown)
    where = traceback_of(said["frames"])
    if "error" in said:
        return f"raised an exception:\nTraceback (most recent call last):\n{where}{said['error']}"
    return (
        f"ran past the time limit of {said['seconds']:g} s. It may be in an endless loop:\n{where}"
        "To allow more, pass limits=px.Limits(seconds=...)."
    )
