"""The kinds of trait that our widgets have. Each takes what `px.run` takes."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import traitlets

from passexplorer.pipeline.settings import Settings

# The Knobs edit all other settings. The picker has the pipeline, and the viewer the skipped steps.
_NOT_KNOBS = ("pipeline", "skip", "plugins", "limits", "functions")
KNOB_SETTINGS = tuple(name for name in Settings().arguments() if name not in _NOT_KNOBS)


class ConvertingTrait(traitlets.TraitType[Any, Any]):
    """A trait that passes each new value through a function, which may convert or refuse it."""

    def __init__(self, convert: Callable[[Any], object], default: object = None) -> None:
        super().__init__(default)
        self._convert = convert

    def validate(self, _: object, value: object) -> object:
        """Return the value in the form that the trait holds."""
        return self._convert(value)


class StepTrait(ConvertingTrait):
    """A viewer's step. Assigning it shows that step, even if it is the number that it has already.

    The viewer's own changes go through `set_trait`, which does not do that.
    """

    def __init__(self) -> None:
        super().__init__(as_step_number)

    def __set__(self, viewer: Any, value: Any) -> None:
        super().__set__(viewer, value)
        viewer.show_selected_step()


class ForwardingTrait(ConvertingTrait):
    """A trait that holds no value: it reads and writes one that its widget keeps elsewhere.

    So it can never disagree with that value. The widget must itself announce each change.
    """

    def __init__(
        self,
        read: Callable[[Any], object],
        write: Callable[[Any, Any], None],
        convert: Callable[[Any], object] = lambda value: value,
    ) -> None:
        super().__init__(convert)
        self._read = read
        self._write = write

    def get(self, obj: Any, cls: object = None) -> Any:
        """Read the value from where the widget keeps it."""
        return self._read(obj)

    def set(self, obj: Any, value: Any) -> None:
        """Convert a value and, if it is not the present one, write it."""
        converted = self._validate(obj, value)
        if converted != self._read(obj):
            self._write(obj, converted)


class ForwardingStepTrait(ForwardingTrait):
    """An Explorer's step. Even an unchanged value is written, since `StepTrait` acts on it."""

    def set(self, obj: Any, value: Any) -> None:
        """Convert a value, and write it."""
        self._write(obj, self._validate(obj, value))


def as_step_number(value: Any) -> int | None:
    """Convert a Step, or one of NumPy's integers, to an int. None stays None."""
    return None if value is None else operator.index(value)


def as_setting(name: str, value: object) -> object:
    """Check a value for one of the arguments of `px.run`, and return it in its usual form."""
    return Settings.of(**{name: value}).arguments()[name]


def setting_trait(name: str) -> ConvertingTrait:
    """A trait that holds one of the arguments of `px.run`."""
    default = Settings(pipeline="").arguments()[name]
    return ConvertingTrait(lambda value: as_setting(name, value), default)


def class_with_traits(name: str, traits: Mapping[str, traitlets.TraitType[Any, Any]]) -> Any:
    """Make a base class for a widget whose traits come from a table."""
    return type(name, (traitlets.HasTraits,), dict(traits))
