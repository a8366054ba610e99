"""Whole numbers as people type them."""

import re
from decimal import Decimal

from passexplorer.errors import PipelineError

MOST_VALUES = 200
_POINTS_OF_A_RANGE = 11
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+"
_NUMBER = rf"{_THOUSANDS}|[-+]?\d+(?:_\d+)*(?:\.\d+)?(?:[eE]\+?\d\d?)?"
_RANGE = re.compile(rf"({_NUMBER})(?:-|\.\.\.?|\N{{EN DASH}})({_NUMBER})")
_DASH = re.compile(r"(?<=\d)\s+(?:-|to)\s+|\s*(?:\.\.\.?|\N{EN DASH})\s*")


def whole_number(name: str, text: str) -> int:
    """Such as 1000, 1,000 or 1e3. Raises `PipelineError` for anything else."""
    word = text.strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(_NUMBER, word) and (value := Decimal(word.replace(",", ""))) == int(value):
        return int(value)
    raise PipelineError(f"{name} is a whole number, not {text!r}.")


def _of_word(name: str, word: str) -> list[int]:
    if ends := _RANGE.fullmatch(word):
        first, last = (whole_number(name, end) for end in ends.groups())
        gaps = _POINTS_OF_A_RANGE - 1
        return [first + round((last - first) * n / gaps) for n in range(gaps + 1)]
    if not re.fullmatch(_THOUSANDS, word):
        parts = word.split(",")
        if any(re.match(r"0\d", part) for part in parts[1:]):
            raise PipelineError(f"In {word!r}, put a space after each comma that ends a value.")
        if len(parts) == 1:
            return [whole_number(name, word)]
        return [value for part in parts if part for value in _of_word(name, part)]
    # No list has a value that starts with 0.
    if ",0" not in word:
        raise PipelineError(
            f"{word!r} may be one value or several. Write {word.replace(',', '')}, or "
            f"{word.replace(',', ' ')}."
        )
    return [whole_number(name, word)]


def whole_numbers(name: str, text: str) -> list[int]:
    """A list, in which a range such as 0-100 stands for up to 11 values, evenly spread."""
    words = re.split(r",?[\s;]+", _DASH.sub("..", text.strip(" \t,[]()")))
    values = [value for word in words if word for value in _of_word(name, word)]
    if not values:
        raise PipelineError(f"Type some values of {name}, as in 0 100 225, or a range: 0-1000.")
    if len(values) > MOST_VALUES:
        raise PipelineError(f"A sweep here takes up to {MOST_VALUES} values. px.sweep takes more.")
    return list(dict.fromkeys(values))
