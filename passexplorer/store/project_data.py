"""The tables of a project, as plain data.

A missing number means that it is not known, and a note says why. It never stands for zero.
"""

from dataclasses import dataclass

import pandas as pd

from passexplorer.support.frames import frame

# A row for each file, in the build's order. With link-time optimisation, one more is `LINK`'s.
FILE_COLUMNS = {
    "file": str,
    "front_end_seconds": float,
    "optimiser_seconds": float,
    "back_end_seconds": float,
    "seconds": float,
    "code_bytes": "Int64",
    "data_bytes": "Int64",
    "functions": "Int64",
    "error": str,
}
# A row for each function in each file, the largest first. One that was inlined everywhere has its
# time, and 0 bytes. `copies` is the number of files whose code has this same inline function or
# template instance. The linker keeps one of those, so only one of their rows is `is_first_copy`.
FUNCTION_COLUMNS = {
    "file": str,
    "function": str,
    "source_name": str,
    "seconds": float,
    "code_bytes": "Int64",
    "stack_bytes": "Int64",
    "spills": "Int64",
    "copies": "Int64",
    "is_first_copy": bool,
}
# A row for each pass and analysis, the slowest first. `stage` is "optimiser" or "back end".
TIMING_COLUMNS = {
    "name": str,
    "seconds": float,
    "runs": "Int64",
    "stage": str,
    "is_analysis": bool,
    "slowest_file": str,
}
# A row for each distinct remark, in the order of their rank. `location` is "path:line:column", and
# `file` and `function` say where it ranks highest. `count` is how often the compiler made it.
REMARK_COLUMNS = {
    "file": str,
    "function": str,
    "source_name": str,
    "location": str,
    "kind": str,
    "pass": str,
    "message": str,
    "loop_depth": "Int64",
    "hotness": "Int64",
    "count": "Int64",
    "is_own": bool,
}
# What the `file` column calls the work that the linker did for no one file. It has no trace.
LINK = "(link)"


@dataclass(frozen=True, kw_only=True, eq=False)
class ProjectData:
    """A project's title, its four tables, and what the user should know about them."""

    title: str
    files: pd.DataFrame
    functions: pd.DataFrame
    timings: pd.DataFrame
    remarks: pd.DataFrame
    # Whole sentences: what was assumed or replaced, and why a column is empty.
    notes: tuple[str, ...] = ()

    @classmethod
    def empty(cls, title: str) -> "ProjectData":
        """Return the data of a project with no rows."""
        return cls(
            title=title,
            files=frame([], FILE_COLUMNS),
            functions=frame([], FUNCTION_COLUMNS),
            timings=frame([], TIMING_COLUMNS),
            remarks=frame([], REMARK_COLUMNS),
        )
