"""How often `px.benchmark` calls identical variants different, and how often it finds a real 5%.

When run by itself, it takes the number of trials (default 100) and the seconds of each (default 1).
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from timing import report

import passexplorer as px

TRIALS, SECONDS = 100, 1.0
_FUNCTIONS = """
int add(int a, int b) { return a + b; }
void axpy(float *y, const float *x, int n) { for (int i = 0; i < n; i++) y[i] += 2 * x[i]; }
void sort(int *a, int n) {
  for (int i = 1; i < n; i++)
    for (int j = i; j > 0 && a[j - 1] > a[j]; j--) { int t = a[j]; a[j] = a[j - 1]; a[j - 1] = t; }
}
// Its time is that of one chain of multiplications, and so in proportion to PERCENT.
void chain(unsigned long n) {
  unsigned long x = n;
  for (n = n * PERCENT / 100; n; n--) { x *= x; x *= x; __asm__ volatile("" : "+r"(x)); }
}
int main(void) { chain(3000000); }
"""


def _count(subject: str, what: str, trials: int, is_met: Callable[[int], bool]) -> None:
    """Report in how many trials something happens. `is_met` is given the trial's number."""
    report(subject, what, f"{sum(map(is_met, range(trials)))} of {trials}")


def _shows_a_difference(table: pd.DataFrame) -> bool:
    return bool((table["verdict"].iloc[1:] != "no difference").any())


def measuring(trials: int = TRIALS, seconds: float = SECONDS) -> None:
    """Report the false alarms and the detections, for calls and for projects."""
    generator = np.random.default_rng(0)
    x, y = generator.random((2, 1000), np.float32)
    calls = [
        ("add", 1, 2),
        ("axpy", y, x, 1000),
        ("sort", generator.permutation(300).astype("i4"), 300),
    ]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "work.c")
        source.write_text(_FUNCTIONS)
        commands = [f"clang-22 -O2 -DPERCENT={percent} {source}" for percent in (100, 100, 105)]
        a, same, slower = (px.record(f"{command} -c", codegen=True) for command in commands)
        base_project, same_project, slower_project = map(px.project, commands)

        def differ(variants: object, *call: object) -> bool:
            what, *args = call
            return _shows_a_difference(px.benchmark(variants, str(what), *args, seconds=seconds))

        def is_slower(variants: object, what: str, *args: object) -> bool:
            return bool(px.benchmark(variants, what, *args)["low"].iloc[1] > 1)

        false_alarm, detection = "identical, said to differ", "5% slower, and found so"
        _count("calls", false_alarm, trials, lambda n: differ({"a": a, "b": same}, *calls[n % 3]))
        _count(
            "projects",
            false_alarm,
            trials,
            lambda _: differ({"a": base_project, "b": same_project}, "{}"),
        )
        fewer_trials = max(trials // 10, 1)
        _count(
            "calls",
            detection,
            fewer_trials,
            lambda _: is_slower({"a": a, "b": slower}, "chain", 1000),
        )
        _count(
            "projects",
            detection,
            fewer_trials,
            lambda _: is_slower({"a": base_project, "b": slower_project}, "{}"),
        )


if __name__ == "__main__":
    measuring(*map(int, sys.argv[1:]))
