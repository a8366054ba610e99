"""The solver against searches of the graph and LLVM's dominators, and what it says of mistakes."""

import html
import itertools
import json
import random
import re
import sys
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pytest
from oracles import case
from real_code import many_loops

import passexplorer as px
from passexplorer.engine import pool


def random_program(seed):
    """Any shape: irreducible, endless and unreachable loops, and several edges to one block."""
    rng = random.Random(seed)
    count = rng.randint(2, 12)
    lines = ["define void @f(i32 %x, i1 %c, ptr %p, ptr %q, ptr %r) {"]
    for block in range(count):
        lines.append(f"b{block}:")
        for at in range(rng.randint(0, 3)):
            slot = rng.choice("pqr")
            load, store = f"%v{block}.{at} = load i32, ptr %{slot}", f"store i32 0, ptr %{slot}"
            lines.append(rng.choice([load, store]))
        a, b, c = (f"label %b{rng.randrange(1, count)}" for _ in range(3))
        ends = [f"br {a}", f"br i1 %c, {a}, {b}", f"switch i32 %x, {a} [i32 0, {b} i32 1, {c}]"]
        lines.append(rng.choice([*ends, *ends, "ret void"]))
    return px.run(px.from_source("\n".join([*lines, "}"])), []).final


def live_slots(block, live):
    for instruction in reversed(block.instructions):
        if instruction.opcode == "store":
            live = live - {instruction.operands[1].name}
        elif instruction.opcode == "load":
            live = live | {instruction.operands[0].name}
    return live


def liveness(function, transfer=live_slots, meet=set.union, **more):
    more = {"initial": set(), "boundary": set(), "backward": True} | more
    return px.dataflow(function, transfer, meet, **more)


def is_read_first(slot, starts, *, at_exit):
    seen, stack = set(), list(starts)
    while stack:
        if (block := stack.pop()) not in seen:
            seen.add(block)
            first = next((i.opcode for i in block.instructions if f"ptr %{slot}" in i.text), None)
            if first == "load" or (at_exit and not first and not block.successors):
                return True
            stack += () if first else block.successors
    return False


@pytest.fixture(scope="module")
def collatz():
    return px.run(px.example("ssa"), []).final.function()


@pytest.mark.parametrize("seed", range(25))
def test_liveness_and_dominance_of_any_graph(seed):
    ir = random_program(seed)
    function = ir.function()
    live = liveness(function, boundary={"r"})
    for block in function.blocks:
        assert live.IN[block] == {s for s in "pqr" if is_read_first(s, [block], at_exit=s == "r")}
        after = {s for s in "pqr" if is_read_first(s, block.successors, at_exit=s == "r")}
        assert live.OUT[block] == (after if block.successors else {"r"})

    everything = {block.name for block in function.blocks}
    dominators = px.dataflow(
        function, lambda b, v: v | {b.name}, set.intersection, initial=everything, boundary=set()
    )
    tree = ir.domtree()
    parents = dict(zip(tree.edges["target"], tree.edges["source"], strict=True))
    for name in tree.nodes["name"]:
        chain = [name]
        while chain[-1] in parents:
            chain.append(parents[chain[-1]])
        assert dominators.OUT[name] == set(chain)


@pytest.mark.parametrize("backward", [False, True])
def test_an_edge_is_given_in_the_direction_of_the_branch(collatz, backward):
    def edge(source, target, value):
        return value | {(source, target)}

    solution = liveness(collatz, lambda _, value: value, edge=edge, backward=backward)
    seen = solution.IN["entry"] if backward else solution.OUT["while.end"]
    assert seen == {(a, b) for a in collatz.blocks for b in a.successors}


def test_the_iterations_are_those_of_a_worklist(collatz):
    live = liveness(collatz)
    rows = live.iterations
    assert list(rows.index) == list(range(1, len(rows) + 1))
    blocks = {block.name: block for block in collatz.blocks}
    for row, following in itertools.pairwise(rows.itertuples()):
        assert following.block == row.worklist[0]
        woken = {block.name for block in blocks[following.block].predecessors if following.changed}
        assert set(following.worklist) == set(row.worklist[1:]) | woken
    assert rows["worklist"].iloc[-1] == []
    assert rows.groupby("block")[["IN", "OUT"]].last().to_dict() == live.table.to_dict()
    assert live.table.loc["while.cond", "IN"] == "{n.addr, steps}"


def test_values_are_found_by_block_or_name_and_cannot_be_spoilt(collatz):
    live = liveness(collatz)
    live.IN["while.end"].clear()
    assert live.IN["%while.end"] == live.IN[collatz.blocks[-1]] == {"steps"}
    assert "nowhere" not in live.IN
    with pytest.raises(px.InputError, match=r"no block 'whle\.end'\. Did you mean 'while\.end'"):
        live.OUT["whle.end"]
    with pytest.raises(px.InputError, match="no iteration 99: they go from 0 to"):
        live.graph(99)


@dataclass
class Facts:
    names: set


@pytest.mark.parametrize(
    ("start", "transfer", "meet", "size"),
    [
        (np.zeros(2, bool), lambda b, v: v | [True, False], np.logical_or, lambda v: v.sum() * 7),
        (
            Facts(set()),
            lambda b, v: Facts(v.names | {b}),
            lambda a, b: Facts(a.names | b.names),
            lambda v: len(v.names),
        ),
        (None, lambda b, v: 7 if b.name == "while.end" else None, lambda a, b: a or b, int),
    ],
)
def test_a_value_may_be_of_any_type(collatz, start, transfer, meet, size):
    solution = px.dataflow(collatz, transfer, meet, initial=start, boundary=start)
    assert size(solution.OUT["while.end"]) == 7


class Incomparable:
    pass


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (
            {"transfer": lambda b, v: v.add(1) or v},
            r"while\.end, transfer changed .* \{\} to \{1\}",
        ),
        ({"meet": lambda a, b: a.update(b, [1]) or a}, "meet changed the value"),
        ({"edge": lambda s, t, v: v.add(1) or v}, "edge changed the value"),
        (
            {"transfer": lambda b, v: v["x"].append(1) or v, "boundary": {"x": []}},
            r"from \{x: \[\]\} to \{x: \[1\]\}",
        ),
        ({"transfer": lambda b, v: None}, "transfer returned None"),
        ({"transfer": lambda b, v: v | {len(v)}}, "(?s)200 visits.*keeps taking new values"),
        ({"transfer": lambda b, v: {1} - v if "cond" in b.name else v}, "not monotone"),
        ({"transfer": lambda b, v: Incomparable(), "meet": lambda a, b: a}, "an __eq__"),
        ({"transfer": lambda b, v: float("nan"), "meet": lambda a, b: a}, "NaN"),
        ({"transfer": lambda value: value}, r"called as transfer\(block, value\)"),
        ({"meet": "union"}, "meet must be a function"),
        ({"limit": 0}, "2 or more"),
    ],
)
def test_a_mistake_is_explained(collatz, given, words):
    with pytest.raises(px.InputError, match=words):
        liveness(collatz, **given)


@pytest.mark.parametrize("one", [[1], (1,), "1"])
def test_sequences_that_double_are_stopped_before_memory_runs_out(collatz, one):
    with pytest.raises(px.InputError, match="keeps duplicates"):
        px.dataflow(
            collatz, lambda b, v: v + one, lambda a, b: a + b, initial=one, boundary=one, limit=20
        )


def test_a_students_own_exception_says_where_it_was(collatz):
    with pytest.raises(TypeError) as caught:
        liveness(collatz, lambda block, value: value + 1)
    assert caught.value.__notes__ == ["This was in transfer, at block while.end, given {}."]
    with pytest.raises(px.InputError, match="not a str"):
        liveness("collatz")


def test_solving_in_a_pass_needs_neither_pandas_nor_graphviz():
    # A worker keeps what it imported for earlier jobs.
    pool._stop_all()

    @px.function_pass
    def solving(function):
        solution = px.dataflow(function, lambda _, value: value, max, initial=0, boundary=1)
        slow = {"pandas", "graphviz", "pygraphviz", "matplotlib"}
        print(str(solution)[-5:], slow & set(sys.modules))

    assert px.run(px.example("ssa"), [solving])[0].output == "OUT 1 set()\n"


def frames_in(page):
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    pieces = data["pieces"]
    yield "".join(pieces)
    for edit in data["edits"]:
        for at, piece in edit.items():
            pieces[int(at)] = piece
        yield "".join(pieces)


def test_each_frame_is_that_iterations_graph_and_blocks_stay_put(collatz):
    live = liveness(collatz)
    graphs = [live.graph(iteration) for iteration in [*range(len(live.iterations) + 1), None]]
    assert list(frames_in(live._repr_html_())) == [graph.svg for graph in graphs]
    places = set()
    for graph in graphs:
        texts = ElementTree.fromstring(graph.svg).iterfind(".//{*}text")
        places.add(tuple((e.text, e.get("x"), e.get("y")) for e in texts if "%" in e.text))
    assert len(places) == 1
    for graph, row in zip(graphs[1:], live.iterations.itertuples(), strict=False):
        notes = graph.nodes.set_index("name")["notes"]
        assert notes[row.block].startswith("▸ IN") == row.changed
        assert re.findall("▸ (IN|OUT)", notes[row.block]) == row.new
        assert not notes.drop(row.block).str.contains("▸").any()


@pytest.mark.parametrize(("backward", "met"), [(True, "OUT"), (False, "IN")])
def test_a_caption_says_changed_just_where_the_tables_do(collatz, backward, met):
    # A block's result never depends on what comes in, so on a second visit only that is new.
    solution = liveness(collatz, lambda block, _: {block.name}, backward=backward)
    page, rows = solution._repr_html_(), solution.iterations
    captions = re.findall(r'"Iteration \d+ of \d+, at [\w.]+: (.*?)"', page)
    assert ["changed" in caption for caption in captions] == list(rows["changed"])
    assert re.findall(r">(True|False)</td>", page) == list(map(str, rows["changed"]))
    only_met = [caption for caption, new in zip(captions, rows["new"], strict=True) if new == [met]]
    assert only_met
    assert all(caption.startswith(f"{met} is new, but ") for caption in only_met)


def test_the_picture_has_the_cfg_of_any_function():
    trace = px.run(case("exceptions.cpp"), "mem2reg", codegen=True)
    machine = next(step for step in trace if step.name == "x86-isel")
    for ir, name in [
        *((trace.final, n) for n in trace.final.functions),
        (machine.after, machine.function),
    ]:
        solution = px.dataflow(ir.function(name), lambda b, v: v, max, initial=0, boundary=1)
        columns = ["source", "target", "back"]
        assert solution.graph().edges[columns].equals(ir.cfg(name).edges[columns])
        assert "<px-stepper>" in solution._repr_html_()


def test_a_value_stays_text(collatz):
    words = "</script><b>&amp;<!--"
    page = px.dataflow(collatz, lambda b, v: v, max, initial="", boundary=words)._repr_html_()
    assert words not in page
    assert html.escape(words) in page
    assert f"IN {words}" in ElementTree.fromstring([*frames_in(page)][-1]).itertext()


@pytest.mark.parametrize(("loops", "words"), [(18, "Names only"), (40, "too large to step")])
def test_a_large_function_says_what_its_display_leaves_out(loops, words):
    page = liveness(px.run(many_loops(loops), []).final.function("f"))._repr_html_()
    assert words in page
    assert "are in .iterations" in page
