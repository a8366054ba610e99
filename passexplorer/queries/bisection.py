"""`px.bisect`: which pass did this?"""

from bisect import bisect_left
from collections.abc import Callable

from passexplorer.errors import InputError
from passexplorer.tasks.progress import progress
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

Predicate = Callable[[Snapshot], object]


def bisect(trace: Trace, predicate: Predicate) -> Step:
    """Return the first step whose `after` satisfies a predicate on Snapshots.

    For example, `px.bisect(trace, lambda ir: "<4 x" in ir.text("add"))`. It takes about
    log2(changes) calls, and so relies on the predicate staying true once it is. Raises
    `InputError` if it holds from the start, or does not hold at the end.
    """
    if not isinstance(trace, Trace) or not callable(predicate):
        raise InputError("bisect takes a Trace, and a function that is given a Snapshot.")
    if predicate(trace.initial):
        raise InputError("The predicate holds from the start, before any pass has run.")
    changes: list[int] = trace.recording.data.steps["changed"].nonzero()[0].tolist()

    def holds_after(step: int) -> bool:
        return bool(predicate(trace[step].after))

    with progress("Bisecting"):
        first = bisect_left(changes, True, key=holds_after)
    if first == len(changes):
        raise InputError("The predicate never holds: not at the end, nor at any step tried.")
    return trace[changes[first]]
