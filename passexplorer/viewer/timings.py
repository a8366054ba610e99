"""Answers the viewer's question about where a run's time went."""

from passexplorer.analysis import tables
from passexplorer.store.data import UNKNOWN_TIME, TraceData
from passexplorer.support.markup import counted, list_briefly
from passexplorer.viewer.protocol import ColumnKind, RowLink
from passexplorer.viewer.step_protocol import Timings
from passexplorer.viewer.tables import make_table

_KINDS: dict[str, ColumnKind] = {
    "name": "name",
    "time": "duration",
    "share": "share",
    "runs": "number",
    "kind": "name",
}


def _slowest_steps(data: TraceData) -> dict[str, int]:
    """The number of the step at which each pass took longest, by the pass's name."""
    steps = data.steps
    timed = (~steps["skipped"] & (steps["nanoseconds"] != UNKNOWN_TIME)).nonzero()[0]
    slowest_last = timed[steps["nanoseconds"][timed].argsort(kind="stable")]
    by_name = dict(zip(steps["name"][slowest_last].tolist(), slowest_last.tolist(), strict=True))
    return {data.strings[name]: number for name, number in by_name.items()}


def _not_timed(data: TraceData) -> str:
    """A phrase that names the parts of the compile, and the steps, that have no time."""
    parts = "the front end" if data.generates_code else "the front and back ends"
    untimed = data.steps["name"][data.steps["nanoseconds"] == UNKNOWN_TIME].tolist()
    if not untimed:
        return parts
    passes = list_briefly(data.strings[name] for name in untimed)
    return f"{parts}, and {counted(len(untimed), 'step')} of {passes}"


def timings_of(data: TraceData) -> Timings:
    """The time of each pass and analysis, slowest first. A pass links to its slowest step."""
    timings = tables.timings(data)
    slowest_steps = _slowest_steps(data)
    links: list[RowLink | None] = []
    for name, kind in zip(timings["name"], timings["kind"], strict=True):
        if kind == "pass":
            tooltip = f"List the steps of {name}, and select the slowest"
            links.append({"tooltip": tooltip, "step": slowest_steps[name]})
        else:
            links.append(None)
    table = make_table(
        timings.rename(columns={"seconds": "time"})[list(_KINDS)], _KINDS, links=links
    )
    table["sortedBy"] = (1, "descending")
    return {
        "table": table,
        "seconds": float(timings["seconds"].sum()),
        "notTimed": _not_timed(data),
    }
