"""Writes TypeScript's declarations of the viewer's protocol, for `make lint` to check against."""

import importlib
import inspect
import json
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from passexplorer.viewer import protocol
from passexplorer.viewer.answers import all_questions
from passexplorer.viewer.script_constants import CONSTANTS

_PLAIN = {int: "number", float: "number", str: "string", bool: "boolean", types.NoneType: "null"}
_TYPES_OF_CONSTANTS = {**_PLAIN, list: "string[]", dict: "Record<string, string>"}


def _joined_types(kinds: Any, separator: str = ", ") -> str:
    """Returns several Python types in TypeScript, with a separator between them."""
    return separator.join(map(_type, kinds))


def _type(kind: Any) -> str:
    """Returns a Python type as TypeScript writes it."""
    origin = typing.get_origin(kind)
    inner = typing.get_args(kind)
    if kind == protocol.Question:
        return "Question"
    if origin is typing.Literal:
        return " | ".join(map(json.dumps, inner))
    if origin in (types.UnionType, typing.Union):
        return _joined_types(inner, " | ")
    if origin is list or (origin is tuple and inner[-1] is ...):
        return f"({_type(inner[0])})[]"
    if origin is dict:
        return f"Record<{_joined_types(inner)}>"
    if origin is tuple:
        return f"[{_joined_types(inner)}]"
    if kind is Any:
        return "any"
    return _PLAIN.get(kind, kind.__name__)


def _shapes() -> Iterator[str]:
    """Yields a declaration for each TypedDict and NamedTuple of the protocol."""
    paths = sorted(Path(protocol.__file__).parent.glob("*protocol.py"))
    modules = [importlib.import_module(f"passexplorer.viewer.{path.stem}") for path in paths]
    shapes = {name: shape for module in modules for name, shape in vars(module).items()}
    for name, shape in shapes.items():
        if typing.is_typeddict(shape):
            fields = []
            for key, kind in typing.get_type_hints(shape).items():
                optional = "?" if key in shape.__optional_keys__ else ""
                fields.append(f"{key}{optional}: {_type(kind)}")
            yield f"export type {name} = {{ {'; '.join(fields)} }};"
        elif inspect.isclass(shape) and issubclass(shape, tuple):
            hints = typing.get_type_hints(shape)
            fields = [f"{key}: {_type(kind)}" for key, kind in hints.items()]
            yield f"export type {name} = [{', '.join(fields)}];"


def _questions() -> Iterator[str]:
    """Yields the lines that declare each question's arguments and answer."""
    yield "export type Questions = {"
    for name, function in all_questions().items():
        hints = typing.get_type_hints(function)
        _, *parameters = inspect.signature(function).parameters
        # TypeScript would not let a question hold a question.
        kinds = [Any if kind == protocol.Question else kind for kind in map(hints.get, parameters)]
        yield f"  {name}: {{ given: [{_joined_types(kinds)}]; answer: {_type(hints['return'])} }};"
    yield "};"
    yield "export type Name = keyof Questions;"
    yield 'export type QuestionOf<N extends Name> = [N, ...Questions[N]["given"]];'
    yield 'export type AnswerTo<N extends Name> = Questions[N]["answer"];'
    yield "export type Question = { [N in Name]: QuestionOf<N> }[Name];"


def declarations() -> str:
    """Returns the text of protocol.d.ts."""
    constants = (
        f"export const {name}: {_TYPES_OF_CONSTANTS[type(value)]};"
        for name, value in CONSTANTS.items()
    )
    return "\n".join([*constants, *_shapes(), *_questions(), ""])


if __name__ == "__main__":
    Path(protocol.__file__).with_name("static").joinpath("protocol.d.ts").write_text(declarations())
