"""A hint names what held a chosen pass back, and only that."""

import pytest
from oracles import EXAMPLES, body, case, optimised

import passexplorer as px
from passexplorer.hints.hints import all_hints
from passexplorer.runners.replays import execution_of
from passexplorer.running.run import trace_of

CALL = "static ATTRIBUTE int g(int x) { return x + 1; } int f(int x) { return g(x); }"
NOINLINE = CALL.replace("ATTRIBUTE", "__attribute__((noinline))")
LOOP = "void f(int *a) { \n#pragma nounroll\n for (int i = 0; i < 3; i++) a[i] = i; }"


def c(source, *args):
    return px.from_source(source, "c", args=args)


def unknown_target():
    return px.from_source(f'target triple = "unknown-unknown-unknown"\n{case("no-triple.ll").ir}')


HELD_BACK = {
    "optnone": (lambda: case("optnone.ll"), "mem2reg", ["optnone", "@locked", "without_optnone"]),
    "-O0": (lambda: c(CALL.replace("ATTRIBUTE", ""), "-O0"), "inline", ["optnone", "inline back"]),
    "noinline": (lambda: c(NOINLINE), "mem2reg,inline", ["noinline", "@g", "Remove"]),
    "noinline O2": (lambda: c(NOINLINE), "default<O2>", ["noinline", "@g"]),
    "no target": (lambda: case("no-triple.ll"), "loop-vectorize", ["no target", "px.Target"]),
    "no target O2": (lambda: case("no-triple.ll"), "default<O2>", ["no target", "loop-vectorize"]),
    "unknown target": (unknown_target, "loop-vectorize", ["unknown-unknown", "px.Target"]),
    "nounroll": (lambda: c(LOOP), "mem2reg,loop-rotate,loop-unroll", ["unroll.disable"]),
    "nounroll O2": (lambda: c(LOOP), "default<O2>", ["unroll.disable"]),
    "allocas": (lambda: px.example("sccp"), "sccp", ["allocas", "mem2reg", "sccp back"]),
    "allocas list": (lambda: px.example("sccp"), ["sccp", "mem2reg"], ["allocas"]),
    "unrotated": (lambda: px.example("licm"), "mem2reg,licm", ["not rotated", "loop-rotate"]),
    "unrotated list": (lambda: px.example("unroll"), ["mem2reg", "loop-unroll"], ["loop-rotate"]),
}


@pytest.mark.parametrize("name", HELD_BACK)
def test_the_cause_is_named_and_its_fix_works(name):
    make, pipeline, words = HELD_BACK[name]
    trace = px.run(make(), pipeline)
    [hint] = all_hints(trace.recording)
    assert trace.hints == [hint.text]
    assert all(word in hint.text for word in words), hint.text
    run = execution_of(trace.recording)
    edited = "The IR has been edited, so this is not the code that clang makes of the source."
    left = [edited] if name in ("noinline O2", "nounroll O2") else []
    assert trace_of(*hint.fix(run.program, run.settings)).hints == left


def test_two_obstacles_that_both_must_go():
    hints = px.run(px.example("unroll"), "loop-unroll").hints
    assert ["not rotated" in hints[0], "allocas" in hints[1], len(hints)] == [True, True, 2]


@pytest.mark.parametrize(
    ("make", "pipeline"),
    [
        (lambda: case("optnone.ll"), "globaldce"),
        (lambda: case("no-triple.ll"), "dce"),
        (lambda: case("mixed-scopes.ll"), "default<O2>"),
        (lambda: case("licm-second.ll"), "licm"),
        (lambda: c(NOINLINE), "mem2reg,gvn"),
        (lambda: c("__attribute__((noinline)) int g(void) { return 1; }"), "default<O2>"),
        (lambda: c(LOOP), "mem2reg,loop-rotate,licm"),
        (lambda: px.example("ssa"), "mem2reg"),
        (lambda: px.example("ssa"), "dot-cfg"),
        (lambda: px.example("ssa"), "mem2reg,loop-rotate"),
        (lambda: px.example("vec"), "mem2reg,loop-rotate,loop-vectorize"),
        *((lambda name=name: px.example(name), "default<O2>") for name in EXAMPLES if name != "ub"),
    ],
)
def test_no_hint_where_nothing_was_held_back(make, pipeline):
    assert px.run(make(), pipeline).hints == []


def test_a_missing_target_is_not_made_up():
    program = case("no-triple.ll")
    assert body(px.run(program, "loop-vectorize").final.module) == optimised(
        program, "loop-vectorize"
    )


def test_a_program_with_no_function():
    [hint] = px.run(px.from_source("static int f(int x) { return x + 1; }", "c")).hints
    assert "only compiled if something calls it" in hint


def test_one_call_drops_optnone():
    assert px.run(case("optnone.ll").without_optnone(), "mem2reg").steps["changed"].all()


@pytest.mark.parametrize("pipeline", ["mem2reg", "default<O0>"])
def test_a_knob_that_is_never_read(pipeline):
    [hint] = px.run(px.example("ssa"), pipeline, tuning=px.Tuning(loop_unrolling=False)).hints
    assert "never reads loop_unrolling" in hint


def test_c_that_was_compiled_for_another_machine():
    program = c("long size(void) { return sizeof(long); }")
    trace = px.run(program, target="riscv32")
    [hint] = all_hints(trace.recording)
    assert 'args=["--target=riscv32"]' in hint.text
    fixed = px.run(hint.fix(program, execution_of(trace.recording).settings)[0], target="riscv32")
    assert ("ret i32 4" in fixed.final.text(), fixed.hints) == (True, [])
    [hint] = px.run(program, target="host").hints
    assert "clang cannot be given target" in hint
