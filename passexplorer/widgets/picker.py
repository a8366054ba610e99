"""The pass picker: the pipeline as text and as a list."""

import functools
from collections.abc import Callable, Sequence

import traitlets

from passexplorer.pipeline.plugins import Pipeline, Plugin, Plugins
from passexplorer.pipeline.registry import Registry, RegistryEntry
from passexplorer.pipeline.settings import Settings
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.catalogue import Catalogue
from passexplorer.widgets.parameters import ParameterForm
from passexplorer.widgets.pass_list import ListedPass, PassList
from passexplorer.widgets.traits import setting_trait

# The pipeline of each preset's button, by its label.
_PRESETS = {level: f"default<{level}>" for level in ("O0", "O1", "O2", "O3", "Os", "Oz")}
# A longer pipeline takes room from the command's field.
_LONGEST_SHORT_PIPELINE = 16


def level_of_preset(pipeline: str) -> str:
    """Return the level, such as O2, of a preset's pipeline."""
    return pipeline.removeprefix("default<").removesuffix(">")


class PickerParts:
    """The picker's three widgets, `text`, `presets` and `panel`, for their owner to lay out.

    They only report the user's input: typed text, a preset's pipeline, or an edited list. The owner
    must call `show` with the result before it returns.
    """

    def __init__(
        self,
        plugins: tuple[Plugin, ...],
        *,
        on_text: Callable[[str], None],
        on_preset: Callable[[str], None],
        on_list: Callable[[PassList], None],
    ) -> None:
        self._on_list = on_list
        self._passes = PassList()
        self._plugins = plugins
        self.text = w.Text(
            description="Pipeline", placeholder="as for opt -passes=", continuous_update=False
        )
        controls.styled(self.text, "pipeline", "monospace")
        self._presets = [
            controls.button(level, pipeline, functools.partial(on_preset, pipeline))
            for level, pipeline in _PRESETS.items()
        ]
        self._list = controls.styled(
            w.Select(description="Chosen passes", rows=5, layout={"width": "auto"}),
            "monospace",
            "chosen",
        )
        self.catalogue = Catalogue(plugins, self._add)
        self._form = ParameterForm(self._registry(), self._replace_text)
        self._buttons = [
            controls.button("Up", "Run it earlier", lambda: self._move(-1), icon="arrow-up"),
            controls.button("Down", "Run it later", lambda: self._move(1), icon="arrow-down"),
            controls.button("On/off", "Leave it out for now", self._toggle, icon="power-off"),
            controls.button("Remove", "Take it off the list", self._remove, icon="times"),
        ]
        heading = controls.group_title("Your pipeline")
        editor = w.VBox([heading, self._list, w.HBox(self._buttons), self._form])
        self.presets = controls.styled(w.HBox(self._presets), "presets")
        self.panel = w.Box([self.catalogue, editor])
        controls.styled(self.panel, "controls-panel", "pass-panel")
        controls.on_input(self.text, on_text)
        controls.on_input(self._list, lambda _: self._select(self._list.index))

    def _registry(self) -> Registry:
        rows = self.catalogue.table[["name", "scope", "kind", "parameters"]].itertuples(index=False)
        return Registry(RegistryEntry(*row) for row in rows)

    def set_plugins(self, plugins: tuple[Plugin, ...]) -> None:
        """Offer the passes of these plugins, in place of those of the plugins before."""
        if plugins != self._plugins:
            self._plugins = plugins
            self.catalogue.set_plugins(plugins)
            self._form.set_registry(self._registry())

    def show(self, passes: PassList, *, has_run: bool = True, linked_level: str = "") -> None:
        """Make the controls show a list of passes.

        A preset is lit only for a pipeline that `has_run`, or is running. `linked_level` is the
        level of the build, if the passes are those of a compile and its link.
        """
        index = self._list.index if len(passes.items) == len(self._passes.items) else None
        self._passes = passes
        self.text.value = passes.text
        controls.set_class(self.text, "long", is_on=len(passes.text) > _LONGEST_SHORT_PIPELINE)
        for button in self._presets:
            level = button.description
            is_lit = has_run and (self.text.value == _PRESETS[level] or level == linked_level)
            button.button_style = "primary" if is_lit else ""
        with self._list.hold_sync():
            self._list.options = [
                (f"{position + 1:2}. {text}" if is_on else f"off {text}", position)
                for position, (text, is_on) in enumerate(passes.items)
            ]
            self._select(len(passes.items) if index is None else index)
        for button in self._buttons:
            button.disabled = not passes.items

    def mark_command_pipeline(
        self, pipeline: str | None, *, is_changed: bool, is_linked: bool
    ) -> None:
        """Mark the preset of the command's own pipeline, and whether the user chose another.

        If the command `is_linked` with link-time optimisation, a preset changes the command.
        """
        for button in self._presets:
            preset = _PRESETS[button.description]
            controls.set_class(button, "own-preset", is_on=preset == pipeline)
            button.tooltip = f"{preset}, as in the command" if preset == pipeline else preset
            if is_linked:
                button.tooltip = f"Compile and link every file with -{button.description}"
        for widget in (self.text, self.presets):
            controls.set_class(widget, "departs", is_on=is_changed)

    def _select(self, index: int | None) -> None:
        """Select a line of the list, or the last if there are fewer, and show its parameters."""
        items = self._passes.items
        self._list.index = min(index or 0, len(items) - 1) if items else None
        self._form.show(items[self._list.index].text if items else "")

    def _splice(self, start: int, count: int, new: Sequence[ListedPass], select: int) -> None:
        """Replace `count` lines from `start` with new ones, and then select a line."""
        items = self._passes.items
        self._on_list(self._passes.with_items([*items[:start], *new, *items[start + count :]]))
        self._select(select)

    def _add(self, name: str) -> None:
        index = 0 if self._list.index is None else self._list.index + 1
        self._splice(index, 0, [ListedPass(name)], select=index)

    def _replace_text(self, text: str) -> None:
        index = self._list.index
        self._splice(index, 1, [self._passes.items[index]._replace(text=text)], select=index)

    def _move(self, offset: int) -> None:
        """Swap the selected pass with the one above (-1) or below (1), if there is one."""
        index = self._list.index
        new_index = index + offset
        if 0 <= new_index < len(self._passes.items):
            start = min(index, new_index)
            first, second = self._passes.items[start : start + 2]
            self._splice(start, 2, [second, first], select=new_index)

    def _toggle(self) -> None:
        """Switch the selected pass off, or on again."""
        index = self._list.index
        text, is_on = self._passes.items[index]
        self._splice(index, 1, [ListedPass(text, not is_on)], select=index)

    def _remove(self) -> None:
        self._splice(self._list.index, 1, [], select=self._list.index)


class Picker(w.VBox):  # type: ignore[misc]
    """Builds a pipeline from LLVM's registry: `px.Picker("mem2reg,gvn")`.

    `pipeline` is a trait that follows the user and can be set from Python. It is text or a list,
    whichever it was last given as. Passes that are switched off are not in it.
    """

    pipeline = setting_trait("pipeline")

    def __init__(self, pipeline: Pipeline = "default<O2>", *, plugins: Plugins = ()) -> None:
        set_pipeline = functools.partial(setattr, self, "pipeline")
        settings = Settings.of(pipeline=pipeline, plugins=plugins)
        self._passes = PassList()
        self._plugins = settings.plugins
        parts = self._parts = PickerParts(
            settings.plugins, on_text=set_pipeline, on_preset=set_pipeline, on_list=self._set_passes
        )
        bar = controls.styled(w.HBox([parts.text, parts.presets]), "top-bar")
        super().__init__([controls.KeysAndLinks(), bar, parts.panel])
        controls.styled(self, "explorer")
        self._set_passes(PassList().with_pipeline(settings.pipeline))

    def _set_passes(self, passes: PassList) -> None:
        """Keep and show a new pass list, and update `pipeline` to match."""
        self._passes = passes
        self._parts.show(passes)
        self.pipeline = passes.pipeline

    @traitlets.observe("pipeline")
    def _on_pipeline(self, _: object) -> None:
        """Update the pass list, the plugins and their controls after `pipeline` is assigned."""
        settings = Settings.of(pipeline=self.pipeline, plugins=self._plugins)
        self._passes = self._passes.with_pipeline(settings.pipeline)
        self._plugins = settings.plugins
        self._parts.set_plugins(self._plugins)
        self._parts.show(self._passes)

    def _ipython_display_(self) -> None:
        controls.display(self)

    def __repr__(self) -> str:
        return f"<Picker {self.pipeline!r}>"
