"""Measures how many of -O2's function and loop steps on real C are decided, and how fast.

Run it by itself, with the size of the sample and a seed if you want others than the defaults.
"""

import random
import statistics
import sys
import time

import pandas as pd
from real_code import real_trace
from timing import report, spread

import passexplorer as px

LIBRARIES = ("stb", "truetype", "vorbis")
SAMPLE_SIZE, SEED = 200, 2027
_RESULTS = ("proved", "bounded", "wrong", "unknown")


def _timed_verdict(step: px.Step) -> tuple[px.Verdict, float]:
    """Return a step's verdict, and the seconds that it took."""
    start = time.perf_counter()
    verdict = step.validate()
    return verdict, time.perf_counter() - start


def _summary(rows: pd.DataFrame) -> str:
    """Describe how many steps had each result, and the median wait."""
    counts = ", ".join(f"{(rows['result'] == result).sum()} {result}" for result in _RESULTS)
    return f"of {len(rows)}: {counts}; median {statistics.median(rows['seconds']):.2f} s"


def _on_examples() -> None:
    """Report the wait for each function and loop step of one example."""
    trace = px.run(px.example("licm"))
    numbers = trace.steps.query("changed and scope in ('function', 'loop')").index
    report("licm", "validating a step", spread([_timed_verdict(trace[n])[1] for n in numbers]))


def validation(sample_size: int = SAMPLE_SIZE, seed: int = SEED) -> None:
    """Validate a seeded sample of all the libraries' changed steps, at 10 s each, and report."""
    _on_examples()
    steps: list[tuple[str, int]] = []
    for library in LIBRARIES:
        changed = real_trace(library).steps.query("changed and scope in ('function', 'loop')")
        steps += [(library, number) for number in changed.index]
    rows = []
    for library, number in random.Random(seed).sample(steps, sample_size):
        step = real_trace(library)[number]
        verdict, seconds = _timed_verdict(step)
        rows.append((library, step.name, verdict.result, seconds))
        if verdict.result == "wrong":
            report(library, f"step {number} is wrong", verdict.reason)
    table = pd.DataFrame(rows, columns=["library", "name", "result", "seconds"])
    for name in table["name"].value_counts().index:
        report("validation", name, _summary(table[table["name"] == name]))
    for library in table["library"].unique():
        report(library, "validation", _summary(table[table["library"] == library]))
    report("validation", "all", _summary(table))
    report("validation", "within 0.5 s", f"{(table['seconds'] <= 0.5).mean():.0%}")


if __name__ == "__main__":
    validation(*map(int, sys.argv[1:]))
