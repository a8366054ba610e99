"""Marks the methods that answer the viewer's questions about recorded data.

A question is a list: a method's name, then its arguments. The method's annotations are the one
declaration of those and of the answer. Questions that need LLVM are in probe_table.py.
"""

from collections.abc import Callable
from typing import Any, TypeVar

_Method = TypeVar("_Method", bound=Callable[..., Any])
_IS_SLOW = "is_slow_question"


def question(method: _Method) -> _Method:
    """Mark a method as a question that is answered at once."""
    setattr(method, _IS_SLOW, False)
    return method


def slow_question(method: _Method) -> _Method:
    """Mark a method as a question that must not hold the others up, as one that runs Graphviz."""
    setattr(method, _IS_SLOW, True)
    return method


def questions_of(owner: type) -> dict[str, Callable[..., Any]]:
    """The marked methods of a class, by name."""
    return {name: method for name, method in vars(owner).items() if hasattr(method, _IS_SLOW)}


def is_marked_slow(method: Callable[..., Any]) -> bool:
    """Whether a method was marked with `slow_question`."""
    return bool(getattr(method, _IS_SLOW))
