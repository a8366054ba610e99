"""The Explorer's top bar, and the panels that open at its side, each tied to the session."""

import functools
import html
from typing import Any

from passexplorer.errors import Error
from passexplorer.toolchains.table import is_command
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.export_panel import ExportPanel
from passexplorer.widgets.knobs import KnobPanels
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.picker import PickerParts
from passexplorer.widgets.query_panel import QueryPanel
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.source_panel import SourcePanel
from passexplorer.widgets.state import TraceWithoutProgram, TypedCommand
from passexplorer.widgets.viewer import SessionViewer

# The label and the icon of each panel's button, in order.
_KNOB_TABS = {"Knobs": "sliders", "Target": "crosshairs", "Back end": "microchip"}
_TABS = {"Passes": "list", **_KNOB_TABS, "Source": "code", "Ask": "question", "Export": "save"}


def _why_settings_are_locked(view: SessionView) -> str:
    """Why the pipeline and the knobs cannot be changed; "" if they can."""
    chosen = view.state.program
    return chosen.reason if isinstance(chosen, TraceWithoutProgram) else ""


class Tabs:
    """The `top_bar`, a column of buttons, and the place beside those where one panel is open."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._session = session
        picker = self.picker = PickerParts(
            session.view.state.settings.plugins,
            on_text=self._take_typed_text,
            on_preset=self._choose_preset,
            on_list=self._choose_passes,
        )
        self.knobs = KnobPanels(self._set_argument)
        self.source = SourcePanel(session, self._record_command)
        self.queries = QueryPanel(session, viewer, picker.catalogue)
        self.export = ExportPanel(session, viewer)
        panels = [picker.panel, *self.knobs.panels, self.source, self.queries, self.export]
        self._panels = dict(zip(_TABS, panels, strict=True))
        self._buttons = {
            name: w.ToggleButton(description=name, icon=icon) for name, icon in _TABS.items()
        }
        for name, button in self._buttons.items():
            controls.on_input(button, functools.partial(self._set_open, name))
        self._why_locked = controls.plain_text("", "help", "why-off")
        # A long reason wraps in the room that the pipeline's box has left.
        w.change_layout(self._why_locked, flex="1 1 240px")
        bar = w.HBox([picker.text, picker.presets, self._why_locked])
        self.top_bar = controls.styled(bar, "top-bar")
        self._open_panel = controls.styled(w.VBox(layout={"display": "none"}), "open-panel")
        self._bench = controls.styled(w.HBox(), "bench")

        session.watch(lambda view: view.state.settings.plugins, picker.set_plugins)
        session.watch(
            lambda view: (view.state.passes, view.result.is_cancelled, view.state.command),
            lambda _: self._show_pipeline(),
        )
        session.watch(
            lambda view: view.state.program.language == "mir", picker.catalogue.set_for_mir
        )
        session.watch(lambda view: view.state.settings.arguments(), self._show_knobs)
        session.watch(_why_settings_are_locked, self._lock_settings)

    def beside(self, viewer: SessionViewer) -> Any:
        """Return the row that has the panels' buttons, the open panel, and then the viewer."""
        buttons = controls.styled(w.VBox(list(self._buttons.values())), "panel-buttons")
        self._bench.children = [buttons, self._open_panel, viewer]
        return self._bench

    def reduce(self) -> None:
        """Open the Ask panel, and have it cut the program down."""
        self._set_open("Ask", is_open=True)
        self.queries.reduce()

    def open_source(self) -> None:
        """Open the Source panel, which closes any other."""
        self._set_open("Source", is_open=True)

    def _set_open(self, name: str, is_open: bool) -> None:
        """Open one panel, which closes any other; or close it."""
        with self._session.drawing():
            for label, button in self._buttons.items():
                button.value = is_open and label == name
            self._open_panel.children = [self._panels[name]] if is_open else []
            controls.set_visible(self._open_panel, when=is_open)
            controls.set_class(self._bench, "has-panel", is_on=is_open)

    def _show_pipeline(self) -> None:
        """Show the session's current passes, and any pending command, in the pass picker."""
        view = self._session.view
        self.picker.show(
            view.state.passes,
            has_run=not view.result.is_cancelled,
            command=view.state.pending_command,
        )

    def _show_knobs(self, arguments: dict[str, object]) -> None:
        """Show the settings. Each panel's button counts those that differ from their defaults."""
        self.knobs.show(arguments)
        for name, count in zip(_KNOB_TABS, self.knobs.changed_counts(), strict=True):
            self._buttons[name].description = f"{name} ({count})" if count else name

    def _lock_settings(self, reason: str) -> None:
        """Given a reason, show it in the place of the pipeline, and grey the settings' panels."""
        is_locked = bool(reason)
        for name in ("Passes", *_KNOB_TABS):
            button = self._buttons[name]
            button.disabled = is_locked
            button.tooltip = reason
            if is_locked and button.value:
                self._set_open(name, is_open=False)
        self._why_locked.value = html.escape(reason)
        controls.set_visible(self.picker.text, self.picker.presets, when=not is_locked)
        controls.set_visible(self._why_locked, when=is_locked)

    def _set_argument(self, name: str, value: object) -> None:
        self._session.change(lambda state: state.with_arguments(**{name: value}))

    def _choose_passes(self, passes: PassList) -> None:
        self._session.change(lambda state: state.with_passes(passes))

    def _choose_preset(self, pipeline: str) -> None:
        """Run the whole of a preset's pipeline: no step stays switched off."""
        self._session.change(
            lambda state: state.with_every_step().with_arguments(pipeline=pipeline)
        )

    def _record_command(self, command: str) -> None:
        self._session.change(lambda state: state.replace(command=TypedCommand(command)))

    def _take_typed_text(self, text: str) -> None:
        """Run what was typed in the top bar, which is a pipeline or a compiler's command."""
        if is_command(text):
            self._record_command(text)
            return
        try:
            self._set_argument("pipeline", text)
        except Error as problem:
            # No state can hold this text, so the bar goes back to the pipeline that has run.
            with self._session.drawing():
                self._show_pipeline()
            self._session.show_error(problem)
