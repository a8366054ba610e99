"""The panels that open at the Explorer's side, and the buttons that open them."""

import functools
from typing import Any

from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.export_panel import ExportPanel
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.query_panel import QueryPanel
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.source_panel import SourcePanel
from passexplorer.widgets.top_bar import TopBar, why_settings_are_locked

# The label and the icon of each panel's button, in order.
_KNOB_TABS = {"Knobs": "sliders", "Target": "crosshairs", "Back end": "microchip"}
_TABS = {"Passes": "list", **_KNOB_TABS, "Program": "code", "Ask": "question", "Export": "save"}


class Tabs:
    """The `top_bar`, a column of buttons, and the place beside those where one panel is open."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._session = session
        self._buttons = {
            name: w.ToggleButton(description=name, icon=icon) for name, icon in _TABS.items()
        }
        self.bar = TopBar(session, self._show_counts)
        self.top_bar = self.bar.row
        picker = self.picker = self.bar.picker
        self.knobs = self.bar.settings.form
        self.source = SourcePanel(session, viewer, self._open_program_panel)
        self.queries = QueryPanel(session, viewer, picker.catalogue)
        self.export = ExportPanel(session, viewer)
        panels = [picker.panel, *self.knobs.panels, self.source, self.queries, self.export]
        self._panels = dict(zip(_TABS, panels, strict=True))
        for name, button in self._buttons.items():
            controls.on_input(button, functools.partial(self._set_open, name))
        self._open_panel = controls.styled(w.VBox(), "open-panel")
        self._bench = controls.styled(w.HBox(), "bench")

        viewer.offer("measure", self._measure, is_about_run=False)
        session.watch(why_settings_are_locked, self._lock_settings)

    def row_with(self, viewer: SessionViewer) -> Any:
        """Return the row that has the panels' buttons, the open panel, and then the viewer."""
        buttons = controls.styled(w.VBox(list(self._buttons.values())), "panel-buttons")
        stage: Any = viewer
        if project := self._session.project:
            buttons.children = [self._project_button(project), *buttons.children]
            stage = controls.styled(w.Box([viewer, project.overview]), "stage")
        self._bench.children = [buttons, self._open_panel, stage]
        return self._bench

    def _project_button(self, project: OpenProject) -> Any:
        """Return the button that goes to a project's overview. Only *Ask* stays beside that."""
        button = w.ToggleButton(description="Project", icon="th-large")
        button.tooltip = "Go to the project's overview, or back to the trace"
        trace_panels = [name for name in _TABS if name != "Ask"]
        for name in trace_panels:
            controls.styled(self._buttons[name], "about-trace")

        def switch_screen(is_pressed: bool) -> None:
            if is_pressed:
                project.show_overview()
            else:
                project.leave_overview()
            button.value = project.is_overview_shown

        def update_buttons(is_overview_shown: bool) -> None:
            button.value = is_overview_shown
            for name in trace_panels:
                if is_overview_shown and self._buttons[name].value:
                    self._set_open(name, is_open=False)

        controls.on_input(button, switch_screen)
        project.watch_overview(update_buttons)
        return button

    def reduce(self) -> None:
        """Open the Ask panel, and have it cut the program down."""
        self._set_open("Ask", is_open=True)
        self.queries.reduce()

    def _measure(self, view_title: str) -> None:
        """Open the Ask panel, and have it time a comparison or the rows of an answer."""
        self._set_open("Ask", is_open=True)
        self.queries.measure(view_title)

    def open_source(self) -> None:
        """Open the Program panel, which closes any other, and bring the main file on screen."""
        self._set_open("Program", is_open=True)

    def _open_program_panel(self) -> None:
        """Open the Program panel, unless it is open."""
        if self._open_panel.children != (self.source,):
            self.open_source()

    def _set_open(self, name: str, is_open: bool) -> None:
        """Open one panel, which closes any other; or close it."""
        with self._session.drawing():
            for label, button in self._buttons.items():
                button.value = is_open and label == name
            self._open_panel.children = [self._panels[name]] if is_open else []
            # This class alone shows the panel, so the viewer has it when it finds itself resized.
            controls.set_class(self._bench, "has-panel", is_on=is_open)
            if is_open and name == "Program":
                self.source.editor.reveal()

    def _show_counts(self, counts: list[int]) -> None:
        """Put on the button of each panel of settings how many of them have been changed."""
        for name, count in zip(_KNOB_TABS, counts, strict=True):
            self._buttons[name].description = f"{name} ({count})" if count else name

    def _lock_settings(self, reason: str) -> None:
        """Grey the buttons of the settings' panels, if there is a reason to."""
        is_locked = bool(reason)
        for name in ("Passes", *_KNOB_TABS):
            button = self._buttons[name]
            button.disabled = is_locked
            button.tooltip = reason
            if is_locked and button.value:
                self._set_open(name, is_open=False)
