"""A recording's DataFrames."""

import numpy as np
import pandas as pd

from passexplorer.engine.log import SCOPES, Frame
from passexplorer.frames import TEXT
from passexplorer.trace.recording import Recording, Table, table

WHOLE_MODULE = "module"


def _text(strings: list[str], numbers: Table, empty: str | None = None) -> pd.Series:
    """The strings with these numbers. `empty` stands for the empty one."""
    return pd.Series(pd.array([empty, *strings[1:]], dtype=TEXT).take(numbers))


def where(recording: Recording, begin: np.void) -> str:
    """What a step ran on, in words, given its row of `recording.begun`."""
    function, unit = (recording.strings[begin[field]] for field in ("function", "unit"))
    if SCOPES[begin["scope"]] == "loop":
        return f"loop {unit} in {function}"
    return unit or f"the {WHOLE_MODULE}"


def steps(recording: Recording) -> pd.DataFrame:
    """A row for each finished step."""
    begins, ends, strings = recording.begins, recording.ends, recording.strings
    columns = {
        "name": _text(recording.names, begins["name"]),
        "class_name": _text(strings, begins["class_name"]),
        "scope": pd.Categorical.from_codes(begins["scope"], pd.Index(SCOPES)),
        "function": _text(strings, begins["function"]),
        "unit": _text(strings, begins["unit"], WHOLE_MODULE),
        "changed": ends["changed"].astype(bool),
        "skipped": ends["skipped"].astype(bool),
        "seconds": ends["nanoseconds"] / 1e9,
        "instructions_before": begins["instructions"],
        "instructions_after": ends["instructions"],
        "blocks_before": begins["blocks"],
        "blocks_after": ends["blocks"],
    }
    return pd.DataFrame(columns).rename_axis("step")


def timings(recording: Recording) -> pd.DataFrame:
    """A row for each pass and each analysis, slowest first."""
    ran = recording.ends["skipped"] == 0
    analyses = table(recording.log, Frame.ANALYSES)
    kinds = np.repeat(["pass", "analysis"], [int(ran.sum()), len(analyses)])
    names = np.concatenate([recording.begins["name"][ran], analyses["name"]])
    nanoseconds = np.concatenate([recording.ends["nanoseconds"][ran], analyses["nanoseconds"]])
    laps = pd.DataFrame(
        {
            "name": _text(recording.names, names),
            "kind": pd.array(kinds, dtype=TEXT),
            "seconds": nanoseconds / 1e9,
        }
    )
    totals = laps.groupby(["name", "kind"]).agg(
        runs=("seconds", "size"), seconds=("seconds", "sum")
    )
    totals["share"] = totals["seconds"] / totals["seconds"].sum()
    return totals.sort_values("seconds", ascending=False).reset_index()


def remarks(recording: Recording, rows: Table) -> pd.DataFrame:
    """These rows of `recording.remarks`."""
    parts = rows[["message", "header", "line"]].tolist()
    messages = [f"{text} (at {header}:{line})" if header else text for text, header, line in parts]
    return pd.DataFrame(
        {
            "step": rows["step"],
            "name": _text(recording.names, recording.begins["name"][rows["step"]]),
            "kind": pd.array(rows["kind"], dtype=TEXT),
            "function": pd.array(rows["function"], dtype=TEXT),
            "line": pd.arrays.IntegerArray(rows["line"].copy(), rows["line"] == 0),
            "message": pd.array(messages, dtype=TEXT),
        }
    )
