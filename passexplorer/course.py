"""What the course's notebooks mark their exercises with."""

import ast
import numbers
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from passexplorer.errors import Error

_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}


class Mark(int):
    """Whether an answer is right. Like a bool, it is true or false, and counts as 1 or 0."""

    def __repr__(self) -> str:
        return repr(bool(self))

    def _ipython_display_(self) -> None:
        """Nothing, since `check` has printed the verdict.

        nbgrader gives full marks to a cell unless it raises or writes to stderr, so a test that
        ends in a bare `check(...)` would pass whatever the answer.
        """
        if not self and os.environ.get("NBGRADER_EXECUTION"):
            print("This answer earns no marks.", file=sys.stderr)


def require(condition: object, objection: str) -> None:
    """In a function that tries an answer: refuse it with these words unless `condition` is true."""
    if not condition:
        raise Error(objection)


def _names(names: object) -> set[str]:
    """Names as a student may type them: in any collection or in one string, with % or without."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = str(names).replace(",", " ").split()
    return {str(name).strip().lstrip("%@") for name in names}


def _unquoted(answer: object) -> object:
    """What a string spells, if that is a number, a truth value or a collection."""
    if not isinstance(answer, str):
        return answer
    text = answer.strip()
    try:
        return _YES_OR_NO[text.lower()] if text.lower() in _YES_OR_NO else ast.literal_eval(text)
    except (SyntaxError, TypeError, ValueError):
        return answer


def _tried(answer: object, truth: Callable[[Any], object]) -> str:
    try:
        return "" if truth(answer) else "That does not do what the exercise asks."
    except Error as problem:
        return str(problem) or type(problem).__name__
    # An answer may be of any type, so whatever it is handed to may raise anything.
    except Exception as problem:
        return f"Trying it raised {type(problem).__name__}: {problem}"


def _compared(answer: object, truth: object) -> str:
    if isinstance(truth, set | frozenset):
        given, wanted = _names(answer), _names(truth)
        extra, missing = len(given - wanted), len(wanted - given)
        return f"{extra} too many, and {missing} missing." if extra or missing else ""
    if isinstance(truth, str):
        if (isinstance(answer, str) and answer == truth) or _names(answer) == {truth}:
            return ""
        if len(_names(answer)) > 1 and len(_names(truth)) == 1:
            return "The answer is one name."
        return "LLVM found something else."
    if isinstance(truth, bool | np.bool_):
        if not isinstance(answer, numbers.Number | np.bool_) or answer not in (0, 1):
            return "The answer is True or False."
    elif isinstance(truth, numbers.Number) and (
        isinstance(answer, bool) or not isinstance(answer, numbers.Number)
    ):
        return "The answer is a number."
    return "" if answer == truth else "LLVM found something else."


def _objection(answer: object, truth: object) -> str:
    """What is wrong with an answer, without giving the right one away; "" if nothing is."""

    def judge(answer: object) -> str:
        return _tried(answer, truth) if callable(truth) else _compared(answer, truth)

    objection, spelt = judge(answer), _unquoted(answer)
    return judge(spelt) if objection and spelt is not answer else objection


def check(answer: object, truth: object) -> Mark:
    """Print whether an answer is right, and return that. An answer of `...` is none yet, and false.

    `truth` is the value that LLVM gave, a set of names, or a function that tries the answer.
    Quotes around a number make no difference.
    """
    if answer is ...:
        print("Put your answer in place of the three dots, and run this cell again.")
        return Mark(False)
    objection = _objection(answer, truth)
    print(f"✗ Not yet. {objection}" if objection else "✓ Right.")
    return Mark(not objection)
