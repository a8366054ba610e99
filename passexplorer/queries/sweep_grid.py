"""The axes of a sweep: checks them, and lists every combination of their values."""

import dataclasses
import itertools
import os
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from passexplorer.errors import InputError, PipelineError
from passexplorer.pipeline.plugins import with_newer
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.tuning import KNOBS, Tuning


def values_of_axis(axis: Any) -> list[Any]:
    """Return the values of an axis, which may be given as just one value."""
    is_one_value = isinstance(axis, str | os.PathLike) or not isinstance(axis, Iterable)
    return [axis] if is_one_value else list(axis)


def _argument_list(value: object) -> tuple[str, ...]:
    """Return one value of `args` as words. Text is split as a shell would split it."""
    if isinstance(value, str):
        try:
            return tuple(shlex.split(value))
        except ValueError as problem:
            raise InputError(f"args: {value!r} cannot be split into words: {problem}.") from None
    words = values_of_axis(() if value is None else value)
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"args: {value!r} is not a list of a compiler's arguments.")
    return tuple(words)


def argument_lists(args: object) -> list[tuple[str, ...]]:
    """Return the compiler's arguments for each value of `args`. None gives one empty list."""
    if isinstance(args, Mapping):
        raise InputError('args is a list, as in [["-O2"], ["-O2", "-fwrapv"]].')
    values = [] if args is None else values_of_axis(args)
    return [_argument_list(value) for value in values] or [()]


class GridPoint(NamedTuple):
    """One combination of the values of a sweep's settings."""

    settings: Settings
    # The names of the settings that replace those of a trace that is swept.
    chosen: tuple[str, ...]
    knobs: dict[str, Any]
    # Its cells in the table, after that of the pipeline.
    cells: tuple[object, ...]

    def applied_to(self, base: Settings) -> Settings:
        """Return other settings with this point's values. Its flags and plugins are added."""
        return base.replace(
            tuning=dataclasses.replace(base.tuning, **self.knobs),
            flags=(*base.flags, *self.settings.flags),
            plugins=with_newer(base.plugins, self.settings.plugins),
            **{name: getattr(self.settings, name) for name in self.chosen},
        )


@dataclasses.dataclass(frozen=True)
class Grid:
    """The arguments of `sweep` that are settings of a run. An axis that is None is not swept."""

    pipelines: object
    tuning: Mapping[str, Any]
    flags: object
    targets: object
    limits: object
    plugins: object

    def __post_init__(self) -> None:
        if not isinstance(self.tuning, Mapping):
            raise PipelineError(
                'In a sweep, tuning is a dict, as in {"inliner_threshold": [0, 225]}.'
            )
        if isinstance(self.flags, Mapping):
            raise PipelineError('flags is a list, as in ["-unroll-count=2", "-unroll-count=4"].')

    def columns(self) -> dict[str, object]:
        """Return the name and the type of the column of each of a point's cells."""
        columns: dict[str, object] = {
            name: "boolean" if KNOBS[name].least is None else "Int64" for name in self.tuning
        }
        if self.flags is not None:
            columns["flags"] = str
        if self.targets is not None:
            columns["target"] = str
        return columns

    def _point(self, pipeline: object, flags: object, target: object, *values: Any) -> GridPoint:
        """Make one combination of the sweep: its settings, and the table cells that name it."""
        knobs = dict(zip(self.tuning, values, strict=True))
        settings = Settings.of(
            pipeline=pipeline,
            tuning=Tuning(**knobs),
            flags=flags,
            target=target,
            limits=self.limits,
            plugins=self.plugins,
        )
        cells: list[object] = list(values)
        if self.flags is not None:
            cells.append(shlex.join(settings.flags))
        if self.targets is not None:
            cells.append(" ".join(filter(None, vars(settings.target).values())))
        given = {"pipeline": self.pipelines, "target": target, "limits": self.limits}
        chosen = tuple(name for name, value in given.items() if value is not None)
        return GridPoint(settings, chosen, knobs, tuple(cells))

    def points(self) -> list[GridPoint]:
        """Return every combination. Raises `PipelineError` for a value that no run can take."""
        pipelines = "" if self.pipelines is None else self.pipelines
        axes = pipelines, self.flags or [()], self.targets, *self.tuning.values()
        combinations = itertools.product(*map(values_of_axis, axes))
        return [self._point(*values) for values in combinations]
