"""Traits that several widgets have. Each takes what `run` takes, and holds it in one form."""

import operator
from collections.abc import Callable
from typing import Any

import traitlets

from passexplorer.pipeline.settings import Settings

# The settings that the Knobs edit. The picker has the pipeline, and the viewer the skipped steps.
KNOB_SETTINGS = tuple(
    name for name in Settings().arguments() if name not in ("pipeline", "skip", "plugins", "limits")
)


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
    return Checked(
        lambda value: Settings.of(**{name: value}).arguments()[name],
        Settings(pipeline="").arguments()[name],
    )


# A base class with a trait for each of KNOB_SETTINGS.
KnobTraits: Any = type("KnobTraits", (traitlets.HasTraits,), {n: setting(n) for n in KNOB_SETTINGS})
