"""Lays the fields of settings out in titled groups, and marks those that have been changed."""

import functools
import html
from collections.abc import Callable
from typing import Any

from passexplorer.errors import Error
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.tuning import KNOBS
from passexplorer.support.markup import counted
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.knob_fields import (
    AUTO,
    KnobField,
    back_end_fields,
    target_fields,
    tuning_fields,
    value_in_words,
)
from passexplorer.widgets.usual_settings import UsualSettings


class _KnobRow:
    """The `box` of one field: its title, its control, its Python name, and its help or its mark."""

    def __init__(self, field: KnobField) -> None:
        self.field = field
        self.is_changed = False
        # This names the control for a screen reader. The title that is seen is in the text.
        field.control.description = field.label.title
        self._text = controls.styled(w.HTML(), "knob-text")
        self.box = controls.styled(w.HBox([field.control, self._text]), "knob", field.name)
        controls.set_class(self.box, "wide", is_on=field.is_wide)

    def show(self, arguments: dict[str, Any], usual: UsualSettings) -> None:
        """Show the field's value, what it is if left alone, and whether it differs from `usual`."""
        field = self.field
        value = field.value_for(arguments)
        usual_value = field.value_for(usual.settings.arguments())
        in_force = value_in_words(usual.values_in_force.get(field.name, ""))
        original_value = usual_value or value_in_words(usual.values_of_command.get(field.name, ""))
        # A switch that is set to what it would be anyway changes nothing.
        has_no_effect = value in ("on", "off") and value == in_force == original_value
        # Switching the back end on only shows more of what a command does, so it is no change.
        self.is_changed = value != usual_value and not has_no_effect and field.name != "codegen"
        self._show_value(value, in_force)
        controls.set_class(self.box, "departs", is_on=self.is_changed)
        note = html.escape(field.label.help)
        if field.name in KNOBS:
            default = value_in_words(KNOBS[field.name].default)
            note += f' <span class="px-knob-default">Usually {default}.</span>'
        if self.is_changed:
            if isinstance(usual_value, bool):
                original_value = value_in_words(usual_value)
            note += self._reset_line(original_value, usual)
        self._text.value = (
            f'<span class="px-knob-title">{html.escape(field.label.title)}</span>'
            f'<span class="px-knob-about"><code>{field.name}</code> {note}</span>'
        )

    def show_problem(self, problem: Any | None) -> None:
        """Put a widget that says why the field's text was refused under it, or take that away."""
        parts = [self.field.control, self._text]
        self.box.children = parts if problem is None else [*parts, problem]

    def _reset_line(self, original_value: str, usual: UsualSettings) -> str:
        """Return the HTML of the line that gives the usual value, and the way back to it."""
        if not original_value:
            words = f"This overrides {usual.title}."
        else:
            subject = "The command implies" if usual.has_command else "The default is"
            words = f"{subject} <b>{html.escape(original_value)}</b>."
        # static/settings.js has `KnobPanels.reset` called for this button.
        button = (
            f'<button class="px-reset" data-reset="{self.field.name}" '
            f'aria-label="Reset {self.field.name}">Reset</button>'
        )
        return f'<span class="px-knob-mark">{words} {button}</span>'

    def _show_value(self, value: object, in_force: str) -> None:
        """Give the control its value. While it is blank, it shows the value that the run uses."""
        control = self.field.control
        auto = f"{AUTO}: {in_force}" if in_force else AUTO
        is_menu = isinstance(control, w.Dropdown)
        with control.hold_sync():
            if is_menu and auto not in control.options:
                choices = {text: text for text in control.options.values() if text}
                control.options = {auto: "", **choices}
            elif not is_menu and self.field.argument in ("tuning", "target"):
                control.placeholder = auto
            control.value = value


def _grouped(rows: list[_KnobRow]) -> list[Any]:
    """Return the boxes of some rows, with a heading before those of each group."""
    boxes = []
    for group in dict.fromkeys(row.field.label.group for row in rows):
        boxes.append(controls.group_title(group))
        boxes += [row.box for row in rows if row.field.label.group == group]
    return boxes


class _KnobPanel:
    """The `box` of one panel: its common fields, and the rare ones behind a button."""

    def __init__(self, fields: list[KnobField]) -> None:
        self.rows = [_KnobRow(field) for field in fields]
        self._rare_rows = [row for row in self.rows if row.field.label.is_rare]
        common_rows = [row for row in self.rows if row not in self._rare_rows]
        self._changed_rare_names: set[str] = set()
        self._fold = w.ToggleButton(description=counted(len(self._rare_rows), "rare setting"))
        self._rare = controls.styled(w.GridBox(_grouped(self._rare_rows)), "knobs")
        common = controls.styled(w.GridBox(_grouped(common_rows)), "knobs")
        parts = [common, controls.styled(self._fold, "rare-knobs"), self._rare]
        self.box = controls.styled(w.VBox(parts), "controls-panel", "knob-panel")
        controls.on_input(self._fold, self._set_unfolded)
        self._set_unfolded(is_unfolded=False)

    def _set_unfolded(self, is_unfolded: bool) -> None:
        self._fold.value = is_unfolded
        self._fold.icon = "caret-down" if is_unfolded else "caret-right"
        controls.set_visible(self._rare, when=is_unfolded)

    def unfold_if_changed(self) -> None:
        """Show the rare fields, if one of them has just been changed."""
        names = {row.field.name for row in self._rare_rows if row.is_changed}
        if names - self._changed_rare_names:
            self._set_unfolded(is_unfolded=True)
        self._changed_rare_names = names
        controls.set_class(self._fold, "departs", is_on=bool(names))


class KnobPanels:
    """Three `panels` that show arguments of `px.run`: the tuning, the target and the back end.

    `on_change` is given an argument's name and its new value, and may raise to refuse that.
    """

    def __init__(self, on_change: Callable[[str, object], None]) -> None:
        self._on_change = on_change
        self._arguments = Settings().arguments()
        self._usual = UsualSettings()
        self._problem = controls.plain_text("", "problem")
        self._panels = [
            _KnobPanel(fields) for fields in (tuning_fields(), target_fields(), back_end_fields())
        ]
        self.panels = [panel.box for panel in self._panels]
        self._rows = [row for panel in self._panels for row in panel.rows]
        self._fields = [row.field for row in self._rows]
        # The field whose text was refused. That text stays for as long as its error does.
        self._refused: KnobField | None = None
        for field in self._fields:
            controls.on_input(field.control, functools.partial(self._take_input, field))

    def show(self, arguments: dict[str, Any], usual: UsualSettings | None = None) -> None:
        """Show some arguments of `px.run`, and mark those not as `usual`. New ones clear errors."""
        if arguments != self._arguments:
            self._refused = None
        self._arguments = arguments
        self._usual = usual or self._usual
        controls.set_visible(self._problem, when=self._refused is not None)
        for row in self._rows:
            row.show_problem(self._problem if row.field is self._refused else None)
            if row.field is not self._refused:
                row.show(arguments, self._usual)
        for panel in self._panels:
            panel.unfold_if_changed()

    def changed_counts(self) -> list[int]:
        """Return for each panel how many of its settings differ from the usual ones."""
        return [sum(row.is_changed for row in panel.rows) for panel in self._panels]

    def reset(self, name: str) -> None:
        """Give one field its usual value."""
        for field in self._fields:
            if field.name == name:
                self._take_input(field, field.value_for(self._usual.settings.arguments()))

    def _take_input(self, field: KnobField, typed: object) -> None:
        """Pass on what was typed. A value that is refused stays only as long as its error does."""
        self._refused = None
        try:
            value = field.from_control(self._arguments[field.argument], typed)
            self._on_change(field.argument, value)
        except Error as problem:
            self._refused = field
            self._problem.value = html.escape(f"{field.name} was not changed. {problem}")
        self.show(self._arguments)
