"""Every colour of ours, on a light page and on a dark one, and the CSS that chooses between them.

The viewer, the pictures and the outputs of cells all take their colours from here.
"""

from typing import NamedTuple


class Colour(NamedTuple):
    """One colour's value on a light page, and on a dark one."""

    light: str
    dark: str


# In the viewer's CSS, each is a variable, such as --px-ink.
COLOURS = {
    "paper": Colour("#ffffff", "#111111"),
    "panel": Colour("#f6f8fa", "#1c1f24"),
    "button": Colour("#e9edf1", "#2b3138"),
    "ink": Colour("#1f2328", "#e6edf3"),
    "faint": Colour("#59636e", "#9ba5b0"),
    "outline": Colour("#57606a", "#9ba5b0"),
    "rule": Colour("#d1d9e0", "#3d444d"),
    "accent": Colour("#0860ca", "#58a6ff"),
    "band": Colour("#ddeafb", "#1d3454"),
    "green": Colour("#167230", "#56d364"),
    "green-soft": Colour("#e6ffec", "#12291b"),
    "green-strong": Colour("#aceebb", "#1f5730"),
    "red": Colour("#c21e2a", "#ff8078"),
    "red-soft": Colour("#ffebe9", "#33191b"),
    "red-strong": Colour("#ffcecb", "#6e2a2b"),
    "amber": Colour("#8a5c00", "#e3b341"),
    "amber-soft": Colour("#fff8c5", "#332a10"),
    "amber-strong": Colour("#fae17d", "#5c4813"),
    "purple": Colour("#7340d1", "#c39dff"),
    "purple-soft": Colour("#f7f3fe", "#1e1a2b"),
    "purple-strong": Colour("#cdb8f2", "#544080"),
    "teal": Colour("#0a6c7e", "#56cfe1"),
    "orange": Colour("#ac4500", "#ffa657"),
    "hot": Colour("#fb8f44", "#b8540f"),
}
LIGHT = {name: colour.light for name, colour in COLOURS.items()}
DARK = {name: colour.dark for name, colour in COLOURS.items()}
# A selector for how Jupyter, Colab and VS Code say that a page is dark.
DARK_PAGE = (
    ':is([data-jp-theme-light="false"], html[theme="dark"], .vscode-dark, '
    ".vscode-high-contrast:not(.vscode-high-contrast-light))"
)
# For a picture in colours that are not ours: white becomes the dark paper, and hues stay.
DARKENING_FILTER = "filter:invert(0.933) hue-rotate(180deg)"
# The colours in which pictures are drawn, by the attribute of SVG that takes them.
_IN_PICTURES = {
    "fill": (
        *("paper", "panel", "ink", "outline", "band", "hot", "purple", "purple-soft"),
        *("green", "green-soft", "green-strong", "red", "red-soft", "red-strong"),
        *("amber", "amber-soft", "amber-strong", "accent", "orange", "teal"),
    ),
    "stroke": (
        *("outline", "green", "red", "amber", "purple", "purple-strong"),
        *("accent", "orange", "teal"),
    ),
}
# The share of a channel's range by which a tint may differ from the colour that it is laid on.
_DEEPEST_TINT = 0.75


def rules_for_pictures(colours: dict[str, str], within: str = "") -> str:
    """Return CSS that repaints a picture, which is drawn in light colours, in other `colours`.

    `within` is a selector for the picture's element, followed by a space.
    """
    return "".join(
        f'{within}[{attribute}="{LIGHT[name]}"]{{{attribute}:{colours[name]}}}'
        for attribute, names in _IN_PICTURES.items()
        for name in names
    )


def _channels(colour: str) -> bytes:
    """Return the red, green and blue of a colour such as "#ffebe9"."""
    return bytes.fromhex(colour.removeprefix("#"))


def middle_tone(name: str) -> str:
    """Return the colour halfway between a colour's two values, which reads on either page."""
    pairs = zip(_channels(LIGHT[name]), _channels(DARK[name]), strict=True)
    return "#" + bytes((light + dark) // 2 for light, dark in pairs).hex()


def tint(pale: str, laid_on: str = LIGHT["paper"]) -> str:
    """Return a translucent colour that looks like `pale` where it is laid on a light colour.

    On a dark page it gives a dark shade of the same hue, with no need for a style sheet.
    """
    pairs = list(zip(_channels(pale), _channels(laid_on), strict=True))
    opacity = round(max(below - wanted for wanted, below in pairs) / (255 * _DEEPEST_TINT), 3)
    red, green, blue = (
        min(round(below + (wanted - below) / opacity), 255) for wanted, below in pairs
    )
    return f"rgba({red},{green},{blue},{opacity})"
