"""The CFG after a loop's dump, against our recording of the same run on real code."""

import functools
import subprocess
from collections import Counter

import pytest
from logged import BEFORE, CHANGED, answer, data_of, listing_of, printed, read
from oracles import tool
from real_code import real

import passexplorer as px
from passexplorer.analysis.structure import NOT_IN_LOG

UNSWITCHED = """
void f(int *a, int n, int flag) {
  for (int i = 0; i < n; i++)
    if (flag) a[i] = 1; else a[2 * i] = 2;
}
int g(int *a) { int s = 0; for (int i = 0; i < 3; i++) s += a[i]; return s; }
"""


@functools.cache
def recorded(name, level):
    program = px.from_source(UNSWITCHED, "c", args=["-g0"]) if name == "unswitched" else real(name)
    return program.ir, px.run(px.from_source(program.ir), f"default<{level}>")


def logged(name, level, option, folder, *, has_names):
    words = [tool("opt"), f"-{level}", "-disable-output", option]
    given = recorded(name, level)[0].encode()
    if not has_names:
        given = subprocess.check_output([tool("opt")], input=given)
        words.append("-discard-value-names")
    done = subprocess.run(words, input=given, capture_output=True, check=True)
    return read(done.stderr.decode(), folder)


def shape_of(blocks):
    """The number of blocks, and their labelled edges, with the blocks in the order of a walk."""
    by_id, order, queue = {block.id: block for block in blocks}, {blocks[0].id: 0}, blocks[:1]
    for block in queue:
        for target, _ in block.successors:
            if target not in order:
                order[target] = len(order)
                queue.append(by_id[target])
    return len(blocks), [[(order[to], label) for to, label in b.successors] for b in queue]


def named_edges(blocks):
    names = {block.id: block.name for block in blocks}
    edges = {(block.name, names[target]) for block in blocks for target, _ in block.successors}
    return {edge for edge in edges if not any(name.isdigit() for name in edge)}


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize(
    ("name", "level", "option"),
    [
        ("rects", "O2", CHANGED),
        ("unswitched", "O3", CHANGED),
        pytest.param("bmp-g", "O3", CHANGED, marks=pytest.mark.matrix),
    ],
)
def test_every_edge_is_right_or_is_marked_as_unknown(name, level, option, has_names, tmp_path):
    trace = logged(name, level, option, tmp_path, has_names=has_names)
    exact, with_gap = Counter(), Counter()
    for truth, step in zip(recorded(name, level)[1], trace, strict=True):
        if truth.scope != "loop" or not truth.changed:
            continue
        expected = listing_of(truth.after, truth.function).blocks
        blocks = listing_of(step.after, step.function).blocks
        if not any(block.lacks_edges for block in blocks):
            assert shape_of(blocks) == shape_of(expected), step
            exact[step.name] += 1
            continue
        with_gap[step.name] += 1
        assert named_edges(blocks) <= named_edges(expected), step
        certain = {block.name for block in blocks if not block.lacks_edges}
        lacking = named_edges(expected) - named_edges(blocks)
        assert not certain & {source for source, _ in lacking}, step
    assert exact["loop-rotate"] > with_gap["loop-rotate"]
    assert bool(with_gap) == (name != "rects")


def test_a_gap_is_drawn_and_has_no_dominators(tmp_path):
    trace = logged("unswitched", "O3", CHANGED, tmp_path, has_names=True)
    step = next(step for step in trace if step.name == "loop-unroll-full" and step.changed)
    assert "Not in the log: where this block leads after loop-unroll-full" in step.diff().text
    nodes, edges = step.after.cfg("g").parts
    assert nodes[-1].name == NOT_IN_LOG
    assert all(len(nodes) - 1 in (edge.source, edge.target) for edge in edges)
    for ask in (step.after.domtree, step.after.loops):
        with pytest.raises(px.InputError, match="log does not show"):
            ask("g")
    version = data_of(trace).step(step.number).after
    assert {block["parent"] for block in answer(trace, "flow", version, "g")} == {0}
    answer(trace, "graph", "cfg", version - 1, version, "g", False, False)
    assert "Not in the log" not in trace.final.text("g")


def test_a_loop_whose_result_is_never_dumped_is_marked(tmp_path):
    source = "void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; %s }"
    given = px.from_source(source % ("for (int i = 0; i < 2; i++) a[i]++;" * 2), "c").ir
    passes = "-passes=sroa,simplifycfg,loop(loop-rotate),simplifycfg,loop(loop-unroll-full),dce"
    trace = read(printed("opt", passes, "-disable-output", BEFORE, given=given)[1], tmp_path)
    last = [step for step in trace if step.name == "loop-unroll-full"][-1]
    assert "where this block leads after loop-unroll-full" in last.before.text("f")
    assert "Not in the log" not in last.after.text("f")


def test_a_guard_says_that_its_text_is_old(tmp_path):
    passes = "-passes=sroa,simplifycfg,loop-rotate"
    given = recorded("unswitched", "O3")[0]
    trace = read(printed("opt", passes, "-disable-output", CHANGED, given=given)[1], tmp_path)
    blocks = listing_of(trace.final, "f").blocks
    assert "Not in the log: this block's text after loop-rotate" in blocks[0].label
    assert {target for source, target in named_edges(blocks) if source == "entry"} == {
        "for.body.lr.ph",
        "for.end",
    }
