"""Saved traces and logs answer what a live trace does, or say truly why they cannot."""

import functools
import pickle
import shutil

import numpy as np
import pytest
from logged import AFTER, MODULE_SCOPE, for_clang, printed, read
from oracles import body, reopened

import passexplorer as px
from passexplorer.viewer.probe_table import reasons_for

SOURCE = """
static const int weights[4] = {3, 5, 7, 11};
__attribute__((noinline)) static int weigh(int i) { return weights[i & 3]; }
static int twice(int x) { return 2 * x; }
unsigned total(int *a, float *scale, int n) {
  unsigned sum = 4000000000u;
  for (int i = 0; i < n; i++) {
    int low = a[i] & 15;
    *scale = 1;
    sum += twice(low) + weigh(i);
  }
  return sum;
}
"""
ARGUMENTS = np.array([1, 2, 19], np.int32), np.zeros(1, np.float32), 3
TOTAL = 4000000000 + 2 * (1 + 2 + 3) + 3 + 5 + 7
MARK = "LLVM 22's view"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "total.c"
    path.write_text(SOURCE)
    return path


def _saved(trace, folder):
    """The trace after it has been saved and opened, twice."""
    return reopened(reopened(trace, folder), folder)


@pytest.fixture(scope="module")
def live_and_saved(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    live = px.run(shutil.copy(source, folder), codegen=True)
    saved = _saved(live, folder)
    (folder / source.name).unlink()
    return live, saved


def _step(trace, name, function="total", changed=True):
    """The first step of a pass on a function."""
    steps = (step for step in trace if step.name == name and step.function == function)
    return next(step for step in steps if step.changed or not changed)


def _accesses(snapshot):
    """The load of an int from `a`, and the store of a float."""
    texts = [instruction.text.strip() for instruction in snapshot.function("total").instructions]
    load = next(text for text in texts if "= load i32" in text)
    return load.partition(" = ")[0], next(text for text in texts if "store float" in text)


def test_a_saved_compilers_run_answers_as_the_live_one_does(live_and_saved):
    live, saved = live_and_saved
    number = _step(live, "inline").number
    for side in ("before", "after"):
        ours, theirs = getattr(saved[number], side), getattr(live[number], side)
        assert ours.facts("total").equals(theirs.facts("total"))
        assert ours.facts("total").columns.name is None
    ours, theirs = saved[number].before, live[number].before
    assert ours.module == theirs.module
    assert ours.analysis("scalar-evolution", "total") == theirs.analysis(
        "scalar-evolution", "total"
    )
    assert ours.inline_cost("total", "twice").equals(theirs.inline_cost("total", "twice"))
    assert repr(ours.alias("total", *_accesses(ours))) == "'NoAlias'"
    assert ours.call("total", *ARGUMENTS) == TOTAL
    assert body(px.load(ours).ir) == body(theirs.module)
    assert saved.facts("total", "%and").equals(live.facts("total", "%and"))
    assert reasons_for(saved.recording, number) == reasons_for(live.recording, number)


def test_a_saved_compilers_back_end_is_repeated_by_our_own(live_and_saved):
    live, saved = live_and_saved
    number = _step(live, "greedy", changed=False).number
    intervals = saved[number].before.live_intervals("total")
    assert len(intervals) > 5
    assert intervals.equals(live[number].before.live_intervals("total"))
    assert saved[number].after.spills("total").equals(live[number].after.spills("total"))
    assert saved[number].after.module.startswith("---")
    assert saved.cycles("total").equals(live.cycles("total"))


@functools.cache
def _recorded(compiler, source, *options):
    return px.record([compiler, "-O2", "-c", *options, str(source)])


@pytest.mark.parametrize(
    "compiler", ["clang-14", pytest.param("clang-19", marks=pytest.mark.matrix)]
)
def test_another_llvm_is_answered_and_marked(compiler, source, tmp_path):
    live = _recorded(compiler, source, "-g", "-fno-discard-value-names")
    for trace in (live, pickle.loads(pickle.dumps(live)), _saved(live, tmp_path)):
        facts = _step(trace, "inline").after.facts("total")
        assert facts.loc["%and", "range"] == "[0, 15]"
        assert MARK in repr(facts)
    snapshot = _step(trace, "inline").before
    aliasing = snapshot.alias("total", *_accesses(snapshot))
    assert (aliasing, MARK in repr(aliasing)) == ("NoAlias", True)
    printout = snapshot.analysis("scalar-evolution", "total", steady_numbers=True)
    assert MARK in printout.partition("\n")[0]
    assert "{0,+,1}" in printout
    assert snapshot.inline_cost("total", "twice").cost.sum() < 0
    assert snapshot.frequencies("total").frequency.max() > 10
    assert snapshot.call("total", *ARGUMENTS) == TOTAL
    assert MARK in snapshot.module.partition("\n")[0]
    assert "twice" not in px.run(px.load(snapshot), "inline").final.functions
    assert "[0, 15]" in set(trace.facts("total", "%and").range)


def test_values_keep_their_facts_past_old_intrinsics(source):
    """LLVM 22 reads llvm.dbg.declare as no instruction at all, and makes lifetime markers anew."""
    start = _recorded("clang-14", source, "-g", "-fno-discard-value-names").initial
    facts = start.facts("total")
    assert facts.loc["%and", "known_bits"] == "0" * 28 + "????"
    assert facts[facts.text.str.contains("llvm.dbg.declare")].cost.isna().all()
    assert set(facts[facts.text.str.contains("llvm.lifetime")].cost) == {0}
    assert (
        "store i32 %and" in facts[facts.text.str.contains(r"load i32, i32\* %low")].clobber.item()
    )


@pytest.mark.parametrize(
    "compiler", ["clang-14", pytest.param("clang-23", marks=pytest.mark.matrix)]
)
def test_forms_of_other_releases_are_respelled(compiler, tmp_path):
    """LLVM 14 has `inrange` in a vtable's address, and LLVM 23 has `target_mem` in an attribute."""
    path = tmp_path / "shape.cpp"
    path.write_text(
        "struct Shape { Shape(); virtual int sides(); }; Shape::Shape() {}\n"
        "int count; int low() { return count & 3; }"
    )
    module = _recorded(compiler, path)[-1].before.module
    assert "getelementptr inbounds" in module
    assert "memory(read, " in module or "memory(read)" in module


def _log(source, folder, *options, compiler="clang-22"):
    words = "-O2", "-c", "-fno-discard-value-names", "-o", folder / "total.o", source
    return read(printed(compiler, *words, *for_clang(AFTER, *options))[1], folder)


def test_a_whole_log_of_our_own_release_has_no_mark(source, tmp_path, live_and_saved):
    facts = _step(_log(source, tmp_path, MODULE_SCOPE), "licm").after.facts("total")
    assert (facts.columns.name, facts.attrs) == (None, {})
    live = _step(live_and_saved[0], "licm").after.facts("total")
    assert list(facts.range.dropna()) == list(live.range.dropna())


def test_a_log_of_functions_says_what_it_lacks(source, tmp_path):
    trace = _log(source, tmp_path, "-print-loop-func-scope")
    snapshot = _step(trace, "inline").after
    facts = snapshot.facts("total")
    assert facts.loc["%and", "range"] == "[0, 15]"
    assert "gaps" in repr(facts)
    assert "-print-module-scope" in facts.attrs["note"]
    assert snapshot.call("total", *ARGUMENTS) % 2**32 == TOTAL
    intervals = _step(trace, "machine-scheduler", changed=False).after.live_intervals("total")
    assert len(intervals) > 5
    assert "gaps" in repr(intervals)
    with pytest.raises(px.InputError, match="machine code comes from a log"):
        _ = trace[-1].after.module


def test_a_filtered_log_refuses_a_call_of_what_may_have_changed_unseen(source, tmp_path):
    words = "-O2", "-c", "-o", tmp_path / "total.o", source
    start = printed("clang-22", *words, *for_clang("-print-after=annotation2metadata"))[1]
    rest = printed("clang-22", *words, *for_clang(AFTER, "-filter-print-funcs=total"))[1]
    trace = read(start + rest[rest.index("IR Dump After ForceFunctionAttrs") - 6 :], tmp_path)
    with pytest.raises(px.InputError, match=r"needs weigh.*no dump to show it"):
        _step(trace, "inline").after.call("total", *ARGUMENTS)


def test_a_function_is_not_given_the_globals_of_a_later_compilation(tmp_path):
    logs = []
    for name, number in (("first", 1), ("second", 2)):
        path = tmp_path / f"{name}.c"
        path.write_text(f"static volatile int n = {number}; int {name}(void) {{ return n; }}")
        words = "-O1", "-c", "-emit-llvm", "-o", tmp_path / "out.o", path, *for_clang(AFTER)
        logs.append(printed("clang-22", *words)[1])
    trace = read("".join(logs), tmp_path)
    assert _step(trace, "sroa", "first", changed=False).after.call("first") == 1
    late = _step(trace, "sroa", "second", changed=False).after
    assert late.call("second") == 2
    with pytest.raises(px.InputError, match="first is from an earlier compilation"):
        late.call("first")


def test_the_inside_of_a_step_has_facts_but_no_other_code(live_and_saved, tmp_path):
    inside = _step(live_and_saved[1], "instcombine").inside()
    for trace in (inside, _saved(inside, tmp_path)):
        assert trace[0].after.facts("total").range["%and"] == "[0, 15]"
        with pytest.raises(px.InputError, match=r"code of only total.*the whole step"):
            trace[0].after.call("total", *ARGUMENTS)
        assert "log" not in reasons_for(trace.recording, 0)["inside"]


def test_a_log_with_no_module_refuses_what_needs_a_data_layout(source, tmp_path):
    trace = _log(source, tmp_path, "-filter-print-funcs=total,twice")
    assert _step(trace, "sroa", "twice").after.facts("twice").known_bits["%mul"].endswith("?0")
    step = _step(trace, "sroa")
    with pytest.raises(px.InputError, match=r"data layout.*-print-module-scope") as refusal:
        step.after.facts("total")
    assert reasons_for(trace.recording, step.number)["facts"] == str(refusal.value)


def test_ir_that_only_an_older_llvm_reads_is_refused_with_the_reason(tmp_path):
    path = tmp_path / "old.c"
    path.write_text(
        "int g; long f(long x) { return x + 3 * (long)&g; } int h(int x) { return x & 1; }"
    )
    trace = _recorded("clang-14", path, "-fno-discard-value-names")
    with pytest.raises(px.InputError, match=r"(?s)LLVM 22 cannot read this IR.*mul constexprs"):
        trace.final.facts("f")
    assert trace.final.facts("h").range["%and"] == "[0, 1]"
    assert "%and" in trace.final.analysis("demanded-bits", "h")
    assert trace.final.call("h", 7) == 1
