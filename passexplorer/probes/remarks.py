"""The optimisation remarks of a run."""

import contextlib
import functools

import numpy as np

from passexplorer.engine.log import Log
from passexplorer.errors import RunError
from passexplorer.ir.locations import tidy_path
from passexplorer.ir.modules import ENTRY_COUNT
from passexplorer.probes.probe import probe
from passexplorer.runners.replays import Replays
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.points import Point
from passexplorer.store.remarks import Remark, RemarkArgument
from passexplorer.store.rows import slices
from passexplorer.store.schema import RemarkArgumentRow, RemarkKind, RemarkRow


def remarks_in(log: Log) -> list[Remark]:
    """The remarks that a job logged."""
    strings = log.strings
    kinds = [kind.name.lower() for kind in RemarkKind]
    rows, argument_rows = log[RemarkRow], log[RemarkArgumentRow]
    path_of = functools.cache(lambda file: tidy_path(strings[file]))

    # A library has a hundred thousand arguments, of which most are the same few words.
    @functools.cache
    def argument_of(key: int, value: int, file: int, line: int, column: int) -> RemarkArgument:
        return RemarkArgument(strings[key], strings[value], path_of(file), line, column)

    columns = (argument_rows[field].tolist() for field in RemarkArgument._fields)
    arguments = tuple(map(argument_of, *columns))
    spans = slices(argument_rows["remark"].searchsorted(np.arange(len(rows)), side="right"))
    return [
        Remark(
            row.step,
            kinds[row.kind],
            strings[row.function],
            row.line,
            strings[row.message],
            path_of(row.file),
            row.column,
            strings[row.identifier],
            row.hotness if row.has_hotness else None,
            arguments[span],
        )
        for row, span in zip(map(RemarkRow._make, rows.tolist()), spans, strict=True)
    ]


def _why_no_remarks(run: RecordedRun, _: int | None) -> str:
    return run.runner.why_not(Need.REMARKS) if run.data.remarks is None else ""


@probe("Collecting remarks", _why_no_remarks)
def remarks_of(run: RecordedRun) -> list[Remark]:
    """The remarks of all the finished steps: from the data, the runner or a replay."""
    if run.data.remarks is not None:
        return list(run.data.remarks)
    from_compiler = run.runner.own_remarks(run.data)
    if from_compiler is not None:
        return from_compiler
    count = len(run.data.steps)
    if not count:
        return []

    def collect(*, hotness: bool) -> list[Remark]:
        end = Point(count - 1, is_after=True)
        outcome = Replays(run).run_job(
            "remarks", count, hotness, purpose="collect its remarks", stops=[end]
        )
        return remarks_in(outcome.log)

    # Hotness leaves block frequencies cached, on which a later pass may act.
    if ENTRY_COUNT in run.data.node_bytes.tobytes():
        with contextlib.suppress(RunError):
            return collect(hotness=True)
    return collect(hotness=False)
