"""Answers and reasons that are easy to get wrong, for logs and other LLVMs above all."""

import pytest
from compilers import write_files
from logged import AFTER, BEFORE, CHANGED, MODULE_SCOPE, data_of, for_clang, printed, read
from oracles import CASES, reopened

import passexplorer as px

CRASHES = CASES / "segv-place-safepoints.ll"
TWO_STORES = "int f(int *a, float *b) { *a = 1; *b = 2; return *a; }"


def log_of_clang(source, folder, *options):
    arguments = ["-O2", "-g", "-S", "-o", "-", "-xc", "-", *for_clang(*options)]
    return read(printed("clang-22", *arguments, given=source)[1], folder)


@pytest.mark.parametrize("options", [[BEFORE], [AFTER], [BEFORE, AFTER], [CHANGED]], ids=" ".join)
def test_a_crash_is_not_blamed_on_a_nested_pass_that_has_ended(options, tmp_path):
    _, log = printed("opt", "-passes=place-safepoints", *options, CRASHES, "-S", code=1)
    assert data_of(read(log, tmp_path)).failing_step.name == "place-safepoints"


@pytest.mark.parametrize("option", [AFTER, BEFORE, CHANGED])
def test_the_final_module_of_a_log_is_the_ir_that_its_back_end_was_given(option, tmp_path):
    trace = log_of_clang("int f(int x) { return x * 8; }", tmp_path, option)
    assert "# Machine code" in trace[-1].after.text("f")
    for copy in (trace, reopened(trace, tmp_path)):
        assert list(copy.final.instructions().opcode) == ["shl", "ret"]
        assert copy.final.call("f", 5) == 40
    # A log's refusal to show registers gives this advice.
    assert px.run(trace.final, "", codegen=True).assembly


def test_a_module_of_a_log_says_that_its_debug_information_may_be_out_of_date(tmp_path):
    trace = log_of_clang(TWO_STORES, tmp_path, CHANGED, MODULE_SCOPE)
    assert trace[5].after.module.startswith("; In the debug information, each function")
    assert trace.final.module.startswith("; ModuleID")


@pytest.mark.parametrize(("options", "expected"), [("", "NoAlias"), ("=false", "MayAlias")])
def test_our_view_has_the_options_that_the_other_llvm_was_given(options, expected, tmp_path):
    write_files(tmp_path, {"f.c": TWO_STORES})
    # LLVM 22 has dropped the second option.
    arguments = for_clang(f"-enable-tbaa{options}", "-enable-npm-O3-nontrivial-unswitch")
    trace = px.record(["clang-14", "-O2", *arguments, "-c", "f.c"], cwd=tmp_path)
    instructions = trace.final.instructions()
    assert ("load" in list(instructions.opcode)) == (expected == "MayAlias")
    stores = instructions.query("opcode == 'store'").text
    for copy in (trace, reopened(trace, tmp_path)):
        assert copy.final.alias("f", *stores) == expected


def test_a_link_to_an_older_folder_is_noticed_and_another_include_path_is_not(tmp_path):
    files = {"old/sub/n.h": "#define N 1", "new/sub/n.h": "#define N x * x"}
    write_files(tmp_path, files | {"f.c": "#include <n.h>\nint f(int x) { return N; }"})
    (tmp_path / "current").symlink_to("new")
    trace = px.record("clang-19 -O2 -isystem current/sub -c f.c", cwd=tmp_path)
    assert list(px.sweep(trace, args=[[], ["-Iold/sub"]]).instructions) == [2, 1]

    trace = px.record("clang-19 -O2 -isystem current/sub -c f.c", cwd=tmp_path)
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("old")
    with pytest.raises(px.InputError, match=r"a link that led to .*new/sub/n\.h changed"):
        px.run(trace.program)


def test_traces_of_different_functions_are_not_compared(tmp_path):
    write_files(tmp_path, {"f.c": TWO_STORES + "void g(void) {}"})
    traces = [px.record("clang -O1 -c f.c", cwd=tmp_path, functions=name) for name in ("f", None)]
    with pytest.raises(px.InputError, match="follow different functions"):
        px.compare(*traces)


def test_the_inside_of_a_step_does_not_ask_to_be_run_with_codegen(tmp_path):
    write_files(tmp_path, {"f.c": "int f(int x) { return x * 8; }"})
    inside = px.run(tmp_path / "f.c", "sroa,instcombine", codegen=True)[1].inside()
    with pytest.raises(px.InputError, match="The inside of a step has none"):
        inside.cycles()


def test_an_analysis_has_none_of_the_dumps_that_its_run_asked_for(tmp_path):
    write_files(tmp_path, {"f.c": TWO_STORES})
    trace = px.run(tmp_path / "f.c", "sroa", flags=[AFTER])
    assert "IR Dump" in trace[0].output
    assert trace.final.analysis("domtree") == px.run(trace.final, "").final.analysis("domtree")
