"""Whose code a function is, what its source calls it, and which lines its code came from."""

import re
from pathlib import Path

import pytest
from oracles import CASES
from real_code import real_trace, source_of

import passexplorer as px
from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.ir.source_names import shortened
from passexplorer.viewer.answers import Answers

RUST = "pub fn total(v: &[i32]) -> i32 {\n    v.iter().map(|x| x * 3).sum()\n}\n"


def asking(trace):
    answers = Answers(trace.recording)
    return lambda *question: answers.answer(list(question))["value"]


def own_names(trace):
    return set(trace.steps.query("mine")["source_name"].dropna())


@pytest.fixture(scope="module")
def cart():
    return px.run(CASES / "cart.cpp", codegen=True)


@pytest.mark.parametrize("args", [[], ["-g"], ["-g0"]])
def test_the_users_functions_are_told_from_the_librarys(args):
    trace = px.run(px.load(CASES / "templates.cpp", args=args))
    names = {"sum_ints", "sum_floats", "total<int>", "total<float>", "squares", "order"}
    assert own_names(trace) == names
    assert trace.steps["mine"][px.Viewer(trace).step]


def test_a_header_is_the_users_unless_it_is_a_system_header(tmp_path):
    (tmp_path / "f.c").write_text('#include "util.h"\nint f(void) { return 1; }')
    assert own_names(px.run(px.load(tmp_path / "f.c", args=[f"-I{CASES}"]))) == {"f", "clampi"}
    assert own_names(px.run(px.load(tmp_path / "f.c", args=[f"-isystem{CASES}"]))) == {"f"}


@pytest.mark.parametrize("args", [[], ["-g0"]])
def test_an_intrinsics_wrapper_is_not_the_users(args):
    source = "#include <emmintrin.h>\n__m128i f(__m128i a) { return _mm_add_epi16(a, a); }"
    assert own_names(px.run(px.from_source(source, "c", args=args))) == {"f"}


def test_rust_names_lose_their_hash_and_escapes():
    trace = px.run(px.from_source(RUST, "rust"))
    assert own_names(trace) == {"source::total", "source::total::{{closure}}"}
    assert trace.steps["source_name"].str.contains("<core::slice::iter::Iter<T> as ").any()
    assert trace.final.text("total").startswith("define")


def test_a_function_is_found_by_its_name_though_it_holds_a_lambda(cart):
    for name in ("app::Cart::total", "Cart::total", "total", "app::Cart::total()"):
        assert cart.initial.function(name).name == "_ZNK3app4Cart5totalEv"
    assert cart.initial.function("app::operator<").name == "_ZN3appltERKNS_4CartES2_"
    with pytest.raises(px.InputError, match="Did you mean 'app::Cart::total'"):
        cart.initial.text("app::Cart::totl")


def test_no_mangled_name_is_shown(cart):
    ask, step = asking(cart), next(s for s in cart if s.name == "inline" and s.changed)
    remarks = ask("remarks", 0, 2**31, None)
    with pytest.raises(px.RunError) as crash:
        px.run(cart.program, "trigger-crash-function")
    shown = [
        *(
            cart.initial.callgraph().dot,
            cart._repr_html_(),
            repr(step),
            step.after.cfg("add").title,
        ),
        *(remark["message"] + remark["where"] for remark in remarks),
        str(crash.value).split("\n")[0],
    ]
    assert [text for text in shown if re.search(r"\b_Z\w", text)] == []
    assert any("'app::taxed' inlined into" in remark["message"] for remark in remarks)


def test_labels_are_short_and_tell_functions_apart():
    labels = [
        function.label
        for function in Answers(real_trace("containers").recording).functions.defined()
    ]
    assert len(set(labels)) == len(labels)
    assert sorted(map(len, labels))[len(labels) // 2] < 60
    long = "std::vector<std::pair<int, long>, std::allocator<std::pair<int, long>>>::operator<<"
    assert shortened(long) == "std::vector<std::pair<int, …>, …>::operator<<"


def test_a_function_that_was_inlined_away_says_so(cart):
    with pytest.raises(
        px.InputError, match=r"app::taxed was inlined into app::Cart::total.* step \d"
    ):
        cart.final.text("app::taxed")


def test_remarks_stand_once_and_none_is_left_out():
    trace = real_trace("bmp-g")
    rows, table = asking(trace)("remarks", 0, 2**31, None), trace.remarks
    assert sum(row["times"] for row in rows) == len(table) > len(rows)
    assert len(rows) == len(table.drop(columns="step").drop_duplicates())


def test_a_step_that_only_made_a_remark_is_listed():
    trace = px.run(
        px.from_source(
            "float f(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }", "c"
        )
    )
    ask = asking(trace)
    [row] = ask("rows", None, "loop-vectorize", "remarks", 0)
    assert not row["changed"]


def frames_in_comments(assembly):
    """For each instruction: the files and lines that clang names beside the .loc above it."""
    frames = []
    for line in assembly.splitlines():
        if re.match(r"\t\.loc\t", line):
            named = re.findall(r"([^\s:]*):(\d+)(?::\d+)?", line.partition("# ")[2])
            frames = [(Path(file).name, int(n)) for file, n in named if n != "0"]
            if named[0][1] == "0":
                frames = []
        elif re.match(r"\t[^.#]", line):
            yield frames


@pytest.mark.parametrize(
    "name", ["header-first.c", "cart.cpp", pytest.param("stb", marks=pytest.mark.matrix)]
)
def test_assembly_has_the_frames_that_clang_names(name, tmp_path):
    path, include = source_of(name, tmp_path) if name == "stb" else (CASES / name, "-I.")
    trace = px.run(px.load(path, args=[include]), codegen=True)
    lines = asking(trace)("assembly")
    paths = trace.recording.cached(SourceFiles).paths
    ours = [
        [(Path(paths[place // LINES]).name, place % LINES) for place in line.frames]
        for line in lines
        if re.match(r"    [^.# ]", line.text)
    ]
    pairs = list(zip(ours, frames_in_comments(trace.assembly), strict=True))
    wrong = [pair for pair in pairs if pair[0] != pair[1] and pair[1]]
    assert len(wrong) <= len(pairs) // 100
    assert all(our_frames[:1] == theirs[:1] for our_frames, theirs in wrong)
    assert set(trace.final.functions) <= {line.text.partition(":")[0] for line in lines}


def test_rusts_assembly_is_linked_to_its_own_file():
    lines = asking(px.run(px.from_source(RUST, "rust"), codegen=True))("assembly")
    assert {line.place for line in lines if line.place < LINES} == {0, 2, 3}
    assert max(len(line.frames) for line in lines) > 3


@pytest.mark.parametrize(
    "triple",
    ["arm64-apple-macos14", "x86_64-apple-macos14", "x86_64-pc-windows-msvc", "x86_64-w64-mingw32"],
)
def test_other_platforms_directives_are_filtered_too(triple):
    source = (
        "static int g(int x) { return x * x; }\nint h(int);\nint f(int x) { return h(g(x)) + 1; }"
    )
    program = px.from_source(source, "c", args=[f"--target={triple}"])
    lines = asking(px.run(program, codegen=True))("assembly")
    directives = {
        word for line in lines for word in re.findall(r"^\s*(\.\w+|L\w+:|@feat)", line.text)
    }
    assert directives <= {".section", ".text", ".globl", ".p2align"}
    assert [line.frames for line in lines if "mul" in line.text] == [(1, 3)]


def test_a_header_is_shown_as_it_was_compiled(tmp_path):
    for name in ("header-first.c", "util.h"):
        (tmp_path / name).write_bytes((CASES / name).read_bytes())
    ask = asking(px.run(tmp_path / "header-first.c"))
    (tmp_path / "util.h").write_text("other")
    file, line = divmod(ask("moment", 0, 0, "clampi")["place"], LINES)
    assert ask("source", file)["lines"][line - 1].startswith("int clampi")
    assert ask("source", file)["note"] == ""


def test_a_header_of_ir_that_has_changed_or_gone_says_so(tmp_path):
    for name in ("header-first.c", "util.h"):
        (tmp_path / name).write_bytes((CASES / name).read_bytes())
    ask = asking(px.run(px.from_source(px.load(tmp_path / "header-first.c").ir)))
    file, line = divmod(ask("moment", 0, 0, "clampi")["place"], LINES)
    assert ask("source", file)["lines"][line - 1].startswith("int clampi")
    assert ask("source", file)["note"] == ""
    (tmp_path / "util.h").write_text("other")
    assert "has changed" in ask("source", file)["note"]
    (tmp_path / "util.h").unlink()
    assert "is not on this machine" in ask("source", file)["note"]
