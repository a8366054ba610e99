"""The settings that a user chooses for a run. `run`, commands, traits and forms follow them."""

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
from passexplorer.pipeline.definitions import Definer, with_pipeline_passes
from passexplorer.pipeline.labels import Label
from passexplorer.pipeline.plugins import Plugin
from passexplorer.pipeline.python_passes import Definition, PythonPass, PythonPassItem
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning


def _pipeline(pipeline: object) -> str | tuple[str, ...]:
    """Check `pipeline`, which is text or a sequence of passes' names."""
    if isinstance(pipeline, str):
        return pipeline
    if isinstance(pipeline, Iterable) and not isinstance(pipeline, set | frozenset | dict):
        items = tuple(pipeline)
        if all(isinstance(item, str) for item in items):
            return items
        for item in filter(callable, items):
            name = getattr(item, "__name__", repr(item))
            raise PipelineError(f"{name} is not a pass. Put @px.function_pass above its def.")
    raise PipelineError(f"A pipeline is text or a list of passes' names, not {pipeline!r}.")


def _check_text(name: str, given: object) -> None:
    """Raise `PipelineError` if a setting holds text that cannot be encoded for LLVM."""
    if isinstance(given, str):
        if name != "plugins" and not is_text(given):
            raise PipelineError(f"{name} has a character that is not text: {given!a}.")
    elif isinstance(given, list | tuple):
        for item in given:
            _check_text(name, item)
    elif isinstance(given, Target | Codegen):
        _check_text(name, list(vars(given).values()))


def _plugins(given: object) -> tuple[Plugin, ...]:
    """Check `plugins`, and resolve the path of each that is a file."""
    listed = plugin_files.listed(given or ())
    return tuple(
        plugin if isinstance(plugin, Definition) else plugin_files.resolve(plugin)
        for plugin in listed
    )


def _with_definitions(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `run`, with each Python pass as it is defined now."""
    definer = Definer()
    defined = dict(arguments)
    given_plugins = plugin_files.listed(arguments.get("plugins") or ())
    if given_plugins:
        defined["plugins"] = [
            definer.definition_of(plugin) if isinstance(plugin, PythonPass) else plugin
            for plugin in given_plugins
        ]
    pipeline = arguments.get("pipeline")
    if isinstance(pipeline, PythonPass | PythonPassItem):
        pipeline = [pipeline]
    if isinstance(pipeline, str):
        defined["pipeline"] = definer.prefer_python_passes(pipeline, given_plugins)
    elif isinstance(pipeline, list | tuple):
        items = map(definer.item, pipeline)
        defined["pipeline"] = [
            definer.prefer_python_passes(item, given_plugins) if isinstance(item, str) else item
            for item in items
        ]
    return defined


def _step_numbers(skip: Any) -> frozenset[int]:
    """Check `skip`, which is a collection of step numbers."""
    try:
        numbers = frozenset(map(operator.index, skip))
    except TypeError:
        raise PipelineError(f"skip is a list of step numbers, not {skip!r}.") from None
    for number in numbers:
        if not 0 <= number < 2**32:
            raise PipelineError(f"skip: there is no step {number}.")
    return numbers


def _function_names(functions: object) -> tuple[str, ...]:
    """Check `functions`, which is one name or several. None or an empty list means all."""
    if functions is None:
        return ()
    listed = [functions] if isinstance(functions, str) else functions
    if isinstance(listed, Iterable):
        names = tuple(listed)
        if all(isinstance(name, str) and name for name in names):
            return tuple(dict.fromkeys(names))
    raise PipelineError(f"functions is a function's name or a list of them, not {functions!r}.")


def _check_like(name: str, default: object) -> Callable[[object], Any]:
    """Return a check that accepts a value of the default's type, or None for the default."""

    def check(value: object) -> object:
        """The value, or the default for None. A value not of the default's type is refused."""
        kind = type(default)
        if not isinstance(value, kind) and value is not None:
            expected = kind.__name__ if kind is str else f"px.{kind.__name__}(...)"
            raise PipelineError(f"{name} takes {expected}, not {value!r}.")
        return default if value is None else value

    return check


def _target(value: object) -> Any:
    return Target(value) if isinstance(value, str) else _check_like("target", Target())(value)


def _codegen(value: object) -> Any:
    """Check `codegen`. True means the default back end, and a false value means none."""
    if not value:
        return None
    return Codegen() if value is True else _check_like("codegen", Codegen())(value)


class Switch(NamedTuple):
    """A setting that is on or off, and that a Request has under the same name."""

    opt_flag: str


def _setting(
    default: object,
    check: Callable[[Any], object],
    label: Label | None = None,
    switch: Switch | None = None,
) -> Any:
    """Declare a field of Settings. One that has a label has a single control in the form."""
    metadata = {"check": check, "label": label, "switch": switch}
    return dataclasses.field(default=default, metadata=metadata)


def _switch(title: str, help_text: str, opt_flag: str) -> Any:
    label = Label("Checks and logs", title, help_text, is_rare=True)
    return _setting(False, bool, label, Switch(opt_flag))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `run`, but for the program. `Settings.of` checks them."""

    pipeline: str | tuple[str, ...] = _setting("default<O2>", _pipeline)
    tuning: Tuning = _setting(Tuning(), _check_like("tuning", Tuning()))
    flags: tuple[str, ...] = _setting(
        (),
        lambda given: tuple(llvm_flags.tidy(given or ())),
        Label("LLVM", "Options", "As opt takes them. px.options() lists them."),
    )
    target: Target = _setting(Target(), _target)
    skip: frozenset[int] = _setting(frozenset(), _step_numbers)
    plugins: tuple[Plugin, ...] = _setting((), _plugins)
    codegen: Codegen | None = _setting(None, _codegen)
    verify_each: bool = _switch("Verify the IR", "After every pass.", "-verify-each")
    debug_logging: bool = _switch(
        "Log the pass manager", "In each step's output.", "-debug-pass-manager"
    )
    aa_pipeline: str = _setting(
        "default",
        _check_like("aa_pipeline", "default"),
        Label(
            "LLVM",
            "Alias analyses",
            "Those that passes consult, such as basic-aa,tbaa.",
            is_rare=True,
        ),
    )
    limits: Limits = _setting(DEFAULT_LIMITS, checked_limits)
    # The functions to follow, by symbol or by name in the source; empty for all.
    functions: tuple[str, ...] = _setting((), _function_names)

    def __post_init__(self) -> None:
        object.__setattr__(self, "plugins", with_pipeline_passes(self.pipeline, self.plugins))

    @classmethod
    def of(cls, **arguments: object) -> "Settings":
        """Check keyword arguments of `run`, and return the settings that they mean."""
        for name in arguments.keys() - _CHECKS.keys():
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        given = _with_definitions(arguments).items()
        for name, value in given:
            _check_text(name, value)
        checked: dict[str, Any] = {name: _CHECKS[name](value) for name, value in given}
        return cls(**checked)

    @classmethod
    def among(cls, variables: Mapping[str, object]) -> "Settings":
        """Return the settings among a function's variables. Any that it lacks has its default."""
        return cls.of(**{name: variables[name] for name in _CHECKS if name in variables})

    def arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `run` that give these settings, as a user writes them."""
        plain = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
        }
        return plain | {"skip": sorted(self.skip), "codegen": self.codegen or False}

    def to_plain(self) -> dict[str, Any]:
        """Return the settings in a form that JSON can hold."""
        plain = self.arguments() | {"plugins": [*map(str, self.plugins)]}
        plain["pipeline"] = (
            self.pipeline if isinstance(self.pipeline, str) else [*map(str, self.pipeline)]
        )
        for name, value in plain.items():
            if dataclasses.is_dataclass(value):
                plain[name] = vars(value)
        return plain

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Settings":
        """Return the settings that `to_plain` described. Their plugins' files need not exist."""
        kinds = {"tuning": Tuning, "target": Target, "codegen": Codegen, "limits": Limits}
        given = dict(plain)
        for name, value in plain.items():
            if name in kinds and value:
                given[name] = kinds[name](**value)
        plugins = tuple(map(str, given.pop("plugins")))
        return cls.of(**given).replace(plugins=plugins)

    def switches(self) -> dict[str, Any]:
        """Return the value of each setting in `SWITCHES`, by name."""
        return {name: getattr(self, name) for name in SWITCHES}

    def replace(self, **changes: Any) -> "Settings":
        """Return a copy with other values, which are not checked."""
        return dataclasses.replace(self, **changes)

    def for_snapshot(self, pipeline: str | tuple[str, ...]) -> "Settings":
        """Return settings for other passes on a module that this run printed, with its target."""
        plain = self.replace(pipeline=pipeline, target=Target(), skip=frozenset(), codegen=None)
        return plain.replace(debug_logging=False, functions=())

    @property
    def prints_at_every_step(self) -> bool:
        """Whether every step prints something, so that printing marks no step as notable."""
        return self.debug_logging


_CHECKS = {field.name: field.metadata["check"] for field in dataclasses.fields(Settings)}
SWITCHES: dict[str, Switch] = {
    field.name: field.metadata["switch"]
    for field in dataclasses.fields(Settings)
    if field.metadata["switch"]
}
SETTING_LABELS: dict[str, Label] = {
    field.name: field.metadata["label"]
    for field in dataclasses.fields(Settings)
    if field.metadata["label"]
}
