"""A form for a pass's parameters, made from its entry in the registry."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import ipywidgets as w

from passexplorer.errors import PipelineError
from passexplorer.pipeline import syntax
from passexplorer.pipeline.registry import Entry, Registry
from passexplorer.pipeline.syntax import Element
from passexplorer.widgets import controls


class _Field(NamedTuple):
    label: str
    widget: Any
    # The parameter that it now stands for, or "".
    word: Callable[[], str]
    owns: Callable[[str], bool]


def _choice(
    label: str, words: dict[str, str], given: list[str], *, has_default: bool = True
) -> _Field:
    value = next((word for word in reversed(given) if word in words.values()), "")
    widget = controls.choice(words, value, has_default=has_default)
    return _Field(label, widget, lambda: widget.value or "", lambda word: word in words.values())


def _setting(offered: str, given: list[str]) -> _Field:
    key, _, example = offered.partition("=")
    values = [word.partition("=")[2] for word in given if word.startswith(f"{key}=")]
    widget = controls.entry(values[-1] if values else "", example, "84px")

    def word() -> str:
        return f"{key}={widget.value.strip()}" if widget.value.strip() else ""

    return _Field(key, widget, word, lambda each: each.startswith(f"{key}="))


def _fields(entry: Entry, given: list[str]) -> list[_Field]:
    offered = entry.parameters.split(";")
    levels = [word for word in offered if re.fullmatch(r"O[0-3sz]", word)]
    # A named pipeline must be given a level.
    is_optional, words = entry.kind != "pipeline", {level: level for level in levels}
    fields = [_choice("level", words, given, has_default=is_optional)] if levels else []
    for word in offered:
        if "=" in word:
            fields.append(_setting(word, given))
        elif word not in levels and not (word.startswith("no-") and word[3:] in offered):
            off = {"off": f"no-{word}"} if f"no-{word}" in offered else {}
            fields.append(_choice(word, {"on": word, **off}, given))
    return fields


def _replaced(
    tree: Sequence[Element], new: dict[int, str], numbers: Iterator[int]
) -> list[Element]:
    """A tree with other text for the passes of these numbers."""
    return [
        Element(new.get(next(numbers), each.name))
        if each.children is None
        else Element(each.name, tuple(_replaced(each.children, new, numbers)))
        for each in tree
    ]


class ParameterForm(w.VBox):  # type: ignore[misc]
    """For an item of the picker's list, which may nest several passes. `changed` gets its text."""

    def __init__(self, registry: Registry, changed: Callable[[str], None]) -> None:
        self._registry, self._changed = registry, changed
        self._text: str | None = None
        self._tree: list[Element] = []
        # Those of its passes that have parameters, by their number among all.
        self._passes: dict[int, tuple[Element, Entry]] = {}
        self._which = controls.styled(w.Dropdown(layout={"width": "auto"}), "which-pass")
        self._rows = w.VBox(layout={"flex": "none"})
        layout = {"flex": "1.3 1 0", "max_height": "134px", "overflow": "hidden auto"}
        super().__init__([self._which, self._rows], layout=layout)
        controls.on_input(self._which, lambda _: self._draw())

    def take(self, registry: Registry) -> None:
        """Go by another registry."""
        text, self._registry, self._text = self._text, registry, None
        self.show(text or "")

    def _read(self, text: str) -> None:
        self._text = text
        try:
            self._tree = syntax.parse(text)
        except PipelineError:
            self._tree = []
        self._passes = {
            number: (leaf, entry)
            for number, leaf in enumerate(syntax.leaves(self._tree))
            for entry in self._registry.find(leaf.name)[::-1]
            if entry.parameters
        }

    def show(self, text: str) -> None:
        """The rows stay if they say this already, and so keep the focus."""
        if text != self._text:
            self._read(text)
            self._which.options = [(entry.name, n) for n, (_, entry) in self._passes.items()]
            self._which.value = next(iter(self._passes), None)
            controls.show(self._which, when=bool(self._passes) and "(" in text)
            self._draw()

    def _draw(self) -> None:
        if (number := self._which.value) is None:
            words = "It has no parameters." if self._tree else ""
            controls.replace_children(self._rows, [controls.plain(words, "help")])
            return
        leaf, entry = self._passes[number]
        given = leaf.parameters if leaf.name != entry.name else []
        fields = _fields(entry, given)
        others = [word for word in given if not any(field.owns(word) for field in fields)]

        def report(_: object) -> None:
            words = [*filter(None, (field.word() for field in fields)), *others]
            own = f"{entry.name}<{';'.join(words)}>" if words else entry.name
            self._read(
                text := syntax.unparse(_replaced(self._tree, {number: own}, itertools.count()))
            )
            self._changed(text)

        for field in fields:
            controls.on_input(field.widget, report)
        rows = [w.HBox([f.widget, w.Label(f.label)], layout={"flex": "none"}) for f in fields]
        controls.replace_children(self._rows, rows)
