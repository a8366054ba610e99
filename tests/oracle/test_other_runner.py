"""Sweeps and changes are run by the very compiler that was recorded, on whatever LLVM."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from compilers import files_in, output_of, printed_by_script, write_files
from explorer_user import User
from oracles import tool

import passexplorer as px
from passexplorer.programs.editing import with_attributes

SOURCE = """void fill(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] = i; }
int grows(int x) { return x + 1 > x; }
"""
OURS = "built-in LLVM 22"
WIDER = [pytest.param(major, marks=pytest.mark.matrix) for major in (16, 19, 23)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("runner"), {"f.c": SOURCE})


@pytest.fixture(scope="module", params=[14, *WIDER])
def major(request):
    return request.param


@pytest.fixture(scope="module")
def trace(major, folder):
    return px.record(f"clang-{major} -O2 -c f.c", cwd=folder)


def compilers_figures(major, folder, tmp_path, *args):
    """The instructions in its IR, and the bytes of its code."""
    words = [tool(f"clang-{major}"), "-O2", *args, "f.c"]
    ir = output_of(*words, "-S", "-emit-llvm", "-o-", cwd=folder)
    output_of(*words, "-c", "-o", tmp_path / "f.o", cwd=folder)
    size = re.search(r"\.text +(\d+)", output_of("size", "-A", tmp_path / "f.o"))
    return len(re.findall(r"^  \S", ir, re.MULTILINE)), int(size[1])


def test_each_row_has_the_compilers_own_figures(trace, major, folder, tmp_path):
    before, all_args = files_in(folder), [["-O2"], ["-O2", "-fwrapv"], ["-Os"]]
    table = px.sweep(trace, args=all_args, code_size=True)
    expected = [compilers_figures(major, folder, tmp_path, *args) for args in all_args]
    assert list(zip(table["instructions"], table["code_bytes"], strict=True)) == expected
    assert len(set(expected)) == 3
    assert list(table["args"]) == ["-O2", "-O2 -fwrapv", "-Os"]
    assert list(table["pipeline"]) == ["default<O2>", "default<O2>", "default<Os>"]
    assert table["runner"].str.startswith(f"clang {major}.").all()
    assert (table["seconds"] > 0).all()
    assert files_in(folder) == before


def test_what_the_compiler_cannot_be_given_is_a_row_with_the_reason(trace, major):
    table = px.sweep(trace.program, flags=[[], "-no-such-flag"], targets=[None, "aarch64"])
    assert list(table["error"].isna()) == [True, False, False, False]
    assert re.match(rf"clang {major}\.\S+ cannot be given target", table["error"][1])
    assert "no-such-flag" in table["error"][2]
    assert OURS not in list(table["runner"])
    with pytest.raises(px.PipelineError, match="cannot switch off a single step"):
        px.run(trace.program, skip=[3])
    with pytest.raises(px.PipelineError, match="cannot be given an edit to the IR"):
        px.run(with_attributes(trace.program, "cold"))


def test_unblock_finds_a_change_that_this_compiler_then_makes(trace, major):
    table = px.unblock(trace)
    assert list(table["missed"].unique()) == ["load not hoisted", "loop not vectorised"]
    assert set(table["change"]) == {"restrict on a", "restrict on n"}
    assert table["runner"].str.startswith(f"clang {major}.").all()
    changed = table["change"][0].run()
    assert changed.recording.runner.name == trace.recording.runner.name
    assert "<4 x i32>" in changed.final.text("fill")
    assert "<4 x i32>" in printed_by_script(changed)
    assert "<4 x i32>" not in trace.final.text("fill")


def test_the_explorer_tries_a_change_and_runs_an_edit_by_that_compiler(trace):
    user = User(trace)
    user.explorer.function = "fill"
    assert "restrict on n" in user.ask("Try changes")
    explorer = user.try_it("loop not", "restrict on n")
    assert explorer.trace[explorer.step].name == "loop-vectorize"
    assert "<4 x i32>" in explorer.trace.final.text("fill")
    edited = user.edit("int three(void) { return 1 + 2; }").trace
    assert "ret i32 3" in edited.final.text("three")
    assert edited.recording.runner.name == trace.recording.runner.name


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
def test_a_trace_of_one_function_is_unblocked_by_a_change_to_another(clang, tmp_path):
    source = """__attribute__((noinline)) int twice(int x) { return 2 * x; }
    int f(int x) { return twice(x); }
    int g(int x) { return twice(-x); }"""
    write_files(tmp_path, {"f.c": source})
    [row] = px.unblock(px.record(f"{clang} -O2 -c f.c", cwd=tmp_path, functions="f")).itertuples()
    assert (row.function, row.change) == ("f", "remove noinline from twice")
    changed = row.change.run()
    assert changed.final.functions == ["f"]
    assert "call" not in changed.final.text("f")


def test_passes_that_the_user_picks_are_ours_and_say_so(folder):
    trace = px.record("clang-19 -O2 -c f.c", cwd=folder, functions="grows")
    with pytest.warns(UserWarning, match="compare only rows that have the same runner"):
        table = px.sweep(trace, ["default<O1>", "sroa"])
    assert [name[:8] for name in table["runner"]] == ["clang 19", OURS[:8]]
    assert any(
        "runs only its own pipelines" in hint for hint in px.run(trace.program, "sroa").hints
    )


def test_another_opt_runs_any_pipeline_also_on_an_executor(tmp_path):
    ir = "define i32 @f(i32* %p) { %a = load i32, i32* %p  %b = add i32 %a, 0  ret i32 %b }"
    (tmp_path / "f.ll").write_text(ir)
    trace = px.record("opt-14 -passes=sroa f.ll", cwd=tmp_path)
    with ThreadPoolExecutor() as executor:
        table = px.sweep(trace, ["sroa", "instcombine", "default<O2>"], executor=executor)
    assert list(table["instructions"]) == [3, 2, 2]
    assert set(table["runner"]) == {"opt 14.0.6"}
    assert "generates no code" in px.sweep(trace, code_size=True)["error"][0]


def test_args_go_to_a_compiler_on_our_llvm_too(folder):
    table = px.sweep([folder / "f.c", px.from_source("declare void @f()")], args=["-O1", "-O3"])
    assert list(table["pipeline"][:2]) == ["default<O1>", "default<O3>"]
    assert table["runner"][:2].str.startswith("clang 22").all()
    assert table["error"][2:].str.contains("args are for a compiler").all()
    trace = px.run(folder / "f.c", "default<O1>", tuning=px.Tuning(loop_unrolling=False))
    kept, wrapping = px.sweep(trace, args=[[], ["-fwrapv"]]).itertuples()
    assert (kept.pipeline, wrapping.pipeline) == ("default<O1>", "default<O1>")
    assert kept.instructions == len(trace.final.instructions()) < wrapping.instructions
