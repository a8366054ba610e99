"""Measures `px.project` beside a project's own parallel build, and on thousands of files.

`python benchmarks/projects.py FOLDER` measures the compile_commands.json in a folder instead.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import real_code
from compilers import clang_words
from timing import report

import passexplorer as px
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.tasks.executor import cores

_ROUNDS = 3
_REAL_FILES = ("stb", "truetype", "vorbis", "rects", "json", "containers")
_GENERATED = """#include <string.h>
struct item {{ int key, value; char name[16]; }};
static int mix(int x) {{ return x * {number} ^ x >> 3; }}
int total{number}(struct item *items, int count, const char *name) {{
  int sum = 0;
  for (int i = 0; i < count; i++)
    if (!strcmp(items[i].name, name)) sum += mix(items[i].value);
  return sum;
}}
void scale{number}(float *to, float *by, int count) {{
  for (int i = 0; i < count; i++) to[i] *= *by + {number};
}}
"""
# A fresh kernel, which reads every table. It prints its peak memory in kilobytes.
_KERNEL = """
import resource, sys, passexplorer as px
project = px.project(sys.argv[1])
assert project.data.files.error.isna().all()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def _write_database(folder: Path, sources: Sequence[Path], flags: Sequence[str]) -> Path:
    """Write a compile_commands.json for some sources in a folder, and return the folder."""
    entries = [
        {
            "directory": str(folder),
            "file": source.name,
            "arguments": clang_words("-O2", *flags, "-c", source.name),
        }
        for source in sources
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    return folder


def _real_project(folder: Path) -> Path:
    """Write a project of real C and C++ in a new folder."""
    folder.mkdir()
    sources = [real_code.source_of(name, folder) for name in _REAL_FILES]
    return _write_database(folder, [path for path, _ in sources], [sources[0][1]])


def _generated_project(folder: Path, count: int) -> Path:
    """Write a project of small files in a new folder."""
    folder.mkdir()
    sources = [folder / f"file{number}.c" for number in range(count)]
    for number, source in enumerate(sources):
        source.write_text(_GENERATED.format(number=number))
    return _write_database(folder, sources, [])


def _cpu_seconds() -> float:
    """Return the CPU time of this process and all its descendants, living or ended."""
    this = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (this, *this.children(recursive=True)))


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    """Return the wall time and the CPU time of a call."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    work()
    return time.perf_counter() - wall, _cpu_seconds() - cpu


def _build(project: px.Project, scratch: Path, args: Sequence[str] = ()) -> None:
    """Run a project's own compiles on every core, the largest first, into numbered objects."""
    units = list(enumerate(project.build.units))
    units.sort(key=lambda numbered: -Path(numbered[1].source).stat().st_size)
    processes = [unit.process(f"{scratch}/{n}.o", DEFAULT_LIMITS, args) for n, unit in units]
    with ThreadPoolExecutor(cores()) as threads:
        runs = [
            threads.submit(
                subprocess.run, run.words, cwd=run.folder, check=True, capture_output=True
            )
            for run in processes
        ]
    for run in runs:
        run.result()


def _uncached_copy(project: px.Project, number: int) -> px.Project:
    """Return a copy of a project that is yet to be measured, and that no cached result suits."""
    return project.replace(args=[f"-DPASSEXPLORER_ROUND={number}"], measure=False)


def _against_own_build(name: str, folder: Path, scratch: Path) -> list[px.Project]:
    """Report a project's time over that of its own build, and return its measured copies."""
    project = px.project(folder, measure=False)
    copies = [_uncached_copy(project, number) for number in range(_ROUNDS)]
    ratios = []
    for copy in copies:
        ours = _timed(lambda copy=copy: copy.data)  # type: ignore[misc]
        theirs = _timed(lambda: _build(project, scratch))
        ratios.append((ours[0] / theirs[0], ours[1] / theirs[1], theirs[1]))
    wall, cpu, seconds = map(statistics.median, zip(*ratios, strict=True))
    report(name, "project, to its build", f"{wall:.2f}x; {cpu:.2f}x of {seconds:.1f} s of CPU")
    unchanged, _ = _timed(lambda: copies[0].replace().files)
    report(name, "project, unchanged", f"{unchanged:.2f} s")
    return copies


def _time_trace_totals(scratch: Path, count: int) -> pd.Series:
    """Return the seconds of each stage in the time traces of a build, by a project's columns."""
    events = {
        "Total Frontend": "front_end_seconds",
        "Total Optimizer": "optimiser_seconds",
        "Total CodeGenPasses": "back_end_seconds",
    }
    totals = pd.Series(0.0, list(events.values()))
    for number in range(count):
        for event in json.loads((scratch / f"{number}.json").read_text())["traceEvents"]:
            if event["name"] in events:
                totals[events[event["name"]]] += event["dur"] / 1e6
    return totals


def _report_agreement_of_times(name: str, copies: Sequence[px.Project], scratch: Path) -> None:
    """Report how a project's times agree with -ftime-trace, and with each other's."""
    _build(copies[0], scratch, ["-ftime-trace"])
    theirs = _time_trace_totals(scratch, len(copies[0].build.units))
    ours = pd.DataFrame([copy.files[theirs.index].sum() for copy in copies]).median()
    ratios = ", ".join(f"{ratio:.2f}x" for ratio in ours / theirs)
    report(name, "stages, to -ftime-trace", ratios)
    for table, keys in (("functions", ["file", "function"]), ("timings", ["name", "stage"])):
        times = [getattr(copy, table).groupby(keys)["seconds"].sum() for copy in copies]
        slowest = pd.concat(times, axis="columns").loc[times[0].nlargest(50).index]
        lowest = float(slowest.rank().corr().to_numpy().min())
        report(
            name, f"{table}, run to run", f"the slowest 50 have a rank correlation of {lowest:.2f}"
        )


def _report_scaling(folder: Path, counts: Sequence[int]) -> None:
    """Report the time for each file, and the kernel's peak memory, in projects of several sizes."""
    for count in counts:
        project = _generated_project(folder / f"generated-{count}", count)
        start = time.perf_counter()
        peak = int(subprocess.check_output([sys.executable, "-c", _KERNEL, str(project)]))
        file_ms = (time.perf_counter() - start) / count * 1e3
        report(f"{count:,} files", "project", f"{file_ms:.0f} ms a file; kernel {peak // 1024} MB")


def projects(folder: Path) -> None:
    """Report all the figures for projects."""
    copies = _against_own_build("stb, json", _real_project(folder / "real"), folder)
    _report_agreement_of_times("stb, json", copies, folder)
    _against_own_build("200 files", _generated_project(folder / "small", 200), folder)
    _report_scaling(folder, (500, 2000))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        given = Path(sys.argv[1])
        measured = _against_own_build(given.name, given, Path(temporary))
        _report_agreement_of_times(given.name, measured, Path(temporary))
