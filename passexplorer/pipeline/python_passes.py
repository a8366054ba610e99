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
_HINTS = {"int": "N", "float": "X", "str": "WORD"}
# What pipeline text can carry.
_WORD = re.compile(r"[^\s,;()<>=]+")
# Only so that an error can say that a name is one of these.
DEFINED: "weakref.WeakValueDictionary[str, PythonPass]" = weakref.WeakValueDictionary()


class Parameter(NamedTuple):
    """One that follows the function or the module. Its kind is one of `_KINDS`."""

    name: str
    kind: str
    is_required: bool


@dataclass(frozen=True)
class Definition:
    """A pass as it was when a run was asked for, with all that it refers to."""

    name: str
    word: str  # what pipeline text calls it: its name, unless that is taken
    scope: Scope
    parameters: tuple[Parameter, ...]
    summary: str
    code: bytes = field(repr=False)

    @property
    def class_name(self) -> str:
        """As native/ir/PythonPass.cpp has it."""
        return f"{self.word} (Python)"

    @property
    def offered(self) -> str:
        """Its parameters, as LLVM's registry lists a pass's."""
        own = (f"{n};no-{n}" if k == "bool" else f"{n}={_HINTS[k]}" for n, k, _ in self.parameters)
        return ";".join(own)

    def arguments(self, words: Sequence[str]) -> dict[str, object]:
        """For what stands between its angle brackets."""
        kinds, given = {each.name: each.kind for each in self.parameters}, dict[str, object]()
        takes = f" It takes <{self.offered}>." if kinds else " It takes none."
        for word in words:
            key, _, text = word.partition("=")
            is_off = key.startswith("no-")
            if (name := key.removeprefix("no-").replace("-", "_")) not in kinds:
                raise PipelineError(
                    f"{self.word} has no parameter {key!r}.{did_you_mean(name, kinds)}{takes}"
                )
            try:
                if kinds[name] == "bool":
                    given[name] = {"": True, "true": True, "false": False}[text.lower()] != is_off
                elif is_off or not text:
                    raise ValueError(word)
                else:
                    given[name] = _KINDS[kinds[name]](text)
            except (KeyError, ValueError):
                raise PipelineError(f"{self.word} cannot be given {word!r}.{takes}") from None
        for each in self.parameters:
            if each.is_required and each.name not in given:
                raise PipelineError(f"{self.word} needs its parameter {each.name}.{takes}")
        return given

    def __str__(self) -> str:
        return f"the Python pass {self.word}"


class Named(str):
    """An item of a list of passes, which knows the Python pass that it names."""

    own: "PythonPass | Definition"

    def __new__(cls, text: str, own: "PythonPass | Definition") -> "Named":
        """`text` is the pass's word, with any parameters."""
        named = super().__new__(cls, text)
        named.own = own
        return named

    def __getnewargs__(self) -> tuple[Any, ...]:
        return str(self), self.own

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True and getattr(other, "own", self.own) == self.own

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def _parameter(name: str, own: inspect.Parameter) -> Parameter | None:
    """None for one that no pipeline can spell, and that keeps its default."""
    annotation = getattr(own.annotation, "__name__", str(own.annotation)).removesuffix(" | None")
    kind = annotation if annotation in _KINDS else type(own.default).__name__
    if kind not in _KINDS and own.default is not own.empty:
        return None
    if own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD, own.POSITIONAL_ONLY) or kind not in _KINDS:
        raise PipelineError(
            f"The parameter {own.name} of {name} needs a default or an annotation that is a "
            "bool, an int, a float or a str, so that a pipeline can spell it. For anything else, "
            "use a closure."
        )
    return Parameter(own.name, kind, own.default is own.empty)


class PythonPass:
    """What `px.function_pass` and `px.module_pass` make of a function."""

    def __init__(self, function: Callable[..., object], scope: Scope) -> None:
        if not inspect.isfunction(function) and not inspect.ismethod(function):
            raise PipelineError(f"px.{scope}_pass goes above a def, and was given {function!r}.")
        functools.update_wrapper(self, function)
        self._function, self._scope = function, scope
        self._name = name = function.__name__.strip("<>")
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters:
            raise PipelineError(f"{name} must take the {scope} as its first argument.")
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise PipelineError(
                f"{name} has yield or async, so would not run. For steps, call checkpoint."
            )
        own = (_parameter(name, each) for each in parameters[1:])
        self._parameters = tuple(filter(None, own))
        DEFINED[name] = self

    def __call__(self, *unit: Any, **parameters: Any) -> Any:
        """Run on a function or a module. With parameters alone, give an item for a list."""
        if unit and isinstance(unit[0], int | float | str):
            names = [each.name for each in self._parameters]
            advice = (
                f"Name the parameter, as in {self._name}({names[0]}={unit[0]!r})."
                if names
                else "It has no parameters."
            )
            raise PipelineError(f"{self._name} runs on a {self._scope}, not {unit[0]!r}. {advice}")
        if unit:
            return self._function(*unit, **parameters)
        words = []
        for name, value in parameters.items():
            if not isinstance(value, bool) and not _WORD.fullmatch(str(value)):
                raise PipelineError(
                    f"{self._name}: {name} must be a number or a word, not {value!r}."
                )
            words.append(
                name if value is True else f"no-{name}" if value is False else f"{name}={value}"
            )
        return Named(self._name + f"<{';'.join(words)}>" * bool(words), self)

    def __repr__(self) -> str:
        return f"<{self._scope} pass {self._name}>"


def parts_of(own: PythonPass) -> tuple[str, Scope, tuple[Parameter, ...], Callable[..., object]]:
    """What the rest of the package needs of one. As properties, these would be public."""
    return own._name, own._scope, own._parameters, own._function  # noqa: SLF001


def function_pass(function: Callable[[Function], object] | Callable[..., object]) -> PythonPass:
    """Make a pass of a Python function, which is given each `px.ir.Function` in turn to edit.

        @px.function_pass
        def shifts(function, factor=8): ...

    It goes in a list of passes, as `shifts` or `shifts(factor=4)`. With `plugins=[shifts]` it may
    be named in pipeline text, as in "shifts<factor=4>". It runs in a worker, on a copy of all that
    it refers to. To try it in a cell, call it on `snapshot.function(name)`.
    """
    return PythonPass(function, "function")


def module_pass(function: Callable[[Module], object] | Callable[..., object]) -> PythonPass:
    """The same as `function_pass`, for one that is given the whole `px.ir.Module`."""
    return PythonPass(function, "module")
