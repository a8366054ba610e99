"""The Explorer's top bar: buttons that each open a panel, the pipeline's text, and presets."""

from typing import Any

import ipywidgets as w

from passexplorer.widgets.editor import Editor
from passexplorer.widgets.knobs import KnobPanels
from passexplorer.widgets.picker import PickerParts
from passexplorer.widgets.query_panel import QueryPanel
from passexplorer.widgets.traits import KNOB_SETTINGS


def tabs(picker: PickerParts, knobs: KnobPanels, editor: Editor, queries: QueryPanel) -> list[Any]:
    """The bar, and the place below it where one panel at a time is open."""
    groups = {"Knobs": "sliders", "Target, flags": "crosshairs", "Back end": "microchip"}
    icons = {"Passes": "list", **groups, "Source": "code", "Ask": "question"}
    buttons = {name: w.ToggleButton(description=name, icon=icon) for name, icon in icons.items()}
    panels = dict(
        zip(buttons.values(), [picker.panel, *knobs.panels, editor, queries], strict=True)
    )
    holder = w.VBox(layout={"display": "none"})

    def toggled(change: Any) -> None:
        for button in panels:
            button.value &= button is change.owner or not change.new
        holder.children = [panel for button, panel in panels.items() if button.value]
        holder.layout.display = None if holder.children else "none"

    def count(_: object) -> None:
        """A closed panel says how many of its settings are not as they start."""
        for name, number in zip(groups, knobs.counts(), strict=True):
            buttons[name].description = f"{name} ({number})" if number else name

    for button in panels:
        button.observe(toggled, "value")
    knobs.observe(count, KNOB_SETTINGS)
    return [w.HBox([*panels, picker.bar], layout={"flex_flow": "row wrap"}), holder]
