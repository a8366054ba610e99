"""Notes on graphs; and graphs, diffs and ranges of steps as files."""

import io
import re
import zlib
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from oracles import steps_named
from PIL import Image

import passexplorer as px
from passexplorer.graphs import painting, saving

AWKWARD = r'in: {x}|<b>&amp; "q" $a$ \N \l ]' + "\\"


@pytest.fixture(scope="module")
def trace():
    passes = "mem2reg,dce,loop(loop-rotate),loop-mssa(licm),simplifycfg,dot-cfg,dot-dom-only"
    return px.run(px.example("licm"), f"function({passes}),dot-callgraph")


@pytest.fixture(scope="module")
def graphs(trace):
    return {
        "cfg": trace.final.cfg("hoist"),
        "tree": trace.final.postdomtree("hoist", names_only=True),
        "calls": trace.final.callgraph(),
        "diff": steps_named(trace, "loop-rotate")[0].diff().cfg(),
        **{n: steps_named(trace, n)[0].graphs[0] for n in ("dot-cfg", "dot-dom-only")},
        "dot-callgraph": trace[-1].graphs[0],
    }


def texts_in(svg):
    elements = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return [(element.text or "").replace("\xa0", " ") for element in elements]


def lines_in_pdf(path):
    """How many lines of text it has."""
    streams = re.findall(rb"stream\n(.*?)\nendstream", path.read_bytes(), re.DOTALL)
    pages = (zlib.decompress(stream) for stream in streams if stream.startswith(b"x"))
    return sum(len(re.findall(rb"\bBT\s+/F", page)) for page in pages)


def pages_in_pdf(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


@pytest.fixture
def pages(monkeypatch):
    """The SVG of each page that is painted."""
    seen, write = [], saving.write_pages

    def watched(path, pages, title):
        seen[:] = pages
        write(path, seen, title)

    monkeypatch.setattr(saving, "write_pages", watched)
    return seen


KINDS = ["cfg", "tree", "calls", "diff", "dot-cfg", "dot-dom-only", "dot-callgraph"]


@pytest.mark.parametrize("kind", KINDS)
def test_any_graph_takes_notes_which_stay_text(graphs, kind, tmp_path):
    graph = graphs[kind]
    name, dot = "@hoist" if "call" in kind else "%entry", graph.dot
    noted = graph.annotate({name: AWKWARD}).annotate({name[1:]: "one\ntwo"}, below=True)
    assert graph.dot == dot
    assert "notes" not in graph.nodes
    assert noted.nodes.drop(columns="notes").equals(graph.nodes)
    assert noted.edges.equals(graph.edges)
    assert noted.nodes.set_index("name")["notes"][name[1:]] == f"{AWKWARD}\none\ntwo"
    assert sorted(texts_in(noted.svg)) == sorted([*texts_in(graph.svg), AWKWARD, "one", "two"])
    noted.save(tmp_path / "g.pdf")
    assert lines_in_pdf(tmp_path / "g.pdf") == len([t for t in texts_in(noted.svg) if t.strip()])


def test_keys_may_be_objects_and_notes_may_be_values(trace, graphs):
    function = trace.final.function("hoist")
    noted = graphs["cfg"].annotate({function.blocks[0]: {"d10", "d2", function.arguments[0]}})
    assert noted.nodes["notes"][0] == "{%a, d2, d10}"
    assert "{x: (1, 2)}" in texts_in(graphs["calls"].annotate({function: {"x": (1, 2)}}).svg)
    words = [f"w{number}" for number in range(500)]
    drawn = " ".join(texts_in(graphs["cfg"].annotate({"entry": " ".join(words)}).svg))
    assert re.findall(r"w\d+", drawn) == words


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        ({"%enrty": ""}, "no node '%enrty'. Did you mean 'entry'"),
        ({"zzz": ""}, "It has .*entry"),
        (["entry"], "takes a dict"),
    ],
)
def test_a_wrong_key_is_explained(graphs, notes, words):
    with pytest.raises(px.InputError, match=words):
        graphs["cfg"].annotate(notes)


def test_a_graph_is_saved_with_no_dot_program_whatever_matplotlibs_settings(
    graphs, tmp_path, monkeypatch
):
    graph = graphs["diff"]
    monkeypatch.setenv("PATH", "")
    with matplotlib.rc_context({"savefig.bbox": "tight", "savefig.dpi": 10, "text.usetex": True}):
        for ending in ("svg", "dot", "PNG", "pdf"):
            graph.save(tmp_path / f"g.{ending}")
    assert (tmp_path / "g.svg").read_text() == graph.svg
    assert (tmp_path / "g.dot").read_text() == graph.dot
    assert pages_in_pdf(tmp_path / "g.pdf") == 1
    size = [3 * float(n) for n in ElementTree.fromstring(graph.svg).get("viewBox").split()[2:]]
    with Image.open(tmp_path / "g.PNG") as image:
        assert image.size == pytest.approx(size, abs=1)
        pixels = np.asarray(image.convert("RGB"))
    # The heading of the changed entry is above the new block's, and there is ink.
    amber, green, ink = (
        (pixels == tuple(bytes.fromhex(colour))).all(axis=2).nonzero()[0]
        for colour in ("fae17d", "aceebb", "1f2328")
    )
    assert amber.min() < green.min()
    assert len(ink) > 1000


def test_a_refusal_leaves_the_old_file(trace, graphs, tmp_path):
    with pytest.raises(px.InputError, match=r"\.svg, \.png, \.pdf or \.dot, not to '.*g\.jpg'"):
        graphs["cfg"].save(tmp_path / "g.jpg")
    with pytest.raises(px.InputError, match=r"\.svg, \.png or \.pdf, not to None"):
        trace[0].diff().save(None)
    with pytest.raises(px.InputError, match="cannot be written"):
        graphs["cfg"].save(tmp_path / "missing" / "g.png")
    body = "".join(f"%v{n} = add i32 %x, {n}\n" for n in range(2500))
    long = px.run(px.from_source(f"define void @f(i32 %x) {{\n{body}ret void\n}}"), "dce")[0].diff()
    graphs["cfg"].save(tmp_path / "d.png")
    old = (tmp_path / "d.png").read_bytes()
    with pytest.raises(px.InputError, match=r"too large for a PNG\. Save it as \.pdf or \.svg"):
        long.save(tmp_path / "d.png")
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("d.png", old)]


def test_a_huge_picture_is_scaled_to_a_page_that_opens():
    file = io.BytesIO()
    painting.write_pdf(file, ['<svg viewBox="0 0 1000 28800"/>'], "")
    assert b"/MediaBox [ 0 0 500 14400 ]" in file.getvalue()


def test_a_diff_is_saved_whole(tmp_path, pages):
    body = "".join(f"%v{n} = add i32 %x, {n}\n" for n in range(450))
    lanes = ", ".join(f"i32 {n}" for n in range(400))
    body += f'%"<&>{"long" * 200}" = add <400 x i32> zeroinitializer, <{lanes}>\n'
    diff = px.run(px.from_source(f"define void @f(i32 %x) {{\n{body}ret void\n}}"), "dce")[0].diff()
    diff.save(tmp_path / "d.svg")
    diff.save(tmp_path / "d.pdf")
    _, *rows = texts_in((tmp_path / "d.svg").read_text())
    lines = "\n".join(rows).replace("\n-    ↪ ", "").split("\n")
    assert [line[2:] for line in lines if line.startswith("-")] == diff.removed
    assert [row for page in pages for row in texts_in(page)[1:] if row] == rows
    assert pages_in_pdf(tmp_path / "d.pdf") == len(pages) == 8


def test_an_empty_diff_says_so(trace, tmp_path):
    trace[-1].diff().save(tmp_path / "d.svg")
    assert texts_in((tmp_path / "d.svg").read_text())[0].endswith(": no change")
