"""Reads whole numbers, and lists and ranges of them, as people type them."""

import re
from decimal import Decimal

from passexplorer.errors import PipelineError

_MOST_VALUES = 200
_VALUES_IN_A_RANGE = 11
_WITH_THOUSANDS_COMMAS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+"
_NUMBER = rf"{_WITH_THOUSANDS_COMMAS}|[-+]?\d+(?:_\d+)*(?:\.\d+)?(?:[eE]\+?\d\d?)?"
_RANGE = re.compile(rf"({_NUMBER})(?:-|\.\.\.?|\N{{EN DASH}})({_NUMBER})")
# What may stand between the ends of a range, with the spaces around it.
_RANGE_SEPARATOR = re.compile(r"(?<=\d)\s+(?:-|to)\s+|\s*(?:\.\.\.?|\N{EN DASH})\s*")


def parse_whole_number(name: str, text: str) -> int:
    """Read a number such as 1000, 1,000 or 1e3. Otherwise raise a `PipelineError` about `name`."""
    word = text.strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(_NUMBER, word):
        value = Decimal(word.replace(",", ""))
        if value == int(value):
            return int(value)
    raise PipelineError(f"{name} is a whole number, not {text!r}.")


def _spread_evenly(first: int, last: int) -> list[int]:
    gaps = _VALUES_IN_A_RANGE - 1
    return [first + round((last - first) * index / gaps) for index in range(gaps + 1)]


def _parse_word(name: str, word: str) -> list[int]:
    """Read text that has no spaces: a number, a range, or several of those between commas."""
    if ends := _RANGE.fullmatch(word):
        return _spread_evenly(parse_whole_number(name, ends[1]), parse_whole_number(name, ends[2]))
    if re.fullmatch(_WITH_THOUSANDS_COMMAS, word):
        # No list has a value that starts with 0, so 1,000 is one number. 100,200 may be two.
        if ",0" not in word:
            raise PipelineError(
                f"{word!r} may be one value or several. Write {word.replace(',', '')}, or "
                f"{word.replace(',', ' ')}."
            )
        return [parse_whole_number(name, word)]
    parts = word.split(",")
    if len(parts) == 1:
        return [parse_whole_number(name, word)]
    if any(re.match(r"0\d", part) for part in parts[1:]):
        raise PipelineError(f"In {word!r}, put a space after each comma that ends a value.")
    return [value for part in parts if part for value in _parse_word(name, part)]


def parse_whole_numbers(name: str, text: str) -> list[int]:
    """Read a list of numbers. A range such as 0-100 stands for up to 11 values, evenly spread."""
    words = re.split(r",?[\s;]+", _RANGE_SEPARATOR.sub("..", text.strip(" \t,[]()")))
    values = [value for word in words if word for value in _parse_word(name, word)]
    if not values:
        raise PipelineError(f"Type some values of {name}, as in 0 100 225, or a range: 0-1000.")
    if len(values) > _MOST_VALUES:
        raise PipelineError(f"A sweep here takes up to {_MOST_VALUES} values. px.sweep takes more.")
    return list(dict.fromkeys(values))
