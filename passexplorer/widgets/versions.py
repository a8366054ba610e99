"""Which file each version of a program belongs to, and saving one without losing anything."""

import contextlib
import itertools
import os
import threading
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.programs import editing
from passexplorer.programs.file_history import FileHistory
from passexplorer.programs.loading import extension_of, read
from passexplorer.programs.merging import ConflictError
from passexplorer.programs.program import NO_FILE, Program
from passexplorer.support import files
from passexplorer.widgets.edited_source import EditedSource

SourceVersion = Program | EditedSource


class ChangedOnDiskError(InputError):
    """Another program has changed a file in a way that a version cannot take in."""

    def __init__(self, message: str, on_disk: bytes) -> None:
        super().__init__(message)
        self.on_disk = on_disk


class SavedText(NamedTuple):
    """What a file holds after *Save*, and what it held before, if it was there."""

    text: bytes
    replaced: bytes | None


def _original_of(version: SourceVersion) -> Program:
    """The program that an edited version was made from, or the version itself if unedited."""
    return version.original if isinstance(version, EditedSource) else version


def _real_path(path: Path) -> Path:
    return Path(os.path.realpath(files.absolute(path)))


def _free_path(path: Path, text: bytes) -> Path:
    """The path itself or, if a file there holds other text, the first numbered one that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(
        candidate
        for candidate in itertools.chain([path], numbered)
        if not os.path.lexists(candidate) or files.holds(candidate, text)
    )


class SourceVersions:
    """The source files of one Explorer, and the texts that each has held. It is thread-safe."""

    def __init__(self) -> None:
        # By the file's path. A program that has no file goes by its name, text and language.
        self._histories: dict[object, FileHistory] = {}
        self._texts: dict[Program, bytes] = {}
        # What was last written to each file that is no program's own.
        self._copies: dict[Path, bytes] = {}
        self._lock = threading.RLock()

    def text_of(self, version: SourceVersion) -> bytes:
        """The bytes of a version's source."""
        if isinstance(version, EditedSource):
            return version.text
        if version not in self._texts:
            self._texts[version] = editing.bytes_as_loaded(version)
        return self._texts[version]

    def version_with_text(
        self, version: SourceVersion, text: bytes, language: str | None = None
    ) -> SourceVersion:
        """The version of the same program that has this text, and this language if one is given."""
        original = _original_of(version)
        language = language or version.language
        if (text, language) == (self.text_of(original), original.language):
            return original
        return EditedSource(original, text, language)

    def _history_of(self, version: SourceVersion) -> FileHistory:
        """The history of a version's file, to which the version's text is added."""
        original = _original_of(version)
        path = editing.file_of(original) if version.language == original.language else None
        key = (
            _real_path(path) if path else (original.name, self.text_of(original), version.language)
        )
        if key not in self._histories:
            whole_path = files.absolute(path) if path else None
            self._histories[key] = FileHistory(whole_path, self.text_of(original))
        self._histories[key].add(self.text_of(version))
        return self._histories[key]

    def note_opened(self, version: SourceVersion) -> None:
        """Take note of a version as it is opened, while its file still holds the same text."""
        with self._lock, contextlib.suppress(InputError):
            self._history_of(version)

    def note_edit(self, parent: SourceVersion, text: bytes) -> None:
        """Take note that a text was made by editing a version."""
        with self._lock, contextlib.suppress(InputError):
            self._history_of(parent).add(text, self.text_of(parent))

    def path_to_offer(self, version: SourceVersion) -> str:
        """The path that *Save* should offer for a version: its own file, or a new one beside it."""
        with self._lock, contextlib.suppress(InputError):
            if path := self._history_of(version).path:
                return str(files.as_typed(path))
        original = _original_of(version)
        name = Path(Path(original.name).name if original.name != NO_FILE else "source")
        if version.language != original.language or name.suffix in ("", ".bc", ".o", ".obj"):
            name = Path(name.stem + extension_of(version.language))
        if original_file := editing.file_of(original):
            name = files.as_typed(original_file.parent / name)
        return str(_free_path(name, self.text_of(version)))

    def is_unsaved(self, version: SourceVersion) -> bool:
        """Whether a version's text would be lost with the Explorer, or is not what its file holds.

        A reduced program counts, and an example or a cell's source does not until it is edited.
        """
        text = self.text_of(version)
        with self._lock, contextlib.suppress(InputError):
            history = self._history_of(version)
            if history.path is not None:
                own_file = _real_path(history.path)
                copies = [copy for path, copy in self._copies.items() if path != own_file]
                return text not in (history.latest_text, *copies)
        return isinstance(version, EditedSource) or version.origin.is_reduced

    def with_saved_changes(self, parent: SourceVersion, text: bytes) -> bytes:
        """Merge an edit of a version with all that has been saved to its file since."""
        with self._lock:
            history = self._history_of(parent)
            history.add(text, self.text_of(parent))
            try:
                return history.rebase(text, self.text_of(parent))
            except ConflictError:
                name = _original_of(parent).name
                raise InputError(
                    f"The change was not made, since {name} has changed on disk in the same place. "
                    f"In Program, choose {name} and press Run. Then ask again."
                ) from None

    def with_outside_changes(self, version: SourceVersion) -> bytes:
        """Return a version's text, merged with the edits since made to its file on disk.

        Nothing is written. It raises ChangedOnDiskError if both changed the same lines.
        """
        with self._lock:
            history = self._history_of(version)
            try:
                return history.with_outside_changes(self.text_of(version))
            except ConflictError:
                reason = "it has changed on disk, in lines that this version changes too"
                raise ChangedOnDiskError(reason, history.on_disk() or b"") from None

    def as_read_again(self, edit: EditedSource) -> SourceVersion:
        """Return an edit merged with its file's changes on disk, or the edit itself if it has all.

        It raises as `with_outside_changes` does.
        """
        text = self.with_outside_changes(edit)
        return edit if text == edit.text else self.version_with_text(edit, text)

    def save(
        self, version: SourceVersion, path: Path, overwritable: bytes | None = None
    ) -> SavedText:
        """Write a version, with what other programs have done to its file since.

        Their changes are dropped only if the file holds just the `overwritable` text. Raises
        `InputError` if nothing was written, and `ChangedOnDiskError` if they are the reason.
        """
        with self._lock:
            history = self._history_of(version)
            text = self.text_of(version)
            if history.path is None or _real_path(history.path) != _real_path(path):
                saved = self._save_copy(text, path)
                if history.path is None:
                    history.begin_at(files.absolute(path), text)
                return saved
            on_disk = history.on_disk()
            if on_disk not in (None, text, overwritable):
                text = self.with_outside_changes(version)
                if text == on_disk:
                    reason = "it has changed on disk, and this version would only take that back"
                    raise ChangedOnDiskError(reason, text)
            history.write(text)
            return SavedText(text, on_disk)

    def _save_copy(self, text: bytes, path: Path) -> SavedText:
        """Write to a file that is not the program's own, unless that would lose other text."""
        target = _real_path(path)
        on_disk = read(target) if os.path.lexists(target) else None
        if on_disk not in (None, text, self._copies.get(target)):
            raise InputError(
                f"{files.printable(path)} was not written, since it holds other text, which would "
                "be lost. Type another name."
            )
        with files.replacing(path) as file:
            file.write(text)
        self._copies[target] = text
        return SavedText(text, on_disk)
