"""Each colour of text is legible on each background, on a light page and on a dark one."""

import itertools
import re

import pytest

from passexplorer.support import palette

TEXTS = ("ink", "faint", "accent", "green", "red", "amber", "purple", "teal", "orange")
GROUNDS = ("paper", "panel", "band", "green-soft", "red-soft", "amber-soft", "purple-soft")
# Only plain text is written on these.
STRONG_GROUNDS = ("button", "green-strong", "red-strong", "amber-strong")


def luminance(colour):
    shares = [channel / 255 for channel in bytes.fromhex(colour[1:])]
    red, green, blue = (
        share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(first, second):
    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colours", [palette.LIGHT, palette.DARK], ids=["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    pairs = [*itertools.product(TEXTS, GROUNDS), *itertools.product(["ink"], STRONG_GROUNDS)]
    assert [pair for pair in pairs if contrast(*map(colours.get, pair)) < 4.5] == []


@pytest.mark.parametrize("name", ["band", "green-soft", "red-soft"])
def test_a_tint_on_white_is_the_pale_colour(name):
    *channels, opacity = map(float, re.findall(r"[\d.]+", palette.tint(palette.LIGHT[name])))
    on_white = bytes(round(channel * opacity + 255 * (1 - opacity)) for channel in channels)
    assert f"#{on_white.hex()}" == palette.LIGHT[name]
