"""What the course's notebooks mark their exercises with."""

from collections.abc import Iterable

from passexplorer.errors import Error


def _names(names: object) -> set[str]:
    """Names as a student may type them: in any collection or in one string, with % or without."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = str(names).replace(",", " ").split()
    return {str(name).lstrip("%@") for name in names}


def _objection(answer: object, truth: object) -> str:
    """What is wrong with an answer, without giving the right one away; "" if nothing is."""
    if callable(truth):
        try:
            return "" if truth(answer) else "LLVM tried it, and it does not do that."
        except Error as problem:
            return str(problem)
    if isinstance(truth, set):
        given = _names(answer)
        extra, missing = len(given - truth), len(truth - given)
        return f"{extra} too many, and {missing} missing." if extra or missing else ""
    is_right = _names(answer) == {truth} if isinstance(truth, str) else answer == truth
    return "" if is_right else "LLVM found something else."


def check(answer: object, truth: object) -> None:
    """Print whether an answer is right. An answer of `...` is none yet.

    `truth` is the value that LLVM gave, a set of names, or a function that tries the answer.
    """
    if answer is ...:
        print("Put your answer in place of the three dots, and run this cell again.")
    elif objection := _objection(answer, truth):
        print(f"✗ Not yet. {objection}")
    else:
        print("✓ Right.")
