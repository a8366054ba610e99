"""Writes pictures to files, in the format that a file's name asks for."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.errors import InputError
from passexplorer.support import files
from passexplorer.tasks.progress import progress

PICTURES = ("svg", "png", "pdf")
AnyPath = files.AnyPath
_KINDS = {
    "svg": files.FileKind("an SVG picture", rb"(\xef\xbb\xbf)?(\s|<[?!][^>]*>)*<svg\b"),
    "png": files.FileKind("a PNG picture", rb"\x89PNG\r\n"),
    "pdf": files.FileKind("a PDF", rb"%PDF-"),
    "dot": files.FileKind("a graph in DOT", rb"\s*(strict\s+)?(di)?graph\b.*\s*\{"),
}


def format_of(path: AnyPath, what: str, formats: Sequence[str] = PICTURES) -> str:
    """The format that a file's name asks for. Raises `InputError` unless it is in `formats`."""
    is_path = isinstance(path, str | os.PathLike)
    if is_path and (ending := Path(path).suffix[1:].lower()) in formats:
        return ending
    *others, last = (f".{name}" for name in formats)
    endings = f"{', '.join(others)} or {last}" if others else last
    typed = os.fspath(path) if is_path else path
    raise InputError(f"{what} is saved to a file whose name ends in {endings}, not to {typed!r}.")


def write_text(path: AnyPath, text: str) -> None:
    """Write SVG or DOT, as the file's name says, in UTF-8."""
    with files.writing(path, _KINDS[format_of(path, "Text", ("svg", "dot"))]) as file:
        file.write(text.encode(errors="replace"))


def write_pages(path: AnyPath, pages: Iterable[str], title: str) -> None:
    """Write a PDF with a page for each SVG."""
    # Matplotlib is slow to import.
    from passexplorer.graphs import painting

    with files.writing(path, _KINDS["pdf"]) as file, progress("Painting the pages"):
        painting.write_pdf(file, pages, title)


def write_picture(path: AnyPath, svg: str, title: str) -> None:
    """Write an SVG picture as SVG, PNG or PDF, as the file's name asks."""
    ending = format_of(path, "A picture")
    if ending == "svg":
        write_text(path, svg)
    elif ending == "pdf":
        write_pages(path, [svg], title)
    else:
        from passexplorer.graphs import painting

        with files.writing(path, _KINDS["png"]) as file, progress("Painting the picture"):
            painting.write_png(file, svg)
