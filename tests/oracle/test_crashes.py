"""A crash's stack, and reducing a program that crashes."""

import re
import subprocess

import pytest
from compilers import llvm_program
from oracles import CASES, build_plugin, case, tool

import passexplorer as px


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugins") / "crashes here.so"
    return build_plugin("Crashes.cpp", path, "-O0")


def calling(*ways):
    functions = (f"void crash_by_{w}(void); void f_{w}(void) {{ crash_by_{w}(); }}" for w in ways)
    return px.from_source("\n".join(functions), "c")


def failure(program, pipeline=None, **settings):
    with pytest.raises(px.RunError) as caught:
        px.run(program, pipeline, **settings)
    return caught.value


def frames(error):
    return re.findall(r"^  #\d+ (.*)", str(error), re.MULTILINE)


def test_a_segfault_names_llvms_local_function_and_its_callers():
    error = failure(case("segv-place-safepoints.ll"), "place-safepoints")
    first, heading, *_, last = str(error).splitlines()
    assert first == "place-safepoints on f (step 0) crashed with SIGSEGV (segmentation fault)."
    assert heading == "Stack, innermost first:"
    names = [frame.partition("(")[0] for frame in frames(error)]
    # The part of runImpl that the compiler split off has only a local symbol.
    assert names[1:3] == ["llvm::PlaceSafepointsPass::runImpl", "llvm::PlaceSafepointsPass::run"]
    assert ".part." in frames(error)[1]
    assert re.fullmatch(r"  \(\d+ outer frames left out\.\)", last)
    data = error.trace.recording.data
    assert (data.failure, data.output) == (str(error), b"")


@pytest.mark.parametrize("pipeline", ["crash", "default<O2>"], ids=["ours", "clang"])
@pytest.mark.parametrize(
    ("way", "signals", "function"),
    [
        ("segv", "SIGSEGV", "writeToNull(int volatile*)"),
        ("abort", "SIGABRT", "giveUp()"),
        ("trap", "SIGILL|SIGTRAP", "trap()"),
    ],
)
def test_a_plugins_crash(plugin, pipeline, way, signals, function):
    error = failure(calling(way), pipeline, plugins=[plugin])
    assert re.search(f"crashed with ({signals})", str(error))
    assert ("clang ran these" in error.trace.command) == (pipeline != "crash")
    at = frames(error).index(function)
    assert at == 0 or frames(error)[at - 1] == "abort"
    assert "CrashPass::run(" in frames(error)[at + 1]
    assert any("ModuleToFunctionPassAdaptor::run(" in frame for frame in frames(error))
    assert "onCrash" not in str(error)


@pytest.mark.parametrize("pipeline", ["crash", "default<O2>"], ids=["ours", "clang"])
def test_a_stack_overflow_is_folded_and_said_to_be_cut(plugin, pipeline):
    error = failure(calling("overflow"), pipeline, plugins=[plugin])
    assert sorted(frames(error)[:2]) == ["ping(int)", "pong(int)"]
    assert "#2 to #255 repeat the last 2 frames" in str(error)
    assert re.search(r"\([\d,]{6,} outer frames left out\.\)$", str(error))


def test_a_function_with_no_symbol_gets_no_name(plugin, tmp_path):
    stripped = tmp_path / "stripped.so"
    subprocess.run([llvm_program("llvm-strip"), plugin, "-o", stripped], check=True)
    error = failure(calling("segv"), "crash", plugins=[stripped])
    file, offset = frames(error)[0].split("+")
    assert file == "stripped.so"
    command = [llvm_program("llvm-addr2line"), "-fCe", plugin, offset]
    assert subprocess.check_output(command, text=True).startswith("writeToNull")
    assert "innocentNeighbour" not in str(error)


def test_a_crash_inside_rustc():
    program = px.load(CASES / "sum.rs", args=["-Cpasses=trigger-crash-module"])
    error = failure(program)
    assert "rustc ran these" in error.trace.command
    assert "abort" in frames(error)
    assert any(frame.startswith("llvm::PassManager<llvm::Module") for frame in frames(error))


def test_broken_ir_has_no_stack():
    assert "Stack" not in str(failure(px.example("ssa"), "trigger-verifier-error"))


def test_reducing_keeps_the_crash_and_does_not_slip_to_another(plugin, tmp_path):
    # Both are segfaults in one pass, and llvm-reduce tries dropping the first function early on.
    program = calling("segv", "other_segv", "abort")
    small = px.reduce(program, "crash", plugins=[plugin])
    assert re.findall(r"call void @(\w+)", small.ir) == ["crash_by_segv"]
    (tmp_path / "small.ll").write_text(small.ir)
    command = [tool("opt"), f"-load-pass-plugin={plugin}", "-passes=crash", "-disable-output"]
    quiet = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run([*command, tmp_path / "small.ll"], env=quiet, capture_output=True)
    assert done.returncode == -11


@pytest.mark.matrix
def test_reducing_a_crash_that_only_the_compiler_has():
    program = px.load(CASES / "sum.rs", args=["-Cpasses=trigger-crash-function"])
    small = px.reduce(program, None)
    assert small.ir.count("\n") < 12
    assert str(failure(small)).startswith("trigger-crash-function on ")
