"""Each rewrite inside an inliner's step is named for the function that it inlined."""

import pytest

import passexplorer as px

CALLS = """
static MARK int triple(int x) { return x * 3; }
static MARK void nothing(void) {}
static MARK int apply(int (*f)(int), int x) { return f(x); }
int caller(int x) { nothing(); return triple(x) + triple(7) + apply(triple, x); }
"""
OVERLOADS = """
void may_throw();
struct Guard { ~Guard(); };
namespace geo {
static int area(int side) { may_throw(); return side * side; }
static double area(double radius) { return 3 * radius * radius; }
}
double both(int x) { Guard guard; return geo::area(x) + geo::area(1.0 * x); }
"""
RUST = """
fn double(x: u32) -> u32 { x ^ (x << 1) }
#[no_mangle] pub fn caller(x: u32) -> u32 { double(x) }
"""


def rewrites(trace, inliner):
    steps = [step for step in trace if step.name == inliner and step.changed]
    return [rewrite for step in steps for rewrite in step.inside()]


@pytest.mark.parametrize(
    ("mark", "pipeline", "inliner"),
    [
        ("", "function(mem2reg),cgscc(inline)", "inline"),
        ("__attribute__((always_inline))", "function(mem2reg),always-inline", "always-inline"),
    ],
)
def test_each_rewrite_names_the_call_that_it_removes(mark, pipeline, inliner):
    trace = px.run(px.from_source(CALLS.replace("MARK", mark), "c"), pipeline)
    inlinings = rewrites(trace, inliner)
    names = [rewrite.name for rewrite in inlinings]
    assert set(names) == {"inline nothing", "inline triple", "inline apply"}
    assert names.count("inline triple") >= 2
    for rewrite in inlinings:
        call = f" @{rewrite.name.removeprefix('inline ')}("
        before, after = rewrite.before.text("caller"), rewrite.after.text("caller")
        assert before.count(call) - after.count(call) == 1


def test_overloads_and_an_invoke_have_their_source_names_also_once_saved(tmp_path):
    trace = px.run(px.from_source(OVERLOADS, "c++"), "function(mem2reg),cgscc(inline)")
    [step] = [step for step in trace if step.name == "inline" and step.changed]
    step.inside().save(tmp_path / "inside.pxtrace")
    names = px.read_trace(tmp_path / "inside.pxtrace").steps["name"].tolist()
    assert names == ["inline geo::area(int)", "inline geo::area(double)"]


def test_a_rust_function_has_its_source_name():
    program = px.from_source(RUST, "rust", args=["-Copt-level=1", "--crate-name=demo"])
    assert [rewrite.name for rewrite in rewrites(px.run(program), "inline")] == [
        "inline demo::double"
    ]


def test_another_llvms_step_is_named_too(tmp_path):
    source = "int triple(int x) { return x * 3; } int caller(int x) { return triple(x) + 1; }"
    (tmp_path / "calls.c").write_text(source)
    trace = px.record("clang-19 -O2 -c calls.c", cwd=tmp_path)
    assert [rewrite.name for rewrite in rewrites(trace, "inline")] == ["inline triple"]
