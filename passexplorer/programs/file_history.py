"""What one source file has held while it was open, so that writing to it loses nothing."""

import contextlib
from pathlib import Path

from passexplorer.errors import InputError
from passexplorer.programs.loading import read
from passexplorer.programs.merging import merged
from passexplorer.support import files


class FileHistory:
    """The texts that a file has held, and which of them each of our versions descends from.

    A version is identified by its bytes, and must have been given to `add`.
    """

    def __init__(self, path: Path | None, text: bytes) -> None:
        # None until `begin_at`, for a program that was not read from a file.
        self.path = path
        self._contents = [text]
        # For each version, an index into `_contents`.
        self._bases = {text: 0}
        # The indices of the texts that another program wrote, unless the user has overwritten them.
        self._outside: list[int] = []

    def _append(self, text: bytes) -> None:
        self._bases[text] = len(self._contents)
        self._contents.append(text)

    def begin_at(self, path: Path, text: bytes) -> None:
        """Follow a file to which a version has just been written."""
        self.path = path
        self._append(text)

    def on_disk(self) -> bytes | None:
        """What the file holds now, or None if it is gone."""
        if self.path is None or not self.path.exists():
            return None
        if (text := read(self.path)) != self._contents[-1]:
            self._outside.append(len(self._contents))
            self._append(text)
        return text

    def add(self, text: bytes, parent: bytes | None = None) -> None:
        """Note a version: an edit of `parent`, or else a text that was read from the file."""
        if parent is not None:
            self._bases[text] = max(self._bases.get(text, 0), self._bases[parent])
        elif text not in self._bases:
            with contextlib.suppress(InputError):
                self.on_disk()
            self._bases.setdefault(text, 0)

    def rebased(self, text: bytes, parent: bytes) -> bytes:
        """An edit of `parent`, with all that has been saved to the file since, by anybody.

        Raises `ConflictError` if both have changed the same word.
        """
        if (current := self.on_disk()) is None:
            return text
        result = merged(self._contents[self._bases[parent]], text, current, by_word=True)
        self.add(result, current)
        return result

    def with_outside_changes(self, text: bytes) -> bytes:
        """A version, with what other programs have done to the file since.

        Raises `ConflictError` if both have changed the same line.
        """
        self.on_disk()
        for index in self._outside:
            if index > self._bases[text]:
                text = merged(self._contents[index - 1], text, self._contents[index])
                self._bases[text] = max(self._bases.get(text, 0), index)
        return text

    def write(self, text: bytes) -> None:
        """Replace the file by a version. After an `InputError`, as for a full disk, it is whole."""
        assert self.path
        if text != self.on_disk():
            with files.replacing(self.path) as file:
                file.write(text)
            self._outside = [index for index in self._outside if index <= self._bases[text]]
            self._append(text)
