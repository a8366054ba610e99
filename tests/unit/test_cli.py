"""The passexplorer command."""

import os
import subprocess
from pathlib import Path

import nbformat
import pytest
from oracles import CASES, tool

from passexplorer import cli


def command(*arguments):
    return subprocess.run(
        [tool("passexplorer"), *arguments], capture_output=True, text=True, check=False
    )


def test_help_and_search():
    assert all(word in command("--help").stdout for word in ("lab", "report", "passes"))
    assert command("passes", "licm").stdout.startswith("licm ")
    assert "mem2reg" in command("passes", "stack", "slots").stdout
    assert command("passes", "zzz").returncode == 1


def test_a_report_is_written_even_of_a_crash(tmp_path):
    out = tmp_path / "out.html"
    assert (
        command("report", CASES / "mixed-scopes.ll", "--passes", "mem2reg", "-o", out).returncode
        == 0
    )
    assert "<title>mem2reg on " in out.read_text()
    done = command(
        "report", CASES / "segv-unify-loop-exits.ll", "--passes=lcssa,unify-loop-exits", "-o", out
    )
    assert (done.returncode, "SIGSEGV" in done.stderr) == (1, True)
    assert "<title>lcssa,unify-loop-exits on " in out.read_text()


def test_a_mistake_is_a_message_and_not_a_traceback(tmp_path):
    done = command("report", "absent.c", "-o", tmp_path / "out.html")
    assert (done.returncode, done.stderr) == (1, "passexplorer: There is no file absent.c.\n")


@pytest.mark.parametrize(("files", "count"), [([], 11), ([str(CASES / "optnone.ll")], 1)])
def test_lab_opens_a_notebook_and_keeps_edits_to_it(tmp_path, monkeypatch, files, count):
    started = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda _, words: started.append(words))
    cli.main(["lab", *files, "--no-browser"])
    notebook, *others = sorted(Path().rglob("*.ipynb"))
    assert started[0][2:4] == ["jupyterlab", str(notebook)]
    assert started[0][4].endswith(f"default_url=/lab/tree/{notebook.name}")
    assert started[0][-1] == "--no-browser"
    contents = nbformat.read(notebook, 4)
    nbformat.validate(contents)
    assert any("px.Explorer(" in cell.source for cell in contents.cells)
    notebook.write_text("edited")
    for other in others:
        other.unlink()
    cli.main(["lab", *files])
    assert notebook.read_text() == "edited"
    assert len(list(Path().rglob("*.ipynb"))) == count
