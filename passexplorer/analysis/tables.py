"""A recording's DataFrames."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from passexplorer.frames import TEXT, frame
from passexplorer.ir.listing import Listing
from passexplorer.ir.values import Function, opcodes_in
from passexplorer.progress import progress
from passexplorer.store.data import SCOPES, WHOLE_MODULE, TraceData
from passexplorer.store.replayer import Remark
from passexplorer.store.rows import Rows

_COUNTS = [f"{what}_{when}" for what in ("instructions", "blocks") for when in ("before", "after")]


def _text(strings: list[str], numbers: Rows, empty: str | None = None) -> pd.Series:
    """The strings with these numbers. `empty` stands for the empty one."""
    return pd.Series(pd.array([empty, *strings[1:]], dtype=TEXT).take(numbers))


def steps(data: TraceData) -> pd.DataFrame:
    """A row for each finished step."""
    rows, strings = data.steps, data.strings
    columns = {
        "name": _text(strings, rows["name"]),
        "class_name": _text(strings, rows["class_name"]),
        "scope": pd.Categorical.from_codes(rows["scope"].astype(np.int8), pd.Index(SCOPES)),
        "function": _text(strings, rows["function"]),
        "unit": _text(strings, rows["unit"], WHOLE_MODULE),
        "changed": rows["changed"].copy(),
        "skipped": rows["skipped"].copy(),
        "seconds": rows["nanoseconds"] / 1e9,
        **{name: rows[name].astype(np.int64) for name in _COUNTS},
    }
    return pd.DataFrame(columns).rename_axis("step")


def timings(data: TraceData) -> pd.DataFrame:
    """A row for each pass and each analysis, slowest first."""
    ran, analyses = data.steps[~data.steps["skipped"]], data.analyses
    kinds = np.repeat(["pass", "analysis"], [len(ran), len(analyses)])
    laps = pd.DataFrame(
        {
            "name": _text(data.strings, np.concatenate([ran["name"], analyses["name"]])),
            "kind": pd.array(kinds, dtype=TEXT),
            "seconds": np.concatenate([ran["nanoseconds"], analyses["nanoseconds"]]) / 1e9,
        }
    )
    totals = laps.groupby(["name", "kind"]).agg(
        runs=("seconds", "size"), seconds=("seconds", "sum")
    )
    totals["share"] = totals["seconds"] / totals["seconds"].sum()
    return totals.sort_values("seconds", ascending=False).reset_index()


def message_of(remark: Remark) -> str:
    """What it says, and where, if that is not in the program's own file."""
    return remark.message + f" (at {remark.header}:{remark.line})" * bool(remark.header)


def remarks(data: TraceData, found: Iterable[Remark]) -> pd.DataFrame:
    """A row for each of these."""
    names = data.steps["name"]
    rows = (
        (r.step, data.strings[names[r.step]], r.kind, r.function, r.line or None, message_of(r))
        for r in found
    )
    text = dict.fromkeys(("name", "kind", "function"), str)
    return frame(rows, {"step": int, **text, "line": "Int64", "message": str})


def opcodes(listing: Listing) -> pd.DataFrame:
    """How many instructions have each opcode, commonest first."""
    return frame(Counter(opcodes_in(listing)).most_common(), {"opcode": str, "count": int})


def _instruction_rows(function: Function) -> Iterator[tuple[object, ...]]:
    for each in function.instructions:
        where = each.location
        place = (where.file, where.line or None, where.column or None) if where else (None,) * 3
        own = each.name or None, each.opcode, each.type, [*map(str, each.operands)], len(each.users)
        yield function.name, each.block.name, *own, *place, each.text


def instructions(functions: Iterable[Function]) -> pd.DataFrame:
    """A row for each instruction of these functions."""
    rows: list[tuple[object, ...]] = []
    with progress("Reading the IR", "instruction") as report:
        for function in functions:
            rows += _instruction_rows(function)
            report(len(rows))
    text = dict.fromkeys(("function", "block", "name", "opcode", "type"), str)
    place = {"file": str, "line": "Int64", "column": "Int64"}
    return frame(rows, {**text, "operands": object, "users": int, **place, "text": str})
