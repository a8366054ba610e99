"""Reads what a student typed: a number, a name, a line of text, or a list of those in one string.

Nothing here knows the right answer. A function returns None if the answer is not of its kind.
"""

import ast
import contextlib
import functools
import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from passexplorer.ir.names import name_of
from passexplorer.ir.values import Value

# What a word processor or a slide puts in the place of the characters on a keyboard.
_TYPESET = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2212": "-", "\u2013": "-"}
)
_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}
_WORDS_FOR_NOTHING = {"", "none", "nothing", "empty", "set()", "\u2205"}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_NUMBER_TYPE = re.compile(r"^(i\d+|half|float|double) +")
_NAME = re.compile(r'(?:label +)?([%@$]?)("[^"]*"|[-\w.$#]+)(?::|\(\))?')
_TOKEN = re.compile(r'"[^"]*"|[%@$][-\w.$]+|[\w.]+|\S')
_ONE_LETTER = re.compile(r"[A-Za-z](?![A-Za-z])")
_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_BRACKET_OR_STRING = re.compile(r"""[][(){}]|"[^"]*"|'[^']*'""")
ARROW = r"->|=>|\u2192"


class TypedName(NamedTuple):
    """A name, and the `%`, `@` or `$` that was written before it, or ""."""

    sigil: str
    name: str


def plain_text(text: str) -> str:
    """Returns text without the spaces and quotes around it, and with a keyboard's characters."""
    text = text.translate(_TYPESET).strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" and text[0] not in text[1:-1]:
        return text[1:-1].strip()
    return text


def literal_in(text: str) -> object:
    """Returns the truth value or the Python literal that a string spells, or else the string."""
    stripped = text.strip()
    if stripped.lower() in _YES_OR_NO:
        return _YES_OR_NO[stripped.lower()]
    try:
        return ast.literal_eval(stripped)
    except (SyntaxError, TypeError, ValueError):
        return text


def means_nothing(answer: object) -> bool:
    """Returns whether an answer is None, or a word such as "none" for an empty collection."""
    if isinstance(answer, str):
        return plain_text(answer).lower() in _WORDS_FOR_NOTHING
    return answer is None


def _number_in_text(text: str) -> Fraction | float | None:
    """Returns the number in text such as "7", "0x7f", "1,000", "1/3", "50%" or "i32 7"."""
    text = _NUMBER_TYPE.sub("", plain_text(text))
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    with contextlib.suppress(ValueError):
        return Fraction(int(text, 0))
    with contextlib.suppress(ValueError, ZeroDivisionError, OverflowError):
        if text.endswith("%"):
            return Fraction(text.removesuffix("%")) / 100
        if re.search("[eEnN]", text):
            # An exponent, "inf" or "nan". As a Fraction, 1e999999999 would take minutes to make.
            return number_in(float(text))
        return Fraction(text)
    return None


def number_in(answer: object) -> Fraction | float | None:
    """Returns the exact number that an answer is or spells. Only infinity and NaN stay floats."""
    if isinstance(answer, Value):
        answer = answer.constant
    if isinstance(answer, str):
        return _number_in_text(answer)
    if isinstance(answer, bool) or not isinstance(answer, numbers.Real | Decimal):
        return None
    if isinstance(answer, numbers.Rational):
        return Fraction(int(answer.numerator), int(answer.denominator))
    # A float's shortest text is what its author meant, whether it has 32 bits or 64.
    return Fraction(str(answer)) if np.isfinite(float(answer)) else float(answer)


def truth_value_in(answer: object) -> bool | None:
    """Returns True or False for such an answer as True, 0, "yes" or "false"."""
    if isinstance(answer, Value):
        answer = answer.constant
    if isinstance(answer, bool | np.bool_):
        return bool(answer)
    if isinstance(answer, str):
        word = plain_text(answer).lower().removeprefix("i1 ").rstrip(".!")
        if word in _YES_OR_NO:
            return _YES_OR_NO[word]
    number = number_in(answer)
    return bool(number) if number in (0, 1) else None


@functools.lru_cache(4096)
def _name_in_text(text: str) -> TypedName | None:
    """Returns the name in text such as "x", "%x", "for.cond:", "label %end" or "@f()"."""
    match = _NAME.fullmatch(plain_text(text))
    return TypedName(match[1], name_of(f"%{match[2]}")) if match else None


def name_in(answer: object) -> TypedName | None:
    """Returns the one name that an answer is. An unnamed value goes by its number."""
    if isinstance(answer, str | Value | numbers.Integral):
        return _name_in_text(str(answer))
    return None


def may_ignore_capitals(word: str) -> bool:
    """Returns whether a word means the same in capitals.

    That is not so of `%sum`, which is plainly a name in IR. Nor is it so of one letter, since
    many programs have both an `n` and an `N`.
    """
    return not (word.startswith(("%", "@", '"')) or _ONE_LETTER.match(word))


def tokens_of(text: str) -> list[str]:
    """Returns the words and signs of some text, so that neither spacing nor capitals count."""
    tokens = _TOKEN.findall(plain_text(text))
    return [token.lower() if may_ignore_capitals(token) else token for token in tokens]


def _with_brackets_hidden(text: str) -> str:
    """Returns text of the same length, with "_" for all that is inside brackets or quotes."""
    characters = list(text)
    depth = start = 0
    for match in _BRACKET_OR_STRING.finditer(text):
        if depth == 0:
            start = match.start()
        if match[0] in _CLOSING_BRACKETS:
            depth += 1
        elif match[0] in _CLOSING_BRACKETS.values():
            depth = max(depth - 1, 0)
        if depth == 0:
            characters[start + 1 : match.end() - 1] = "_" * (match.end() - start - 2)
    return "".join(characters)


def without_brackets(text: str) -> str:
    """Returns what is inside one pair of brackets around the whole text, or else the text."""
    text = plain_text(text)
    closing = _CLOSING_BRACKETS.get(text[:1])
    if closing and _with_brackets_hidden(text) == text[0] + "_" * (len(text) - 2) + closing:
        return text[1:-1].strip()
    return text


def split_at(separator: str, text: str) -> list[str]:
    """Returns the parts of a text between matches of a pattern, outside brackets and quotes."""
    parts = []
    start = 0
    for match in re.finditer(separator, _with_brackets_hidden(text)):
        parts.append(text[start : match.start()].strip())
        start = match.end()
    parts.append(text[start:].strip())
    return [part for part in parts if part]


def ways_to_split(text: str) -> list[list[str]]:
    """Returns each list of members that one string may stand for, with the finest split first.

    There are several, since a member may itself hold commas or spaces, as an instruction does.
    """
    inside = without_brackets(text)
    ways: list[list[str]] = []
    lines = r"[\n;]"
    commas = rf"{lines}|,"
    words = rf"{commas}|\s"
    for separator in (
        rf"{ARROW}|{words}",
        rf"{ARROW}|,? and |{words}",
        rf",? and |{commas}",
        commas,
        lines,
    ):
        members = split_at(separator, inside)
        if members not in ways:
            ways.append(members)
    return ways
