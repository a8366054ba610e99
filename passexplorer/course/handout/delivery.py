"""Writes files into the students' folder, and never replaces one that a student has changed.

A record in that folder has a digest of each file as it was written. A file that still has that
digest is ours to correct. Any other is a student's, which is also what a lost record must mean.
"""

import hashlib
import itertools
import json
import os
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from passexplorer.errors import InputError
from passexplorer.support import files

RECORD_NAME = ".passexplorer-handout.json"
Action = Literal["Wrote", "Updated", "Already up to date", "Kept", "Left out", "Failed"]


class FileOutcome(NamedTuple):
    """What was done about one file, with any explanation."""

    action: Action
    path: str
    detail: str = ""


def _digest(contents: bytes) -> str:
    """Returns what the record holds for a file with these contents."""
    return hashlib.sha256(contents).hexdigest()


def _read_record(path: Path) -> dict[str, str]:
    """Returns the digests in a record, by path. A record that is missing or damaged has none."""
    try:
        digests = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return digests if isinstance(digests, dict) else {}


class StudentsFolder:
    """The folder that students work in. `root` is a resolved path, and need not exist yet."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._saved_digests = _read_record(root / RECORD_NAME)
        self._digests = dict(self._saved_digests)

    def make_folder(self, path: PurePath) -> None:
        """Makes a folder if it is missing. Raises `InputError` if a file or a link is there."""
        folder = self._root / path
        if Path(os.path.realpath(folder)) != folder:
            raise InputError(f"the students' {path} is a link, and nothing is written through one")
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"the students' folder has a file named {path}")
        folder.mkdir(parents=True, exist_ok=True)

    def _digest_on_disk(self, path: PurePath) -> str:
        """Returns a file's digest, or "" if what is there is not a plain file."""
        target = self._root / path
        if target.is_symlink() or not target.is_file():
            return ""
        return _digest(target.read_bytes())

    def _write(self, path: PurePath, contents: bytes, *, is_program: bool) -> None:
        """Writes a file whole, and notes its digest."""
        target = self._root / path
        with files.replacing(files.as_typed(target)) as file:
            file.write(contents)
        self._digests[str(path)] = _digest(contents)
        if is_program:
            # Whoever may read the file may run it too.
            mode = target.stat().st_mode
            target.chmod(mode | (mode & 0o444) >> 2)

    def _place(self, path: PurePath, contents: bytes, *, is_program: bool) -> Action:
        """Gives a file these contents, unless that would lose something of a student's."""
        if not os.path.lexists(self._root / path):
            self._write(path, contents, is_program=is_program)
            return "Wrote"
        on_disk = self._digest_on_disk(path)
        if on_disk == _digest(contents):
            self._digests[str(path)] = on_disk
            return "Already up to date"
        if on_disk and on_disk == self._digests.get(str(path)):
            self._write(path, contents, is_program=is_program)
            return "Updated"
        return "Kept"

    def deliver(self, path: PurePath, contents: bytes, *, is_program: bool) -> list[FileOutcome]:
        """Hands out one file. A correction to one that a student has changed goes beside it."""
        self.make_folder(path.parent)
        action = self._place(path, contents, is_program=is_program)
        if action != "Kept":
            return [FileOutcome(action, str(path))]
        if str(path) not in self._digests:
            detail = "it differs, and may be a student's. Move it away to get the lecturer's"
            return [FileOutcome("Kept", str(path), detail)]
        if self._digests[str(path)] == _digest(contents):
            return [FileOutcome("Kept", str(path), "a student has changed it")]
        for number in itertools.count(1):
            label = "corrected" if number == 1 else f"corrected-{number}"
            beside = path.with_name(f"{path.stem}.{label}{path.suffix}")
            if (
                self._digests.get(str(beside)) == _digest(contents)
                and (self._root / beside).exists()
            ):
                action = "Already up to date"
            else:
                action = self._place(beside, contents, is_program=is_program)
            if action != "Kept":
                break
        detail = f"a student has changed it. The lecturer's new version is {beside.name}"
        kept = FileOutcome("Kept", str(path), detail)
        if action == "Already up to date":
            return [kept]
        return [kept, FileOutcome(action, str(beside))]

    def leftovers(self, handed_out: set[str]) -> list[str]:
        """Returns the files that an earlier hand-out wrote, which this one does not have."""
        return [
            path
            for path in sorted(self._saved_digests)
            if path not in handed_out
            and ".corrected" not in path
            and os.path.lexists(self._root / path)
        ]

    def save_record(self) -> None:
        """Writes the record, if it has changed."""
        record = self._root / RECORD_NAME
        if self._digests == self._saved_digests:
            return
        if record.is_symlink():
            raise InputError(f"{RECORD_NAME} is a link, and nothing is written through one")
        with files.replacing(files.as_typed(record)) as file:
            file.write(json.dumps(self._digests, indent=1, sort_keys=True).encode() + b"\n")
