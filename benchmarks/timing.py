"""Timing, and how the figures are printed."""

import statistics
import time
from collections.abc import Callable, Sequence

import numpy as np

Work = Callable[[], object]
ROUNDS = 5


def seconds(work: Work) -> float:
    """Return how many seconds a call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(measured: Work, baseline: Work) -> str:
    """Time two calls in turn, and describe the ratio of their median times."""
    times = [(seconds(measured), seconds(baseline)) for _ in range(ROUNDS)]
    our_time, their_time = map(statistics.median, zip(*times, strict=True))
    return f"{our_time / their_time:.2f}x ({our_time:.2f} s against {their_time:.2f} s)"


def spread(times: Sequence[float]) -> str:
    """Describe the median and the 95th percentile of some times in seconds."""
    median, high = np.percentile(times, [50, 95]) * 1e3
    return f"median {median:.0f} ms, 95th percentile {high:.0f} ms, of {len(times)}"


def report(subject: str, what: str, figure: str) -> None:
    """Print one figure of the benchmark, as a row of three columns."""
    print(f"{subject:<12}{what:<26}{figure}", flush=True)
