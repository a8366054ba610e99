"""Measures the lines that a picture really has, to tell whether one hides another."""

import re
import zlib
from xml.etree import ElementTree

import numpy as np

# Two lines whose middles are closer than this many points look like one.
TOO_CLOSE = 2.5
# Edges may cross, or meet at a node. One that is hidden for this share of its length coincides.
MOST_HIDDEN = 0.5
_STEP = 1.0
_FEWEST_SAMPLES = 40


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text)]


def along_curve(controls):
    """Returns points at even distances along a chain of cubic Bézier curves."""
    controls = np.asarray(controls, dtype=float)
    t = np.linspace(0, 1, 24)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
    starts = range(0, len(controls) - 3, 3)
    points = np.vstack([weights @ controls[start : start + 4] for start in starts])
    travelled = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    stops = np.linspace(0, travelled[-1], max(int(travelled[-1] / _STEP), 8))
    return np.column_stack([np.interp(stops, travelled, points[:, axis]) for axis in (0, 1)])


def edges_in_svg(svg):
    """Returns the points along each edge of a picture. An edge is a curve that is not filled."""
    paths = ElementTree.fromstring(svg).iterfind(".//{*}path[@fill='none']")
    curves = [path.get("d") for path in paths if "C" in path.get("d")]
    return [along_curve(np.reshape(numbers_in(curve), (-1, 2))) for curve in curves]


def distances(points, others):
    """Returns how far each of `points` is from the nearest of `others`."""
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    return np.sqrt(squares.min(axis=1).clip(0))


def coinciding(edges):
    """Returns the two ends of each edge that another one hides."""
    boxes = np.array([(edge.min(axis=0), edge.max(axis=0)) for edge in edges]).reshape(-1, 2, 2)
    hidden = []
    for index, edge in enumerate(edges):
        samples = edge[:: max(len(edge) // _FEWEST_SAMPLES, 1)]
        is_after_start = samples >= boxes[:, None, 0] - TOO_CLOSE
        is_in_box = (is_after_start & (samples <= boxes[:, None, 1] + TOO_CLOSE)).all(axis=2)
        for other in np.flatnonzero(is_in_box.mean(axis=1) >= MOST_HIDDEN):
            if (
                other != index
                and (distances(samples, edges[other]) < TOO_CLOSE).mean() >= MOST_HIDDEN
            ):
                hidden.append((edge[0].round().tolist(), edge[-1].round().tolist()))
    return hidden


def edges_in_pdf(path):
    """Returns, for each page of a PDF that Matplotlib wrote, the points along each of its edges."""
    pages = []
    for stream in page_streams(path):
        curves = re.findall(r"(\S+ \S+ m\s+(?:(?:\S+ ){6}c\s+)+)S\b", stream)
        pages.append([along_curve(np.reshape(numbers_in(curve), (-1, 2))) for curve in curves])
    return pages


def page_streams(path):
    """Returns the drawing commands of each page of a PDF that Matplotlib wrote."""
    streams = re.findall(rb"stream\n(.*?)\nendstream", path.read_bytes(), re.DOTALL)
    contents = (zlib.decompress(stream) for stream in streams if stream.startswith(b"x"))
    return [content.decode("latin-1") for content in contents if b"/DeviceRGB CS" in content[:40]]
