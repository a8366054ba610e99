"""A diff shows what the pass did, and nothing else."""

import itertools
import random
import re
import subprocess

import pytest
from oracles import CASES, case, steps_named
from real_code import real_trace

import passexplorer as px
from passexplorer.support.subsequence import common


def only_step(ir, pipeline):
    [step] = (step for step in px.run(px.from_source(ir), pipeline) if step.changed)
    return step


def test_unnamed_values_keep_their_numbers():
    change = px.run(case("renumbering.ll"), "dce")[0].diff()
    assert (change.removed, change.added) == (["  %2 = mul i32 %0, 77"], [])


def test_no_number_is_used_for_two_values():
    trace = real_trace("containers", "O3")
    owners = {}
    for step in filter(lambda step: step.changed and step.function, trace):
        if step.function in step.after.functions:
            for block in step.after.state.listing(step.function).blocks:
                for instruction in block.instructions:
                    if number := re.match(r"  %(\d+) =", instruction.text):
                        assert (
                            owners.setdefault((step.function, number[1]), instruction.id)
                            == instruction.id
                        )
    assert len(owners) > 1000


def test_debug_noise_is_hidden_until_asked_for():
    trace = px.run(px.load(CASES / "noise.cpp", args=["-g"]))
    changes = [step for step in steps_named(trace, "early-cse") if step.changed]
    step = max(changes, key=lambda change: len(change.diff().removed))
    quiet, noisy = step.diff(), step.diff(metadata=True)
    assert 0 < len(quiet.added + quiet.removed) <= 14
    assert not re.search(r"#dbg|![\d]|!dbg", quiet.text)
    assert "!dbg !" in noisy.text


def test_attribute_groups_are_spelled_out():
    change = only_step("define i32 @f() {\n  ret i32 0\n}", "function-attrs").diff()
    assert change.removed == ["define i32 @f() {"]
    assert re.fullmatch(r"define noundef i32 @f\(\) .*nounwind.* memory\(none\) \{", *change.added)


def test_a_change_to_hidden_things_alone_is_shown():
    ir = "define i32 @f(ptr %p) {\n  %v = load i32, ptr %p\n  ret i32 %v\n}"
    change = only_step(ir, "debugify").diff("f")
    assert any("#dbg_value" in line for line in change.added)
    assert any("DILocation" in line for line in change.added)


def test_globals_and_declarations_that_come_and_go():
    ir = """
    @unused = internal global i32 1
    @text = private constant [4 x i8] c"hi\\0A\\00"
    declare i32 @printf(ptr, ...)
    define internal void @dead() { ret void }
    define void @f() {
      call i32 (ptr, ...) @printf(ptr @text)
      ret void
    }"""
    trace = px.run(px.from_source(ir), ["instcombine", "globaldce"])
    rewrite, sweep = (step.diff() for step in trace if step.changed)
    assert any(line.startswith("declare noundef i32 @puts") for line in rewrite.added)
    assert any(line.startswith("@str = ") for line in rewrite.added)
    assert sweep.added == []
    assert "@unused = internal global i32 1" in sweep.removed
    assert "define internal void @dead() {" in sweep.removed


def test_a_deleted_loop_and_an_inlined_function_are_changes():
    source = """
    static int g(int x) { return x; }
    int f(int n) { for (int i = 0; i < 9; i++); return g(n); }"""
    trace = px.run(px.from_source(source, "c"), ["mem2reg", "loop-deletion", "inline"])
    [deletion] = steps_named(trace, "loop-deletion")
    assert deletion.changed
    assert "for.cond:" in deletion.diff().removed
    [inlining] = (step for step in steps_named(trace, "inline") if step.changed)
    assert (inlining.before.functions, inlining.after.functions) == (["f", "g"], ["f"])


def test_an_unnamed_function_goes_at_the_inliners_step():
    ir = "define internal i32 @0() { ret i32 1 } define i32 @f() { %r = call i32 @0() ret i32 %r }"
    step = only_step(ir, "inline")
    assert (step.before.functions, step.after.functions) == (["0", "f"], ["f"])


def test_when_much_is_hoisted_it_is_the_instructions_that_move():
    [step, _] = steps_named(px.run(px.example("licm"), "licm"), "licm")
    change = step.diff()
    assert "  %mul = mul nsw i32 %2, %3" in set(change.added) & set(change.removed)
    assert not any(line.endswith(":") or " br " in line for line in change.added + change.removed)


def test_a_new_signature_is_a_change_to_the_same_function():
    ir = """
    define internal i32 @g(i32 %0, i32 %1) { %3 = add i32 %1, 1
      ret i32 %3 }
    define i32 @f(i32 %x) { %r = call i32 @g(i32 0, i32 %x)
      ret i32 %r }"""
    change = only_step(ir, "deadargelim").diff("g")
    assert change.removed == ["define internal i32 @g(i32 %0, i32 %1) {"]
    assert change.added == ["define internal i32 @g(i32 %1) {"]


def test_the_text_is_a_patch_from_before_to_after(tmp_path):
    trace = px.run(px.example("gvn"))
    steps = [step for step in trace if step.function and step.diff(step.function)]
    assert len(steps) > 5
    for step in steps:
        (tmp_path / "f").write_text(step.before.text(step.function))
        patch = step.diff(step.function).text.encode()
        subprocess.run(["patch", "-s", "-F0", tmp_path / "f"], input=patch, check=True)
        assert (tmp_path / "f").read_text() == step.after.text(step.function)


def test_two_runs_that_end_alike_have_no_diff():
    first = px.run(px.example("vec"))
    second = px.run(px.from_source(first.final.module), [])
    assert first.final.text("add") != second.final.text("add")
    assert px.diff(first.final, second.final).text == ""


def test_two_runs_that_differ_have_a_diff_of_just_that():
    ir = (CASES / "renumbering.ll").read_text()
    start = px.run(px.from_source(ir), []).final
    reloaded = px.run(px.from_source(px.run(px.from_source(ir), "dce").final.module), []).final
    change = px.diff(start, reloaded, "chain")
    assert (change.removed, change.added) == (["  %2 = mul i32 %0, 77"], [])


def test_mistaken_calls():
    trace = px.run(px.example("licm"), "mem2reg")
    with pytest.raises(px.InputError, match="takes Snapshots"):
        px.diff(trace, trace)
    with pytest.raises(px.InputError, match="Did you mean 'hoist'"):
        trace[0].diff("hoits")
    with pytest.raises(px.InputError, match="hoist, promote"):
        trace.final.text()


def test_common_lines_are_equal_and_in_order():
    dice = random.Random(1)
    for _ in range(300):
        a, b = (dice.choices("abcdefgh", k=dice.randrange(12)) for _ in "ab")
        kept = common(a, b)
        assert all(a[i] == b[j] for i, j in kept)
        assert all(i < x and j < y for (i, j), (x, y) in itertools.pairwise(kept))
        assert bool(kept) == bool(set(a) & set(b))


def _calling(callee, caller, constant=1):
    ir = f"""
define i32 @{callee}(i32 %x) {{
  %y = add i32 %x, {constant}
  ret i32 %y
}}
define i32 @{caller}(i32 %x) {{
  %y = call i32 @{callee}(i32 %x)
  ret i32 %y
}}"""
    return px.run(px.from_source(ir), []).final


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("_ZN1m1{}17h0123456789abcdefE", "_ZN1m1{}17hfedcba9876543210E"),
        ("_ZN1m1{}17h0123456789abcdefE", "_RNvCs1234_1m1{}"),
        ("_Z1{}i", "_Z1{}B5cxx11i"),
        ("julia_{}_12", "julia_{}_345"),
    ],
)
def test_symbols_that_two_compilers_spell_in_their_own_ways_are_paired(old, new):
    a = _calling(old.format("f"), old.format("g"))
    assert not px.diff(a, _calling(new.format("f"), new.format("g")))
    b = _calling(new.format("f"), new.format("g"), 2)
    names = [None, old.format("f"), new.format("f")]
    if old.startswith("_"):
        names.append("f")
    for function in names:
        diff = px.diff(a, b, function)
        assert (diff.removed, diff.added) == (["  %y = add i32 %x, 1"], ["  %y = add i32 %x, 2"])


def test_a_function_with_other_parameters_is_paired_and_its_symbol_is_a_change():
    diff = px.diff(_calling("_Z1fi", "g"), _calling("_Z1fj", "g"))
    assert diff.added == ["define i32 @_Z1fj(i32 %x) {", "  %y = call i32 @_Z1fj(i32 %x)"]
