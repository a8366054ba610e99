"""The Explorer's top bar, and the panels that its buttons open, each tied to the session."""

import functools

import ipywidgets as w

from passexplorer.errors import Error
from passexplorer.programs.command_lines import is_command
from passexplorer.widgets import controls
from passexplorer.widgets.keep_panel import KeepPanel
from passexplorer.widgets.knobs import KnobPanels
from passexplorer.widgets.picker import PickerParts
from passexplorer.widgets.query_panel import QueryPanel
from passexplorer.widgets.session import Session
from passexplorer.widgets.source_panel import SourcePanel
from passexplorer.widgets.state import Recorded, TypedCommand
from passexplorer.widgets.viewer import SessionViewer

_KNOB_GROUPS = {"Knobs": "sliders", "Target, flags": "crosshairs", "Back end": "microchip"}
_ICONS = {"Passes": "list", **_KNOB_GROUPS, "Source": "code", "Ask": "question", "Keep": "save"}
_LOCKED = "Read from a log: no passes to change."


class Tabs:
    """Its `parts` are the bar, and the place below it where one panel at a time is open."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._session = session
        self.picker = picker = PickerParts(
            session.state.settings.plugins,
            typed=self._typed,
            preset=self._preset,
            listed=lambda passes: session.change(lambda state: state.with_passes(passes)),
        )
        self.knobs = KnobPanels(self._set)
        self.source = SourcePanel(session, self._record)
        self.queries = QueryPanel(session, viewer, picker.catalogue)
        self.keep = KeepPanel(session, viewer)
        self._buttons = {n: w.ToggleButton(description=n, icon=icon) for n, icon in _ICONS.items()}
        panels = [picker.panel, *self.knobs.panels, self.source, self.queries, self.keep]
        self._panels = dict(zip(_ICONS, panels, strict=True))
        self._holder = controls.styled(w.VBox(layout={"display": "none"}), "open-panel")
        for name, button in self._buttons.items():
            controls.on_input(button, functools.partial(self._open, name))
        self._why_locked = controls.plain(_LOCKED, "help")
        bar = w.HBox(
            [*self._buttons.values(), picker.text, self._why_locked],
            layout={"flex_flow": "row wrap"},
        )
        self.parts = [controls.styled(bar, "top-bar"), self._holder]

        session.watch(lambda: session.state.settings.plugins, picker.take)
        session.watch(
            lambda: (session.state.passes, session.result.is_cancelled, session.state.command),
            self._show_pipeline,
        )
        session.watch(lambda: session.state.program.language == "mir", picker.catalogue.offer)
        session.watch(lambda: session.state.settings.arguments(), self._show_knobs)
        session.watch(lambda: isinstance(session.state.program, Recorded), self._lock)

    def _show_pipeline(self, _: object) -> None:
        state, has_run = self._session.state, not self._session.result.is_cancelled
        self.picker.show(state.passes, has_run=has_run, command=state.pending_command)

    def _lock(self, is_locked: bool) -> None:
        """A trace that has only its recording has no settings to change."""
        for name in ("Passes", *_KNOB_GROUPS):
            button = self._buttons[name]
            button.disabled, button.tooltip = is_locked, _LOCKED * is_locked
            if is_locked and button.value:
                self._open(name, is_open=False)
        controls.show(self.picker.text, self.picker.presets, when=not is_locked)
        controls.show(self._why_locked, when=is_locked)

    def reduce(self) -> None:
        """Open the Ask panel, and have it cut the program down."""
        self._open("Ask", is_open=True)
        self.queries.reduce()

    def open_source(self) -> None:
        """Open the Source panel."""
        self._open("Source", is_open=True)

    def _open(self, name: str, is_open: bool) -> None:
        for own, button in self._buttons.items():
            button.value = is_open and own == name
        self._holder.children = [self._panels[name]] * is_open
        self._holder.layout.display = None if is_open else "none"

    def _show_knobs(self, arguments: dict[str, object]) -> None:
        """A closed panel says how many of its settings are not as they start."""
        self.knobs.show(arguments)
        for name, number in zip(_KNOB_GROUPS, self.knobs.counts(), strict=True):
            self._buttons[name].description = f"{name} ({number})" if number else name

    def _set(self, name: str, value: object) -> None:
        self._session.change(lambda state: state.with_arguments(**{name: value}))

    def _record(self, command: str) -> None:
        self._session.change(lambda state: state.replace(command=TypedCommand(command)))

    def _typed(self, text: str) -> None:
        if is_command(text):
            self._record(text)
            return
        try:
            self._set("pipeline", text)
        except Error as problem:
            # No state can hold this text, so the bar goes back to the pipeline that has run.
            self._show_pipeline(None)
            self._session.refuse(problem)

    def _preset(self, pipeline: str) -> None:
        """A preset is the whole of its pipeline, so no step stays switched off."""
        self._session.change(lambda s: s.with_every_step().with_arguments(pipeline=pipeline))
