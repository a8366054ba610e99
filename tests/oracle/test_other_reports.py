"""The remarks and times of a compiler on another LLVM are its own, and are on the right steps."""

import dataclasses
import json
import pickle
import re
import subprocess
from collections import Counter

import pytest
from compilers import output_of, write_files
from oracles import tool

import passexplorer as px
from passexplorer.pipeline.settings import Settings
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.log.pass_runs import PassRun, match_with_steps
from passexplorer.runners.log.time_trace import with_times
from passexplorer.running.run import trace_by
from passexplorer.toolchains.table import compilation_for

SOURCE = """#include "square.h"
__attribute__((noinline)) int next(int x) { return x + 1; }
void scale(int *a, int *b, int *k, int n) {
  for (int i = 0; i < n; i++) a[i] = b[i] * *k + square(i);
  for (int i = 0; i < 4; i++) a[i] += next(i);
}
"""
FILES = {"f.c": SOURCE, "square.h": "static int square(int x) { return x * x; }\n"}
READABLE = ["-O2", "-fno-discard-value-names", "-gline-tables-only"]
REMARKS = ["-Rpass=.*", "-Rpass-missed=.*", "-Rpass-analysis=^[^s]|slp", "-fno-caret-diagnostics"]
WIDER = [pytest.param(major, marks=pytest.mark.matrix) for major in (16, 23)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("reports"), FILES)


@pytest.fixture(scope="module", params=[14, 19, *WIDER])
def clang(request):
    return tool(f"clang-{request.param}")


@pytest.fixture(scope="module")
def trace(clang, folder):
    return px.record([clang, "-O2", "-c", "f.c"], cwd=folder)


def printed_remarks(clang, folder):
    """Each remark that clang prints among -print-changed's banners, with the pass after it."""
    words = [clang, *READABLE, *REMARKS, "-mllvm", "-print-changed", "-S", "-emit-llvm", "-o-"]
    log = subprocess.run([*words, "f.c"], cwd=folder, capture_output=True, text=True, check=True)
    runs, waiting, remarks = Counter(), [], []
    for line in log.stderr.splitlines():
        if remark := re.match(r".*:(\d+):(\d+): remark: (.*) \[-R", line):
            waiting.append((int(remark[1]), int(remark[2]), remark[3]))
        elif banner := re.match(r"\*\*\* IR (?:Dump After|Pass) (\w+) ", line):
            runs[banner[1]] += 1
            remarks += [(banner[1], runs[banner[1]], *place) for place in waiting]
            waiting = []
    return remarks


def test_each_remark_is_on_the_run_of_the_pass_that_printed_it(trace, clang, folder):
    classes = trace.steps["class_name"]
    nth_run = classes.groupby(classes).cumcount() + 1
    remarks = trace.remarks.replace({"message": {r" \(at square.h:1\)$": ""}}, regex=True)
    ours = [
        (classes[row.step], nth_run[row.step], row.line, row.column, row.message)
        for row in remarks.dropna(subset="line").itertuples()
    ]
    # clang prints a remark that has no place at the function's name.
    placeless = set(trace.remarks[trace.remarks["line"].isna()]["message"])
    printed = printed_remarks(clang, folder)
    assert len(trace.remarks) == len(printed)
    assert [row for row in ours if row[-1] not in placeless] == [
        row for row in printed if row[-1] not in placeless
    ]
    assert len({row[1] for row in ours if row[0] == "LICMPass"}) > 2
    assert set(trace.remarks["file"].dropna()) - {str(folder / "square.h")} == {str(folder / "f.c")}
    [vectorised] = trace.remarks.query("identifier == 'Vectorized'")["step"]
    assert "<4 x i32>" in trace[vectorised].after.text("scale")
    assert "Vectorized" in list(trace[vectorised].remarks["identifier"])
    clobbered = trace.remarks.query("identifier == 'LoadClobbered'")["details"]
    assert clobbered.str.contains("clobbered by store").any()


def test_each_time_is_that_of_the_same_run_in_the_time_trace(trace, clang, folder, tmp_path):
    seconds = trace.steps.query("class_name != 'PrintModulePass'")["seconds"]
    assert (seconds > 0).all()
    assert set(trace.steps["function"].dropna()) == {"next", "scale", "square"}
    flags = ["-ftime-trace", "-ftime-trace-granularity=0", "-S", "-emit-llvm"]
    output_of(clang, *READABLE, *flags, "f.c", "-o", tmp_path / "f.ll", cwd=folder)
    report = json.loads((tmp_path / "f.json").read_text())
    data = with_times(trace.recording.data, json.dumps(report).encode())
    events = [event for event in report["traceEvents"] if event["ph"] == "X"]

    def is_nested(inner, outer):
        end = outer["ts"] + outer["dur"]
        return inner is not outer and outer["ts"] <= inner["ts"] < inner["ts"] + inner["dur"] <= end

    for class_name in ("InstCombinePass", "LICMPass", "InlinerPass"):
        expected = []
        for event in (event for event in events if event["name"] == class_name):
            nested = [inner for inner in events if inner["tid"] == event["tid"]]
            nested = [inner for inner in nested if is_nested(inner, event)]
            busy = {at for inner in nested for at in range(inner["ts"], inner["ts"] + inner["dur"])}
            expected.append(event["dur"] - len(busy))
        steps = data.steps[(trace.steps["class_name"] == class_name).to_numpy()]
        assert (steps["nanoseconds"] // 1000).tolist() == expected
    passes = trace.timings.query("kind == 'pass'")
    assert passes["runs"].sum() == len(seconds)
    assert ("domtree" in list(trace.timings["name"])) == (
        "14" not in trace.recording.runner.name[:8]
    )


def test_they_are_saved_and_pickled_with_the_trace(trace, tmp_path):
    trace.save(tmp_path / "once.pxtrace")
    px.read_trace(tmp_path / "once.pxtrace").save(tmp_path / "twice.pxtrace")
    for copy in (px.read_trace(tmp_path / "twice.pxtrace"), pickle.loads(pickle.dumps(trace))):
        assert copy.remarks.equals(trace.remarks)
        assert copy.timings.equals(trace.timings)
        assert copy.script == trace.script


def test_remarks_are_of_the_files_as_recorded_and_of_the_followed_functions(tmp_path):
    write_files(tmp_path, FILES | {"f.c": f"{SOURCE}int other(int x) {{ return square(x); }}"})
    trace = px.record("clang-19 -O2 -Rpass=inline -c f.c", cwd=tmp_path, functions="other")
    write_files(tmp_path, {"f.c": "broken", "square.h": "broken"})
    [row] = trace.remarks.itertuples()
    assert (row.function, row.identifier, trace[row.step].changed) == ("other", "Inlined", True)
    assert trace.steps["seconds"].notna().all()
    assert trace.final.functions == ["other"]


def test_a_compiler_that_now_makes_other_ir_gives_no_remarks(tmp_path):
    write_files(tmp_path, {"f.c": "int f(int x) { return x + N; }"})
    trace = px.record("clang-19 -O1 -g0 -DN=1 -c f.c", cwd=tmp_path)
    assert trace.remarks.empty
    runner = trace.recording.runner
    other = runner.compilation.replace(args=(*runner.compilation.args, "-UN", "-DN=2"))
    with pytest.raises(px.RunError, match="made other IR"):
        dataclasses.replace(runner, compilation=other).own_remarks(trace.recording.data)


def test_rustcs_remarks_have_a_step_only_where_it_is_certain(tmp_path):
    """This rustc is on our LLVM, so the test hands it to the runner of the others."""
    source = """pub fn double(a: &mut [i32]) { for x in a { *x = twice(*x) } }
    fn twice(x: i32) -> i32 { x * 2 }"""
    write_files(tmp_path, {"f.rs": source})
    command = "rustc -O -Clink-dead-code --crate-type=lib f.rs"
    compilation = compilation_for(command, tmp_path, None, px.Limits())
    trace = trace_by(
        OtherCompilerRunner.for_command(compilation, Settings(functions=("double",)), "")
    )
    [row] = trace.remarks.query("identifier == 'Vectorized'").itertuples()
    assert (row.name, row.source_name, row.line > 0) == ("loop-vectorize", "f::double", True)
    assert "<4 x i32>" in trace[row.step].after.text(row.function)
    assert "<4 x i32>" not in trace[row.step].before.text(row.function)
    assert "0.5 ms" in " ".join(trace.hints)
    with pytest.raises(px.InputError, match="has no times"):
        trace.timings  # noqa: B018


def test_opt_and_llc_have_them_too(tmp_path):
    write_files(tmp_path, FILES)
    output_of(tool("clang-19"), *READABLE, "-S", "-emit-llvm", "-O1", "f.c", cwd=tmp_path)
    optimised = px.record("opt-19 -passes=loop-vectorize,instcombine f.ll", cwd=tmp_path)
    assert set(optimised.remarks["name"]) == {"loop-vectorize"}
    assert optimised.steps["seconds"].notna().all()
    generated = px.record("llc-19 -O1 f.ll", cwd=tmp_path, functions="next")
    [size] = generated.remarks.query("identifier == 'StackSize'").itertuples()
    assert (size.name, size.function) == ("prologepilog", "next")
    assert "x86-isel" in list(generated.timings["name"])
    untimed = generated.steps[generated.steps["seconds"].isna()]
    assert list(untimed["name"]) == ["pre-isel-intrinsic-lowering"]
    assert "1 step with no time" in generated.timings.columns.name


def test_a_run_that_may_be_either_of_two_steps_is_neither():
    licm_on_f, licm_on_g = PassRun("LICMPass", ("f",)), PassRun("LICMPass", ("g",))
    runs = [licm_on_f, licm_on_f, licm_on_g]
    assert match_with_steps(runs, runs) == {0: 0, 1: 1, 2: 2}
    assert match_with_steps(runs, [licm_on_f, licm_on_g]) == {2: 1}
    assert match_with_steps([licm_on_f], [licm_on_g]) == {}


def test_printing_the_ir_for_us_is_not_among_the_compilers_times(tmp_path):
    (tmp_path / "f.c").write_text("int f(int x) { return x * 8; }")
    trace = px.record([tool("clang-14"), "-O2", "-c", "f.c"], cwd=tmp_path)
    assert trace[-1].class_name == "PrintModulePass"
    assert "instcombine" in set(trace.timings["name"])
    assert "PrintModulePass" not in set(trace.timings["name"])
