"""The functions with which the course's notebooks mark their exercises."""

import ast
import contextlib
import functools
import numbers
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from passexplorer.course.right_passes import acceptance_in_words, collecting_verdicts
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
        """Shows nothing, since `check` has printed the verdict, but fails under nbgrader.

        nbgrader gives full marks to a cell unless it raises or writes to stderr, so a test that
        ends in a bare `check(...)` would pass whatever the answer.
        """
        if not self and os.environ.get("NBGRADER_EXECUTION"):
            print("This answer earns no marks.", file=sys.stderr)


def require(condition: object, objection: str) -> None:
    """Rejects an answer with the message `objection`, unless `condition` is true.

    Call it inside a function that you give to `check` as the `truth`.
    """
    if not condition:
        raise Error(objection)


def passes_in(answer: object) -> list[str]:
    """Returns the passes that an answer names, as LLVM spells them, without parameters.

    Adaptors such as `function(...)` do not count. A whole pipeline such as `O2` is rejected.
    """
    items = answer if isinstance(answer, list | tuple) else [answer]
    require(all(isinstance(item, str) for item in items), "Write the names of passes in quotes.")
    known = registry.built_in()
    passes = []
    for typed in syntax.leaves(syntax.parse(",".join(map(str, items)))):
        for resolved in syntax.leaves(syntax.parse(str(names.resolve(typed, known)))):
            is_whole = any(entry.kind == "pipeline" for entry in known.find(resolved.name))
            require(
                not is_whole and resolved.base != _PIPELINE_IN_DISGUISE,
                f"{typed.name} is a whole pipeline. Name the passes themselves.",
            )
            passes.append(resolved.base)
    return passes


def one_pass(answer: object) -> str:
    """Returns the one pass that an answer names. An answer with more or fewer is rejected."""
    passes = passes_in(answer)
    require(len(passes) == 1, f"Name one pass, not {len(passes)}.")
    return passes[0]


def _require_pass_of(step: Step, answer: object) -> bool:
    """Returns True if an answer names the step's pass, and raises `Error` if it does not.

    The name may be in upper or lower case, that of the pass's class, or an older one.
    """
    given = _name_set(answer)
    require(len(given) == 1, "The answer is the name of one pass.")
    name = given.pop().lstrip("-")
    spellings = {step.name.partition("<")[0].lower(), step.class_name.lower()}
    if name.partition("<")[0].lower() in spellings:
        return True
    with contextlib.suppress(Error):
        if one_pass(name) in spellings:
            return True
    raise Error("It was another pass.")


def _name_set(typed: object) -> set[str]:
    """Returns the names in a collection or in one string, without any leading % or @."""
    if isinstance(typed, str) or not isinstance(typed, Iterable):
        typed = str(typed).replace(",", " ").split()
    return {str(name).strip().lstrip("%@") for name in typed}


def _unquoted(answer: object) -> object:
    """Returns the number, truth value or collection that a string spells, or else the answer."""
    if not isinstance(answer, str):
        return answer
    text = answer.strip()
    try:
        return _YES_OR_NO[text.lower()] if text.lower() in _YES_OR_NO else ast.literal_eval(text)
    except (SyntaxError, TypeError, ValueError):
        return answer


def _objection_from_trying(answer: object, truth: Callable[[Any], object]) -> str:
    """Calls `truth(answer)`, and returns why it rejects the answer, or "" if it accepts it."""
    try:
        return "" if truth(answer) else "That does not do what the exercise asks."
    except Error as problem:
        return str(problem) or type(problem).__name__
    # An answer may be of any type, so whatever it is handed to may raise anything.
    except Exception as problem:
        return f"Trying it raised {type(problem).__name__}: {problem}"


def _objection_from_comparing(answer: object, truth: object) -> str:
    """Returns how an answer differs from the right value, or "" if they agree."""
    if isinstance(truth, set | frozenset):
        given, wanted = _name_set(answer), _name_set(truth)
        extra, missing = len(given - wanted), len(wanted - given)
        return f"{extra} too many, and {missing} missing." if extra or missing else ""
    if isinstance(truth, str):
        if (isinstance(answer, str) and answer == truth) or _name_set(answer) == {truth}:
            return ""
        if len(_name_set(answer)) > 1 and len(_name_set(truth)) == 1:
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
    """Returns what is wrong with an answer, without giving the right one away, or ""."""

    if isinstance(truth, Step):
        truth = functools.partial(_require_pass_of, truth)

    def judge(answer: object) -> str:
        """What is wrong with an answer, or "". A callable `truth` is tried, not compared."""
        if callable(truth):
            return _objection_from_trying(answer, truth)
        return _objection_from_comparing(answer, truth)

    objection = judge(answer)
    unquoted = _unquoted(answer)
    return judge(unquoted) if objection and unquoted is not answer else objection


def check(answer: object, truth: object) -> _Mark:
    """Prints whether an answer is right, and returns a true or false value that says the same.

    `truth` is the right value, a set of names, a step whose pass the answer must name, or a
    function that takes the answer and returns whether it works. Quotes around a number make no
    difference. The answer `...` means that the student has not answered yet, and is false.
    """
    if answer is ...:
        print("Put your answer in place of the three dots, and run this cell again.")
        return _Mark(False)
    with collecting_verdicts() as verdicts:
        objection = _objection(answer, truth)
    print(f"✗ Not yet. {objection}" if objection else f"✓ {acceptance_in_words(verdicts)}")
    return _Mark(not objection)
