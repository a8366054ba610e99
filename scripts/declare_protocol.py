"""Writes TypeScript's declarations of the viewer's protocol, for `make lint` to check against."""

import inspect
import json
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from passexplorer.viewer import protocol
from passexplorer.viewer.answers import all_questions

_PLAIN = {int: "number", float: "number", str: "string", bool: "boolean", types.NoneType: "null"}
_CONSTANTS = {**_PLAIN, list: "string[]", dict: "Record<string, string>"}


def _listed(kinds: Any, separator: str = ", ") -> str:
    return separator.join(map(_type, kinds))


def _type(kind: Any) -> str:
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if kind == protocol.Question:
        return "Question"
    if origin is typing.Literal:
        return " | ".join(map(json.dumps, inner))
    if origin in (types.UnionType, typing.Union):
        return _listed(inner, " | ")
    if origin is list or (origin is tuple and inner[-1] is ...):
        return f"({_type(inner[0])})[]"
    if origin is dict:
        return f"Record<{_listed(inner)}>"
    if origin is tuple:
        return f"[{_listed(inner)}]"
    return "any" if kind is Any else _PLAIN.get(kind) or kind.__name__


def _shapes() -> Iterator[str]:
    for name, shape in vars(protocol).items():
        if typing.is_typeddict(shape):
            fields = typing.get_type_hints(shape).items()
            listed = (f"{k}{'?' * (k in shape.__optional_keys__)}: {_type(v)}" for k, v in fields)
            yield f"export type {name} = {{ {'; '.join(listed)} }};"
        elif inspect.isclass(shape) and issubclass(shape, tuple):
            listed = (f"{k}: {_type(v)}" for k, v in typing.get_type_hints(shape).items())
            yield f"export type {name} = [{', '.join(listed)}];"


def _questions() -> Iterator[str]:
    yield "export type Questions = {"
    for name, function in all_questions().items():
        hints = typing.get_type_hints(function)
        _, *parameters = inspect.signature(function).parameters
        # TypeScript would not let a question hold a question.
        kinds = [Any if hints[p] == protocol.Question else hints[p] for p in parameters]
        yield f"  {name}: {{ given: [{_listed(kinds)}]; answer: {_type(hints['return'])} }};"
    yield "};"
    yield "export type Name = keyof Questions;"
    yield 'export type QuestionOf<N extends Name> = [N, ...Questions[N]["given"]];'
    yield 'export type AnswerTo<N extends Name> = Questions[N]["answer"];'
    yield "export type Question = { [N in Name]: QuestionOf<N> }[Name];"


def declarations() -> str:
    """The whole file."""
    constants = (
        f"export const {name}: {_CONSTANTS[type(value)]};"
        for name, value in protocol.CONSTANTS.items()
    )
    return "\n".join([*constants, *_shapes(), *_questions(), ""])


if __name__ == "__main__":
    Path(protocol.__file__).with_name("static").joinpath("protocol.d.ts").write_text(declarations())
