"""Decides which files of a lecturer's folder students get, and what each then holds."""

import io
import os
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from passexplorer.course.handout import marks
from passexplorer.course.handout.delivery import RECORD_NAME
from passexplorer.course.handout.notebooks import Removals, students_notebook
from passexplorer.errors import InputError

_BACKUP = re.compile(r"~$|^#.*#$|\.(bak|orig|rej|old|swp|tmp)$|\.ipynb.", re.IGNORECASE)
_ANSWERS = re.compile(r"(?<![a-z])(answers|answer.?key)(?![a-z])", re.IGNORECASE)
_NBGRADER_FILES = ("gradebook.db", "nbgrader_config.py")
_NBGRADER_FOLDERS = ("submitted", "autograded", "feedback", "release")
# What follows a notebook's name in that of something that Jupyter has exported from it.
_EXPORT_ENDINGS = (".html", ".slides.html", ".pdf", ".tex", ".md", ".qmd", ".rmd", ".rst", "_files")
# How a script shows that it is a notebook's cells, as nbconvert and Jupytext write them.
_CELL_MARK = re.compile(rb"^# (In\[[ \d]*\]:|%%|jupyter:|\+ tags=)", re.MULTILINE)
_NOTEBOOK_JSON = re.compile(rb'\s*\{.*"cell_type"\s*:', re.DOTALL)
_PROSE_ENDINGS = (".md", ".markdown", ".html", ".htm", ".qmd", ".rmd", ".txt")


class FolderEntry(NamedTuple):
    """A file or a folder, by its path inside the lecturer's folder."""

    path: PurePath
    is_folder: bool
    reason_to_leave: str = ""
    is_faulty: bool = False  # whether it is left because of a fault, and not by a rule


def is_notebook(path: PurePath) -> bool:
    """Returns whether a file has a notebook's name."""
    return path.suffix.lower() == ".ipynb"


def _reason_in_name(name: str) -> str:
    """Returns why a file or a folder of this name is never handed out, or ""."""
    if name == ".ipynb_checkpoints":
        return "it has Jupyter's earlier copies, with their solutions"
    if name.startswith("."):
        return "it is hidden"
    if name == "__pycache__" or name.endswith(".pyc"):
        return "it is compiled Python, which may hold solutions"
    if _BACKUP.search(name):
        return "it is a backup, which may hold solutions"
    if marks.says_solution(name) or _ANSWERS.search(name):
        return "its name says that it has solutions. Rename it if students should get it"
    return ""


def _reason_among(name: str, siblings: list[str]) -> str:
    """Returns why a file or a folder is not handed out, given the names beside it; or ""."""
    is_nbgraders = name in _NBGRADER_FOLDERS and any(file in siblings for file in _NBGRADER_FILES)
    if is_nbgraders or name in _NBGRADER_FILES:
        return "it is nbgrader's own, and may hold marks or students' work"
    for ending in _EXPORT_ENDINGS:
        if (
            name.lower().endswith(ending)
            and (notebook := f"{name[: -len(ending)]}.ipynb") in siblings
        ):
            return f"it looks like an export of {notebook}. Rename it if it has no solutions"
    return _reason_in_name(name)


def _reason_in_link(link: Path, source: Path, folders_above: tuple[Path, ...]) -> str:
    """Returns why a symbolic link is not followed, or ""."""
    target = Path(os.path.realpath(link))
    if not target.exists():
        return "it is a link to nothing"
    if not target.is_relative_to(source):
        return "it is a link that leads out of the folder. Put a copy in its place to hand it out"
    if target in folders_above:
        return "it is a link to a folder that it is in"
    for part in (target, *target.parents):
        if part == source:
            break
        if _reason_for(part):
            return f"it is a link to {target.relative_to(source)}, which is not handed out"
    return ""


def _reason_for(path: Path, siblings: list[str] | None = None) -> str:
    """Returns why something is not handed out, from its name and its kind; or ""."""
    if siblings is None:
        siblings = [sibling.name for sibling in path.parent.iterdir()]
    if reason := _reason_among(path.name, siblings):
        return reason
    if os.path.lexists(path / RECORD_NAME):
        return "it is a students' folder, and may hold their work"
    if path.exists() and not (path.is_file() or path.is_dir()):
        return "it is neither a file nor a folder"
    return ""


def entries_in(source: Path, destination: Path) -> Iterator[FolderEntry]:
    """Yields all that is in a folder, by name, but nothing inside a folder that is left.

    Both paths are resolved. The destination is never entered, if it is inside the source.
    """

    def walk(folder: PurePath, folders_above: tuple[Path, ...]) -> Iterator[FolderEntry]:
        names = sorted(child.name for child in (source / folder).iterdir())
        for name in names:
            path, is_folder = source / folder / name, False
            try:
                real_path, is_folder = Path(os.path.realpath(path)), path.is_dir()
                if real_path.is_relative_to(destination):
                    reason = "it is the students' folder itself"
                else:
                    reason = _reason_for(path, names)
                if not reason and path.is_symlink():
                    reason = _reason_in_link(path, source, folders_above)
                inside = []
                if is_folder and not reason:
                    inside = list(walk(folder / name, (*folders_above, real_path)))
            except OSError as problem:
                reason = f"it cannot be read: {problem.strerror}"
                yield FolderEntry(folder / name, is_folder, reason, is_faulty=True)
            else:
                yield FolderEntry(folder / name, is_folder, reason)
                yield from inside

    return walk(PurePath(), (source,))


def _names_in_archive(contents: bytes) -> list[str]:
    """Returns the names in a zip or tar archive. Any other file has none."""
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        pass
    try:
        with tarfile.open(fileobj=io.BytesIO(contents)) as tar:
            return tar.getnames()
    except (tarfile.TarError, EOFError):
        return []


def reason_in_contents(path: Path, contents: bytes) -> str:
    """Returns why a file is not handed out, from what it holds; or ""."""
    if is_notebook(path):
        return ""
    if _NOTEBOOK_JSON.match(contents):
        return "it is a notebook under another name. End its name in .ipynb to hand it out"
    if path.with_suffix(".ipynb").exists() and _CELL_MARK.search(contents):
        return f"it has the cells of {path.stem}.ipynb, with their solutions"
    for name in _names_in_archive(contents):
        is_history = ".git" in PurePath(name).parts
        if is_history or ".ipynb" in name.lower() or marks.says_solution(name):
            return f"it is an archive that has {name}. Unpack it to hand it out"
    return ""


def students_contents(path: PurePath, contents: bytes, removals: Removals) -> bytes:
    """Returns a file without solutions. Raises `InputError` if they cannot be taken out."""
    if is_notebook(path):
        return students_notebook(contents, removals)
    if b"\0" in contents:
        if re.search(
            rb"BEGIN (SOLUTION|HIDDEN TESTS)|<summary>Solution", contents.replace(b"\0", b"")
        ):
            raise InputError("it has a marked solution, but is not plain text that can be edited")
        return contents
    is_prose = path.suffix.lower() in _PROSE_ENDINGS
    if is_prose:
        language = "prose"
    elif path.suffix == ".py":
        language = "python"
    else:
        language = "other"
    text = marks.without_regions(
        contents.decode(errors="surrogateescape"), language, removals.counts
    )
    if is_prose:
        text, removals.counts["folded solution"] = marks.without_folded_solutions(text)
    return text.encode(errors="surrogateescape")
