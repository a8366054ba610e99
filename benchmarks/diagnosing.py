"""Measures how long a diagnosis takes, and how its builds grow with the number of steps."""

import math
import statistics
import tempfile
import time
from pathlib import Path

from planted import PLANTED, planted_project, project_of, stb_project
from timing import report

import passexplorer as px

_FUNCTION_COUNTS = (1, 10, 100, 1000)


def _timed_diagnosis(project: px.Project, run: str | None = None) -> tuple[px.Diagnosis, float]:
    """Return a project's diagnosis, and the seconds that it took."""
    start = time.perf_counter()
    diagnosis = project.diagnose(run=run)
    return diagnosis, time.perf_counter() - start


def _report_growth(folder: Path) -> None:
    """Report the builds for one fault among ever more functions, all of which are optimised."""
    source = (PLANTED / "overflow.c").read_text()
    for count in _FUNCTION_COUNTS:
        others = "".join(f"int other{n}(int x) {{ return x / {n + 3}; }}\n" for n in range(count))
        diagnosis, seconds = _timed_diagnosis(
            project_of(folder, {"a.c": others + source}, "clang -O2 a.c")
        )
        steps = len(diagnosis.trace or ())
        figures = f"{diagnosis.builds} builds, {seconds:.1f} s; log2 is {math.log2(steps):.1f}"
        report("diagnose", f"{steps:,} steps", figures)


def diagnosing(folder: Path) -> None:
    """Diagnose each small program with a planted fault, larger ones, and a real library."""
    waits = {}
    for path in sorted(PLANTED.glob("*.c")):
        diagnosis, waits[path.stem] = _timed_diagnosis(planted_project(path.stem))
        figures = f"{waits[path.stem]:.1f} s, {diagnosis.builds} builds, blame: {diagnosis.blame}"
        report("diagnose", path.name, figures)
    median, slowest = statistics.median(waits.values()), max(waits.values())
    report("diagnose", "a small program", f"median {median:.1f} s, slowest {slowest:.1f} s")
    _report_growth(folder)
    diagnosis, seconds = _timed_diagnosis(*stb_project(folder, "shift"))
    figures = f"{len(diagnosis.trace or ()):,} steps, {diagnosis.builds} builds, {seconds:.1f} s"
    report("diagnose", "stb_image", figures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        diagnosing(Path(scratch))
