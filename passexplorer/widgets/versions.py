"""The files behind an Explorer's programs."""

from pathlib import Path

from passexplorer.inputs.file_history import FileHistory


class Versions:
    """Knows which file each version of a program belongs to, and what that file has held."""

    def __init__(self) -> None:
        self._histories: dict[Path, FileHistory] = {}
