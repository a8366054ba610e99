"""Passes that are written in Python. A worker imports this, so it needs nothing that is slow."""

import functools
import inspect
import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.ir.values import Function, Module

Scope = Literal["function", "module"]
_KINDS = {"bool": bool, "int": int, "float": float, "str": str}
_PLACEHOLDERS = {"int": "N", "float": "X", "str": "WORD"}
# The values that pipeline text can carry.
_WORD = re.compile(r"[^\s,;()<>=]+")
# The name of every live Python pass, only so that an error can say that a word is one of them.
# Several passes may have one name.
DEFINED: "weakref.WeakKeyDictionary[PythonPass, str]" = weakref.WeakKeyDictionary()


class PassParameter(NamedTuple):
    """A parameter of a Python pass, after the function or module. `kind` is a key of _KINDS."""

    name: str
    kind: str
    is_required: bool


@dataclass(frozen=True)
class Definition:
    """A Python pass frozen when a run was asked for, pickled with all that it refers to."""

    name: str
    word: str  # what pipeline text calls it: its name, unless that is taken
    scope: Scope
    parameters: tuple[PassParameter, ...]
    summary: str
    code: bytes = field(repr=False)

    @property
    def class_name(self) -> str:
        """The class name of its steps, as native/ir/PythonPass.cpp reports it."""
        return f"{self.word} (Python)"

    @property
    def parameter_forms(self) -> str:
        """Its parameters in the form of LLVM's registry, such as "fast;no-fast;factor=N"."""
        forms = []
        for name, kind, _ in self.parameters:
            forms.append(f"{name};no-{name}" if kind == "bool" else f"{name}={_PLACEHOLDERS[kind]}")
        return ";".join(forms)

    def arguments(self, words: Sequence[str]) -> dict[str, object]:
        """Returns the keyword arguments that the words between its angle brackets stand for.

        Raises `PipelineError` for a parameter that is unknown, missing or of the wrong type.
        """
        kinds = {parameter.name: parameter.kind for parameter in self.parameters}
        values: dict[str, object] = {}
        usage = f" It takes <{self.parameter_forms}>." if kinds else " It takes none."
        for word in words:
            key, _, text = word.partition("=")
            is_off = key.startswith("no-")
            name = key.removeprefix("no-").replace("-", "_")
            if name not in kinds:
                raise PipelineError(
                    f"{self.word} has no parameter {key!r}.{did_you_mean(name, kinds)}{usage}"
                )
            try:
                if kinds[name] == "bool":
                    is_true = {"": True, "true": True, "false": False}[text.lower()]
                    values[name] = not is_true if is_off else is_true
                elif is_off or not text:
                    raise ValueError(word)
                else:
                    values[name] = _KINDS[kinds[name]](text)
            except (KeyError, ValueError):
                raise PipelineError(f"{self.word} cannot be given {word!r}.{usage}") from None
        for parameter in self.parameters:
            if parameter.is_required and parameter.name not in values:
                raise PipelineError(f"{self.word} needs its parameter {parameter.name}.{usage}")
        return values

    def __str__(self) -> str:
        return f"the Python pass {self.word}"


class PythonPassItem(str):
    """The text of an item in a list of passes, together with the Python pass that it names."""

    python_pass: "PythonPass | Definition"

    def __new__(cls, text: str, python_pass: "PythonPass | Definition") -> "PythonPassItem":
        """Creates the item. `text` is the pass's word, with any `<parameters>`."""
        item = super().__new__(cls, text)
        item.python_pass = python_pass
        return item

    def __getnewargs__(self) -> tuple[Any, ...]:
        return str(self), self.python_pass

    def __eq__(self, other: object) -> bool:
        if str.__eq__(self, other) is not True:
            return False
        # Plain text is equal to any item that has that text.
        return bool(getattr(other, "python_pass", self.python_pass) == self.python_pass)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def _pass_parameter(name: str, parameter: inspect.Parameter) -> PassParameter | None:
    """Describes a parameter of the pass `name`, or raises an error if it is unusable.

    It returns None for one that has a default of a type that pipeline text cannot spell.
    """
    annotation = getattr(parameter.annotation, "__name__", str(parameter.annotation))
    annotation = annotation.removesuffix(" | None")
    kind = annotation if annotation in _KINDS else type(parameter.default).__name__
    if kind not in _KINDS and parameter.default is not parameter.empty:
        return None
    has_keyword = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    if not has_keyword or kind not in _KINDS:
        raise PipelineError(
            f"The parameter {parameter.name} of {name} needs a default or an annotation that is a "
            "bool, an int, a float or a str, so that a pipeline can spell it. For anything else, "
            "use a closure."
        )
    return PassParameter(parameter.name, kind, parameter.default is parameter.empty)


class PythonPass:
    """A pass written in Python. `px.function_pass` and `px.module_pass` create one."""

    def __init__(self, function: Callable[..., object], scope: Scope) -> None:
        if not inspect.isfunction(function) and not inspect.ismethod(function):
            raise PipelineError(f"px.{scope}_pass goes above a def, and was given {function!r}.")
        functools.update_wrapper(self, function)
        name = function.__name__.strip("<>")
        self.name = name
        self.function = function
        self.scope: Scope = scope
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters:
            raise PipelineError(f"{name} must take the {scope} as its first argument.")
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise PipelineError(
                f"{name} has yield or async, so it would not run. For steps, call checkpoint."
            )
        described = (_pass_parameter(name, parameter) for parameter in parameters[1:])
        self.parameters = tuple(filter(None, described))
        DEFINED[self] = name

    def __call__(self, *unit: Any, **parameters: Any) -> Any:
        """Runs the pass on a function or a module, if it is given one.

        Given only parameters, as in `shifts(factor=4)`, it returns an item for a list of passes.
        """
        if unit and isinstance(unit[0], int | float | str):
            names = [parameter.name for parameter in self.parameters]
            advice = (
                f"Name the parameter, as in {self.name}({names[0]}={unit[0]!r})."
                if names
                else "It has no parameters."
            )
            raise PipelineError(f"{self.name} runs on a {self.scope}, not {unit[0]!r}. {advice}")
        if unit:
            return self.function(*unit, **parameters)
        words = []
        for name, value in parameters.items():
            if not isinstance(value, bool) and not _WORD.fullmatch(str(value)):
                raise PipelineError(
                    f"{self.name}: {name} must be a number or a word, not {value!r}."
                )
            if isinstance(value, bool):
                words.append(name if value else f"no-{name}")
            else:
                words.append(f"{name}={value}")
        return PythonPassItem(f"{self.name}<{';'.join(words)}>" if words else self.name, self)

    def __repr__(self) -> str:
        return f"<{self.scope} pass {self.name}>"


def function_pass(function: Callable[[Function], object] | Callable[..., object]) -> PythonPass:
    """Makes a pass of a Python function, which is given each `px.ir.Function` in turn to edit.

        @px.function_pass
        def shifts(function, factor=8): ...

    It goes in a list of passes, as `shifts` or `shifts(factor=4)`. With `plugins=[shifts]` it may
    be named in pipeline text, as in "shifts<factor=4>". It runs in a worker, on a copy of all that
    it refers to. To try it in a cell, call it on `snapshot.function(name)`.
    """
    return PythonPass(function, "function")


def module_pass(function: Callable[[Module], object] | Callable[..., object]) -> PythonPass:
    """Makes a pass of a Python function, which is given the whole `px.ir.Module` to edit.

    In every other way it is used like a `function_pass`.
    """
    return PythonPass(function, "module")
