"""Turns the times of some rounds into ratios, each with an interval and a verdict.

A round has new processes and a new layout, so rounds are independent, and the calls within one are
not. Each round therefore gives one figure for a variant: the logarithm of its time over the
baseline's. What slows a whole round down cancels out of that.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# How often all the intervals of a table hold their true ratios at once.
CONFIDENCE = 0.99
# Each interval is widened by this share, for whatever is the same in every round.
_ALLOWANCE = 0.005
# For every this many rounds, the fastest and the slowest are left out.
_ROUNDS_PER_TRIMMED = 10
# From this ratio on, "times" reads better than a percentage.
_LARGE_RATIO = 1.5
NO_DIFFERENCE = "no difference"


class Ratio(NamedTuple):
    """A variant's time as a multiple of the baseline's, and the interval around that."""

    ratio: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """What the interval shows, as in "12% slower"."""
        if self.low <= 1 <= self.high:
            return NO_DIFFERENCE
        factor = max(self.ratio, 1 / self.ratio)
        direction = "faster" if self.ratio < 1 else "slower"
        if factor < _LARGE_RATIO:
            return f"{abs(self.ratio - 1):.0%} {direction}"
        decimals = 1 if factor < 10 else 0
        return f"{factor:,.{decimals}f} times {direction}"

    @property
    def uncertainty(self) -> float:
        """Half the interval's width, as a logarithm: 0.02 is about 2% either way."""
        return math.log(self.high / self.low) / 2


@functools.cache
def students_t(degrees_of_freedom: int, coverage: float) -> float:
    """Return the t within which Student's distribution has this share of its weight."""
    # With t = sqrt(degrees) * tan(angle), the density of the angle is a power of its cosine.
    angles = np.linspace(0, math.pi / 2, 20_001)
    density = np.cos(angles) ** (degrees_of_freedom - 1)
    weights = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    angle = np.interp(coverage, weights / weights[-1], angles)
    return math.sqrt(degrees_of_freedom) * math.tan(angle)


def _trimmed_mean(values: Sequence[float]) -> tuple[float, float, int]:
    """Return the mean without the extremes, its standard error, and that one's degrees of freedom.

    The error is Tukey and McLaughlin's, in which each extreme counts as the nearest value kept.
    """
    ordered = np.sort(values)
    trimmed = len(ordered) // _ROUNDS_PER_TRIMMED
    kept = ordered[trimmed : len(ordered) - trimmed]
    squares = np.clip(ordered, kept[0], kept[-1]).var() * len(ordered)
    return float(kept.mean()), math.sqrt(squares / (len(kept) * (len(kept) - 1))), len(kept) - 1


def typical_seconds(times: Sequence[float]) -> float:
    """Return the geometric mean of a variant's times, without the extremes."""
    return math.exp(_trimmed_mean([math.log(seconds) for seconds in times])[0])


def ratio_of(times: Sequence[float], baseline: Sequence[float], comparisons: int) -> Ratio:
    """Compare two variants' times, round by round. `comparisons` counts the table's ratios."""
    logarithms = [math.log(a / b) for a, b in zip(times, baseline, strict=True)]
    mean, error, degrees_of_freedom = _trimmed_mean(logarithms)
    coverage = 1 - (1 - CONFIDENCE) / comparisons
    reach = students_t(degrees_of_freedom, coverage) * error + _ALLOWANCE
    return Ratio(math.exp(mean), math.exp(mean - reach), math.exp(mean + reach))
