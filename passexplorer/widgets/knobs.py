"""The form for the tuning knobs, the target, and LLVM's flags."""

import dataclasses
import functools
import html
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ipywidgets as w
import traitlets

from passexplorer.errors import Error
from passexplorer.pipeline.codegen import CHOICES, Codegen
from passexplorer.pipeline.flags import tidy
from passexplorer.pipeline.settings import SWITCHES, Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import KNOBS, Tuning
from passexplorer.widgets import controls
from passexplorer.widgets.numbers import whole_number
from passexplorer.widgets.traits import KNOB_SETTINGS, KnobTraits

_TRIPLES = ("host", "x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "wasm32")
_TARGET_HELP = {
    "triple": "The machine to optimise for, or host. Blank: the program's own.",
    "cpu": "Such as skylake-avx512. It replaces the one that each function names.",
    "features": "Added to the CPU's, such as +avx2,-fma.",
}


class _Field(NamedTuple):
    """A control, the trait that it edits, and the way from each to the other."""

    name: str
    help: str
    control: Any
    trait: str
    show: Callable[[Any], Any] = lambda value: value
    read: Callable[[Any, Any], Any] = lambda _, value: value


def _knob_field(name: str) -> _Field:
    is_switch = KNOBS[name].least is None

    def show(tuning: Tuning) -> str:
        value = getattr(tuning, name)
        return "" if value is None else str(int(value))

    def read(tuning: Tuning, text: str) -> Tuning:
        value = whole_number(name, text) if text.strip() else None
        changes: dict[str, Any] = {name: bool(value) if is_switch and text else value}
        return dataclasses.replace(tuning, **changes)

    if is_switch:
        control = controls.choice({"on": "1", "off": "0"})
    else:
        control = controls.entry("", controls.AS_IN_OPT, "84px")
    return _Field(name, KNOBS[name].help, control, "tuning", show, read)


def _target_field(name: str) -> _Field:
    control = controls.entry(width="170px")
    if name == "triple":
        control = w.Combobox(options=_TRIPLES, continuous_update=False, layout=control.layout)
    return _Field(
        name,
        _TARGET_HELP[name],
        controls.styled(control, "monospace"),
        "target",
        lambda target: getattr(target, name) or "",
        lambda target, text: dataclasses.replace(target, **{name: text.strip() or None}),
    )


def _other_fields() -> list[_Field]:
    flags = controls.entry(placeholder="-unroll-threshold=0")
    aliasing = "The alias analyses that passes consult, such as basic-aa,tbaa."
    box = {"indent": False, "layout": {"width": "170px", "flex": "none"}}
    return [
        _Field(
            "flags",
            "LLVM's own options. px.options() lists them.",
            flags,
            "flags",
            shlex.join,
            lambda _, text: tidy(text),
        ),
        _Field("aa_pipeline", aliasing, controls.entry(width="170px"), "aa_pipeline"),
        *(
            _Field(name, switch.help, w.Checkbox(description="on", **box), name)
            for name, switch in SWITCHES.items()
        ),
    ]


def _codegen_field(name: str) -> _Field:
    values = {str(value): value for value in CHOICES[name].flags}
    labels = {{"True": "on", "False": "off"}.get(text, text): text for text in values}

    def show(codegen: Codegen | bool) -> str:
        value = getattr(codegen, name, None)
        return "" if value is None else str(value)

    def read(codegen: Any, text: str) -> Codegen:
        return dataclasses.replace(codegen or Codegen(), **{name: values.get(text)})

    return _Field(name, CHOICES[name].help, controls.choice(labels), "codegen", show, read)


def _back_end_fields() -> list[_Field]:
    switch = w.Checkbox(description="on", indent=False, layout={"width": "84px", "flex": "none"})
    about = "Go on through the back end, to assembly."
    return [_Field("codegen", about, switch, "codegen", bool), *map(_codegen_field, CHOICES)]


def _cell(field: _Field) -> Any:
    label = w.HTML(f"<b>{html.escape(field.name)}</b> {html.escape(field.help)}")
    return controls.styled(
        w.HBox([field.control, controls.styled(label, "help")]), "knob", field.name
    )


def _grid(fields: list[_Field], problem: Any) -> Any:
    grid = controls.styled(w.GridBox([*map(_cell, fields)]), "knobs")
    return controls.styled(w.VBox([grid, problem]), "controls-panel")


class KnobPanels:
    """Three `panels` that `show` arguments of `run`. `changed` is given one's name and value."""

    def __init__(self, changed: Callable[[str, object], None]) -> None:
        self._changed, self._arguments = changed, Settings().arguments()
        self._groups = [
            [*map(_knob_field, KNOBS)],
            [*map(_target_field, _TARGET_HELP), *_other_fields()],
            _back_end_fields(),
        ]
        self._fields = [field for group in self._groups for field in group]
        self._problem = controls.plain("", "problem")
        self.panels = [_grid(fields, self._problem) for fields in self._groups]
        for field in self._fields:
            controls.on_input(field.control, functools.partial(self._read, field))

    def show(self, arguments: dict[str, Any]) -> None:
        """Make each control say this."""
        self._arguments = arguments
        controls.show(self._problem, when=False)
        self._reset(self._fields)

    def _reset(self, fields: list[_Field]) -> None:
        for field in fields:
            field.control.value = field.show(self._arguments[field.trait])

    def counts(self) -> list[int]:
        """How many settings of each panel are not as they start."""
        now, start = self._arguments, Settings().arguments()
        return [
            sum(field.show(now[field.trait]) != field.show(start[field.trait]) for field in fields)
            for fields in self._groups
        ]

    def _read(self, field: _Field, typed: object) -> None:
        """Pass on what was typed. A value that is refused stays only as long as its error does."""
        try:
            self._changed(field.trait, field.read(self._arguments[field.trait], typed))
        except Error as problem:
            self._reset([other for other in self._fields if other is not field])
            self._problem.value = html.escape(f"{field.name} was not changed. {problem}")
            controls.show(self._problem, when=True)
        else:
            self.show(self._arguments)


class Knobs(KnobTraits, w.VBox):  # type: ignore[misc]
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
        super().__init__([controls.Frame(), *self._parts.panels])
        controls.styled(self, "explorer")
        self._show(None)
        self.tuning, self.target, self.flags = tuning, target, flags

    @traitlets.observe(*KNOB_SETTINGS)
    def _show(self, _: object) -> None:
        self._parts.show({name: getattr(self, name) for name in KNOB_SETTINGS})

    def _ipython_display_(self) -> None:
        controls.display(self)

    def __repr__(self) -> str:
        return f"<Knobs {self.tuning!r}>"
