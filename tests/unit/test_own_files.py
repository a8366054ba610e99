"""A program's own files are never written over, and are named plainly."""

import pytest

import passexplorer as px
from passexplorer import cli

TEXTS = {
    "k.c": '#include "k.h"\n#include "macros.h"\n#include "body"\n'
    "int f(int x) { return sq(x) + cube(N); }\n",
    "k.h": "static inline int one(void) { return 1; }\n"
    "static inline int sq(int x) { return x * x * one(); }\n",
    "macros.h": "#define N 3\n",
    "body": "static int cube(int x) { return x * x * x; }\n",
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text)
    yield tmp_path
    assert {name: (tmp_path / name).read_text() for name in TEXTS} == TEXTS
    assert not list(tmp_path.glob(".*"))


def test_no_writer_replaces_them(tree):
    trace = px.run("k.c", "mem2reg")
    for _ in range(2):
        trace.save("run.pxtrace")
    for copy in (trace, px.read_trace("run.pxtrace")):
        for write in (copy.save, copy.to_html, copy[0].to_test):
            for name in TEXTS:
                with pytest.raises(px.InputError, match="Name another file"):
                    write(name)
    (tree / "link.svg").symlink_to("k.h")
    for picture in (trace.final.cfg("f"), trace[0].diff()):
        with pytest.raises(px.InputError, match="is not an SVG picture"):
            picture.save("link.svg")


@pytest.mark.usefixtures("tree")
def test_nor_without_debug_information():
    with pytest.raises(px.InputError, match="the program itself"):
        px.run(px.load("k.c", args=["-g0"]), "mem2reg").save("k.h")


def test_nor_the_parts_of_a_linked_program(tree):
    for name in "ab":
        (tree / f"{name}.ll").write_text(f"define void @{name}() {{\n  ret void\n}}\n")
    with pytest.raises(px.InputError, match="Name another file"):
        px.run(px.load(["a.ll", "b.ll"]), "dce")[0].to_test("b.ll")


@pytest.mark.usefixtures("tree")
def test_nor_does_a_report():
    with pytest.raises(SystemExit, match="Name another file"):
        cli.main(["report", "k.c", "--passes=mem2reg", "-o", "k.h"])


def test_a_header_is_saved_as_it_was_compiled(tree):
    trace = px.run("k.c", "mem2reg")
    (tree / "k.h").write_text("// rewritten")
    trace.save("run.pxtrace")
    (tree / "k.h").write_text(TEXTS["k.h"])
    headers = dict(px.read_trace("run.pxtrace").recording.data.received.headers)
    assert headers[str(tree / "k.h")] == TEXTS["k.h"]


def test_paths_have_no_dot(tree):
    trace = px.run("k.c", "cgscc(inline)")
    assert set(trace.remarks["file"].dropna()) == {str(tree / "k.c"), str(tree / "k.h")}
    assert set(trace.initial.instructions()["file"].dropna()) == {"k.c", "k.h", "body"}
