"""What the viewer shows of a whole run before the user has chosen anything."""

from passexplorer.analysis.source_files import is_ir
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
