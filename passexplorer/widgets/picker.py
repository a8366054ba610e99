"""The pass picker: the pipeline as text and as a list."""

import functools
from collections.abc import Callable, Sequence

import ipywidgets as w
import traitlets

from passexplorer.pipeline.plugins import Pipeline, Plugin, Plugins
from passexplorer.pipeline.registry import Entry, Registry
from passexplorer.pipeline.settings import Settings
from passexplorer.widgets import controls
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.parameters import ParameterForm
from passexplorer.widgets.pass_list import Item, PassList
from passexplorer.widgets.traits import setting

PRESETS = ("O0", "O1", "O2", "O3", "Os", "Oz")


class PickerParts:
    """The picker's `text`, `presets` and `panel`. They `show` a list, and report choices."""

    def __init__(
        self,
        plugins: tuple[Plugin, ...],
        *,
        typed: Callable[[str], None],
        preset: Callable[[str], None],
        listed: Callable[[PassList], None],
    ) -> None:
        self._listed, self._passes = listed, PassList()
        self.text = controls.styled(
            controls.entry(placeholder="Passes, as for opt -passes=; or a command"), "pipeline"
        )
        self._presets = [
            controls.button(level, tip, functools.partial(preset, tip))
            for level, tip in ((level, f"default<{level}>") for level in PRESETS)
        ]
        self._chosen = controls.styled(
            w.Select(rows=8, layout={"width": "auto"}), "monospace", "chosen"
        )
        self.catalogue = Catalogue(plugins, self._add)
        self._plugins = plugins
        self._form = ParameterForm(self._registry(), self._rewrite)
        self._buttons = [
            controls.button("Up", "Run it earlier", lambda: self._move(-1), icon="arrow-up"),
            controls.button("Down", "Run it later", lambda: self._move(1), icon="arrow-down"),
            controls.button("On/off", "Leave it out for now", self._switch, icon="power-off"),
            controls.button("Remove", "Take it off the list", self._remove, icon="times"),
        ]
        chosen = w.Box(
            [self._chosen], layout={"flex": "1 1 0", "display": "grid", "min_width": "0"}
        )
        editor = w.VBox(
            [w.HBox(self._buttons), w.HBox([chosen, self._form], layout={"grid_gap": "6px"})],
            layout={"flex": "1 1 370px", "min_width": "0"},
        )
        self.presets = controls.styled(w.HBox(self._presets), "presets")
        self.panel = w.HBox([self.catalogue, editor], layout={"flex_flow": "row wrap"})
        controls.styled(self.panel, "controls-panel")
        controls.on_input(self.text, typed)
        controls.on_input(self._chosen, lambda _: self._choose(self._chosen.index))

    def _registry(self) -> Registry:
        rows = self.catalogue.table[["name", "scope", "kind", "parameters"]].itertuples(index=False)
        return Registry(Entry(*row) for row in rows)

    def take(self, plugins: tuple[Plugin, ...]) -> None:
        """Offer other plugins' passes."""
        if plugins != self._plugins:
            self._plugins = plugins
            self.catalogue.take(plugins)
            self._form.take(self._registry())

    def show(self, passes: PassList, *, has_run: bool = True, command: str | None = None) -> None:
        """Make the controls show a list of passes. A `command` takes its place in the text box.

        A preset is lit only for a pipeline that `has_run`, or is running.
        """
        index = self._chosen.index if len(passes.items) == len(self._passes.items) else None
        self._passes = passes
        self.text.value = passes.text if command is None else command
        for preset in self._presets:
            is_lit = has_run and self.text.value == preset.tooltip
            preset.button_style = "primary" if is_lit else ""
        with self._chosen.hold_sync():
            self._chosen.options = [
                (f"{position + 1:2}. {text}" if is_on else f"off {text}", position)
                for position, (text, is_on) in enumerate(passes.items)
            ]
            self._choose(len(passes.items) if index is None else index)
        for each in self._buttons:
            each.disabled = not passes.items

    def _choose(self, index: int | None) -> None:
        items = self._passes.items
        self._chosen.index = min(index or 0, len(items) - 1) if items else None
        self._form.show(items[self._chosen.index].text if items else "")

    def _splice(self, at: int, count: int, new: Sequence[Item], chosen: int) -> None:
        """Put some items in the place of so many, and choose one."""
        items = self._passes.items
        self._listed(self._passes.with_items([*items[:at], *new, *items[at + count :]]))
        self._choose(chosen)

    def _add(self, name: str) -> None:
        at = 0 if self._chosen.index is None else self._chosen.index + 1
        self._splice(at, 0, [Item(name)], at)

    def _rewrite(self, text: str) -> None:
        at = self._chosen.index
        self._splice(at, 1, [self._passes.items[at]._replace(text=text)], at)

    def _move(self, by: int) -> None:
        if 0 <= (to := self._chosen.index + by) < len(self._passes.items):
            first = min(to, to - by)
            self._splice(first, 2, self._passes.items[first : first + 2][::-1], to)

    def _switch(self) -> None:
        text, is_on = self._passes.items[at := self._chosen.index]
        self._splice(at, 1, [Item(text, not is_on)], at)

    def _remove(self) -> None:
        self._splice(self._chosen.index, 1, [], self._chosen.index)


class Picker(w.VBox):  # type: ignore[misc]
    """Builds a pipeline from LLVM's registry: `px.Picker("mem2reg,gvn")`.

    `pipeline` is a trait that follows the user and can be set from Python. It is text or a list,
    whichever it was last given as. Passes that are switched off are not in it.
    """

    pipeline = setting("pipeline")

    def __init__(self, pipeline: Pipeline = "default<O2>", *, plugins: Plugins = ()) -> None:
        choose = functools.partial(setattr, self, "pipeline")
        self._passes = PassList()
        settings = Settings.of(pipeline=pipeline, plugins=plugins)
        self._plugins = settings.plugins
        self._parts = parts = PickerParts(
            settings.plugins, typed=choose, preset=choose, listed=self._take
        )
        super().__init__([controls.Frame(), w.HBox([parts.text, parts.presets]), parts.panel])
        controls.styled(self, "explorer")
        self._take(PassList().following(settings.pipeline))

    def _take(self, passes: PassList) -> None:
        self._passes = passes
        self._parts.show(passes)
        self.pipeline = passes.pipeline

    @traitlets.observe("pipeline")
    def _assigned(self, _: object) -> None:
        settings = Settings.of(pipeline=self.pipeline, plugins=self._plugins)
        self._passes, self._plugins = self._passes.following(settings.pipeline), settings.plugins
        self._parts.take(self._plugins)
        self._parts.show(self._passes)

    def _ipython_display_(self) -> None:
        controls.display(self)

    def __repr__(self) -> str:
        return f"<Picker {self.pipeline!r}>"
