"""A form for a pass's parameters, made from its entry in the registry."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as w

from passexplorer.pipeline.syntax import Element
from passexplorer.widgets import controls


class _Field(NamedTuple):
    label: str
    widget: Any
    # The parameter that it now stands for, or "".
    word: Callable[[], str]
    owns: Callable[[str], bool]


def _choice(label: str, words: dict[str, str], given: list[str]) -> _Field:
    value = next((word for word in reversed(given) if word in words.values()), "")
    widget = controls.choice(words, value)
    return _Field(label, widget, lambda: str(widget.value), lambda word: word in words.values())


def _setting(offered: str, given: list[str]) -> _Field:
    key, _, example = offered.partition("=")
    values = [word.partition("=")[2] for word in given if word.startswith(f"{key}=")]
    widget = controls.entry(values[-1] if values else "", example, "84px")

    def word() -> str:
        return f"{key}={widget.value.strip()}" if widget.value.strip() else ""

    return _Field(key, widget, word, lambda each: each.startswith(f"{key}="))


def _fields(offered: list[str], given: list[str]) -> list[_Field]:
    levels = [word for word in offered if re.fullmatch(r"O[0-3sz]", word)]
    fields = [_choice("level", {level: level for level in levels}, given)] if levels else []
    for word in offered:
        if "=" in word:
            fields.append(_setting(word, given))
        elif word not in levels and not (word.startswith("no-") and word[3:] in offered):
            off = {"off": f"no-{word}"} if f"no-{word}" in offered else {}
            fields.append(_choice(word, {"on": word, **off}, given))
    return fields


def form(name: str, offered: str, element: Element, changed: Callable[[str], None]) -> list[Any]:
    """A row for each parameter of the pass `name`. `changed` is given the pass's new text."""
    given = element.parameters if element.name != name else []
    fields = _fields(offered.split(";"), given)
    others = [word for word in given if not any(field.owns(word) for field in fields)]

    def report(_: object) -> None:
        words = [*filter(None, (field.word() for field in fields)), *others]
        changed(f"{name}<{';'.join(words)}>" if words else name)

    for field in fields:
        field.widget.observe(report, "value")
    return [
        w.HBox([field.widget, w.Label(field.label)], layout={"flex": "none"}) for field in fields
    ]
