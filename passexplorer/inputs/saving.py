"""Writes an edit to a file, but never over text that would then be lost."""

import codecs
from collections.abc import Iterable
from pathlib import Path

from passexplorer import files
from passexplorer.errors import InputError
from passexplorer.inputs.loading import extension_of
from passexplorer.inputs.program import NO_FILE, Program, origin_of


def path_for(program: Program, language: str) -> str:
    """Where to offer to save a version of a program."""
    origin = origin_of(program)
    own = (origin.build and origin.build.command.path) or origin.path
    path = own or Path("source" if program.name == NO_FILE else Path(program.name).name)
    if language != program.language or path.suffix in ("", ".bc", ".o", ".obj"):
        path = path.with_suffix(extension_of(language))
    return str(files.as_typed(path))


def save(text: str, path: Path, kept: Iterable[str]) -> None:
    """A file that is there must hold one of the `kept` texts. Its line ends and its BOM stay."""
    try:
        old = path.read_bytes() if path.is_file() else b""
        lines = old.removeprefix(codecs.BOM_UTF8).splitlines()
        if path.exists() and not any(
            lines == own.encode(errors="replace").splitlines() for own in kept
        ):
            raise InputError(
                f"{path} was not written, since its text would be lost: it has changed on disk, "
                "or is another file, or is not UTF-8. Type another name."
            )
        ending = b"\r\n" if b"\r\n" in old else b"\n"
        start = codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8)
        new = text.encode(errors="replace").splitlines()
        path.write_bytes(start + b"".join(line + ending for line in new))
    except (OSError, ValueError) as problem:
        raise InputError(f"{path} cannot be written: {problem}") from None
