"""All that the user chooses for a run. This table drives `run`, commands, traits and forms."""

import dataclasses
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits, checked_limits
from passexplorer.errors import PipelineError, is_text
from passexplorer.pipeline import flags as llvm_flags
from passexplorer.pipeline import plugins as plugin_files
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.definitions import Definer, with_those_of
from passexplorer.pipeline.plugins import Plugin
from passexplorer.pipeline.python_passes import Definition, Named, PythonPass
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning


def _pipeline(pipeline: object) -> str | tuple[str, ...]:
    if isinstance(pipeline, str):
        return pipeline
    if isinstance(pipeline, Iterable) and not isinstance(pipeline, set | frozenset | dict):
        items = tuple(pipeline)
        if all(isinstance(item, str) for item in items):
            return items
        if plain := [item for item in items if callable(item)]:
            raise PipelineError(f"{plain[0]!r} is not a pass. Put @px.function_pass above its def.")
    raise PipelineError(f"A pipeline is text or a list of passes' names, not {pipeline!r}.")


def _check_text(name: str, given: object) -> None:
    """Whatever text a setting holds must be able to cross to LLVM."""
    if isinstance(given, str):
        if name != "plugins" and not is_text(given):
            raise PipelineError(f"{name} has a character that is not text: {given!a}.")
    elif isinstance(given, list | tuple | Target | Codegen):
        for each in given if isinstance(given, list | tuple) else vars(given).values():
            _check_text(name, each)


def _plugins(given: object) -> tuple[Plugin, ...]:
    own = plugin_files.listed(given or ())
    return tuple(p if isinstance(p, Definition) else plugin_files.resolve(p) for p in own)


def _with_definitions(arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments of `run` in which each Python pass is taken as it is now."""
    definer, own = Definer(), dict(arguments)
    given = plugin_files.listed(arguments.get("plugins") or ())
    if given:
        own["plugins"] = [
            definer.definition_of(p) if isinstance(p, PythonPass) else p for p in given
        ]
    pipeline = arguments.get("pipeline")
    if isinstance(pipeline, PythonPass | Named):
        pipeline = [pipeline]
    if isinstance(pipeline, str):
        own["pipeline"] = definer.preferring(pipeline, given)
    elif isinstance(pipeline, list | tuple):
        items = map(definer.item, pipeline)
        own["pipeline"] = [definer.preferring(i, given) if isinstance(i, str) else i for i in items]
    return own


def _step_numbers(skip: Any) -> frozenset[int]:
    try:
        numbers = frozenset(map(operator.index, skip))
    except TypeError:
        raise PipelineError(f"skip is a list of step numbers, not {skip!r}.") from None
    for number in numbers:
        if not 0 <= number < 2**32:
            raise PipelineError(f"skip: there is no step {number}.")
    return numbers


def _like(name: str, default: object) -> Callable[[object], Any]:
    """Accepts a value of the default's type, or None for the default."""

    def check(value: object) -> object:
        if not isinstance(value, kind := type(default)) and value is not None:
            expected = kind.__name__ if kind is str else f"px.{kind.__name__}(...)"
            raise PipelineError(f"{name} takes {expected}, not {value!r}.")
        return default if value is None else value

    return check


def _target(value: object) -> Any:
    return Target(value) if isinstance(value, str) else _like("target", Target())(value)


def _codegen(value: object) -> Any:
    return _like("codegen", Codegen())(None if value is True else value) if value else None


class Switch(NamedTuple):
    """A setting that is on or off, and that a Request has under the same name."""

    help: str
    opt_flag: str


def _setting(default: object, check: Callable[[Any], object], switch: Switch | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"check": check, "switch": switch})


def _switch(help_text: str, opt_flag: str) -> Any:
    return _setting(False, bool, Switch(help_text, opt_flag))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `run`, but for the program. `Settings.of` checks them."""

    pipeline: str | tuple[str, ...] = _setting("default<O2>", _pipeline)
    tuning: Tuning = _setting(Tuning(), _like("tuning", Tuning()))
    flags: tuple[str, ...] = _setting((), lambda given: tuple(llvm_flags.tidy(given or ())))
    target: Target = _setting(Target(), _target)
    skip: frozenset[int] = _setting(frozenset(), _step_numbers)
    plugins: tuple[Plugin, ...] = _setting((), _plugins)
    codegen: Codegen | None = _setting(None, _codegen)
    verify_each: bool = _switch("Verify the IR after every pass.", "-verify-each")
    debug_logging: bool = _switch(
        "Put the pass manager's log in each step's output.", "-debug-pass-manager"
    )
    aa_pipeline: str = _setting("default", _like("aa_pipeline", "default"))
    limits: Limits = _setting(DEFAULT_LIMITS, checked_limits)

    def __post_init__(self) -> None:
        object.__setattr__(self, "plugins", with_those_of(self.pipeline, self.plugins))

    @classmethod
    def of(cls, **arguments: object) -> "Settings":
        """The settings that these arguments of `run` mean."""
        for name in arguments.keys() - _CHECKS.keys():
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        given = _with_definitions(arguments).items()
        for name, each in given:
            _check_text(name, each)
        checked: dict[str, Any] = {name: _CHECKS[name](each) for name, each in given}
        return cls(**checked)

    @classmethod
    def among(cls, variables: Mapping[str, object]) -> "Settings":
        """The settings among a function's variables, which must include them all."""
        return cls.of(**{name: variables[name] for name in _CHECKS})

    def arguments(self) -> dict[str, Any]:
        """The other way, in the form in which a user would write them."""
        plain = {name: list(v) if isinstance(v, tuple) else v for name, v in vars(self).items()}
        return plain | {"skip": sorted(self.skip), "codegen": self.codegen or False}

    def to_plain(self) -> dict[str, Any]:
        """As JSON can hold them."""
        own = self.arguments() | {"plugins": [*map(str, self.plugins)]}
        own["pipeline"] = (
            self.pipeline if isinstance(self.pipeline, str) else [*map(str, self.pipeline)]
        )
        return {n: vars(v) if dataclasses.is_dataclass(v) else v for n, v in own.items()}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Settings":
        """The other way. The plugins need not be there."""
        kinds = {"tuning": Tuning, "target": Target, "codegen": Codegen, "limits": Limits}
        given = {n: kinds[n](**v) if n in kinds and v else v for n, v in plain.items()}
        plugins = tuple(map(str, given.pop("plugins")))
        return cls.of(**given).replace(plugins=plugins)

    def switches(self) -> dict[str, Any]:
        """The value of each of SWITCHES."""
        return {name: getattr(self, name) for name in SWITCHES}

    def replace(self, **changes: Any) -> "Settings":
        """A copy with other values, which are not checked."""
        return dataclasses.replace(self, **changes)

    def for_snapshot(self, pipeline: str | tuple[str, ...]) -> "Settings":
        """For other passes on a module that this run printed, which has its triple and CPU."""
        plain = self.replace(pipeline=pipeline, target=Target(), skip=frozenset(), codegen=None)
        return plain.replace(debug_logging=False)

    @property
    def prints_at_every_step(self) -> bool:
        """If so, that a step printed something says nothing of the step."""
        return self.debug_logging


_CHECKS = {each.name: each.metadata["check"] for each in dataclasses.fields(Settings)}
SWITCHES: dict[str, Switch] = {
    each.name: each.metadata["switch"]
    for each in dataclasses.fields(Settings)
    if each.metadata["switch"]
}
