"""Writes the course to a folder, and keeps whatever its user has done there."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from passexplorer.support.files import replacing

FIRST = "01-tour.ipynb"

# An installed package has the notebooks inside it, and a checkout has them beside it.
_PLACES = [Path(__file__).parents[1] / "notebooks", Path(__file__).parents[2] / "notebooks"]
# How the SHA-256 of each of 0.1.0's notebooks starts. A copy that matches holds nobody's work.
_UNTOUCHED = {
    "01-tour.ipynb": "7e4787cc7c76ef79",
    "02-dominance.ipynb": "59c7e7ea1b81fbe3",
    "03-ssa.ipynb": "5aceb8c057cfde7d",
    "04-scalar.ipynb": "007689b439e8266e",
    "05-loops.ipynb": "37ad5f7f213f75e4",
    "06-inlining.ipynb": "c28e326b900758e0",
    "07-inside-o2.ipynb": "c7a2010703ef307d",
    "08-debugging.ipynb": "9e42c619784cb506",
    "09-back-end.ipynb": "3b899707e55a1529",
    "10-numba.ipynb": "ca306cd4e3a4378d",
    "11-plugin.ipynb": "b329e58f995d1fa5",
}
_RENAMED = {
    "04-scalar.ipynb": "07-scalar.ipynb",
    "05-loops.ipynb": "09-loops.ipynb",
    "06-inlining.ipynb": "10-inlining.ipynb",
    "07-inside-o2.ipynb": "12-inside-o2.ipynb",
    "08-debugging.ipynb": "13-debugging.ipynb",
    "09-back-end.ipynb": "14-back-end.ipynb",
    "10-numba.ipynb": "15-numba.ipynb",
    "11-plugin.ipynb": "17-plugin.ipynb",
}


def _without_solutions(contents: bytes) -> bytes:
    notebook = json.loads(contents)
    cells = notebook["cells"]
    notebook["cells"] = [c for c in cells if "solution" not in c["metadata"].get("tags", [])]
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _renumbered(contents: bytes, name: str) -> bytes:
    """A notebook with its title's number and its links brought up to date, and no other change."""
    for old, new in _RENAMED.items():
        was, now = int(old[:2]), int(new[:2])
        link = re.escape(f"]({old}").encode()
        contents = re.sub(rb"\[%d\. (?=[^\]]*%b)" % (was, link), b"[%d. " % now, contents)
        contents = re.sub(link, f"]({new}".encode(), contents)
        if name == new:
            title = re.compile(rb'("source":\s*\[?\s*"# )(\d+)\. ').search(contents)
            if title and int(title[2]) == was:
                contents = b"%b%d%b" % (contents[: title.start(2)], now, contents[title.end(2) :])
    return contents


def _checkpoint(notebook: Path) -> Path:
    """Where JupyterLab keeps what "Revert to Checkpoint" brings back."""
    return notebook.parent / ".ipynb_checkpoints" / f"{notebook.stem}-checkpoint.ipynb"


def _rename(old: Path, new: Path) -> None:
    old.rename(new)
    if _checkpoint(old).exists() and not _checkpoint(new).exists():
        _checkpoint(old).rename(_checkpoint(new))


def _upgrade(folder: Path) -> Iterator[str]:
    """Remove 0.1.0's untouched notebooks, give the others their present names, and say so."""
    replaced, moved = 0, False
    for name, digest in _UNTOUCHED.items():
        old, new = folder / name, folder / _RENAMED.get(name, name)
        if not old.is_file():
            continue
        contents = old.read_bytes()
        if hashlib.sha256(contents).hexdigest().startswith(digest):
            old.unlink()
            replaced += 1
            continue
        if old != new and new.exists():
            yield f"{old} is an earlier edition of {new.name}. Both are left as they are."
            continue
        if old != new:
            _rename(old, new)
            moved = True
            yield f"Your {old.name} is now {new.name}, with all that you did in it."
        if (mended := _renumbered(contents, new.name)) != contents:
            with replacing(new) as file:
                file.write(mended)
    if replaced:
        yield f"Notebooks that you had not changed are replaced by their new edition: {replaced}."
    if moved:
        yield "For the new edition of one of yours, move it out of the folder and run this again."


def write_course(folder: Path, *, solutions: bool = True) -> list[str]:
    """Add the notebooks that the folder lacks. Returns what its user should be told."""
    originals = next(place for place in _PLACES if place.is_dir())
    folder.mkdir(exist_ok=True)
    notes = list(_upgrade(folder))
    for original in originals.glob("*.ipynb"):
        if not (copy := folder / original.name).exists():
            contents = original.read_bytes()
            with replacing(copy) as file:
                file.write(contents if solutions else _without_solutions(contents))
    return notes
