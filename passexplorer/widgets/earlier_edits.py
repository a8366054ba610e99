"""Offers an Explorer the unsaved edits that earlier Explorers have of the same file.

Running a cell again makes a new Explorer, and takes the earlier one off the screen with its edit.
"""

import os
import threading
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.programs import editing
from passexplorer.support import files
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.editor import editable_version
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import ChosenProgram
from passexplorer.widgets.versions import ChangedOnDiskError, SourceVersion, SourceVersions


class _FileInExplorer(NamedTuple):
    """One file in one Explorer. `versions` stands for the Explorer, since it keeps no trace."""

    versions: SourceVersions
    path: str


class EarlierEdit(NamedTuple):
    """An earlier Explorer's unsaved text, merged with the file's later changes if it can be."""

    file: _FileInExplorer
    text: bytes
    conflicts_with_file: bool


# The edit that each Explorer last had open of each file, the most recent last.
_open_edits: dict[_FileInExplorer, EditedSource] = {}
_lock = threading.Lock()


def _path_of(version: SourceVersion) -> str | None:
    """The real path of a version's file; None if it has no file."""
    original = version.original if isinstance(version, EditedSource) else version
    path = editing.file_of(original)
    return os.path.realpath(files.absolute(path)) if path else None


def _unsaved_text(file: _FileInExplorer, edit: EditedSource) -> EarlierEdit | None:
    """An edit, merged with its file as that is now; None if the file already holds the result."""
    if not file.versions.is_unsaved(edit):
        return None
    try:
        text = file.versions.with_outside_changes(edit)
    except ChangedOnDiskError:
        return EarlierEdit(file, edit.text, conflicts_with_file=True)
    except InputError:
        # The file cannot be read, so the edit is all that there is.
        text = edit.text
    if files.holds(Path(file.path), text):
        return None
    return EarlierEdit(file, text, conflicts_with_file=False)


class EarlierEdits:
    """Keeps a session's edits for later Explorers, and finds those of the Explorers before it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        with _lock:
            self._earlier_files = list(_open_edits)
        session.watch(lambda view: view.state.program, self._remember)

    def _remember(self, chosen: ChosenProgram) -> None:
        """Note which version of a file is open, in place of the one that was."""
        version = editable_version(chosen)
        if version is None or (path := _path_of(version)) is None:
            return
        file = _FileInExplorer(self._session.versions, path)
        with _lock:
            _open_edits.pop(file, None)
            if isinstance(version, EditedSource):
                _open_edits[file] = EditedSource(version.original, version.text, version.language)

    def latest(self) -> EarlierEdit | None:
        """The most recent unsaved edit of the open file, unless that text is open already."""
        version = editable_version(self._session.view.state.program)
        if version is None or not self._earlier_files:
            return None
        path = _path_of(version)
        for file in reversed(self._earlier_files):
            edit = _open_edits.get(file) if file.path == path else None
            unsaved = _unsaved_text(file, edit) if edit else None
            if unsaved and unsaved.text != self._session.versions.text_of(version):
                return unsaved
        return None

    def hide(self, edit: EarlierEdit) -> None:
        """Stop offering an edit in this Explorer."""
        self._earlier_files = [file for file in self._earlier_files if file != edit.file]

    def open(self, edit: EarlierEdit) -> None:
        """Make an edit this Explorer's own, as a change that Undo takes back. It writes no file."""
        current = editable_version(self._session.view.state.program)
        if current is None or _path_of(current) != edit.file.path:
            return
        versions = self._session.versions
        versions.note_edit(current, edit.text)
        version = versions.version_with_text(current, edit.text)
        with _lock:
            _open_edits.pop(edit.file, None)
        self._session.change(lambda state: state.with_program(version))
