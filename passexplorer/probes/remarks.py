"""The optimisation remarks of a run."""

import contextlib

from passexplorer.errors import RunError
from passexplorer.ir.modules import ENTRY_COUNT
from passexplorer.probes.probe import probe
from passexplorer.runners.remark_rows import remarks_in
from passexplorer.runners.replays import Replays
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.points import Point
from passexplorer.store.remarks import Remark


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
        """Replay the run and return its remarks, with their hotness if that is asked for."""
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
