"""Plane geometry for edges and nodes. A point is a complex number, x + yj, in points."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_POINT = re.compile(r"(-?[\d.]+),(-?[\d.]+)")
_LONGEST_SEGMENT = 16
_FEWEST_SEGMENTS = 4


class Rectangle(NamedTuple):
    """An upright rectangle. As in SVG, y grows downwards."""

    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(points: Iterable[complex]) -> "Rectangle":
        """Returns the smallest rectangle that holds all these points."""
        xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
        return Rectangle(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        """The distance from its left side to its right side."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """The distance from its top to its bottom."""
        return self.bottom - self.top

    @property
    def corners(self) -> tuple[complex, complex]:
        """Its top left corner and its bottom right corner."""
        return complex(self.left, self.top), complex(self.right, self.bottom)

    def grown(self, margin: float) -> "Rectangle":
        """Returns it with a margin added on every side."""
        return Rectangle(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )

    def holds(self, point: complex) -> bool:
        """Returns whether a point is inside it, and not on its border."""
        return self.left < point.real < self.right and self.top < point.imag < self.bottom

    def overlaps(self, other: "Rectangle") -> bool:
        """Returns whether the two rectangles have any area in common."""
        overlaps_across = self.left < other.right and other.left < self.right
        return overlaps_across and self.top < other.bottom and other.top < self.bottom


def points_in(attribute: str) -> list[complex]:
    """Returns the points of an SVG path or polygon, each of which is written as "x,y"."""
    return [complex(float(x), float(y)) for x, y in _POINT.findall(attribute)]


def points_text(points: Iterable[complex]) -> str:
    """Returns points as SVG writes them."""
    return " ".join(f"{point.real:.2f},{point.imag:.2f}" for point in points)


def distances_along(line: Sequence[complex]) -> list[float]:
    """Returns how far along a line of straight segments each of its points is."""
    lengths = (abs(end - start) for start, end in itertools.pairwise(line))
    return list(itertools.accumulate(lengths, initial=0.0))


def flattened(controls: Sequence[complex]) -> list[complex]:
    """Returns a line of short straight segments that follows a chain of cubic Bézier curves."""
    line = [controls[0]]
    for start in range(0, len(controls) - 3, 3):
        a, b, c, d = controls[start : start + 4]
        length = abs(b - a) + abs(c - b) + abs(d - c)
        count = max(math.ceil(length / _LONGEST_SEGMENT), _FEWEST_SEGMENTS)
        for index in range(1, count + 1):
            t, rest = index / count, 1 - index / count
            line.append(rest**3 * a + 3 * rest * t * (rest * b + t * c) + t**3 * d)
    return line


def evenly_spaced(line: Sequence[complex], count: int) -> list[complex]:
    """Returns the middles of `count` equal parts of a line of straight segments."""
    travelled = distances_along(line)
    if not travelled[-1]:
        return [line[0]] * count
    points, segment = [], 0
    for index in range(count):
        distance = (index + 0.5) / count * travelled[-1]
        while travelled[segment + 1] < distance:
            segment += 1
        share = (distance - travelled[segment]) / (travelled[segment + 1] - travelled[segment])
        points.append(line[segment] + share * (line[segment + 1] - line[segment]))
    return points


def distance_to_segment(point: complex, start: complex, end: complex) -> float:
    """Returns how far a point is from the straight segment between two others."""
    if start == end:
        return abs(point - start)
    share = min(max(((point - start) / (end - start)).real, 0), 1)
    return abs(point - start - share * (end - start))
