"""The passexplorer command."""

import os
import subprocess
from pathlib import Path

import nbformat
import pytest
from oracles import CASES, tool

import passexplorer as px
from passexplorer import cli
from passexplorer.widgets.magic import passes_magic

COURSE = len(list(Path(__file__).parents[2].glob("notebooks/*.ipynb")))


def command(*arguments):
    return subprocess.run(
        [tool("passexplorer"), *arguments], capture_output=True, text=True, check=False
    )


def test_help_and_search(capsys):
    assert all(word in command("--help").stdout for word in ("lab", "report", "passes"))
    cli.main(["passes", "licm"])
    assert capsys.readouterr().out.startswith("licm ")
    cli.main(["passes", "stack", "slots"])
    assert "mem2reg" in capsys.readouterr().out
    assert command("passes", "zzz").returncode == 1


def test_a_report_is_written_even_of_a_crash(tmp_path):
    out = tmp_path / "out.html"
    assert (
        command("report", CASES / "mixed-scopes.ll", "--passes", "mem2reg", "-o", out).returncode
        == 0
    )
    assert "<title>mem2reg on " in out.read_text()
    done = command(
        "report", CASES / "segv-place-safepoints.ll", "--passes=lcssa,place-safepoints", "-o", out
    )
    assert (done.returncode, "SIGSEGV" in done.stderr) == (1, True)
    assert "<title>lcssa,place-safepoints on " in out.read_text()


def test_a_mistake_is_a_message_and_not_a_traceback(tmp_path):
    done = command("report", "absent.c", "-o", tmp_path / "out.html")
    assert (done.returncode, done.stderr) == (1, "passexplorer: There is no file absent.c.\n")


@pytest.mark.parametrize(("files", "count"), [([], COURSE), ([str(CASES / "optnone.ll")], 1)])
def test_lab_opens_a_notebook_and_keeps_edits_to_it(tmp_path, monkeypatch, files, count):
    started = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda _, words: started.append(words))
    cli.main(["lab", *files, "--no-browser"])
    notebook, *others = sorted(Path().rglob("*.ipynb"))
    assert started[0][2:4] == ["jupyterlab", f"--notebook-dir={notebook.resolve().parent}"]
    interface = "doc/workspaces/passexplorer" if files else "lab"
    assert started[0][4].endswith(f"=/{interface}/tree/{notebook.name}")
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


def test_lab_finds_its_notebook_below_a_folder_that_is_given(tmp_path, monkeypatch):
    started = []
    (tmp_path / "my work").mkdir()
    monkeypatch.chdir(tmp_path / "my work")
    monkeypatch.setattr(os, "execv", lambda _, words: started.append(words))
    cli.main(["lab", str(CASES / "optnone.ll"), "--notebook-dir=.."])
    assert started[0][3:5] == [
        f"--notebook-dir={tmp_path}",
        "--LabApp.default_url=/doc/workspaces/passexplorer/tree/my%20work/explore-optnone.ll.ipynb",
    ]


def test_files_of_one_name_in_two_folders_each_have_a_notebook(tmp_path, monkeypatch):
    started = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda _, words: started.append(Path(words[4]).name))
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "main.c").write_text(f"int {folder}(void) {{ return 0; }}")
    for folder in "abab":
        cli.main(["lab", f"{folder}/main.c"])
        assert f"px.Explorer('{folder}/main.c')" in nbformat.read(started[-1], 4).cells[0].source
    assert started[:2] == started[2:]


def test_a_repeated_option_adds_to_the_first_or_is_refused(tmp_path, capsys):
    source, out = tmp_path / "f.c", tmp_path / "out.html"
    source.write_text("int f(int x) { return x * A + B; }")
    words = [
        "--args=-DA=3",
        "--args=-DB=4",
        "--flags=-unroll-count=2",
        "--flags=-inline-threshold=1",
    ]
    explorer = passes_magic(" ".join(words), source.read_text())
    assert explorer.flags == ["-unroll-count=2", "-inline-threshold=1"]
    assert explorer.trace.final.call("f", 10) == 34
    cli.main(["report", str(source), *words, "-o", str(out)])
    assert "Wrote" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="no-such-flag"):
        cli.main(["report", str(source), "--flags=-no-such-flag", *words, "-o", str(out)])
    with pytest.raises(px.PipelineError, match="given twice"):
        passes_magic("--target=aarch64 --target=wasm32", "")


def test_report_and_lab_take_a_saved_trace_and_a_log(tmp_path, monkeypatch):
    started = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda _, words: started.append(Path(words[4]).name))
    px.run(px.example("ssa"), "mem2reg").save("run.pxtrace")
    logging = [tool("opt"), "-passes=mem2reg", "-print-changed", "-disable-output"]
    done = subprocess.run(
        logging, input=px.example("ssa").ir, text=True, capture_output=True, check=True
    )
    Path("stderr").write_text(done.stderr)
    for name in ("run.pxtrace", "stderr"):
        cli.main(["report", name, "-o", f"{name}.html"])
        assert Path(f"{name}.html").stat().st_size > 10_000
        with pytest.raises(SystemExit, match="--passes would have no effect"):
            cli.main(["report", name, "--passes=gvn", "-o", "out.html"])
        cli.main(["lab", name])
        scope = {}
        exec(nbformat.read(started[-1], 4).cells[0].source.replace("px.E", "ex = px.E"), scope)
        assert scope["ex"].trace[scope["ex"].step].name == "mem2reg"


def test_an_error_names_the_commands_own_options(tmp_path):
    slow = [str(CASES / "slow-unroll.ll"), "--passes=lcssa,loop-unroll", "--time-limit=0.3"]
    with pytest.raises(SystemExit, match="pass --time-limit or --memory-limit"):
        cli.main(["report", *slow, "-o", str(tmp_path / "out.html")])
