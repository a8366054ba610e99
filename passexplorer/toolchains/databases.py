"""Finds a file's command in a build's compile_commands.json."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError, did_you_mean
from passexplorer.programs.loading import read
from passexplorer.support import shell
from passexplorer.support.markup import some

NAME = "compile_commands.json"


class Entry(NamedTuple):
    """One compile."""

    file: Path
    folder: Path
    command: str | list[str]

    @property
    def words(self) -> list[str]:
        """Its words as the compiler gets them, none of which a shell is to look at again."""
        if not isinstance(self.command, str):
            return [shell.Literal(word) for word in self.command]
        try:
            # CMake writes a dollar sign as it does for make and ninja, which halve the pair.
            return shell.words_of(self.command.replace("\\$$", "\\$"))
        except ValueError as problem:
            raise InputError(f"The command for {self.file} cannot be split: {problem}.") from None


def database_at(path: Path) -> Path | None:
    """The database that a path means, if it is that of one, or of a folder that has one."""
    if path.suffix.lower() == ".json":
        return path
    return path / NAME if os.path.isfile(path / NAME) else None  # noqa: PTH113


def _entries(path: Path) -> list[Entry]:
    try:
        listed = json.loads(read(path))
        folders = (Path(os.path.normpath(path.parent / each["directory"])) for each in listed)
        return [
            Entry(
                Path(os.path.normpath(folder / each["file"])),
                folder,
                [*map(os.fspath, each["arguments"])]
                if "arguments" in each
                else os.fspath(each["command"]),
            )
            for each, folder in zip(listed, folders, strict=True)
        ]
    except ValueError as problem:
        raise InputError(f"{path} is not valid JSON: {problem}.") from None
    except (KeyError, TypeError):
        raise InputError(
            f"{path} is not a compilation database: a list of entries, each with a directory, "
            "a file, and a command or arguments."
        ) from None


def chosen_among(files: list[Path], file: str | None, folder: Path, what: str) -> Path:
    """The one that the user's `file` means: by its path from a folder, or by the end of its own."""
    files = list(dict.fromkeys(files))
    root = os.path.commonpath([each.parent for each in files]) if files else ""
    short = {each: str(each.relative_to(root)) for each in files}
    if not files:
        raise InputError(f"{what} compiles no file.")
    if file is None:
        if len(files) > 1:
            raise InputError(f"{what} compiles {some(short.values())}. Choose one with file=.")
        return files[0]
    wanted, parts = (folder / file).resolve(), Path(file).parts
    found = [each for each in files if each.resolve() == wanted]
    found = found or [each for each in files if each.parts[-len(parts) :] == parts]
    if len(found) > 1:
        raise InputError(f"{file} may be any of {some(map(short.__getitem__, found))} in {what}.")
    if not found:
        # As many folders as the user gave, so that like is compared with like.
        ends = (str(Path(*each.parts[-len(parts) :])) for each in files)
        nearest = did_you_mean(str(Path(file)), ends) or f" It has {some(short.values())}."
        raise InputError(f"{what} does not compile {file}.{nearest}")
    return found[0]


def entry_for(path: Path, file: str | None, folder: Path) -> tuple[Entry, list[str]]:
    """A file's entry, and a note if it has several."""
    entries = _entries(path)
    chosen = chosen_among([each.file for each in entries], file, folder, path.name)
    first, *others = (each for each in entries if each.file == chosen)
    note = f"{path.name} compiles {chosen.name} {len(others) + 1} times. This is the first."
    return first, [note] * bool(others)
