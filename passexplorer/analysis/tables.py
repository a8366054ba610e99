"""Makes the DataFrames of a recording: its steps, timings, remarks, opcodes and instructions."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath

import numpy as np
import pandas as pd

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import source_names_of
from passexplorer.errors import InputError
from passexplorer.ir.listing import Listing
from passexplorer.ir.recorded import opcodes_in
from passexplorer.ir.values import Function
from passexplorer.store.data import SCOPES, UNKNOWN_TIME, WHOLE_MODULE, TraceData, seconds_of
from passexplorer.store.recording import Recording
from passexplorer.store.remarks import Remark
from passexplorer.store.rows import Rows
from passexplorer.store.sizes import step_sizes
from passexplorer.support.frames import TEXT, TableWithDollars, frame
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress

_SIZE_COLUMNS = ("instructions_before", "instructions_after", "blocks_before", "blocks_after")
_REMARK_COLUMNS = {
    "step": int,
    "name": str,
    "kind": str,
    "function": str,
    "line": "Int64",
    "message": str,
    "source_name": str,
    "file": str,
    "column": "Int64",
    "identifier": str,
    "details": str,
    "arguments": object,
    "hotness": "Int64",
}
_INSTRUCTION_COLUMNS = {
    "function": str,
    "block": str,
    "name": str,
    "opcode": str,
    "type": str,
    "operands": object,
    "users": int,
    "file": str,
    "line": "Int64",
    "column": "Int64",
    "text": str,
}


def _distinct(numbers: Rows) -> tuple[list[int], Rows]:
    """Return the different numbers in a long column, and each row's index among those."""
    is_used = np.bincount(numbers) > 0
    return is_used.nonzero()[0].tolist(), (is_used.cumsum() - 1)[numbers]


def given_any(data: TraceData, functions: Iterable[str]) -> Rows:
    """Tell for each step whether it ran on one of these functions, or on a module that has some."""
    steps, members, wanted = data.steps, data.members, set(functions)
    is_wanted = np.fromiter((text in wanted for text in data.strings), bool, len(data.strings))
    is_on_scc = np.isin(steps["ordinal"], members["ordinal"][is_wanted[members["function"]]])
    is_on_module = (steps["unit"] == 0) & bool(wanted)
    is_given: Rows = is_wanted[steps["function"]] | is_on_scc | is_on_module
    return is_given


def steps(run: Recording) -> pd.DataFrame:
    """Return the table of `Trace.steps`, which has a row for each finished step."""
    rows, strings = run.data.steps, run.data.strings
    is_mine = run.cached(SourceFiles).is_mine_by_function
    shown_texts: list[str | None] = []

    def text_column(
        field: str, for_empty: str | None = None, replacements: Mapping[str, str] | None = None
    ) -> pd.Series:
        """Return the strings that a field numbers. Only those that it uses are converted."""
        numbers, indices = _distinct(rows[field])
        texts = [strings[number] if number else for_empty for number in numbers]
        if replacements:
            texts = [replacements.get(text, text) if text else text for text in texts]
        shown_texts.extend(texts)
        return pd.Series(pd.array(texts, dtype=TEXT).take(indices))

    columns = {
        "name": text_column("name"),
        "class_name": text_column("class_name"),
        "scope": pd.Categorical.from_codes(rows["scope"].astype(np.int8), pd.Index(SCOPES)),
        "function": text_column("function"),
        "unit": text_column("unit", WHOLE_MODULE),
        "changed": rows["changed"].copy(),
        "skipped": rows["skipped"].copy(),
        "seconds": seconds_of(rows["nanoseconds"]),
        **{name: run.cached(step_sizes)[name].copy() for name in _SIZE_COLUMNS},
        "source_name": text_column("function", replacements=source_names_of(is_mine)),
        "mine": given_any(run.data, (name for name in is_mine if is_mine[name])),
    }
    table = pd.DataFrame(columns).rename_axis("step")
    has_dollar = "$" in "".join(filter(None, shown_texts))
    return TableWithDollars(table) if has_dollar else table


def left_out_of_timings(data: TraceData) -> str:
    """Return a caption that names the parts of a compile that a run's timings do not cover."""
    caption = "without the front end" if data.generates_code else "without the front and back ends"
    if untimed := int((data.steps["nanoseconds"] == UNKNOWN_TIME).sum()):
        caption += f", and {counted(untimed, 'step')} with no time"
    return caption


def why_no_times(data: TraceData) -> str:
    """Return why a run has no table of timings, or "" if it has one."""
    if not len(data.steps) or (data.steps["nanoseconds"] != UNKNOWN_TIME).any():
        return ""
    return (
        "This trace has no times. A log file has none, nor has the inside of a step. Of a compiler "
        "on another LLVM, they come from its time trace, and trace.hints says why there is none."
    )


def timings(data: TraceData) -> pd.DataFrame:
    """Return the table of `Trace.timings`: a row for each pass and analysis, slowest first."""
    if reason := why_no_times(data):
        raise InputError(reason)
    is_timed = ~data.steps["skipped"] & (data.steps["nanoseconds"] != UNKNOWN_TIME)
    passes, analyses = data.steps[is_timed], data.analyses
    kinds = np.repeat(["pass", "analysis"], [len(passes), len(analyses)])
    names = np.concatenate([passes["name"], analyses["name"]])
    runs = pd.DataFrame(
        {
            "name": pd.array(data.strings, dtype=TEXT).take(names),
            "kind": pd.array(kinds, dtype=TEXT),
            "seconds": seconds_of(np.concatenate([passes["nanoseconds"], analyses["nanoseconds"]])),
        }
    )
    totals = runs.groupby(["name", "kind"]).agg(
        runs=("seconds", "size"), seconds=("seconds", "sum")
    )
    totals["share"] = totals["seconds"] / totals["seconds"].sum()
    table = totals.sort_values("seconds", ascending=False).reset_index()
    # pandas shows the name of the columns in the table's corner.
    return table.rename_axis(columns=left_out_of_timings(data))


def details_of(remark: Remark) -> str:
    """Return the arguments that a remark's message leaves out, with their places, as text."""
    details = ""
    length_so_far = 0
    for _, value, file, line, column in remark.arguments:
        if length_so_far >= len(remark.message):
            details += value
            if line:
                place = f"line {line}" if file == remark.file else f"{PurePath(file).name}:{line}"
                details += f" ({place}, column {column})"
        length_so_far += len(value)
    return details.strip()


def remarks(run: Recording, listed: list[Remark]) -> pd.DataFrame:
    """Return the table of `Trace.remarks`, with a row for each of some remarks of a run."""
    pass_names = [run.data.strings[name] for name in run.data.steps["name"].tolist()]
    is_main_file = functools.cache(run.cached(SourceFiles).locations.is_main)
    source_names = source_names_of(remark.function for remark in listed)

    def row_of(remark: Remark) -> tuple[object, ...]:
        """A remark's row in the table. If it is about another file, the message says where."""
        message = remark.message
        if remark.file and not is_main_file(remark.file):
            message += f" (at {PurePath(remark.file).name}:{remark.line})"
        return (
            remark.step,
            None if remark.step is None else pass_names[remark.step],
            remark.kind,
            remark.function,
            remark.line or None,
            message,
            source_names[remark.function],
            remark.file or None,
            remark.column if remark.line else None,
            remark.identifier,
            details_of(remark),
            tuple(argument for argument in remark.arguments if argument.key != "String"),
            remark.hotness,
        )

    columns = dict(_REMARK_COLUMNS)
    if any(remark.step is None for remark in listed):
        columns["step"] = "Int64"
    return frame(map(row_of, listed), columns)


def opcodes(listing: Listing) -> pd.DataFrame:
    """Return a table of how many instructions have each opcode, commonest first."""
    return frame(Counter(opcodes_in(listing)).most_common(), {"opcode": str, "count": int})


def _instruction_rows(function: Function) -> Iterator[tuple[object, ...]]:
    """Yield a table row for each instruction: its place, opcode, operands, uses and text."""
    for instruction in function.instructions:
        place: tuple[object, ...] = (None, None, None)
        if location := instruction.location:
            place = location.file, location.line or None, location.column or None
        yield (
            function.name,
            instruction.block.name,
            instruction.name or None,
            instruction.opcode,
            instruction.type,
            [str(operand) for operand in instruction.operands],
            len(instruction.users),
            *place,
            instruction.text,
        )


def instructions(functions: Iterable[Function]) -> pd.DataFrame:
    """Return a table with a row for each instruction of these functions."""
    rows: list[tuple[object, ...]] = []
    with progress("Reading the IR", "instruction") as report:
        for function in functions:
            rows += _instruction_rows(function)
            report(len(rows))
    return frame(rows, _INSTRUCTION_COLUMNS)
