"""Answers the viewer's question about the edits that a step made."""

from passexplorer.probes.inside.edits import edits_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer.lines import unlinked
from passexplorer.viewer.protocol import EditRow


def edit_rows(run: RecordedRun, number: int) -> list[EditRow]:
    """The instructions that a step created, replaced, moved and deleted, in order."""
    return [
        {
            "event": edit.event,
            "line": unlinked(edit.text),
            "by": edit.by,
            "stack": list(edit.stack),
            "owner": edit.function,
            "key": edit.key,
            "replacement": edit.replacement,
        }
        for edit in edits_of(run, number)
    ]
