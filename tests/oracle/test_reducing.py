"""px.reduce, with LLVM's own llvm-reduce, held against opt."""

import itertools
import re
import subprocess
import sys
import threading

import psutil
import pytest
from oracles import CASES, optimised
from real_code import real
from waiting import wait_until_ended

import passexplorer as px
from passexplorer.pipeline.settings import Settings
from passexplorer.queries import reducing
from passexplorer.tasks.progress import progress_shown_by

IR = """
declare void @use(i32)
define void @bystander(i32 %x) {
  call void @use(i32 %x)
  ret void
}
define i32 @f(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  call void @use(i32 %a)
  %b = mul i32 %a, 8
  ret i32 %b
}
"""
ENDLESS = f"""
import sys, passexplorer as px
calls = []
def predicate(ir):
    if len(calls) == 8:
        print("reducing", flush=True)
        sys.stdin.read()
    calls.append(ir)
    return "shl" in ir.module
px.reduce(px.from_source({IR!r}), "instcombine", predicate)
"""


def shifts(ir):
    return "shl" in ir.text("f")


def reducers():
    descendants = psutil.Process().children(recursive=True)
    return [
        p for p in descendants if p.status() != psutil.STATUS_ZOMBIE and "llvm-reduce" in p.name()
    ]


def test_a_predicate_holds_of_each_improvement_and_progress_is_shown():
    improvements, shown, threads = [], [], set()

    def show(words):
        shown.append(words)
        threads.add(threading.current_thread())

    settings = Settings.of(pipeline="instcombine")
    with progress_shown_by(show):
        small = reducing.reduce_program(px.from_source(IR), settings, shifts, improvements.append)
    assert small is improvements[-1]
    assert all(
        len(a.ir.splitlines()) >= len(b.ir.splitlines())
        for a, b in itertools.pairwise(improvements)
    )
    assert all("shl" in optimised(program, "instcombine") for program in improvements)
    assert len(px.run(small, "").final.instructions()) == 2
    assert any(re.fullmatch(r"Reducing, down to \d+ lines: attempt \d+", line) for line in shown)
    assert threads == {threading.current_thread()}


def test_broken_ir_stays_with_the_pass_that_broke_it():
    small = px.reduce(px.from_source(IR), "function(trigger-verifier-error,instnamer)")
    assert small.ir.count("define") == 1
    with pytest.raises(px.RunError, match=r"^trigger-verifier-error on .* broke the IR"):
        px.run(small, "function(trigger-verifier-error,instnamer)")


def test_an_interrupt_returns_the_best_so_far():
    def interrupting(ir):
        # An attempt that is kept takes two calls: for the end, and then for the input.
        interrupting.seen += [shifts(ir) and ir.functions == ["f"]]
        if any(interrupting.seen[:-2]):
            raise KeyboardInterrupt
        return shifts(ir)

    interrupting.seen = []
    with pytest.warns(UserWarning, match="Interrupted: this is only the smallest program so far"):
        small = px.reduce(px.from_source(IR), "instcombine", interrupting)
    assert "bystander" not in small.ir
    assert "shl" in optimised(small, "instcombine")


def test_what_the_pipeline_removes_is_in_the_result():
    small = px.reduce(px.from_source(IR), "instcombine", lambda ir: "mul" not in ir.module)
    assert len(px.run(small, "").final.instructions()) == 2
    assert "mul" in small.ir
    assert "mul" not in optimised(small, "instcombine")


def test_typed_ir_with_fewer_lines_than_its_print_is_reduced():
    small = px.reduce(CASES / "segv-place-safepoints.ll", "instnamer,place-safepoints")
    assert "volatile" not in small.ir
    assert "statepoint-example" in small.ir


def test_the_input_is_never_the_result():
    smallest = px.reduce(px.from_source(IR), "instcombine", shifts)
    with pytest.raises(px.InputError, match="cannot be reduced: whatever llvm-reduce takes out"):
        px.reduce(smallest, "instcombine", shifts)

    def interrupting(ir):
        if reducers():
            raise KeyboardInterrupt
        return shifts(ir)

    with pytest.raises(KeyboardInterrupt):
        px.reduce(px.from_source(IR), "instcombine", interrupting)


@pytest.mark.matrix
def test_the_work_goes_on_after_llvm_reduce_has_crashed():
    crashed = []

    def crashing(ir):
        if not crashed:
            crashed.extend(reducers())
            for process in crashed:
                process.kill()
        return shifts(ir)

    small = px.reduce(px.from_source(IR), "instcombine", crashing)
    assert crashed
    assert len(px.run(small, "").final.instructions()) == 2


@pytest.mark.parametrize("problem", [ConnectionError, ZeroDivisionError])
def test_what_the_display_of_progress_raises_stops_llvm_reduce(problem):
    running = []

    def show(_):
        running.extend(reducers())
        if running:
            raise problem

    with progress_shown_by(show), pytest.raises(problem):
        px.reduce(px.from_source(IR), "instcombine", shifts)
    wait_until_ended(running)


def test_nothing_outlives_a_killed_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", ENDLESS], cwd=tmp_path, **pipes) as kernel:
        assert kernel.stdout.readline() == b"reducing\n"
        family = kernel.children(recursive=True)
        assert any("llvm-reduce" in process.name() for process in family)
        assert list(tmp_path.iterdir())
        kernel.kill()
    wait_until_ended(family)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "settings", "error", "words"),
    [
        (["instcombine"], {}, px.InputError, "does not fail, and no predicate"),
        (["dce", shifts], {}, px.InputError, "does not satisfy the predicate"),
        (["dce", lambda ir: "udiv" not in ir.module], {}, px.InputError, "of an empty module too"),
        (["dce", "shl"], {}, px.InputError, "is a function"),
        (["dce", lambda ir: ir.text("g")], {}, px.InputError, "No function 'g'"),
        (["trigger-crash-module", shifts], {}, px.RunError, "crashed"),
        (["instcombin", shifts], {}, px.PipelineError, "instcombine"),
        (["instcombine", shifts], {"skip": [0]}, px.PipelineError, "takes no skip"),
    ],
)
def test_bad_input(arguments, settings, error, words):
    with pytest.raises(error, match=words):
        px.reduce(px.from_source(IR), *arguments, **settings)


def test_a_missing_or_broken_llvm_reduce(monkeypatch):
    monkeypatch.setattr(reducing, "find_program", lambda _: None)
    with pytest.raises(px.InputError, match="needs LLVM 22's llvm-reduce"):
        px.reduce(px.from_source(IR), "instcombine", shifts)
    monkeypatch.setattr(reducing, "find_program", lambda _: "false")
    with pytest.raises(px.RunError, match="false stopped with exit code 1"):
        px.reduce(px.from_source(IR), "instcombine", shifts)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("name", "text"), [("kernel.c", "phi"), ("exceptions.cpp", "landingpad"), ("sum.rs", "x i32>")]
)
def test_source(name, text):
    small = px.reduce(CASES / name, "default<O2>", lambda ir: text in ir.module)
    assert (small.language, small.source) == ("llvm", small.ir)
    assert small.ir.count("\n") < 50
    assert text in optimised(small, "default<O2>")


@pytest.mark.matrix
def test_a_large_program():
    small = px.reduce(real("json"), "default<O2>", lambda ir: "@llvm.umax" in ir.module)
    assert small.ir.count("\n") < 60
    assert "@llvm.umax" in optimised(small, "default<O2>")
