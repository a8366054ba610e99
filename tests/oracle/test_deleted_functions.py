"""A function that the inliner deletes leaves a log's trace, as soon as the log shows that."""

import pytest
from logged import AFTER, BEFORE, CHANGED, answer, data_of, for_clang, printed, read
from oracles import functions_in, tool

import passexplorer as px
from passexplorer.runners.log import log_route

# No module pass changes anything after the inliner, so -print-changed dumps no module there.
SOURCE = """
static inline float sq(float x) { return x * x; }
__attribute__((noinline)) static int twice(int x) { return 2 * x + 1; }
__attribute__((noinline, optnone)) static int untouched(int x) { return x; }
int both(int x) { return twice(x) + untouched(x); }
void floors(float *restrict o, const float *a, int n) {
  for (int i = 0; i < n; i++)
    o[i] = __builtin_floorf(sq(a[i]));
}
"""
LEFT = {"twice", "untouched", "both", "floors"}
DOUBT = "does not tell whether the inliner deleted sq,"


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "f.c").write_text(SOURCE)
    return tmp_path


def logged(major, tree, *options):
    words = ("-O2", "-S", "-emit-llvm", "-o", "-", tree / "f.c", *for_clang(*options))
    return read(printed(f"clang-{major}", *words)[1], tree)


def assert_gone_after_the_walk(trace):
    without = next(step for step in trace if "sq" not in step.before.functions)
    last_scc = max(step.number for step in trace if step.scope == "cgscc")
    next_module = next(s.number for s in trace if s.number > last_scc and s.scope == "module")
    assert last_scc < without.number <= next_module
    assert "sq" in trace[without.number - 1].after.functions
    assert not without.changed
    assert set(trace.final.functions) == LEFT
    assert "the inliner deleted" not in " ".join(trace.hints)


@pytest.mark.parametrize("major", [14, 22])
def test_a_pipeline_with_no_banner_for_it(major, tree):
    assert_gone_after_the_walk(logged(major, tree, CHANGED))


@pytest.mark.parametrize("major", [14, 22])
def test_a_filtered_module_that_lacks_it(major, tree):
    trace = logged(major, tree, BEFORE, AFTER, "-filter-print-funcs=sq,floors")
    assert trace.final.functions == ["floors"]


@pytest.mark.parametrize("options", [(f"{CHANGED}=quiet",), (AFTER, "-filter-print-funcs=sq")])
def test_a_log_that_cannot_tell_says_so(options, tree):
    trace = logged(14, tree, *options)
    assert "sq" in trace.final.functions
    assert DOUBT in " ".join(trace.hints)


def test_functions_whose_passes_are_skipped_stay(tree):
    assert set(logged(14, tree, CHANGED, "-opt-bisect-limit=20").final.functions) == {*LEFT, "sq"}


@pytest.mark.parametrize("has_module_scope", [False, True])
def test_a_recorded_log_ends_in_the_compilers_module(has_module_scope, tree, monkeypatch):
    monkeypatch.setitem(log_route._MOST_FOR_MODULE_SCOPE, CHANGED, 10**9 if has_module_scope else 0)
    trace = px.record([tool("clang-14"), "-O2", "-c", "f.c"], cwd=tree)
    assert set(trace.final.functions) == set(functions_in(trace.final.module)) == LEFT
    if not has_module_scope:
        assert_gone_after_the_walk(trace)
    added = "\n".join(px.diff(trace.initial, trace.final).added)
    assert "declare <4 x float> @llvm.floor.v4f32(" in added
    assert "has not shown" not in added
    answer(trace, "diff", 1, data_of(trace).final_version, None, True)


@pytest.mark.parametrize("codegen", [False, True])
def test_a_recorded_log_of_that_function_alone(codegen, tree):
    words = [tool("clang-14"), "-O2", "-c", "f.c"]
    trace = px.record(words, cwd=tree, functions="sq", codegen=codegen)
    assert (trace[-1].after.functions, trace.final.functions) == (["sq"], [])
    assert set(functions_in(trace.final.module)) == LEFT
    assert DOUBT not in " ".join(trace.hints)
