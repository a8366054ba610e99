"""step.to_test, held against LLVM's own opt and FileCheck."""

import contextlib
import random
import warnings

import pytest
from explorer_user import User
from lit_tests import complaints, run_lines
from oracles import CASES, EXAMPLES, steps_named
from real_code import real_trace

import passexplorer as px

TWO_LOOPS = """
void f(int *a, int *b, int n, int k) {
  for (int i = 0; i < n; i++) a[i] = k * k;
  for (int i = 0; i < n; i++) b[i] = k * n;
}
void g(void) {}
"""
# Each of these would be taken for something else by lit or FileCheck.
AWKWARD = r"""
%pair = type { i32, i32 }
@"RUN: false" = global [18 x i8] c"CHECK: {{x}} [[y]]"
@grid = global [2 x [2 x i32]] zeroinitializer
declare void @"END. XFAIL: *"(ptr, ...)
define i32 @"a b"(i32 %"x, y", i32 %x.1, i32 %x_1) {
CHECK:
  %THE.END.1 = mul i32 %"x, y", 8
  %p = alloca %pair
  %q = load [2 x [2 x i32]], ptr @grid
  call void (ptr, ...) @"END. XFAIL: *"(ptr @"RUN: false", ptr %p, [2 x [2 x i32]] %q, i32 %x.1)
  call void asm sideeffect "{{ [[ RUN: CHECK-NOT: ", "r,r"(i32 %x_1, i32 %x_1)
  ret i32 %THE.END.1
}
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a test.ll"


def written(step, path):
    """The test passes, and unless the step is idle, does not without the pass."""
    step.to_test(path)
    assert complaints(path) == [], step
    assert bool(complaints(path, without_the_pass=True)) == step.changed, step
    return path.read_text()


@pytest.mark.parametrize(
    "name",
    [
        name if name in ("inline", "sccp") else pytest.param(name, marks=pytest.mark.matrix)
        for name in EXAMPLES
    ],
)
def test_every_change_at_o2(name, path):
    for step in px.run(px.example(name), "default<O2>"):
        if step.changed:
            written(step, path)


def exact_among(trace, count, path):
    exact = 0
    for step in random.Random(0).sample([step for step in trace if step.changed], count):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            step.to_test(path)
        assert complaints(path) == [], step
        assert ("This test differs" in path.read_text()) == bool(caught), step
        assert caught or complaints(path, without_the_pass=True), step
        exact += not caught
    return exact


def test_a_sample_of_cxx_in_clang(path):
    assert exact_among(px.run(CASES / "cart.cpp"), 4, path) == 4


@pytest.mark.matrix
def test_larger_samples(path):
    assert exact_among(real_trace("containers"), 50, path) >= 47
    assert exact_among(real_trace("bmp-g"), 20, path) >= 19
    assert exact_among(px.run(CASES / "sum.rs"), 20, path) >= 19


def test_the_pass_has_the_parameters_of_its_place_in_the_pipeline(path):
    trace = px.run(px.from_source("define void @f() {\n ret void\n}"), "default<O2>")
    first, *_, last = steps_named(trace, "simplifycfg")
    assert "no-speculate-unpredictables" in written(first, path)
    assert "globals-aa" not in run_lines(path)[0]
    assert ";speculate-unpredictables" in written(last, path)
    assert "require<globals-aa>" in run_lines(path)[0]


def test_flags_and_knobs_are_in_the_run_line(path):
    settings = {"flags": ["-unroll-count=3"], "aa_pipeline": "basic-aa"}
    trace = px.run(px.from_source(TWO_LOOPS, "c"), "mem2reg,loop-rotate,loop-unroll", **settings)
    written(next(step for step in steps_named(trace, "loop-unroll") if step.changed), path)
    assert "-aa-pipeline=basic-aa -unroll-count=3" in run_lines(path)[0]


def test_a_loop_step_changes_only_its_own_loop(path):
    steps = steps_named(px.run(px.from_source(TWO_LOOPS, "c"), ["mem2reg", "licm"]), "licm")
    text = written(steps[0], path)
    assert "-opt-bisect=" in run_lines(path)[0]
    assert "@g(" not in text
    assert "%[[K:" in text
    assert "-opt-bisect=" not in written(steps[1], path)


@pytest.mark.parametrize(
    ("ir", "name"),
    [
        (AWKWARD, "instcombine"),
        (AWKWARD, "strip"),
        (AWKWARD, "verify"),
        ("define i32 @f(i32) {\n ret i32 %0\n}", "instnamer"),
        ("define internal void @f() {\n ret void\n}\n@g = internal global i8 0", "globaldce"),
        ("define void @f() {\n ret void\nlost:\n ret void\n}", "unreachableblockelim"),
        ("declare void @g()\ndefine void @f() {\n call void @g()\n ret void\n}", "tailcallelim"),
        ("define void @0() {\n %a = add i8 1, 1\n ret void\n}", "dce"),
        ("declare i32 @puts(ptr)", "inferattrs"),
        ("; Nothing.", "globalopt"),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
def test_unusual_changes(ir, name, path):
    written(px.run(px.from_source(ir), name)[0], path)


def test_a_step_that_cannot_be_repeated_says_so(path):
    # clang sets the sanitizer up, and names no parameter for it.
    args = ["-fsanitize=address", "-fsanitize-recover=address"]
    trace = px.run(px.from_source("int f(int *p) { return *p; }", "c", args=args))
    with pytest.warns(UserWarning, match="run alone, asan gives another result"):
        text = written(steps_named(trace, "asan")[0], path)
    assert "; This test differs from step" in text
    user = User(trace)
    user.explorer.step = steps_named(trace, "asan")[0]
    user.type(user.explorer._tabs.export._rows["-test.ll"].path, str(path.with_name("kept.ll")))
    assert "run alone, asan gives another result" in user.export(f"Save step {user.explorer.step}")
    assert path.with_name("kept.ll").read_text() == text


def test_refusals_write_nothing(tmp_path, path):
    source = tmp_path / "f.ll"
    source.write_text(text := px.example("ssa").ir)
    trace = px.run(source, "mem2reg,dce", skip=[1], codegen=True)
    for step, where, words in [
        (trace[0], source, "is the program itself"),
        (trace[0], tmp_path / "nowhere/a.ll", "cannot be written"),
        (trace[0], 3, "takes the path"),
        (trace[1], path, "it was skipped"),
        (steps_named(trace, "greedy")[0], path, "machine code"),
    ]:
        with pytest.raises(px.InputError, match=words):
            step.to_test(where)
    assert (list(tmp_path.iterdir()), source.read_text()) == ([source], text)


@pytest.mark.matrix
def test_each_step_of_the_back_end_gets_a_test_or_an_error(path):
    count = 0
    for step in px.run(px.example("licm"), "default<O1>", codegen=True):
        if step.number and step.scope != "machine" and step.function == "hoist":
            with warnings.catch_warnings(), contextlib.suppress(px.InputError):
                warnings.simplefilter("ignore")
                step.to_test(path)
                assert complaints(path) == [], step
                count += 1
    assert count
