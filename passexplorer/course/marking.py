"""The functions with which the course's notebooks mark their exercises."""

import functools
import numbers
import os
import sys
from collections.abc import Iterable
from typing import TypeVar

from passexplorer.course import trying
from passexplorer.course.collection_truths import Judge
from passexplorer.course.right_passes import acceptance_in_words, collecting_verdicts
from passexplorer.course.truths import MarkingRules, judge_for
from passexplorer.errors import Error, InputError, did_you_mean
from passexplorer.support.markup import list_briefly

Choice = TypeVar("Choice")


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


def one_of(answer: object, choices: Iterable[Choice]) -> Choice:
    """Returns the first choice that an answer names, however it is typed, or rejects the answer.

    Call it inside a function that you give to `check`. For the answer "%q" and the choices
    ["p", "q"], it returns "q". A choice is anything that `check` takes as a truth.
    """
    listed = list(choices)
    if not listed:
        raise InputError("one_of was given no choices. That is a mistake in the exercise.")
    # "sum" must not be taken for an earlier choice "Sum", so capitals count at first.
    for rules in (MarkingRules(capitals_matter=True), MarkingRules()):
        for choice in listed:
            if not judge_for(choice, rules)(answer):
                return choice
    names = dict.fromkeys(str(getattr(choice, "name", "") or choice) for choice in listed)
    suggestion = did_you_mean(answer, names) if isinstance(answer, str) else ""
    raise Error(f"The answer is one of {list_briefly(names)}.{suggestion}")


def _judge_of(truth: object, ordered: bool | None, tolerance: float) -> Judge:
    """Returns the judge that the arguments of `check` ask for, or raises `InputError`."""
    if not isinstance(ordered, bool | None):
        raise InputError(f"ordered is True or False, not {ordered!r}.")
    if not (isinstance(tolerance, numbers.Real) and 0 <= tolerance < float("inf")):
        raise InputError(f"tolerance is a number from 0 up, not {tolerance!r}.")
    if not callable(truth):
        return judge_for(truth, MarkingRules(ordered, tolerance))
    if ordered is not None or tolerance:
        raise InputError("With a function as the truth, ordered and tolerance do nothing.")
    trying.require_usable_function(truth)
    return functools.partial(trying.objection_from_trying, truth)


def check(
    answer: object, truth: object, *, ordered: bool | None = None, tolerance: float = 0
) -> _Mark:
    """Prints whether an answer is right, and returns a true or false value that says the same.

    `truth` is the right value: a number, a name, a block, an instruction, a function of the IR, a
    step, or a collection or a dict of those. How the answer is typed makes no difference. Or it is
    a Python function that takes the answer and returns whether it works.

    The members of a list may come in any order, unless `ordered` is true. A number may be out by
    `tolerance`. The answer `...` means that the student has not answered yet, and is false.

    Raises `InputError` for a truth that no answer can be compared with.
    """
    judge = _judge_of(truth, ordered, tolerance)
    if answer is ...:
        print("Put your answer in place of the three dots, and run this cell again.")
        return _Mark(False)
    with collecting_verdicts() as verdicts:
        try:
            objection = judge(answer)
        # Reading an answer may run the student's code, as reading a generator does.
        except Exception as problem:
            objection = trying.objection_to_exception(problem, answer, truth)
    print(f"✗ Not yet. {objection}" if objection else f"✓ {acceptance_in_words(verdicts)}")
    return _Mark(not objection)
