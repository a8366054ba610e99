"""Paints a picture's SVG with Matplotlib, as PNG or PDF.

Graphviz's own renderers differ from build to build, need the machine's fonts, and write only one
page. Matplotlib brings its fonts with it.
"""

import functools
import math
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from passexplorer.errors import InputError
from passexplorer.tasks.progress import tick

_POINTS_PER_INCH = 72
# Pixels for each point: enough for a slide, and the fewest at which text can be read.
_BEST_SCALE, _LEAST_SCALE = 3.0, 1.0
_MOST_PIXELS, _LONGEST_PNG = 80e6, 2**15 - 1
# Acrobat opens no larger page. A larger picture is scaled down, which loses nothing.
_LONGEST_PAGE = 14_400
# Graphviz rounds the width of a character down, so a long line would overrun its box.
_NARROWER = 0.975
_BUNDLED_FONTS = ("DejaVu Sans", "DejaVu Sans Mono")
_NUMBER = re.compile(r"-?[\d.]+(?:e[-+]?\d+)?")
_UNSEEN = ("svg", "g", "a", "title", "style")
# Whatever the user has chosen for charts. Type 42 keeps the text of a PDF as text.
_SETTINGS = {
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}

_Attributes = dict[str, str]


def _numbers(text: str) -> list[float]:
    """All the numbers in an attribute's value."""
    return [*map(float, _NUMBER.findall(text))]


def _shapes(
    element: ElementTree.Element, inherited: _Attributes, place: Affine2D
) -> Iterator[tuple[str, _Attributes, str, Affine2D]]:
    """Each shape's tag, attributes and text, and the transform from it to the page."""
    attributes = inherited | element.attrib
    for kind, values in re.findall(r"(\w+)\((.*?)\)", element.get("transform", "")):
        transform = getattr(Affine2D(), {"rotate": "rotate_deg"}.get(kind, kind))(*_numbers(values))
        place = Affine2D(place.get_matrix() @ transform.get_matrix())
    if (tag := element.tag.rpartition("}")[2]) not in _UNSEEN:
        yield tag, attributes, element.text or "", place
    for child in element:
        yield from _shapes(child, attributes, place)


def _outline(tag: str, attributes: _Attributes) -> Path:
    """The Matplotlib path of an SVG ellipse, path, polygon or polyline."""
    if tag == "ellipse":
        x, y, across, down = (float(attributes[name]) for name in ("cx", "cy", "rx", "ry"))
        return Path.unit_circle().transformed(Affine2D().scale(across, down).translate(x, y))
    if tag == "path":
        kinds = {"M": Path.MOVETO, "L": Path.LINETO, "C": Path.CURVE4}
        runs = re.findall(r"([MLC])([^MLC]*)", attributes["d"])
        codes = [kinds[kind] for kind, run in runs for _ in _numbers(run)[::2]]
        return Path(np.reshape(_numbers(attributes["d"]), (-1, 2)), codes)
    if tag not in ("polygon", "polyline"):
        raise InputError(f"This picture has a <{tag}>, which cannot be painted. Save it as .svg.")
    points = np.reshape(_numbers(attributes["points"]), (-1, 2))
    return Path([*points, points[0]], closed=True) if tag == "polygon" else Path(points)


def _colour(attributes: _Attributes, name: str, default: str) -> tuple[float, ...] | None:
    """A shape's fill or stroke as RGBA, or None if it has none."""
    if (colour := attributes.get(name, default)) in ("none", "transparent"):
        return None
    *rgb, alpha = to_rgba(colour)
    return (*rgb, alpha * float(attributes.get(f"{name}-opacity", 1)))


@functools.cache
def _font(family: str, size: float, *, is_bold: bool) -> FontProperties:
    """The one of Matplotlib's own fonts that is as wide as a family in the SVG."""
    weight = "bold" if is_bold else "normal"
    if family in _BUNDLED_FONTS:
        return FontProperties(family=[family, "DejaVu Sans"], size=size, weight=weight)
    # STIX is as wide as Times, which LLVM's own graphs are laid out in.
    first = "STIXGeneral"
    if "mono" in family.lower():
        first, size = "DejaVu Sans Mono", size * _NARROWER
    return FontProperties(family=[first, "DejaVu Sans"], size=size, weight=weight)


@functools.lru_cache(2**10)
def text_width(words: str, family: str, size: float, *, is_bold: bool = False) -> float:
    """How wide a line of text is when it is painted, in the unit of its size."""
    font = _font(family, size, is_bold=is_bold)
    return text_to_path.get_text_width_height_descent(words, font, ismath=False)[0]


def _scale_of(place: Affine2D) -> float:
    """How many times longer a transform makes a line."""
    (a, b, _), (c, d, _), _ = place.get_matrix()
    return math.sqrt(abs(a * d - b * c))


class _SvgArtist(Artist):
    """Paints a whole SVG. An artist for each shape would take many times as long."""

    def __init__(self, svg: str) -> None:
        super().__init__()
        self._root = ElementTree.fromstring(svg)
        *_, self.width, self.height = _numbers(self._root.attrib["viewBox"])

    def figure_at(self, scale: float) -> Figure:
        """A figure of it alone, with `scale` pixels or points for each of its points."""
        self._scale = scale
        inches = [math.ceil(side * scale) / _POINTS_PER_INCH for side in (self.width, self.height)]
        figure = Figure((inches[0], inches[1]), _POINTS_PER_INCH)
        figure.add_artist(self)
        return figure

    def draw(self, renderer: RendererBase) -> None:
        """Paint the SVG's shapes and text with a Matplotlib renderer."""
        page = Affine2D().translate(0, -self.height).scale(self._scale, -self._scale)
        for tag, attributes, words, place in _shapes(self._root, {}, page):
            tick()
            if tag == "text":
                self._write(renderer, attributes, words, place)
                continue
            pen, stroke = renderer.new_gc(), _colour(attributes, "stroke", "none")
            width = float(attributes.get("stroke-width", 1)) if stroke else 0
            pen.set_linewidth(width * _scale_of(place))
            pen.set_foreground(stroke or (0, 0, 0, 0))  # type: ignore[arg-type]
            if dashes := _numbers(attributes.get("stroke-dasharray", "")):
                pen.set_dashes(0, [dash * _scale_of(place) for dash in dashes])
            fill = _colour(attributes, "fill", "black")
            renderer.draw_path(pen, _outline(tag, attributes), place, fill)  # type: ignore[arg-type]
            pen.restore()

    def _write(
        self, renderer: RendererBase, attributes: _Attributes, words: str, place: Affine2D
    ) -> None:
        """Paint the words of a <text> element, at its place and in its font."""
        if not words.strip():
            return
        size = float(attributes["font-size"]) * _scale_of(place)
        is_bold = attributes.get("font-weight") == "bold"
        font = _font(attributes["font-family"], round(size, 3), is_bold=is_bold)
        x, y = place.transform((float(attributes["x"]), float(attributes["y"])))
        if share := {"middle": 0.5, "end": 1.0}.get(attributes.get("text-anchor", "")):
            x -= share * renderer.get_text_width_height_descent(words, font, ismath=False)[0]
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        pen = renderer.new_gc()
        pen.set_foreground(_colour(attributes, "fill", "black"))  # type: ignore[arg-type]
        renderer.draw_text(pen, x, y, words, font, 0)
        pen.restore()


def write_png(file: BinaryIO, svg: str) -> None:
    """Paint an SVG as a PNG. Raises `InputError` if it is too large for its text to be read."""
    picture = _SvgArtist(svg)
    width, height = picture.width, picture.height
    scale = min(_BEST_SCALE, (_MOST_PIXELS / width / height) ** 0.5)
    scale = min(scale, _LONGEST_PNG / max(width, height))
    if scale < _LEAST_SCALE:
        raise InputError(
            f"At {width:,.0f} by {height:,.0f} points, this picture is too large for a PNG. "
            "Save it as .pdf or .svg."
        )
    # Hinting would change the width of the characters, and so of the lines.
    with matplotlib.rc_context(_SETTINGS | {"text.hinting": "no_hinting"}):  # type: ignore[arg-type]
        picture.figure_at(scale).savefig(file, format="png", dpi=_POINTS_PER_INCH)


def write_pdf(file: BinaryIO, pages: Iterable[str], title: str) -> None:
    """Write a PDF with a page for each SVG. It has no date, so that it is reproducible."""
    metadata = {"Title": title, "CreationDate": None}
    with matplotlib.rc_context(_SETTINGS), PdfPages(file, metadata=metadata) as pdf:  # type: ignore[arg-type]
        for picture in map(_SvgArtist, pages):
            scale = min(1, _LONGEST_PAGE / max(picture.width, picture.height))
            pdf.savefig(picture.figure_at(scale))
