"""Writes the course to a folder, and never changes a notebook that is there already."""

import json
from pathlib import Path

from passexplorer.support.files import replacing

FIRST = "01-tour.ipynb"

# An installed package has the notebooks inside it, and a checkout has them beside it.
_NOTEBOOK_FOLDERS = [
    Path(__file__).parents[1] / "notebooks",
    Path(__file__).parents[2] / "notebooks",
]


def _without_solutions(contents: bytes) -> bytes:
    """Returns a notebook's JSON without the cells that are tagged "solution"."""
    notebook = json.loads(contents)
    notebook["cells"] = [
        cell for cell in notebook["cells"] if "solution" not in cell["metadata"].get("tags", [])
    ]
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def write_course(folder: Path, *, solutions: bool = True) -> None:
    """Copies into `folder` each of the course's notebooks that it lacks.

    With `solutions=False` the copies have no solution cells.
    """
    originals = next(candidate for candidate in _NOTEBOOK_FOLDERS if candidate.is_dir())
    folder.mkdir(exist_ok=True)
    for original in originals.glob("*.ipynb"):
        copy = folder / original.name
        if copy.exists():
            continue
        contents = original.read_bytes()
        if not solutions:
            contents = _without_solutions(contents)
        with replacing(copy) as file:
            file.write(contents)
