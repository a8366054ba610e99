"""The value that a knob is said to have when it is left alone is the one that LLVM really has."""

import pytest
from matrix import in_matrix

import passexplorer as px
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.runners.knob_values import values_in_force

_ALWAYS_KNOWN = {"loop_vectorization", "slp_vectorization", "loop_unrolling", "loop_interleaving"}


def passes_of(program, tuning, pipeline):
    trace = px.run(program, pipeline, tuning=tuning)
    return trace, [step.name for step in trace], trace.final.module


def program_for(language, args):
    if language == "llvm":
        return px.from_source(px.example("vec").ir)
    if language == "c":
        return px.from_source(
            px.example("vec").source + px.example("unroll").source, "c", args=args
        )
    return px.from_source(
        "pub fn add(a: &mut [f32; 1024], b: &[f32; 1024]) { for i in 0..1024 { a[i] += b[i]; } }"
        "pub fn sum(a: &[u32; 6]) -> u32 { let mut s = 1; for x in a { s = s * 3 + x; } s }",
        "rust",
        args=args,
    )


@pytest.mark.parametrize(
    ("language", "args", "level", "vectorises"),
    [
        ("llvm", [], "O1", False),
        ("llvm", [], "Os", True),
        ("c", ["-O3", "-fno-vectorize", "-fno-unroll-loops"], "O3", False),
        ("c", ["-O1"], "O2", True),
        ("rust", ["-Copt-level=2"], "O2", True),
        *(in_matrix("llvm", [], level, level != "Oz") for level in ("O2", "O3", "Oz")),
        *(in_matrix("c", [], level, level == "Os") for level in ("O1", "Os", "Oz")),
        *(in_matrix("rust", [], level, level == "O3") for level in ("O1", "O3", "Os", "Oz")),
    ],
)
def test_setting_each_switch_to_its_value_changes_nothing(language, args, level, vectorises):
    program = program_for(language, args)
    trace, *untuned = passes_of(program, None, f"default<{level}>")
    values = values_in_force(trace.recording.runner)
    switches = {name: values[name] for name in values.keys() & KNOBS.keys()}
    switches = {name: value for name, value in switches.items() if KNOBS[name].least is None}
    assert switches.keys() >= _ALWAYS_KNOWN
    assert switches["loop_vectorization"] == vectorises
    assert list(passes_of(program, px.Tuning(**switches), f"default<{level}>")[1:]) == untuned


@pytest.mark.parametrize("level", ["O2", "O3", "Os"])
def test_the_threshold_is_the_one_in_the_inliners_remarks(level):
    source = "int g(int); int f(int x) { return g(x) ? g(1) : g(2); } int h(int x) { return f(x); }"
    trace = px.run(px.from_source(source, "c"), f"default<{level}>")
    threshold = values_in_force(trace.recording.runner)["inliner_threshold"]
    # A callee of one block gets half as much again.
    assert trace.remarks.message.str.contains(rf"threshold={threshold * 3 // 2}\)").any()


def test_a_value_that_is_not_read_or_not_certain_is_left_out():
    flags = ["-vectorize-loops=false", "-inline-threshold=9"]
    values = values_in_force(px.run(px.example("vec"), flags=flags).recording.runner)
    assert ("loop_vectorization" in values, values["inliner_threshold"]) == (False, 9)
    for pipeline in ("mem2reg", "default<O0>"):
        values = values_in_force(px.run(px.example("vec"), pipeline).recording.runner)
        assert values.keys().isdisjoint(_ALWAYS_KNOWN)
