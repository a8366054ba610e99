"""The form for the tuning knobs, the target, LLVM's flags and the back end."""

import dataclasses
import functools
import html
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import traitlets

from passexplorer.errors import Error
from passexplorer.pipeline.codegen import CHOICES, Codegen
from passexplorer.pipeline.flags import tidy
from passexplorer.pipeline.settings import SWITCHES, Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import KNOBS, Tuning
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.numbers import parse_whole_number
from passexplorer.widgets.traits import KNOB_SETTINGS, class_with_traits, setting_trait

_TRIPLES = ("host", "x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "wasm32")
_TARGET_HELP = {
    "triple": "The machine to optimise for, or host. Blank: the program's own.",
    "cpu": "Such as skylake-avx512. It replaces the one that each function names.",
    "features": "Added to the CPU's, such as +avx2,-fma.",
}
_LABELS_OF_BOOLEANS = {"True": "on", "False": "off"}


class _KnobField(NamedTuple):
    """A control, the argument of `px.run` that it edits, and the way from each to the other."""

    name: str
    help: str
    control: Any
    argument: str
    # Given the argument, returns the value for the control.
    to_control: Callable[[Any], Any] = lambda value: value
    # Given the argument and the control's value, returns the argument with that change.
    from_control: Callable[[Any, Any], Any] = lambda _, value: value

    def value_for(self, arguments: dict[str, Any]) -> Any:
        """The value that the control should have for some arguments of `px.run`."""
        return self.to_control(arguments[self.argument])


def _tuning_field(name: str) -> _KnobField:
    """The form field for one tuning knob: an on/off menu, or a box for a whole number."""
    is_switch = KNOBS[name].least is None

    def to_control(tuning: Tuning) -> str:
        value = getattr(tuning, name)
        return "" if value is None else str(int(value))

    def from_control(tuning: Tuning, text: str) -> Tuning:
        """The tuning with this knob set from the control's text. Blank text unsets it."""
        value: Any = None
        if text.strip():
            number = parse_whole_number(name, text)
            value = bool(number) if is_switch else number
        return dataclasses.replace(tuning, **{name: value})

    if is_switch:
        control = controls.small_menu({"on": "1", "off": "0"})
    else:
        control = controls.text_box("", controls.DEFAULT_LABEL, "84px")
    return _KnobField(name, KNOBS[name].help, control, "tuning", to_control, from_control)


def _target_field(name: str) -> _KnobField:
    """The form field for one part of the target. The triple's field suggests common ones."""
    if name == "triple":
        layout = {"width": "170px", "flex": "none"}
        control = w.Combobox(options=_TRIPLES, continuous_update=False, layout=layout)
        controls.styled(control, "monospace")
    else:
        control = controls.text_box(width="170px")
    return _KnobField(
        name,
        _TARGET_HELP[name],
        control,
        "target",
        lambda target: getattr(target, name) or "",
        lambda target, text: dataclasses.replace(target, **{name: text.strip() or None}),
    )


def _checkbox(width: str) -> Any:
    return w.Checkbox(description="on", indent=False, layout={"width": width, "flex": "none"})


def _flag_fields() -> list[_KnobField]:
    """The fields for LLVM's options, the alias analyses, and switches such as verify_each."""
    flags = _KnobField(
        "flags",
        "LLVM's own options. px.options() lists them.",
        controls.text_box(placeholder="-unroll-threshold=0"),
        "flags",
        shlex.join,
        lambda _, text: tidy(text),
    )
    alias_analyses = _KnobField(
        "aa_pipeline",
        "The alias analyses that passes consult, such as basic-aa,tbaa.",
        controls.text_box(width="170px"),
        "aa_pipeline",
    )
    switches = [
        _KnobField(name, switch.help, _checkbox("170px"), name) for name, switch in SWITCHES.items()
    ]
    return [flags, alias_analyses, *switches]


def _codegen_field(name: str) -> _KnobField:
    """The form field for one code generation choice, as a menu of its values."""
    values_by_text = {str(value): value for value in CHOICES[name].flags}
    options = {_LABELS_OF_BOOLEANS.get(text, text): text for text in values_by_text}

    def to_control(codegen: Codegen | bool) -> str:
        value = getattr(codegen, name, None)
        return "" if value is None else str(value)

    def from_control(codegen: Any, text: str) -> Codegen:
        return dataclasses.replace(codegen or Codegen(), **{name: values_by_text.get(text)})

    menu = controls.small_menu(options)
    return _KnobField(name, CHOICES[name].help, menu, "codegen", to_control, from_control)


def _back_end_fields() -> list[_KnobField]:
    """The form fields for the back end: the checkbox that turns it on, then each choice."""
    help_text = "Go on through the back end, to assembly."
    switch = _KnobField("codegen", help_text, _checkbox("84px"), "codegen", bool)
    return [switch, *map(_codegen_field, CHOICES)]


def _labelled(field: _KnobField) -> Any:
    """Make a box with a field's control, and its name and help beside that."""
    label = w.HTML(f"<b>{html.escape(field.name)}</b> {html.escape(field.help)}")
    box = w.HBox([field.control, controls.styled(label, "help")])
    return controls.styled(box, "knob", field.name)


def _panel(fields: list[_KnobField], error_line: Any) -> Any:
    grid = controls.styled(w.GridBox([_labelled(field) for field in fields]), "knobs")
    return controls.styled(w.VBox([grid, error_line]), "controls-panel")


class KnobPanels:
    """Three `panels` that show arguments of `px.run`: the tuning, the target and the back end.

    `on_change` is given an argument's name and its new value, and may raise to refuse that.
    """

    def __init__(self, on_change: Callable[[str, object], None]) -> None:
        self._on_change = on_change
        self._arguments = Settings().arguments()
        self._fields_by_panel = [
            [_tuning_field(name) for name in KNOBS],
            [*map(_target_field, _TARGET_HELP), *_flag_fields()],
            _back_end_fields(),
        ]
        self._fields = [field for fields in self._fields_by_panel for field in fields]
        self._problem = controls.plain_text("", "problem")
        self.panels = [_panel(fields, self._problem) for fields in self._fields_by_panel]
        for field in self._fields:
            controls.on_input(field.control, functools.partial(self._take_input, field))

    def show(self, arguments: dict[str, Any]) -> None:
        """Make the controls show some arguments of `px.run`, and clear any error."""
        self._arguments = arguments
        controls.set_visible(self._problem, when=False)
        self._reset(self._fields)

    def _reset(self, fields: list[_KnobField]) -> None:
        for field in fields:
            field.control.value = field.value_for(self._arguments)

    def changed_counts(self) -> list[int]:
        """For each panel, how many of its settings differ from their defaults."""
        defaults = Settings().arguments()
        return [
            sum(field.value_for(self._arguments) != field.value_for(defaults) for field in fields)
            for fields in self._fields_by_panel
        ]

    def _take_input(self, field: _KnobField, typed: object) -> None:
        """Pass on what was typed. A value that is refused stays only as long as its error does."""
        try:
            value = field.from_control(self._arguments[field.argument], typed)
            self._on_change(field.argument, value)
        except Error as problem:
            self._reset([other for other in self._fields if other is not field])
            self._problem.value = html.escape(f"{field.name} was not changed. {problem}")
            controls.set_visible(self._problem, when=True)
        else:
            self.show(self._arguments)


_KnobTraits = class_with_traits("KnobTraits", {name: setting_trait(name) for name in KNOB_SETTINGS})


class Knobs(_KnobTraits, w.VBox):  # type: ignore[misc,valid-type]
    """A form for the settings of `run`: `px.Knobs()`.

    `tuning`, `target`, `flags`, `codegen`, `aa_pipeline` and the switches are traits, named as in
    `run`, that follow the user and can be set from Python.
    """

    def __init__(
        self,
        *,
        tuning: Tuning | None = None,
        target: Target | str | None = None,
        flags: Sequence[str] = (),
    ) -> None:
        self._parts = KnobPanels(functools.partial(setattr, self))
        super().__init__([controls.KeysAndLinks(), *self._parts.panels])
        controls.styled(self, "explorer")
        self._show_traits(None)
        self.tuning = tuning
        self.target = target
        self.flags = flags

    @traitlets.observe(*KNOB_SETTINGS)
    def _show_traits(self, _: object) -> None:
        self._parts.show({name: getattr(self, name) for name in KNOB_SETTINGS})

    def _ipython_display_(self) -> None:
        controls.display(self)

    def __repr__(self) -> str:
        return f"<Knobs {self.tuning!r}>"
