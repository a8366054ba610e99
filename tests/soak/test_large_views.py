"""The viewer's answers and its export, on large programs."""

import pytest
from matrix import in_matrix_except
from oracles import EXAMPLES
from real_code import real_trace

import passexplorer as px
from passexplorer.viewer import page as export
from passexplorer.viewer.answers import Answers


def test_a_large_function_is_cut_down_and_says_so():
    trace = real_trace("stb", "O2")
    views = Answers(trace.recording)
    sizes = {name: len(trace.final.function(name).blocks) for name in trace.final.functions}
    version = trace.final.state.version

    def picture(function):
        return views.answer(["graph", "cfg", version, version, function, False, False])["value"]

    assert "nearest" in picture(max(sizes, key=sizes.get))["note"]
    assert (
        "Names only"
        in picture(next(name for name, size in sizes.items() if 80 < size < 150))["note"]
    )
    assert picture(min(sizes, key=sizes.get))["note"] == ""
    assert "error" in views.answer(["graph", "cfg", version, version, "absent", False, False])


def test_the_chart_ends_at_the_final_size():
    trace = real_trace("containers", "O3")
    [(_, first), *_, (_, last)] = Answers(trace.recording).timeline.chart(None, None, "changes")
    assert (first, last) == (
        trace.steps["instructions_before"].iloc[0],
        sum(trace.final.opcodes(f)["count"].sum() for f in trace.final.functions),
    )


def test_a_large_trace_is_exported_by_function(tmp_path, monkeypatch):
    trace, path = real_trace("bmp-g", "O2"), tmp_path / "page.html"
    monkeypatch.setattr(export, "MOST_CHANGES", 40)
    px.run(px.example("ssa"), "mem2reg").to_html(path)
    earlier = path.read_text()
    with pytest.raises(px.InputError, match=r"up to 40 changes.*functions="):
        trace.to_html(path, trace.initial.functions)
    with pytest.raises(px.InputError, match="Did you mean 'stbi__get8'"):
        trace.to_html(path, ["stbi_get8"])
    assert path.read_text() == earlier
    assert "an extract" in export.write_page(trace.recording, path, None)
    assert path.read_text().startswith("<!doctype html>")


@pytest.mark.parametrize("name", in_matrix_except(EXAMPLES, ["inline"]))
def test_an_examples_page_is_under_2_mb(name, tmp_path):
    px.run(px.example(name)).to_html(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 2_000_000
