"""The folders that `passexplorer lab` writes the course to."""

import os
import shutil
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


@pytest.fixture
def released(write):
    shutil.copytree(ROOT / "tests/released/0.1.0-notebooks", COURSE)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}


def edit(path):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("# 4. My own notes on 04-scalar.ipynb"))
    nbformat.write(notebook, path)
    return notebook


def test_the_students_copy_lacks_the_solutions_and_nothing_else(write):
    write()
    assert write("--students") == f"Open {STUDENTS}/01-tour.ipynb in Jupyter.\n"
    assert contents(COURSE) == ORIGINALS
    for name in ORIGINALS:
        whole, theirs = (nbformat.read(folder / name, 4) for folder in (COURSE, STUDENTS))
        nbformat.validate(theirs)
        assert "<summary>Solution" not in (STUDENTS / name).read_text()
        left_out = [cell for cell in whole.cells if cell not in theirs.cells]
        assert left_out
        assert all("solution" in cell.metadata.tags for cell in left_out)


@pytest.mark.parametrize("options", [["--students", "f.c"], ["--port=1"]])
def test_an_option_that_would_have_no_effect_is_refused(write, options):
    with pytest.raises(SystemExit, match="2"):
        write(*options)
    assert list(Path().iterdir()) == []


@pytest.mark.usefixtures("released")
def test_untouched_notebooks_of_a_release_are_replaced(write):
    assert "new edition: 11." in write()
    assert contents(COURSE) == ORIGINALS


@pytest.mark.usefixtures("released")
def test_edited_ones_are_kept_under_their_new_names(write):
    tour, scalar = edit(COURSE / "01-tour.ipynb"), edit(COURSE / "04-scalar.ipynb")
    (COURSE / "05-loops.ipynb").write_bytes(b"not \xff JSON")
    (COURSE / "mine.ipynb").write_text("mine")
    checkpoints = COURSE / ".ipynb_checkpoints"
    checkpoints.mkdir()
    (checkpoints / "04-scalar-checkpoint.ipynb").write_text("saved")

    assert "Your 04-scalar.ipynb is now 07-scalar.ipynb" in write()
    after = contents(COURSE)
    assert set(after) == {*ORIGINALS, "mine.ipynb"}
    assert (after["09-loops.ipynb"], after["mine.ipynb"]) == (b"not \xff JSON", b"mine")
    assert contents(checkpoints) == {"07-scalar-checkpoint.ipynb": b"saved"}
    scalar.cells[0].source = scalar.cells[0].source.replace("# 4.", "# 7.")
    assert nbformat.read(COURSE / "07-scalar.ipynb", 4) == scalar
    kept = nbformat.read(COURSE / "01-tour.ipynb", 4)
    [links] = (a.source for a, b in zip(kept.cells, tour.cells, strict=True) if a != b)
    assert "[7. Scalar optimisation](07-scalar.ipynb)" in links
    assert "[12. Inside -O2](12-inside-o2.ipynb)" in links

    assert write().startswith("Open ")
    assert contents(COURSE) == after


@pytest.mark.usefixtures("released")
def test_a_file_that_has_the_new_name_already_is_not_written_over(write):
    edit(COURSE / "04-scalar.ipynb")
    (COURSE / "07-scalar.ipynb").write_text("mine too")
    before = contents(COURSE)
    assert "Both are left as they are" in write()
    assert all(contents(COURSE)[n] == before[n] for n in ("04-scalar.ipynb", "07-scalar.ipynb"))
