"""The tables of a project, as plain data.

A missing number means that it is not known, and a note says why. It never stands for zero.
"""

from dataclasses import dataclass

import pandas as pd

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
# time, and 0 bytes. `copies` is the number of files that compile this same function, as they do an
# inline one or a template's instance. Where the linker keeps only one of the copies, the rows of
# the others are not `is_first_copy`. `location` is the "path:line" of its definition.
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
    "location": str,
}
# A row for each pass and analysis, the slowest first. `stage` is "optimiser" or "back end".
TIMING_COLUMNS = {
    "name": str,
    "seconds": float,
    "runs": "Int64",
    "stage": str,
    "is_analysis": bool,
    "slowest_file": str,
    "slowest_function": str,
}
# The same times, with a row for each pass in each file.
FILE_TIMING_COLUMNS = {
    "file": str,
    "name": str,
    "seconds": float,
    "runs": "Int64",
    "stage": str,
    "is_analysis": bool,
    "slowest_function": str,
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
    "identifier": str,
    "path": str,
    "line": "Int64",
}
# What the `file` column calls the work that the linker did for no one file. It has no trace.
LINK = "(link)"


@dataclass(frozen=True, kw_only=True, eq=False)
class ProjectData:
    """A project's title, its tables, and what the user should know about them."""

    title: str
    files: pd.DataFrame
    functions: pd.DataFrame
    timings: pd.DataFrame
    remarks: pd.DataFrame
    file_timings: pd.DataFrame
    # Whole sentences: what was assumed or replaced, and why a column is empty.
    notes: tuple[str, ...] = ()
