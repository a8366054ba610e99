"""Whole lines of opt and llc do here what they do in a shell."""

import re
import shlex

import pytest
from compilers import llvm_program, output_of, printed_by_script, result_of
from oracles import CASES, TOOLS, body, optimised, tool

import passexplorer as px
from passexplorer import cli
from passexplorer.pipeline import flags, tool_lines

PLAIN = """
@text = constant [4 x i8] c"abc\\00"
declare i64 @strlen(ptr)
define i64 @f(ptr %p, i64 %x, i1 %c) {
  %slot = alloca i64
  store i64 %x, ptr %slot
  br i1 %c, label %then, label %end
then:
  store i64 1, ptr %p
  br label %end
end:
  %n = call i64 @strlen(ptr @text)
  %v = load i64, ptr %slot
  %r = mul i64 %v, %n
  ret i64 %r
}
"""
# In the form, and with the names, that `opt -debug-pass=Arguments` once printed.
OLD_LIST = """Pass Arguments:  -tti -tbaa -scoped-noalias -assumption-cache-tracker
 -targetlibinfo -verify -ee-instrument -simplifycfg -domtree -sroa -early-cse -lower-expect
Pass Arguments:  -profile-summary-info -ipsccp -mem2reg -basicaa -aa -loops -lazy-branch-prob
 -lazy-block-freq -opt-remark-emitter -instcombine -basiccg -globals-aa -prune-eh -functionattrs
 -memoryssa -early-cse-memssa -lazy-value-info -branch-prob -block-freq -loop-simplify
 -lcssa-verification -lcssa -scalar-evolution -loop-rotate -licm -loop-unswitch -phi-values -memdep
 -demanded-bits -postdomtree -barrier -loop-accesses -write-bitcode"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.ll").write_text(PLAIN)
    (tmp_path / "vec.ll").write_text(px.example("vec").ir)
    return tmp_path


def in_a_shell(line):
    return output_of("sh", "-c", f"PATH={shlex.quote(str(TOOLS))}\n{line}")


@pytest.mark.parametrize(
    "line",
    [
        "opt -S -O2 t.ll",
        "opt -S -p instcombine -disable-builtin=strlen < t.ll",
        "opt -S --passes instcombine -disable-simplify-libcalls t.ll -o -",
        "opt -S -passes=instcombine -data-layout=E-i64:128 t.ll",
        "opt -S -passes='default<O2>' -mtriple aarch64-linux-gnu -mcpu=cortex-a53 t.ll",
        "opt -S -passes='default<O2>' -mtriple=i686-linux-gnu -mcpu=haswell vec.ll",
        "opt -S -passes='default<O2>' -aa-pipeline= -disable-loop-unrolling -strip-debug vec.ll",
        "opt -S -passes='default<O1>' -pgo-kind=pgo-instr-gen-pipeline -profile-file=p t.ll",
        "opt -S -O1 -passes-ep-peephole=reg2mem -passes-ep-optimizer-last=strip t.ll",
        "opt -S -passes=sroa,loop-rotate,loop-unroll -unroll-count 4 -verify-each vec.ll",
        "opt -S -passes= -strip-named-metadata t.ll",
        "llc t.ll -o -",
        "llc -O0 -march=aarch64 < t.ll",
        "llc -O 3 -mtriple=riscv32 -mattr=+m -M no-aliases -relocation-model=pic < t.ll",
        "llc -mtriple=i686-linux-gnu -asm-verbose=false -output-asm-variant=1 < t.ll",
        "llc -show-mc-encoding < t.ll",
        "llc -stop-after=finalize-isel < vec.ll",
        "opt -passes=sroa vec.ll | llc -O1",
    ],
)
def test_a_line_gives_what_it_prints(line):
    def nameless(text):
        return re.sub(r'.*(ModuleID|source_filename|\.file\s+"|t\.ll|<stdin>).*\n', "", text)

    trace = px.record(line)
    assert nameless(result_of(trace)) == nameless(in_a_shell(line))
    assert nameless(printed_by_script(trace)) == nameless(result_of(trace))
    name = "vec.ll" if "vec.ll" in line else "t.ll"
    assert result_of(px.run(name, line)) == result_of(trace)


def test_a_profile_is_found_from_the_lines_folder(folder, monkeypatch):
    (folder / "p.ll").write_text(px.load(CASES / "profile.c").ir)
    output_of(llvm_program("llvm-profdata"), "merge", CASES / "profile.proftext", "-o", "p.data")
    line = "opt -S -O2 -pgo-kind=pgo-instr-use-pipeline -profile-file=p.data p.ll"
    theirs = in_a_shell(line)
    monkeypatch.chdir("/")
    assert body(px.record(line, cwd=folder).final.module) == body(theirs)
    assert "ProfileSummary" in theirs


def test_an_old_tutorials_line_runs_and_writes_nothing(folder):
    trace = px.record("opt -sroa -loop-rotate -licm -loop-unroll -unroll-count=4 vec.ll -S -o u.ll")
    pipeline = "function(sroa,loop-rotate,loop-mssa(licm),loop-unroll)"
    assert body(trace.final.module) == optimised(px.example("vec"), pipeline, "-unroll-count=4")
    assert not (folder / "u.ll").exists()
    assert "Loop at depth" in px.record("opt -analyze -loops vec.ll")[0].output


def test_a_list_of_the_old_pass_managers_runs():
    trace = px.run(px.example("licm"), OLD_LIST)
    assert "sum.promoted" in trace.final.text("promote")
    assert "prune-eh was removed from LLVM, so function-attrs ran in its place." in trace.hints


def test_a_test_is_run_by_its_first_line(folder):
    (folder / "a test.ll").write_text(
        "; REQUIRES: asserts\r\n"
        "; RUN: opt < %s -passes=instcombine -debug-only=instcombine \\\r\n"
        "; RUN:   -disable-builtin=strlen -S 2>&1|FileCheck %s --check-prefix=A\r\n"
        "; RUN: not --crash llc < %s\r\n" + PLAIN
    )
    (folder / "b.ll").write_text(f"; RUN: opt -passes=sroa %s -o %t && FileCheck %s < %t\n{PLAIN}")
    cli.main(["report", "-o", "b.html", "--", "b.ll"])
    assert "<title>sroa on b.ll" in (folder / "b.html").read_text()
    trace = px.record("a test.ll")
    assert "@strlen" in trace.final.text()
    assert "first of 2 RUN lines" in trace.hints[0]
    assert "-debug-only was left out: it needs an LLVM built with assertions" in trace.hints[1]


def test_machine_passes_run_from_a_line(folder):
    (folder / "t.mir").write_text(
        in_a_shell("llc -mtriple=x86_64 -stop-after=finalize-isel < t.ll")
    )
    line = "llc -run-pass=phi-node-elimination -run-pass twoaddressinstruction t.mir -o -"
    assert px.record(line).final.module == in_a_shell(line)


def test_a_line_in_the_place_of_a_pipeline_says_which_file_it_did_not_read():
    explorer = px.Explorer(px.example("ssa"), "mem2reg")
    explorer.pipeline = line = "opt -passes=sroa -mtriple=aarch64 other.ll -S"
    assert (explorer.error, explorer.pipeline, explorer.flags) == (None, line, [])
    assert 'target triple = "aarch64"' in explorer.trace.final.module
    assert "names other.ll, which was not read" in explorer.trace.hints[0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("opt -passes=sroa", "must name one input"),
        ("opt t.ll -passes", "needs a value"),
        ("sed s/a/b/ t.ll | opt -O2", "sed cannot be run"),
        ("opt -O2 t.ll | opt -O2", "opt cannot be run"),
        ("opt -O2 t.ll -o u.bc && llc -O0 u.bc", "cannot have &&"),
        ("opt -O2 -debugify-each t.ll", "not supported"),
        ("opt -O2 -disable-builtin=strlem t.ll", "no library function 'strlem'"),
        ("opt -sroo t.ll", "Did you mean 'sroa'"),
        ("llc -march=vax t.ll", "none for 'vax'"),
    ],
)
def test_a_line_that_cannot_be_followed_is_refused(line, words):
    with pytest.raises(px.Error, match=words):
        px.record(line)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("-stats", "assertions.*trace.remarks"),
        ("-debug-only=licm", "assertions"),
        ("-filetype=obj", "form of an output"),
        ("-print-pipeline-passes", "trace.steps"),
    ],
)
def test_a_flag_that_can_have_no_effect_is_refused(flag, words):
    with pytest.raises(px.PipelineError, match=words):
        px.run("t.ll", flags=[flag])


def test_a_flag_that_had_no_effect_gets_a_hint():
    given = ["-regalloc=basic", "-force-vector-width=2", "-aarch64-enable-ccmp=false"]
    [hint] = px.run("vec.ll", flags=given).hints
    assert hint.startswith("The run is the same without -regalloc=basic or -aarch64-enable-ccmp")


@pytest.mark.parametrize("program", ["opt", "llc"])
def test_every_option_of_the_tools_is_taken_or_explained(program):
    listed = re.findall(r"^  --?([-\w.]+)", output_of(tool(program), "--help-list-hidden"), re.M)
    # These belong to libraries that the tools link and never call.
    unused = r"(enable-)?lto-.*|thinlto-assume.*|dump-thin.*|threads|use-undef|interpreter-.*"
    unused += "|regalloc-.*-weight|extbinary-.*|ctx-prof-include-empty"
    assert len(listed) > 2000
    unknown = {n for n in listed if not (flags.is_of_a_tool(n) or re.fullmatch(f"O.?|{unused}", n))}
    assert unknown == set()


@pytest.mark.parametrize(
    ("word", "words"),
    [
        ("tti", "is not a pass"),
        ("unroll-count=4", "is an option, not a pass"),
        ("banana", r"no pass 'banana'\. px"),
        ("machinemoduleinfo", "of the back end's pass manager"),
    ],
)
def test_a_word_that_is_no_pass_is_called_what_it_is(word, words):
    with pytest.raises(px.PipelineError, match=words):
        px.run("t.ll", ["sroa", word])


@pytest.mark.parametrize("text", ["sroa, gvn", "-sroa -gvn", "-passes=sroa,gvn", "-O2", "sroa 'x"])
def test_pipeline_text_is_not_taken_for_a_line(text):
    assert not tool_lines.is_line(text)
