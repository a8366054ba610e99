"""The remarks of the steps at which two functions part."""

from typing import NamedTuple

from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark


class SideRemark(NamedTuple):
    """A remark of the first run (side 0) or of the second, and the index of its step's point."""

    point: int
    side: int
    remark: Remark


def remarks_where_parting(
    runs: tuple[RecordedRun, RecordedRun], parting: FunctionParting
) -> list[SideRemark]:
    """Return both sides' remarks on their functions, from the steps of lasting differences.

    They are in the order of the steps. Raises `InputError` for a log, which has no remarks.
    """
    starts = sorted(
        {difference.start for difference in parting.differences if difference.end is None}
    )
    remarks = [
        [remark for remark in remarks_of(run) if remark.function == symbol]
        for run, symbol in zip(runs, parting.symbols, strict=True)
    ]
    return [
        SideRemark(index, side, remark)
        for index in starts
        for side, step in enumerate(parting.points[index].steps)
        for remark in remarks[side]
        if step is not None and remark.step == step
    ]
