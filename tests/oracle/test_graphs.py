"""Graphs and control-flow tables agree with LLVM's printers."""

import re
import xml.etree.ElementTree as ET

import pytest
from oracles import case, opt, steps_named
from real_code import real_trace

import passexplorer as px

AWKWARD = """
define void @spin(i32 %n) {
entry:
  switch i32 %n, label %a [ i32 -1, label %b  i32 2, label %b  i32 3, label %out ]
a:
  br label %b
b:
  br label %a
island:
  br label %out
out:
  ret void
}"""
HOSTILE = r"""<script>x</script> \22q\22 |{}; \5CN\5Cl &amp; ]]>"""


def pairs(graph):
    return sorted(zip(graph.edges["source"], graph.edges["target"], strict=True))


def printed_trees(program, printer):
    """For each function, the (parent, child) pairs in what opt prints."""
    text = opt(program, "-disable-output", f"-passes=print<{printer}>")[1]
    _, *parts = re.split(r"^\w*DominatorTree for function: (.*)\n", text, flags=re.MULTILINE)
    trees = {}
    for function, part in zip(parts[::2], parts[1::2], strict=True):
        path, trees[function] = [], []
        for depth, name in re.findall(r"^ *\[(\d+)\] +%?(.*?) \{", part, re.MULTILINE):
            path[int(depth) - 1 :] = [name.strip('"')]
            if len(path) > 1:
                trees[function].append(tuple(path[-2:]))
    return trees


@pytest.mark.parametrize("tree", ["domtree", "postdomtree"])
def test_trees_equal_those_that_opt_prints(tree):
    modules = [real_trace(*run).final.module for run in (("bmp-g", "O2"), ("containers", "O3"))]
    for program in map(px.from_source, [AWKWARD, *modules]):
        snapshot = px.run(program, []).final
        theirs = printed_trees(program, tree)
        assert list(theirs) == snapshot.functions
        for function, edges in theirs.items():
            assert pairs(getattr(snapshot, tree)(function)) == sorted(edges), function


@pytest.mark.parametrize("tree", ["domtree", "postdomtree"])
def test_trees_are_right_in_the_middle_of_a_run(tree):
    trace = px.run(px.example("unroll"), ["default<O2>"])
    passes = {"loop-rotate", "loop-unroll", "simplifycfg"}
    steps = [step for step in trace if step.changed and step.name in passes]
    assert {step.name for step in steps} == passes
    for step in steps:
        theirs = printed_trees(px.from_source(step.after.module), tree)[step.function]
        assert pairs(getattr(step.after, tree)(step.function)) == sorted(theirs), step


def test_edges_have_their_labels_and_back_edges_are_known():
    graph = px.run(px.from_source(AWKWARD), []).final.cfg()
    assert list(graph.nodes["name"]) == ["entry", "a", "b", "island", "out"]
    from_entry = graph.edges.query("source == 'entry'")
    assert from_entry[["target", "label"]].to_numpy().tolist() == [
        ["a", "default"],
        ["b", "-1"],
        ["b", "2"],
        ["out", "3"],
    ]
    assert graph.edges.query("back")[["source", "target"]].to_numpy().tolist() == [["b", "a"]]
    assert "-1, 2" in graph.dot


def test_unnamed_blocks_go_by_their_numbers():
    edges = px.run(case("unnamed-blocks.ll"), "instsimplify").final.cfg().edges
    assert edges.to_numpy().tolist() == [["1", "3", "true", False], ["1", "4", "false", False]]


def texts(graph):
    return [
        "".join(element.itertext()) for element in ET.fromstring(graph.svg).findall(".//{*}text")
    ]


def test_names_only():
    final = px.run(px.example("licm"), "mem2reg").final
    assert any("mul nsw" in text for text in texts(final.cfg("hoist")))
    names = {"entry", "for.cond", "for.body", "for.inc", "for.end"}
    assert set(texts(final.domtree("hoist", names_only=True))) == names


def test_a_long_phi_leaves_no_bracket_on_a_line_of_its_own():
    for size in range(20, 40):
        phi = f"%{'v' * size} = phi i8 [ 0, %entry ]"
        ir = f"define i8 @f() {{\nentry:\nbr label %b\nb:\n{phi}\nret i8 0 }}"
        lines = [text.strip() for text in texts(px.run(px.from_source(ir), []).final.cfg())]
        assert not any(line == "]" or line.endswith("[") for line in lines), lines


def test_names_stay_text_in_every_picture():
    ir = f'define void @"{HOSTILE}"() {{\n"{HOSTILE}":\n  call void @"{HOSTILE}"()\n  ret void\n}}'
    trace = px.run(px.from_source(ir), "dot-cfg")
    name = HOSTILE.replace("\\22", '"').replace("\\5C", "\\")
    final = trace.final
    assert final.functions == [name]
    for graph in (final.cfg(), final.domtree(), final.postdomtree(), final.callgraph()):
        assert name in [text.replace("\xa0", " ") for text in texts(graph)]
    for thing in (trace, trace[0], final, final.cfg(), px.from_source(ir)):
        assert "<script" not in thing._repr_html_()


def test_call_graph_equals_llvms():
    trace = real_trace("containers", "O3")
    text = opt(px.from_source(trace.initial.module), "-disable-output", "-passes=print-callgraph")[
        1
    ]
    theirs = {
        (caller, callee)
        for caller, calls in re.findall(r"for function: '(.*?)'.*\n((?:  .*\n)*)", text)
        for callee in re.findall(r"calls function '(?!llvm\.)(.*)'", calls)
    }
    ours = set(pairs(trace.initial.callgraph()))
    assert {pair for pair in ours if pair[1] != "<<indirect call>>"} == theirs
    assert len(theirs) > 50


def test_mem2reg_puts_its_phis_on_the_frontiers():
    [step] = px.run(px.example("ssa"), "mem2reg")
    nodes = step.after.cfg().nodes
    assert set(nodes[nodes["text"].str.contains("phi")]["name"]) == set(
        step.before.frontiers()["frontier"]
    )
    assert sum("phi" in line for line in step.diff().added) == 3


def test_frontiers_loops_frequencies_and_opcodes_agree_with_the_printers():
    final = px.run(px.from_source(real_trace("bmp-g", "O2").final.module), []).final
    function = max(final.functions, key=lambda name: len(final.text(name)))
    lines = re.findall(r"for BB %(\S+) is:(.*)", final.analysis("domfrontier", function))
    frontiers = {(block, other[1:]) for block, others in lines for other in others.split()}
    assert set(final.frontiers(function).itertuples(index=False, name=None)) == frontiers

    printed = re.findall(
        r"depth (\d+) containing: %([^<,]+)(.*)", final.analysis("loops", function)
    )
    loops = {(header, int(depth), rest.count(",") + 1) for depth, header, rest in printed}
    assert {(r.header, r.depth, len(r.blocks)) for r in final.loops(function).itertuples()} == loops
    assert len(loops) > 10

    rates = re.findall(r"float = ([^,]+),", final.analysis("block-freq", function))
    ours = final.frequencies(function)["frequency"]
    assert list(ours) == pytest.approx(list(map(float, rates)), rel=1e-3)

    counts = dict(re.findall(r"(\w+): (\d+)", final.analysis("func-properties", function)))
    opcodes = final.opcodes(function).set_index("opcode")["count"]
    assert opcodes.sum() == int(counts["TotalInstructionCount"])
    assert opcodes["load"] == int(counts["LoadInstCount"])


def changes(table, *columns):
    marked = table[table["change"] != "same"]
    return {(*row[1:], row[0]) for row in marked[["change", *columns]].to_numpy().tolist()}


def test_a_graph_diff_marks_blocks_and_edges():
    step = steps_named(px.run(px.example("licm"), "mem2reg,loop-rotate"), "loop-rotate")[0]
    graph = step.diff().cfg()
    assert changes(graph.nodes, "name") == {
        *((name, "changed") for name in ("entry", "for.body", "for.inc")),
        *((name, "new") for name in ("for.body.lr.ph", "for.cond.for.end_crit_edge")),
        ("for.cond", "deleted"),
    }
    for method in ("cfg", "domtree", "postdomtree"):
        old, new = (set(pairs(getattr(s, method)("hoist"))) for s in (step.before, step.after))
        marked = {(*edge, "new") for edge in new - old} | {(*e, "deleted") for e in old - new}
        assert changes(getattr(step.diff(), method)().edges, "source", "target") == marked
    assert "for.cond (deleted)" in texts(step.diff().cfg(names_only=True))


def test_a_graph_diff_of_a_deleted_function_and_of_two_runs():
    trace = px.run(case("mixed-scopes.ll"), "mem2reg,inline")
    [gone] = set(trace.initial.functions) - set(trace.final.functions)
    assert set(px.diff(trace.initial, trace.final).cfg(gone).nodes["change"]) == {"deleted"}
    again = px.run(case("mixed-scopes.ll"), "mem2reg,inline")
    assert set(px.diff(trace.final, again.final).cfg().nodes["change"]) == {"same"}
