"""The slides that `to_pdf` writes."""

import itertools
import re
import subprocess
from typing import NamedTuple
from xml.etree import ElementTree

import edge_geometry
import numpy as np
import pytest
from oracles import CASES, steps_named, tool
from random_cfgs import random_function

import passexplorer as px
from passexplorer.graphs import painting, saving
from passexplorer.graphs.curves import Rectangle, points_in
from passexplorer.graphs.slides.page import LOOP_FILLS

LEAST_TYPE = 16
PURPLE = "#7340d1"


class Text(NamedTuple):
    words: str
    box: Rectangle
    size: float
    is_bold: bool
    is_code: bool


def placed_shapes(element, offset=0j, scale=1.0):
    """Yields each shape of an SVG, with the offset and the scale that take it to the page."""
    for kind, values in re.findall(r"(\w+)\((.*?)\)", element.get("transform", "")):
        numbers = edge_geometry.numbers_in(values)
        if kind == "translate":
            offset += scale * complex(*numbers)
        else:
            scale *= numbers[0]
    yield element, offset, scale
    for child in element:
        yield from placed_shapes(child, offset, scale)


class Slide:
    """What is on a slide, in points of the page."""

    def __init__(self, svg):
        self.svg, self.texts, self.loop_areas = svg, [], {fill: [] for fill in LOOP_FILLS}
        for shape, offset, scale in placed_shapes(ElementTree.fromstring(svg)):
            if shape.tag.endswith("text") and shape.text and shape.text.strip():
                self.texts.append(self._text(shape, offset, scale))
            elif shape.get("fill") in LOOP_FILLS and not shape.get("stroke"):
                corners = (offset + scale * point for point in points_in(shape.get("points")))
                self.loop_areas[shape.get("fill")].append(Rectangle.around(corners))
        self.words = [text.words for text in self.texts]
        self.title, self.function, self.when, self.detail = self.words[:4]

    @staticmethod
    def _text(shape, offset, scale):
        size, is_bold = scale * float(shape.get("font-size", 11)), "font-weight" in shape.attrib
        family = shape.get("font-family", "DejaVu Sans Mono")
        width = size * 0.602 * len(shape.text)
        if family == "DejaVu Sans":
            width = painting.text_width(shape.text, family, size, is_bold=is_bold)
        start = offset + scale * complex(float(shape.get("x")), float(shape.get("y")))
        left = start.real - width * {"middle": 0.5, "end": 1}.get(shape.get("text-anchor"), 0)
        box = Rectangle(left, start.imag - 0.73 * size, left + width, start.imag)
        return Text(shape.text, box, size, is_bold, "Mono" in family)

    def places(self):
        """Returns the middle of each block's name in the graph, which is ahead of the listing."""
        places = {}
        for text in self.texts:
            if text.is_bold and text.is_code and "(" not in text.words:
                places.setdefault(text.words.lstrip("+*\N{MINUS SIGN} "), sum(text.box.corners) / 2)
        return places

    def loop_depth(self, point):
        return sum(any(box.holds(point) for box in area) for area in self.loop_areas.values())


@pytest.fixture
def to_slides(monkeypatch, tmp_path):
    """Calls `to_pdf`, checks what must hold for any deck, and returns its slides."""
    pages, write = [], saving.write_pages

    def watched(path, svgs, title):
        pages[:] = svgs
        write(path, pages, title)

    def run(trace, *arguments, **options):
        path = tmp_path / "slides.pdf"
        trace.to_pdf(path, *arguments, **options)
        slides = [Slide(page) for page in pages]
        assert re.findall(rb"/MediaBox \[(.*?)\]", path.read_bytes()) == [b" 0 0 960 540 "] * len(
            pages
        )
        painted = zip(
            edge_geometry.page_streams(path), edge_geometry.edges_in_pdf(path), strict=True
        )
        for slide, (commands, edges) in zip(slides, painted, strict=True):
            assert min(map(float, re.findall(r"/F\d+ (\S+) Tf", commands))) >= LEAST_TYPE
            assert len(edges) == slide.svg.count("<path ")
            assert edge_geometry.coinciding(edges) == []
            assert all(((edge > 0) & (edge < (960, 540))).all() for edge in edges)
            for text in slide.texts:
                assert all(map(Rectangle(0, 0, 960, 540).holds, text.box.corners)), text
            for one, other in itertools.combinations(slide.texts, 2):
                if len(one.words) > 2 and len(other.words) > 2:
                    assert not one.box.overlaps(other.box), (one, other)
        return slides

    monkeypatch.setattr(saving, "write_pages", watched)
    return run


@pytest.fixture(scope="module")
def rotated():
    return px.run(px.example("licm"), "mem2reg,loop-rotate,licm")


def code_of(slides):
    """Returns the text that is not a heading, without the spaces that wrapping changes."""
    rows = (t.words for slide in slides for t in slide.texts if t.is_code and not t.is_bold)
    return "".join(rows).replace(" ", "")


def assert_lists_every_instruction(slides, graph):
    code = code_of(slides)
    for line in "\n".join(graph.nodes["text"]).split("\n"):
        assert line.replace(" ", "") in code


def titled(slides, title):
    return [slide for slide in slides if slide.title == title]


def test_the_manuals_slides_show_the_loop_being_rotated(rotated, to_slides):
    slides = to_slides(rotated, "hoist")
    titles = [title for title, _ in itertools.groupby(slide.title for slide in slides)]
    assert titles == ["Before", "mem2reg", "loop-rotate", "licm", "Result"]
    assert {slide.function for slide in slides} == {"hoist"}
    [licm], result = titled(slides, "licm"), slides[-1]
    assert licm.when == f"step {steps_named(rotated, 'licm')[0].number}"
    assert licm.detail == "hoisted 1 instruction out of a loop"
    assert {"+ %mul = mul nsw i32 %x, %y", "- %mul = mul nsw i32 %x, %y"} <= set(licm.words)
    legend = {"new", "changed", "deleted", "loop", "back edge", "T true, F false"}
    assert legend <= set(titled(slides, "loop-rotate")[0].words)

    assert titled(slides, "Result") == [result]
    assert not re.search("new|changed|deleted", " ".join(result.words))
    assert_lists_every_instruction([result], rotated.final.cfg("hoist"))
    assert_lists_every_instruction(titled(slides, "Before"), rotated.initial.cfg("hoist"))
    edges = edge_geometry.edges_in_svg(result.svg)
    assert len(edges) == len(rotated.final.cfg("hoist").edges)
    colours = re.findall(r'<path [^>]* stroke="(#\w+)"', result.svg)
    back_edge = edges.pop(colours.index(PURPLE))
    assert edge_geometry.distances(back_edge, np.vstack(edges)).mean() > 6

    for slide, in_loop in (
        (slides[0], {"for.cond", "for.body", "for.inc"}),
        (result, {"for.body", "for.inc"}),
    ):
        assert {name for name, at in slide.places().items() if slide.loop_depth(at)} == in_loop
    for name in ("entry", "for.body", "for.inc", "for.end"):
        places = [slide.places()[name] for slide in slides]
        assert max(abs(place - places[0]) for place in places) < 0.5


def test_a_small_function_has_its_instructions_in_its_blocks(to_slides):
    source = "int f(int a, int b) { return a > b ? a - b : b; }"
    trace = px.run(px.from_source(source, "c"), "mem2reg,instcombine,simplifycfg")
    slides = to_slides(trace, "f", trace[2:])
    assert [slide.title for slide in slides] == ["Before", "simplifycfg", "Result"]
    assert slides[0].words.count("entry") == 1
    assert_lists_every_instruction(slides[:1], trace[2].before.cfg("f"))


def test_a_range_of_steps_is_given_in_any_way(rotated, to_slides, tmp_path):
    slides = to_slides(rotated, "@hoist", rotated[1:5], names_only=True)
    assert [slide.title for slide in slides] == ["Before", "loop-rotate", "Result"]
    assert (slides[0].when, slides[-1].when) == ("before step 1", "after step 4")
    assert "%" not in "".join(slides[1].words)
    rotated.to_pdf(tmp_path / "by-number.pdf", "hoist", [4, 3, 2, 1, 1], names_only=True)
    assert (tmp_path / "by-number.pdf").read_bytes() == (tmp_path / "slides.pdf").read_bytes()
    assert [s.title for s in to_slides(rotated, "hoist", [1], names_only=True)] == ["No change"]
    for given, words in [
        (("s.png", "hoist"), r"ends in \.pdf"),
        (("s.pdf", "hiost"), "Did you mean 'hoist'"),
        (("s.pdf", None), "Name a function"),
        (("s.pdf", "hoist", 5), "steps takes several"),
        (("s.pdf", "hoist", []), "steps is empty"),
    ]:
        with pytest.raises(px.InputError, match=words):
            rotated.to_pdf(tmp_path / given[0], *given[1:])


def test_a_function_is_followed_until_it_is_deleted(to_slides):
    source = "static int g(int x, int unused) { return x + 1; } int f(int x) { return g(x, 2); }"
    passes = "function(mem2reg),deadargelim,cgscc(inline),globaldce"
    trace = px.run(px.from_source(source, "c"), passes)
    *earlier, last = to_slides(trace, "g")
    assert "\N{MINUS SIGN} entry" in last.words
    assert not any("deleted" in slide.words for slide in earlier)
    with pytest.raises(px.InputError, match="g is not defined at any of these steps"):
        to_slides(trace, "g", [-1])


@pytest.mark.parametrize(
    ("seed", "count"),
    [(1, 11), *(pytest.param(seed, 4 + 3 * seed, marks=pytest.mark.matrix) for seed in range(20))],
)
def test_a_function_too_large_for_a_slide_loses_nothing(to_slides, seed, count):
    trace = px.run(random_function(seed, count), "dce")
    graph = trace.final.cfg("f")
    slides = to_slides(trace, "f")
    results = titled(slides, "Result") or titled(slides, "No change")
    assert_lists_every_instruction(results, graph)
    for line in trace[0].diff().removed:
        assert f"-{line}".replace(" ", "") in code_of(titled(slides, "dce"))

    depths = dict.fromkeys(graph.nodes["name"], 0)
    for members in trace.final.loops("f")["blocks"]:
        depths |= {name: depths[name] + 1 for name in members}
    drawn = set()
    for slide in to_slides(trace, "f", names_only=True):
        if slide.title == results[0].title and (places := slide.places()):
            drawn |= set(places)
            hidden = re.search(r"(\d+) more block", " ".join(slide.words))
            assert len(places) + (int(hidden[1]) if hidden else 0) == len(depths)
            for name, place in places.items():
                assert slide.loop_depth(place) == min(depths[name], len(LOOP_FILLS))
    assert drawn == set(depths)


def test_long_names_and_lines_stay_on_the_slide(to_slides):
    name, lanes = "long." * 60, ", ".join(f"i32 {number}" for number in range(180))
    source = f"""define void @"{name}"(ptr %p) {{
    "<&>{name}":
      store <180 x i32> <{lanes}>, ptr %p
      ret void
    }}"""
    trace = px.run(px.from_source(source), "dce")
    slides = to_slides(trace)
    assert [slide.when for slide in slides] == [f"after step 0, slide {n} of 2" for n in (1, 2)]
    assert slides[0].function.endswith("\N{HORIZONTAL ELLIPSIS}")
    assert re.findall(r"i32(\d+)", code_of(slides)) == [str(number) for number in range(180)]


def test_cpp_names_are_demangled(to_slides):
    trace = px.run(px.load(CASES / "exceptions.cpp"), "function(sroa,simplifycfg),cgscc(inline)")
    [step] = [step for step in steps_named(trace, "inline") if "total" in (step.function or "")]
    slides = to_slides(trace, "total", [step])
    assert "Guard::Guard" in titled(slides, "inline")[0].detail
    assert "@Guard::~Guard" in code_of(slides)
    assert "_ZN" not in code_of(slides)


def test_machine_code_has_slides_too(to_slides):
    trace = px.run(px.example("licm"), "mem2reg,loop-rotate,simplifycfg", codegen=True)
    step = steps_named(trace, "virtregrewriter")[0]
    slides = to_slides(trace, "hoist", [step])
    assert_lists_every_instruction(titled(slides, "Result"), step.after.cfg("hoist"))
    assert "back edge" in slides[-1].words


def test_a_block_that_a_log_does_not_show_is_said_to_be_so(to_slides, tmp_path):
    (tmp_path / "f.c").write_text("void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }")
    command = [tool("clang-19"), "-O1", "-c", "f.c", "-mllvm", "-print-after-all"]
    with (tmp_path / "f.log").open("w") as log:
        subprocess.run(command, cwd=tmp_path, stderr=log, check=True)
    trace = px.read_log(tmp_path / "f.log")
    slides = to_slides(trace, "f", steps_named(trace, "loop-rotate")[:1])
    for title in ("loop-rotate", "Result"):
        assert "Notinthelog:thisblock'stext" in code_of(titled(slides, title))


TWO_BLOCKS = """
define i32 @f(ptr %p, i32 %x, i1 %c) {
entry:
  br i1 %c, label %divide, label %done
divide:
  %square = mul i32 %x, %x
  %quotient = udiv i32 %square, 10
  store i32 %quotient, ptr %p
  ret i32 %quotient
done:
  ret i32 0
}"""


def test_each_phase_that_changed_a_dag_has_legible_slides(to_slides):
    target = px.Target("x86_64-linux-gnu", cpu="x86-64")
    trace = px.run(px.from_source(TWO_BLOCKS), [], codegen=True, target=target)
    phases = steps_named(trace, "x86-isel")[0].inside()
    builds = [step for step in phases if step.name == "build"]
    [build] = [step for step in builds if "udiv" in set(step.after.opcodes()["opcode"])]
    combine = phases[build.number + 1]
    slides = to_slides(phases, steps=[builds[0], build, combine])

    titles = list(dict.fromkeys((slide.function, slide.title) for slide in slides))
    assert [title for _, title in titles] == ["build", "Result", "build", "combine", "Result"]
    assert "entry" in titles[0][0]
    changes = [slide for slide in slides if slide.title == "combine"]
    [division] = [text for text in build.after.dag().nodes["text"] if "udiv" in text]
    assert f"-{division}".replace(" ", "") in code_of(changes)
    assert "deleted 1 node" in changes[0].detail
    assert {"new", "deleted", "chain", "glue"} <= set(changes[0].words)

    result = code_of(slide for slide in slides if (slide.function, slide.title) == titles[-1])
    assert "udiv" not in result
    for text in combine.after.dag().nodes["text"]:
        assert text.replace(" ", "") in result

    rewrites = to_slides(combine.inside(), steps=[0])
    assert (rewrites[0].title, rewrites[-1].title) == ("Before", "Result")
