"""How many changed steps have their edits and insides, and how long those take. Run it by itself.

Times are of CPU, in the kernel and its workers together, as shares of one run of the pipeline.
"""

import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from real_code import source_of
from timing import report

import passexplorer as px
from passexplorer.probes.inside.reasons import SAFE_PLACES

SAMPLE_SIZE = 50


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time that a call takes in this process, its workers and their jobs."""

    def total() -> float:
        workers = psutil.Process().children(recursive=True)
        return time.process_time() + sum(sum(worker.cpu_times()[:4]) for worker in workers)

    start = total()
    work()
    return total() - start


def _summary(questions: list[Callable[[], object]], run_seconds: float) -> str:
    """How many of some questions have an answer, and the spread of their times in runs."""
    times = []
    for ask in questions:
        try:
            times.append(cpu_seconds(ask) / run_seconds)
        except px.Error:
            continue
    median, high = np.percentile(times, [50, 90])
    return f"{len(times)} of {len(questions)}; median {median:.3f} runs, 90th percentile {high:.3f}"


def _measure(subject: str, trace: px.Trace, run_seconds: float, sample_size: int) -> None:
    """Report on the edits and the insides of seeded samples of a trace's changed steps."""
    changed = trace.steps.query("changed and scope != 'machine'")
    with_insides = changed[changed["name"].isin(SAFE_PLACES)]
    for what, table in (("edits", changed), ("inside", with_insides)):
        numbers = random.Random(0).sample(list(table.index), min(sample_size, len(table)))
        steps = [trace[number] for number in numbers]
        questions = [partial(getattr, s, "edits") if what == "edits" else s.inside for s in steps]
        report(subject, what, _summary(questions, run_seconds))


def watching_steps(folder: Path, sample_size: int = SAMPLE_SIZE) -> None:
    """Report on clang's run of a C file and of a C++ file, both live and saved."""
    for name in ("stb", "json"):
        path, include = source_of(name, folder)
        program = px.load(path, args=[include])
        trace = px.run(program)
        run_seconds = cpu_seconds(partial(px.run, program))
        report(name, "one run", f"{run_seconds:.2f} s")
        trace.save(folder / f"{name}.pxtrace")
        _measure(name, trace, run_seconds, sample_size)
        saved = px.read_trace(folder / f"{name}.pxtrace")
        _measure(f"{name}, saved", saved, run_seconds, sample_size)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        watching_steps(Path(scratch))
