"""`px.Knobs`: the form of settings as a widget of its own."""

import functools
from collections.abc import Sequence

import traitlets

from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.knob_form import KnobPanels
from passexplorer.widgets.traits import KNOB_SETTINGS, class_with_traits, setting_trait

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
        super().__init__([controls.KeysAndLinks(reset=self._parts.reset), *self._parts.panels])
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
