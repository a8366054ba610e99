"""Timing, and how the figures are printed."""

import statistics
import time
from collections.abc import Callable, Sequence

import numpy as np

Work = Callable[[], object]
ROUNDS = 5


def seconds(work: Work) -> float:
    """How long a call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ratio(ours: Work, theirs: Work) -> str:
    """The two in turn, as the ratio of their medians."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    a, b = map(statistics.median, zip(*times, strict=True))
    return f"{a / b:.2f}x ({a:.2f} s against {b:.2f} s)"


def spread(times: Sequence[float]) -> str:
    """The median and the 95th percentile of some times in seconds."""
    median, high = np.percentile(times, [50, 95]) * 1e3
    return f"median {median:.0f} ms, 95th percentile {high:.0f} ms, of {len(times)}"


def report(subject: str, what: str, figure: str) -> None:
    """Print one row."""
    print(f"{subject:<12}{what:<26}{figure}", flush=True)
