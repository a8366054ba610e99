"""Writes SVG, with only the elements that Graphviz uses, which `painting` can paint."""

import html

from passexplorer.graphs.drawing import INK, PAPER, POINTS, printable

NAMESPACE = "http://www.w3.org/2000/svg"
# Graphviz lays text out in Courier. These have the same width, and are easier on the eye.
MONOSPACE = "Menlo,'DejaVu Sans Mono','Liberation Mono','Courier New',monospace"
CLOSING = "</svg>"


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    """One SVG element, with `content` as its text.

    An attribute's name has _ for -. An attribute that is None is left out.
    """
    values = {k: round(v, 2) if isinstance(v, float) else v for k, v in attributes.items()}
    listed = "".join(
        f' {name.replace("_", "-")}="{html.escape(str(value))}"'
        for name, value in values.items()
        if value is not None
    )
    return f"<{tag}{listed}>{html.escape(printable(content), quote=False)}</{tag}>"


def box(x: float, y: float, width: float, height: float, fill: str, **more: object) -> str:
    """The SVG of a rectangle, given its top left corner."""
    corners = ((x, y), (x + width, y), (x + width, y + height), (x, y + height))
    points = " ".join(f"{a:.2f},{b:.2f}" for a, b in corners)
    return element("polygon", points=points, fill=fill, **more)


def text(
    x: float, y: float, words: str, *, fill: str = INK, bold: bool = False, centred: bool = False
) -> str:
    """The SVG of one line of text, given a point on its baseline."""
    weight, anchor = "bold" if bold else None, "middle" if centred else None
    return element("text", words, x=x, y=y, fill=fill, font_weight=weight, text_anchor=anchor)


def group(transform: str, shapes: str) -> str:
    """The SVG of some shapes under a transform, such as "scale(2)"."""
    return f'<g transform="{transform}">{shapes}</g>'


def opening(width: float, height: float, font: str = MONOSPACE) -> str:
    """The opening tag of a picture of this size in points, and its white background."""
    return (
        f'<svg xmlns="{NAMESPACE}" width="{width:.0f}pt" height="{height:.0f}pt" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="{font}" font-size="{POINTS}">'
        # A browser would otherwise drop the spaces that indent a line.
        f"<style>text{{white-space:pre}}</style>{box(0, 0, width + 1, height + 1, PAPER)}"
    )
