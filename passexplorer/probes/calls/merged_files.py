"""Marks the results of code whose files were merged into one module, as no real build has them."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from passexplorer.programs.linking import IN_ONE_MODULE, is_merged
from passexplorer.runners.runner import Need, RecordedRun

_MARK = "merged files, not your build (see .attrs)"
_ROW_NOTE = "may not happen in your build: use project.diagnose()"
_NOTE = (
    "These results are of several files merged into one module, so a pass can inline across them. "
    "A build without -flto cannot, so it may not have a failure that shows here. To run the real "
    'build, use px.project("clang -O2 a.c b.c").diagnose().'
)


def _is_of_merged_files(run: RecordedRun) -> bool:
    """Whether a run's program was merged. A saved trace has only its hint to say so."""
    if IN_ONE_MODULE in run.data.notes:
        return True
    return run.runner.can(Need.NEW_RUN) and is_merged(run.runner.program)


def _contents_of(arrays: list[NDArray[Any]] | None) -> list[bytes]:
    """The bytes of each array, in a form that can be compared."""
    return [array.tobytes() for array in arrays or ()]


def marked_if_merged(table: pd.DataFrame, run: RecordedRun) -> pd.DataFrame:
    """Return the table of `evaluate`. For merged files, it says that they are not the real build.

    It then has a last column, `note`, for the steps after which the code does something else.
    """
    if not _is_of_merged_files(run):
        return table
    behaviours = [
        (repr(row["result"]), row["output"], str(row["error"]), _contents_of(row["arrays"]))
        for row in table.to_dict("records")
    ]
    notes = [None if behaviour == behaviours[0] else _ROW_NOTE for behaviour in behaviours]
    marks = filter(None, (table.columns.name, _MARK))
    whole_note = " ".join(filter(None, (table.attrs.get("note"), _NOTE)))
    table = table.assign(note=pd.Series(notes, table.index, dtype=table["error"].dtype))
    table = table.rename_axis(columns="; ".join(map(str, marks)))
    table.attrs["note"] = whole_note
    return table
