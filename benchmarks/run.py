"""Measures passexplorer beside opt and llc, and prints medians. See docs/performance.md."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import workloads
from oracles import EXAMPLES, tool

import passexplorer as px

ROUNDS = 3
SAMPLES = 200
PIPELINE = "default<O2>"
_IMPORT = """
import pandas, time
start = time.perf_counter()
from passexplorer import run
print(time.perf_counter() - start)
"""
# The peak of a fresh kernel's growth, plus that of its worker's child, in kB.
_MEMORY = """
import os, resource, sys, passexplorer as px
from passexplorer.engine import pool
px.run(px.example("ssa")).steps
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
px.run(sys.argv[1]).steps
pool._idle[0].channel.close()
child = os.wait4(pool._idle[0].process.pid, 0)[2].ru_maxrss
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before + child, flush=True)
os._exit(0)
"""


def seconds(work: Callable[[], object]) -> float:
    """How long a call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(ours: Callable[[], object], theirs: Callable[[], object], rounds: int = ROUNDS) -> str:
    """The two in turn, as the ratio of their medians."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    a, b = map(statistics.median, zip(*times, strict=True))
    return f"{a / b:.2f}x ({a:.2f} s against {b:.2f} s)"


def opt(path: Path, *more: str | Path) -> "subprocess.CompletedProcess[str]":
    """Plain opt, writing text beside its input."""
    command = [tool("opt"), "-S", f"-passes={PIPELINE}", path, "-o", f"{path}.out", *more]
    return subprocess.run(command, check=True, capture_output=True, text=True)


def opt_and_llc(path: Path) -> None:
    """The whole way to assembly."""
    opt(path)
    subprocess.run([tool("llc"), "-x=ir", f"{path}.out", "-o", f"{path}.s"], check=True)


def memory(path: Path) -> str:
    """Peak memory, as a ratio."""
    ours = int(subprocess.check_output([sys.executable, "-c", _MEMORY, path]))
    # Started from a small process, since a peak is inherited through fork.
    script = (
        "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0)[2][2])"
    )
    command = [tool("opt"), "-S", f"-passes={PIPELINE}", str(path), "-o", os.devnull]
    theirs = int(subprocess.check_output([sys.executable, "-S", "-c", script, *command]))
    return f"{ours / theirs:.2f}x ({ours // 1024} MB against {theirs // 1024} MB)"


def latencies(trace: px.Trace) -> str:
    """The 95th percentiles of a diff and of a picture, over changed steps picked at random."""
    changed = trace.steps.query("changed")
    numbers = random.Random(7).sample(list(changed.index), SAMPLES)
    diffs = [seconds(lambda n=n: trace[n].diff().text) for n in numbers]
    small = changed.loc[numbers].query("0 < blocks_after <= 100").dropna()
    steps = [trace[number] for number in small.index]
    pictures = [seconds(lambda s=s: s.after.cfg(s.function).svg) for s in steps]
    return ", ".join(
        f"{what} {np.percentile(times, 95) * 1e3:.0f} ms"
        for what, times in (("diff", diffs), ("CFG", pictures))
    )


def pass_times(path: Path, trace: px.Trace) -> str:
    """How far our time is from -time-passes, over the ten slowest passes."""
    report = opt(path, "-time-passes").stderr.partition("Analysis execution")[0]
    rows = re.findall(r"([\d.]+) \( *[\d.]+%\)  (\w+)$", report, re.MULTILINE)
    theirs = {name: float(wall) for wall, name in rows if name != "Total"}
    ours = trace.steps.groupby("class_name")["seconds"].sum()
    errors = [ours[name] / theirs[name] - 1 for name in list(theirs)[:10]]
    return f"{min(errors):+.0%} to {max(errors):+.0%}"


def on_workload(name: str, path: Path) -> None:
    """The figures that are taken for each real program."""
    program, rounds = px.load(path), 1 if name == "stb-x10" else ROUNDS
    print(name, "run:", ratio(lambda: px.run(program, PIPELINE).steps, lambda: opt(path), rounds))
    if name != "stb-x10":
        with_code = ratio(lambda: px.run(program, codegen=True).steps, lambda: opt_and_llc(path))
        print(name, "with codegen:", with_code)
        print(name, "memory:", memory(path))
        trace = px.run(program, PIPELINE)
        print(name, "pass times:", pass_times(path, trace))
        print(name, "95th percentile:", latencies(trace))


def on_one_function(loops: int, path: Path) -> None:
    """How the ratio grows with the size of a function."""
    program = px.from_source(workloads.one_function(loops), "c")
    path.write_text(program.ir)
    print(loops, "loops in a function:", ratio(lambda: px.run(program).steps, lambda: opt(path)))


def on_examples() -> None:
    """The small things."""

    def first_diff() -> str:
        return next(step for step in px.run(px.example("licm")) if step.changed).diff().text

    warm = statistics.median(seconds(first_diff) for _ in range(9))
    print(f"example to first diff: {warm * 1e3:.0f} ms")
    print(f"import: {float(subprocess.check_output([sys.executable, '-c', _IMPORT])) * 1e3:.0f} ms")
    snapshots = [px.run(px.example(name), []).final for name in EXAMPLES]
    slowest = max(seconds(lambda each=each: px.suggest(each)) for each in snapshots)
    print(f"suggest, slowest example: {slowest:.2f} s")

    def sweep(cores: int) -> object:
        grid = {"inliner_threshold": range(10)}
        with ThreadPoolExecutor(cores) as pool:
            return px.sweep([*map(px.example, EXAMPLES)], tuning=grid, executor=pool)

    print("sweep, one core against two:", ratio(lambda: sweep(1), lambda: sweep(2)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in workloads.written(Path(scratch)).items():
            on_workload(*each)
        for size in (20, 200):
            on_one_function(size, Path(scratch, "loops.ll"))
    on_examples()
