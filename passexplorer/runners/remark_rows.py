"""Makes Remarks of the rows that one of our native jobs has logged."""

import functools

import numpy as np

from passexplorer.engine.log import Log
from passexplorer.ir.locations import tidy_path
from passexplorer.store.remarks import PassRemark, Remark, RemarkArgument
from passexplorer.store.rows import slices
from passexplorer.store.schema import BeginRow, EndRow, RemarkArgumentRow, RemarkKind, RemarkRow


def remarks_in(log: Log) -> list[Remark]:
    """Return the remarks that a job logged."""
    strings = log.strings
    kinds = [kind.name.lower() for kind in RemarkKind]
    rows, argument_rows = log[RemarkRow], log[RemarkArgumentRow]
    path_of = functools.cache(lambda file: tidy_path(strings[file]))

    # A library has a hundred thousand arguments, of which most are the same few words.
    @functools.cache
    def argument_of(key: int, value: int, file: int, line: int, column: int) -> RemarkArgument:
        return RemarkArgument(strings[key], strings[value], path_of(file), line, column)

    columns = (argument_rows[name].tolist() for name in RemarkArgument._fields)
    arguments = tuple(map(argument_of, *columns))
    spans = slices(argument_rows["remark"].searchsorted(np.arange(len(rows)), side="right"))
    return [
        Remark(
            step=row.step,
            kind=kinds[row.kind],
            function=strings[row.function],
            line=row.line,
            message=strings[row.message],
            file=path_of(row.file),
            column=row.column,
            identifier=strings[row.identifier],
            hotness=row.hotness if row.has_hotness else None,
            arguments=arguments[span],
        )
        for row, span in zip(map(RemarkRow._make, rows.tolist()), spans, strict=True)
    ]


def pass_remarks_in(log: Log) -> list[PassRemark]:
    """Return the remarks of a job's finished steps, each with the name of its step's pass."""
    names = log[BeginRow]["name"][log[EndRow]["ordinal"]]
    return [
        PassRemark(log.strings[names[remark.step]], remark)
        for remark in remarks_in(log)
        if remark.step is not None and remark.step < len(names)
    ]
