"""A form for a pass's parameters, made from its entry in the registry."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from passexplorer.errors import PipelineError
from passexplorer.pipeline import syntax
from passexplorer.pipeline.registry import Registry, RegistryEntry
from passexplorer.pipeline.syntax import Element
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w


class _ParameterField(NamedTuple):
    """The control for one parameter of a pass."""

    label: str
    widget: Any
    # Returns the parameter as a pipeline spells it, or "" while it is left at its default.
    spelling: Callable[[], str]
    # Says whether a parameter from a pipeline's text is one that this control sets.
    handles: Callable[[str], bool]


def _menu_field(
    label: str, options: dict[str, str], current: list[str], *, has_default: bool = True
) -> _ParameterField:
    """Make the field for a choice among some spellings. The last of them in `current` is chosen."""
    spellings = options.values()
    value = next((parameter for parameter in reversed(current) if parameter in spellings), "")
    menu = controls.small_menu(options, value, has_default=has_default)
    return _ParameterField(
        label, menu, lambda: menu.value or "", lambda parameter: parameter in spellings
    )


def _value_field(offered: str, current: list[str]) -> _ParameterField:
    """Make the field for a parameter that the registry offers as KEY=EXAMPLE."""
    key, _, example = offered.partition("=")
    prefix = f"{key}="
    values = [text.removeprefix(prefix) for text in current if text.startswith(prefix)]
    box = controls.text_box(values[-1] if values else "", example, "84px")

    def spelling() -> str:
        value = box.value.strip()
        return prefix + value if value else ""

    return _ParameterField(key, box, spelling, lambda parameter: parameter.startswith(prefix))


def _fields_for(entry: RegistryEntry, current: list[str]) -> list[_ParameterField]:
    """Make a field for each parameter that a pass offers, showing those that it has now."""
    offered = entry.parameters.split(";")
    levels = {name: name for name in offered if re.fullmatch(r"O[0-3sz]", name)}
    fields = []
    if levels:
        # A named pipeline must be given a level.
        fields.append(_menu_field("level", levels, current, has_default=entry.kind != "pipeline"))
    for name in offered:
        is_negation = name.startswith("no-") and name.removeprefix("no-") in offered
        if "=" in name:
            fields.append(_value_field(name, current))
        elif name not in levels and not is_negation:
            options = {"on": name}
            if f"no-{name}" in offered:
                options["off"] = f"no-{name}"
            fields.append(_menu_field(name, options, current))
    return fields


def _with_leaf_replaced(
    tree: Sequence[Element], number: int, text: str, leaf_numbers: Iterator[int]
) -> list[Element]:
    """A copy of a pipeline's tree with other text for one pass. `leaf_numbers` counts from 0."""
    elements = []
    for element in tree:
        if element.children is None:
            elements.append(Element(text if next(leaf_numbers) == number else element.name))
        else:
            children = _with_leaf_replaced(element.children, number, text, leaf_numbers)
            elements.append(Element(element.name, tuple(children)))
    return elements


class ParameterForm(w.VBox):  # type: ignore[misc]
    """The parameters of one line of the picker's list, which may nest several passes.

    `on_change` is given the line's new text.
    """

    def __init__(self, registry: Registry, on_change: Callable[[str], None]) -> None:
        self._registry = registry
        self._on_change = on_change
        self._text: str | None = None
        self._tree: list[Element] = []
        # The line's passes that have parameters, by their number among all of its passes.
        self._passes: dict[int, tuple[Element, RegistryEntry]] = {}
        self._pass_menu = w.Dropdown(description="Parameters of", layout={"width": "auto"})
        controls.styled(self._pass_menu, "which-pass")
        self._rows = controls.styled(w.VBox(), "parameters")
        super().__init__([self._pass_menu, self._rows])
        controls.on_input(self._pass_menu, lambda _: self._draw_rows())

    def set_registry(self, registry: Registry) -> None:
        """Look passes up in another registry from now on, and draw the form again."""
        text = self._text or ""
        self._registry = registry
        self._text = None
        self.show(text)

    def show(self, text: str) -> None:
        """Show a line's parameters. If the rows show it already, they stay, and keep the focus."""
        if text == self._text:
            return
        self._parse(text)
        self._pass_menu.options = [
            (entry.name, number) for number, (_, entry) in self._passes.items()
        ]
        self._pass_menu.value = next(iter(self._passes), None)
        controls.set_visible(self._pass_menu, when=bool(self._passes) and "(" in text)
        self._draw_rows()

    def _parse(self, text: str) -> None:
        """Parse a line, and note which of its passes have parameters."""
        self._text = text
        try:
            self._tree = syntax.parse(text)
        except PipelineError:
            self._tree = []
        self._passes = {}
        for number, leaf in enumerate(syntax.leaves(self._tree)):
            entries = [entry for entry in self._registry.find(leaf.name) if entry.parameters]
            if entries:
                self._passes[number] = leaf, entries[0]

    def _draw_rows(self) -> None:
        """Show a control for each parameter of the pass that is selected in the menu."""
        number = self._pass_menu.value
        if number is None:
            message = "It has no parameters." if self._tree else ""
            controls.replace_children(self._rows, [controls.plain_text(message, "help")])
            return
        leaf, entry = self._passes[number]
        current = leaf.parameters if leaf.name != entry.name else []
        fields = _fields_for(entry, current)
        # What the registry does not know of stays as it was typed.
        unhandled = [text for text in current if not any(field.handles(text) for field in fields)]

        def report_change(_: object) -> None:
            """Rewrite the pipeline text with the controls' parameters, and report it."""
            parameters = [field.spelling() for field in fields if field.spelling()] + unhandled
            pass_text = f"{entry.name}<{';'.join(parameters)}>" if parameters else entry.name
            tree = _with_leaf_replaced(self._tree, number, pass_text, itertools.count())
            line = syntax.unparse(tree)
            self._parse(line)
            self._on_change(line)

        rows = []
        for field in fields:
            controls.on_input(field.widget, report_change)
            field.widget.description = field.label
            rows.append(controls.styled(w.HBox([field.widget, w.Label(field.label)]), "parameter"))
        controls.replace_children(self._rows, rows)
