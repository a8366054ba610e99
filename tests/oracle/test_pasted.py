"""IR as people paste it, and IR that comes in parts."""

import re
import subprocess

import pytest
from compilers import clang_words, llvm_program, output_of, printed_by_script
from matrix import in_matrix
from oracles import CASES, body, optimised
from real_code import real

import passexplorer as px


def test_a_function_out_of_a_dump_runs_with_a_hint():
    for flags in ([], ["-allow-incomplete-ir"]):
        trace = px.run(CASES / "fragment.ll", flags=flags)
        assert "tail call i32 @note(i32 noundef %0)" in trace.final.text("bump")
        assert all(word in trace.hints[0] for word in ("!tbaa", "@note", "#0"))
    assert body(printed_by_script(trace)) == body(trace.final.module)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("*** IR Dump After SROAPass on f ***\n", ""),
        ("julia> @code_llvm f(1)\n", "\njulia> "),
        ("I see this:\r\n```llvm\r\n", "```\r\nWhy?"),
    ],
)
def test_what_is_around_it_is_left_out_and_lines_keep_their_numbers(before, after):
    function = "\x1b[1;35mdefine\x1b[0m i32 @f(i32 %x) {\n"
    function += "  %y = \x1b[96madd\x1b[39m i32 %x, 0\n  ret i32 %y\n}\n"
    trace = px.run(px.from_source(before + function + after), "instcombine")
    assert "ret i32 %x" in trace.final.text()
    assert all(words in trace.hints[0] for words in ("colour codes", before.splitlines()[0]))
    with pytest.raises(px.InputError, match=f":{before.count(chr(10)) + 3}:.*undefined value '%z'"):
        px.from_source(before + function.replace("i32 %y", "i32 %z") + after)


@pytest.mark.parametrize("name", ["bmp-g", "containers"])
@pytest.mark.parametrize("stride", [10, in_matrix(2)])
def test_any_function_of_real_code_runs_alone(name, stride):
    definitions = re.findall(r"^define .*?^}\n", real(name).ir, re.MULTILINE | re.DOTALL)
    assert len(definitions) > 30
    for text in definitions[::stride]:
        trace = px.run(px.from_source(text), "sroa,instcombine")
        assert len(trace.initial.function(None).blocks) == len(re.findall(r"^\S+:", text, re.M)) + (
            name == "containers"
        )


@pytest.mark.parametrize("stride", [15, in_matrix(3)])
def test_demangled_functions_of_real_code_run(stride):
    demangled = subprocess.check_output(
        [llvm_program("llvm-cxxfilt")], input=real("containers").ir, text=True, env={}
    )
    definitions = re.findall(r"^define .*?^}\n", demangled, re.MULTILINE | re.DOTALL)
    for text in definitions[::stride]:
        try:
            assert "demangled" in px.run(px.from_source(text), "sroa").hints[0]
        except px.InputError as problem:
            assert "demangled" in str(problem)  # noqa: PT017
    assert "smin" in px.run(CASES / "demangled.ll").final.text("clamp(int, int)")


def test_attributes_that_are_missing_get_a_hint_though_opt_reads_the_rest():
    trace = px.run(px.from_source("define void @f() #3 {\n  ret void\n}"), "sroa")
    assert "attributes #3 are not defined" in trace.hints[0]


def test_broken_debug_information_is_dropped_as_by_opt():
    program = px.load(CASES / "old-debug-intrinsic.ll")
    assert body(px.run(program, "sroa").final.module) == optimised(program, "sroa")


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text("int scale(int); int main(void) { return scale(2); }")
    (tmp_path / "b.c").write_text("int scale(int x) { return x * N; }")


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize(
    "flags", ["-flto", "-flto=thin", "-fembed-bitcode", "-flto -ffat-lto-objects"]
)
def test_sources_and_object_files_are_linked(flags):
    output_of(*clang_words("-O2", "-DN=21", "-c", "b.c", *flags.split()))
    for program in (px.load(["a.c", "b.o"]), px.load(["a.c", "b.c"], args=["-DN=21"])):
        assert "ret i32 42" in px.run(program, "lto<O2>").final.text("main")


@pytest.mark.usefixtures("parts")
def test_what_cannot_be_linked_says_why():
    with pytest.raises(px.InputError, match=r"(?s)a\.c cannot be linked.*'main'.*multiply defined"):
        px.load(["a.c", "a.c"])
    for command, words in ((clang_words(), "holds no bitcode"), (["gcc", "-flto"], "GCC's form")):
        output_of(*command, "-c", "a.c")
        with pytest.raises(px.InputError, match=words):
            px.load("a.o")
