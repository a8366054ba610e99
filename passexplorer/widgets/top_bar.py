"""The Explorer's top bar: the pipeline's field and the presets."""

import html

from passexplorer.errors import Error
from passexplorer.toolchains.table import is_command
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.pass_list import PassList
from passexplorer.widgets.picker import PickerParts
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.state import TraceWithoutProgram, TypedCommand


def why_settings_are_locked(view: SessionView) -> str:
    """Return why the pipeline and the knobs cannot be changed; "" if they can."""
    chosen = view.state.program
    return chosen.reason if isinstance(chosen, TraceWithoutProgram) else ""


class TopBar:
    """The `row` of controls at the top of an Explorer, and the `picker` whose parts it shows."""

    def __init__(self, session: Session) -> None:
        self._session = session
        picker = self.picker = PickerParts(
            session.view.state.settings.plugins,
            on_text=self._take_typed_text,
            on_preset=self._choose_preset,
            on_list=self._choose_passes,
        )
        self._why_locked = controls.plain_text("", "help", "why-off")
        # A long reason wraps in the room that the pipeline's box has left.
        w.change_layout(self._why_locked, flex="1 1 240px")
        self.row = controls.styled(
            w.HBox([picker.text, picker.presets, self._why_locked]), "top-bar"
        )

        session.watch(lambda view: view.state.settings.plugins, picker.set_plugins)
        session.watch(
            lambda view: (view.state.passes, view.result.is_cancelled, view.state.command),
            lambda _: self._show_pipeline(),
        )
        session.watch(
            lambda view: view.state.program.language == "mir", picker.catalogue.set_for_mir
        )
        session.watch(why_settings_are_locked, self._lock_pipeline)

    def _show_pipeline(self) -> None:
        """Show the session's current passes, and any pending command, in the pass picker."""
        view = self._session.view
        self.picker.show(
            view.state.passes,
            has_run=not view.result.is_cancelled,
            command=view.state.pending_command,
        )

    def _lock_pipeline(self, reason: str) -> None:
        """Given a reason, show it in the place of the pipeline."""
        self._why_locked.value = html.escape(reason)
        controls.set_visible(self.picker.text, self.picker.presets, when=not reason)
        controls.set_visible(self._why_locked, when=bool(reason))

    def _choose_passes(self, passes: PassList) -> None:
        self._session.change(lambda state: state.with_passes(passes))

    def _choose_preset(self, pipeline: str) -> None:
        """Run the whole of a preset's pipeline: no step stays switched off."""
        self._session.change(
            lambda state: state.with_every_step().with_arguments(pipeline=pipeline)
        )

    def run_command(self, command: str) -> None:
        """Run a compiler's command, or open the log or the saved run at a path."""
        self._session.change(lambda state: state.replace(command=TypedCommand(command)))

    def _take_typed_text(self, text: str) -> None:
        """Run what was typed in the top bar, which is a pipeline or a compiler's command."""
        if is_command(text):
            self.run_command(text)
            return
        try:
            self._session.change(lambda state: state.with_arguments(pipeline=text))
        except Error as problem:
            # No state can hold this text, so the bar goes back to the pipeline that has run.
            with self._session.drawing():
                self._show_pipeline()
            self._session.show_error(problem)
