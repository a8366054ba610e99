"""A trace of C or C++ ends in the code that clang makes, or says that it does not."""

import pickle
import re

import pytest
from compilers import clang, instructions, llvm_program, output_of, printed_by_script, result_of
from matrix import in_matrix, in_matrix_except
from oracles import CASES, body, optimised, steps_named, tool
from real_code import source_of

import passexplorer as px
from passexplorer.hints.hints import all_hints, hint_texts
from passexplorer.toolchains.clang_driver import READABLE_IR_ARGUMENTS

LEVELS = ["O0", "O1", "O2", "O3", "Os", "Oz"]
LOOPS = """
#include <math.h>
#include <stdio.h>
static int sq(int x) { return x * x; }
int total(const int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += sq(a[i]); return s; }
void waves(double *restrict a, int n) { for (int i = 0; i < n; i++) a[i] = sin(a[i]) * a[i] + 1; }
int pick(int x) {
  switch (x) { case 0: return 7; case 1: return 3; case 2: return 9; case 3: return 4; }
  return 0;
}
void greet(void) { printf("one\\n"); printf("two\\n"); }
_Thread_local int calls;
int count(void) { __asm__("nop"); return ++calls; }
"""
FLAGS = [
    *("-O3", "-Ofast", "-Og", "-fno-vectorize -fno-slp-vectorize", "-mllvm -force-vector-width=8"),
    *("-fsanitize=address", "-fsanitize=thread", "-fsanitize=memory", "-fsanitize=undefined"),
    *("-fprofile-generate", "-fprofile-instr-generate", "--coverage", "-fno-unroll-loops"),
    *("-fveclib=libmvec -ffast-math", "-fPIC", "-fno-pic", "-masm=intel", "-march=haswell"),
    *("-ffp-contract=fast -mfma", "-ffunction-sections", "-fno-builtin", "-fstack-protector-all"),
    *("-g", "-g0", "-Xclang -fcolor-diagnostics -O3", "-mllvm -outliner-benefit-threshold=4"),
]
ONE_FLAG_OF_EACH_KIND = [
    *("-Ofast", "-fno-vectorize -fno-slp-vectorize", "-mllvm -force-vector-width=8", "--coverage"),
    *("-fsanitize=address", "-fprofile-generate", "-fno-pic", "-masm=intel", "-g", "-g0"),
    "-Xclang -fcolor-diagnostics -O3",
]


def assert_is_clangs(trace, *arguments, cwd=None):
    """With the two flags that we add, all of the text; and without them, every instruction."""
    assert trace.assembly == clang(*READABLE_IR_ARGUMENTS, *arguments, cwd=cwd)
    assert instructions(trace.assembly) == instructions(clang(*arguments, cwd=cwd))


@pytest.fixture
def loops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loops.c").write_text(LOOPS)
    return "loops.c"


@pytest.mark.parametrize(
    ("name", "level"),
    [
        *(("stack-slots.c", level) for level in LEVELS),
        pytest.param("templates.cpp", "O2", marks=pytest.mark.fast_detector),
        *(in_matrix("templates.cpp", level) for level in LEVELS if level != "O2"),
    ],
)
def test_a_preset_is_clangs_level_in_ir_and_in_assembly(name, level):
    trace = px.run(CASES / name, f"default<{level}>", codegen=True)
    assert trace.final.module == clang(
        *READABLE_IR_ARGUMENTS, f"-{level}", "-emit-llvm", CASES / name
    )
    assert_is_clangs(trace, f"-{level}", CASES / name)


def test_two_arrays_that_are_never_live_together_share_a_slot():
    frame = re.search(
        r"subq\s+\$(\d+), %rsp", px.run(CASES / "stack-slots.c", codegen=True).assembly
    )
    assert 4000 <= int(frame[1]) < 4100


@pytest.mark.parametrize("flags", in_matrix_except(FLAGS, ONE_FLAG_OF_EACH_KIND))
def test_an_argument_has_clangs_effect(loops, flags, tmp_path):
    trace = px.run(px.load(loops, args=flags), codegen=True)
    assert [path.name for path in tmp_path.iterdir()] == [loops]
    # -S -o - gives its notes and counts another name than -c does.
    if flags != "--coverage":
        assert_is_clangs(trace, "-O2", *flags.split(), loops)
    assert ("__llvm_gcov_ctr" in trace.assembly) == (flags == "--coverage")
    assert not any("may not end" in hint for hint in hint_texts(trace.recording, is_quick=True))


def test_names_may_be_discarded(loops):
    trace = px.run(px.load(loops, args=["-fdiscard-value-names"]), codegen=True)
    assert instructions(trace.assembly) == instructions(clang("-O2", loops))
    assert "%entry" not in trace.program.ir
    assert hint_texts(trace.recording, is_quick=True) == []


def test_a_profile_is_used(tmp_path):
    profile = tmp_path / "merged.profdata"
    output_of(llvm_program("llvm-profdata"), "merge", CASES / "profile.proftext", "-o", profile)
    trace = px.run(px.load(CASES / "profile.c", args=[f"-fprofile-use={profile}"]), codegen=True)
    assert re.search(r'"branch_weights", i32 (3, i32 9000|9000, i32 3)', trace.final.module)
    assert_is_clangs(trace, "-O2", f"-fprofile-use={profile}", CASES / "profile.c")


@pytest.mark.matrix
@pytest.mark.fast_detector
@pytest.mark.parametrize(
    "flags", [*(f"-{level}" for level in LEVELS[1:]), *FLAGS[3:7], *FLAGS[9:10], *FLAGS[13:15]]
)
@pytest.mark.parametrize("name", ["stb", "json"])
def test_every_function_of_a_library_is_clangs(name, flags, tmp_path):
    path, include = source_of(name, tmp_path)
    trace = px.run(px.load(path, args=[include, *flags.split()]), codegen=True)
    assert_is_clangs(trace, "-O2", include, *flags.split(), path)


def test_with_no_pipeline_named_it_is_the_commands(loops):
    program = px.load(loops, args=["-O3"])
    assert repr(px.run(program)).startswith("<Trace of default<O3> ")
    assert px.Explorer(program).pipeline == "default<O3>"
    overridden = px.run(program, "default<Os>")
    assert overridden.final.module == clang(*READABLE_IR_ARGUMENTS, "-Os", "-emit-llvm", loops)
    assert "default<Os> overrides -O3 in args" in overridden.hints[0]


def test_a_trace_does_all_that_others_do_with_its_files_gone(loops, tmp_path):
    trace = px.run(px.load(loops, args=["-fsanitize=address"]), codegen=True)
    (tmp_path / loops).unlink()
    [asan] = steps_named(trace, "asan")
    assert "__asan_report_load4" not in asan.before.module
    assert "__asan_report_load4" in asan.after.module
    assert "'sq' inlined into 'total'" in " ".join(trace.remarks["message"])
    assert "Loop at depth 1" in asan.before.analysis("loops", "total")
    allocation = next(step for step in trace if step.name == "greedy" and step.function == "total")
    assert len(allocation.before.live_intervals("total")) > 0
    inlining = next(step for step in steps_named(trace, "inline") if step.changed)
    assert px.run(trace.program, skip=[inlining])[inlining.number].skipped
    assert "phi" in px.run(trace.program, "mem2reg").final.text("total")
    assert (
        "optsize" in px.run(pickle.loads(pickle.dumps(trace.program)), "default<Os>").final.module
    )


@pytest.mark.fast_detector
def test_the_checking_mode_agrees_inside_clang(loops, detector):
    detector("check")
    assert px.run(px.load(loops, args=["-fsanitize=address", "-g"]), codegen=True).assembly


@pytest.mark.parametrize(
    "settings",
    [
        {"tuning": px.Tuning(loop_vectorization=False, inliner_threshold=0)},
        {"flags": ["-force-vector-width=2"], "verify_each": True, "debug_logging": True},
        {"codegen": px.Codegen(register_allocator="basic")},
    ],
)
def test_settings_reach_clang_and_its_script(loops, settings):
    trace = px.run(loops, **settings)
    assert "opt" not in trace.script.split()
    assert printed_by_script(trace) == result_of(trace)
    assert result_of(trace) != result_of(px.run(loops, codegen="codegen" in settings))


def test_a_sweep_measures_what_a_run_shows(loops):
    table = px.sweep(loops, [f"default<{level}>" for level in ("O2", "Os")], code_size=True)
    finals = [px.run(loops, pipeline).final for pipeline in table["pipeline"]]
    names = ("total", "waves", "pick", "greet", "count")
    assert list(table["instructions"]) == [
        sum(len(f.function(n).instructions) for n in names) for f in finals
    ]
    assert table["code_bytes"][1] < table["code_bytes"][0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": px.Target(cpu="haswell")}, "cannot be given target"),
        ({"aa_pipeline": "tbaa"}, "cannot be given aa_pipeline"),
        ({"flags": ["-disable-builtin=printf"]}, "disable-builtin"),
    ],
)
def test_a_run_that_clang_cannot_make_says_so(loops, settings, cause):
    trace = px.run(loops, **settings)
    assert re.match(f"The built-in LLVM 22 ran the passes, not clang: .*{cause}", trace.hints[0])
    assert body(printed_by_script(trace)) == body(trace.final.module)


def test_chosen_passes_name_the_arguments_that_they_leave_idle(loops):
    args = ["-fsanitize=address", "-fno-vectorize", "-DN=1", "-mllvm", "-unroll-count=3"]
    program = px.load(loops, args=args)
    trace = px.run(program, "sroa,loop-rotate,loop-unroll")
    assert "nothing for -fno-vectorize and -fsanitize=address to act on" in trace.hints[0]
    assert body(trace.final.module) == optimised(
        program, "sroa,loop-rotate,loop-unroll", "-unroll-count=3"
    )
    assert "-fsanitize" not in " ".join(px.run(program, "asan").hints)
    [hint] = px.run(px.load(loops, args=["-fbasic-block-sections=all"]), "sroa", codegen=True).hints
    assert "record of -fbasic-block-sections=all is lost" in hint


@pytest.mark.parametrize("pipeline", ["opt -O0 | llc -O2", "default<O2>,dce"])
def test_a_named_pipeline_that_is_opts_says_so(loops, pipeline):
    trace = px.run(loops, pipeline, codegen=True)
    assert "this is opt's default<O" in trace.hints[0]
    assert steps_named(trace, "greedy")


@pytest.mark.parametrize(
    ("program", "pipeline", "attribute", "sign"),
    [
        (CASES / "sanitize.c", "asan", "sanitize_address", "call void @__asan_report_load4"),
        (px.example("vec"), "default<Os>", "optsize", "optsize"),
        (px.example("vec"), "default<Oz>", "minsize", "minsize"),
    ],
)
def test_a_missing_attribute_gets_a_hint_and_a_fix(program, pipeline, attribute, sign):
    trace = px.run(program, pipeline)
    [hint] = (hint for hint in all_hints(trace.recording) if attribute in hint.text)
    fixed = px.run(hint.fix(trace.program, None)[0], pipeline)
    assert (sign in trace.final.module, sign in fixed.final.module) == (False, True)
    assert attribute not in " ".join(fixed.hints)


@pytest.mark.parametrize(
    ("name", "source", "args", "sign"),
    [
        (
            "a.C",
            "template <class T> T id(T x) { return x; } int f() { return id(1); }",
            "",
            "_Z1fv",
        ),
        ("a.m", "@interface A\n-(int)n;\n@end\nint f(A *a) { return [a n]; }", "", "objc_msg"),
        ("a.cu", "__global__ void k(int *p) { *p = 1; }", "--cuda-path=/absent", "ptx_kernel"),
        (
            "a.hip",
            "__global__ void k(int *p) { *p = 1; }",
            "--offload-arch=gfx90a",
            "amdgpu_kernel",
        ),
    ],
)
def test_other_extensions_are_as_clang_takes_them(tmp_path, name, source, args, sign):
    (tmp_path / name).write_text(source)
    trace = px.run(px.load(tmp_path / name, args=args), codegen=True)
    assert sign in trace.final.module
    # HIP names a symbol after the command line.
    assert re.sub(r"cuid_\w+", "", printed_by_script(trace)) == re.sub(
        r"cuid_\w+", "", trace.assembly
    )
    assert name in trace.program._repr_html_()


def test_msvcs_names_are_found_by_their_source_names():
    source = "namespace app { int twice(int x) { return x + x; } }"
    trace = px.run(px.from_source(source, "c++", args=["--target=x86_64-pc-windows-msvc"]))
    assert '@"?twice@app@@YAHH@Z"' in trace.final.text("app::twice")


def test_a_script_holds_source_that_is_in_no_file(loops, tmp_path):
    text = "/*\nEND\n$(false) `false`\n*/\nint f(int x) { return x * 8; }\n"
    for pipeline in ("default<O3>", "mem2reg,instcombine"):
        trace = px.run(px.from_source(text, "c"), pipeline, codegen=True)
        assert printed_by_script(trace) == trace.assembly
    trace = px.run(loops, codegen=True)
    (tmp_path / loops).write_text("changed")
    assert instructions(printed_by_script(trace)) == instructions(trace.assembly)


def _disguised_clang(folder, major):
    """Our clang, saying that it has another version."""
    path = folder / "clang"
    edit = f"s/clang version 22/clang version {major}/"
    path.write_text(
        f'#!/bin/bash\n{{ {tool("clang-22")} "$@" 2>&1 >&3 | sed "{edit}" >&2; }} 3>&1\n'
    )
    path.chmod(0o755)
    return str(path)


def test_a_clang_on_another_llvm_is_named(loops, tmp_path, monkeypatch):
    monkeypatch.setenv("PASSEXPLORER_CLANG", _disguised_clang(tmp_path, 19))
    assert "clang is built on LLVM 19" in px.run(loops).hints[0]
    _disguised_clang(tmp_path, 23)
    with pytest.raises(px.InputError, match="built on LLVM 23, which is too new"):
        px.load(loops)
