"""The controls of the form of settings. Each turns an argument of `px.run` into text, and back."""

import dataclasses
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from passexplorer.pipeline.codegen import CHOICES, Codegen
from passexplorer.pipeline.flags import tidy
from passexplorer.pipeline.labels import Label
from passexplorer.pipeline.settings import SETTING_LABELS, SWITCHES
from passexplorer.pipeline.target import TARGET_LABELS
from passexplorer.pipeline.tuning import KNOBS, Tuning
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.numbers import parse_whole_number

# What a control says while its setting is left to the compiler.
AUTO = "auto"
_TRIPLES = ("host", "x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "wasm32")
_BACK_END_SWITCH = Label("Back end", "Generate assembly", "Its passes follow the optimiser's.")


class KnobField(NamedTuple):
    """A control, the argument of `px.run` that it edits, and the way from each to the other."""

    name: str
    label: Label
    control: Any
    argument: str
    # Given the argument, returns the value for the control.
    to_control: Callable[[Any], Any] = lambda value: value
    # Given the argument and the control's value, returns the argument with that change.
    from_control: Callable[[Any, Any], Any] = lambda _, value: value
    # Whether its text is long, so that it needs a line to itself.
    is_wide: bool = False

    def value_for(self, arguments: dict[str, Any]) -> Any:
        """Return the value that the control should have for some arguments of `px.run`."""
        return self.to_control(arguments[self.argument])


def value_in_words(value: object) -> str:
    """Return a setting's value as the form spells it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value)


def _text_of(value: object) -> str:
    """Return the value of the control for a setting's value. None leaves the control blank."""
    return "" if value is None else value_in_words(value)


def _menu(values: list[Any]) -> Any:
    return w.Dropdown(options={AUTO: "", **{text: text for text in map(_text_of, values)}})


def _text_box(placeholder: str = "") -> Any:
    return controls.styled(w.Text(placeholder=placeholder, continuous_update=False), "monospace")


def _tuning_field(name: str) -> KnobField:
    """Make the field for one tuning knob: an on/off menu, or a box for a whole number."""
    is_switch = KNOBS[name].least is None

    def from_control(tuning: Tuning, text: str) -> Tuning:
        """Return the tuning with this knob set from the control's text. Blank text unsets it."""
        value: Any = None
        if text.strip():
            value = text == "on" if is_switch else parse_whole_number(name, text)
        return dataclasses.replace(tuning, **{name: value})

    return KnobField(
        name,
        KNOBS[name].label,
        _menu([True, False]) if is_switch else _text_box(AUTO),
        "tuning",
        lambda tuning: _text_of(getattr(tuning, name)),
        from_control,
    )


def tuning_fields() -> list[KnobField]:
    """Make a field for each knob of `Tuning`."""
    return [_tuning_field(name) for name in KNOBS]


def _target_field(name: str) -> KnobField:
    """Make the field for one part of the target. The triple's field suggests common ones."""
    if name == "triple":
        control = w.Combobox(options=_TRIPLES, continuous_update=False)
        controls.styled(control, "monospace")
    else:
        control = _text_box()
    return KnobField(
        name,
        TARGET_LABELS[name],
        control,
        "target",
        lambda target: getattr(target, name) or "",
        lambda target, text: dataclasses.replace(target, **{name: text.strip() or None}),
        is_wide=True,
    )


def target_fields() -> list[KnobField]:
    """Make the fields for the target, LLVM's options, the alias analyses and the switches."""
    flags = KnobField(
        "flags",
        SETTING_LABELS["flags"],
        _text_box("such as -unroll-threshold=0"),
        "flags",
        shlex.join,
        lambda _, text: tidy(text),
        is_wide=True,
    )
    alias_analyses = KnobField(
        "aa_pipeline", SETTING_LABELS["aa_pipeline"], _text_box(), "aa_pipeline", is_wide=True
    )
    switches = [
        KnobField(name, SETTING_LABELS[name], w.Checkbox(indent=False), name) for name in SWITCHES
    ]
    return [*map(_target_field, TARGET_LABELS), flags, alias_analyses, *switches]


def _codegen_field(name: str) -> KnobField:
    """Make the field for one choice of the back end, as a menu of its values."""
    values = list(CHOICES[name].flags)
    values_by_text = {_text_of(value): value for value in values}

    def to_control(codegen: Codegen | bool) -> str:
        value = getattr(codegen, name, None)
        # Python takes 1 for True, and so may a user.
        return "" if value is None else _text_of(values[values.index(value)])

    def from_control(codegen: Any, text: str) -> Codegen:
        return dataclasses.replace(codegen or Codegen(), **{name: values_by_text.get(text)})

    return KnobField(name, CHOICES[name].label, _menu(values), "codegen", to_control, from_control)


def back_end_fields() -> list[KnobField]:
    """Make the fields for the back end: the checkbox that turns it on, and then each choice."""
    switch = KnobField("codegen", _BACK_END_SWITCH, w.Checkbox(indent=False), "codegen", bool)
    return [switch, *map(_codegen_field, CHOICES)]
