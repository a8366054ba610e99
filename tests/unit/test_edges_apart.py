"""No edge hides another, in any kind of picture. Each is judged by the lines that it really has."""

import io
import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from edge_geometry import coinciding, distances, edges_in_pdf, edges_in_svg, numbers_in
from logged import answer
from oracles import steps_named
from PIL import Image
from random_cfgs import random_function

import passexplorer as px
from passexplorer.graphs import painting
from passexplorer.graphs.curves import Rectangle, points_in
from passexplorer.graphs.printed import PrintedGraph

SEEDS = [0, 1, *(pytest.param(seed, marks=pytest.mark.matrix) for seed in range(2, 40))]


def assert_apart(svg, count=None):
    """Checks that no edge of a picture is hidden, and that it has `count` edges, or else any."""
    edges = edges_in_svg(svg)
    assert len(edges) == count if count else edges
    assert coinciding(edges) == []


def assert_arrows_touch_their_nodes(svg):
    """Checks, in a picture that Graphviz drew, that moving an edge has left it joined up."""
    groups = ElementTree.fromstring(svg).findall(".//{*}g[@class]")
    boxes = {}
    for group in (group for group in groups if group.get("class") == "node"):
        corners = " ".join(shape.get("points") for shape in group.iterfind("{*}polygon"))
        boxes[group[0].text] = Rectangle.around(points_in(corners))
    for group in (group for group in groups if group.get("class") == "edge"):
        curve = points_in(group.find("{*}path").get("d"))
        arrowhead = points_in(group.find("{*}polygon").get("points"))
        assert min(abs(corner - end) for corner in arrowhead for end in (curve[0], curve[-1])) < 5
        for name in group[0].text.split("->"):
            box = boxes[name.partition(":")[0]].grown(5)
            assert any(map(box.holds, [curve[0], curve[-1], *arrowhead])), group[0].text


def assert_graph_apart(graph):
    """Checks a graph's picture, in which the cases of a switch to one block share an arrow."""
    table = graph.edges
    is_merged = "kind" not in table and not isinstance(graph, PrintedGraph)
    assert_apart(
        graph.svg, len(table.drop_duplicates(["source", "target"]) if is_merged else table)
    )
    if 'class="edge"' in graph.svg:
        assert_arrows_touch_their_nodes(graph.svg)


@pytest.mark.parametrize("seed", SEEDS)
def test_in_graphs_of_blocks(seed):
    passes = "dot-cfg,dot-cfg-only,dot-dom-only,dot-post-dom-only,loop-simplify,loop(loop-rotate)"
    trace = px.run(random_function(seed, 6 + seed % 9), f"function({passes})")
    start, change = trace.initial, px.diff(trace.initial, trace.final)
    graphs = [start.cfg(), start.cfg(names_only=True), start.domtree(), start.postdomtree()]
    graphs += [change.cfg(), change.cfg(names_only=True), change.domtree()]
    graphs += [step.graphs[0] for step in trace[:4]]
    solution = px.dataflow(
        start.function(),
        lambda block, seen: seen | {block.name},
        frozenset.union,
        initial=frozenset(),
        boundary=frozenset(),
    )
    graphs += [solution.graph(), solution.graph(2), solution.graph(1, names_only=True)]
    for graph in graphs:
        assert_graph_apart(graph)
    last = trace.recording.data.final_version
    assert_apart(answer(trace, "graph", "cfg", 1, last, "f", False, False)["svg"])
    assert_apart(answer(trace, "output", 0)["graphs"][0]["svg"])
    assert_apart(answer(trace, "graph_with", 1, "f", "Hot paths", True, False)["svg"])


@pytest.mark.parametrize("seed", SEEDS)
def test_in_call_graphs(seed):
    chance, count = random.Random(seed), 5 + seed % 9
    functions = []
    for caller in range(count):
        callees = [caller // 2, *chance.choices(range(count), k=3)]
        calls = "".join(f"call void @f{callee}()\n" for callee in callees)
        functions.append(f"define void @f{caller}() {{\n{calls}ret void\n}}")
    program = px.from_source("\n".join(functions))
    trace = px.run(program, "dot-callgraph")
    assert_graph_apart(trace.final.callgraph())
    assert_graph_apart(trace[0].graphs[0])
    assert_apart(answer(trace, "callgraph", 1, "f0")["svg"])


def test_in_the_viewers_graph_of_memory_dependences():
    trace = px.run(px.example("licm"), "mem2reg,loop-rotate")
    for version in (1, trace.recording.data.final_version):
        question = "graph_with", version, "promote", "Memory dependences", False, False
        assert_apart(answer(trace, *question)["svg"])


def random_arithmetic(seed):
    """Returns one block of arithmetic, loads and stores, in which operands are often the same."""
    chance, values, lines = random.Random(seed), ["%a", "%b"], []
    for number in range(5 + seed % 7):
        first = chance.choice(values[-3:])
        second = chance.choice([first, chance.choice(values)])
        lines.append(f"%v{number} = {chance.choice(['mul', 'add'])} i32 {first}, {second}")
        lines.append(f"store volatile i32 %v{number}, ptr %p" if chance.random() < 0.4 else "")
        values.append(f"%v{number}")
    body = "\n".join([*lines, f"%square = mul i32 {values[-1]}, {values[-1]}", "ret i32 %square"])
    return px.from_source(f"define i32 @f(i32 %a, i32 %b, ptr %p) {{\n{body}\n}}")


@pytest.mark.parametrize("seed", SEEDS[1:])
def test_in_graphs_of_instructions(seed):
    trace = px.run(random_arithmetic(seed), [], codegen=True, target="x86_64-linux-gnu")
    inside = steps_named(trace, "x86-isel")[0].inside()
    first = inside[0].after.dag()
    assert first.edges.duplicated(["source", "target"]).any()
    changing = [step for step in inside if step.changed]
    for graph in (first, inside.final.dag(), changing[-1].diff().dag()):
        assert_graph_apart(graph)
    assert_apart(answer(inside, "dag", 1, len(inside) - 1, None)["svg"])
    assert_apart(answer(trace, "schedule", None, "f", 0, 0, False)["picture"]["svg"])


def test_edges_between_the_same_two_ports_are_bowed_apart():
    nodes = 'a [shape=record,label="{a|{<s0>T|<s1>F}}"]; b [shape=record,label="{<d0>b}"];'
    edges = 'a:s0:s -> b:d0:n [label=""]; b:d0:n -> a:s0:s; a -> a; b -> b;'
    svg = PrintedGraph(f'digraph "g" {{ {nodes} {edges} }}').svg
    assert_apart(svg, 4)
    assert_arrows_touch_their_nodes(svg)


def test_a_rotated_loop_shows_both_its_edges_in_svg_pdf_and_png(tmp_path):
    trace = px.run(px.example("licm"), "mem2reg,loop-rotate,licm")
    for graph in (trace.final.cfg("hoist"), steps_named(trace, "loop-rotate")[0].diff().cfg()):
        assert_graph_apart(graph)
        graph.save(tmp_path / "g.pdf")
        [painted] = edges_in_pdf(tmp_path / "g.pdf")
        assert len(painted) == len(graph.edges)
        assert coinciding(painted) == []

        file = io.BytesIO()
        painting.write_png(file, graph.svg)
        with Image.open(file) as image:
            lightness = np.asarray(image.convert("L"))
        offset = numbers_in(re.search(r"translate\((.*?)\)", graph.svg)[1])
        edges = edges_in_svg(graph.svg)
        for index, edge in enumerate(edges):
            others = np.vstack(edges[:index] + edges[index + 1 :])
            x, y = (3 * (edge[distances(edge, others) > 5] + offset)).astype(int).T
            # A dotted line has ink on a sixth of its length.
            assert (lightness[y, x] < 160).sum() > len(edge) / 12
