"""The form for the tuning knobs, the target, and LLVM's flags."""

import dataclasses
import html
import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ipywidgets as w
import traitlets

from passexplorer.errors import PipelineError
from passexplorer.pipeline.codegen import CHOICES, Codegen
from passexplorer.pipeline.flags import tidy
from passexplorer.pipeline.settings import SWITCHES
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import KNOBS, Tuning
from passexplorer.widgets import controls
from passexplorer.widgets.traits import KNOB_SETTINGS, KnobTraits, share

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


def _number(name: str, text: str) -> int | None:
    try:
        return int(text) if text.strip() else None
    except ValueError:
        raise PipelineError(f"{name} is a whole number, not {text!r}.") from None


def _knob_field(name: str) -> _Field:
    is_switch = KNOBS[name].least is None

    def show(tuning: Tuning) -> str:
        value = getattr(tuning, name)
        return "" if value is None else str(int(value))

    def read(tuning: Tuning, text: str) -> Tuning:
        value = _number(name, text)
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
    flags = controls.entry(placeholder="-unroll-threshold=0", width="170px")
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
    label = w.HTML(f"<b>{html.escape(field.name)}</b><br>{html.escape(field.help)}")
    return controls.styled(
        w.HBox([field.control, controls.styled(label, "help")]), "knob", field.name
    )


def _grid(fields: list[_Field], problem: Any) -> Any:
    grid = controls.styled(w.GridBox([*map(_cell, fields)]), "knobs")
    return controls.styled(w.VBox([grid, problem]), "controls-panel")


class KnobPanels(KnobTraits):  # type: ignore[misc]
    """Three `panels` of the form, to be laid out by Knobs or an Explorer."""

    def __init__(self) -> None:
        super().__init__()
        groups = [
            [*map(_knob_field, KNOBS)],
            [*map(_target_field, _TARGET_HELP), *_other_fields()],
            _back_end_fields(),
        ]
        self._fields = [field for group in groups for field in group]
        self._groups = groups
        self._is_drawing = False
        self._problem = controls.plain("", "problem")
        self.panels = [_grid(fields, self._problem) for fields in groups]
        for field in self._fields:
            field.control.observe(lambda _, field=field: self._read(field), "value")
        self._draw(None)

    @traitlets.observe(*KNOB_SETTINGS)
    def _draw(self, _: object) -> None:
        self._problem.layout.display = "none"
        self._is_drawing = True
        for field in self._fields:
            field.control.value = field.show(getattr(self, field.trait))
        self._is_drawing = False

    def counts(self) -> list[int]:
        """How many settings of each panel are not as they start."""
        start = KnobTraits()
        return [
            sum(f.show(getattr(self, f.trait)) != f.show(getattr(start, f.trait)) for f in fields)
            for fields in self._groups
        ]

    def _read(self, field: _Field) -> None:
        if self._is_drawing:
            return
        try:
            value = field.read(getattr(self, field.trait), field.control.value)
        except PipelineError as problem:
            self._problem.value = html.escape(str(problem))
            self._problem.layout.display = None
        else:
            self._problem.layout.display = "none"
            setattr(self, field.trait, value)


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
        self._parts = KnobPanels()
        super().__init__([controls.Styles(), *self._parts.panels])
        controls.styled(self, "explorer")
        share(self._parts, self, KNOB_SETTINGS)
        self.tuning, self.target, self.flags = tuning, target, flags

    def __repr__(self) -> str:
        return f"<Knobs {self.tuning!r}>"
