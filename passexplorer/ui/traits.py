"""Traits that several widgets have. Each takes what `run` takes, and holds it in one form."""

import operator
from collections.abc import Callable
from typing import Any

import traitlets

from passexplorer.trace.running import plan_of
from passexplorer.ui.recipes import settings_of


class Checked(traitlets.TraitType[Any, Any]):
    """A trait that holds what a function makes of the value that it is given."""

    def __init__(self, convert: Callable[[Any], object], default: object = None) -> None:
        super().__init__(default)
        self._convert = convert

    def validate(self, _: object, value: object) -> object:
        """The converted value."""
        return self._convert(value)


def step_number() -> Checked:
    """The number of a step, or None. It may be set to a Step, or to one of NumPy's integers."""
    return Checked(lambda value: None if value is None else operator.index(value))


def setting(name: str) -> Checked:
    """One of the arguments of `run`."""

    def convert(value: Any) -> object:
        return settings_of(plan_of(**{"pipeline": "", name: value}))[name]

    return Checked(convert, settings_of(plan_of(""))[name])


class Settings(traitlets.HasTraits):
    """The settings that the Knobs edit."""

    NAMES = ("tuning", "target", "flags", "codegen", "aa_pipeline", "verify_each", "debug_logging")
    tuning = setting("tuning")
    target = setting("target")
    flags = setting("flags")
    codegen = setting("codegen")
    aa_pipeline = setting("aa_pipeline")
    verify_each = setting("verify_each")
    debug_logging = setting("debug_logging")
