"""What the viewer shows of a whole run before the user has chosen anything."""

from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.source_files import LINES, SourceFiles, is_ir
from passexplorer.errors import InputError
from passexplorer.ir.locations import File
from passexplorer.store.data import TraceData
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document

# The assembly is the whole module's, so a long one would hold the first screen up.
_MOST_BYTES_OF_ASSEMBLY = 200_000


def _has_short_assembly(data: TraceData) -> bool:
    ends = [0, *data.documents["end"].tolist()]
    indexes = (data.documents["kind"] == Document.ASSEMBLY).nonzero()[0]
    return any(0 < ends[index + 1] - ends[index] <= _MOST_BYTES_OF_ASSEMBLY for index in indexes)


def _has_source(run: Recording) -> bool:
    """Whether the Source view has text to show. For IR, that is its C if it names any."""
    files = run.cached(SourceFiles)
    if not is_ir(run.data.language) or not files.locations.main_file:
        return bool(run.data.source.strip())
    try:
        files.text(files.place_of(File(files.locations.main_file), 1) // LINES)
    except InputError:
        return False
    return True


def _result_view(data: TraceData) -> str:
    """The view that best shows what a run made."""
    if not data.is_complete:
        return "ir"
    if _has_short_assembly(data):
        return "assembly"
    changing_passes = set(data.steps["name"][data.steps["changed"]].tolist())
    was_given_ir = is_ir(data.language) and bool(data.source.strip())
    # A user who gave IR, or ran one pass, wants to see the difference.
    if len(changing_passes) == 1 or (changing_passes and was_given_ir):
        return "diff"
    return "ir"


def first_views(run: Recording) -> tuple[str, str]:
    """The two views that tell most of a whole run, by their names in static/pane.js."""
    if has_dags(run.data):
        return "ir", "dag"
    return "source" if _has_source(run) else "cfg", _result_view(run.data)
