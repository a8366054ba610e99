"""What one source file has held while it was open, so that writing to it loses nothing."""

import contextlib
from pathlib import Path

from passexplorer.errors import InputError
from passexplorer.programs.merging import merge_texts
from passexplorer.support import files
from passexplorer.support.input_files import read_input


class FileHistory:
    """The texts that a file has held, and which of them each of our versions descends from.

    A version is identified by its bytes, and must have been given to `add`.
    """

    def __init__(self, path: Path | None, text: bytes) -> None:
        # None until `begin_at`, for a program that was not read from a file.
        self.path = path
        # Each text that the file has held, in order.
        self._contents = [text]
        # For each version, the index in `_contents` of the text that it descends from.
        self._bases = {text: 0}
        # The indices of the texts that another program wrote, unless the user has overwritten them.
        self._written_by_others: list[int] = []

    @property
    def latest_text(self) -> bytes:
        """What the file held when it was last read or written."""
        return self._contents[-1]

    def _append(self, text: bytes) -> None:
        """Remember a text as the newest that the file has held."""
        self._bases[text] = len(self._contents)
        self._contents.append(text)

    def begin_at(self, path: Path, text: bytes) -> None:
        """Follow a file to which a version has just been written."""
        self.path = path
        self._append(text)

    def on_disk(self) -> bytes | None:
        """Return what the file holds now, or None if it is gone. A new text is remembered."""
        if self.path is None or not self.path.exists():
            return None
        text = read_input(self.path)
        if text != self._contents[-1]:
            self._written_by_others.append(len(self._contents))
            self._append(text)
        return text

    def add(self, text: bytes, parent: bytes | None = None) -> None:
        """Remember a version: an edit of `parent`, or else a text that was read from the file."""
        if parent is not None:
            self._bases[text] = max(self._bases.get(text, 0), self._bases[parent])
        elif text not in self._bases:
            with contextlib.suppress(InputError):
                self.on_disk()
            self._bases.setdefault(text, 0)

    def rebase(self, text: bytes, parent: bytes) -> bytes:
        """Return an edit of `parent`, merged with all that has been saved to the file since.

        Raises `ConflictError` if both have changed the same word.
        """
        current = self.on_disk()
        if current is None:
            return text
        result = merge_texts(self._contents[self._bases[parent]], text, current, by_word=True)
        self.add(result, current)
        return result

    def with_outside_changes(self, text: bytes) -> bytes:
        """Return a version, merged with what other programs have done to the file since.

        Raises `ConflictError` if both have changed the same line.
        """
        self.on_disk()
        for index in self._written_by_others:
            if index > self._bases[text]:
                text = merge_texts(self._contents[index - 1], text, self._contents[index])
                self._bases[text] = max(self._bases.get(text, 0), index)
        return text

    def write(self, text: bytes) -> None:
        """Replace the file by a version. If that fails, as on a full disk, the file is intact."""
        assert self.path
        if text != self.on_disk():
            with files.replacing(self.path) as file:
                file.write(text)
            self._written_by_others = [
                index for index in self._written_by_others if index <= self._bases[text]
            ]
            self._append(text)
