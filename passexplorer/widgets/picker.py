"""The pass picker: the pipeline as text and as a list, kept in step."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as w
import traitlets

from passexplorer.errors import PipelineError
from passexplorer.pipeline import syntax, tool_lines
from passexplorer.pipeline.registry import Entry, Registry
from passexplorer.widgets import controls, parameters
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.traits import setting, share

PRESETS = ("O0", "O1", "O2", "O3", "Os", "Oz")


class _Item(NamedTuple):
    text: str
    is_on: bool = True


def _items_of(pipeline: str | list[str]) -> list[_Item]:
    if not isinstance(pipeline, str):
        return [_Item(text) for text in pipeline]
    try:
        if tool_lines.is_line(pipeline):
            return [_Item(pipeline)]
        return [_Item(str(element)) for element in syntax.parse(pipeline)]
    except PipelineError:
        # It stays as typed, and the run says what is wrong with it.
        return [_Item(pipeline)]


class PickerParts(traitlets.HasTraits):
    """The picker's `bar` and `panel`, to be laid out by a Picker or an Explorer."""

    pipeline = setting("pipeline")

    def __init__(self, pipeline: str | Sequence[str], plugins: Sequence[str | Path]) -> None:
        super().__init__()
        self._items: list[_Item] = []
        self._is_drawing = False
        self._text = controls.styled(
            controls.entry(placeholder="Passes, as for opt -passes=; or a command"), "pipeline"
        )
        self._presets = [
            controls.button(level, f"default<{level}>", functools.partial(self._preset, level))
            for level in PRESETS
        ]
        self._chosen = controls.styled(
            w.Select(rows=8, layout={"width": "auto"}), "monospace", "chosen"
        )
        self._form = w.VBox(
            layout={"flex": "1.3 1 0", "max_height": "134px", "overflow": "hidden auto"}
        )
        self.catalogue = Catalogue(plugins, self._add)
        rows = self.catalogue.table[["name", "scope", "kind", "parameters"]].itertuples(index=False)
        self._registry = Registry(Entry(*row) for row in rows)
        self._buttons = [
            controls.button("Up", "Run it earlier", lambda: self._move(-1), icon="arrow-up"),
            controls.button("Down", "Run it later", lambda: self._move(1), icon="arrow-down"),
            controls.button("On/off", "Leave it out for now", self._switch, icon="power-off"),
            controls.button("Remove", "Take it off the list", self._remove, icon="times"),
        ]
        listed = w.Box(
            [self._chosen], layout={"flex": "1 1 0", "display": "grid", "min_width": "0"}
        )
        editor = w.VBox(
            [w.HBox(self._buttons), w.HBox([listed, self._form], layout={"grid_gap": "6px"})],
            layout={"flex": "1 1 440px", "min_width": "0"},
        )
        self.bar = w.HBox([self._text, *self._presets], layout={"flex": "1 1 400px"})
        self.panel = w.HBox([self.catalogue, editor], layout={"flex_flow": "row wrap"})
        controls.styled(self.panel, "controls-panel")
        self._text.observe(self._typed, "value")
        self._chosen.observe(lambda _: self._draw_form(), "index")
        self.pipeline = pipeline
        self._draw(len(self._items) - 1)

    def _switched_on(self) -> list[str]:
        return [item.text for item in self._items if item.is_on]

    @traitlets.observe("pipeline")
    def _follow(self, _: object) -> None:
        if (items := _items_of(self.pipeline)) != [item for item in self._items if item.is_on]:
            self._items = items
            self._draw(len(items) - 1)
        self._draw_text()

    def _draw_text(self) -> None:
        text = self.pipeline if isinstance(self.pipeline, str) else ",".join(self.pipeline)
        self._is_drawing = True
        self._text.value = text
        self._is_drawing = False
        for preset in self._presets:
            preset.button_style = "primary" * (text == preset.tooltip)

    def _draw(self, index: int, *, form: bool = True) -> None:
        self._is_drawing = True
        with self._chosen.hold_sync():
            self._chosen.options = [
                (f"{position + 1:2}. {text}" if is_on else f"off {text}", position)
                for position, (text, is_on) in enumerate(self._items)
            ]
            self._chosen.index = min(max(index, 0), len(self._items) - 1) if self._items else None
        self._is_drawing = False
        for each in self._buttons:
            each.disabled = not self._items
        if form:
            self._draw_form()

    def _draw_form(self) -> None:
        if self._is_drawing:
            return
        rows: list[Any] = []
        if (index := self._chosen.index) is not None:
            text = self._items[index].text
            element = syntax.Element(text)
            entries = [
                e for e in self._registry.find(text) if e.parameters and not set(text) & set(",(")
            ]
            if entries:
                name, offered = entries[0].name, entries[0].parameters
                rows = parameters.form(
                    name, offered, element, lambda new: self._rewrite(index, new)
                )
            rows = rows or [controls.plain("It has no parameters.", "help")]
        controls.replace_children(self._form, rows)

    def _commit(self, index: int, *, form: bool = True) -> None:
        self._draw(index, form=form)
        passes = self._switched_on()
        self.pipeline = ",".join(passes) if isinstance(self.pipeline, str) else passes

    def _typed(self, change: Any) -> None:
        if not self._is_drawing:
            self.pipeline = change.new

    def _preset(self, level: str) -> None:
        self.pipeline = f"default<{level}>"

    def _add(self, name: str) -> None:
        at = 0 if self._chosen.index is None else self._chosen.index + 1
        self._items.insert(at, _Item(name))
        self._commit(at)

    def _rewrite(self, index: int, text: str) -> None:
        self._items[index] = self._items[index]._replace(text=text)
        self._commit(index, form=False)

    def _move(self, by: int) -> None:
        at = self._chosen.index
        if 0 <= at + by < len(self._items):
            self._items.insert(at + by, self._items.pop(at))
            self._commit(at + by)

    def _switch(self) -> None:
        at = self._chosen.index
        self._items[at] = self._items[at]._replace(is_on=not self._items[at].is_on)
        self._commit(at)

    def _remove(self) -> None:
        at = self._chosen.index
        del self._items[at]
        self._commit(at)


class Picker(w.VBox):  # type: ignore[misc]
    """Builds a pipeline from LLVM's registry: `px.Picker("mem2reg,gvn")`.

    `pipeline` is a trait that follows the user and can be set from Python. It is text or a list,
    whichever it was last given as. Passes that are switched off are not in it.
    """

    pipeline = setting("pipeline")

    def __init__(
        self, pipeline: str | Sequence[str] = "default<O2>", *, plugins: Sequence[str | Path] = ()
    ) -> None:
        self._parts = parts = PickerParts(pipeline, plugins)
        super().__init__([controls.Styles(), w.HBox([parts.bar]), parts.panel])
        controls.styled(self, "explorer")
        share(parts, self, ["pipeline"])

    def __repr__(self) -> str:
        return f"<Picker {self.pipeline!r}>"
