"""What one source file has held while it was open, so that writing to it loses nothing."""

from pathlib import Path
from typing import NamedTuple

from passexplorer import files
from passexplorer.inputs.loading import read
from passexplorer.inputs.merging import merged


class _Contents(NamedTuple):
    text: bytes
    # Whether another program wrote it, and it is none of our versions.
    is_from_outside: bool = False


class FileHistory:
    """The texts that a file has held, and which of them each of our versions descends from.

    A version is identified by its bytes. It takes one that is known, or that `add` has been given.
    """

    def __init__(self, path: Path, text: bytes) -> None:
        self.path = path
        self._contents = [_Contents(text)]
        # For each version, an index into `_contents`.
        self._bases = {text: 0}

    def on_disk(self) -> bytes | None:
        """What the file holds now, or None if it is gone."""
        if not self.path.exists():
            return None
        if (text := read(self.path)) != self._contents[-1].text:
            self._append(_Contents(text, is_from_outside=text not in self._bases))
        return text

    def _append(self, contents: _Contents) -> None:
        self._bases[contents.text] = len(self._contents)
        self._contents.append(contents)

    def add(self, text: bytes, parent: bytes | None = None) -> None:
        """Note a version: an edit of `parent`, or else a text that was read from the file."""
        if parent is not None:
            self._bases[text] = max(self._bases.get(text, 0), self._bases[parent])
        elif text not in self._bases:
            self.on_disk()
            self._bases.setdefault(text, 0)

    def rebased(self, text: bytes) -> bytes:
        """A version, with all that has been saved to the file since, by us or by anybody.

        Raises `ConflictError` if both have changed the same word.
        """
        if (current := self.on_disk()) is None:
            return text
        result = merged(self._contents[self._bases[text]].text, text, current, by_word=True)
        self.add(result, current)
        return result

    def with_outside_changes(self, text: bytes) -> bytes:
        """A version, with what other programs have done to the file since.

        Raises `ConflictError` if both have changed the same line.
        """
        self.on_disk()
        for index in range(self._bases[text] + 1, len(self._contents)):
            if self._contents[index].is_from_outside:
                text = merged(self._contents[index - 1].text, text, self._contents[index].text)
        self._bases[text] = self._bases.get(text, len(self._contents) - 1)
        return text

    def write(self, text: bytes) -> None:
        """Replace the file. After an `InputError`, as for a full disk, it is as it was."""
        if text != self.on_disk():
            with files.replacing(self.path) as file:
                file.write(text)
        self._append(_Contents(text))
