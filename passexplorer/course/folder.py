"""Finds the course's notebooks, and copies them to a folder with their solutions."""

from pathlib import Path

from passexplorer.support.files import replacing

# An installed package has the notebooks inside it, and a checkout has them beside it.
_NOTEBOOK_FOLDERS = [
    Path(__file__).parents[1] / "notebooks",
    Path(__file__).parents[2] / "notebooks",
]


def course_folder() -> Path:
    """Returns the folder that has the course's own notebooks."""
    return next(candidate for candidate in _NOTEBOOK_FOLDERS if candidate.is_dir())


def write_course(folder: Path) -> Path:
    """Copies into `folder` each of the course's notebooks that it lacks. Returns the first."""
    originals = sorted(course_folder().glob("*.ipynb"))
    folder.mkdir(exist_ok=True)
    for original in originals:
        copy = folder / original.name
        if not copy.exists():
            with replacing(copy) as file:
                file.write(original.read_bytes())
    return folder / originals[0].name
