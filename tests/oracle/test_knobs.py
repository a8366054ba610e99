"""Each knob has an effect under default<O2>, and trace.command says it to opt."""

import pytest
from oracles import body, case, optimised, same_as_its_command, steps_named
from real_code import real

import passexplorer as px
from passexplorer.pipeline.tuning import KNOBS

TWINS = "int a(int x) { return x * x * 77 + x / 3; } int b(int x) { return x * x * 77 + x / 3; }"
LANES = """
void f(int *restrict a, int *restrict b) {
  a[0] += b[0]; a[1] += b[1]; a[2] += b[2]; a[3] += b[3];
}"""
COLUMNS = """
int a[512][512];
void f(void) { for (long j = 0; j < 512; j++) for (long i = 0; i < 512; i++) a[i][j] += 1; }"""
NEIGHBOURS = """
void f(int *restrict a, int *restrict b) {
  for (long i = 0; i < 1000; i++) a[i] = i * i;
  for (long i = 0; i < 1000; i++) b[i] = i * 7;
}"""
PROFILED = """
declare void @g()
define void @f() !prof !0 {
  call void @g()
  ret void
}
!0 = !{!"function_entry_count", i64 100}"""
VIRTUAL = """
@table = constant [1 x ptr] [ptr @only], !type !0
define i32 @only(ptr %this) {
  %v = load volatile i32, ptr %this
  ret i32 %v
}
define i32 @f(ptr %object) {
  %table = load ptr, ptr %object
  %known = call i1 @llvm.public.type.test(ptr %table, metadata !"T")
  call void @llvm.assume(i1 %known)
  %method = load ptr, ptr %table
  %result = call i32 %method(ptr %object)
  ret i32 %result
}
!0 = !{i64 0, !"T"}"""


def c(source):
    return px.from_source(source, "c")


def module(trace):
    return trace.final.module


def log(trace):
    return "".join(step.output for step in trace)


# For each knob: a value that is not its default, a program, and what the value changes.
EFFECTS = {
    "loop_vectorization": (False, lambda: px.example("vec"), module),
    "loop_interleaving": (False, lambda: px.example("vec"), module),
    "slp_vectorization": (False, lambda: c(LANES), module),
    "loop_unrolling": (False, lambda: px.example("unroll"), module),
    "inliner_threshold": (-100, lambda: px.example("inline"), module),
    "merge_functions": (True, lambda: c(TWINS), module),
    "loop_interchange": (True, lambda: c(COLUMNS), log),
    "loop_fusion": (True, lambda: c(NEIGHBOURS), module),
    "call_graph_profile": (False, lambda: px.from_source(PROFILED), module),
    "devirtualize_speculatively": (True, lambda: px.from_source(VIRTUAL), module),
    "unified_lto": (True, lambda: px.example("vec"), module),
    "licm_mssa_opt_cap": (0, lambda: real("bmp-g"), module),
    "licm_mssa_no_acc_for_promotion_cap": (0, lambda: px.example("licm"), module),
    "forget_all_scev_in_loop_unroll": (True, lambda: real("rects"), module),
    "eagerly_invalidate_analyses": (False, lambda: px.example("gvn"), log),
}


@pytest.mark.parametrize("knob", KNOBS)
def test_each_knob_has_its_effect_and_leaves_no_trace_in_the_next_run(knob):
    value, make, seen = EFFECTS[knob]
    program = px.from_source(make().ir)
    # LLVM reads this one nowhere else.
    pipeline = "lto-pre-link<O2>" if knob == "unified_lto" else "default<O2>"
    settings = {"debug_logging": seen is log}
    tuned = px.run(program, pipeline, tuning=px.Tuning(**{knob: value}), **settings)
    plain = px.run(program, pipeline, **settings)
    assert seen(tuned) != seen(plain)
    assert same_as_its_command(tuned, program)
    assert body(plain.final.module) == optimised(program, pipeline)
    assert not any("never reads" in hint for hint in tuned.hints)
    if make().language != "llvm":
        in_clang = px.run(make(), pipeline, tuning=px.Tuning(**{knob: value}), **settings)
        assert seen(in_clang) != seen(px.run(make(), pipeline, **settings))


@pytest.mark.parametrize("pipeline", ["default<O2>", "default<O3>", "lto<O2>", "thinlto<O2>"])
def test_no_pipeline_overwrites_the_vectoriser_knobs(pipeline):
    off = px.Tuning(loop_vectorization=False, slp_vectorization=False)
    for source in (px.example("vec"), c(LANES)):
        program = px.from_source(px.run(source, "thinlto-pre-link<O2>").final.module)
        assert "<4 x" in px.run(program, pipeline).final.module
        assert "<4 x" not in px.run(program, pipeline, tuning=off).final.module


def test_what_opt_cannot_say_is_said_in_the_command():
    trace = px.run(px.example("vec"), "default<O1>", tuning=px.Tuning(loop_vectorization=True))
    assert "<4 x float>" in trace.final.module
    assert trace.command.startswith("# opt has no way to say loop_vectorization=True at O1")


@pytest.mark.parametrize(
    ("knob", "pipeline"),
    [
        ("inliner_threshold", "mem2reg,inline"),
        ("loop_vectorization", "mem2reg,loop-rotate,loop-vectorize"),
        ("loop_interleaving", "mem2reg,loop-rotate,loop-vectorize"),
        ("slp_vectorization", "mem2reg,slp-vectorizer"),
        ("loop_unrolling", "mem2reg,loop-rotate,loop-unroll"),
        ("licm_mssa_no_acc_for_promotion_cap", "mem2reg,loop-rotate,licm"),
        ("merge_functions", "default<O0>"),
        ("merge_functions", "mem2reg"),
    ],
)
def test_with_single_passes_a_knob_works_or_gets_a_hint(knob, pipeline):
    value, make, _ = EFFECTS[knob]
    program = px.from_source(make().ir)
    tuned = px.run(program, pipeline, tuning=px.Tuning(**{knob: value}))
    works = tuned.final.module != px.run(program, pipeline).final.module
    assert works != any(f"never reads {knob}" in hint for hint in tuned.hints)
    assert same_as_its_command(tuned, program)


@pytest.mark.parametrize(
    ("knobs", "words"),
    [
        ({"loop_vectorisation": True}, "Did you mean 'loop_vectorization'"),
        ({"loop_unrolling": "no"}, "True, False or None"),
        ({"inliner_threshold": 2**40}, "whole number"),
        ({"licm_mssa_opt_cap": -1}, "from 0"),
    ],
)
def test_a_wrong_knob_is_refused(knobs, words):
    with pytest.raises(px.PipelineError, match=words):
        px.Tuning(**knobs)


@pytest.mark.parametrize("flags", [["-unroll-count=3"], "-unroll-count 3", ["unroll-count=3"]])
def test_flags_reach_llvm_however_they_are_typed(flags):
    program, pipeline = px.example("unroll"), "mem2reg,loop-rotate,loop-unroll"
    ours = body(px.run(program, pipeline, flags=flags).final.module)
    assert ours == optimised(program, pipeline, "-unroll-count=3") != optimised(program, pipeline)


def test_aa_pipeline():
    program = px.example("licm")
    blind = px.run(program, aa_pipeline="")
    assert blind.final.text("promote") != px.run(program).final.text("promote")
    assert same_as_its_command(blind, program)


def test_verify_each_stops_at_once():
    with pytest.raises(px.RunError, match="broke the IR") as caught:
        px.run(px.example("ssa"), "trigger-verifier-error,default<O2>", verify_each=True)
    assert len(caught.value.trace) == 0
    assert "-verify-each" in caught.value.trace.command


def test_the_debug_log_is_kept_per_step():
    trace = px.run(px.example("ssa"), debug_logging=True)
    assert all(
        f"Running pass: {step.class_name} on " in step.output for step in steps_named(trace, "gvn")
    )
    assert "Running analysis: DominatorTreeAnalysis" in log(trace)
    assert log(px.run(px.example("ssa"))) == ""


@pytest.mark.parametrize(
    ("target", "sign"),
    [
        (px.Target("x86_64-linux-gnu"), "<4 x i32>"),
        (px.Target("aarch64-linux-gnu"), "<4 x i32>"),
        (px.Target("x86_64-linux-gnu", cpu="haswell"), "<8 x i32>"),
        (px.Target("riscv64", features="+v"), "<vscale x"),
        (px.Target("wasm32", features="+simd128"), "<4 x i32>"),
        (px.Target("host"), " x i32>"),
    ],
    ids=str,
)
def test_any_target(target, sign):
    trace = px.run(case("no-triple.ll"), target=target)
    assert sign in trace.final.module
    assert same_as_its_command(trace, case("no-triple.ll"))


@pytest.mark.parametrize(
    ("target", "sign"),
    [(px.Target(cpu="haswell"), "<8 x float>"), (px.Target("aarch64-linux-gnu"), "<4 x float>")],
    ids=str,
)
def test_a_named_target_wins_over_the_programs_own(target, sign):
    trace = px.run(px.example("vec"), target=target)
    assert sign in trace.final.text("add")
    assert '"target-cpu"="x86-64"' not in trace.final.module
    assert "give it trace.initial.module" in trace.command
    assert same_as_its_command(trace, px.from_source(trace.initial.module))
