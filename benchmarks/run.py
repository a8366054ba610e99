"""Measures passexplorer beside opt, llc and clang, and prints medians. See docs/performance.md."""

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
import workloads
from asking_why import asking_why
from browser import in_browser
from classroom import classroom
from compilers import clang_words
from log_reading import reading_logs
from memory import memory
from oracles import EXAMPLES, tool
from real_code import many_loops, many_printfs, source_of
from timing import ROUNDS, ratio, report, seconds, spread

import passexplorer as px

_O2 = "default<O2>"
_SAMPLES = 200
_NOT_IN_THE_PIPELINE = ["BitcodeWriterPass", "VerifierPass"]
_IMPORT = """
import pandas, time
start = time.perf_counter()
from passexplorer import run
print(time.perf_counter() - start)
"""


def _opt_command(path: Path, pipeline: str = _O2) -> list[str]:
    return [tool("opt"), f"-passes={pipeline}", str(path), "-o", f"{path}.bc"]


def _opt(path: Path, *more: str) -> str:
    command = [*_opt_command(path), *more]
    return subprocess.run(command, check=True, capture_output=True, text=True).stderr


def _opt_and_llc(path: Path) -> None:
    _opt(path)
    subprocess.run([tool("llc"), "-O2", f"{path}.bc", "-o", f"{path}.s"], check=True)


def _against_opt(name: str, path: Path, pipeline: str = _O2) -> None:
    command = _opt_command(path, pipeline)
    baseline = partial(subprocess.run, command, check=True)
    report(name, "run", ratio(lambda: px.run(path, pipeline).steps, baseline))
    report(name, "peak memory", memory(path, pipeline, command))


def _latencies(name: str, trace: px.Trace) -> None:
    """Over changed steps picked at random, in a trace that nothing has been asked of."""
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
    """Seconds by class: `alone`, as we report them, and `with analyses`, as opt counts them."""
    trace = px.run(path)
    laps = trace.recording.data.analyses
    analyses = np.bincount(laps["step"], laps["nanoseconds"] / 1e9, len(trace))
    alone = trace.steps["seconds"]
    both = pd.DataFrame({"with analyses": alone + analyses, "alone": alone})
    return both.groupby(trace.steps["class_name"]).sum()


def _opt_pass_times(path: Path) -> pd.Series:
    printed = _opt(path, "-time-passes").partition("Pass execution timing report")[2]
    rows = re.findall(r"([\d.]+) \( *[\d.]+%\)  (\w+Pass)$", printed, re.MULTILINE)
    return pd.Series({name: float(wall) for wall, name in rows}).drop(_NOT_IN_THE_PIPELINE)


def _pass_times(name: str, path: Path) -> None:
    """How far our time is from -time-passes, over the ten slowest passes."""
    rounds = [(_our_pass_times(path), _opt_pass_times(path)) for _ in range(ROUNDS)]
    ours = pd.concat([each for each, _ in rounds]).groupby(level=0).median()
    slowest = pd.DataFrame([each for _, each in rounds]).median().nlargest(10)
    for column, times in ours.items():
        off = times[slowest.index] / slowest - 1
        extremes = f"{off.min():+.0%} ({off.idxmin()}) to {off.max():+.0%} ({off.idxmax()})"
        report(name, f"pass time, {column}", extremes)


def _on_workload(name: str, path: Path) -> None:
    _against_opt(name, path)
    with_code = ratio(lambda: px.run(path, codegen=True).steps, lambda: _opt_and_llc(path))
    report(name, "run with codegen", with_code)
    _pass_times(name, path)
    _latencies(name, px.run(path))


def _walk(path: Path) -> None:
    @px.function_pass
    def walk(function: px.ir.Function) -> None:
        for each in function.instructions:
            _ = each.opcode, each.name, each.type, each.operands

    steps = px.run(path, [walk]).steps
    count = steps["instructions_before"].sum()
    report(
        "stb", "a Python pass's walk", f"{steps['seconds'].sum():.2f} s for {count:,} instructions"
    )


def _against_clang(name: str, folder: Path) -> None:
    path, include = source_of(name, folder)
    command = clang_words("-O2", include, "-c", path, "-o", folder / "out.o")
    bare = partial(subprocess.run, command, check=True)
    report(name, "record", ratio(lambda: px.record(command).steps, bare))
    with_code = ratio(lambda: px.record(command, codegen=True).steps, bare)
    report(name, "record with codegen", with_code)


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
    slowest = max(seconds(partial(px.suggest, each)) for each in snapshots)
    report("examples", "suggest, the slowest", f"{slowest:.2f} s")
    report("examples", "sweep, one core to two", ratio(partial(sweep, 1), partial(sweep, 2)))


def _main(folder: Path) -> None:
    files = workloads.written(folder)
    _on_examples()
    in_browser(files["stb"])
    _walk(files["stb"])
    for name, path in files.items():
        # The largest is there to show how the cost grows.
        (_against_opt if name == "stb-x10" else _on_workload)(name, path)
    for name in ("stb", "json"):
        _against_clang(name, folder)
    reading_logs(folder)
    asking_why(folder)
    classroom()
    for count in (100, 1000):
        (folder / "loops.ll").write_text(many_loops(count).ir)
        _against_opt(f"{count} loops", folder / "loops.ll")
    (folder / "printf.ll").write_text(many_printfs(4000).ir)
    _against_opt("printf", folder / "printf.ll", "instcombine")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _main(Path(scratch))
