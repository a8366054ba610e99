"""What the course's notebooks mark their exercises with."""

import ast
import contextlib
import functools
import numbers
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from passexplorer.errors import Error
from passexplorer.pipeline import names, registry, syntax
from passexplorer.trace.step import Step

_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}
# LLVM lists it as a pass, and it runs most of -Oz.
_PIPELINE_IN_DISGUISE = "scc-oz-module-inliner"


class _Mark(int):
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


def passes_in(answer: object) -> list[str]:
    """The passes that an answer names, as LLVM spells them, without their parameters.

    Adaptors such as `function(...)` do not count. A whole pipeline such as `O2` is refused.
    """
    items = answer if isinstance(answer, list | tuple) else [answer]
    require(all(isinstance(item, str) for item in items), "Write the names of passes in quotes.")
    known, found = registry.built_in(), []
    for typed in syntax.leaves(syntax.parse(",".join(map(str, items)))):
        for each in syntax.leaves(syntax.parse(str(names.resolve(typed, known)))):
            is_whole = any(entry.kind == "pipeline" for entry in known.find(each.name))
            require(
                not is_whole and each.base != _PIPELINE_IN_DISGUISE,
                f"{typed.name} is a whole pipeline. Name the passes themselves.",
            )
            found.append(each.base)
    return found


def one_pass(answer: object) -> str:
    """The pass that an answer names, as `passes_in` gives it. More or fewer are refused."""
    found = passes_in(answer)
    require(len(found) == 1, f"Name one pass, not {len(found)}.")
    return found[0]


def _is_pass_of(step: Step, answer: object) -> bool:
    """Whether an answer names the step's pass: in any case, by its class, or by an older name."""
    given = _names(answer)
    require(len(given) == 1, "The answer is the name of one pass.")
    name = given.pop().lstrip("-")
    spellings = {step.name.partition("<")[0].lower(), step.class_name.lower()}
    if name.partition("<")[0].lower() in spellings:
        return True
    with contextlib.suppress(Error):
        if one_pass(name) in spellings:
            return True
    raise Error("It was another pass.")


def _names(typed: object) -> set[str]:
    """Names as a student may type them: in any collection or in one string, with % or without."""
    if isinstance(typed, str) or not isinstance(typed, Iterable):
        typed = str(typed).replace(",", " ").split()
    return {str(name).strip().lstrip("%@") for name in typed}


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

    if isinstance(truth, Step):
        truth = functools.partial(_is_pass_of, truth)

    def judge(answer: object) -> str:
        return _tried(answer, truth) if callable(truth) else _compared(answer, truth)

    objection, spelt = judge(answer), _unquoted(answer)
    return judge(spelt) if objection and spelt is not answer else objection


def check(answer: object, truth: object) -> _Mark:
    """Print whether an answer is right, and return that. An answer of `...` is none yet, and false.

    `truth` is the value that LLVM gave, a set of names, a step whose pass is to be named, or a
    function that tries the answer. Quotes around a number make no difference.
    """
    if answer is ...:
        print("Put your answer in place of the three dots, and run this cell again.")
        return _Mark(False)
    objection = _objection(answer, truth)
    print(f"✗ Not yet. {objection}" if objection else "✓ Right.")
    return _Mark(not objection)
