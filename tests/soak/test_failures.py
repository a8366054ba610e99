"""Nothing that LLVM does harms the kernel, and nothing outlives it."""

import gc
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from matrix import in_matrix
from oracles import CASES, EXAMPLES, body, case, optimised
from waiting import wait_until, wait_until_ended

import passexplorer as px

SLOW_RUN = f"""
import passexplorer as px
program = px.load({str(CASES / "huge-unroll.ll")!r})
print("started", flush=True)
try:
    px.run(program, "loop-unroll", limits=px.Limits(memory_mb=2000))
except KeyboardInterrupt:
    print("interrupted", len(px.run(px.example("ssa"), "mem2reg")), flush=True)
"""


def failure(program, pipeline, **settings):
    with pytest.raises(px.RunError) as caught:
        px.run(program, pipeline, **settings)
    assert px.run(px.example("ssa"), "mem2reg")[0].changed
    return caught.value


def test_a_segfault_leaves_the_steps_so_far_and_a_reproducer():
    error = failure(case("segv-place-safepoints.ll"), "instnamer,lcssa,place-safepoints,dce")
    assert str(error).startswith("place-safepoints on f (step 2) crashed with SIGSEGV")
    assert list(error.trace.steps["name"]) == ["instnamer", "lcssa"]
    assert "SIGSEGV" in str(failure(px.from_source(error.trace.final.module), "place-safepoints"))


def test_the_final_ir_is_what_the_failing_pass_was_given():
    program = px.example("licm")
    error = failure(program, ["mem2reg", "trigger-crash-function"])
    assert "trigger-crash-function on hoist (step 2) crashed with SIGABRT" in str(error)
    assert body(error.trace.final.module) == optimised(program, "mem2reg")
    assert "alloca" not in error.trace.final.text("promote")
    assert error.trace[0].diff().removed
    assert error.trace.remarks.empty
    assert "then it failed" in error.trace._repr_html_()


def test_a_fatal_error_has_llvms_words():
    error = failure(case("fatal-msan-no-triple.ll"), "msan")
    assert "msan on the module" in str(error)
    assert "unsupported operating system" in str(error)
    assert "px.Target" in str(error)


@pytest.mark.parametrize("later", ["", ",instnamer", ",verify", ",gvn"])
def test_broken_ir_is_put_down_to_the_pass_that_broke_it(later):
    program = px.example("ssa")
    error = failure(program, f"mem2reg,trigger-verifier-error{later}")
    assert str(error).startswith("trigger-verifier-error on ")
    assert "broke the IR" in str(error)
    assert body(error.trace.final.module) == optimised(program, "mem2reg")


def test_the_time_limit():
    error = failure(case("slow-unroll.ll"), "loop-unroll", limits=px.Limits(seconds=1))
    assert "loop-unroll on f (step 0) ran past the time limit of 1 s" in str(error)
    assert error.trace.final.functions == ["f"]


def test_the_memory_limit():
    limits = px.Limits(memory_mb=200)
    error = failure(case("huge-unroll.ll"), "loop-unroll", limits=limits)
    assert "loop-unroll on f (step 0) ran past the memory limit of 200 MB" in str(error)
    assert "memory limit" in str(failure(CASES / "huge-splat.ll", "verify", limits=limits))


def test_a_slow_run_shows_its_progress_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    failure(case("slow-unroll.ll"), "instnamer,loop-unroll", limits=px.Limits(seconds=3))
    assert "Running passes: step 1," in capsys.readouterr().err


@pytest.fixture
def kernel(tmp_path):
    """A Python in the middle of a run that will not end, and the processes that it started."""
    environment = {"TMPDIR": str(tmp_path)}
    with psutil.Popen(
        [sys.executable, "-c", SLOW_RUN], stdout=subprocess.PIPE, env=environment
    ) as process:
        assert process.stdout.readline() == b"started\n"
        wait_until(lambda: len(process.children(recursive=True)) >= 2, "a worker and its job")
        yield process, process.children(recursive=True)
        if process.poll() is None:
            process.kill()


def test_an_interrupt_stops_the_run_and_the_next_one_works(kernel):
    process, family = kernel
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == b"interrupted 1\n"
    wait_until_ended(family)


def test_nothing_outlives_a_killed_kernel(kernel, tmp_path):
    process, family = kernel
    process.kill()
    wait_until_ended(family)
    assert list(tmp_path.iterdir()) == []


def test_a_killed_worker_is_replaced():
    px.run(px.example("ssa"), "mem2reg")
    children = psutil.Process().children()
    workers = [child for child in children if "passexplorer.engine.worker" in child.cmdline()]
    assert workers
    for worker in workers:
        worker.kill()
    wait_until(lambda: {w.status() for w in workers} == {psutil.STATUS_ZOMBIE}, "the workers' end")
    assert px.run(px.example("ssa"), "mem2reg")[0].changed


def test_threads_do_not_disturb_one_another():
    def run(job):
        name, threshold = job
        trace = px.run(px.example(name), flags=[f"-unroll-threshold={threshold}"])
        return body(trace.final.module)

    jobs = [(name, threshold) for name in EXAMPLES for threshold in (0, 300)]
    with ThreadPoolExecutor(6) as pool:
        ours = list(pool.map(run, jobs))
    assert ours == [
        optimised(px.example(n), "default<O2>", f"-unroll-threshold={t}") for n, t in jobs
    ]


@pytest.mark.parametrize("runs", [75, in_matrix(500)])
def test_many_runs_with_crashes_leave_everything_flat(runs):
    pipelines = ["default<O1>", "mem2reg,dot-cfg", "trigger-crash-module", "nonsense", "sroa,gvn"]

    def after(count):
        failures = 0
        for number in range(count):
            try:
                px.run(px.example("gvn"), pipelines[number % 5])[-1].diff()
            except px.Error:
                failures += 1
        assert failures == count * 2 // 5
        gc.collect()
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return (
            len(family),
            sum(p.num_fds() for p in family),
            sum(p.memory_info().rss for p in family),
        )

    processes, files, memory = after(50)
    now = after(runs)
    assert now[:2] == (processes, files)
    assert now[2] < memory + 10 * 2**20
