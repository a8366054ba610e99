"""An output replaces only a file of its own kind, whole or not at all, and never an input."""

import json
import os
import resource
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from logged import CHANGED, printed

import passexplorer as px
from passexplorer import cli
from passexplorer.support import files

SOURCE = "int f(int x) { int y = x; return y; }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    assert not list(tmp_path.glob(".*"))


@pytest.fixture(scope="module")
def writers():
    """Each way to write a file, by the ending of what it writes."""
    trace = px.run(px.from_source(SOURCE, "c"), "mem2reg")
    return {
        ".pxtrace": trace.save,
        ".html": trace.to_html,
        ".ll": trace[0].to_test,
        ".pdf": trace.to_pdf,
        ".svg": trace[0].diff().save,
        ".png": trace.final.cfg().save,
        ".dot": trace.final.cfg().save,
    }


def test_each_writer_replaces_its_own_kind_and_no_other(writers):
    others = [
        b'{"cells": [], "nbformat": 4}',
        b".globl f\nf: ret\n",
        b"kernel void k() {}\n",
        b"<!doctype html>\n<p>My home page",
        b"; RUN: opt -passes=dce -S < %s | FileCheck %s\n\n; Written by hand.\n",
        b"PK\3\4 some other archive",
    ]
    written = {}
    for ending, write in writers.items():
        (path := Path(f"out{ending}")).touch()
        write(path)
        written[ending] = path.read_bytes()
        first = path.stat().st_ino
        write(path)
        assert path.stat().st_ino != first
    for ending, write in writers.items():
        path = Path(f"out{ending}")
        for contents in [*others, *(written[other] for other in written if other != ending)]:
            path.write_bytes(contents)
            with pytest.raises(px.InputError, match="is there already and is not"):
                write(path)
            assert path.read_bytes() == contents


def test_an_input_of_the_same_kind_is_not_replaced(writers):
    writers[".pxtrace"]("sent.pxtrace")
    os.link("sent.pxtrace", "same.pxtrace")
    sent = px.read_trace("sent.pxtrace")
    for trace in (sent, px.run(sent.program, "sroa"), px.run(sent.final, "dce")):
        with pytest.raises(px.InputError, match="another input of this trace"):
            trace.save("same.pxtrace")
    writers[".ll"]("test.ll")
    other = px.from_source("define void @g() {\n  ret void\n}")
    for program in ("test.ll", px.run("test.ll", "").final, px.load([other, "test.ll"])):
        with pytest.raises(px.InputError, match="the program itself"):
            px.run(program, "dce")[0].to_test("test.ll")


def test_a_report_leaves_its_log_and_its_compilation_database(folder):
    Path("f.c").write_text(SOURCE)
    entry = {"directory": str(folder), "file": "f.c", "command": "clang-22 -O1 -c f.c"}
    given = {
        "compile_commands.json": json.dumps([entry]),
        "run.log": printed("opt", "-passes=mem2reg", CHANGED, "-S", given=px.example("ssa").ir)[1],
    }
    for name, text in given.items():
        Path(name).write_text(text)
        sources = ["f.c"] if name.endswith("json") else []
        with pytest.raises(SystemExit, match="Name another file"):
            cli.main(["report", "-o", name, "--", name, *sources])
        assert Path(name).read_text() == text


def write(path, contents):
    with files.replacing(path) as file:
        file.write(contents)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_mode_and_owner_are_kept(link):
    (path := Path("f.c")).write_bytes(b"the old text")
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    link("f.c", "link.c")
    for contents in (b"a new text that is longer", b"short"):
        write("link.c", contents)
        after = path.stat()
        assert path.read_bytes() == contents
        assert path.samefile("link.c")
        assert (after.st_uid, after.st_gid) == (before.st_uid, before.st_gid)
        assert stat.S_IMODE(after.st_mode) == 0o640


@pytest.mark.parametrize("has_two_names", [False, True])
def test_a_write_that_runs_out_of_room_leaves_the_old_file(has_two_names):
    Path("f.c").write_bytes(old := b"old\n" * 4000)
    if has_two_names:
        os.link("f.c", "g.c")
    code = (
        "from passexplorer.support import files\n"
        "with files.replacing('f.c') as f: f.write(bytes(20_000))"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "InputError: f.c cannot be written: File too large." in done.stderr
    assert Path("f.c").read_bytes() == old


@pytest.mark.parametrize("name", ["two\nlines", os.fsdecode(b"caf\xe9"), "~nobody-here"])
def test_any_name_that_a_file_can_have_will_do(writers, name, capsys):
    writers[".pxtrace"](f"{name}.pxtrace")
    assert px.Explorer(f"{name}.pxtrace").trace[0].name == "mem2reg"
    cli.main(["report", f"{name}.pxtrace", "-o", f"{name}.html"])
    assert Path(f"{name}.html").read_text().startswith("<!doctype html>")
    cli.main(["lab", "--write-only", f"{name}.pxtrace"])
    [notebook] = Path().glob("explore-*.ipynb")
    assert repr(f"{name}.pxtrace") in json.loads(notebook.read_text())["cells"][0]["source"]
    assert all(line.isprintable() for line in capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("name", ["a\0b", "x" * 300, "missing/folder"])
def test_a_name_that_no_file_can_have_is_refused(writers, name):
    for ending, write_to in writers.items():
        with pytest.raises(px.InputError, match=r"No file can be named|cannot be written"):
            write_to(name + ending)
