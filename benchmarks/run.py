"""Measures and prints every figure of docs/reference/performance.md."""

import random
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import recording
import workloads
from asking_why import asking_why
from browser import in_browser
from classroom import classroom
from comparing import comparing
from diagnosing import diagnosing
from log_reading import reading_logs
from machine_passes import machine_passes
from measuring import measuring
from oracles import EXAMPLES
from projects import projects
from selection import selection
from timing import ROUNDS, ratio, report, seconds, spread
from validation import validation
from variables import measure_variables

import passexplorer as px

_SAMPLES = 200
_IMPORT = """
import pandas, time
start = time.perf_counter()
from passexplorer import run
print(time.perf_counter() - start)
"""


def _latencies(name: str, trace: px.Trace) -> None:
    """Report the wait for diffs and graphs of random changed steps, in a fresh trace."""
    report(name, "table as HTML", f"{seconds(trace._repr_html_) * 1e3:.0f} ms")
    changed = trace.steps.query("changed")
    steps = [trace[n] for n in random.Random(7).sample(list(changed.index), _SAMPLES)]

    def diff(step: px.Step) -> str:
        return step.diff().text

    def picture(step: px.Step, kind: str) -> object:
        return getattr(step.after, kind)(step.function).svg

    diffs = [seconds(partial(diff, step)) for step in steps]
    report(name, "diff", f"{spread(diffs)}; the first {diffs[0] * 1e3:.0f} ms")
    small = changed.query("0 < blocks_after <= 100").dropna().index
    for kind in ("cfg", "domtree"):
        times = [seconds(partial(picture, s, kind)) for s in steps if s.number in small]
        report(name, f"{kind} as SVG", spread(times))


def _our_pass_times(path: Path) -> pd.DataFrame:
    """Return seconds by class: `alone` as we count them, and `with analyses` as opt does."""
    trace = px.run(path)
    laps = trace.recording.data.analyses
    analyses = np.bincount(laps["step"], laps["nanoseconds"] / 1e9, len(trace))
    alone = trace.steps["seconds"]
    both = pd.DataFrame({"with analyses": alone + analyses, "alone": alone})
    return both.groupby(trace.steps["class_name"]).sum()


def _opt_pass_times(path: Path) -> pd.Series:
    """Return the seconds that `opt -time-passes` reports for each class of pass."""
    command = [*recording.opt_command(path), "-time-passes"]
    stderr = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    printed = stderr.partition("Pass execution timing report")[2]
    rows = re.findall(r"([\d.]+) \( *[\d.]+%\)  (\w+Pass)$", printed, re.MULTILINE)
    return pd.Series({name: float(wall) for wall, name in rows}).drop("VerifierPass")


def _pass_times(name: str, path: Path) -> None:
    """Report how far our time is from -time-passes, over the ten slowest passes."""
    rounds = [(_our_pass_times(path), _opt_pass_times(path)) for _ in range(ROUNDS)]
    our_times = pd.concat([times for times, _ in rounds]).groupby(level=0).median()
    slowest = pd.DataFrame([times for _, times in rounds]).median().nlargest(10)
    for column, times in our_times.items():
        off = times[slowest.index] / slowest - 1
        extremes = f"{off.min():+.0%} ({off.idxmin()}) to {off.max():+.0%} ({off.idxmax()})"
        report(name, f"pass time, {column}", extremes)


def _walk(path: Path) -> None:
    """Report how long a Python pass takes to read every instruction."""

    @px.function_pass
    def walk(function: px.ir.Function) -> None:
        for instruction in function.instructions:
            _ = instruction.opcode, instruction.name, instruction.type, instruction.operands

    steps = px.run(path, [walk]).steps
    count = steps["instructions_before"].sum()
    report(
        "stb", "a Python pass's walk", f"{steps['seconds'].sum():.2f} s for {count:,} instructions"
    )


def _on_examples() -> None:
    def first_diff() -> str:
        return next(step for step in px.run(px.example("licm")) if step.changed).diff().text

    def sweep(cores: int) -> object:
        grid = {"inliner_threshold": range(20)}
        with ThreadPoolExecutor(cores) as pool:
            return px.sweep([*map(px.example, EXAMPLES)], tuning=grid, executor=pool)

    report("licm", "run to first diff", spread([seconds(first_diff) for _ in range(20)]))
    imports = [float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in range(5)]
    report("", "import, beyond pandas", f"{statistics.median(imports) * 1e3:.0f} ms")
    snapshots = [px.run(px.example(name), []).final for name in EXAMPLES]
    slowest = max(seconds(partial(px.suggest, snapshot)) for snapshot in snapshots)
    report("examples", "suggest, the slowest", f"{slowest:.2f} s")
    report("examples", "sweep, one core to two", ratio(partial(sweep, 1), partial(sweep, 2)))


def _main(folder: Path) -> None:
    files = workloads.write_all(folder)
    _on_examples()
    in_browser(files["stb"])
    _walk(files["stb"])
    recording.measure_all(files, folder)
    for name in workloads.REAL:
        _pass_times(name, files[name])
        _latencies(name, px.run(files[name]))
    reading_logs(folder)
    asking_why(folder)
    selection(folder)
    machine_passes(folder)
    measure_variables()
    validation()
    diagnosing(folder)
    comparing()
    measuring()
    projects(folder)
    classroom()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _main(Path(scratch))
