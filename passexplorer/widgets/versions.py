"""Which file each version of a program belongs to, and saving one without losing anything."""

import contextlib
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
from passexplorer.widgets.edit import Edit

Version = Program | Edit


class ChangedOnDiskError(InputError):
    """Another program has changed a file in a way that a version cannot take in."""

    def __init__(self, message: str, on_disk: bytes) -> None:
        super().__init__(message)
        self.on_disk = on_disk


class Saved(NamedTuple):
    """What a file holds after *Save*, and what it held before, if it was there."""

    text: bytes
    replaced: bytes | None


def _original_of(version: Version) -> Program:
    return version.original if isinstance(version, Edit) else version


def _real(path: Path) -> Path:
    return Path(os.path.realpath(files.absolute(path)))


class Versions:
    """The files of one Explorer. *Try it* uses it from its own thread."""

    def __init__(self) -> None:
        # By file. A program that has none gets one when it is first saved.
        self._histories: dict[object, FileHistory] = {}
        self._texts: dict[Program, bytes] = {}
        # What was last written to each file that is no program's own.
        self._copies: dict[Path, bytes] = {}
        self._lock = threading.RLock()

    def text_of(self, version: Version) -> bytes:
        """The bytes of a version's source."""
        if isinstance(version, Edit):
            return version.text
        if version not in self._texts:
            self._texts[version] = editing.bytes_as_loaded(version)
        return self._texts[version]

    def with_text(self, version: Version, text: bytes, language: str | None = None) -> Version:
        """The version that has other text, or is in another language."""
        original, language = _original_of(version), language or version.language
        if (text, language) == (self.text_of(original), original.language):
            return original
        return Edit(original, text, language)

    def _history_of(self, version: Version) -> FileHistory:
        original = _original_of(version)
        path = editing.file_of(original) if version.language == original.language else None
        key = _real(path) if path else (original.name, self.text_of(original), version.language)
        if key not in self._histories:
            whole_path = files.absolute(path) if path else None
            self._histories[key] = FileHistory(whole_path, self.text_of(original))
        self._histories[key].add(self.text_of(version))
        return self._histories[key]

    def note(self, version: Version) -> None:
        """Take note of a version as it is opened, while its file still holds the same text."""
        with self._lock, contextlib.suppress(InputError):
            self._history_of(version)

    def note_edit(self, parent: Version, text: bytes) -> None:
        """Take note that a text was made by editing a version."""
        with self._lock, contextlib.suppress(InputError):
            self._history_of(parent).add(text, self.text_of(parent))

    def path_for(self, version: Version) -> str:
        """Where to offer to save a version."""
        with self._lock, contextlib.suppress(InputError):
            if path := self._history_of(version).path:
                return str(files.as_typed(path))
        original = _original_of(version)
        name = Path(Path(original.name).name if original.name != NO_FILE else "source")
        if version.language != original.language or name.suffix in ("", ".bc", ".o", ".obj"):
            name = Path(name.stem + extension_of(version.language))
        beside = editing.file_of(original)
        return str(files.as_typed(beside.parent / name) if beside else name)

    def rebased(self, parent: Version, text: bytes) -> bytes:
        """An edit of a version, with all that has been saved to the file since that version."""
        with self._lock:
            history = self._history_of(parent)
            history.add(text, self.text_of(parent))
            try:
                return history.rebased(text, self.text_of(parent))
            except ConflictError:
                name = _original_of(parent).name
                raise InputError(
                    f"The change was not made, since {name} has changed on disk in the same place. "
                    f"In Source, choose {name} and press Run. Then ask again."
                ) from None

    def with_outside_changes(self, version: Version) -> bytes:
        """A version's text, with what other programs have done to its file since."""
        with self._lock:
            history = self._history_of(version)
            try:
                return history.with_outside_changes(self.text_of(version))
            except ConflictError:
                words = "it has changed on disk, in lines that this version changes too"
                raise ChangedOnDiskError(words, history.on_disk() or b"") from None

    def save(self, version: Version, path: Path, overwritable: bytes | None = None) -> Saved:
        """Write a version, with what other programs have done to its file since.

        Their changes are dropped only if the file holds just the `overwritable` text. Raises
        `InputError` if nothing was written, and `ChangedOnDiskError` if they are the reason.
        """
        with self._lock:
            history, text = self._history_of(version), self.text_of(version)
            if history.path is None or _real(history.path) != _real(path):
                saved = self._save_copy(text, path)
                if history.path is None:
                    history.begin_at(files.absolute(path), text)
                return saved
            on_disk = history.on_disk()
            if on_disk not in (None, text, overwritable):
                text = self.with_outside_changes(version)
                if text == on_disk:
                    words = "it has changed on disk, and this version would only take that back"
                    raise ChangedOnDiskError(words, text)
            history.write(text)
            return Saved(text, on_disk)

    def _save_copy(self, text: bytes, path: Path) -> Saved:
        target = _real(path)
        on_disk = read(target) if os.path.lexists(target) else None
        if on_disk not in (None, text, self._copies.get(target)):
            raise InputError(
                f"{files.printable(path)} was not written, since it holds other text, which would "
                "be lost. Type another name."
            )
        with files.replacing(path) as file:
            file.write(text)
        self._copies[target] = text
        return Saved(text, on_disk)
