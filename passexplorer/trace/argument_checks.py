"""Refuses an argument of the wrong type, going by the annotations of a class's public methods."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple, SupportsIndex, TypeVar

import numpy as np

from passexplorer.errors import InputError
from passexplorer.ir.values import Value

_Class = TypeVar("_Class", bound=type)


class _Rule(NamedTuple):
    """What a parameter takes: in words, and as a test of an argument."""

    description: str
    accepts: Callable[[object], bool]


def _is_name(argument: object) -> bool:
    """Whether an argument can name a function or value: text, a number or an IR object."""
    return isinstance(argument, str | Integral | Value)


def _is_switch(argument: object) -> bool:
    """Whether an argument can stand for True or False."""
    return argument is None or isinstance(argument, Integral | np.bool_)


def _is_collection(argument: object) -> bool:
    """Whether an argument is iterable, and is not text."""
    return np.iterable(argument) and not isinstance(argument, str | bytes)


# A parameter with any other annotation, such as a path or Limits, is checked where it is used.
_RULES: dict[object, _Rule] = {
    bool: _Rule("True or False", _is_switch),
    int: _Rule("a whole number", lambda argument: isinstance(argument, Integral)),
    str: _Rule("text", _is_name),
    str | None: _Rule("text", lambda argument: argument is None or _is_name(argument)),
    Sequence[str] | None: _Rule(
        'a list of names, such as ["main"]',
        lambda argument: isinstance(argument, str | None) or _is_collection(argument),
    ),
    Iterable[SupportsIndex] | None: _Rule(
        "several, as in trace[10:40] or [5]",
        lambda argument: argument is None or _is_collection(argument),
    ),
}


def _with_checks(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a method so that it checks each argument whose annotation has a rule."""
    parameters = inspect.signature(method).parameters.values()
    rules = {
        parameter.name: _RULES[parameter.annotation]
        for parameter in parameters
        if parameter.annotation in _RULES
    }
    positional = [
        parameter.name
        for parameter in parameters
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD
    ]

    @functools.wraps(method)
    def checked(*args: object, **keywords: object) -> object:
        """Call the method, or raise an InputError if an argument breaks the rule for its name."""
        for name, argument in (*zip(positional, args, strict=False), *keywords.items()):
            if name in rules and not rules[name].accepts(argument):
                raise InputError(
                    f"In {method.__name__}(), {name} takes {rules[name].description}, "
                    f"not {reprlib.repr(argument)}."
                )
        return method(*args, **keywords)

    return checked


def checks_arguments(cls: _Class) -> _Class:
    """Make each public method of a class raise `InputError` for an argument of the wrong type."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, _with_checks(member))
    return cls
