"""The folders that `passexplorer lab` writes the course to."""

import os
from pathlib import Path

import nbformat
import pytest

from passexplorer import cli

ROOT = Path(__file__).parents[2]
ORIGINALS = {path.name: path.read_bytes() for path in ROOT.glob("notebooks/*.ipynb")}
COURSE, STUDENTS = Path("passexplorer-course"), Path("passexplorer-students")


@pytest.fixture
def write(tmp_path, monkeypatch, capsys):
    """Runs `lab --write-only` in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("JupyterLab was started"))

    def run(*options):
        cli.main(["lab", "--write-only", *options])
        return capsys.readouterr().out

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}


def test_the_students_copy_lacks_the_solutions_and_nothing_else(write):
    write()
    printed = write("--students")
    assert f"Wrote {len(ORIGINALS)} files:" in printed
    assert "Please check" not in printed
    assert printed.endswith(f"\nOpen {STUDENTS / min(ORIGINALS)} in Jupyter.\n")
    assert contents(COURSE) == ORIGINALS
    for name in ORIGINALS:
        whole, theirs = (nbformat.read(folder / name, 4) for folder in (COURSE, STUDENTS))
        nbformat.validate(theirs)
        assert "<summary>Solution" not in (STUDENTS / name).read_text()
        left_out = [cell for cell in whole.cells if cell not in theirs.cells]
        assert len(theirs.cells) < len(whole.cells)
        assert all("solution" in cell.metadata.tags for cell in left_out)


@pytest.mark.parametrize(
    "options",
    [["--students", "f.c"], ["--port=1"], ["--output=here"], ["--students", "--target=x"]],
)
def test_an_option_that_would_have_no_effect_is_refused(write, options):
    with pytest.raises(SystemExit, match="2"):
        write(*options)
    assert list(Path().iterdir()) == []


def test_only_missing_notebooks_are_written(write):
    COURSE.mkdir()
    mine = {"01-tour.ipynb": b"edited, and not \xff JSON", "04-scalar.ipynb": b"not the course's"}
    for name, text in mine.items():
        (COURSE / name).write_bytes(text)
    write()
    assert contents(COURSE) == ORIGINALS | mine
