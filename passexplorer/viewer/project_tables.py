"""The tables that an overview shows of a project, or of a comparison of two."""

import pandas as pd

from passexplorer.store.project_data import ProjectData
from passexplorer.viewer.project_rows import ProjectTable, ShownColumn

_FILE = ShownColumn("file", "file", "name")
_FUNCTION = ShownColumn("source_name", "function", "name")
_ERROR = ShownColumn("error", "error", "code")
_OPEN_FUNCTION = "Open this function's trace"
_CODE_HELP = "Bytes of machine code."
_FUNCTION_COLUMNS = [
    _FUNCTION,
    _FILE,
    ShownColumn("code_bytes", "bytes", "number", f"{_CODE_HELP} 0 if it was inlined everywhere."),
    ShownColumn("seconds", "time", "duration", "CPU time of the passes that ran on it."),
    ShownColumn("stack_bytes", "stack", "number", "Bytes in its stack frame."),
    ShownColumn("spills", "spills", "number", "Spills that the register allocator made."),
    ShownColumn("copies", "copies", "number", "How many files compile this same function."),
]
_FILE_COLUMNS = [
    _FILE,
    ShownColumn("code_bytes", "code", "number", _CODE_HELP),
    ShownColumn("data_bytes", "data", "number", "Bytes of data."),
    ShownColumn("functions", "functions", "number"),
    ShownColumn("seconds", "time", "duration", "CPU time of the whole compile."),
    ShownColumn("front_end_seconds", "front end", "duration"),
    ShownColumn("optimiser_seconds", "optimiser", "duration"),
    ShownColumn("back_end_seconds", "back end", "duration"),
    ShownColumn("status", "status", "badge"),
]
_PASS_COLUMNS = [
    ShownColumn("name", "pass", "name"),
    ShownColumn("seconds", "time", "duration"),
    ShownColumn("share", "share", "share", "Its part of the time of the rows that are listed."),
    ShownColumn("runs", "runs", "number"),
    ShownColumn("stage", "stage", "name"),
]
_REMARK_COLUMNS = [
    ShownColumn("location", "location", "name"),
    ShownColumn("kind", "kind", "badge"),
    ShownColumn("message", "message", "prose"),
    ShownColumn("pass", "pass", "name"),
    _FUNCTION,
    ShownColumn("hotness", "hotness", "number", "How often the code ran, by the profile."),
    ShownColumn("loop_depth", "depth", "number", "How many loops it is in."),
    ShownColumn("count", "times", "number", "How often the compiler made this remark."),
]
_CHANGE_COLUMNS = [
    ShownColumn("code_bytes_change", "change", "change", "Bytes of machine code, b less a."),
    ShownColumn("code_bytes_a", "bytes a", "number"),
    ShownColumn("code_bytes_b", "bytes b", "number"),
]
_TIME_CHANGE_COLUMNS = [
    ShownColumn("seconds_a", "time a", "duration"),
    ShownColumn("seconds_b", "time b", "duration"),
]


def has_error(files: pd.DataFrame) -> pd.Series:
    """Return for each file whether it failed to compile."""
    return files["error"].fillna("") != ""


def _failure_tables(files: pd.DataFrame) -> list[ProjectTable]:
    """Return the table of the files that failed, or none if no file did."""
    failed = files[has_error(files)]
    if failed.empty:
        return []
    columns = [_FILE, _ERROR]
    return [ProjectTable(name="failed", label="Failed", noun="error", rows=failed, columns=columns)]


def _with_status(files: pd.DataFrame) -> pd.DataFrame:
    """Return a table of files with a column that marks the failed ones, which come first."""
    marked = files.assign(status=has_error(files).map({True: "failed", False: ""}))
    return marked.sort_values("status", ascending=False, kind="stable")


def tables_of_project(data: ProjectData) -> list[ProjectTable]:
    """Return the tables of a project, in the order of their tabs."""
    copies = data.functions["copies"]
    has_copies = bool((copies > 1).any())
    timings = data.file_timings
    stages = timings["stage"].mask(timings["is_analysis"], timings["stage"] + " analysis")
    return [
        ProjectTable(
            name="functions",
            label="Functions",
            noun="function",
            rows=data.functions if has_copies else data.functions.assign(copies=None),
            columns=_FUNCTION_COLUMNS,
            spot_columns={"function": "function"},
            link_tooltip=_OPEN_FUNCTION,
        ),
        ProjectTable(
            name="files",
            label="Files",
            noun="file",
            rows=_with_status(data.files.sort_values("code_bytes", ascending=False, kind="stable")),
            columns=_FILE_COLUMNS,
            link_tooltip="Open this file's trace",
        ),
        ProjectTable(
            name="passes",
            label="Passes",
            noun="pass",
            rows=timings.assign(
                stage=stages, share=0.0, pass_name=timings["name"].mask(timings["is_analysis"], "")
            ),
            columns=_PASS_COLUMNS,
            spot_columns={"passName": "pass_name", "function": "slowest_function"},
            link_tooltip="Open the file in which this took longest",
            is_summed=True,
        ),
        ProjectTable(
            name="remarks",
            label="Remarks",
            noun="remark",
            rows=data.remarks,
            columns=_REMARK_COLUMNS,
            spot_columns={
                "function": "function",
                "identifier": "identifier",
                "path": "path",
                "line": "line",
                "message": "message",
            },
            link_tooltip="Open this remark's step and line",
        ),
        *_failure_tables(data.files),
    ]


def with_errors_joined(files: pd.DataFrame) -> pd.DataFrame:
    """Return the files of a comparison with a column `error`, which has those of both sides."""
    errors = [
        "\n".join(f"In {side}: {error}" for side, error in zip("ab", pair, strict=True) if error)
        for pair in files[["error_a", "error_b"]].fillna("").to_numpy().tolist()
    ]
    return files.assign(error=pd.Series(errors, index=files.index, dtype=str))


def changed_functions_table(functions: pd.DataFrame) -> ProjectTable:
    """Return the table of the functions that differ between two projects."""
    return ProjectTable(
        name="functions",
        label="Changed functions",
        noun="changed function",
        rows=functions,
        columns=[
            _FUNCTION,
            _FILE,
            *_CHANGE_COLUMNS,
            ShownColumn("stack_change", "stack ±", "change", "Bytes in its frame, b less a."),
            ShownColumn("spills_change", "spills ±", "change", "Spills, b less a."),
            ShownColumn("status", "status", "badge"),
        ],
        spot_columns={"function": "function"},
        link_tooltip="Compare this function's traces",
    )


def tables_of_comparison(functions: pd.DataFrame, files: pd.DataFrame) -> list[ProjectTable]:
    """Return the tables of a comparison of projects. `files` is from `with_errors_joined`."""
    functions = functions.assign(
        stack_change=functions["stack_bytes_b"] - functions["stack_bytes_a"],
        spills_change=functions["spills_b"] - functions["spills_a"],
        status=functions["change"].where(functions["change"] != "changed", ""),
    )
    by_change = files.sort_values("code_bytes_change", key=abs, ascending=False, kind="stable")
    return [
        changed_functions_table(functions),
        ProjectTable(
            name="files",
            label="Files",
            noun="file",
            rows=_with_status(by_change),
            columns=[
                _FILE,
                *_CHANGE_COLUMNS,
                ShownColumn("functions_changed", "changed functions", "number"),
                *_TIME_CHANGE_COLUMNS,
                ShownColumn("status", "status", "badge"),
            ],
            link_tooltip="Compare this file's traces",
        ),
        *_failure_tables(files),
    ]
