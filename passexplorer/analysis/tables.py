"""A recording's DataFrames."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import source_names_of
from passexplorer.errors import InputError
from passexplorer.ir.listing import Listing
from passexplorer.ir.recorded import opcodes_in
from passexplorer.ir.values import Function
from passexplorer.store.data import SCOPES, WHOLE_MODULE, TraceData, seconds_of
from passexplorer.store.recording import Recording
from passexplorer.store.remarks import Remark
from passexplorer.store.rows import Rows
from passexplorer.store.sizes import step_sizes
from passexplorer.support.frames import TEXT, frame, shown_as_text
from passexplorer.tasks.progress import progress

_COUNTS = [f"{what}_{when}" for what in ("instructions", "blocks") for when in ("before", "after")]


def _text(strings: list[str], numbers: Rows, empty: str | None = None) -> pd.Series:
    """The strings with these numbers. `empty` stands for the empty one."""
    return pd.Series(pd.array([empty, *strings[1:]], dtype=TEXT).take(numbers))


def given_any(data: TraceData, functions: Iterable[str]) -> Rows:
    """For each step: whether it ran on one of these functions, or on a module that has some."""
    steps, members, wanted = data.steps, data.members, set(functions)
    is_wanted = np.fromiter((text in wanted for text in data.strings), bool, len(data.strings))
    in_scc = np.isin(steps["ordinal"], members["ordinal"][is_wanted[members["function"]]])
    found: Rows = is_wanted[steps["function"]] | in_scc | (steps["unit"] == 0) & bool(wanted)
    return found


def steps(run: Recording) -> pd.DataFrame:
    """A row for each finished step."""
    rows, strings = run.data.steps, run.data.strings
    owned = run.cached(SourceFiles).owned
    names = source_names_of(owned)
    columns = {
        "name": _text(strings, rows["name"]),
        "class_name": _text(strings, rows["class_name"]),
        "scope": pd.Categorical.from_codes(rows["scope"].astype(np.int8), pd.Index(SCOPES)),
        "function": _text(strings, rows["function"]),
        "unit": _text(strings, rows["unit"], WHOLE_MODULE),
        "changed": rows["changed"].copy(),
        "skipped": rows["skipped"].copy(),
        "seconds": seconds_of(rows["nanoseconds"]) * (1 if run.data.has_times else np.nan),
        **{name: run.cached(step_sizes)[name].copy() for name in _COUNTS},
        "source_name": _text([names.get(text, text) for text in strings], rows["function"]),
        "mine": given_any(run.data, (name for name, is_mine in owned.items() if is_mine)),
    }
    return shown_as_text(pd.DataFrame(columns).rename_axis("step"))


def left_out_of_timings(data: TraceData) -> str:
    """The parts of a compile that a run's timings do not cover, as a caption."""
    if data.generates_code:
        return "without the front end"
    return "without the front and back ends"


def timings(data: TraceData) -> pd.DataFrame:
    """A row for each pass and each analysis, slowest first."""
    if not data.has_times:
        raise InputError("This trace has no times: a log has none, nor has the inside of a step.")
    ran, analyses = data.steps[~data.steps["skipped"]], data.analyses
    kinds = np.repeat(["pass", "analysis"], [len(ran), len(analyses)])
    laps = pd.DataFrame(
        {
            "name": _text(data.strings, np.concatenate([ran["name"], analyses["name"]])),
            "kind": pd.array(kinds, dtype=TEXT),
            "seconds": seconds_of(np.concatenate([ran["nanoseconds"], analyses["nanoseconds"]])),
        }
    )
    totals = laps.groupby(["name", "kind"]).agg(
        runs=("seconds", "size"), seconds=("seconds", "sum")
    )
    totals["share"] = totals["seconds"] / totals["seconds"].sum()
    table = totals.sort_values("seconds", ascending=False).reset_index()
    # pandas shows the name of the columns in the table's corner.
    return table.rename_axis(columns=left_out_of_timings(data))


def details_of(remark: Remark) -> str:
    """Its extra arguments as text, with the line and column of each that has them."""
    parts, shown = [], 0
    for _, value, file, line, column in remark.arguments:
        if shown >= len(remark.message):
            place = f"line {line}" if file == remark.file else f"{PurePath(file).name}:{line}"
            parts.append(value + f" ({place}, column {column})" * bool(line))
        shown += len(value)
    return "".join(parts).strip()


def remarks(run: Recording, found: list[Remark]) -> pd.DataFrame:
    """A row for each of these."""
    passes, is_main = run.data.steps["name"], run.cached(SourceFiles).locations.is_main
    names = source_names_of(each.function for each in found)

    @functools.cache
    def header_of(file: str) -> str:
        return PurePath(file).name if file and not is_main(file) else ""

    def row(remark: Remark) -> tuple[object, ...]:
        step, kind, function, line, message, file, column, identifier, hotness, _ = remark
        message += f" (at {header_of(file)}:{line})" * bool(header_of(file))
        name = run.data.strings[passes[step]]
        first = step, name, kind, function, line or None, message, names[function]
        named = tuple(each for each in remark.arguments if each.key != "String")
        return (
            *first,
            file or None,
            column if line else None,
            identifier,
            details_of(remark),
            named,
            hotness,
        )

    text = dict.fromkeys(("name", "kind", "function"), str)
    columns = {"step": int, **text, "line": "Int64", "message": str, "source_name": str}
    columns |= {"file": str, "column": "Int64", "identifier": str, "details": str}
    return frame(map(row, found), columns | {"arguments": object, "hotness": "Int64"})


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
