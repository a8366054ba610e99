"""What another machine needs, by stand-ins; the doctor; and the checks of arguments."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from oracles import tool

import passexplorer as px
from passexplorer.course import passes_in
from passexplorer.tasks.executor import cores
from passexplorer.toolchains import clang_driver


def doctor(**environment):
    words = [sys.executable, "-c", "from passexplorer.cli import main; main(['doctor'])"]
    done = subprocess.run(
        words, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


def test_the_doctor_finds_all_well_here():
    code, said = doctor()
    assert (code, {line.split()[0] for line in said.splitlines()[1:]}) == (0, {"ok"}), said


def test_the_doctor_says_what_is_missing_and_what_is_broken(tmp_path):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('spoilt')")
    code, said = doctor(PASSEXPLORER_CLANG="nowhere", PYTHONPATH=str(tmp_path))
    assert code == 1
    assert "BROKEN   drawing graphs" in said
    assert "could not load what it needs: spoilt\n" in said
    assert "Traceback" not in said
    assert "; or pip install --force-reinstall pygraphviz" in said
    assert "missing  C                  PASSEXPLORER_CLANG is 'nowhere'" in said
    assert "ok       calling code" in said


def test_homebrews_clang_is_found_before_apples(tmp_path, monkeypatch):
    for place in ("brew/opt/llvm@22/bin/clang-22", "apple/clang"):
        (tmp_path / place).parent.mkdir(parents=True)
        (tmp_path / place).symlink_to(tool("clang-22"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    for name, place in (("PATH", "apple"), ("HOMEBREW_PREFIX", "brew"), ("XDG_CACHE_HOME", "none")):
        monkeypatch.setenv(name, str(tmp_path / place))
    assert Path(clang_driver.default_clang()) == tmp_path / "brew/opt/llvm@22/bin/clang-22"


def test_apples_stack_probes_do_not_stop_the_back_end():
    ir = """target triple = "arm64-apple-macosx14.0.0"
    define i32 @f(i32 %x) "probe-stack"="__chkstk_darwin" {
      %frame = alloca [9000 x i8]
      store volatile i8 0, ptr %frame
      ret i32 %x
    }"""
    trace = px.run(px.from_source(ir), codegen=True)
    assert "_f:" in trace.assembly
    assert "probe-stack" in trace.hints[0]
    assert trace.final.call("f", 3) == 3


def test_only_the_cores_that_may_be_used_count():
    every = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(every)})
        assert cores() == 1
    finally:
        os.sched_setaffinity(0, every)


def test_dask_runs_each_repeated_row():
    from distributed import Client

    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        table = px.sweep(px.example("licm"), ["default<O2>"] * 3, executor=client.get_executor())
    assert table.seconds.nunique() == 3


SSA = px.example("ssa")


@pytest.mark.parametrize(
    "act",
    [
        lambda limits: px.run(SSA, limits=limits),
        lambda limits: px.run(SSA, []).final.call("collatz", 1, limits=limits),
        lambda limits: px.run(SSA, "sroa").evaluate("collatz", 1, limits=limits),
        lambda limits: px.sweep(SSA, limits=limits),
        lambda limits: px.minimize(SSA, "sroa", bool, limits=limits),
        lambda limits: px.reduce(SSA, "sroa", bool, limits=limits),
        lambda limits: px.record("clang -c f.c", limits=limits),
        lambda limits: px.Explorer(SSA, limits=limits),
    ],
)
def test_limits_are_checked_wherever_they_are_taken(act):
    with pytest.raises(px.PipelineError, match=r"limits takes px\.Limits"):
        act(5)


@pytest.mark.parametrize("odd", ["\udc80", "\0"])
@pytest.mark.parametrize(
    "act",
    [
        lambda odd: px.run(SSA, flags=[f"-unroll-count={odd}"]),
        lambda odd: px.run(SSA, aa_pipeline=odd),
        lambda odd: px.run(SSA, target=px.Target(cpu=odd)),
        lambda odd: px.run(SSA, target=odd),
        lambda odd: px.run(SSA, [odd]),
        lambda odd: px.run(SSA, plugins=[odd]),
        lambda odd: px.run(SSA, f"opt -sroa -unroll-count={odd}"),
        lambda odd: px.run(SSA, [], codegen=True).cycles(cpu=odd),
        lambda odd: px.run(SSA, []).final.analysis(odd),
        lambda odd: px.run(SSA, []).final.call(odd),
        lambda odd: px.run(SSA, []).final.alias(None, odd, f"@{odd}"),
    ],
)
def test_what_is_not_text_is_refused_in_our_words(act, odd):
    with pytest.raises((px.PipelineError, px.InputError)):
        act(odd)


def test_a_misspelt_cpu_gets_the_nearest_that_has_a_model():
    with pytest.raises(px.InputError, match="znver4"):
        px.run(SSA, [], target="x86_64", codegen=True).cycles("collatz", cpu="zen4")


def test_the_parser_refuses_what_is_not_text_for_callers_that_have_no_settings():
    with pytest.raises(px.PipelineError, match="not text"):
        passes_in("sroa\udc80")
