"""What the viewer shows of a whole run before the user has chosen anything."""

from passexplorer.analysis.source_files import is_ir
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import TraceData
from passexplorer.store.schema import Document

# The assembly is the whole module's, so a long one would hold the first screen up.
_MOST_BYTES_OF_ASSEMBLY = 200_000


def _has_short_assembly(data: TraceData) -> bool:
    ends = [0, *data.documents["end"].tolist()]
    indexes = (data.documents["kind"] == Document.ASSEMBLY).nonzero()[0]
    return any(0 < ends[index + 1] - ends[index] <= _MOST_BYTES_OF_ASSEMBLY for index in indexes)


def first_views(data: TraceData) -> tuple[str, str]:
    """The two views that tell most of a whole run, by their names in static/pane.js."""
    if not data.source.strip():
        return "diff", "cfg"
    if not data.is_complete:
        return "source", "ir"
    if _has_short_assembly(data):
        return "source", "assembly"
    changing_passes = set(data.steps["name"][data.steps["changed"]].tolist())
    # Whoever wrote IR, or ran one pass, is after the difference.
    if len(changing_passes) == 1 or (changing_passes and is_ir(data.language)):
        return "source", "diff"
    return "source", "ir"


def why_no_back_end(run: RecordedRun, *, is_live: bool, is_explorer: bool) -> str:
    """Why choosing a view cannot turn the back end on for a run without it; "" if it can."""
    if reason := run.runner.why_not(Need.NEW_RUN):
        return f"This run has no machine code. {reason}"
    if not is_live:
        return (
            "This run made no machine code, and a page cannot run anything. Export a run that was "
            "made with codegen=True."
        )
    if not is_explorer:
        return (
            "This run made no machine code, and a Viewer only shows the run that it is given. Pass "
            "codegen=True to px.run, or open the trace in px.Explorer."
        )
    return ""
