"""Marks an answer with a function of the lecturer's, and says where an answer raised."""

import inspect
import re
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

from passexplorer.course import spellings
from passexplorer.course.right_passes import require_right
from passexplorer.errors import Error, InputError, traceback_of
from passexplorer.pipeline.python_passes import PythonPass
from passexplorer.probes.validation.verdict import Verdict

_OURS_AND_PYTHONS = (f"{Path(__file__).parents[1]}/", f"{sysconfig.get_path('stdlib')}/", "<frozen")
# An installed package, or the source of a compiled module, which is named without its folder.
_OF_A_PACKAGE = re.compile(r"/(site|dist)-packages/|\.(pyx|pxi)$")
_MOST_FRAMES = 5


def _code_of(function: object) -> CodeType | None:
    """Returns the code of a function, a method or a Python pass, and None for anything else."""
    if not callable(function):
        return None
    return getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)


def _is_library(code: CodeType) -> bool:
    """Returns whether code is Python's or a package's, and so was not written in the notebook."""
    file = code.co_filename
    return file.startswith(_OURS_AND_PYTHONS) or bool(_OF_A_PACKAGE.search(file))


def objection_to_exception(problem: BaseException, answer: object, truth: object) -> str:
    """Returns what to say of an exception from trying an answer, with the student's own lines.

    The lines begin where the answer was called, if it was. Those of `truth` are never shown.
    """
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(problem.__traceback__)]
    codes = [code for code, _ in frames]
    answers_code = _code_of(answer)
    was_answer_running = answers_code in codes
    if answers_code and was_answer_running:
        frames = frames[codes.index(answers_code) :]
    notes = getattr(problem, "__notes__", [])
    if isinstance(problem, Error):
        message = str(problem) or type(problem).__name__
        if not was_answer_running:
            return "\n".join([message, *notes])
    else:
        message = f"Trying it raised {type(problem).__name__}: {problem}".removesuffix(": ")
    places = [
        (code.co_filename, line, code.co_name)
        for code, line in frames
        if not _is_library(code) and code is not _code_of(truth)
    ]
    # A function that calls itself without end would give the same line a thousand times.
    places = list(dict.fromkeys(places[::-1]))[::-1]
    if len(places) > _MOST_FRAMES:
        places = [places[0], *places[1 - _MOST_FRAMES :]]
    return "\n".join([message, *traceback_of(places).splitlines(), *notes])


def require_usable_function(truth: Callable[..., object]) -> None:
    """Raises `InputError`, which is meant for the lecturer, if a callable cannot mark answers."""
    name = getattr(truth, "__name__", repr(truth))
    if isinstance(truth, PythonPass | type):
        kind = "a class" if isinstance(truth, type) else "a pass"
        raise InputError(
            f"This exercise's truth, {name}, is {kind}. Give a function that takes the answer, "
            "and returns whether it is right."
        )
    if inspect.isgeneratorfunction(truth) or inspect.iscoroutinefunction(truth):
        raise InputError(
            f"This exercise's truth, {name}, has yield or async, so it would accept every answer. "
            "Make it return whether the answer is right."
        )
    if _code_of(truth):
        try:
            inspect.signature(truth).bind("the answer")
        except TypeError:
            raise InputError(
                f"This exercise's truth, {name}, must take the answer as its one argument. If "
                f"its result is the truth, call it, as in {name}(...)."
            ) from None


def _try_once(truth: Callable[[Any], object], answer: object) -> str:
    """Calls `truth(answer)`, and returns why it rejects the answer, or "" if it accepts it."""
    try:
        result = truth(answer)
        if isinstance(result, Verdict):
            # Every Verdict is true, even that of a wrong change.
            require_right(result)
        return "" if result else "That does not do what the exercise asks."
    # An answer may be of any type, so whatever it is handed to may raise anything.
    except (Exception, SystemExit) as problem:
        return objection_to_exception(problem, answer, truth)


def _plainest_form(text: str) -> object:
    """Returns the number or collection that a string spells, or a name without its decoration."""
    literal = spellings.literal_in(text)
    if not isinstance(literal, str):
        return literal
    name = spellings.name_in(text)
    return name.name if name else text


def objection_from_trying(truth: Callable[[Any], object], answer: object) -> str:
    """Returns why a function rejects an answer, or "" if it accepts it.

    A string that it rejects is tried again in its plainest form, and then in small letters.
    """
    objection = _try_once(truth, answer)
    if not objection or not isinstance(answer, str):
        return objection
    plain = _plainest_form(answer)
    if not isinstance(plain, str) or plain != answer:
        objection = _try_once(truth, plain)
    is_word = isinstance(plain, str) and spellings.name_in(plain) is not None
    if objection and is_word and spellings.may_ignore_capitals(answer.strip()):
        lower = str(plain).lower()
        if lower != plain and not _try_once(truth, lower):
            return ""
    return objection
