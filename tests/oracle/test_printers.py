"""What passes print and draw comes back, and nothing is written anywhere."""

import re
import subprocess

import pytest
from oracles import case, opt, tool

import passexplorer as px

DOT_PASSES = [
    *(f"dot-{kind}{form}" for kind in ("cfg", "dom", "post-dom") for form in ("", "-only")),
    *("dot-callgraph", "dot-ddg"),
]


@pytest.fixture(autouse=True)
def untouched_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("work")
    monkeypatch.chdir(folder)
    yield
    assert list(folder.iterdir()) == []


def graphs_of(trace):
    return [graph for step in trace for graph in step.graphs]


def without_addresses(dot):
    return sorted(re.sub(r"0x[0-9a-f]+|(?<=Call graph: ).*?(?=\")", "", dot).splitlines())


@pytest.mark.parametrize("name", DOT_PASSES)
def test_the_dot_is_llvms_own(name, tmp_path):
    program = px.from_source(px.run(px.example("licm"), "mem2reg").final.module)
    command = [tool("opt"), f"-passes={name}", "-disable-output"]
    subprocess.run(command, input=program.llvm_input, cwd=tmp_path, check=True, capture_output=True)
    theirs = sorted(without_addresses(path.read_text()) for path in tmp_path.iterdir())
    graphs = graphs_of(px.run(program, name))
    assert sorted(without_addresses(graph.dot) for graph in graphs) == theirs
    assert all(graph.svg.startswith("<svg") for graph in graphs)


def test_a_printed_graph_has_tables_like_ours():
    trace = px.run(px.example("ssa"), "dot-cfg")
    [printed], our_graph = trace[0].graphs, trace.final.cfg()
    assert list(printed.nodes["name"]) == list(our_graph.nodes["name"])
    ends = ["source", "target"]
    assert sorted(printed.edges[ends].to_numpy().tolist()) == sorted(
        our_graph.edges[ends].to_numpy().tolist()
    )
    assert set(printed.edges["label"]) == {"", "T", "F"}


@pytest.mark.parametrize("name", ["dot-cfg", "dot-dom", "view-cfg", "view-dom"])
def test_one_graph_for_each_function_whatever_its_name(name):
    odd = "".join(
        f"define i32 @{function}() {{ ret i32 {value} }}\n"
        for value, function in enumerate(["0", "1", '"../a/b"', '"é \\00"'.replace("\\00", "")])
    )
    for program, count in ((case("long-names.ll"), 2), (px.from_source(odd), 4)):
        trace = px.run(program, name)
        assert [len(step.graphs) for step in trace] == [1] * count
        assert all(f"ret i32 {step.number}" in step.graphs[0].dot for step in trace)
        assert all(step.output == "" for step in trace)


def test_no_viewer_is_started(tmp_path, monkeypatch):
    for name in ("xdg-open", "xdot", "dot", "dotty", "gv"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho > {tmp_path}/started\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert len(graphs_of(px.run(px.example("ssa"), ["view-cfg", "view-callgraph"]))) == 2
    assert not (tmp_path / "started").exists()


def test_a_path_that_the_ir_names_is_not_written(tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("mine")
    ir = (
        px.example("ssa").ir
        + f'\n!llvm.gcov = !{{!900}}\n!900 = !{{!"{precious}", !"{precious}", !0}}\n'
    )
    assert "__llvm_gcov_ctr" in px.run(px.from_source(ir), "insert-gcov-profiling").final.module
    assert precious.read_text() == "mine"


def test_each_step_has_what_it_printed():
    program = px.example("licm")
    trace = px.run(program, "mem2reg,print<loops>,print<domtree>")
    assert (
        "".join(step.output for step in trace)
        == opt(program, "-disable-output", "-passes=mem2reg,print<loops>,print<domtree>")[1]
    )
    assert trace[0].output == ""
    assert "Loop at depth 1" in trace[1].output
    assert "DominatorTree for function: promote" in trace[5].output


@pytest.mark.parametrize("name", ["scalar-evolution", "print<memoryssa>", "iv-users", "ddg"])
def test_any_analysis_at_any_step(name):
    step = px.run(px.example("licm"), ["mem2reg", "loop-rotate"])[1]
    printer = name if "<" in name else f"print<{name}>"
    theirs = opt(px.from_source(step.after.module), "-disable-output", f"-passes={printer}")[1]
    ours = [step.after.analysis(name, function) for function in ("hoist", "promote")]
    assert re.sub(r"0x\w+", "", "".join(ours)) == re.sub(r"0x\w+", "", theirs)
    assert all(ours)


def test_analyses_of_modules_and_of_optnone_and_unnamed_functions():
    assert "'outer'" in px.run(case("mixed-scopes.ll"), []).final.analysis("callgraph")
    assert "locked" in px.run(case("optnone.ll"), []).final.analysis("demanded-bits", "locked")
    ir = "define internal void @0() { a: ret void }\ndefine void @1() { b: ret void }"
    assert "%b" in px.run(px.from_source(ir), "globaldce").final.analysis("domtree", "1")
    with pytest.raises(px.PipelineError, match="Did you mean 'loops'"):
        px.run(px.example("ssa"), []).final.analysis("lops")
